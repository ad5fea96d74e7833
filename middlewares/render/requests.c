/* requests.c: fetches what a page asks for, through the downloader middlewares.
 *
 * The browser keeps the web's rules. It says which cookies a request carries, and follows each
 * redirect itself, so that no site can use another's login. */
#include "render.h"

#include "../support/cookie_parse.h"

#define RECHECK_SECONDS 0.02
#define SERIAL_KEY "creel_render_serial"

enum {
    /* A page's clock stops for so many URLs, each so many times. More than that is a poll. */
    MOST_UNTIMED_URLS = 200,
    MOST_UNTIMED_REPEATS = 2,
    MOST_WARNINGS = 3
};

typedef struct creel__unsent {
    struct creel__unsent *next;
    creel__visit *visit;
    const char *endpoint; /* its URL without the query */
    int64_t serial;
    bool stops_clock;
} unsent;

static const char *const inherited_settings[] = {
    "proxy",   "user_agent",   "allow_private", "verify_tls", "http2",           "timeout",
    "cache",   "cache_expiry", "max_body",      "cookie_jar", "connect_timeout", "stall_timeout",
    "retries", "retry_wait",   "robots",        NULL};

/* Creel sets these itself. */
static const char *const own_headers[] = {"User-Agent",       "Accept-Encoding",    "sec-ch-ua",
                                          "sec-ch-ua-mobile", "sec-ch-ua-platform", "Host",
                                          "Content-Length",   "Connection",         NULL};

static bool is_kind(const creel__page_request *request, const char *const *kinds)
{
    while (*kinds && strcmp(*kinds, request->kind) != 0)
        kinds++;
    return *kinds != NULL;
}

static bool is_own_site(const creel__visit *visit, const creel_request *req)
{
    return strcmp(creel__cookie_site(creel_request_host(req)), visit->site) == 0;
}

static void copy_headers(const creel__visit *visit, const creel__page_request *request,
                         creel_request *req)
{
    const creel_request *original = creel_request_original(visit->req);

    CREEL_EACH(header, creel_value_members(request->headers)) {
        if (!header_is_among(creel_value_key(header), own_headers))
            creel_request_set_header(req, creel_value_key(header), creel_value_text(header));
    }
    if (!visit->jar)
        creel_request_set_header(req, "Cookie", NULL);
    CREEL_EACH(name, CREEL_LIST("User-Agent", "Accept-Language")) {
        if (creel_request_header(visit->req, name))
            creel_request_set_header(req, name, creel_request_header(visit->req, name));
    }
    if (!same_origin(creel_request_url(req), creel_request_url(original)))
        return;
    CREEL_EACH(name, CREEL_LIST("Authorization", "Cookie")) {
        if (!creel_request_header(req, name))
            creel_request_set_header(req, name, creel_request_header(original, name));
    }
}

/* A login in the page's address holds for its origin. */
static const char *with_login(const creel__visit *visit, const char *url)
{
    const char *page = creel_request_url(visit->req);

    return creel_url_part(page, CREEL_URL_USER) && same_origin(page, url)
               ? creel_format("%.*s%s", (int)(view_url(page).path - page), page, view_url(url).path)
               : url;
}

static creel_request *request_for(const creel__visit *visit, const creel__page_request *request)
{
    const char *url = creel_url_join(NULL, request->url);
    creel_request *req = url ? creel_request_new(visit->res, with_login(visit, url)) : NULL;

    if (!req)
        return NULL;
    CREEL_EACH(name, inherited_settings) {
        if (is_overridden(visit->self, visit->req, name))
            creel_request_override(req, name, request_text(visit->req, name));
    }
    creel_request_set_body(req, NULL, request->body, request->body_len);
    creel_request_set_method(req, request->method);
    copy_headers(visit, request, req);
    creel_meta_set_text(req, "creel_rendered_page", creel_request_url(visit->req));
    CREEL_EACH(name, CREEL_LIST("follow_redirects", "revalidate"))
        creel_request_override(req, name, "false");
    if (!is_kind(request, CREEL_LIST("page", "frame")))
        creel_request_override(req, "robots", "false");
    /* The browser was given only its own site's cookies, so the jar serves a page on another. */
    if (!visit->jar || !is_kind(request, CREEL_LIST("page")) || is_own_site(visit, req))
        creel_request_override(req, "cookies", "false");
    if (!is_own_site(visit, req))
        creel_request_override(req, "retries", "0");
    return req;
}

static void forget_unsent(creel__renderer *state, int64_t serial)
{
    for (unsent **link = &state->unsent; *link; link = &(*link)->next) {
        if ((*link)->serial == serial) {
            (*link)->visit->delayed -= (*link)->stops_clock;
            *link = (*link)->next;
            return;
        }
    }
}

void creel__note_sent(const creel_event *event, void *renderer)
{
    int64_t serial = creel_meta_int(event->request, SERIAL_KEY, 0);

    if (serial)
        forget_unsent(renderer, serial);
}

bool creel__visit_is_delayed(void *visit)
{
    return ((const creel__visit *)visit)->delayed > 0;
}

static bool has_unsent(const creel__renderer *state, const unsent *like)
{
    const unsent *other = state->unsent;

    while (other && (other->visit != like->visit || strcmp(other->endpoint, like->endpoint) != 0))
        other = other->next;
    return other != NULL;
}

/* NULL, or the cancellation. */
static const creel_result *pause_briefly(void)
{
    const creel_result *slept = creel_await(creel_sleep(RECHECK_SECONDS));

    return creel_result_ok(slept) ? NULL : slept;
}

static const creel_result *download(creel__visit *visit, creel_request *req)
{
    creel__renderer *state = creel_stage_data(visit->self);
    const char *url = creel_request_url(req);
    unsent waiting = {.visit = visit,
                      .endpoint = creel_format("%.*s", (int)strcspn(url, "?"), url),
                      .serial = ++state->last_serial};
    int64_t times = creel_value_int(creel_value_get(visit->asked, waiting.endpoint), 0) + 1;
    const creel_result *result = NULL;

    creel_value_set_int(visit->asked, waiting.endpoint, times);
    /* Another site that is down must not hold the page for as long as an outage may last. */
    waiting.stops_clock =
        times <= MOST_UNTIMED_REPEATS && creel_value_count(visit->asked) <= MOST_UNTIMED_URLS &&
        (is_own_site(visit, req) || creel_value_real(stage_setting(visit->self, "delay"), 0) > 0);
    /* Under a delay, a poll would otherwise fill the host's queue faster than it empties. */
    while (has_unsent(state, &waiting)) {
        if ((result = pause_briefly()))
            return result;
    }
    waiting.next = state->unsent;
    state->unsent = &waiting;
    visit->delayed += waiting.stops_clock;
    creel_meta_set_int(req, SERIAL_KEY, waiting.serial);
    result = creel_await(creel_fetch(req));
    forget_unsent(state, waiting.serial);
    return result;
}

/* A page that is drawn without its own script or data looks complete, but is not. */
static void warn_if_lost(creel__visit *visit, const creel__page_request *request,
                         const creel_request *req, const creel_result *result)
{
    int status = creel_response_status(creel_result_response(result));
    creel_code code = creel_result_code(result);

    if (code == CREEL_CANCELLED || (code == CREEL_OK && status < 500 && status != 429) ||
        !is_own_site(visit, req) || !is_kind(request, CREEL_LIST("script", "xhr")) ||
        ++visit->warnings > MOST_WARNINGS)
        return;
    creel_warn("the page was drawn without %s",
               status ? creel_format("%s: HTTP %d", request->url, status)
                      : creel_result_message(result));
}

static const creel_result *fetch_anew(creel__visit *visit, const creel__page_request *request,
                                      creel__page_reply *reply)
{
    creel_request *req = request_for(visit, request);

    if (!req)
        return creel_await(creel_fail("%.200s is not an http or https URL", request->url));

    const creel_result *result = download(visit, req);
    const creel_response *res = creel_result_response(result);

    warn_if_lost(visit, request, req, result);
    if (!res)
        return result;
    reply->status = creel_response_status(res);
    reply->headers = creel_response_headers(res, NULL);
    reply->body = creel_response_body(res, &reply->body_len);
    return NULL;
}

static bool may_be_kept(const creel__page_reply *reply)
{
    CREEL_EACH(line, reply->headers) {
        if (creel_regex_test(line, "(?i)^(cache-control:.*no-store|vary:.*(cookie|\\*))"))
            return false;
    }
    return reply->status == 200;
}

static const char *header_in(const creel__page_request *request, const char *name)
{
    const char *value = creel_value_text(creel_value_get(request->headers, name));

    return value ? value : "";
}

/* By site too, or a public page could get what only a private one may fetch. */
static const creel_result *fetch_asset(creel__visit *visit, const creel__page_request *request,
                                       creel__page_reply *reply)
{
    static const char lasting[] = "Cache-Control: max-age=86400";
    creel__assets *assets = &((creel__renderer *)creel_stage_data(visit->self))->assets;
    const char *key = creel_format("%s\n%s\n%s\n%s", request->url, visit->site,
                                   header_in(request, "Origin"), visit->jar ? visit->jar : "");
    const creel__asset *kept = NULL;
    const creel_result *failure = NULL;

    visit->delayed++;
    while (!failure && (kept = creel__assets_find(assets, key)) && !kept->reply)
        failure = pause_briefly();
    visit->delayed--;
    if (failure)
        return failure;
    if (kept) {
        *reply = *kept->reply;
        return NULL;
    }
    creel__assets_begin(assets, key);
    if ((failure = fetch_anew(visit, request, reply)) || !may_be_kept(reply)) {
        creel__assets_end(assets, key, NULL);
        return failure;
    }
    /* The tab then keeps it too, with its compiled code. */
    reply->headers = headers_with(
        headers_without(reply->headers, CREEL_LIST("Cache-Control", "Pragma", "Expires", "Age")),
        lasting);

    creel__page_reply copy = *reply;
    copy.headers = headers_without(reply->headers, CREEL_LIST("Set-Cookie"));
    creel__assets_end(assets, key, &copy);
    return NULL;
}

const creel_result *creel__visit_fetch(void *visit, const creel__page_request *request,
                                       creel__page_reply *reply)
{
    bool is_asset = is_kind(request, CREEL_LIST("script", "style", "font")) &&
                    strcmp(request->method, "GET") == 0;

    return is_asset ? fetch_asset(visit, request, reply) : fetch_anew(visit, request, reply);
}

/* page.c: turns a response into an order for the browser, and what was drawn into a response.
 *
 * A page can end at another URL, as after a login. Its request is then replaced, as for a redirect,
 * and the new one is answered with the DOM that is already drawn: its arrival. */
#include "base/plural.h"
#include "render.h"

#include "../downloader/sessions.h"
#include "../support/backoff.h"
#include "../support/blocks.h"
#include "../support/cookie_parse.h"

enum {
    DECLARATION_BYTES = 1024 /* within which a page names its charset */
};

typedef struct creel__arrival {
    struct creel__arrival *next;
    const creel_request *original; /* only compared */
    char *url;
    creel__page_reply *document;
} arrival;

static const creel__page_host host = {creel__visit_fetch, creel__visit_is_delayed,
                                      creel__visit_cookies, creel__visit_cookie_changed};

/* The browser must read the bytes as Creel would. */
static const char *content_type_for_browser(const creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    const char *given = creel_response_header(res, "Content-Type");
    const char *type = *creel_response_type(res) ? creel_response_type(res) : "text/html";
    const char *charset = request_text(req, "force_encoding");
    const char *top =
        creel_format("%.*s", DECLARATION_BYTES, (const char *)creel_response_body(res, NULL));

    if (!charset && given && strcasestr(given, "charset"))
        return given;
    if (!charset && !creel_regex_test(top, "(?i)<meta[^>]*charset|^<\\?xml"))
        charset = request_text(req, "encoding");
    return charset ? creel_format("%s; charset=%s", type, charset) : type;
}

/* Its cookies are in the jar already, and reach the browser from there. */
static creel__page_reply document_of(const creel__visit *visit)
{
    const char *const *dropped =
        visit->jar ? CREEL_LIST("Content-Type", "Set-Cookie") : CREEL_LIST("Content-Type");
    creel__page_reply document = {
        .status = creel_response_status(visit->res),
        .headers =
            headers_with(headers_without(creel_response_headers(visit->res, NULL), dropped),
                         creel_format("Content-Type: %s", content_type_for_browser(visit->res)))};

    document.body = creel_response_body(visit->res, &document.body_len);
    return document;
}

static creel__browser *browser_of(creel_stage *self)
{
    creel__renderer *state = creel_stage_data(self);

    if (!state->browser) {
        state->browser =
            creel__browser_new(creel_value_text(stage_setting(self, "browser")),
                               (size_t)creel_value_int(stage_setting(self, "render_tabs"), 1));
        creel_on(creel_stage_crawl(self), CREEL_REQUEST_SENT, creel__note_sent, state, NULL);
    }
    return state->browser;
}

/* Scripts cannot fetch from a page whose address holds a login. */
static const char *without_login(const char *url)
{
    url_view view = view_url(url);

    return creel_format("%s://%s", view.secure ? "https" : "http", view.host);
}

creel__drawn_page creel__render(creel_stage *self, creel_response *res, const creel_value *steps,
                                const char *ready_selector)
{
    const creel_request *req = creel_response_request(res);
    bool has_jar =
        creel_crawl_stage(creel_stage_crawl(self), "cookies") && request_flag(req, "cookies");
    creel__visit *visit = creel_alloc(sizeof *visit);
    creel__page_order *order = creel_alloc(sizeof *order);

    *visit = (creel__visit){.self = self,
                            .res = res,
                            .req = req,
                            .site = creel__cookie_site(creel_request_host(req)),
                            .jar = has_jar ? request_text(req, "cookie_jar") : NULL,
                            .asked = creel_map_new()};
    *order = (creel__page_order){
        .url = without_login(creel_request_url(req)),
        .document = document_of(visit),
        .jar = visit->jar ? creel_format("jar %s", visit->jar) : "none",
        .site = visit->site,
        .user_agent = creel_request_header(req, "User-Agent"),
        .ready_selector = ready_selector,
        .steps = steps,
        .blocked = creel_request_setting(req, "render_block"),
        .file_stem = creel_request_fingerprint(creel_request_original(req)),
        .timeout = creel_value_real(creel_request_setting(req, "timeout"), 0),
        .max_bytes = creel_value_int(creel_request_setting(req, "max_body"), 0),
        .max_navigations = creel_value_int(creel_request_setting(req, "max_redirects"), 0) +
                           (int64_t)creel_value_count(steps),
        .host = &host,
        .data = visit};
    if (!order->max_bytes)
        order->max_bytes = INT32_MAX;
    return creel__browser_draw(browser_of(self), order);
}

static void mark_as_drawn(creel_response *res, const creel__page_reply *document)
{
    const char *type = creel_response_header(res, "Content-Type");

    if (!type || !creel_regex_test(type, "(?i)^text/html\\s*;\\s*charset=\"?utf-8")) {
        creel_response_remove_header(res, "Content-Type");
        creel_response_add_header(res, "Content-Type", "text/html; charset=utf-8");
    }
    creel_response_remove_header(res, "Content-Length");
    creel_response_add_header(res, CREEL__RENDERED_HEADER, "true");
    creel_response_set_body(res, document->body, document->body_len);
}

static arrival **arrival_of(creel__renderer *state, const creel_request *req)
{
    arrival **link = &state->arrivals;

    while (*link && req &&
           ((*link)->original != creel_request_original(req) || !creel_request_redirects(req) ||
            strcmp((*link)->url, creel_request_url(req)) != 0))
        link = &(*link)->next;
    return link;
}

bool creel__arrival_forget(creel__renderer *state, const creel_request *req)
{
    bool found = false;

    for (arrival **link, *gone; (gone = *(link = arrival_of(state, req))); found = true) {
        *link = gone->next;
        free(gone->document);
        free(gone->url);
        free(gone);
    }
    return found;
}

creel_deferred *creel__arrival_answer(creel__renderer *state, creel_request *req)
{
    const arrival *found = *arrival_of(state, req);

    if (!found)
        return creel_pass();

    creel_response *res = creel_response_new(req, found->document->status);
    CREEL_EACH(line, headers_without(found->document->headers, CREEL_LIST("Set-Cookie"))) {
        int len = (int)strcspn(line, ":");

        creel_response_add_header(res, creel_format("%.*s", len, line), line + len + strlen(": "));
    }
    mark_as_drawn(res, found->document);
    /* The browser has followed what it would, and a retry would repeat the steps. */
    creel_request_override(req, "meta_refresh", "false");
    creel_request_override(req, "retries", "0");
    return creel_answer(res);
}

static creel_deferred *move_to(creel_stage *self, const creel_request *req,
                               const creel__drawn_page *page)
{
    creel__renderer *state = creel_stage_data(self);
    creel_request *next = creel_request_redirect(req, page->url);
    int64_t most = creel_value_int(creel_request_setting(req, "max_redirects"), 0);

    if (!next || (page->ending == CREEL__PAGE_LEFT && creel_request_redirects(req) >= most))
        return creel_fail_with(CREEL_BAD_REDIRECT,
                               "more than %d redirect%s; the last was to %.200s", (int)most,
                               creel__plural(most), page->url);
    creel_request_set_body(next, NULL, NULL, 0);
    creel_request_set_method(next, "GET");
    if (!same_origin(creel_request_url(req), creel_request_url(next))) {
        CREEL_EACH(name, CREEL_LIST("Authorization", "Cookie", "Host", "Referer"))
            creel_request_set_header(next, name, NULL);
    }
    if (page->ending == CREEL__PAGE_DRAWN) {
        arrival *added = allocated(malloc(sizeof *added));

        *added = (arrival){state->arrivals, creel_request_original(req),
                           allocated(strdup(creel_request_url(next))),
                           creel__reply_copy(&page->document)};
        state->arrivals = added;
    }
    return creel_replace(next);
}

/* The stages that look for blocks saw the page only as it was sent. */
static creel_deferred *retry_block(creel_stage *self, const creel_request *req)
{
    creel_stats_add(creel_stage_crawl(self), "retry/blocks", 1);
    creel__session_blocked(creel_stage_crawl(self), req);
    return creel_retry(creel__backoff(req), "the drawn page matches retry_if");
}

creel_deferred *creel__render_verdict(creel_stage *self, creel_response *res,
                                      const creel__drawn_page *page)
{
    const creel_request *req = creel_response_request(res);
    creel_crawl *crawl = creel_stage_crawl(self);

    if (page->ending == CREEL__NO_BROWSER) {
        creel_abort(crawl, "%s", page->error); /* which leaves the request pending */
    } else if (page->ending == CREEL__PAGE_UNREACHABLE && page->code == CREEL_DROPPED) {
        return creel_drop(strstr(page->error, "robots.txt") ? "robots.txt" : "redirect by script");
    } else if (page->ending == CREEL__PAGE_UNREACHABLE && creel__failure_may_pass(page->code)) {
        return creel_retry(creel__backoff(req), page->error);
    } else if (page->ending == CREEL__PAGE_LEFT) {
        return move_to(self, req, page);
    } else if (page->ending == CREEL__PAGE_DRAWN) {
        if (!creel_request_is_inner(req))
            creel_stats_add(crawl, "render/pages", 1);
        if (page->has_moved)
            return move_to(self, req, page);
        mark_as_drawn(res, &page->document);
        return creel__is_block_page(res) ? retry_block(self, req) : creel_pass();
    }
    return creel_fail_with(page->code, "%s", page->error);
}

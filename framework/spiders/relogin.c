/* relogin.c: notices that the site has ended the session, logs in again, and retries the pages.
 *
 * All the pages that find one session gone share one login. A page that is refused in every session
 * must not make logins without end, so a page's tries are bounded, and so are logins that help no
 * page. */
#include "base/status_list.h"
#include "base/stored_errors.h"
#include "steps.h"

#include <libpsl.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_RETRIES = 20, /* most are for logins that other pages called for */
    MOST_DOUBTFUL_RETRIES = 10,
    MOST_OWN_LOGINS = 5,
    MOST_DOUBTFUL_LOGINS = 2,
    REMEMBERED_LOGINS = 64,
    TELLING_REFUSALS = 3,
    MOST_VAIN_LOGINS = 8, /* in a row; more than one page can use up, or a logout link would */
    MOST_LOGIN_ATTEMPTS = 3
};

/* What an answer says about the session. */
typedef enum sign {
    ALIVE,
    DOUBTFUL, /* a login is worth trying, but the answer may be the page's own */
    ENDED
} sign;

typedef struct session {
    const creel__steps *steps;
    creel_crawl *crawl;
    creel_once *login; /* its version numbers the session; NULL where there is no site to ask */
    bool is_logging_in;
    int vain_logins[ENDED + 1]; /* since a retried page last succeeded, by what called for them */
    int refusals;               /* in a row */
    bool has_served;            /* a page has succeeded since the last login */
    uint64_t callers[REMEMBERED_LOGINS]; /* the pages that called for the latest logins */
    size_t calls;
} session;

static const char session_key[] = CREEL__OWN_META "session";

static creel_deferred *log_in_again(void *data)
{
    session *self = data;

    self->is_logging_in = true;

    const char *failure = creel__log_in(self->steps, self->crawl);

    /* Answers that were on their way can set a cookie that spoils the form's token. */
    for (int tried = 1; failure && tried < MOST_LOGIN_ATTEMPTS; tried++) {
        if (!creel_result_ok(creel_await(creel_sleep(tried))) || creel_stopping(self->crawl))
            break;
        failure = creel__log_in(self->steps, self->crawl);
    }
    self->is_logging_in = false;
    if (!failure) {
        creel_log(CREEL_INFO, "Logged in again, since the site refused a page");
        return creel_pass();
    }
    if (!creel_stopping(self->crawl))
        creel_abort(self->crawl,
                    "the session has ended, and logging in again failed: %s. The pages are still "
                    "queued, so repeat the command once the login works",
                    failure);
    return creel_fail_with(CREEL_CANCELLED, "the login failed");
}

/* Whether a login has begun since the request's first hop was sent. */
static bool is_stale(const session *self, const creel_request *req)
{
    return self->is_logging_in || creel_meta_int(creel_request_original(req), session_key, 0) !=
                                      creel_once_version(self->login);
}

static creel_deferred *give_up(const char *evidence)
{
    return creel_fail(CREEL__SESSION_ENDED "%s", evidence);
}

static creel_deferred *retry_after_login(const session *self, const creel_request *req)
{
    const creel_result *result = creel_await(creel_once_get(self->login));

    if (!creel_result_ok(result))
        return creel_forward(result);
    /* The request is this attempt's own copy, so the larger allowance is not stored. */
    creel_request_override((creel_request *)req, "retries",
                           creel_format("%d", creel_request_retries(req) + 1));
    return creel_retry(0, "the session had ended");
}

/* The site may send a user who is logged in by now from its login page to any other, which would
 * then pass for the page that was asked for. */
static creel_deferred *abandon_redirect(const session *self, const creel_request *req)
{
    return creel_request_retries(req) < MOST_RETRIES
               ? retry_after_login(self, req)
               : give_up("the page was redirected during a login");
}

static creel_deferred *note_session(creel_stage *stage, creel_request *req)
{
    const session *self = creel_stage_data(stage);

    if (creel_request_is_inner(req))
        return creel_pass();
    if (creel_request_redirects(req) > 0)
        return is_stale(self, req) ? abandon_redirect(self, req) : creel_pass();
    if (self->is_logging_in) {
        const creel_result *result = creel_await(creel_once_get(self->login));

        if (!creel_result_ok(result))
            return creel_forward(result);
    }
    /* A hop's copy would not do: a page that a script has moved is answered before this stage. */
    creel_meta_set_int((creel_request *)creel_request_original(req), session_key,
                       creel_once_version(self->login));
    return creel_pass();
}

static creel_deferred *check_redirect(creel_stage *stage, creel_response *res)
{
    const session *self = creel_stage_data(stage);
    const creel_request *req = creel_response_request(res);

    return creel_response_status(res) / 100 == 3 && creel_response_header(res, "Location") &&
                   !creel_request_is_inner(req) && is_stale(self, req)
               ? abandon_redirect(self, req)
               : creel_pass();
}

/* A session at www.example.com often holds at api.example.com too. */
static bool is_at(const creel_request *req, const char *url)
{
    const char *host = creel_url_part(url, CREEL_URL_HOST);
    const char *parent = creel_regex(host, "^[^.]+\\.(.+\\.[a-z][^.]*)$");

    if (parent && !psl_is_public_suffix(psl_builtin(), parent))
        host = parent;
    return host && creel_request_in_domain(req, host);
}

static bool is_on_site(const session *self, const creel_request *req)
{
    CREEL_EACH(url, creel_start_urls(self->crawl))
        if (is_at(req, url))
            return true;
    return is_at(req, creel__login_url(self->steps, self->crawl));
}

static bool is_allowed(const creel_request *req, int status)
{
    return creel__status_listed(creel_request_setting(req, "allow_status"), status);
}

static sign sign_of(const session *self, const creel_response *res)
{
    const creel_request *req = creel_response_request(res), *asked = creel_request_original(req);
    int status = creel_response_status(res);
    sign found = ALIVE;

    if (status == 401 || status == 403)
        found = is_allowed(req, status) ? ALIVE : status == 401 ? ENDED : DOUBTFUL;
    /* Some sites send a stranger to their home page. */
    else if (status == 200 && creel_request_redirects(req) > 0 && creel_response_is_html(res) &&
             strcmp(creel_request_method(asked), "GET") == 0 &&
             !creel__is_logged_in(self->steps->login, res))
        found = DOUBTFUL;
    if (creel__login_is_asked_for(self->steps, res))
        found = ENDED;
    return found != ALIVE && (is_on_site(self, asked) || is_on_site(self, req)) ? found : ALIVE;
}

static uint64_t name_of(const creel_request *req)
{
    const char *fingerprint = creel_request_fingerprint(creel_request_original(req));

    return strtoull(creel_format("%.16s", fingerprint), NULL, 16);
}

static int logins_for(const session *self, const creel_request *req)
{
    uint64_t page = name_of(req);
    int count = 0;

    for (size_t i = 0; i < REMEMBERED_LOGINS; i++)
        count += self->callers[i] == page;
    return count;
}

static void note_success(session *self, const creel_request *req)
{
    self->refusals = 0;
    self->has_served = true;
    if (creel_request_retries(req) == 0)
        return;
    self->vain_logins[ENDED] = 0;
    /* A needless login makes other pages retry too, and their success must not excuse it. */
    if (logins_for(self, req))
        self->vain_logins[DOUBTFUL] = 0;
}

/* False if this page has had its logins, or if logins have stopped helping. */
static bool call_for_login(session *self, const creel_request *req, sign found)
{
    /* Forbidden pages may have used the logins up before the session really ended. */
    bool is_sudden = self->has_served && self->refusals >= TELLING_REFUSALS;

    if (logins_for(self, req) >= (found == ENDED ? MOST_OWN_LOGINS : MOST_DOUBTFUL_LOGINS) ||
        (self->vain_logins[found] >= MOST_VAIN_LOGINS && !is_sudden))
        return false;
    self->callers[self->calls++ % REMEMBERED_LOGINS] = name_of(req);
    self->vain_logins[found]++;
    self->has_served = false;
    creel_once_reset(self->login, creel_once_version(self->login));
    return true;
}

static creel_deferred *check_answer(creel_stage *stage, creel_response *res)
{
    session *self = creel_stage_data(stage);
    const creel_request *req = creel_response_request(res);

    if (creel_request_is_inner(req))
        return creel_pass();

    sign found = sign_of(self, res);
    int retries = creel_request_retries(req);

    /* The browser follows a script's redirects itself, so check_redirect has not seen them. */
    if (creel_request_redirects(req) > 0 && creel_response_header(res, "Creel-Rendered") &&
        is_stale(self, req))
        return abandon_redirect(self, req);
    if (found == ALIVE) {
        note_success(self, req);
        return creel_pass();
    }
    self->refusals++;
    if (self->login && retries < (found == ENDED ? MOST_RETRIES : MOST_DOUBTFUL_RETRIES) &&
        (is_stale(self, req) || call_for_login(self, req, found)))
        return retry_after_login(self, req);
    if (found == DOUBTFUL)
        return creel_pass();
    return give_up(creel_response_status(res) == 401
                       ? "HTTP 401"
                       : creel_format("it led to the login page, and nothing matches \"%s\"",
                                      self->steps->login->check));
}

static creel_deferred *open_session(creel_stage *stage)
{
    session *self = creel_stage_data(stage);

    self->crawl = creel_stage_crawl(stage);
    if (self->steps->offline)
        return creel_pass();
    if (creel_value_int(creel_setting(self->crawl, "sessions"), 0) > 0)
        return creel_fail("`login` needs one cookie jar, but each of the `sessions` has its own; "
                          "leave that setting out (`proxies` works without it)");
    self->login = creel_once_new(log_in_again, self, NULL);
    return creel_pass();
}

static creel_deferred *close_session(creel_stage *stage)
{
    const session *self = creel_stage_data(stage);

    creel_once_free(self->login);
    return creel_pass();
}

void creel__relogin_declare(creel__steps *steps)
{
    /* The first sees a page once it is unpacked and drawn, and the second sees its redirects. */
    static const creel_middleware answers = {.size = sizeof answers,
                                             .name = "relogin",
                                             .order = 530,
                                             .coroutine = true,
                                             .open = open_session,
                                             .close = close_session,
                                             .response = check_answer};
    static const creel_middleware hops = {.size = sizeof hops,
                                          .name = "relogin_hops",
                                          .order = 610,
                                          .coroutine = true,
                                          .request = note_session,
                                          .response = check_redirect};
    session *self = creel__blueprint_alloc(steps->blueprint, sizeof *self);
    const creel__stage_options options = {.built_in = true, .data = self};

    self->steps = steps;
    creel__blueprint_add_stage(steps->blueprint, CREEL_KIND_MIDDLEWARE, &answers, options);
    creel__blueprint_add_stage(steps->blueprint, CREEL_KIND_MIDDLEWARE, &hops, options);
}

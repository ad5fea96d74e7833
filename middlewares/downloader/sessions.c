/* sessions.c: a pool of identities, each with one proxy, cookie jar and User-Agent.
 *
 * A request's fingerprint and retries choose its session, so it keeps that through its redirects,
 * and a retry takes another. A session that is blocked too often is replaced. Each change is saved
 * at once, without the proxy's password. */
#include "sessions.h"

#include "../support/backoff.h"
#include "../support/blocks.h"
#include "../support/common.h"
#include "../support/cookie_parse.h"
#include "../support/proxy_list.h"
#include "../support/statuses.h"
#include "base/status_list.h"

#include <inttypes.h>
#include <math.h>

#define JAR_PREFIX "session-"
#define MOST_SESSIONS 100000
/* Seconds. A route that rests this long has failed several probes. */
#define LONG_REST 1.5

typedef struct session {
    int64_t serial; /* names its jar and chooses its User-Agent; never used twice */
    int64_t blocks;
    size_t proxy;
} session;

typedef struct sessions {
    session *pool;
    size_t count;
    int64_t last_serial;
    creel__proxy_list proxies;
    creel__text_list agents;
} sessions;

static const char *proxy_of(const sessions *state, const session *one)
{
    return state->proxies.urls.count ? state->proxies.urls.entries[one->proxy] : NULL;
}

static const char *agent_of(const sessions *state, const session *one)
{
    return state->agents.count
               ? state->agents.entries[(size_t)(one->serial - 1) % state->agents.count]
               : NULL;
}

static void save(creel_stage *self, const session *one)
{
    const sessions *state = creel_stage_data(self);
    const char *proxy = proxy_of(state, one);
    creel_value *saved = creel_map_new();

    creel_value_set_int(saved, "serial", one->serial);
    creel_value_set_int(saved, "blocks", one->blocks);
    creel_value_set_text(saved, "proxy", proxy ? creel__proxy_name(proxy) : "");
    creel_value_set_text(saved, "agent", state->agents.count ? agent_of(state, one) : "");
    creel_store_put(self, creel_format("%zu", (size_t)(one - state->pool)), saved);
}

static void renew(creel_stage *self, session *one, size_t proxy)
{
    sessions *state = creel_stage_data(self);

    *one = (session){.serial = ++state->last_serial, .proxy = proxy};
    save(self, one);
}

static void retire(creel_stage *self, session *one, size_t next_proxy)
{
    creel_stats_add(creel_stage_crawl(self), "sessions/retired", 1);
    renew(self, one, next_proxy);
}

static bool is_saved_as(const creel_value *saved, const char *key, const char *text)
{
    const char *stored = creel_value_text(creel_value_get(saved, key));

    return stored && strcmp(stored, text ? text : "") == 0;
}

/* False if there was none, or its proxy or its User-Agent is no longer listed. */
static bool restore(sessions *state, session *one, const creel_value *saved, const char **names)
{
    size_t count = state->proxies.urls.count;

    one->serial = creel_value_int(creel_value_get(saved, "serial"), 0);
    one->blocks = creel_value_int(creel_value_get(saved, "blocks"), 0);
    if (one->serial < 1 || !is_saved_as(saved, "agent", agent_of(state, one)))
        return false;
    for (one->proxy = 0; one->proxy < count; one->proxy++) {
        if (is_saved_as(saved, "proxy", names[one->proxy]))
            return true;
    }
    one->proxy = 0;
    return !count && is_saved_as(saved, "proxy", NULL);
}

static creel_deferred *fill_pool(const creel_result *result, void *self)
{
    sessions *state = creel_stage_data(self);
    const creel__text_list *urls = &state->proxies.urls;
    const char **names = creel_alloc((urls->count + 1) * sizeof *names);

    for (size_t i = 0; i < urls->count; i++)
        names[i] = creel__proxy_name(urls->entries[i]);
    CREEL_EACH(saved, creel_value_members(creel_result_value(result))) {
        int64_t serial = creel_value_int(creel_value_get(saved, "serial"), 0);
        size_t place = strtoull(creel_value_key(saved), NULL, 10);

        state->last_serial = serial > state->last_serial ? serial : state->last_serial;
        if (place < state->count && !restore(state, &state->pool[place], saved, names))
            state->pool[place].serial = 0;
    }
    for (size_t i = 0; i < state->count; i++) {
        if (!state->pool[i].serial)
            renew(self, &state->pool[i],
                  urls->count ? (size_t)state->last_serial % urls->count : 0);
    }
    state->proxies.next = urls->count ? (size_t)state->last_serial % urls->count : 0;
    return creel_pass();
}

static const char *read_agent(const char *line)
{
    return creel_regex_test(line, "^[ -~]+$") ? line : NULL;
}

static creel_deferred *open_sessions(creel_stage *self)
{
    sessions *state = creel_stage_data(self);
    creel_deferred *failure;

    state->count = (size_t)creel_value_int(stage_setting(self, "sessions"), 0);
    if (!state->count && stage_setting(self, "session_agents_file"))
        return creel_fail("session_agents_file needs sessions; add -s sessions=10");
    if (!state->count || replaying(self))
        return enabled_if(self, false);
    if ((failure = creel__proxy_list_read(&state->proxies, self)) ||
        (failure = creel__text_list_read(&state->agents, self, "session_agents_file", read_agent,
                                         "a User-Agent, in ASCII")))
        return failure;
    state->pool = allocated(calloc(state->count, sizeof *state->pool));
    return creel_then(creel_store_all(self), fill_pool, self, NULL);
}

static creel_deferred *close_sessions(creel_stage *self)
{
    sessions *state = creel_stage_data(self);

    free(state->pool);
    creel__text_list_clear(&state->proxies.urls);
    creel__text_list_clear(&state->agents);
    return creel_pass();
}

static bool overrides(const creel_stage *self, const creel_request *req, const char *setting)
{
    return creel_request_setting(req, setting) != stage_setting(self, setting);
}

static session *choose(creel_stage *self, const creel_request *req)
{
    sessions *state = creel_stage_data(self);
    const char *fingerprint = creel_request_fingerprint(creel_request_original(req));
    /* Each try for robots.txt is a new request. */
    int64_t tries = creel_request_retries(req) + creel_meta_int(req, "creel_earlier_tries", 0);
    size_t first = strtoul(fingerprint + 24, NULL, 16) + (size_t)tries;
    session *best = &state->pool[first % state->count];
    double least = state->proxies.urls.count ? INFINITY : 0;

    for (size_t tried = 0; tried < state->count && least > 0; tried++) {
        session *one = &state->pool[(first + tried) % state->count];
        double wait = creel_route_wait(self, req, proxy_of(state, one));

        if (wait < least) {
            least = wait;
            best = one;
        }
    }
    if (least < LONG_REST)
        return best;

    /* No session can be used, but a proxy that none of them has may be. */
    size_t spare = creel__proxy_list_take(&state->proxies, self, req);
    if (creel_route_wait(self, req, state->proxies.urls.entries[spare]) < least - 1)
        retire(self, best, spare);
    return best;
}

static creel_deferred *assign(creel_stage *self, creel_request *req)
{
    const sessions *state = creel_stage_data(self);

    if (overrides(self, req, "cookie_jar") || overrides(self, req, "proxy"))
        return creel_pass();

    const session *one = choose(self, req);
    const char *agent = creel_request_header(req, "User-Agent");
    const char *usual_agent = creel_value_text(stage_setting(self, "user_agent"));

    creel_request_override(
        req, "cookie_jar",
        creel_format(JAR_PREFIX "%zu-%" PRId64, (size_t)(one - state->pool), one->serial));
    if (state->proxies.urls.count)
        creel_request_override(req, "proxy", proxy_of(state, one));
    if (state->agents.count && (!agent || (usual_agent && strcmp(agent, usual_agent) == 0)))
        creel_request_set_header(req, "User-Agent", agent_of(state, one));
    return creel_pass();
}

/* False if the request had no session. `*one` is NULL if that has been retired since. */
static bool find_session(const sessions *state, const creel_request *req, session **one)
{
    const char *jar = creel_value_text(creel_request_setting(req, "cookie_jar"));
    char *rest = NULL;

    if (!creel_text_starts_with(jar, JAR_PREFIX))
        return false;

    size_t place = strtoull(jar + strlen(JAR_PREFIX), &rest, 10);
    if (place >= state->count || *rest != '-')
        return false;
    *one = state->pool[place].serial == strtoll(rest + 1, NULL, 10) ? &state->pool[place] : NULL;
    return true;
}

static void count_block(creel_stage *self, session *one, const creel_request *req)
{
    sessions *state = creel_stage_data(self);

    if (++one->blocks < creel_value_int(stage_setting(self, "session_max_blocks"), 1))
        save(self, one);
    else
        retire(self, one,
               state->proxies.urls.count ? creel__proxy_list_take(&state->proxies, self, req) : 0);
}

bool creel__session_blocked(const creel_crawl *crawl, const creel_request *req)
{
    creel_stage *self = creel_crawl_stage(crawl, "sessions");
    session *one;

    if (!self || !find_session(creel_stage_data(self), req, &one))
        return false;
    creel_stats_add(creel_stage_crawl(self), "sessions/blocks", 1);
    if (one)
        count_block(self, one, req);
    return true;
}

static bool is_on_site_of(const creel_request *req, const char *url)
{
    return strcmp(creel__cookie_site(creel_request_host(req)),
                  creel__cookie_site(creel_url_part(url, CREEL_URL_HOST))) == 0;
}

static creel_deferred *check_response(creel_stage *self, creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    int status = creel_response_status(res);
    bool refused = creel__status_listed(stage_setting(self, "session_block_status"), status);

    if (!refused && !creel__is_block_page(res))
        return creel_pass();

    /* What a drawn page asks for keeps the page's session, so a retry would not help it. */
    const char *page = creel_meta_text(req, "creel_rendered_page");
    if ((page && !is_on_site_of(req, page)) ||
        !creel__session_blocked(creel_stage_crawl(self), req) || page)
        return creel_pass();
    /* The retry stage sees to the rest, and obeys Retry-After. */
    if (!refused || creel__status_listed(creel_request_setting(req, "retry_status"), status) ||
        !creel__has_retries_left(req))
        return creel_pass();
    return creel_retry(creel__backoff(req), creel_format("HTTP %d", status));
}

static bool is_pool_size(const creel_value *value)
{
    return creel_value_int(value, -1) >= 0 && creel_value_int(value, -1) <= MOST_SESSIONS;
}

static bool is_positive(const creel_value *value)
{
    return creel_value_int(value, 0) >= 1;
}

static const creel__setting_check pool_size = {is_pool_size, "from 0 to 100000"};
static const creel__setting_check positive = {is_positive, "1 or more"};

CREEL_MIDDLEWARE(
        .name = "sessions", .order = 560,
        .declares = CREEL__SETTINGS(
            {"sessions", CREEL_SETTING_INT, "0",
             "Spread requests over this many sessions, each with its own proxy, cookies and "
             "User-Agent",
             .scope = CREEL__PER_CRAWL, .check = &pool_size},
            {"session_max_blocks", CREEL_SETTING_INT, "3",
             "Replace a session once it has been blocked this many times",
             .scope = CREEL__PER_CRAWL, .check = &positive},
            {"session_block_status", CREEL_SETTING_LIST, "403,429",
             "Statuses that mean a session is blocked; a page that matches retry_if also does",
             .scope = CREEL__PER_CRAWL, .check = &creel__statuses},
            {"session_agents_file", CREEL_SETTING_TEXT, NULL,
             "File with one User-Agent on each line, which new sessions take in turn",
             .scope = CREEL__PER_CRAWL, .form = CREEL__PATH}),
        .data_size = sizeof(sessions), .open = open_sessions, .close = close_sessions,
        .request = assign, .response = check_response);

/* cache.c: answers from responses kept in the crawl file, whatever their headers say about caching.
 *
 * It is for developing a spider without asking the site again. It stands nearest the network, so
 * every other stage sees a cached response just as it saw the real one. */
#include "../support/common.h"

typedef struct lookup {
    creel_stage *self;
    const creel_request *req;
} lookup;

static creel_deferred *open_cache(creel_stage *self)
{
    return enabled_if(self, stage_flag(self, "cache") && !replaying(self));
}

static bool takes_part(const creel_request *req)
{
    return request_flag(req, "cache") && !creel_request_save_path(req);
}

/* With the hop, because a page that redirects to itself gives two answers to one request. */
static const char *key_of(const creel_request *req)
{
    return creel_format("%s/%d", creel_request_fingerprint(req), creel_request_redirects(req));
}

static void add_header_line(creel_response *res, const creel_value *line)
{
    size_t len = 0;
    const char *bytes = creel_value_bytes(line, &len);
    char *value = memcpy(creel_alloc(len + 1), bytes ? bytes : "", len);
    const char *name = strsep(&value, ":");

    if (value)
        creel_response_add_header(res, name, value + (*value == ' '));
}

static creel_deferred *answer_if_fresh(const creel_result *result, void *data)
{
    const lookup *asked = data;
    creel_crawl *crawl = creel_stage_crawl(asked->self);
    const creel_value *entry = creel_result_value(result);
    double expiry = creel_value_real(creel_request_setting(asked->req, "cache_expiry"), 0);
    double age = creel__wall_seconds() - creel_value_real(creel_value_get(entry, "at"), 0);

    if (!entry || (expiry > 0 && age > expiry)) {
        creel_stats_add(crawl, "cache/misses", 1);
        return creel_pass();
    }

    size_t len = 0;
    const void *body = creel_value_bytes(creel_value_get(entry, "body"), &len);
    creel_response *res =
        creel_response_new(asked->req, (int)creel_value_int(creel_value_get(entry, "status"), 0));
    CREEL_EACH(line, creel_value_members(creel_value_get(entry, "headers")))
        add_header_line(res, line);
    creel_response_set_body(res, body, len);
    creel_stats_add(crawl, "cache/hits", 1);
    return creel_answer(res);
}

static creel_deferred *look_up(creel_stage *self, creel_request *req)
{
    if (!takes_part(req) || creel_request_retries(req) > 0)
        return creel_pass();

    lookup *asked = creel_alloc(sizeof *asked);
    *asked = (lookup){self, req};
    return creel_then(creel_store_get(self, key_of(req)), answer_if_fresh, asked, NULL);
}

/* These depend on the moment, or on headers that the key leaves out. */
static bool is_passing(int status)
{
    return status >= 500 || status == 206 || status == 304 || status == 401 || status == 403 ||
           status == 407 || status == 408 || status == 429;
}

static creel_deferred *keep(creel_stage *self, creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    bool from_network = creel_response_latency(res) > 0;

    if (!from_network || !takes_part(req) || is_passing(creel_response_status(res)))
        return creel_pass();

    size_t len = 0;
    const void *body = creel_response_body(res, &len);
    creel_value *entry = creel_map_new();
    creel_value_set_real(entry, "at", creel__wall_seconds());
    creel_value_set_int(entry, "status", creel_response_status(res));
    creel_value_set_blob(entry, "body", body, len);

    creel_value *lines = creel_value_set_list(entry, "headers");
    const char **headers = creel_response_headers(res, NULL);
    CREEL_EACH(line, headers)
        creel_value_set_blob(lines, NULL, line, strlen(line));
    creel_store_put(self, key_of(req), entry);
    return creel_pass();
}

CREEL_MIDDLEWARE(.name = "cache", .order = 900,
                 .declares = CREEL__SETTINGS(
                     {"cache", CREEL_SETTING_BOOL, "false",
                      "Keep responses in the crawl file, and use them instead of fetching again, "
                      "in later passes too",
                      .scope = CREEL__PER_REQUEST},
                     {"cache_expiry", CREEL_SETTING_SECONDS, "0",
                      "Age at which a cached response is fetched again; 0 for never",
                      .scope = CREEL__PER_REQUEST}),
                 .open = open_cache, .request = look_up, .response = keep);

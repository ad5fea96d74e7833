/* revalidate.c: in a later pass, asks for a page only if it has changed, and hands on the stored
 * one if it has not. It comes after decompression, because stored bodies are plain. */
#include "../support/common.h"

#include <strings.h>

static creel_deferred *open_revalidate(creel_stage *self)
{
    /* An archive needs the page itself, which a 304 does not hold. */
    bool archives = creel_value_text(creel_setting(creel_stage_crawl(self), "warc")) != NULL;

    return enabled_if(self, stage_flag(self, "store_bodies") && stage_flag(self, "revalidate") &&
                                !archives && !replaying(self));
}

static bool is_conditional(const creel_request *req)
{
    return creel_request_header(req, "If-None-Match") ||
           creel_request_header(req, "If-Modified-Since");
}

/* A spider that sets its own conditions wants to see the 304. */
static bool takes_part(const creel_request *req)
{
    return strcmp(creel_request_method(req), "GET") == 0 && creel_request_retries(req) == 0 &&
           !creel_request_save_path(req) && !is_conditional(creel_request_original(req)) &&
           !creel_request_header(req, "Range") && request_flag(req, "revalidate");
}

/* What was stored for a URL that redirects belongs to the last hop, and is used there. */
static const creel_response *stored_page(const creel_result *result, const creel_request *req)
{
    const creel_response *stored = creel_result_response(result);

    /* What scripts draw can change while the file that loads them does not. */
    if (creel_response_status(stored) != 200 || creel_response_header(stored, "Creel-Rendered") ||
        !same_resource(creel_response_url(stored), creel_request_url(req)))
        return NULL;
    return stored;
}

static creel_deferred *add_conditions(const creel_result *result, void *req)
{
    const creel_response *stored = stored_page(result, req);

    if (stored) {
        creel_request_set_header(req, "If-None-Match", creel_response_header(stored, "ETag"));
        creel_request_set_header(req, "If-Modified-Since",
                                 creel_response_header(stored, "Last-Modified"));
    }
    return creel_pass();
}

static creel_deferred *ask_if_changed(creel_stage *self, creel_request *req)
{
    if (!takes_part(req) || is_conditional(req))
        return creel_pass();
    return creel_then(creel_stored_response(req), add_conditions, req, NULL);
}

/* The header's name, or NULL if it describes the body, which a 304 does not have. */
static const char *renewed_name(const char *header)
{
    const char *name = creel_format("%.*s", (int)strcspn(header, ":"), header);

    return strncasecmp(name, "Content-", strlen("Content-")) == 0 ? NULL : name;
}

/* A token, a rate limit or a cookie must be today's. */
static void renew_headers(creel_response *page, const creel_response *not_modified)
{
    creel_value *renewed = creel_map_new();

    creel_response_remove_header(page, "Set-Cookie");
    CREEL_EACH(header, creel_response_headers(not_modified, NULL)) {
        const char *name = renewed_name(header);

        if (!name || creel_value_get(renewed, name))
            continue;
        creel_value_set_bool(renewed, name, true);
        creel_response_remove_header(page, name);
        CREEL_EACH(value, creel_response_headers(not_modified, name))
            creel_response_add_header(page, name, value);
    }
}

static creel_deferred *answer_with_stored(const creel_result *result, void *data)
{
    const creel_response *not_modified = data;

    if (!stored_page(result, creel_response_request(not_modified)))
        return creel_pass();

    creel_response *page = creel_result_response(result);
    renew_headers(page, not_modified);
    creel_stats_add(creel_response_crawl(not_modified), "revalidate/unchanged", 1);
    return creel_answer(page);
}

static creel_deferred *fill_not_modified(creel_stage *self, creel_response *res)
{
    const creel_request *req = creel_response_request(res);

    if (creel_response_status(res) != 304 || !takes_part(req))
        return creel_pass();
    return creel_then(creel_stored_response(req), answer_with_stored, res, NULL);
}

CREEL_MIDDLEWARE(.name = "revalidate", .order = 570,
                 .declares = CREEL__SETTINGS(
                     {"revalidate", CREEL_SETTING_BOOL, "true",
                      "With store_bodies, a later pass downloads only pages that have changed",
                      .scope = CREEL__PER_REQUEST}),
                 .open = open_revalidate, .request = ask_if_changed, .response = fill_not_modified);

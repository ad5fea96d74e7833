#include "blocks.h"

#include "common.h"

const char *creel__block_query(const creel_request *req)
{
    const char *query = creel_value_text(creel_request_setting(req, "retry_if"));

    return query && *query ? query : NULL;
}

/* A query for something that a page lacks would find every robots.txt and image. */
static bool is_page(const creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    const char *type = creel_response_header(res, "Content-Type");

    return !creel_request_save_path(req) &&
           (type ? strcasestr(type, "html") || strcasestr(type, "json") ||
                       (!creel_request_is_inner(req) && strcasestr(type, "text/"))
                 : !creel_request_is_inner(req));
}

bool creel__is_block_page(const creel_response *res)
{
    const char *query = creel__block_query(creel_response_request(res));

    if (!query || !is_success(creel_response_status(res)) || !is_page(res))
        return false;

    const creel_match *match = creel_query_first(creel_response_match(res), query);
    if (!match || creel_node_name(creel_match_node(match)))
        return match != NULL;

    /* XPath and JSON answer "no" with a value. */
    const char *value = creel_value_json(creel_match_value(match, NULL));
    CREEL_EACH(no, CREEL_LIST("null", "false", "\"false\"", "0", "\"0\"", "\"\"", "[]", "{}")) {
        if (strcmp(value, no) == 0)
            return false;
    }
    return true;
}

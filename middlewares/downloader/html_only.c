/* html_only.c: asks what a URL is before fetching it, and leaves out what is not a page. */
#include "../support/common.h"

static creel_request *question_about(const creel_request *req)
{
    creel_request *question = creel_request_redirect(req, creel_request_url(req));

    creel_request_override(question, "html_only", "false");
    return question;
}

static creel_deferred *verdict_on(const creel_response *res)
{
    int status = creel_response_status(res);
    /* A failing server's error page says nothing of the URL, so its failure is left to be seen. */
    bool is_page =
        status >= 500 || status == 429 || (is_success(status) && creel_response_is_html(res));

    return is_page ? creel_pass() : creel_drop("extension");
}

static creel_deferred *read_start(const creel_result *result, void *data)
{
    if (creel_result_code(result) == CREEL_TOO_LARGE)
        return creel_drop("extension");
    return creel_result_ok(result) ? verdict_on(creel_result_response(result)) : NULL;
}

static creel_deferred *read_head(const creel_result *result, void *req)
{
    const creel_response *res = creel_result_response(result);
    int status = creel_response_status(res);

    if (is_success(status) ? *creel_response_type(res) != '\0' : status == 410)
        return verdict_on(res);

    /* Servers refuse HEAD with all sorts of status. One that has files also serves ranges, and one
     * that makes pages ignores them. */
    creel_request *start = question_about(req);

    creel_request_set_header(start, "Range", "bytes=0-1023");
    creel_request_set_header(start, "Accept-Encoding", "identity");
    creel_request_override(start, "max_body", "2MB");
    creel_request_override(start, "cache", "false");
    return creel_both(creel_fetch(start), read_start, NULL, NULL);
}

static creel_deferred *ask_first(creel_stage *self, creel_request *req)
{
    if (!request_flag(req, "html_only") || creel_request_is_inner(req) ||
        creel_request_redirects(req) || strcmp(creel_request_method(req), "GET") != 0)
        return creel_pass();

    creel_request *head = question_about(req);

    creel_request_set_method(head, "HEAD");
    return creel_then(creel_fetch(head), read_head, req, NULL);
}

static creel_deferred *open_html_only(creel_stage *self)
{
    return enabled_if(self, !replaying(self));
}

CREEL_MIDDLEWARE(.name = "html_only", .order = 150,
                 .declares = CREEL__SETTINGS(
                     {"html_only", CREEL_SETTING_BOOL, "false",
                      "Send a HEAD request first, and fetch the URL only if it is HTML",
                      .scope = CREEL__PER_REQUEST}),
                 .open = open_html_only, .request = ask_first);

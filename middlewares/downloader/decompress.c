/* decompress.c: asks for compressed bodies, and undoes the compression. */
#include "../support/backoff.h"
#include "../support/common.h"

static creel_deferred *open_decompress(creel_stage *self)
{
    return enabled_if(self, !replaying(self));
}

static creel_deferred *offer_codings(creel_stage *self, creel_request *req)
{
    /* Part of a compressed stream cannot be decoded, and a file is saved as it is sent. */
    if (!creel_request_header(req, "Accept-Encoding") && !creel_request_header(req, "Range") &&
        !creel_request_save_path(req))
        creel_request_set_header(req, "Accept-Encoding", "gzip, deflate, br, zstd");
    return creel_pass();
}

/* A response hook's failure skips the error hooks, so the retry stage never sees this one. */
static creel_deferred *handle_damage(const creel_result *failure, void *data)
{
    creel_response *res = data;
    const creel_request *req = creel_response_request(res);
    creel_code code = creel_result_code(failure);

    if (code != CREEL_TRUNCATED && code != CREEL_BAD_CONTENT)
        return NULL;
    /* An error page's status says more than its damaged body does. */
    if (creel_response_status(res) >= 400) {
        creel_response_set_body(res, "", 0);
        return creel_pass();
    }
    if (code == CREEL_TRUNCATED && creel__has_retries_left(req))
        return creel_retry(creel__backoff(req), creel_result_message(failure));
    return NULL;
}

static creel_deferred *undo_codings(creel_stage *self, creel_response *res)
{
    if (!creel_response_header(res, "Content-Encoding"))
        return creel_pass();
    return creel_catch(creel_response_decompress(res), handle_damage, res, NULL);
}

CREEL_MIDDLEWARE(.name = "decompress", .order = 590, .open = open_decompress,
                 .request = offer_codings, .response = undo_codings);

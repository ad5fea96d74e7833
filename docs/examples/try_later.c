/* Retries when a site sends its "try later" page with status 200.
 *
 * creel crawl https://example.com --plugin try_later.c */
#include <creel/creel.h>

static creel_deferred *check(creel_stage *self, creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    double wait = creel_value_real(creel_request_setting(req, "try_later_wait"), 0);

    if (!creel_regex_test(creel_response_title(res), "(?i)try (again )?later"))
        return creel_pass();
    creel_host_pause(self, req, wait);
    return creel_retry(wait, "the site says to try later");
}

/* Responses pass in falling order, so 560 sees them after decompression, at 590. */
CREEL_MIDDLEWARE(.name = "try_later", .order = 560,
                 .declares = CREEL_SETTINGS({"try_later_wait", CREEL_SETTING_SECONDS, "10",
                                             "How long to leave a busy site alone"}),
                 .response = check);

/* offsite_links.c: drops a link that leaves the crawl's sites, before it is scheduled.
 *
 * It borrows the list of the offsite stage, and is switched off with that. */
#include "../support/common.h"
#include "../support/sites.h"

static creel_deferred *open_offsite_links(creel_stage *self)
{
    const creel__sites **state = creel_stage_data(self);
    const creel_stage *owner = creel_crawl_stage(creel_stage_crawl(self), "offsite");

    *state = owner ? creel_stage_data(owner) : NULL;
    return enabled_if(self, owner && (stage_flag(self, "stay_on_host") ||
                                      creel_value_count(stage_setting(self, "allowed_domains"))));
}

static creel_deferred *check_link(creel_stage *self, const creel_response *from, creel_request *req)
{
    const creel__sites *const *state = creel_stage_data(self);
    const char *host = creel_request_host(req);

    if (creel__sites_include(*state, host))
        return creel_pass();

    /* A page that was itself let through as an exception does not open up its host. */
    const creel_request *page = creel_response_request(from);
    if (strcmp(host, creel_request_host(page)) == 0 && !request_flag(page, "allow_offsite"))
        return creel_pass();
    return request_flag(req, "allow_offsite") ? creel_pass() : creel_drop("offsite");
}

CREEL_SPIDER_MIDDLEWARE(.name = "offsite_links", .order = 940, .data_size = sizeof(creel__sites *),
                        .open = open_offsite_links, .request = check_link,
                        .skips_duplicates = true);

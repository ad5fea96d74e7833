/* links_per_page.c: keeps one page from flooding the queue. */
#include "../support/common.h"

static creel_deferred *open_links_per_page(creel_stage *self)
{
    size_t *limit = creel_stage_data(self);

    *limit = (size_t)creel_value_int(stage_setting(self, "max_links_per_page"), 0);
    return enabled_if(self, *limit > 0);
}

static creel_deferred *check_position(creel_stage *self, const creel_response *from,
                                      creel_request *req)
{
    const size_t *limit = creel_stage_data(self);
    size_t position = creel_request_position(req);

    if (position < *limit)
        return creel_pass();
    if (position == *limit)
        creel_warn("only the first %s followed; max_links_per_page sets that",
                   *limit == 1 ? "link is" : creel_format("%zu links are", *limit));
    return creel_drop("links_per_page");
}

CREEL_SPIDER_MIDDLEWARE(.name = "links_per_page", .order = 950,
                        .declares = CREEL__SETTINGS({"max_links_per_page", CREEL_SETTING_INT,
                                                     "100000",
                                                     "Most links followed from one page; 0 for all",
                                                     .scope = CREEL__PER_CRAWL}),
                        .data_size = sizeof(size_t), .open = open_links_per_page,
                        .request = check_position);

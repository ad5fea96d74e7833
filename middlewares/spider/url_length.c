/* url_length.c: drops links whose URLs have grown past reason, as those of a trap do. */
#include "../support/common.h"

static creel_deferred *open_url_length(creel_stage *self)
{
    size_t *limit = creel_stage_data(self);

    *limit = (size_t)creel_value_int(stage_setting(self, "max_url_length"), 0);
    return enabled_if(self, *limit > 0);
}

static creel_deferred *check_length(creel_stage *self, const creel_response *from,
                                    creel_request *req)
{
    const size_t *limit = creel_stage_data(self);

    return strlen(creel_request_url(req)) > *limit ? creel_drop("url_length") : creel_pass();
}

CREEL_SPIDER_MIDDLEWARE(.name = "url_length", .order = 800,
                        .declares = CREEL__SETTINGS({"max_url_length", CREEL_SETTING_INT, "2083",
                                                     "Longest URL that is followed; 0 for no limit",
                                                     .scope = CREEL__PER_CRAWL}),
                        .data_size = sizeof(size_t), .open = open_url_length,
                        .request = check_length, .skips_duplicates = true);

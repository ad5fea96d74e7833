/* timestamp.c: records in an item when it passed through. */
#include "base/clock.h"
#include "pipelines/fields.h"

static const creel__setting_spec settings[] = {
    {"timestamp", CREEL_SETTING_LIST, NULL, "Fields to set to the present time, in UTC",
     .scope = CREEL__PER_CRAWL},
    {0},
};

static const creel__field_syntax syntax = {
    .setting = "timestamp", .example = "seen_at or product.seen_at", .creates_field = true};

static creel_deferred *stamp(creel_stage *self, creel_item *item)
{
    creel__utc now = creel__utc_of(creel__wall_ms(), true);

    CREEL__EACH_FIELD(field, self, item)
        creel_item_set_text(item, field->name, now.text);
    return creel_pass();
}

static creel_deferred *open_stage(creel_stage *self)
{
    return creel__fields_open(self, &syntax);
}

CREEL_PROCESSOR(.name = "timestamp", .order = 900, .declares = CREEL__SETTINGS_IN(settings),
                .data_size = sizeof(creel__fields), .open = open_stage,
                .close = creel__fields_close, .item = stamp);

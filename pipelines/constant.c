/* constant.c: gives every item the same text in a field. */
#include "pipelines/fields.h"

static const creel__setting_spec settings[] = {
    {"constant", CREEL_SETTING_LIST, NULL, "Fields to set in every item, as in currency=EUR",
     .scope = CREEL__PER_CRAWL},
    {0},
};

static const creel__field_syntax syntax = {
    .setting = "constant", .example = "currency=EUR", .name_ends = "=", .creates_field = true};

static creel_deferred *set_constants(creel_stage *self, creel_item *item)
{
    CREEL__EACH_FIELD(field, self, item)
        creel_item_set_text(item, field->name, field->rest + 1);
    return creel_pass();
}

static creel_deferred *open_stage(creel_stage *self)
{
    return creel__fields_open(self, &syntax);
}

CREEL_PROCESSOR(.name = "constant", .order = 150, .declares = CREEL__SETTINGS_IN(settings),
                .data_size = sizeof(creel__fields), .open = open_stage,
                .close = creel__fields_close, .item = set_constants);

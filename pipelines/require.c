/* require.c: drops an item in which a listed field is absent, null or empty. */
#include "pipelines/fields.h"

static const creel__setting_spec settings[] = {
    {"require", CREEL_SETTING_LIST, NULL, "Drop an item that lacks any of these fields",
     .scope = CREEL__PER_CRAWL},
    {0},
};

static const creel__field_syntax syntax = {.setting = "require",
                                           .example = "price or product.price"};

static bool is_missing(const creel_value *value)
{
    size_t size = 0;

    switch (creel_value_type(value)) {
    case CREEL_BOOL:
    case CREEL_INT:
    case CREEL_REAL:
        return false;
    default:
        creel_value_bytes(value, &size);
        return size == 0 && creel_value_count(value) == 0;
    }
}

static creel_deferred *require(creel_stage *self, const creel_item *item)
{
    const char *missing = NULL;

    /* Every entry is visited, so that none is later reported as never met. */
    CREEL__EACH_FIELD(field, self, item) {
        if (!missing && is_missing(creel_item_value(item, field->name)))
            missing = field->name;
    }
    return missing ? creel_drop(creel_format("missing %s", missing)) : creel_pass();
}

static creel_deferred *open_stage(creel_stage *self)
{
    return creel__fields_open(self, &syntax);
}

CREEL_FILTER(.name = "require", .order = 650, .declares = CREEL__SETTINGS_IN(settings),
             .data_size = sizeof(creel__fields), .open = open_stage, .close = creel__fields_close,
             .item = require);

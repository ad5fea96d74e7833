/* unique.c: drops an item whose key an earlier item of its table had, in this pass.
 *
 * The claim is committed with the row, so it holds across restarts, and a page that fails or is
 * cut off claims nothing. */
#include "pipelines/fields.h"

static const creel__setting_spec settings[] = {
    {"unique", CREEL_SETTING_LIST, NULL,
     "Fields that together make a key; an item that repeats a key is dropped",
     .scope = CREEL__PER_CRAWL},
    {0},
};

static const creel__field_syntax syntax = {
    .setting = "unique", .example = "sku, product.sku or *", .allows_wildcard = true};

static creel_deferred *drop_repeats(creel_stage *self, const creel_item *item)
{
    const creel_value *key = creel__fields_gather(self, item);

    /* Items with no key at all are not thereby the same. */
    return !key || creel_item_claim(item, key) ? creel_pass() : creel_drop("duplicate");
}

static creel_deferred *open_stage(creel_stage *self)
{
    return creel__fields_open(self, &syntax);
}

CREEL_FILTER(.name = "unique", .order = 700, .declares = CREEL__SETTINGS_IN(settings),
             .data_size = sizeof(creel__fields), .open = open_stage, .close = creel__fields_close,
             .item = drop_repeats);

/* hash.c: a checksum of an item's content, for telling what changed between passes.
 *
 * It is the SHA-256 of the fields as compact JSON with sorted keys, so any program can check it. */
#include "pipelines/fields.h"
#include "pipelines/sha256.h"

#include <string.h>

static bool is_name(const creel_value *value)
{
    return *creel_value_text(value);
}

static const creel__setting_check field_name = {is_name, "the name of a field"};

static const creel__setting_spec settings[] = {
    {"hash", CREEL_SETTING_LIST, NULL, "Give each item a SHA-256 checksum of these fields",
     .scope = CREEL__PER_CRAWL},
    {"hash_field", CREEL_SETTING_TEXT, "hash", "Field in which the setting hash puts its checksum",
     .scope = CREEL__PER_CRAWL, .check = &field_name},
    {0},
};

static const creel__field_syntax syntax = {
    .setting = "hash", .example = "name, product.name or *", .allows_wildcard = true};

static const char *target(const creel_stage *self)
{
    return creel_value_text(creel_setting(creel_stage_crawl(self), "hash_field"));
}

static creel_deferred *add_hash(creel_stage *self, creel_item *item)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];

    if (!creel__fields_next(self, item, NULL))
        return creel_pass();

    const creel_value *content = creel__fields_gather(self, item);
    const char *json = content ? creel_value_json(content) : "{}";

    if (!SHA256((const unsigned char *)json, strlen(json), digest))
        return creel_fail("libcrypto offers no SHA-256");
    creel_item_set_text(item, target(self), creel__sha256_of(digest).hex);
    return creel_pass();
}

static creel_deferred *open_stage(creel_stage *self)
{
    return creel__fields_open(self, &syntax);
}

CREEL_PROCESSOR(.name = "hash", .order = 600, .declares = CREEL__SETTINGS_IN(settings),
                .data_size = sizeof(creel__fields), .open = open_stage,
                .close = creel__fields_close, .item = add_hash);

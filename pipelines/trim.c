/* trim.c: removes white space, of any script, from both ends of text. */
#include "pipelines/fields.h"

#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

static const creel__setting_spec settings[] = {
    {"trim", CREEL_SETTING_LIST, NULL, "Fields from whose ends to remove white space",
     .scope = CREEL__PER_CRAWL},
    {0},
};

static const creel__field_syntax syntax = {
    .setting = "trim", .example = "name, product.name or *", .allows_wildcard = true};

static void trim_text(creel_value *into, const char *key, const creel_value *value, void *data)
{
    size_t size = 0;
    const uint8_t *text = creel_value_bytes(value, &size);

    /* A setter would cut text short at a NUL. */
    if (creel_value_type(value) != CREEL_TEXT || size > INT32_MAX || memchr(text, 0, size)) {
        creel_value_set_value(into, key, value);
        return;
    }

    int32_t start = 0, end = (int32_t)size;
    UChar32 c = 0;

    for (int32_t at = start; at < end; start = at) {
        U8_NEXT(text, at, end, c);
        if (!u_isUWhiteSpace(c))
            break;
    }
    for (int32_t at = end; at > start; end = at) {
        U8_PREV(text, start, at, c);
        if (!u_isUWhiteSpace(c))
            break;
    }
    creel_value_set_text(into, key, creel_format("%.*s", end - start, (const char *)text + start));
}

static creel_deferred *trim(creel_stage *self, creel_item *item)
{
    CREEL__EACH_FIELD(field, self, item)
        creel__field_rewrite(field, item, trim_text, NULL);
    return creel_pass();
}

static creel_deferred *open_stage(creel_stage *self)
{
    return creel__fields_open(self, &syntax);
}

CREEL_PROCESSOR(.name = "trim", .order = 100, .declares = CREEL__SETTINGS_IN(settings),
                .data_size = sizeof(creel__fields), .open = open_stage,
                .close = creel__fields_close, .item = trim);

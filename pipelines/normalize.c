/* normalize.c: makes text that looks the same compare the same.
 *
 * White space is collapsed, invisible characters go, and accents are composed (NFC). It is not
 * NFKC, which would turn "10²" into "102". */
#include "pipelines/fields.h"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

enum {
    /* Unicode's bound on how much NFC lengthens text, and the most bytes for one UTF-16 unit. */
    GROWTH = 3,
    LONGEST_TEXT = INT32_MAX / (GROWTH * GROWTH) - 1
};

static const creel__setting_spec settings[] = {
    {"normalize", CREEL_SETTING_LIST, NULL,
     "Fields in which to collapse white space, compose accents and remove invisible characters",
     .scope = CREEL__PER_CRAWL},
    {0},
};

static const creel__field_syntax syntax = {
    .setting = "normalize", .example = "name, product.name or *", .allows_wildcard = true};

/* Joiners and direction marks stay: Persian, Indic scripts and emoji need them. */
static bool is_invisible(UChar c)
{
    enum {
        SOFT_HYPHEN = 0xAD,
        ZERO_WIDTH_SPACE = 0x200B,
        WORD_JOINER = 0x2060,
        BYTE_ORDER_MARK = 0xFEFF
    };

    return u_charType(c) == U_CONTROL_CHAR || c == SOFT_HYPHEN || c == ZERO_WIDTH_SPACE ||
           c == WORD_JOINER || c == BYTE_ORDER_MARK;
}

/* Works in place, and returns the new length. */
static int32_t collapse(UChar *units, int32_t count)
{
    int32_t kept = 0;
    bool space_due = false;

    for (int32_t i = 0; i < count; i++) {
        UChar c = units[i];

        if (u_isUWhiteSpace(c)) {
            space_due = kept > 0;
        } else if (!is_invisible(c)) {
            if (space_due)
                units[kept++] = ' ';
            units[kept++] = c;
            space_due = false;
        }
    }
    return kept;
}

static const char *normalized(const char *text, int32_t size, UErrorCode *status)
{
    const UNormalizer2 *nfc = unorm2_getNFCInstance(status);
    UChar *units = creel_alloc((size + 1) * sizeof *units);
    int32_t count = 0;

    u_strFromUTF8WithSub(units, size + 1, &count, text, size, 0xFFFD, NULL, status);
    count = collapse(units, count);
    if (!unorm2_isNormalized(nfc, units, count, status)) {
        UChar *composed = creel_alloc((count * GROWTH + 1) * sizeof *composed);

        count = unorm2_normalize(nfc, units, count, composed, count * GROWTH + 1, status);
        units = composed;
    }
    return u_strToUTF8(creel_alloc(count * GROWTH + 1), count * GROWTH + 1, NULL, units, count,
                       status);
}

static void normalize_text(creel_value *into, const char *key, const creel_value *value, void *data)
{
    size_t size = 0;
    const char *text = creel_value_bytes(value, &size);
    UErrorCode *status = data;

    if (creel_value_type(value) != CREEL_TEXT)
        creel_value_set_value(into, key, value);
    else if (size > LONGEST_TEXT)
        *status = U_INPUT_TOO_LONG_ERROR;
    else if ((text = normalized(text, (int32_t)size, status)))
        creel_value_set_text(into, key, text);
}

static creel_deferred *normalize(creel_stage *self, creel_item *item)
{
    CREEL__EACH_FIELD(field, self, item) {
        UErrorCode status = U_ZERO_ERROR;

        creel__field_rewrite(field, item, normalize_text, &status);
        if (U_FAILURE(status))
            return creel_fail("cannot normalize %s: %s", field->entry, u_errorName(status));
    }
    return creel_pass();
}

static creel_deferred *open_stage(creel_stage *self)
{
    return creel__fields_open(self, &syntax);
}

CREEL_PROCESSOR(.name = "normalize", .order = 110, .declares = CREEL__SETTINGS_IN(settings),
                .data_size = sizeof(creel__fields), .open = open_stage,
                .close = creel__fields_close, .item = normalize);

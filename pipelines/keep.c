/* keep.c: drops an item unless it meets every condition, such as "price<500" or "name~^Oak". */
#include "pipelines/fields.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static const creel__setting_spec settings[] = {
    {"keep", CREEL_SETTING_LIST, NULL,
     "Drop an item unless it meets these conditions, such as price<500; the signs are = != < <= > "
     ">= ~ !~",
     .scope = CREEL__PER_CRAWL},
    {0},
};

/* How a field's value stands to the condition's. */
typedef enum relation {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNLIKE = 8, /* with no order: the field has no value, or the pattern did not match */
    NOT_A_NUMBER = 16
} relation;

typedef struct comparison {
    const char *sign;
    unsigned accepts;
    bool is_ordering, is_pattern;
} comparison;

/* Longer signs come first. */
static const comparison comparisons[] = {
    {"<=", LESS | EQUAL, .is_ordering = true},  {">=", GREATER | EQUAL, .is_ordering = true},
    {"!=", .accepts = LESS | GREATER | UNLIKE}, {"==", .accepts = EQUAL},
    {"!~", UNLIKE, .is_pattern = true},         {"<", LESS, .is_ordering = true},
    {">", GREATER, .is_ordering = true},        {"=", .accepts = EQUAL},
    {"~", EQUAL, .is_pattern = true},           {0},
};

/* The comparison that `rest` begins with, or NULL; `*operand` is what follows it. */
static const comparison *parse_condition(const char *rest, const char **operand)
{
    for (const comparison *how = comparisons; how->sign; how++) {
        size_t len = strlen(how->sign);

        if (strncmp(rest, how->sign, len) == 0) {
            *operand = rest + len + strspn(rest + len, " ");
            return how;
        }
    }
    return NULL;
}

/* A long double holds every 64-bit integer exactly. */
static bool read_number(const char *text, long double *number)
{
    if (!*text || text[strspn(text, "0123456789+-.eE")])
        return false;

    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    char *end = NULL;

    *number = strtold_l(text, &end, plain);
    freelocale(plain);
    return !*end;
}

static relation relate(const creel_value *value, const comparison *how, const char *operand)
{
    const char *text = creel_value_text(value);
    creel_type type = creel_value_type(value);
    long double ours = 0, theirs = 0;

    if (!text)
        return UNLIKE;
    if (how->is_pattern)
        return creel_regex_test(text, operand) ? EQUAL : UNLIKE;
    /* Text is equal only to the same text, so "007" is not 7; but "1000" is not less than 500. */
    if ((how->is_ordering || type == CREEL_INT || type == CREEL_REAL) &&
        read_number(operand, &theirs)) {
        if (!read_number(text, &ours))
            return *text ? NOT_A_NUMBER : UNLIKE;
        return ours < theirs ? LESS : ours > theirs ? GREATER : EQUAL;
    }

    int order = strcmp(text, operand);

    return order < 0 ? LESS : order > 0 ? GREATER : EQUAL;
}

/* A list meets a condition if any member does, and a negative one if all do. */
static creel_deferred *judge(const creel__field *field, const creel_value *value)
{
    const char *operand = NULL;
    const comparison *how = parse_condition(field->rest, &operand);
    const creel_value *alone[] = {value, NULL};
    bool negative = how->accepts & UNLIKE, passes = negative;

    CREEL_EACH(member, creel_value_type(value) == CREEL_LIST ? creel_value_members(value) : alone) {
        relation found = relate(member, how, operand);
        bool accepted = found & how->accepts;

        if (found == NOT_A_NUMBER)
            return creel_fail("cannot tell whether %s, since \"%.80s\" is not a number; try "
                              "-s convert=%s=number",
                              field->entry, creel_value_text(member), field->name);
        passes = negative ? passes && accepted : passes || accepted;
    }
    return passes ? NULL : creel_drop(creel_format("not %s", field->entry));
}

static creel_deferred *keep(creel_stage *self, const creel_item *item)
{
    creel_deferred *refusal = NULL;

    CREEL__EACH_FIELD(field, self, item) {
        if (!refusal)
            refusal = judge(field, creel_item_value(item, field->name));
    }
    return refusal ? refusal : creel_pass();
}

static const char *check_condition(const char *rest)
{
    const char *operand = NULL;
    const comparison *how = parse_condition(rest, &operand);

    if (!how || (!how->is_pattern && *operand && strchr("=<>~", *operand)))
        return "has none of = != < <= > >= ~ !~";
    if (how->is_ordering && !*operand)
        return "has nothing to compare with";
    /* A malformed pattern fails the open hook, rather than every item. */
    if (how->is_pattern)
        creel_regex_test("", operand);
    return NULL;
}

static const creel__field_syntax syntax = {.setting = "keep",
                                           .example = "price<500 or product.name~^Oak",
                                           .name_ends = "=!<>~",
                                           .check = check_condition};

static creel_deferred *open_stage(creel_stage *self)
{
    return creel__fields_open(self, &syntax);
}

CREEL_FILTER(.name = "keep", .order = 660, .declares = CREEL__SETTINGS_IN(settings),
             .data_size = sizeof(creel__fields), .open = open_stage, .close = creel__fields_close,
             .item = keep);

/* convert.c: turns a field's text into the type that it stands for.
 *
 * What cannot be converted becomes null, and a warning keeps the text; the rest of the row is
 * still worth having. */
#include "pipelines/fields.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

static const creel__setting_spec settings[] = {
    {"convert", CREEL_SETTING_LIST, NULL,
     "FIELD=TYPE entries; a type is number, int, real, bool, text, json, url or time",
     .scope = CREEL__PER_CRAWL},
    {0},
};

typedef struct conversion {
    const struct type *type;
    creel_item *item;
    const char *field;
    creel_value *into; /* where the result goes */
    const char *key;
} conversion;

/* Sets the result, or returns false. `text` is the value's, and is not blank. */
typedef bool convert_fn(const conversion *to, const creel_value *value, const char *text);

/* Null, with the warning given already, if the text holds no number. */
static const creel_value *number_in(const conversion *to, const creel_value *value)
{
    if (creel_value_type(value) != CREEL_TEXT)
        return value;
    /* The field is free to use, being overwritten with the result. */
    creel_item_parse_number(to->item, to->field, creel_value_text(value));
    return creel_item_value(to->item, to->field);
}

static bool to_number(const conversion *to, const creel_value *value, const char *text)
{
    creel_value_set_value(to->into, to->key, number_in(to, value));
    return true;
}

static bool to_real(const conversion *to, const creel_value *value, const char *text)
{
    const creel_value *number = number_in(to, value);

    if (creel_value_type(number) == CREEL_NULL)
        creel_value_set_value(to->into, to->key, NULL);
    else
        creel_value_set_real(to->into, to->key, creel_value_real(number, 0));
    return true;
}

static bool to_int(const conversion *to, const creel_value *value, const char *text)
{
    const creel_value *number = number_in(to, value);
    double real = creel_value_real(number, 0);

    /* Past 2^53 a real has lost digits already. */
    if (creel_value_type(number) == CREEL_REAL && (real != trunc(real) || fabs(real) > 0x1p53))
        return false;
    if (creel_value_type(number) == CREEL_NULL)
        creel_value_set_value(to->into, to->key, NULL);
    else
        creel_value_set_int(to->into, to->key, creel_value_int(number, 0));
    return true;
}

static bool to_bool(const conversion *to, const creel_value *value, const char *text)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};

    for (size_t i = 0; words[i]; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            creel_value_set_bool(to->into, to->key, i % 2);
            return true;
        }
    }
    return false;
}

static bool to_text(const conversion *to, const creel_value *value, const char *text)
{
    creel_value_set_text(to->into, to->key, text);
    return true;
}

static bool to_json(const conversion *to, const creel_value *value, const char *text)
{
    const creel_value *parsed = creel_value_parse(text);

    if (parsed)
        creel_value_set_value(to->into, to->key, parsed);
    return parsed != NULL;
}

static bool to_url(const conversion *to, const creel_value *value, const char *text)
{
    const char *url = creel_response_resolve(creel_item_response(to->item), text);

    if (url)
        creel_value_set_text(to->into, to->key, url);
    return url != NULL;
}

/* What may follow a date: nothing, or a time of day with an optional fraction and zone. */
static bool read_clock(const char *text, struct tm *parts)
{
    if (!*text)
        return true;
    if (!(text = strptime(text + (*text == 'T'), " %H:%M", parts)))
        return false;
    if (*text == ':' && !(text = strptime(text, ":%S", parts)))
        return false;
    if (*text == '.')
        text += 1 + strspn(text + 1, "0123456789");
    text += strspn(text, " ");
    if (strncmp(text, "GMT", 3) == 0 || strncmp(text, "UTC", 3) == 0)
        text += 3;
    return !*text || ((text = strptime(text, "%z", parts)) && !*text);
}

/* Only forms with one reading: 03/04/2020 is two different days. */
static bool read_time(const char *text, time_t *moment)
{
    static const char *const dates[] = {"%Y-%m-%d", "%a, %d %b %Y", "%d %b %Y", "%b %d, %Y", NULL};

    for (size_t i = 0; dates[i]; i++) {
        struct tm parts = {0};
        const char *rest = strptime(text, dates[i], &parts);

        if (!rest || parts.tm_year + 1900 < 1000 || !read_clock(rest, &parts))
            continue;

        int day = parts.tm_mday;
        long offset = parts.tm_gmtoff;

        *moment = timegm(&parts) - offset;
        return parts.tm_mday == day; /* February 30 has become a day in March */
    }
    return false;
}

static bool to_time(const conversion *to, const creel_value *value, const char *text)
{
    time_t moment = (time_t)creel_value_int(value, INT64_MAX);
    bool is_number = creel_value_type(value) == CREEL_INT || creel_value_type(value) == CREEL_REAL;
    char iso[sizeof "2000-01-01T00:00:00Z"];
    struct tm parts;

    if ((!is_number && !read_time(text, &moment)) || !gmtime_r(&moment, &parts) ||
        strftime(iso, sizeof iso, "%FT%TZ", &parts) != sizeof iso - 1)
        return false;
    creel_value_set_text(to->into, to->key, iso);
    return true;
}

static const struct type {
    const char *name, *description;
    convert_fn *convert;
} types[] = {
    {"number", "a number", to_number},
    {"int", "a whole number", to_int},
    {"real", "a number", to_real},
    {"bool", "true or false", to_bool},
    {"text", "text", to_text},
    {"json", "JSON", to_json},
    {"url", "an http or https link", to_url},
    {"time", "a time", to_time},
    {0},
};

/* `rest` is "=TYPE". */
static const struct type *find_type(const char *rest)
{
    for (const struct type *type = types; type->name; type++) {
        if (strcmp(type->name, rest + 1 + strspn(rest + 1, " ")) == 0)
            return type;
    }
    return NULL;
}

static const char *without_outer_spaces(const char *text)
{
    static const char spaces[] = " \t\r\n";

    text += strspn(text, spaces);

    size_t len = strlen(text);

    while (len && strchr(spaces, text[len - 1]))
        len--;
    return text[len] ? creel_format("%.*s", (int)len, text) : text;
}

static void convert_value(creel_value *into, const char *key, const creel_value *value, void *data)
{
    conversion *to = data;
    const char *text = creel_value_text(value);

    to->into = into;
    to->key = key;
    if (!text || (to->type->convert == to_text && creel_value_type(value) == CREEL_TEXT)) {
        creel_value_set_value(into, key, value);
        return;
    }
    text = without_outer_spaces(text);
    if (*text && to->type->convert(to, value, text))
        return;
    if (*text)
        creel_warn("the field %s is not %s: \"%s\"", to->field, to->type->description, text);
    creel_value_set_value(into, key, NULL);
}

static creel_deferred *convert(creel_stage *self, creel_item *item)
{
    CREEL__EACH_FIELD(field, self, item) {
        conversion to = {.type = find_type(field->rest), .item = item, .field = field->name};

        creel__field_rewrite(field, item, convert_value, &to);
    }
    return creel_pass();
}

static const char *check_type(const char *rest)
{
    return find_type(rest) ? NULL
                           : "names none of the types number, int, real, bool, text, json, url "
                             "and time";
}

static const creel__field_syntax syntax = {
    .setting = "convert", .example = "price=number", .name_ends = "=", .check = check_type};

static creel_deferred *open_stage(creel_stage *self)
{
    return creel__fields_open(self, &syntax);
}

CREEL_PROCESSOR(.name = "convert", .order = 200, .declares = CREEL__SETTINGS_IN(settings),
                .data_size = sizeof(creel__fields), .open = open_stage,
                .close = creel__fields_close, .item = convert);

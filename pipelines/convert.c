/* convert.c: turns a field's text into the type that it stands for.
 *
 * What cannot be converted becomes null, and a warning keeps the text; the rest of the row is
 * still worth having. */
#include "pipelines/fields.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static const creel__setting_spec settings[] = {
    {"convert", CREEL_SETTING_LIST, NULL,
     "Fields to convert, as in price=number; a type is number, int, real, bool, text, json, url, "
     "time, currency, spaced_text or table",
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

/* Moves what one of the creel_item_parse functions has put in the field. It has warned already. */
static bool keep_parsed(const conversion *to)
{
    creel_value_set_value(to->into, to->key, creel_item_value(to->item, to->field));
    return true;
}

static bool to_time(const conversion *to, const creel_value *value, const char *text)
{
    creel_type type = creel_value_type(value);
    int64_t number = creel_value_int(value, INT64_MAX);

    /* A number is a Unix time however few its digits, which text is only with an "@". */
    if (type == CREEL_INT || type == CREEL_REAL)
        text = creel_format("@%" PRId64, number);
    creel_item_parse_time(to->item, to->field, text);
    return keep_parsed(to);
}

static bool to_currency(const conversion *to, const creel_value *value, const char *text)
{
    creel_item_parse_currency(to->item, to->field, text);
    return keep_parsed(to);
}

/* Outside a table, HTML ignores the tags of rows and cells. */
static const creel_node *markup_in(const char *text)
{
    bool is_part_of_table = creel_regex_test(text, "(?i)^<t(?:[dhr]|body|head|foot)\\b");

    return creel_html_parse(is_part_of_table ? creel_format("<table>%s", text) : text);
}

static bool to_spaced_text(const conversion *to, const creel_value *value, const char *text)
{
    creel_value_set_text(to->into, to->key, creel_node_spaced_text(markup_in(text)));
    return true;
}

static bool to_table(const conversion *to, const creel_value *value, const char *text)
{
    const creel_value *rows = creel_node_table(creel_html_parse(text));

    if (rows)
        creel_value_set_value(to->into, to->key, rows);
    return rows != NULL;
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
    {"currency", "a currency", to_currency},
    {"spaced_text", "HTML", to_spaced_text},
    {"table", "an HTML table", to_table},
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
                           : "names none of the types number, int, real, bool, text, json, url, "
                             "time, currency, spaced_text and table";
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

/* field_types.c: how a match becomes the value of a field. */
#include "extract/query.h"

#include "extract/addresses.h"
#include "extract/markdown/markdown.h"
#include "extract/name_list.h"
#include "extract/table.h"
#include "extract/values.h"

#include <creel/select.h>

#include <math.h>
#include <string.h>
#include <unicode/utf8.h>

enum {
    MAX_QUOTED_BYTES = 80
};

static const creel_value *read_plain(const creel_match *match, const char **problem)
{
    return match->value ? match->value : creel__text_value(creel__match_text(match));
}

static const creel_value *read_text(const creel_match *match, const char **problem)
{
    return match->value ? match->value
                        : creel__text_value(creel_node_spaced_text(creel_match_node(match)));
}

static const creel_value *read_number(const creel_match *match, const char **problem)
{
    creel__conventions how = creel__page_conventions(match->page);
    creel_value number;

    how.is_data = match->value && match->value->key; /* a member of a JSON map */
    *problem = match->value ? creel__number_parse(match->value->bytes, &how, &number)
                            : creel__node_number(creel_match_node(match), &how, &number);
    return *problem ? NULL : creel__value_new(creel__scope_arena(), number);
}

static const creel_value *read_currency(const creel_match *match, const char **problem)
{
    creel__conventions how = creel__page_conventions(match->page);
    char code[4];

    *problem = match->value ? creel__currency_parse(creel__span_of(creel_value_text(match->value)),
                                                    &how, code)
                            : creel__node_currency(creel_match_node(match), &how, code);
    return *problem ? NULL : creel__text_value(creel_format("%s", code));
}

static const creel_value *read_time(const creel_match *match, const char **problem)
{
    creel__conventions how = creel__page_conventions(match->page);
    creel_type type = creel_value_type(match->value);
    creel__date date;

    if (!match->value)
        *problem = creel__node_date(creel_match_node(match), &how, &date);
    else if (type == CREEL_INT || type == CREEL_REAL)
        *problem = creel__date_from_number(creel_value_int(match->value, INT64_MIN), &date);
    else
        *problem = creel__date_parse(creel__span_of(creel_value_text(match->value)), &how, &date);
    return *problem ? NULL : creel__text_value(creel_format("%s", date.iso));
}

static const creel_value *read_table(const creel_match *match, const char **problem)
{
    const creel_value *rows = creel_node_table(creel__match_markup(match));

    *problem = rows ? NULL : "holds no table";
    return rows;
}

static const creel_value *read_int(const creel_match *match, const char **problem)
{
    bool is_text = !match->value || match->value->type == CREEL_TEXT;
    const creel_value *number = is_text ? read_number(match, problem) : match->value;

    if (!number || number->type != CREEL_REAL)
        return number;
    if (number->real != trunc(number->real) || fabs(number->real) > 0x1p53) {
        *problem = "is not a whole number";
        return NULL;
    }
    return creel__value_new(creel__scope_arena(),
                            (creel_value){.type = CREEL_INT, .integer = (int64_t)number->real});
}

static const char *link_in(const creel_node *node)
{
    static const char *const attributes[] = {"href", "src", "content", NULL};
    const xmlNode *element = creel__xml_node(node);
    const char *picture = element && creel__is_named(element, "img")
                              ? creel__image_link(creel__scope_arena(), element)
                              : NULL;

    if (picture)
        return picture;
    CREEL_EACH(name, attributes)
        if (creel_node_attr(node, name))
            return creel_node_attr(node, name);

    /* An <a> or <img> with no address has none; its text is not one. */
    const char *name = creel_node_name(node), *text = creel_node_text(node);
    return !text || !*text || (name && strcmp(name, "a") == 0) ? NULL : text;
}

static const creel_value *read_url(const creel_match *match, const char **problem)
{
    const char *link = match->value ? creel_value_text(match->value) : link_in(match->node);

    return link ? creel__text_value(creel__page_resolve(match->page, link)) : NULL;
}

static const creel_value *read_html(const creel_match *match, const char **problem)
{
    const creel_node *node = creel_match_node(match);

    return node ? creel__text_value(creel_node_html(node)) : match->value;
}

static const creel_value *read_readable(const creel_match *match, const char **problem)
{
    return creel__text_value(creel_node_readable_text(creel__match_markup(match)));
}

static const creel_value *read_markdown(const creel_match *match, const char **problem)
{
    creel__markdown_links links = {.page_url = match->page->url};

    return creel__text_value(creel__markdown(creel__match_markup(match), &links));
}

static const creel_value *read_json(const creel_match *match, const char **problem)
{
    return match->value ? creel_value_parse(creel_value_text(match->value))
                        : creel_node_json(match->node);
}

static const creel__field_type untyped = {.read = read_plain};

static const creel__field_type types[] = {
    {.name = "text", .read = read_text},
    {.name = "number", .read = read_number},
    {.name = "int", .read = read_int, .reads_any_value = true},
    {.name = "currency", .read = read_currency, .reads_any_value = true},
    {.name = "time", .read = read_time, .reads_any_value = true},
    {.name = "table", .read = read_table},
    {.name = "url", .read = read_url},
    {.name = "html", .read = read_html},
    {.name = "readable", .read = read_readable},
    {.name = "markdown", .read = read_markdown},
    {.name = "json", .read = read_json},
};

static const creel__field_type *type_named(const char *name)
{
    for (size_t i = 0; name && i < CREEL__COUNT(types); i++)
        if (strcmp(types[i].name, name) == 0)
            return &types[i];
    return name ? NULL : &untyped;
}

const char *creel__field_type_check(creel__arena *arena, const char *name)
{
    if (type_named(name))
        return NULL;
    return creel__arena_printf(arena, "\"%s\" is not one of the types %s", name,
                               CREEL__NAME_LIST(arena, types, "and"));
}

static const char *quote(const char *text)
{
    size_t shown = strnlen(text, MAX_QUOTED_BYTES);

    while (shown && U8_IS_TRAIL(text[shown]))
        shown--;
    return creel_format("\"%.*s%s\"", (int)shown, text, text[shown] ? "..." : "");
}

/* `item` and `field` only name the place in a warning, and may be NULL. */
static const creel_value *read_as(const creel_match *match, const char *name,
                                  const creel_item *item, const char *field)
{
    const creel__field_type *type = type_named(name);
    const char *problem = NULL;

    if (!type)
        creel__scope_fail(CREEL_MISUSE, "%s", creel__field_type_check(creel__scope_arena(), name));
    if (!type || !match || !creel__arena_may_grow(creel__scope_arena(), "its items"))
        return NULL;

    creel_match cell = {.page = match->page, .node = match->node};
    if (match->is_cell && type != &untyped) {
        if (type->read == read_url && !(cell.node = creel__cell_link(cell.node)))
            return NULL;
        match = &cell;
    }
    if (match->value && match->value->type != CREEL_TEXT && !type->reads_any_value)
        return match->value;

    const creel_value *value = type->read(match, &problem);
    const char *text = problem ? creel__match_text(match) : NULL;

    if (text && item)
        creel_warn("%s.%s: %s %s", item->type, field, quote(text), problem);
    else if (text)
        creel_warn("%s %s", quote(text), problem);
    return value;
}

const creel_value *creel_match_value(const creel_match *match, const char *type)
{
    return read_as(match, type, NULL, NULL);
}

void creel_item_set_match(creel_item *item, const char *field, const creel_match *match,
                          const char *type)
{
    if (!field && match && match->is_row) {
        CREEL_EACH(member, creel_value_members(match->value))
            creel_item_set_value(item, creel_value_key(member), member);
        return;
    }
    if (!field)
        field = match && match->value ? "value" : "text";
    creel_item_set_value(item, field, read_as(match, type, item, field));
}

/* record.c: the rows that `creel crawl` stores. Without fields it builds no tree. */
#include "recipe.h"

#include <string.h>

/* Where a row's fields are looked for. Either part may be NULL. */
typedef struct source {
    const creel_response *res;
    const creel_node *node;
    const creel_value *value;
} source;

/* Such as "xml" in text/xml and in application/atom+xml. */
static bool has_syntax(const creel_response *res, const char *syntax)
{
    const char *type = creel_response_type(res);
    size_t type_len = strlen(type), len = strlen(syntax);

    return type_len > len && strcmp(type + type_len - len, syntax) == 0 &&
           strchr("/+", type[type_len - len - 1]);
}

static creel_node **all_nodes(const creel_node *node, creel__query query)
{
    return query.language == CREEL__BY_XPATH ? creel_xpath(node, query.text)
                                             : creel_css(node, query.text);
}

static const creel_node *first_node(const creel_node *node, creel__query query)
{
    if (!query.text)
        return node;
    return query.language == CREEL__BY_XPATH ? creel_xpath_first(node, query.text)
                                             : creel_css_first(node, query.text);
}

/* A list's members, or else the value alone. */
static const creel_value **all_values(const creel_value *value)
{
    if (creel_value_type(value) == CREEL_LIST)
        return creel_value_members(value);

    const creel_value **alone = creel_alloc(2 * sizeof *alone);
    alone[0] = value;
    return alone;
}

static const char *link_in(const creel_node *node)
{
    CREEL_EACH(name, CREEL_LIST("href", "src", "content"))
        if (creel_node_attr(node, name))
            return creel_node_attr(node, name);

    /* An <a> or <img> with no address has none; its text is not one. */
    const char *name = creel_node_name(node), *text = creel_node_text(node);
    return !text || !*text || (name && strcmp(name, "a") == 0) ? NULL : text;
}

static void set_from_text(creel_item *row, const creel__field *field, const creel_response *res,
                          const char *text)
{
    if (text && field->shape == CREEL__AS_NUMBER)
        creel_item_parse_number(row, field->name, text);
    else if (field->shape == CREEL__AS_URL)
        creel_item_set_text(row, field->name, creel_response_resolve(res, text));
    else
        creel_item_set_text(row, field->name, text);
}

static void set_from_node(creel_item *row, const creel__field *field, const creel_response *res,
                          const creel_node *node)
{
    if (field->shape == CREEL__AS_JSON)
        creel_item_set_value(row, field->name, creel_node_json(node));
    else
        set_from_text(row, field, res,
                      field->shape == CREEL__AS_URL        ? link_in(node)
                      : field->shape == CREEL__AS_HTML     ? creel_node_html(node)
                      : field->shape == CREEL__AS_READABLE ? creel_node_readable_text(node)
                                                           : creel_node_text(node));
}

static void set_from_value(creel_item *row, const creel__field *field, const creel_response *res,
                           const creel_value *value)
{
    const char *text = creel_value_text(value);

    if (creel_value_type(value) != CREEL_TEXT)
        creel_item_set_value(row, field->name, value);
    else if (field->shape == CREEL__AS_JSON)
        creel_item_set_value(row, field->name, creel_value_parse(text));
    else if (field->shape == CREEL__AS_READABLE)
        set_from_node(row, field, res, creel_html_parse(text));
    else
        set_from_text(row, field, res, text);
}

/* Each member passes through the row's field, since only an item knows the decimal mark. */
static void set_list(creel_item *row, const creel__field *field, source from)
{
    creel_value *list = creel_list_new();

    if (field->query.language == CREEL__BY_POINTER) {
        CREEL_EACH(value, all_values(creel_value_at(from.value, field->query.text))) {
            set_from_value(row, field, from.res, value);
            creel_value_set_value(list, NULL, creel_item_value(row, field->name));
        }
    } else {
        CREEL_EACH(node, all_nodes(from.node, field->query)) {
            set_from_node(row, field, from.res, node);
            creel_value_set_value(list, NULL, creel_item_value(row, field->name));
        }
    }
    creel_item_set_value(row, field->name, list);
}

static const creel_value *value_for(const creel__field *field, source from)
{
    return field->query.text ? creel_value_at(from.value, field->query.text) : from.value;
}

static void fill(creel_item *row, const creel__recipe *recipe, source from)
{
    for (size_t i = 0; i < recipe->field_count; i++) {
        const creel__field *field = &recipe->fields[i];

        if (field->list)
            set_list(row, field, from);
        else if (field->query.language == CREEL__BY_POINTER)
            set_from_value(row, field, from.res, value_for(field, from));
        else
            set_from_node(row, field, from.res, first_node(from.node, field->query));
    }
}

static bool has_any_field(const creel__recipe *recipe, source from)
{
    for (size_t i = 0; i < recipe->field_count; i++) {
        const creel__field *field = &recipe->fields[i];

        if (field->query.language == CREEL__BY_POINTER
                ? value_for(field, from) != NULL
                : first_node(from.node, field->query) != NULL)
            return true;
    }
    return false;
}

static void emit_rows(const creel__recipe *recipe, creel_response *res, source page)
{
    if (!recipe->each.text) {
        if (has_any_field(recipe, page))
            fill(creel_emit(res, recipe->table), recipe, page);
    } else if (recipe->each.language == CREEL__BY_POINTER) {
        CREEL_EACH(value, all_values(creel_value_at(page.value, recipe->each.text)))
            fill(creel_emit(res, recipe->table), recipe, (source){res, NULL, value});
    } else {
        CREEL_EACH(node, all_nodes(page.node, recipe->each))
            fill(creel_emit(res, recipe->table), recipe, (source){res, node, NULL});
    }
}

void creel__recipe_record(const creel__recipe *recipe, creel_response *res)
{
    bool is_html = creel_response_is_html(res);
    source page = {.res = res};
    creel_item *row = creel_emit(res, "page");

    creel_item_set_auxiliary(row, recipe->table != NULL);
    creel_item_set_text(row, "url", creel_response_url(res));
    creel_item_set_int(row, "status", creel_response_status(res));
    creel_item_set_text(row, "title", is_html ? creel_response_title(res) : NULL);
    creel_item_set_text(row, "content_hash", creel_response_hash(res));
    creel_item_set_int(row, "depth", creel_request_depth(creel_response_request(res)));
    if (!is_html && has_syntax(res, "json"))
        page.value = creel_json(res);
    creel_item_set_value(row, "data", page.value);

    if (recipe->reads_markup && (is_html || has_syntax(res, "xml")))
        page.node = is_html ? creel_html(res) : creel_xml(res);
    if (recipe->table)
        emit_rows(recipe, res, page);
    else
        fill(row, recipe, page);
}

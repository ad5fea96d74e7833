/* items.c: reads `items`, and the fields of a row or of `carry`. */
#include "app/spider_file/reader.h"

#include "base/table.h"

#include <strings.h>

static const char *read_type(const creel__part *part)
{
    const char *type = creel__part_text(part);

    if (type && strcmp(type, "list") == 0)
        creel__part_fail(part, "for every match, write `list: true`");
    creel__part_check(part, creel_query_check(NULL, type, NULL));
    return type;
}

/* `lookup` comes with the type and the regex that hold unless the part has its own. */
static void read_lookup(const creel__part *part, const char *each, creel__lookup *lookup)
{
    const creel__part *type = creel__part_get(part, "type"),
                      *regex = creel__part_get(part, "regex");

    lookup->query = creel__part_query(
        creel__part_is(part, CREEL__YAML_MAP) ? creel__part_need(part, "query", "h1") : part, each);
    if (type)
        lookup->type = read_type(type);
    if (regex)
        lookup->regex = creel__part_regex(regex);
}

/* A default has its field's type, so that a column does not mix text and numbers. */
static const creel_value *read_default(const creel__part *part, const char *type)
{
    creel_value *box = creel_list_new();
    bool is_number = creel_regex_test(type, "^(number|int)$");

    if (is_number) {
        const char *text = creel__part_text(part);
        const creel_value *number =
            creel_regex_test(text, "^-?\\d+(\\.\\d+)?$")
                ? creel__json_parse(creel__scope_arena(), creel__span_of(text), NULL, NULL)
                : NULL;

        if (!number)
            creel__part_fail(part, "the default of a number must be one, such as 0");
        return number;
    }
    if (type && strcmp(type, "json") != 0 && creel__part_is(part, CREEL__YAML_TEXT))
        creel_value_set_text(box, NULL, creel__part_text(part));
    else
        creel__part_add_json(box, NULL, part, NULL);
    return creel_value_members(box)[0];
}

static void read_field(const creel__part *part, const char *each, bool is_column,
                       creel__field *field)
{
    const creel__part *fallback = creel__part_get(part, "default");
    creel__lookup *last = &field->lookup;

    if (creel__part_is(part, CREEL__YAML_LIST))
        creel__part_fail(part, "a field is a query or a map, not a list; put quotes around a query "
                               "that begins with [, and give other queries under `or`");
    if (creel__part_is(part, CREEL__YAML_MAP))
        creel__part_allow_keys(part, is_column ? "query or type regex list default required"
                                               : "query or type regex list default");
    field->name = part->key;
    read_lookup(part, each, last);
    CREEL__LINKED(other, creel__part_list(creel__part_get(part, "or"))) {
        if (creel__part_is(other, CREEL__YAML_MAP))
            creel__part_allow_keys(other, "query type regex");
        last = last->next = creel_alloc(sizeof *last);
        *last = (creel__lookup){.type = field->lookup.type, .regex = field->lookup.regex};
        read_lookup(other, each, last);
    }
    field->list = creel__part_bool(creel__part_get(part, "list"));
    field->required = creel__part_bool(creel__part_get(part, "required"));
    if (fallback)
        field->fallback = read_default(fallback, field->list ? NULL : field->lookup.type);
    if (field->required)
        creel__part_exclude(part, "required", "default");
}

/* SQLite does not tell a column's name from the same in another case. */
static void check_column(const creel__part *part, creel__table *taken)
{
    const char *folded = creel_text_lower(part->key);
    creel__table_entry *entry = creel__table_put(taken, folded, strlen(folded));

    if (!*part->key || *part->key == '_')
        creel__part_fail(part,
                         "a field needs a name that does not begin with \"_\", as Creel's own do");
    if (entry->value)
        creel__part_fail(part, "another field has this name in another case; rename one");
    entry->value = taken;
}

creel__field *creel__read_fields(const creel__part *map, const char *each, bool are_columns)
{
    creel__field *first = NULL, **end = &first;
    creel__table taken = {0};

    CREEL__LINKED(member, creel__part_members(map)) {
        if (are_columns)
            check_column(member, &taken);
        *end = creel_alloc(sizeof **end);
        read_field(member, each, are_columns, *end);
        end = &(*end)->next;
    }
    creel__table_clear(&taken, NULL);
    return first;
}

static const char **read_field_names(const creel__part *list, const creel__item_step *step)
{
    CREEL__LINKED(member, step->fields ? creel__part_list(list) : NULL) {
        const char *name = creel__part_text(member);
        const creel__field *field = step->fields;

        while (name && field && strcmp(field->name, name) != 0)
            field = field->next;
        if (!field)
            creel__part_fail(member, "there is no field \"%s\" here; name one of `fields`", name);
    }
    return creel__part_texts(list, creel__part_text);
}

static void check_same_key(const creel__part *part, const creel__item_step *step)
{
    if (!step->key || !part || part->file->error)
        return;

    const char *key = creel_text_join(step->key, ", ");

    CREEL__LINKED(kind, part->file->steps->kinds)
        CREEL__LINKED(other, kind->items)
            if (other->key && strcasecmp(other->table, step->table) == 0 &&
                strcmp(creel_text_join(other->key, ", "), key) != 0)
                creel__part_fail(part, "the page %s gives this table the key [%s]; a table has one",
                                 kind->name, creel_text_join(other->key, ", "));
}

static void read_item(const creel__part *map, creel__item_step *step)
{
    creel__part_allow_keys(map, "table key indexes each fields auxiliary");

    const creel__part *table = creel__part_need(map, "table", "product");

    step->table = creel__part_text(table);
    if (creel_regex_test(step->table, "(?i)^(creel_|sqlite_|$)"))
        creel__part_fail(table, "that name is taken; choose another");
    step->each = creel__part_query(creel__part_get(map, "each"), NULL);
    step->fields = creel__read_fields(creel__part_get(map, "fields"), step->each, true);
    if (!step->each && !step->fields)
        creel__part_fail(map, "say what goes into the table, with `fields` or `each`");
    step->key = read_field_names(creel__part_get(map, "key"), step);
    step->indexes = read_field_names(creel__part_get(map, "indexes"), step);
    step->auxiliary = creel__part_bool(creel__part_get(map, "auxiliary"));
    check_same_key(creel__part_get(map, "key"), step);
}

void creel__read_items(const creel__part *list, creel__page_kind *kind)
{
    creel__item_step **end = &kind->items;

    CREEL__LINKED(member, creel__part_list(list)) {
        *end = creel_alloc(sizeof **end);
        read_item(member, *end);
        end = &(*end)->next;
    }
}

#include "pipelines/fields.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The text without spaces at its ends; NULL for "*". */
static char *name_between(const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    if (end - start == 1 && *start == '*')
        return NULL;

    char *name = strndup(start, (size_t)(end - start));

    if (!name)
        abort();
    return name;
}

/* NULL, or what is wrong with the entry. */
static const char *parse_entry(const creel__field_syntax *syntax, const char *entry,
                               creel__field *field)
{
    const char *end = entry + strcspn(entry, syntax->name_ends ? syntax->name_ends : "");
    const char *dot = memchr(entry, '.', (size_t)(end - entry));

    *field = (creel__field){.entry = entry,
                            .rest = end,
                            .table = dot ? name_between(entry, dot) : NULL,
                            .name = name_between(dot ? dot + 1 : entry, end)};
    if (field->table && !*field->table)
        return "names no table before its dot";
    if (field->name ? !*field->name : !syntax->allows_wildcard)
        return "names no field";
    if (syntax->name_ends && !*end)
        return "ends after the field's name";
    return syntax->check ? syntax->check(field->rest) : NULL;
}

creel_deferred *creel__fields_open(creel_stage *self, const creel__field_syntax *syntax)
{
    creel__fields *fields = creel_stage_data(self);
    const creel_value *entries = creel_setting(creel_stage_crawl(self), syntax->setting);

    if (!creel_value_count(entries)) {
        creel_stage_disable(self);
        return creel_pass();
    }
    fields->setting = syntax->setting;
    fields->creates_field = syntax->creates_field;
    fields->list = calloc(creel_value_count(entries), sizeof *fields->list);
    if (!fields->list)
        abort();
    CREEL_EACH(member, creel_value_members(entries)) {
        const char *entry = creel_value_text(member);
        const char *fault = parse_entry(syntax, entry, &fields->list[fields->count++]);

        if (fault) {
            creel_deferred_unref(creel__fields_close(self));
            return creel_fail("in the setting %s, \"%s\" %s; an entry looks like %s",
                              syntax->setting, entry, fault, syntax->example);
        }
    }
    return creel_pass();
}

creel_deferred *creel__fields_close(creel_stage *self)
{
    creel__fields *fields = creel_stage_data(self);

    for (size_t i = 0; i < fields->count; i++) {
        creel__field *field = &fields->list[i];

        if (fields->saw_items && !field->seen_in_item)
            creel_log(CREEL_WARNING, "no item of this run had what \"%s\" names in the setting %s",
                      field->entry, fields->setting);
        free(field->table);
        free(field->name);
    }
    free(fields->list);
    *fields = (creel__fields){0};
    return creel_pass();
}

const creel__field *creel__fields_next(creel_stage *self, const creel_item *item,
                                       const creel__field *previous)
{
    creel__fields *fields = creel_stage_data(self);
    bool auxiliary = creel_item_is_auxiliary(item);

    fields->saw_items = true;
    for (size_t i = previous ? (size_t)(previous - fields->list) + 1 : 0; i < fields->count; i++) {
        creel__field *field = &fields->list[i];

        /* As in SQL, a table's name ignores case. */
        if (field->table ? strcasecmp(field->table, creel_item_type(item)) != 0 : auxiliary)
            continue;
        if (!field->seen_in_item)
            field->seen_in_item =
                fields->creates_field || !field->name || creel_item_value(item, field->name);
        return field;
    }
    return NULL;
}

/* An empty container like `value` under `key`, or NULL if `value` is a scalar. */
static creel_value *set_container_like(creel_value *into, const char *key, const creel_value *value)
{
    if (creel_value_type(value) == CREEL_LIST)
        return creel_value_set_list(into, key);
    return creel_value_type(value) == CREEL_MAP ? creel_value_set_map(into, key) : NULL;
}

static void rewrite_value(creel_value *into, const creel_value *value, creel__rewrite_fn *rewrite,
                          void *data)
{
    creel_value *container = set_container_like(into, creel_value_key(value), value);

    if (!container)
        rewrite(into, creel_value_key(value), value, data);
    CREEL_EACH(member, creel_value_members(value))
        rewrite_value(container, member, rewrite, data);
}

void creel__field_rewrite(const creel__field *field, creel_item *item, creel__rewrite_fn *rewrite,
                          void *data)
{
    creel_value *rewritten = creel_map_new();

    if (!field->name) {
        CREEL_EACH(value, creel_value_members(creel_item_fields(item)))
            rewrite_value(rewritten, value, rewrite, data);
    } else if (creel_item_value(item, field->name)) {
        rewrite_value(rewritten, creel_item_value(item, field->name), rewrite, data);
    }
    CREEL_EACH(value, creel_value_members(rewritten))
        creel_item_set_value(item, creel_value_key(value), value);
}

static int by_key(const void *left, const void *right)
{
    return strcmp(creel_value_key(*(const creel_value *const *)left),
                  creel_value_key(*(const creel_value *const *)right));
}

static const creel_value **sorted_members(const creel_value *container)
{
    const creel_value **members = creel_value_members(container);
    size_t count = creel_value_count(container);

    if (creel_value_type(container) != CREEL_MAP)
        return members;
    members = memcpy(creel_alloc((count + 1) * sizeof *members), members, count * sizeof *members);
    qsort(members, count, sizeof *members, by_key);
    return members;
}

static void copy_sorted(creel_value *into, const creel_value *value)
{
    creel_value *container = set_container_like(into, creel_value_key(value), value);

    if (!container)
        creel_value_set_value(into, creel_value_key(value), value);
    CREEL_EACH(member, sorted_members(value))
        copy_sorted(container, member);
}

const creel_value *creel__fields_gather(creel_stage *self, const creel_item *item)
{
    creel_value *gathered = creel_map_new();

    CREEL_EACH(value, sorted_members(creel_item_fields(item))) {
        bool listed = false;

        CREEL__EACH_FIELD(field, self, item)
            listed = listed || !field->name || strcmp(field->name, creel_value_key(value)) == 0;
        if (listed && creel_value_type(value) != CREEL_NULL)
            copy_sorted(gathered, value);
    }
    return creel_value_count(gathered) ? gathered : NULL;
}

/* item.c: an item is a type's name and a map of fields. */
#include "base/headroom.h"
#include "base/value.h"

static creel_value *fields_of(creel_item *item)
{
    return item ? &item->fields : NULL;
}

creel_item *creel__item_new(creel__arena *arena, const char *type)
{
    creel_item *item = creel__arena_alloc(arena, sizeof *item);

    *item = (creel_item){.type = creel__arena_strdup(arena, type),
                         .fields = {.type = CREEL_MAP, .arena = arena}};
    return item;
}

const char *creel_item_type(const creel_item *item)
{
    return item ? item->type : NULL;
}

void creel_item_set_auxiliary(creel_item *item, bool auxiliary)
{
    if (item)
        item->auxiliary = auxiliary;
}

bool creel_item_is_auxiliary(const creel_item *item)
{
    return item && item->auxiliary;
}

const creel_value *creel_item_fields(const creel_item *item)
{
    return item ? &item->fields : NULL;
}

const creel_value *creel_item_value(const creel_item *item, const char *field)
{
    return creel_value_get(creel_item_fields(item), field);
}

const char *creel_item_text(const creel_item *item, const char *field)
{
    return creel_value_text(creel_item_value(item, field));
}

int64_t creel_item_int(const creel_item *item, const char *field, int64_t fallback)
{
    return creel_value_int(creel_item_value(item, field), fallback);
}

double creel_item_real(const creel_item *item, const char *field, double fallback)
{
    return creel_value_real(creel_item_value(item, field), fallback);
}

/* The memory that a value takes on its way to the file: its copy in the item, and then its text in
 * the writer, in SQLite's binding and in SQLite's record. */
static size_t cost_of(const creel_value *value)
{
    enum {
        TEXT_COPIES = 3,
        PUNCTUATION_BYTES = 8
    };
    size_t key_len = value->key ? strlen(value->key) : 0;
    size_t cost =
        sizeof *value + sizeof(creel_value *) + TEXT_COPIES * (key_len + PUNCTUATION_BYTES);

    if (value->type == CREEL_TEXT || value->type == CREEL_BLOB)
        return cost + (1 + TEXT_COPIES) * value->bytes.len;
    CREEL_EACH(member, creel_value_members(value))
        cost += cost_of(member);
    return cost;
}

static bool text_fits(size_t len)
{
    return creel__may_take(cost_of(&(creel_value){.type = CREEL_TEXT, .bytes.len = len}),
                           "its items");
}

void creel_item_set_text(creel_item *item, const char *field, const char *text)
{
    bool fits = !text || !creel__scope_lineage().memory_limit || text_fits(strlen(text));

    creel_value_set_text(fields_of(item), field, fits ? text : NULL);
}

void creel_item_set_int(creel_item *item, const char *field, int64_t number)
{
    creel_value_set_int(fields_of(item), field, number);
}

void creel_item_set_real(creel_item *item, const char *field, double number)
{
    creel_value_set_real(fields_of(item), field, number);
}

void creel_item_set_bool(creel_item *item, const char *field, bool truth)
{
    creel_value_set_bool(fields_of(item), field, truth);
}

void creel_item_set_blob(creel_item *item, const char *field, const void *bytes, size_t len)
{
    creel_value_set_blob(fields_of(item), field, text_fits(len) ? bytes : NULL, len);
}

void creel_item_set_value(creel_item *item, const char *field, const creel_value *value)
{
    bool fits = !value || !creel__scope_lineage().memory_limit ||
                creel__may_take(cost_of(value), "its items");

    creel_value_set_value(fields_of(item), field, fits ? value : NULL);
}

creel_value *creel_item_set_list(creel_item *item, const char *field)
{
    return creel_value_set_list(fields_of(item), field);
}

creel_value *creel_item_set_map(creel_item *item, const char *field)
{
    return creel_value_set_map(fields_of(item), field);
}

void creel_item_remove(creel_item *item, const char *field)
{
    creel_value_remove(fields_of(item), field);
}

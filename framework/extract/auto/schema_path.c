/* schema_path.c: the query "schema:TYPE/PROPERTY/...".
 *
 * A result has its references filled in. Things can refer to each other in circles, or many times
 * over, so one search fills in a fixed amount at most, and writes no more than a multiple of the
 * data's size. */
#include "extract/auto/auto.h"
#include "extract/auto/reading.h"

#include <stdlib.h>

enum {
    MAX_STEPS = 32,
    MAX_FOLLOWED = 6, /* references, one inside another */
    MAX_FILLED_DEPTH = 200,
    BUDGET_PER_BYTE = 6,
    BASE_BUDGET = 4 << 20,
    FILLING_BUDGET = 8 << 20
};

typedef struct walker {
    creel__search *search;
    const creel__structured *data;
    creel__arena *arena;
    const creel_value *followed[MAX_FOLLOWED + 1];
    size_t followed_count;
    int64_t budget;
    size_t filled; /* bytes that references have added */
    bool is_cut_short;
} walker;

const char *creel__structured_check(creel__arena *arena, const char *query)
{
    size_t steps = 1, len = strlen(query);

    for (const char *at = query; (at = strchr(at, '/')); at++)
        steps++;
    if (len &&
        (*query == '/' || query[len - 1] == '/' || strstr(query, "//") || strchr(query, ' ')))
        return creel__arena_printf(arena,
                                   "bad query \"schema:%s\": it takes a type and properties, as in "
                                   "schema:Product/offers/price",
                                   query);
    return steps > MAX_STEPS ? creel__arena_printf(arena, "bad query \"schema:%s\": over %d steps",
                                                   query, MAX_STEPS)
                             : NULL;
}

static bool may_follow(walker *self, const creel_value *thing)
{
    for (size_t i = 0; i < self->followed_count; i++)
        if (self->followed[i] == thing)
            return false;
    if (self->followed_count > MAX_FOLLOWED)
        return false;
    self->is_cut_short |= self->filled > FILLING_BUDGET;
    return !self->is_cut_short;
}

static void spend(walker *self, size_t bytes)
{
    if (self->followed_count > 1)
        self->filled += bytes;
    else
        self->budget -= (int64_t)bytes;
}

/* Only the containers on the way to a reference are copied. The rest is lent from the page. */
static const creel_value *filled_in(walker *self, const creel_value *value, unsigned depth)
{
    const creel_value *thing = creel__thing_resolve(self->data, value);
    size_t followed_count = self->followed_count;
    creel_value *copy = NULL;

    if (thing != value && depth < MAX_FILLED_DEPTH && may_follow(self, thing))
        value = self->followed[self->followed_count++] = thing;
    spend(self, sizeof *value + (value->type == CREEL_TEXT ? value->bytes.len : 0));
    for (size_t i = 0; (value->type == CREEL_MAP || value->type == CREEL_LIST) &&
                       i < value->count && creel__structured_may_grow(self->arena);
         i++) {
        const creel_value *member = value->members[i], *filled = filled_in(self, member, depth + 1);

        spend(self, value->type == CREEL_MAP ? strlen(member->key) : 0);
        if (filled == member)
            continue;
        if (!copy) {
            copy = creel__container_new(self->arena, value->type);
            creel__container_fill(copy, value->members, value->count);
        }
        copy->members[i] = creel__value_under(self->arena, filled, member->key);
    }
    self->followed_count = followed_count;
    return copy ? copy : value;
}

static creel_value *result_of(walker *self, const creel_value *value)
{
    self->followed[0] = value;
    self->followed_count = 1;
    return creel__value_under(self->arena, filled_in(self, value, 0), NULL);
}

static bool is_done(walker *self)
{
    if (self->search->first_only && self->search->found.count)
        return true;
    self->is_cut_short |= self->budget < 0;
    return self->budget < 0 || !creel__structured_may_grow(self->arena);
}

static void follow(walker *self, const creel_value *value, const char *path)
{
    size_t len = strcspn(path, "/");
    const char *rest = path + len + (path[len] == '/');
    bool is_index = len && strspn(path, "0123456789") == len;

    self->budget -= sizeof *value;
    value = creel__thing_resolve(self->data, value);
    if (creel_value_type(value) == CREEL_NULL || is_done(self))
        return;
    if (is_index) {
        size_t index = strtoul(path, NULL, 10);

        if (value->type == CREEL_LIST ? index < value->count : index == 0)
            follow(self, value->type == CREEL_LIST ? value->members[index] : value, rest);
    } else if (value->type == CREEL_LIST) {
        for (size_t i = 0; i < value->count && !is_done(self); i++)
            follow(self, value->members[i], path);
    } else if (len) {
        follow(self, creel_value_get(value, creel__arena_copy(self->arena, path, len)), rest);
    } else {
        creel__search_add(self->search, NULL, result_of(self, value))->is_row =
            value->type == CREEL_MAP;
    }
}

static void add_everything(walker *self)
{
    creel_value *all = creel__container_new(self->arena, CREEL_LIST);

    for (size_t i = 0; i < self->data->things.count && !self->data->things.list[i].depth; i++) {
        creel_value *thing = result_of(self, self->data->things.list[i].map);

        if (self->search->first_only)
            creel__container_add(all, (creel__span){0}, thing);
        else
            creel__search_add(self->search, NULL, thing)->is_row = true;
    }
    if (all->count)
        creel__search_add(self->search, NULL, all);
}

/* Within a thing, its own type or the type of a part may come first, or a property may. */
static void find_within(walker *self, const creel_value *value, creel__span type, const char *rest)
{
    if (creel__thing_is(value, type))
        follow(self, value, rest);
    else
        CREEL_EACH(member, creel_value_members(value))
            find_within(self, member, type, rest);
}

void creel__structured_find(creel__search *search)
{
    static const creel__structured no_data = {0};
    const char *path = search->query;
    creel__span type = {path, strcspn(path, "/")};
    const char *rest = path + type.len + (path[type.len] == '/');
    bool has_type = *path >= 'A' && *path <= 'Z';
    const creel_value *within = search->within->node ? NULL : search->within->value;
    creel__reading *reading = within ? NULL : creel__reading_within(search);
    walker self = {.search = search, .data = &no_data, .arena = creel__scope_arena()};

    if (within) {
        self.budget = INT64_MAX;
        if (has_type)
            find_within(&self, within, type, rest);
        else
            follow(&self, within, path);
    }
    if (!reading)
        return;
    self.data = creel__reading_structured(reading);
    self.budget = BASE_BUDGET + (int64_t)self.data->size * BUDGET_PER_BYTE;
    if (!*path)
        add_everything(&self);
    for (size_t i = 0; *path && i < self.data->things.count && !is_done(&self); i++) {
        creel__thing thing = self.data->things.list[i];

        if (creel__thing_is(thing.map, type))
            follow(&self, thing.map, rest);
        else if (!has_type && !thing.depth)
            follow(&self, thing.map, path);
    }
    if (self.is_cut_short)
        creel_warn("schema:%s is cut short, since the page's data repeats itself too often", path);
}

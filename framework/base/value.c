/* value.c: reading and building values.
 *
 * A member never moves or changes type: setting a key again puts a new member in its place, so
 * whatever was lent before stays readable. */
#include "base/value.h"

#include "base/scope.h"

#include <math.h>
#include <xxhash.h>

/* This comes before a container's members, and after their NULL comes a large map's index: open
 * addressing, at most half full, where a slot holds a member's position plus one, or zero. */
typedef struct members_head {
    uint32_t capacity, slot_count;
} members_head;

static members_head *head_of(const creel_value *container)
{
    return (members_head *)container->members - 1;
}

static uint32_t *index_of(const creel_value *map)
{
    return map->members && head_of(map)->slot_count
               ? (uint32_t *)(map->members + head_of(map)->capacity + 1)
               : NULL;
}

static bool is_container(const creel_value *value)
{
    return value && (value->type == CREEL_LIST || value->type == CREEL_MAP);
}

static bool has_key(const creel_value *member, creel__span key)
{
    return strncmp(member->key, key.data, key.len) == 0 && member->key[key.len] == '\0';
}

static uint32_t *slot_for(const creel_value *map, creel__span key)
{
    uint32_t *index = index_of(map);
    /* Seeded by an address, so that a site cannot choose keys that collide. */
    size_t at = XXH3_64bits_withSeed(key.data, key.len, (uintptr_t)index);

    for (;; at++) {
        uint32_t *slot = &index[at & (head_of(map)->slot_count - 1)];

        if (!*slot || has_key(map->members[*slot - 1], key))
            return slot;
    }
}

static void index_member(creel_value *map, size_t position)
{
    *slot_for(map, creel__span_of(map->members[position]->key)) = (uint32_t)position + 1;
}

static void fill_index(creel_value *map)
{
    memset(index_of(map), 0, head_of(map)->slot_count * sizeof(uint32_t));
    for (size_t i = 0; i < map->count; i++)
        index_member(map, i);
}

/* Moves the members to a new array. */
static inline void make_room(creel_value *container, size_t capacity)
{
    uint32_t slot_count = 0;

    if (container->type == CREEL_MAP && capacity > CREEL__LARGEST_UNINDEXED_MAP) {
        for (slot_count = 64; slot_count < 2 * capacity;)
            slot_count *= 2;
    }

    members_head *head = creel__arena_alloc(
        container->arena,
        sizeof *head + (capacity + 1) * sizeof *container->members + slot_count * sizeof(uint32_t));

    *head = (members_head){(uint32_t)capacity, slot_count};
    if (container->count)
        memcpy(head + 1, container->members, container->count * sizeof *container->members);
    container->members = (creel_value **)(head + 1);
    if (slot_count)
        fill_index(container);
}

/* Gives the map's count when the key is absent. */
static size_t position_of(const creel_value *map, creel__span key)
{
    size_t at = 0;

    if (index_of(map)) {
        uint32_t slot = *slot_for(map, key);

        return slot ? slot - 1 : map->count;
    }
    while (at < map->count && !has_key(map->members[at], key))
        at++;
    return at;
}

static const creel_value *member_with_key(const creel_value *map, creel__span key)
{
    size_t at = position_of(map, key);

    return at < map->count ? map->members[at] : NULL;
}

creel_value *creel__value_new(creel__arena *arena, creel_value content)
{
    creel_value *value = creel__arena_alloc(arena, sizeof *value);

    *value = content;
    value->key = NULL;
    if (content.type == CREEL_TEXT || content.type == CREEL_BLOB)
        value->bytes.data = creel__arena_copy(arena, content.bytes.data, content.bytes.len);
    return value;
}

creel_value *creel__container_new(creel__arena *arena, creel_type type)
{
    return creel__value_new(arena, (creel_value){.type = type, .arena = arena});
}

void creel__container_add(creel_value *container, creel__span key, creel_value *member)
{
    creel__arena *arena = container->arena;
    size_t count = container->count;

    if (container->type == CREEL_MAP) {
        size_t at = position_of(container, key);

        if (at < count) {
            member->key = container->members[at]->key;
            container->members[at] = member;
            return;
        }
        member->key = creel__arena_copy(arena, key.data, key.len);
    }
    if (!count || count == head_of(container)->capacity)
        make_room(container, count ? 2 * count + 1 : 3);
    container->members[count] = member;
    container->members[++container->count] = NULL;
    if (index_of(container))
        index_member(container, count);
}

void creel__container_fill(creel_value *container, creel_value *const *members, size_t count)
{
    if (!count)
        return;
    make_room(container, count);
    if (index_of(container)) {
        for (size_t i = 0; i < count; i++) {
            uint32_t *slot = slot_for(container, creel__span_of(members[i]->key));

            if (!*slot)
                *slot = ++container->count;
            container->members[*slot - 1] = members[i];
        }
    } else {
        memcpy(container->members, members, count * sizeof *members);
        container->count = (uint32_t)count;
    }
    container->members[container->count] = NULL;
}

void creel__list_adopt(creel_value *list, creel_value **members, size_t count)
{
    list->members = members;
    list->count = (uint32_t)count;
    memcpy(head_of(list), &(members_head){.capacity = list->count}, sizeof(members_head));
}

/* The copies of recent keys, by their address: those of parsed JSON repeat. */
typedef struct copied_key {
    const char *original, *copy;
} copied_key;

enum {
    COPIED_KEY_BITS = 6
};

static creel_value *copy_value(creel__arena *arena, const creel_value *value, copied_key *keys)
{
    if (!is_container(value))
        return creel__value_new(arena, *value);

    creel_value *copy = creel__container_new(arena, value->type);

    if (!value->count)
        return copy;
    make_room(copy, value->count);
    for (size_t i = 0; i < value->count; i++) {
        const char *key = value->type == CREEL_MAP ? value->members[i]->key : NULL;
        creel_value *member = copy->members[copy->count++] =
            copy_value(arena, value->members[i], keys);
        copied_key *known =
            &keys[(uint64_t)(uintptr_t)key * 0x9e3779b97f4a7c15 >> (64 - COPIED_KEY_BITS)];

        if (known->original != key)
            *known = (copied_key){key, creel__arena_strdup(arena, key)};
        member->key = known->copy;
    }
    copy->members[copy->count] = NULL;
    if (index_of(copy))
        fill_index(copy);
    return copy;
}

creel_value *creel__value_copy(creel__arena *arena, const creel_value *value)
{
    if (!is_container(value))
        return value ? creel__value_new(arena, *value) : NULL;

    copied_key keys[1 << COPIED_KEY_BITS] = {{0}};
    return copy_value(arena, value, keys);
}

creel_value *creel_list_new(void)
{
    return creel__container_new(creel__scope_arena(), CREEL_LIST);
}

creel_value *creel_map_new(void)
{
    return creel__container_new(creel__scope_arena(), CREEL_MAP);
}

creel_type creel_value_type(const creel_value *value)
{
    return value ? value->type : CREEL_NULL;
}

const char *creel_value_text(const creel_value *value)
{
    switch (creel_value_type(value)) {
    case CREEL_TEXT:
        return value->bytes.data;
    case CREEL_BOOL:
        return value->integer ? "true" : "false";
    case CREEL_INT:
        return creel_value_json(value);
    case CREEL_REAL:
        return isfinite(value->real) ? creel_value_json(value) : NULL;
    default:
        return NULL;
    }
}

int64_t creel_value_int(const creel_value *value, int64_t fallback)
{
    switch (creel_value_type(value)) {
    case CREEL_BOOL:
    case CREEL_INT:
        return value->integer;
    case CREEL_REAL:
        return value->real >= -0x1p63 && value->real < 0x1p63 ? (int64_t)value->real : fallback;
    default:
        return fallback;
    }
}

double creel_value_real(const creel_value *value, double fallback)
{
    switch (creel_value_type(value)) {
    case CREEL_BOOL:
    case CREEL_INT:
        return (double)value->integer;
    case CREEL_REAL:
        return value->real;
    default:
        return fallback;
    }
}

bool creel_value_bool(const creel_value *value, bool fallback)
{
    return creel_value_real(value, fallback) != 0;
}

const void *creel_value_bytes(const creel_value *value, size_t *len)
{
    bool has_bytes = value && (value->type == CREEL_TEXT || value->type == CREEL_BLOB);

    if (len)
        *len = has_bytes ? value->bytes.len : 0;
    return has_bytes ? value->bytes.data : NULL;
}

/* A JSON Pointer writes a position in decimal, with no leading zero. */
static const creel_value *list_member_at(const creel_value *list, creel__span token)
{
    size_t position = 0;

    if (token.len == 0 || (token.len > 1 && token.data[0] == '0'))
        return NULL;
    for (size_t i = 0; i < token.len && position < list->count; i++) {
        if (token.data[i] < '0' || token.data[i] > '9')
            return NULL;
        position = position * 10 + (size_t)(token.data[i] - '0');
    }
    return position < list->count ? list->members[position] : NULL;
}

static const creel_value *map_member_at(const creel_value *map, creel__span token)
{
    creel__buffer key = {0};

    if (!memchr(token.data, '~', token.len))
        return member_with_key(map, token);
    for (size_t i = 0; i < token.len; i++) {
        char c = token.data[i];

        if (c == '~' && (token.data[i + 1] == '0' || token.data[i + 1] == '1'))
            c = token.data[++i] == '0' ? '~' : '/';
        creel__buffer_add_char(&key, c);
    }

    const creel_value *member = creel_value_get(map, creel__buffer_text(&key));
    creel__buffer_free(&key);
    return member;
}

const creel_value *creel_value_at(const creel_value *value, const char *pointer)
{
    if (!pointer)
        return NULL;
    if (*pointer && *pointer != '/') {
        creel__scope_fail(CREEL_MISUSE, "the JSON Pointer \"%s\" does not begin with \"/\"",
                          pointer);
        return NULL;
    }
    while (*pointer) {
        creel__span token = {pointer + 1, strcspn(pointer + 1, "/")};

        if (!is_container(value))
            return NULL;
        value =
            value->type == CREEL_MAP ? map_member_at(value, token) : list_member_at(value, token);
        pointer = token.data + token.len;
    }
    return value;
}

const creel_value *creel_value_get(const creel_value *map, const char *key)
{
    return map && map->type == CREEL_MAP && key ? member_with_key(map, creel__span_of(key)) : NULL;
}

const creel_value **creel_value_members(const creel_value *container)
{
    static const creel_value *none[] = {NULL};

    return creel_value_count(container) ? (const creel_value **)container->members : none;
}

size_t creel_value_count(const creel_value *container)
{
    return is_container(container) ? container->count : 0;
}

const char *creel_value_key(const creel_value *member)
{
    return member ? member->key : NULL;
}

static bool accepts(const creel_value *container, const char *key)
{
    return is_container(container) && (key || container->type == CREEL_LIST);
}

/* `content` is a scalar, or the type of an empty container. */
static creel_value *set(creel_value *container, const char *key, creel_value content)
{
    if (!accepts(container, key))
        return NULL;

    creel_value *member = is_container(&content)
                              ? creel__container_new(container->arena, content.type)
                              : creel__value_new(container->arena, content);
    creel__container_add(container, creel__span_of(key), member);
    return member;
}

void creel_value_set_text(creel_value *container, const char *key, const char *text)
{
    set(container, key,
        (creel_value){.type = text ? CREEL_TEXT : CREEL_NULL, .bytes = creel__span_of(text)});
}

void creel_value_set_int(creel_value *container, const char *key, int64_t number)
{
    set(container, key, (creel_value){.type = CREEL_INT, .integer = number});
}

void creel_value_set_real(creel_value *container, const char *key, double number)
{
    set(container, key, (creel_value){.type = CREEL_REAL, .real = number});
}

void creel_value_set_bool(creel_value *container, const char *key, bool truth)
{
    set(container, key, (creel_value){.type = CREEL_BOOL, .integer = truth});
}

void creel_value_set_blob(creel_value *container, const char *key, const void *bytes, size_t len)
{
    set(container, key,
        (creel_value){.type = bytes ? CREEL_BLOB : CREEL_NULL, .bytes = {bytes, bytes ? len : 0}});
}

void creel_value_set_value(creel_value *container, const char *key, const creel_value *value)
{
    if (!value)
        set(container, key, (creel_value){.type = CREEL_NULL});
    else if (accepts(container, key))
        creel__container_add(container, creel__span_of(key),
                             creel__value_copy(container->arena, value));
}

creel_value *creel_value_set_list(creel_value *container, const char *key)
{
    return set(container, key, (creel_value){.type = CREEL_LIST});
}

creel_value *creel_value_set_map(creel_value *container, const char *key)
{
    return set(container, key, (creel_value){.type = CREEL_MAP});
}

void creel_value_remove(creel_value *map, const char *key)
{
    if (!creel_value_get(map, key))
        return;

    size_t at = position_of(map, creel__span_of(key));
    memmove(map->members + at, map->members + at + 1, (map->count - at) * sizeof *map->members);
    if (--map->count == 0)
        map->members = NULL;
    if (index_of(map))
        fill_index(map);
}

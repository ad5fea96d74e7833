#include "http/headers.h"

#include <strings.h>

static bool same_name(const char *one, const char *other)
{
    return (*one | 0x20) == (*other | 0x20) && strcasecmp(one, other) == 0;
}

const char *creel__headers_get(const creel__headers *headers, const char *name)
{
    for (uint32_t i = 0; i < headers->count; i++) {
        if (same_name(headers->list[i].name, name))
            return headers->list[i].value;
    }
    return NULL;
}

const char **creel__headers_all(const creel__headers *headers, creel__arena *arena,
                                const char *name)
{
    const char **found = creel__arena_alloc(arena, (headers->count + 1) * sizeof *found);
    size_t count = 0;

    for (uint32_t i = 0; i < headers->count; i++) {
        const creel__header *header = &headers->list[i];

        if (!name)
            found[count++] = creel__arena_printf(arena, "%s: %s", header->name, header->value);
        else if (same_name(header->name, name))
            found[count++] = header->value;
    }
    found[count] = NULL;
    return found;
}

void creel__headers_reserve(creel__headers *headers, creel__arena *arena, uint32_t capacity)
{
    creel__header *list = creel__arena_alloc(arena, capacity * sizeof *list);

    if (headers->count)
        memcpy(list, headers->list, headers->count * sizeof *list);
    headers->list = list;
    headers->capacity = capacity;
}

void creel__headers_add(creel__headers *headers, creel__arena *arena, creel__span name,
                        creel__span value)
{
    char *text = creel__arena_copy(arena, value.data, value.len);

    for (char *at = text; (at += strcspn(at, "\r\n")) < text + value.len;)
        *at = ' '; /* a NUL too */
    if (headers->count == headers->capacity)
        creel__headers_reserve(headers, arena, headers->capacity ? headers->capacity * 4 : 2);
    headers->list[headers->count++] =
        (creel__header){creel__arena_copy(arena, name.data, name.len), text};
}

void creel__headers_set(creel__headers *headers, creel__arena *arena, const char *name,
                        const char *value)
{
    creel__headers_remove(headers, name);
    if (value)
        creel__headers_add(headers, arena, creel__span_of(name), creel__span_of(value));
}

void creel__headers_remove(creel__headers *headers, const char *name)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < headers->count; i++) {
        if (!same_name(headers->list[i].name, name))
            headers->list[kept++] = headers->list[i];
    }
    headers->count = kept;
}

bool creel__is_token(const char *text)
{
    const char *at = text;

    for (; *at; at++) {
        bool letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';

        if (!letter && !strchr("-0123456789!#$%&'*+.^_`|~", *at))
            return false;
    }
    return at != text;
}

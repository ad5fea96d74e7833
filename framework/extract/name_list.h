/* name_list.h: the names in a table, as a phrase for an error message. */
#ifndef CREEL_EXTRACT_NAME_LIST_H
#define CREEL_EXTRACT_NAME_LIST_H

#include "base/memory.h"

/* "a, b or c" for the conjunction "or". `table` is an array of structs that have a `name`. */
#define CREEL__NAME_LIST(arena, table, conjunction) \
    creel__name_list(arena, &(table)[0].name, CREEL__COUNT(table), sizeof *(table), conjunction)

static inline const char *creel__name_list(creel__arena *arena, const char *const *first,
                                           size_t count, size_t stride, const char *conjunction)
{
    const char *list = *first;

    for (size_t i = 1; i < count; i++) {
        const char *name = *(const char *const *)((const char *)first + i * stride);

        list = i + 1 < count ? creel__arena_printf(arena, "%s, %s", list, name)
                             : creel__arena_printf(arena, "%s %s %s", list, conjunction, name);
    }
    return list;
}

#endif

#include "async/awaited.h"

#include "base/table.h"

#include <stdlib.h>

struct creel__awaited {
    creel__table by_data; /* to a list, since results can share data or be awaited twice */
};

typedef struct kept {
    struct kept *next;
    const creel_result *result;
} kept;

static void free_list(void *list)
{
    for (kept *entry = list, *next; entry; entry = next) {
        next = entry->next;
        creel__result_unref(entry->result);
        free(entry);
    }
}

static void release_all(void *data)
{
    creel__awaited *awaited = data;

    creel__table_clear(&awaited->by_data, free_list);
}

creel__awaited *creel__awaited_new(creel__scope *scope)
{
    creel__awaited *awaited = creel__arena_zalloc(&scope->arena, sizeof *awaited);

    creel__arena_defer(&scope->arena, release_all, awaited);
    return awaited;
}

void creel__awaited_keep(creel__awaited *awaited, const creel_result *result)
{
    creel__table_entry *slot =
        creel__table_put(&awaited->by_data, &result->data, sizeof result->data);
    kept *entry = creel__malloc(sizeof *entry);

    *entry = (kept){slot->value, result};
    slot->value = entry;
}

void creel__awaited_release(creel__awaited *awaited, const void *data, const creel_result *result)
{
    kept *list = creel__table_remove(&awaited->by_data, &data, sizeof data), **link = &list;

    while (*link && result && (*link)->result != result)
        link = &(*link)->next;

    kept *found = *link;
    if (found) {
        *link = found->next;
        found->next = NULL;
    }
    if (list)
        creel__table_put(&awaited->by_data, &data, sizeof data)->value = list;
    free_list(found);
}

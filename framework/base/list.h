/* list.h: a doubly linked list of links that are embedded in their members. Zeroed, it is empty. */
#ifndef CREEL_BASE_LIST_H
#define CREEL_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct creel__link {
    struct creel__link *previous, *next;
} creel__link;

typedef struct creel__list {
    creel__link *first, *last;
} creel__list;

/* The link is in this list or in none. */
static inline bool creel__list_has(const creel__list *list, const creel__link *link)
{
    return link->previous || list->first == link;
}

/* Does nothing if the link is there already. */
static inline void creel__list_add(creel__list *list, creel__link *link)
{
    if (creel__list_has(list, link))
        return;
    link->previous = list->last;
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

/* Does nothing if the link is not there. */
static inline void creel__list_remove(creel__list *list, creel__link *link)
{
    if (!creel__list_has(list, link))
        return;
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    *link = (creel__link){0};
}

static inline creel__link *creel__list_pop(creel__list *list)
{
    creel__link *first = list->first;

    if (first) {
        list->first = first->next;
        *(first->next ? &first->next->previous : &list->last) = NULL;
        first->next = NULL;
    }
    return first;
}

#endif

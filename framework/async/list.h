/* list.h: a circular list whose links are embedded in its members. */
#ifndef CREEL_ASYNC_LIST_H
#define CREEL_ASYNC_LIST_H

#include <stddef.h>

/* The head of a list, or a member's place in one. */
typedef struct creel__list {
    struct creel__list *previous, *next;
} creel__list;

static inline void creel__list_init(creel__list *list)
{
    list->previous = list->next = list;
}

/* The oldest member, or NULL. */
static inline void *creel__list_first(const creel__list *list)
{
    return list->next == list ? NULL : list->next;
}

static inline void creel__list_append(creel__list *list, creel__list *member)
{
    *member = (creel__list){list->previous, list};
    list->previous->next = member;
    list->previous = member;
}

/* Removing a member twice is harmless. */
static inline void creel__list_remove(creel__list *member)
{
    member->previous->next = member->next;
    member->next->previous = member->previous;
    creel__list_init(member);
}

#endif

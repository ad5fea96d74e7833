/* hoarding_stage.c: a pipeline that keeps 16 kB for each item, which Creel cannot shed. */
#include <creel/creel.h>

#include <stdlib.h>
#include <string.h>

typedef struct block {
    struct block *next;
    char filling[16 << 10];
} block;

static creel_deferred *hoard(creel_stage *self, creel_item *item)
{
    block **first = creel_stage_data(self), *added = malloc(sizeof *added);

    if (!added)
        return creel_fail("out of memory");
    memset(added->filling, 1, sizeof added->filling);
    added->next = *first;
    *first = added;
    return creel_pass();
}

static creel_deferred *release(creel_stage *self)
{
    block **first = creel_stage_data(self);

    for (block *next; *first; *first = next) {
        next = (*first)->next;
        free(*first);
    }
    return creel_pass();
}

CREEL_PROCESSOR(.name = "hoard", .data_size = sizeof(block *), .close = release, .item = hoard);

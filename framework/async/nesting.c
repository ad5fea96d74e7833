#include "async/nesting.h"

#include "base/memory.h"

#include <stdlib.h>

typedef struct queued_call {
    struct queued_call *next;
    void (*run)(void *data);
    void *data;
} queued_call;

static _Thread_local unsigned depth;
static _Thread_local queued_call *first, *last;

static void run_queued(void)
{
    while (first) {
        queued_call call = *first;

        free(first);
        first = call.next;
        call.run(call.data);
    }
}

void creel__call_nested(void (*run)(void *data), void *data)
{
    depth++;
    run(data);
    if (depth == CREEL__MAX_NESTING)
        run_queued();
    depth--;
}

void creel__call_bounded(void (*run)(void *data), void *data)
{
    if (depth < CREEL__MAX_NESTING) {
        creel__call_nested(run, data);
        return;
    }

    queued_call *call = creel__malloc(sizeof *call);
    *call = (queued_call){.run = run, .data = data};
    *(first ? &last->next : &first) = call;
    last = call;
}

unsigned creel__nesting_depth(void)
{
    return depth;
}

/* chain.c: running a Deferred's steps, and those of the Deferreds that wait for it, in one loop. */
#include "async/chain.h"

#include "async/nesting.h"

#include <stdlib.h>

typedef enum step_kind {
    ON_SUCCESS,
    ON_FAILURE,
    ON_BOTH,
    LINK /* hands the result to a waiting Deferred */
} step_kind;

struct creel__step {
    creel__step *next;
    step_kind kind;
    creel_step_fn *run;
    void *data; /* of a link: the waiter, referenced; NULL if it has stopped waiting */
    creel_free_fn *free_data;
    creel__scope *scope;
};

CREEL__MISUSE(waits_on_itself, "a Deferred is waiting on itself; return or await another one, or "
                               "return NULL from a step to keep its result");

static creel__step *append(creel_deferred *deferred, creel__step contents)
{
    creel__step *step = creel__malloc(sizeof *step);

    *step = contents;
    *(deferred->first ? &deferred->last->next : &deferred->first) = step;
    deferred->last = step;
    return step;
}

/* Runs the step if it suits the result, and then its destructor. */
static creel_deferred *use_up(const creel__step *step, const creel_result *result)
{
    bool step_applies = step->kind != (result->code == CREEL_OK ? ON_FAILURE : ON_SUCCESS);
    creel__scope *previous = creel__scope_enter(step->scope);
    creel_deferred *next = step_applies && step->run ? step->run(result, step->data) : NULL;

    if (step->free_data)
        step->free_data(step->data);
    creel__scope_enter(previous);
    creel__scope_unref(step->scope);
    return next;
}

static void set_result(creel_deferred *deferred, CREEL_TAKES const creel_result *result)
{
    const creel_result *old = deferred->result;

    deferred->result = result;
    deferred->handled = false;
    creel__result_unref(old);
}

/* Searches from both ends, so that adding to either end of a long nesting is quick. */
static bool waits_for(const creel_deferred *outer, const creel_deferred *inner)
{
    const creel_deferred *down = outer, *up = inner;

    for (; down; down = down->inner) {
        if (down == inner || up == outer)
            return true;
        if (up->waiter_count == 0)
            return false;
        if (up->waiter_count == 1)
            up = (const creel_deferred *)up->waiters_xor;
    }
    return false;
}

void creel__chain_adopt(creel_deferred *deferred, creel_deferred *inner)
{
    const creel_result *result = creel__deferred_take(inner);

    if (result) {
        set_result(deferred, result);
        return;
    }
    if (waits_for(inner, deferred)) {
        set_result(deferred, &waits_on_itself);
    } else {
        deferred->inner = inner;
        deferred->link =
            append(inner, (creel__step){.kind = LINK, .data = creel_deferred_ref(deferred)});
        inner->waiter_count++;
        inner->waiters_xor ^= (uintptr_t)deferred;
    }
    creel_deferred_unref(inner);
}

/* The link's reference to `deferred` passes to the caller. */
static void unlink_waiter(creel_deferred *deferred)
{
    deferred->inner->waiter_count--;
    deferred->inner->waiters_xor ^= (uintptr_t)deferred;
    deferred->link->data = NULL;
    deferred->inner = NULL;
    deferred->link = NULL;
}

void creel__chain_stop_waiting(creel_deferred *deferred, const creel_result *result)
{
    unlink_waiter(deferred);
    set_result(deferred, creel__result_ref(result));
    creel_deferred_unref(deferred);
}

/* Returns the chain to go back to. */
static creel_deferred *stop_running(CREEL_TAKES creel_deferred *deferred)
{
    creel_deferred *resumer = deferred->resumer;
    bool cancel = deferred->cancel_next_wait && deferred->inner;

    deferred->resumer = NULL;
    deferred->running = deferred->cancel_next_wait = false;
    if (cancel)
        creel_cancel(deferred);
    creel_deferred_unref(deferred);
    return resumer;
}

/* Passes the result along a link, and returns the chain to run next. */
static creel_deferred *hand_over(creel_deferred *deferred, creel_deferred *waiter)
{
    deferred->handled = true;
    if (!waiter)
        return deferred;

    bool runs_further_up = waiter->running;
    waiter->running = true;
    unlink_waiter(waiter);
    set_result(waiter, creel__result_ref(deferred->result));
    if (runs_further_up) {
        creel_deferred_unref(waiter);
        return deferred;
    }
    waiter->resumer = deferred->first ? deferred : stop_running(deferred);
    return waiter;
}

/* Takes one step, and returns the chain to run next. */
static creel_deferred *advance(creel_deferred *deferred)
{
    creel__step *step = deferred->first;

    if (deferred->inner || (!step && !deferred->driver))
        return stop_running(deferred);
    if (deferred->driver) {
        const creel_result *result = deferred->result;

        deferred->result = &creel__empty_success;
        creel__chain_adopt(deferred, deferred->driver->resume(deferred->driver, result));
        return deferred;
    }

    deferred->first = step->next;
    if (step->kind == LINK) {
        deferred = hand_over(deferred, step->data);
    } else {
        creel_deferred *next = use_up(step, deferred->result);

        if (next)
            creel__chain_adopt(deferred, next);
    }
    free(step);
    return deferred;
}

void creel__chain_run(void *data)
{
    creel_deferred *deferred = data;

    if (deferred->running || deferred->inner) {
        creel_deferred_unref(deferred);
        return;
    }
    deferred->running = true;
    while (deferred)
        deferred = advance(deferred);
}

creel_deferred *creel__deferred_follow(creel_deferred *deferred)
{
    if (!deferred)
        return creel_pass();
    if (deferred->references <= 1 && creel__deferred_settled(deferred))
        return deferred;

    creel_deferred *follower = creel__deferred_fired(&creel__empty_success);
    creel__chain_adopt(follower, deferred);
    return follower;
}

/* creel_pass cannot hold a step, and need not: what the step returns stands for the chain. */
typedef struct step_on_pass {
    creel__step step;
    creel_deferred *returned;
} step_on_pass;

static void run_on_pass(void *data)
{
    step_on_pass *call = data;

    call->returned = use_up(&call->step, &creel__empty_success);
}

static creel_deferred *chain(creel_deferred *deferred, step_kind kind, creel_step_fn *run,
                             void *data, creel_free_fn *free_data)
{
    creel__step step = {.kind = kind,
                        .run = run,
                        .data = data,
                        .free_data = free_data,
                        .scope = creel__scope_ref(creel__scope_current())};

    if (!deferred || deferred == creel_pass()) {
        step_on_pass call = {.step = step};

        creel__call_nested(run_on_pass, &call);
        return creel__deferred_follow(call.returned);
    }
    append(deferred, step);
    if (deferred->result)
        creel__call_nested(creel__chain_run, creel_deferred_ref(deferred));
    return deferred;
}

creel_deferred *creel_then(creel_deferred *deferred, creel_step_fn *step, void *data,
                           creel_free_fn *free_data)
{
    return chain(deferred, ON_SUCCESS, step, data, free_data);
}

creel_deferred *creel_catch(creel_deferred *deferred, creel_step_fn *step, void *data,
                            creel_free_fn *free_data)
{
    return chain(deferred, ON_FAILURE, step, data, free_data);
}

creel_deferred *creel_both(creel_deferred *deferred, creel_step_fn *step, void *data,
                           creel_free_fn *free_data)
{
    return chain(deferred, ON_BOTH, step, data, free_data);
}

/* deferred.c: making, firing, cancelling and freeing Deferreds. */
#include "async/chain.h"
#include "async/nesting.h"

#include <stdlib.h>

CREEL__MISUSE(fired_twice, "a Deferred was fired twice; fire it once, and make a new one with "
                           "creel_deferred_new for each result");
CREEL__MISUSE(never_fired, "a Deferred was dropped before it fired; keep a reference with "
                           "creel_deferred_ref until creel_resolve or creel_reject");

static const creel_deferred passed = {.result = &creel__empty_success};
static _Thread_local size_t live_count;

size_t creel__deferred_count(void)
{
    return live_count;
}

creel_deferred *creel_deferred_new(creel_cancel_fn *cancel, void *data, creel_free_fn *free_data)
{
    creel_deferred *deferred = creel__malloc(sizeof *deferred);

    *deferred =
        (creel_deferred){.references = 1, .cancel = cancel, .data = data, .free_data = free_data};
    live_count++;
    return deferred;
}

creel_deferred *creel_deferred_ref(creel_deferred *deferred)
{
    if (deferred && deferred->references)
        deferred->references++;
    return deferred;
}

static bool deserves_log(const creel_result *result)
{
    return result && result->code != CREEL_OK && result->code != CREEL_DROPPED &&
           result->code != CREEL_CANCELLED;
}

static void destroy(void *data)
{
    creel_deferred *deferred = data;

    if (!deferred->handled && deserves_log(deferred->result))
        creel_log(CREEL_ERROR, "unhandled failure in a Deferred: %s", deferred->result->message);
    creel__result_unref(deferred->result);
    if (deferred->free_data)
        deferred->free_data(deferred->data);
    free(deferred);
    live_count--;
}

void creel_deferred_unref(creel_deferred *deferred)
{
    if (!deferred || !deferred->references)
        return;
    if (deferred->references == 1 && !deferred->result && deferred->first)
        creel__deferred_offer(deferred, &never_fired); /* or its steps would wait for ever */
    if (--deferred->references == 0)
        creel__call_bounded(destroy, deferred);
}

creel_deferred *creel_pass(void)
{
    return (creel_deferred *)&passed;
}

creel_deferred *creel__deferred_fired(const creel_result *result)
{
    creel_deferred *deferred = creel_deferred_new(NULL, NULL, NULL);

    deferred->result = result;
    return deferred;
}

static creel_deferred *lift(CREEL_TAKES const creel_result *result)
{
    return result == &creel__empty_success ? creel_pass() : creel__deferred_fired(result);
}

creel_deferred *creel__succeed_tagged(const creel__tag *tag, void *data, creel_free_fn *free_data)
{
    return lift(creel__success_new(tag, data, free_data));
}

creel_deferred *creel_succeed(void *data, creel_free_fn *free_data)
{
    return creel__succeed_tagged(NULL, data, free_data);
}

creel_deferred *creel_fail(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const creel_result *failure = creel__failure_new(CREEL_FAILED, format, args);
    va_end(args);
    return lift(failure);
}

creel_deferred *creel_fail_with(creel_code code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const creel_result *failure = creel__failure_new(code, format, args);
    va_end(args);
    return lift(failure);
}

creel_deferred *creel_drop(const char *reason)
{
    return creel_fail_with(CREEL_DROPPED, "%s", reason ? reason : "dropped");
}

creel_deferred *creel_forward(const creel_result *result)
{
    return result ? lift(creel__result_ref(result)) : creel_pass();
}

const creel_result *creel__deferred_take(creel_deferred *deferred)
{
    if (!deferred || deferred == &passed)
        return &creel__empty_success;
    if (!creel__deferred_settled(deferred))
        return NULL;

    const creel_result *result = creel__result_ref(deferred->result);
    deferred->handled = true;
    creel_deferred_unref(deferred);
    return result;
}

void creel__deferred_offer(creel_deferred *deferred, const creel_result *result)
{
    if (deferred->result) {
        creel__result_unref(result);
        return;
    }
    deferred->result = result;
    if (deferred->first)
        creel__call_bounded(creel__chain_run, creel_deferred_ref(deferred));
}

static void fire(creel_deferred *deferred, CREEL_TAKES const creel_result *result)
{
    if (!deferred)
        deferred = creel_pass();
    if (deferred->ignore_late_fire)
        deferred->ignore_late_fire = false;
    else if (deferred->result)
        creel__report_misuse(&fired_twice);
    creel__deferred_offer(deferred, result);
}

void creel__fire_with(creel_deferred *deferred, const creel_result *result)
{
    fire(deferred, result ? creel__result_ref(result) : &creel__empty_success);
}

void creel__resolve_tagged(creel_deferred *deferred, const creel__tag *tag, void *data,
                           creel_free_fn *free_data)
{
    fire(deferred, creel__success_new(tag, data, free_data));
}

void creel_resolve(creel_deferred *deferred, void *data, creel_free_fn *free_data)
{
    creel__resolve_tagged(deferred, NULL, data, free_data);
}

void creel_reject(creel_deferred *deferred, creel_code code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const creel_result *failure = creel__failure_new(code, format, args);
    va_end(args);
    fire(deferred, failure);
}

/* Cancels a Deferred that waits for no other. False if that must wait for a step to return. */
static bool cancel_innermost(CREEL_TAKES creel_deferred *deferred)
{
    bool running = deferred->running;

    if (deferred->result) {
        deferred->cancel_next_wait = !creel__deferred_settled(deferred);
    } else {
        creel_cancel_fn *cancel = deferred->cancel;

        deferred->cancel = NULL;
        deferred->ignore_late_fire = !cancel;
        if (cancel)
            cancel(deferred, deferred->data);
        if (!deferred->result)
            deferred->result = &creel__cancellation;
    }
    creel__chain_run(deferred);
    return !running;
}

static void cancel_chain(CREEL_TAKES void *outermost)
{
    creel__arena scratch = {0};
    creel_deferred **driven = NULL, *deferred = outermost;
    size_t count = 0;

    for (;; deferred = deferred->inner) {
        if (deferred->driver) {
            deferred->driver->cancelled = true;
            driven = creel__arena_extend(&scratch, driven, count, sizeof *driven);
            driven[count++] = creel_deferred_ref(deferred);
        }
        if (!deferred->inner)
            break;
    }

    bool delivered = cancel_innermost(creel_deferred_ref(deferred));
    /* A step may catch the cancellation and wait again, but a coroutine does not stay for that. */
    while (count--) {
        deferred = driven[count];
        if (delivered && deferred->driver && deferred->inner) {
            creel__chain_stop_waiting(deferred, &creel__cancellation);
            creel__chain_run(creel_deferred_ref(deferred));
        }
        creel_deferred_unref(deferred);
    }
    creel__arena_clear(&scratch);
    creel_deferred_unref(outermost);
}

void creel_cancel(creel_deferred *deferred)
{
    if (deferred && !creel__deferred_settled(deferred))
        creel__call_bounded(cancel_chain, creel_deferred_ref(deferred));
}

void creel__deferred_discard(creel_deferred *deferred)
{
    creel_cancel(deferred);
    if (!deferred || creel__deferred_settled(deferred))
        creel__result_unref(creel__deferred_take(deferred));
    else
        creel_deferred_unref(deferred);
}

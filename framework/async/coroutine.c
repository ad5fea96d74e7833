/* coroutine.c: straight-line code over Deferreds.
 *
 * A suspended coroutine is the driver of a Deferred that waits for what the coroutine awaits. So
 * resuming, cancelling and finding cycles are the chain's work, and take no stack however many
 * coroutines await one another. One that never suspends needs no Deferred at all. */
#include "async/awaited.h"
#include "async/chain.h"
#include "async/fiber.h"
#include "async/loop.h"
#include "async/nesting.h"
#include "base/meter.h"

typedef struct coroutine {
    creel__driver driver;
    creel__fiber *fiber;
    creel_task_fn *task;
    void *data;
    creel_free_fn *free_data;
    creel__scope *scope;
    creel__scope *entered;    /* the scope that was current when it last suspended */
    creel_deferred *deferred; /* the one that it drives, from its first suspension */
    creel__awaited *awaited;
    creel_deferred *yielded;      /* on the way out: what it awaits, or what the task returned */
    const creel_result *received; /* on the way in */
    creel__meter *meter;          /* the one that it was charging when it last suspended */
    unsigned depth;               /* any deeper, and a step is running on its stack */
} coroutine;

_Static_assert(sizeof(coroutine) <= CREEL__FIBER_STORAGE_BYTES, "a coroutine lives in its fiber");

CREEL__MISUSE(not_in_coroutine,
              "cannot await outside a coroutine; declare the stage as a coroutine, start one with "
              "creel_spawn, or chain a step with creel_then");
CREEL__MISUSE(await_in_parallel, "cannot await in a parallel callback; follow the link with "
                                 "another callback, or remove .parallel from the spider");
CREEL__MISUSE(too_many, "too many coroutines are waiting at once, and no stack is left; limit "
                        "them with creel_semaphore_run, or chain steps with creel_then");

static _Thread_local coroutine *innermost;

static void run_task(void *storage)
{
    coroutine *self = storage;

    self->yielded = self->task ? self->task(self->data) : NULL;
}

static bool resume_metered(coroutine *self)
{
    creel__meter *outer = creel__meter_enter(self->meter);

    if (!self->meter)
        creel__meter_enter(outer);

    bool finished = creel__fiber_resume(self->fiber);
    self->meter = creel__meter_enter(outer);
    return finished;
}

/* True if the task has returned. */
static bool switch_to(coroutine *self)
{
    coroutine *outer = innermost;
    creel__scope *previous = creel__scope_enter(self->entered);

    innermost = self;
    self->depth = creel__nesting_depth();
    bool finished = creel__metering() ? resume_metered(self) : creel__fiber_resume(self->fiber);
    innermost = outer;
    self->entered = creel__scope_enter(previous);
    return finished;
}

static creel_deferred *prefer_scope_failure(const creel_result *result, void *data)
{
    const creel__scope *scope = creel__scope_current();

    return scope->failure ? creel_fail_with(scope->failure_code, "%s", scope->failure) : NULL;
}

/* The task's scope and data last until the Deferred that it returned has its result. */
static creel_deferred *finish(coroutine *self)
{
    const coroutine ended = *self;

    if (ended.deferred)
        ended.deferred->driver = NULL;
    creel__fiber_free(ended.fiber);

    creel__scope *previous = creel__scope_enter(ended.scope);
    creel_deferred *outcome = creel__deferred_follow(ended.yielded);
    if (ended.driver.cancelled || ended.scope->failure)
        creel_cancel(outcome);
    outcome = creel_both(outcome, prefer_scope_failure, ended.data, ended.free_data);
    creel__scope_enter(previous);
    creel__scope_unref(ended.scope);
    return outcome;
}

static creel_deferred *resume(creel__driver *driver, const creel_result *result)
{
    coroutine *self = CREEL__CONTAINER(driver, coroutine, driver);

    self->received = result;
    return switch_to(self) ? finish(self) : self->yielded;
}

static creel_deferred *start(CREEL_TAKES creel__scope *scope, creel_task_fn *task, void *data,
                             creel_free_fn *free_data)
{
    const creel_result *refusal = creel__refuse_if_parallel();
    creel__fiber *fiber = refusal ? NULL : creel__fiber_new(run_task);

    if (!fiber) {
        if (free_data)
            free_data(data);
        creel__scope_unref(scope);
        return creel_forward(refusal ? refusal : &too_many);
    }

    coroutine *self = creel__fiber_storage(fiber);
    *self = (coroutine){.driver.resume = resume,
                        .fiber = fiber,
                        .task = task,
                        .data = data,
                        .free_data = free_data,
                        .scope = scope,
                        .entered = scope};
    if (switch_to(self))
        return finish(self);

    creel_deferred *deferred = self->deferred = creel__deferred_fired(&creel__empty_success);
    deferred->driver = &self->driver;
    creel__chain_adopt(deferred, self->yielded);
    return deferred;
}

creel_deferred *creel_spawn(creel_task_fn *task, void *data, creel_free_fn *free_data)
{
    return start(creel__scope_new(creel__scope_current()), task, data, free_data);
}

creel_deferred *creel__spawn_in(creel__scope *scope, creel_task_fn *task, void *data)
{
    return start(scope ? creel__scope_ref(scope) : creel__scope_new(NULL), task, data, NULL);
}

bool creel_can_await(void)
{
    return innermost && innermost->depth == creel__nesting_depth() && !creel__refuse_if_parallel();
}

bool creel__coroutine_cancelled(void)
{
    return innermost && innermost->driver.cancelled;
}

const creel_result *creel_await(creel_deferred *deferred)
{
    coroutine *self = innermost;

    if (!creel_can_await()) {
        const creel_result *misuse =
            creel__refuse_if_parallel() ? &await_in_parallel : &not_in_coroutine;

        creel__report_misuse(misuse);
        creel__deferred_discard(deferred);
        return misuse;
    }
    if (self->driver.cancelled) {
        creel__deferred_discard(deferred);
        return &creel__cancellation;
    }

    const creel_result *result = creel__deferred_take(deferred);
    if (!result) {
        self->yielded = deferred;
        creel__fiber_yield(self->fiber);
        result = self->received;
    }
    if (self->driver.cancelled && result->code == CREEL_OK) {
        creel__result_unref(result);
        return &creel__cancellation;
    }
    if (result->references) {
        if (!self->awaited)
            self->awaited = creel__awaited_new(self->scope);
        creel__awaited_keep(self->awaited, result);
    }
    return result;
}

void creel__await_release(const void *data)
{
    if (data && innermost && innermost->awaited)
        creel__awaited_release(innermost->awaited, data, NULL);
}

void creel_result_release(const creel_result *awaited)
{
    if (awaited && innermost && innermost->awaited)
        creel__awaited_release(innermost->awaited, awaited->data, awaited);
}

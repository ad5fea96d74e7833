/* nesting.h: a bound on how deep callbacks call one another.
 *
 * A step can fire another Deferred, whose step fires a third; cancellers and destructors cascade in
 * the same way. Such calls are made at once until they are CREEL__MAX_NESTING deep. Deeper ones
 * queue, and the call at the limit runs them before it returns. */
#ifndef CREEL_ASYNC_NESTING_H
#define CREEL_ASYNC_NESTING_H

enum {
    CREEL__MAX_NESTING = 64
};

/* Calls `run` now, or at the limit, as soon as the stack has unwound to it. */
void creel__call_bounded(void (*run)(void *data), void *data);
/* Calls `run` now, one level deeper, whatever the depth. */
void creel__call_nested(void (*run)(void *data), void *data);
unsigned creel__nesting_depth(void);

#endif

/* line.h: Deferreds that wait their turn. Cancelling one takes it out of the line. */
#ifndef CREEL_ASYNC_LINE_H
#define CREEL_ASYNC_LINE_H

#include "async/result.h"
#include "base/list.h"

typedef struct creel__line {
    creel__list waiters;
    void (*on_abandoned)(struct creel__line *line); /* its last waiter was cancelled; may be NULL */
} creel__line;

void creel__line_init(creel__line *line);
bool creel__line_empty(const creel__line *line);
/* The waiter holds `load`, which may be NULL, while it waits. */
creel_deferred *creel__line_join(creel__line *line, CREEL_TAKES const creel_result *load);
/* Whether `test` holds for the `once_run` that any waiter joined from. */
bool creel__line_any(const creel__line *line, bool (*test)(uint64_t once_run, const void *data),
                     const void *data);
/* Takes the first waiter out, for creel__line_answer. Its load passes to `*load`, if asked for. */
creel_deferred *creel__line_next(creel__line *line, const creel_result **load);
/* Runs the waiter's steps, which may do anything, such as free the line's owner. */
void creel__line_answer(CREEL_TAKES creel_deferred *deferred, const creel_result *result);
/* Answers all who wait now. The line is not touched after the first answer. */
void creel__line_answer_all(creel__line *line, const creel_result *result);

/* Why the caller may not join a line or be served, or NULL. A cancelled coroutine is refused,
 * because its await would throw away the token or item that it was given. */
const creel_result *creel__line_refusal(void);

#endif

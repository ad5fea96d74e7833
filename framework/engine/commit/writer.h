/* writer.h: the one thread that touches the store.
 *
 * Outcomes and questions share a queue, so a question sees every outcome submitted before it, and
 * the file always holds a prefix of the outcomes. After a failure nothing more is written. */
#ifndef CREEL_ENGINE_COMMIT_WRITER_H
#define CREEL_ENGINE_COMMIT_WRITER_H

#include "engine/commit/store.h"

#include <creel/deferred.h>

typedef struct creel__writer creel__writer;

/* `changed` runs on the loop when the writer has failed, or has caught up after being behind. */
creel__writer *creel__writer_new(struct event_base *base, creel__store *store,
                                 void (*changed)(void *data), void *data);
/* Every question must have been answered, and the last must have been a commit. */
void creel__writer_free(creel__writer *writer);

void creel__writer_submit(creel__writer *writer, CREEL_TAKES creel__outcome *outcome);
/* Whether so much is queued that no new work should start. */
bool creel__writer_behind(creel__writer *writer);
/* Why the store failed, or NULL. */
const char *creel__writer_error(creel__writer *writer);

/* Runs on the writer thread; false if the store failed. */
typedef bool creel__question_fn(creel__store *store, void *data);
/* Succeeds with `data`, which the result then owns, or fails with the store's error. */
CREEL_MUST_USE creel_deferred *creel__writer_ask(creel__writer *writer,
                                                 creel__question_fn *question,
                                                 CREEL_TAKES void *data, creel_free_fn *free_data);
/* Succeeds once all that was submitted is committed. */
CREEL_MUST_USE creel_deferred *creel__writer_commit(creel__writer *writer);

#endif

/* commit.h: from a finished outcome to the file.
 *
 * One thread, the writer, touches the store. The file always holds a prefix of the outcomes that
 * were submitted, and no secret. The ledger is the part of the store that the crawl reads all the
 * time, kept in memory in step with those outcomes. */
#ifndef CREEL_ENGINE_COMMIT_COMMIT_H
#define CREEL_ENGINE_COMMIT_COMMIT_H

#include "engine/commit/store.h"
#include "http/secrets.h"

/* `changed` runs on the loop when the writer has failed, or has caught up after being behind. */
creel__writer *creel__writer_new(struct event_base *base, creel__store *store,
                                 void (*changed)(void *data), void *data);
/* Every question must have been answered, and the last must have been a commit. */
void creel__writer_free(creel__writer *writer);
/* Whether so much is queued that no new work should start. */
bool creel__writer_behind(creel__writer *writer);

/* Masks all but its children and stored bodies, which are masked as they are made. */
void creel__mask_outcome(const creel__secrets *secrets, creel__outcome *outcome);

typedef struct creel__ledger creel__ledger;

creel__ledger *creel__ledger_new(creel__writer *writer, const creel__secrets *secrets);
void creel__ledger_free(creel__ledger *ledger);
/* Reads the counters and the spider's state. */
CREEL_MUST_USE creel_deferred *creel__ledger_load(creel__ledger *ledger);
/* Makes an outcome ready for the writer: masks its secrets, adds its counts and gives it a time. */
void creel__ledger_enter(creel__ledger *ledger, creel__outcome *outcome);
/* Sets a key of the spider's state, here and in the outcome. `key` and `packed` are borrowed. */
void creel__ledger_set_state(creel__ledger *ledger, creel__outcome *outcome, const char *key,
                             creel__span packed);

/* Any thread may call these two. */
int64_t creel__ledger_count(creel__ledger *ledger, const char *name);
creel_value *creel__ledger_state(creel__ledger *ledger, creel__arena *arena, const char *key);

/* Queues a key for writing, apart from any page. NULL deletes it. */
void creel__ledger_put(creel__ledger *ledger, const char *space, const char *key,
                       const creel_value *value);
/* Succeeds with the value of that key, or for NULL with a map of all; read it with
 * creel_result_value. */
CREEL_MUST_USE creel_deferred *creel__ledger_read(creel__ledger *ledger, const char *space,
                                                  const char *key);

#endif

/* secrets.h: keeps secrets out of whatever goes to storage.
 *
 * What the crawl must read back (queued requests and keys) gets "{secret:NAME}" in their place, and
 * the value that the run was given when it is read. Everything else gets "***". */
#ifndef CREEL_ENGINE_COMMIT_SECRETS_H
#define CREEL_ENGINE_COMMIT_SECRETS_H

#include "engine/commit/outcome.h"
#include "http/request.h"

/* A secret as it is, or as a URL, a form or JSON spells it. */
typedef struct creel__spelling {
    creel__span text, mark;
} creel__spelling;

/* Longest first. With none, every function here changes nothing. */
typedef CREEL__ARRAY(creel__spelling) creel__secrets;

typedef enum creel__masking {
    CREEL__HIDE,
    CREEL__MARK,
    CREEL__RESTORE
} creel__masking;

/* `values` maps each name to its text. */
void creel__secrets_learn(creel__secrets *secrets, creel__arena *arena, const creel_value *values);
/* These give what they were given if it needs no change, and else a copy in the arena. */
creel__span creel__mask(const creel__secrets *secrets, creel__masking masking, creel__arena *arena,
                        creel__span text);
const char *creel__mask_text(const creel__secrets *secrets, creel__masking masking,
                             creel__arena *arena, const char *text);
/* These change their last argument. The first accepts NULL, and the second leaves the URL alone. */
void creel__mask_value(const creel__secrets *secrets, creel__masking masking, creel__arena *arena,
                       creel_value *value);
void creel__mask_request(const creel__secrets *secrets, creel__masking masking, creel_request *req);
/* All but its children and stored bodies, which are masked as they are made. */
void creel__mask_outcome(const creel__secrets *secrets, creel__outcome *outcome);

#endif

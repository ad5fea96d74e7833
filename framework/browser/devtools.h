/* devtools.h: the DevTools protocol over a socket: JSON messages that each end with a NUL. */
#ifndef CREEL_BROWSER_DEVTOOLS_H
#define CREEL_BROWSER_DEVTOOLS_H

#include "base/table.h"
#include "base/value.h"

#include <creel/deferred.h>

/* The owner fills the first three, and zeroes the rest. Both functions run in a scope that lasts
 * for the one call. A session is a tab's, or NULL for the browser's own. */
typedef struct creel__devtools {
    void (*on_event)(void *data, const char *session, const char *name, const creel_value *params);
    /* The other end has closed, or no longer answers. It must call creel__devtools_close. */
    void (*on_lost)(void *data, const char *how);
    void *data;

    int socket;
    struct event *readable, *writable; /* NULL while it is closed */
    creel__buffer in, out;
    size_t taken, sent; /* how much of each is dealt with */
    creel__table calls; /* by id */
    int64_t last_id;
    double silent_since; /* when the browser was asked, if it has said nothing since; else 0 */
} creel__devtools;

void creel__devtools_open(creel__devtools *link, struct event_base *base, int socket);
/* Calls that are waiting fail with CREEL_CRASHED and `reason`. The socket is left open. */
void creel__devtools_close(creel__devtools *link, const char *reason);

/* `params` is a JSON object. Nobody learns how the command ended. */
void creel__devtools_send(creel__devtools *link, const char *session, const char *method,
                          const char *params);
/* Succeeds with the command's result, which creel__devtools_result reads. */
CREEL_MUST_USE creel_deferred *creel__devtools_call(creel__devtools *link, const char *session,
                                                    const char *method, const char *params);
/* NULL for a failure. */
const creel_value *creel__devtools_result(const creel_result *result);

/* These make text and bytes in the current scope. NULL counts as empty. */
const char *creel__quoted(const char *text);
creel__span creel__from_base64(const char *text);

static inline const char *creel__text_at(const creel_value *value, const char *pointer)
{
    const char *text = creel_value_text(creel_value_at(value, pointer));

    return text ? text : "";
}

static inline bool creel__same_text(const char *one, const char *other)
{
    return one && other && strcmp(one, other) == 0;
}

#endif

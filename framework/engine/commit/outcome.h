/* outcome.h: all that one request caused, as it goes to storage. It is stored whole or not at all.
 *
 * Everything it points to lives in its arena, or as long as the crawl. */
#ifndef CREEL_ENGINE_COMMIT_OUTCOME_H
#define CREEL_ENGINE_COMMIT_OUTCOME_H

#include "base/value.h"
#include "http/exchange.h"
#include "http/headers.h"

typedef enum creel__state {
    CREEL__PENDING, /* as an outcome: a retry */
    CREEL__DONE,
    CREEL__FAILED,
    CREEL__SKIPPED
} creel__state;

/* A request in the queue. */
typedef struct creel__queued {
    int64_t id;     /* given by the frontier, rising */
    int64_t parent; /* 0 for a start request */
    /* Unique in a pass. A dont-filter request's is made from its parent's and its position. */
    creel__fingerprint fingerprint;
    const char *url, *host, *method, *callback;
    const char *errback; /* or NULL; stored so that a rebuilt spider can be checked */
    creel__span packed;  /* the rest, from creel__request_pack; not kept once it is done */
    int32_t priority;
    uint32_t depth;
    uint32_t attempts; /* so far */
    int64_t due_ms;    /* since 1970; 0 for at once */
} creel__queued;

typedef struct creel__redirect {
    const char *from_url, *to_url;
    int status;
} creel__redirect;

/* A row of creel_errors. */
typedef struct creel__problem {
    creel_level level; /* CREEL_WARNING or CREEL_ERROR */
    creel_code code;
    const char *where; /* the callback or stage, or NULL */
    const char *message;
    const char *item; /* as JSON, when a stage failed on one; or NULL */
} creel__problem;

/* A key that is set, or deleted when `value.data` is NULL. The value is from creel__value_pack. */
typedef struct creel__put {
    const char *space, *key;
    creel__span value;
} creel__put;

/* The space of the spider's state. Spaces that begin with "pass/" are emptied by a new pass. */
#define CREEL__STATE_SPACE "pass/state"
/* Has the keys "waiting" and "proxies", for whoever watches the crawl through its file. */
#define CREEL__WATCH_SPACE "pass/watch"

typedef struct creel__count {
    const char *name;
    int64_t amount;
} creel__count;

typedef struct creel__stored_response {
    creel__fingerprint asked, ended; /* of the request, and of its last redirect hop */
    const char *url;
    int status;
    creel__headers headers;
    creel__span body; /* from pack_body when written, and plain when read */
    bool inner;
    int64_t caller; /* of an inner one: the request whose page fetched it, or 0 */
} creel__stored_response;

typedef struct creel__stored_link {
    const char *url, *text;
    bool nofollow;
} creel__stored_link;

typedef struct creel__outcome {
    creel__arena arena;

    /* The request that it settles. With id 0 there is none: a start source, a hook or a stage's
     * own keys made the outcome, and only the arrays apply. */
    creel__queued request;      /* `attempts` and `due_ms` are the new values; `packed` is empty */
    creel__span packed_request; /* what `packed` was, in case the page proves to be the wrong one */
    creel__state state;
    int status;            /* 0 without a response */
    creel_code code;       /* why it failed, was skipped or is retried */
    const char *error;     /* the same in words, or NULL */
    const char *final_url; /* NULL unless it was redirected */
    bool claims_url;       /* no later GET that ends on `claim` is stored */
    creel__fingerprint claim;
    double latency;           /* seconds to the first byte; 0 if not from the network */
    int64_t bytes;            /* of the decoded body */
    const char *content_hash; /* of a 2xx body, or NULL */
    int64_t at_ms;            /* when it was submitted, since 1970 */

    /* In a shared crawl: what the others are told, children included, and its number from 1. */
    creel__span journal_entry;
    int64_t journal_number;

    CREEL__ARRAY(creel__queued) children; /* once submitted, only the new ones */
    CREEL__ARRAY(creel_item *) items;     /* with their claims */
    CREEL__ARRAY(creel__redirect) redirects;
    CREEL__ARRAY(creel__problem) problems;
    CREEL__ARRAY(creel__put) puts;
    CREEL__ARRAY(creel__count) counts; /* to add */
    CREEL__ARRAY(creel__stored_response) responses;
    CREEL__ARRAY(creel__stored_link) links;
    CREEL__ARRAY(creel__exchange *) exchanges; /* packed for the archive; its arena frees them */
} creel__outcome;

creel__outcome *creel__outcome_new(void);
void creel__outcome_free(creel__outcome *outcome);
creel__span creel__packed(creel__arena *arena, const creel_value *value);
/* Adds a put, with copies of all three. A NULL value deletes the key. */
void creel__outcome_put(creel__outcome *outcome, const char *space, const char *key,
                        const creel_value *value);

#endif

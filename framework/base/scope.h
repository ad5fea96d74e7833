/* scope.h: on whose behalf the running code works.
 *
 * Each page, coroutine and SQL function call has a scope, and each thread has a current one. It is
 * how a function with no context argument finds memory that lives long enough, and somewhere to
 * report to. A chained step runs in the scope that chained it, and holds a reference until then. */
#ifndef CREEL_BASE_SCOPE_H
#define CREEL_BASE_SCOPE_H

#include "base/memory.h"

/* Who a scope reports to. The engine embeds one in each job. */
typedef struct creel__owner {
    void (*warn)(struct creel__owner *owner, const char *message);
    /* A query ran. Lets the summary name the selectors that never matched; may be NULL. */
    void (*queried)(struct creel__owner *owner, const char *query, bool matched);
    /* Adds to a counter, whose name is static; may be NULL. */
    void (*count)(struct creel__owner *owner, const char *name, int64_t amount);
} creel__owner;

/* What led to a scope. Its children inherit this, and so does an inner fetch that it makes. */
typedef struct creel__lineage {
    const void *crawl;       /* only compared, since it may be gone */
    uint64_t once_run;       /* the innermost run of a creel_once's task, or 0 */
    uint64_t skipped_stages; /* the downloader middlewares, as bits */
    size_t memory_limit;     /* the crawl's; 0 for none */
} creel__lineage;

typedef struct creel__scope {
    creel__arena arena;
    struct creel__scope *parent; /* referenced, which keeps the owner alive; may be NULL */
    creel__owner *owner;         /* may be NULL: warnings then go to the log */
    creel__lineage lineage;
    const char *failure; /* the first one, or NULL */
    creel_code failure_code;
    unsigned references;
    size_t promised; /* see headroom.c */
    bool parallel;   /* on the thread pool, where Deferreds are out of reach */
} creel__scope;

/* A scope with one reference, and its parent's owner. */
creel__scope *creel__scope_new(creel__scope *parent);
/* Both accept NULL. */
creel__scope *creel__scope_ref(creel__scope *scope);
void creel__scope_unref(creel__scope *scope);

/* NULL outside any scope. */
creel__scope *creel__scope_current(void);
/* The current scope's; all zero outside any. */
creel__lineage creel__scope_lineage(void);
/* Makes `scope` (or NULL) current, and returns the one to restore. */
creel__scope *creel__scope_enter(creel__scope *scope);
/* The current scope's arena; outside any, one that lives as long as the thread. */
creel__arena *creel__scope_arena(void);
/* Adds to one of the crawl's counters, if the current scope works for a crawl. */
void creel__scope_count(const char *name, int64_t amount);
/* Marks the current scope as failed; outside any, logs the error. */
CREEL_PRINTF(2, 3) void creel__scope_fail(creel_code code, const char *format, ...);

#endif

/* query.h: what CSS and XPath queries share, and how to check one before there is a page. */
#ifndef CREEL_HTML_QUERY_H
#define CREEL_HTML_QUERY_H

#include "base/buffer.h"

/* NULL for a good query; else a message, in the arena, that names it and the position. */
const char *creel__css_check(creel__arena *arena, const char *selector);
const char *creel__xpath_check(creel__arena *arena, const char *expression);

enum {
    CREEL__MAX_QUERY_BYTES = 16 * 1024
};

typedef struct creel__query_fault {
    const char *reason; /* static, or in the arena that the query was compiled into */
    size_t offset;
} creel__query_fault;

typedef struct creel__query_language {
    const char *noun;
    /* Gives NULL, and fills `fault`, if the text is malformed. */
    const void *(*compile)(creel__arena *arena, const char *text, creel__query_fault *fault);
} creel__query_language;

/* The compiled query from this thread's cache, good until the thread's next call. On NULL,
 * `*error` is a message in the arena. */
const void *creel__query_compile(const creel__query_language *language, const char *text,
                                 creel__arena *arena, const char **error);
/* The same, but a malformed query fails the current scope. NULL text gives NULL. */
const void *creel__query_require(const creel__query_language *language, const char *text);
/* Tells the current scope's owner that a query ran. */
void creel__query_report(const char *text, bool matched);
/* creel_node_text of each of `nodes`; both arrays end with NULL. */
const char **creel__node_texts(creel_node *const *nodes);

#endif

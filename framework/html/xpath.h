/* xpath.h: what XPath's files share. libxml2 evaluates; we prepare the text and add functions. */
#ifndef CREEL_HTML_XPATH_H
#define CREEL_HTML_XPATH_H

#include "html/node.h"
#include "html/query.h"

#include <libxml/xpath.h>

typedef struct creel__xpath_function {
    const char *name;
    unsigned least_arguments, most_arguments;
    /* For those that are ours. libxml2 does not let its own be replaced, hence the alias. */
    const char *alias;
    xmlXPathFunction call;
} creel__xpath_function;

/* Ends with a row that has no name. */
extern const creel__xpath_function creel__xpath_functions[];

/* The `userData` of libxml2's context, while it compiles or evaluates. */
typedef struct creel__xpath_run {
    creel__document *document; /* NULL while compiling */
    const char *reason;        /* of the first failure */
    size_t offset;
} creel__xpath_run;

typedef struct creel__xpath_source {
    const char *text;       /* for libxml2 */
    const char **variables; /* each $name that it uses */
    size_t variable_count;
} creel__xpath_source;

/* Checks the calls in an expression, which libxml2 would only do once it reached them, and rewrites
 * it for trees whose prefixes are part of their names. */
bool creel__xpath_prepare(creel__arena *arena, const char *text, creel__xpath_source *source,
                          creel__query_fault *fault);

bool creel__xpath_starts_name(char c);
const char *creel__xpath_skip_name(const char *at);
const char *creel__xpath_skip_blanks(const char *at);
/* Past a quoted string, or else past one byte. */
const char *creel__xpath_skip_token(const char *at);

/* An expression with the same value, whose sideways steps call the functions registered here. */
const char *creel__xpath_merge_axes(creel__arena *arena, const char *text);
void creel__xpath_register_axes(xmlXPathContext *context);

#endif

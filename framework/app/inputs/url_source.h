/* url_source.h: start requests from a file, a stream or a query, in constant memory. */
#ifndef CREEL_APP_INPUTS_URL_SOURCE_H
#define CREEL_APP_INPUTS_URL_SOURCE_H

#include "base/memory.h"

typedef struct creel__url_input {
    const char *path;   /* of the list, or of the query's database; "-" is standard input */
    const char *query;  /* NULL for a list */
    const char *column; /* that holds the URLs: a name or a number from 1; or NULL */
    /* The source's name, and so what tells whether it has been read: a file's follows its content,
     * and a stream or a query gets a new one each time that it is given. */
    const char *version;
    bool is_stream;
    bool remembered;   /* from an earlier run, and not given in this one */
    bool may_be_empty; /* else a list without a URL is taken for one that was cut off */
} creel__url_input;

/* Checks that it can be read, and sets `version` and `is_stream`. Returns NULL or an error. One
 * that is remembered is only missed if it turns out to be needed. */
const char *creel__url_input_prepare(creel__url_input *input, creel__arena *arena);
/* The `run` of a creel__source whose data is a creel__url_input. */
void creel__url_source_run(creel_crawl *crawl, void *data);

#endif

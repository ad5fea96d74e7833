/* url_list.h: reads a list of URLs as people save it, piece by piece. Nothing here does any I/O.
 *
 * A list has one URL a line, or is a table with a column of them; list_shape.h tells which.
 * A line that cannot be used becomes a problem, and reading goes on with the next. */
#ifndef CREEL_APP_INPUTS_URL_LIST_H
#define CREEL_APP_INPUTS_URL_LIST_H

#include "engine/commit/outcome.h"

enum {
    CREEL__LONGEST_RECORD = 1 << 20,
    CREEL__MOST_DOUBTS_NAMED = 5
};

typedef struct creel__listed {
    const char *url;         /* resolved; NULL for a problem */
    const creel_value *meta; /* a map of the other columns, or NULL */
    int64_t line;
    const char *problem;
} creel__listed;

typedef struct creel__url_batch {
    creel__arena arena;
    CREEL__ARRAY(creel__listed) entries;
    const char *failure; /* why the list cannot be read any further, or NULL */
} creel__url_batch;

/* A zeroed one is at the start of a list. Clear its arena to free it. */
typedef struct creel__url_list {
    creel__arena arena;
    const char *wanted_column; /* a name or a number from 1; NULL to find it */
    int64_t top_lines;         /* titles and the header, which are passed over */
    int64_t lines;             /* read so far */
    bool format_known;         /* nothing is read until it is */
    bool has_paused;           /* no more is coming for now, so the format is not to wait for it */
    char delimiter;            /* 0 unless it is a table */
    const char **columns;
    size_t column_count, url_column;
    bool in_long_line;      /* one that is too long, and is skipped */
    bool doubts_all_lines;  /* and has said so once for them all */
    int64_t doubtful_lines; /* fetched whole, though their end may be another cell */
} creel__url_list;

/* Adds the whole records in `bytes` to the batch, and returns how many bytes they took. The rest
 * must be given again, with what follows it. */
size_t creel__url_list_read(creel__url_list *list, creel__span bytes, bool at_end,
                            creel__url_batch *batch);
/* Adds an entry for a URL as it was typed; one that is not valid becomes a problem. */
creel__listed *creel__url_batch_add(creel__url_batch *batch, creel__span typed, int64_t line);
/* Without white space at its ends, the no-break and zero-width kinds included. */
creel__span creel__trim_typed(creel__span text);
/* The URL that a person means by `typed`, which may lack its scheme; NULL if there is none. */
const char *creel__url_as_typed(creel__arena *arena, creel__span typed);

#endif

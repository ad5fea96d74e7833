/* reader.h: a crawl file, read-only. It works during a crawl and in a folder that cannot be
 * written.
 *
 * No statement can change the file, attach another or write anywhere. One thread uses a reader at a
 * time. Where a call gives false or NULL, creel__reader_error names the cause. */
#ifndef CREEL_STORAGE_QUERY_READER_H
#define CREEL_STORAGE_QUERY_READER_H

#include "base/value.h"

typedef struct creel__reader creel__reader;
typedef struct creel__rows creel__rows;

/* On NULL, `*error` names the file and the cause, and the caller frees it. */
creel__reader *creel__reader_open(const char *path, char **error);
/* The same for queries on any SQLite database. */
creel__reader *creel__reader_open_any(const char *path, char **error);
/* Its rows must be closed first. Accepts NULL. */
void creel__reader_close(creel__reader *reader);
const char *creel__reader_error(const creel__reader *reader);
/* Each later query fails once it has run this long; 0 for no limit. */
void creel__reader_limit_time(creel__reader *reader, double seconds);
/* For code in storage/ that adds functions to the connection. */
struct sqlite3 *creel__reader_connection(creel__reader *reader);

/* Prepares the first statement. With `rest` NULL there must be no other; else `*rest` is set to the
 * next statement's text, or to NULL after the last. */
creel__rows *creel__reader_query(creel__reader *reader, const char *sql, const char **rest);
/* Every row of a table or view, by its name. */
creel__rows *creel__reader_table(creel__reader *reader, const char *name);
/* Moves to the next row. False at the end, and on an error. */
bool creel__rows_next(creel__rows *rows);
/* A crawl may add a column at any time, so ask for these two after the first creel__rows_next. */
size_t creel__rows_width(const creel__rows *rows);
const char *creel__rows_name(const creel__rows *rows, size_t column);
/* A null, integer, real, text or blob, lent until the next row. No NUL need follow a blob. */
creel_value creel__rows_value(const creel__rows *rows, size_t column);
/* The types that items have put in the column, as bits `1 << creel_type`; 0 if it is not straight
 * from an item table. It tells a boolean from an integer, and a list's or map's JSON from text. */
unsigned creel__rows_item_types(const creel__rows *rows, size_t column);

typedef struct creel__item_column {
    unsigned types;
    int64_t field; /* 0 unless some of its cells have marks; see file/cell_marks.h */
    int id_column; /* that tells the rows of its table apart, or -1 */
} creel__item_column;

creel__item_column creel__rows_item_column(const creel__rows *rows, size_t column);
/* Whether the cell has a mark. With no id_column, whether any with that value has. */
bool creel__rows_is_marked(const creel__rows *rows, const creel__item_column *column,
                           const creel_value *value);
/* False if the rows ended in an error. Accepts NULL, and gives false. */
bool creel__rows_close(creel__rows *rows);

/* A first query to suggest to a user: on that table, or on the requests when it is NULL. */
const char *creel__sample_query(creel__arena *arena, const char *table);

/* The map that the crawl was last started with, in the arena; NULL if there is none. */
const creel_value *creel__reader_recipe(creel__reader *reader, creel__arena *arena);

typedef struct creel__relation {
    const char *name;
    const char **columns; /* ends with NULL */
    bool holds_items;
} creel__relation;

/* Item tables, the user's own tables and views, and then Creel's views; ends with a NULL name. */
const creel__relation *creel__reader_relations(creel__reader *reader, creel__arena *arena);

typedef struct creel__failure_group {
    const char *cause; /* such as "timeout" or "http 404" */
    int64_t count;
    const char *url, *error; /* of one of them */
    bool has_exact_cause;    /* and not just "failed" */
    bool error_says_more;    /* than the cause does */
} creel__failure_group;

typedef struct creel__table_summary {
    const char *name;
    int64_t rows;
    const char **empty_fields; /* NULL, "", [] or {} in every item; ends with NULL */
} creel__table_summary;

typedef struct creel__counter {
    const char *name;
    int64_t value;
} creel__counter;

/* See findings.h. */
typedef struct creel__finding {
    const char *kind; /* one word, such as "min_fill" or "trap" */
    const char *message;
    bool fails; /* the run; otherwise it is a warning */
} creel__finding;

typedef struct creel__findings {
    const creel__finding *list;
    size_t count;
} creel__findings;

/* The latest pass, at one moment. It is quick however large the crawl is. */
typedef struct creel__summary {
    const char *spider;
    const char *shared_crawl; /* its name, if the file is a worker's */
    int64_t pass;
    bool finished;
    bool running; /* a process holds the file now */
    int64_t pending, done, failed, skipped;
    double per_second; /* settled lately; negative unless it is running. See file/rate.h */
    int64_t items, held_items;
    int64_t warnings, errors; /* rows of creel_errors */
    /* Of the last run. Each may be NULL; all but the first are while it runs, or if it was killed.
     */
    const char *started_at, *stopped_at, *ending, *reason;
    const creel__failure_group *failures; /* the largest first */
    size_t failure_count;
    const creel__table_summary *tables; /* by name */
    size_t table_count;
    const creel__counter *counters; /* by name */
    size_t counter_count;
    creel__findings findings; /* of the last run, if it finished or was stopped */
    /* Lists, or NULL: why a running crawl is waiting, and how each proxy fared in the last run. */
    const creel_value *waiting, *proxies;
} creel__summary;

const creel__summary *creel__reader_summary(creel__reader *reader, creel__arena *arena);

#endif

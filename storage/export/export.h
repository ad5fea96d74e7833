/* export.h: rows of a crawl file as CSV, JSON, JSON Lines, XML or a folder of JSON files.
 *
 * Rows stream in constant memory, and a target is replaced only by a complete export. These
 * functions give NULL on success, and otherwise a message, in the arena, that names the cause. */
#ifndef CREEL_STORAGE_EXPORT_EXPORT_H
#define CREEL_STORAGE_EXPORT_EXPORT_H

#include "storage/query/reader.h"

typedef struct creel__export {
    /* A file, whose extension gives the format and may be followed by ".gz"; a folder, written
     * with a "/" at the end; or "-" for standard output, which gets JSON Lines by default. */
    const char *target;
    const char *format;      /* "csv", "json", "jsonl", "xml" or "table"; NULL goes by the target */
    bool gzip;               /* whatever the target is called */
    bool raw;                /* nothing is added for a spreadsheet, or cut for a terminal */
    bool as_file;            /* standard output gets the very bytes that a file would */
    const char *list_column; /* of a query: its text is a JSON list. May be NULL */
    int64_t rows;            /* counts what has been written */
} creel__export;

/* Whether the target has a known format and could be written now. It changes nothing. `db_path`,
 * which need not exist yet, is refused as a target. */
const char *creel__export_check(creel__arena *arena, const creel__export *export,
                                const char *db_path);

/* What `-o` does: the items of the latest pass. Several tables go into the one target, with a
 * first column `_table`; but if the target's name holds "{table}", each gets a target of its own.
 * The built-in spider's `page` is left out of a shared target when there are extracted items. */
const char *creel__export_items(creel__arena *arena, creel__export *export, const char *db_path);

/* A table or view. `pass` keeps one pass of an item table: 0 for all, and -1 for the latest. */
const char *creel__export_table(creel__arena *arena, creel__export *export, creel__reader *reader,
                                const char *table, int64_t pass);
/* `rest` is as for creel__reader_query. */
const char *creel__export_query(creel__arena *arena, creel__export *export, creel__reader *reader,
                                const char *sql, const char **rest);

#endif

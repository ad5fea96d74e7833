/* db.h: a SQLite connection whose first error sticks.
 *
 * After a failure every call does nothing, so a run of statements needs one check at its end, and
 * no statement can commit on its own after SQLite has rolled a transaction back. */
#ifndef CREEL_STORAGE_FILE_DB_H
#define CREEL_STORAGE_FILE_DB_H

#include "base/table.h"
#include "base/value.h"

#include <sqlite3.h>

typedef struct creel__db {
    sqlite3 *handle;
    char *path;              /* as the user wrote it */
    char *error;             /* NULL until something fails */
    creel__table statements; /* by the address of their text */
    bool made_side_files;    /* by reading */
} creel__db;

/* Opens a file that exists. Either way, the zeroed `db` must be closed afterwards. */
bool creel__db_open(creel__db *db, const char *path, bool writable);
void creel__db_close(creel__db *db);
/* Closes it and hands its error, if any, to the caller. */
char *creel__db_close_with_error(creel__db *db);
/* The path of a file that SQLite or Creel keeps beside the database; the caller frees it. */
char *creel__side_path(const char *path, const char *suffix);
/* That file's size, or -1 if it is not there. */
int64_t creel__side_size(const char *path, const char *suffix);

/* These record a failure and return false. The first puts the path before the message. */
CREEL_PRINTF(2, 3) bool creel__db_fail(creel__db *db, const char *format, ...);
bool creel__db_fail_sqlite(creel__db *db);

/* Runs statements made as by sqlite3_mprintf, where "%w" quotes a name and %Q a text. */
bool creel__db_exec(creel__db *db, const char *format, ...);
/* A statement for the caller to finalize, or NULL. */
sqlite3_stmt *creel__db_prepare(creel__db *db, const char *sql);
/* The cached statement for `sql`, a constant, with borrowed values bound; or NULL. */
sqlite3_stmt *creel__db_bind(creel__db *db, const char *sql, const creel_value *values,
                             size_t count);
/* Lists and maps are bound as JSON text. Bytes are borrowed. */
void creel__db_bind_value(creel__db *db, sqlite3_stmt *statement, int index,
                          const creel_value *value);

/* These accept NULL. Steps to the next row; at the end or on a failure, resets the statement. */
bool creel__db_row(creel__db *db, sqlite3_stmt *statement);
/* Runs it to its end. */
bool creel__db_run(creel__db *db, sqlite3_stmt *statement);
/* The first column of the first row; 0 if there is none. */
int64_t creel__db_int(creel__db *db, sqlite3_stmt *statement);

/* These two do nothing when a transaction is, or is not, already open. */
bool creel__db_begin(creel__db *db);
bool creel__db_commit(creel__db *db);
/* Has the kernel begin to write the log to the disk, so that the next checkpoint waits for less. */
void creel__db_start_writeback(const creel__db *db);

#define CREEL__SQL(db, sql, ...)                                \
    creel__db_bind(db, sql, (const creel_value[]){__VA_ARGS__}, \
                   CREEL__COUNT(((const creel_value[]){__VA_ARGS__})))
#define CREEL__PLAIN_SQL(db, sql) creel__db_bind(db, sql, NULL, 0)
#define CREEL__RUN(db, sql, ...) creel__db_run(db, CREEL__SQL(db, sql, __VA_ARGS__))

/* Values to bind. A NULL pointer gives SQL NULL, as does 0 in sql_id. */

static inline creel_value sql_int(int64_t number)
{
    return (creel_value){.type = CREEL_INT, .integer = number};
}

static inline creel_value sql_id(int64_t number)
{
    return (creel_value){.type = number ? CREEL_INT : CREEL_NULL, .integer = number};
}

static inline creel_value sql_text(const char *text)
{
    return (creel_value){.type = text ? CREEL_TEXT : CREEL_NULL, .bytes = creel__span_of(text)};
}

static inline creel_value sql_blob(creel__span bytes)
{
    return (creel_value){.type = bytes.data ? CREEL_BLOB : CREEL_NULL, .bytes = bytes};
}

/* What a column holds, lent until the next step. */

static inline const char *creel__column_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

static inline creel__span creel__column_bytes(sqlite3_stmt *row, int column)
{
    const char *data = sqlite3_column_blob(row, column);

    return (creel__span){data ? data : "", (size_t)sqlite3_column_bytes(row, column)};
}

#endif

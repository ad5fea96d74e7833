/* schema.h: what makes a SQLite file a crawl file, and the way from each format to the next. */
#ifndef CREEL_STORAGE_FILE_SCHEMA_H
#define CREEL_STORAGE_FILE_SCHEMA_H

#include "storage/file/db.h"

#include <endian.h>

enum {
    CREEL__APPLICATION_ID = 0x4372656c, /* "Crel" */
    CREEL__FORMAT = 2
};

/* The file's format, or 0 if it is empty. Fails the connection if the file is another program's or
 * comes from a newer Creel. */
int creel__schema_format(creel__db *db);
/* Whether the file is marked as ours, however new or damaged. It works on a failed connection. */
bool creel__schema_is_ours(creel__db *db);
/* Brings the file from format `from` to the present one, in a transaction that it leaves open. */
bool creel__schema_upgrade(creel__db *db, int from);
/* The same with any steps: steps[n] turns format n into n + 1. */
bool creel__schema_migrate(creel__db *db, const char *const *steps, int from, int to);
/* For a connection that only reads: creel__schema_format, after which an older file looks like one
 * of the present format. The file is not changed; temporary tables and views stand in. */
int creel__schema_read(creel__db *db);
/* The same with any steps. */
bool creel__schema_show(creel__db *db, const char *const *steps, int from, int to);

/* Fingerprints are stored as 16 bytes, lowest first. */
typedef struct creel__fingerprint_bytes {
    uint64_t words[2];
} creel__fingerprint_bytes;

static inline creel_value sql_fingerprint(creel__fingerprint fingerprint,
                                          creel__fingerprint_bytes *room)
{
    *room = (creel__fingerprint_bytes){{htole64(fingerprint.low), htole64(fingerprint.high)}};
    return sql_blob((creel__span){(const char *)room, sizeof *room});
}

/* Fails the connection if the column holds anything else. */
creel__fingerprint creel__column_fingerprint(creel__db *db, sqlite3_stmt *row, int column);

#endif

/* journal.h: a worker's record of a shared crawl: numbered entries, each committed with the outcome
 * that it describes. Redis is told the entries, in order, and the merge reads them.
 *
 * The bytes are part of the crawl file's format, and redis/sync.lua reads them too. Numbers are
 * little-endian.
 *
 *   entry:   kind:1 fingerprint:16 claim:16 attempts:4 due_ms:8 children:4, and then each child
 *   child:   fingerprint:16 length:4, and a request of that length
 *   request: priority:4 depth:4 host\0 url\0 method\0 callback\0 errback\0 packed */
#ifndef CREEL_STORAGE_FILE_JOURNAL_H
#define CREEL_STORAGE_FILE_JOURNAL_H

#include "engine/schedule/seen.h"
#include "storage/file/file.h"

/* An entry's kind is the creel__state that its request reached, or this if it has no request. */
enum {
    CREEL__ROOT_ENTRY = CREEL__SKIPPED + 1
};

typedef struct creel__journal_entry {
    int kind;
    creel__fingerprint fingerprint, claim;
    bool claims_url;
    uint32_t attempts;
    int64_t due_ms;
    creel__span children; /* for creel__child_read */
} creel__journal_entry;

/* journal_codec.c. The readers give false for damaged bytes, and lend from them. */
void creel__entry_write(creel__buffer *out, const creel__outcome *outcome);
bool creel__entry_read(creel__span bytes, creel__journal_entry *entry);
/* Moves `children` past its first child. `request` is for creel__queued_read. */
bool creel__child_read(creel__span *children, creel__fingerprint *fingerprint,
                       creel__span *request);
/* Sets the fields that the bytes hold. */
bool creel__queued_read(creel__span bytes, creel__queued *request);
/* Items with their claims, in their exact types. Reading moves `packed` on, or gives NULL. */
void creel__item_pack(creel__buffer *out, const creel_item *item);
creel_item *creel__item_unpack(creel__arena *arena, creel__span *packed);
/* Adds a start request to a sum that tells whether two workers were given the same ones. */
int64_t creel__roots_digest(int64_t digest, creel__fingerprint fingerprint);

/* journal.c */

/* Makes the file a worker's, if it is not one yet, and keeps the tables' keys for the merge. */
void creel__journal_begin(creel__file *file, const char *crawl, creel_tables tables);
/* Also gives the outcome's request its rows, since another worker may have found it. */
void creel__journal_add(creel__file *file, const creel__outcome *outcome);

/* The row of creel_worker. */
typedef struct creel__worker_row {
    const char *id, *crawl;
    const creel_value *tables; /* a list of {name, key, indexes} */
    const creel_value *roster; /* the workers that it has heard of; or NULL */
    int64_t last_entry;
} creel__worker_row;

/* False if the file is not a worker's, and on an error. */
bool creel__worker_read(creel__db *db, creel__arena *arena, creel__worker_row *worker);
void creel__worker_save_roster(creel__file *file, const creel_value *roster);
/* Steps a query whose first columns are number and entry. The entry must follow `*number`, which
 * becomes its own. False at the end, and on damage, which fails the connection. */
bool creel__journal_next(creel__db *db, sqlite3_stmt *row, int64_t *number,
                         creel__journal_entry *entry);
/* Marks what the entries have seen and claimed, and returns the highest id of a request. */
int64_t creel__journal_recall(creel__file *file, creel__seen *seen);
/* Appends entries from number `first` on, up to a size that Redis takes in a few milliseconds, and
 * returns how many. */
int64_t creel__journal_read(creel__file *file, int64_t first, creel__buffer *out);

#endif

/* archive.h: the WARC files that a crawl writes, kept in step with its crawl file.
 *
 * Records are appended in the transaction of their outcome, and synced before it commits with the
 * file's new size. So whatever lies past that size belongs to no outcome, and can be cut off.
 * A run writes only files of its own. Failures are recorded on the connection. */
#ifndef CREEL_STORAGE_WARC_ARCHIVE_H
#define CREEL_STORAGE_WARC_ARCHIVE_H

#include "http/exchange.h"
#include "http/secrets.h"

typedef struct creel__archive creel__archive;
struct creel__db;

/* What it points to outlives the archive. */
typedef struct creel__archive_options {
    const char *folder; /* NULL for no archive */
    int64_t file_bytes;
    const creel__secrets *secrets;
    bool (*is_secret_header)(creel__span name);
    bool keeps_secrets; /* the records are not masked; the crawl file's rows still are */
    bool has_assets;    /* a URL may be fetched both as an asset and as a page */
} creel__archive_options;

typedef struct creel__archive_run {
    const char *spider;
    int64_t pass, run;
    bool expects_other_files; /* in the folder: the crawl is shared, or has run before */
} creel__archive_run;

/* archive.c */
/* In the transaction that starts a run: repairs and checks what earlier runs wrote. Gives NULL if
 * this run writes no archive, and on a failure. */
creel__archive *creel__archive_open(struct creel__db *db, const creel__archive_options *options,
                                    const creel__archive_run *run);
/* Makes the exchange's records. Any thread may call it. */
void creel__archive_pack(const creel__archive *archive, creel__exchange *exchange);
void creel__archive_add(creel__archive *archive, const creel__exchange *exchange);
/* These two accept NULL. The first comes just before each commit. */
void creel__archive_sync(creel__archive *archive);
void creel__archive_close(creel__archive *archive);

/* recovery.c */
/* The name of a run's file with that number, from 1, and the key of its row in creel_warc_files. */
const char *creel__archive_file_name(creel__arena *arena, const char *prefix, int number);
int64_t creel__archive_file_key(const char *name);
/* Removes what the last run that archived wrote and did not commit. `moved_to` is a second folder
 * to look in, or NULL. */
void creel__archive_cut(struct creel__db *db, const char *moved_to);
/* Fails unless the files of this pass, and all those in `folder`, are whole. One that is found in
 * `folder` is known there from now on. */
void creel__archive_check(struct creel__db *db, const char *folder, int64_t pass);
/* Fails unless the file holds at least `size` bytes. */
bool creel__archive_check_file(struct creel__db *db, const char *path, int64_t size);
/* Forgets the records of passes before `pass`, but for those that later revisits refer to. */
void creel__archive_prune(struct creel__db *db, int64_t pass);

#endif

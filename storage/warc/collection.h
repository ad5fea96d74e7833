/* collection.h: the WARC files that a path stands for: one file, a folder's, or a WACZ's.
 *
 * Any thread may read from a collection. It holds no file open between reads. */
#ifndef CREEL_STORAGE_WARC_COLLECTION_H
#define CREEL_STORAGE_WARC_COLLECTION_H

#include "storage/warc/records.h"

typedef struct creel__collection creel__collection;

/* Checks that each file is a WARC. On NULL, `*error` is in the arena. */
creel__collection *creel__collection_open(const char *path, creel__arena *arena,
                                          const char **error);
void creel__collection_free(creel__collection *self);
/* The files are numbered in the order of their names. */
size_t creel__collection_count(const creel__collection *self);
/* It changes when a file is added, removed or written to. */
int64_t creel__collection_version(const creel__collection *self);
/* Words for a message, such as "a.warc.gz, offset 120". */
const char *creel__collection_where(const creel__collection *self, size_t number, int64_t offset,
                                    creel__arena *arena);
/* Sets up zeroed `records` to read a file. Returns NULL or an error; close them in either case. */
const char *creel__collection_read(creel__collection *self, size_t number, creel__records *records,
                                   creel__arena *arena);
void creel__collection_close(creel__records *records);
/* Once a file has been read: a warning about damage that its records do not show, or NULL. */
const char *creel__collection_warning(const creel__collection *self, size_t file);

#endif

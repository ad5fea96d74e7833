/* merging.h: a merge from the inside. */
#ifndef CREEL_STORAGE_MERGE_MERGING_H
#define CREEL_STORAGE_MERGE_MERGING_H

#include "storage/file/journal.h"

/* A worker's file, read at one moment. */
typedef struct creel__part {
    creel__db db;
    creel__worker_row worker;
    const char *spider;
    int64_t roots_digest;
} creel__part;

typedef struct creel__merging {
    creel__arena *arena;
    CREEL__ARRAY(creel__part) parts; /* by their workers' ids */
    creel__file *file;
    const char *error;
} creel__merging;

/* merge_rows.c: fills the new file's requests, items and counters, and each part's digest. */
void creel__merge_rows(creel__merging *merging);

#endif

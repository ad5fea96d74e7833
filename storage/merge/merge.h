/* merge.h: joins the workers' files of a shared crawl into an ordinary crawl file. */
#ifndef CREEL_STORAGE_MERGE_MERGE_H
#define CREEL_STORAGE_MERGE_MERGE_H

#include "base/memory.h"

typedef struct creel__merge_report {
    const char *error;
    int64_t pending, done, failed, skipped, items;
    const char **absent_workers; /* that the files know of; ends with NULL */
    bool finished;
    bool unchanged; /* the file already held all that the workers' do */
} creel__merge_report;

/* `parts` ends with NULL. The result is the same in any order. The report lives in the arena. */
bool creel__merge(creel__arena *arena, const char *path, const char *const *parts,
                  creel__merge_report *report);

#endif

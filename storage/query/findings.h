/* findings.h: the reasons not to trust the latest pass's data, and so the run's exit status.
 *
 * They are worked out from the file alone, so a kill changes none, and a finished crawl can be
 * judged again. The run that stops stores them, and creel__reader_summary reads those. */
#ifndef CREEL_STORAGE_QUERY_FINDINGS_H
#define CREEL_STORAGE_QUERY_FINDINGS_H

#include "storage/query/reader.h"

typedef struct creel__fill_rule {
    const char *field; /* FIELD or TABLE.FIELD */
    double percent;
} creel__fill_rule;

typedef struct creel__expectations {
    int64_t min_items, max_failed;
    const creel__fill_rule *min_fill;
    size_t min_fill_count;
    bool finished;          /* the pass is */
    bool at_limit;          /* or else a limit, and not the spider, has stopped it */
    bool done_elsewhere;    /* another worker of a shared crawl has had a request succeed */
    const char *stalled_by; /* why the run was stopped, if that was again, and it did nothing */
} creel__expectations;

struct creel__db;
struct creel__traps;

/* `traps` has seen every URL of the pass; with NULL they are read again. */
creel__findings creel__findings_make(struct creel__db *db, creel__arena *arena,
                                     const creel__expectations *expected,
                                     const struct creel__traps *traps);
/* The same for a reader. False if the file could not be read. */
bool creel__reader_review(creel__reader *reader, creel__arena *arena,
                          const creel__expectations *expected, creel__findings *findings);
/* The messages of those that fail the run, as one; NULL if none does. */
const char *creel__verdict(creel__arena *arena, creel__findings findings);

/* The rest is shared by findings.c and shortfalls.c. */

typedef struct creel__review {
    struct creel__db *db;
    creel__arena *arena;
    const creel__expectations *expected;
    int64_t pass, first_request, done, failed, skipped, items;
    bool is_worker;
    CREEL__ARRAY(creel__finding) found;
} creel__review;

CREEL_PRINTF(4, 5)
void creel__review_add(creel__review *review, const char *kind, bool fails, const char *format,
                       ...);
/* Rows and fields that fall short of `min_fill`, or of the pass before. */
void creel__review_fills(creel__review *review);

#endif

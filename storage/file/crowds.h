/* crowds.h: many requests that end at one page, as when a login has expired or a site blocks us.
 *
 * Each such request gets a row in creel_spares, which holds what `creel retry` needs to send it
 * again. All other requests that succeed leave nothing of the kind behind. */
#ifndef CREEL_STORAGE_FILE_CROWDS_H
#define CREEL_STORAGE_FILE_CROWDS_H

#include "engine/commit/outcome.h"
#include "storage/file/db.h"

/* Zeroed, it is ready. Its memory is bounded, whatever the size of the crawl. */
typedef struct creel__crowds {
    struct creel__crowd_slot *slots;
    unsigned warnings;
} creel__crowds;

/* The latest pass's crowds that are worth a word: the columns are crowd, redirected, pages and
 * first. It needs the function that creel__crowds_add_function gives a connection. */
#define CREEL__CROWDS                                                                      \
    "SELECT crowd, redirected, count(*) AS pages, min(request) AS first FROM creel_spares" \
    " WHERE request >= (SELECT max(first_request) FROM creel_tallies) GROUP BY crowd"      \
    " HAVING creel_is_crowd(redirected, pages,"                                            \
    " (SELECT done + skipped FROM creel_tallies ORDER BY pass DESC LIMIT 1))"
void creel__crowds_add_function(creel__db *db);

/* Notes a request that has just been settled, as one of `total` in the pass so far. */
void creel__crowds_note(creel__crowds *crowds, creel__db *db, const creel__outcome *outcome,
                        int64_t total);
/* For a pass that is finished: deletes the spares that turned out to be in no crowd. Those that
 * ended at a login page stay, since even one of them is unreachable rather than gone. */
void creel__crowds_trim(creel__db *db);
void creel__crowds_free(creel__crowds *crowds);

#endif

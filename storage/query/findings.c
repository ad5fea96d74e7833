#include "storage/query/findings.h"

#include "base/plural.h"
#include "base/stored_errors.h"
#include "storage/file/crowds.h"
#include "storage/query/connection.h"
#include "storage/query/traps.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* Fewer failures than this could be chance, unless they are the spider's own. */
    TELLING_FAILURES = 5,
    MOST_OF_A_KIND = 8
};

#define SPIDERS_FAULT "code IN ('failed', 'misuse', 'crash')"

void creel__review_add(creel__review *review, const char *kind, bool fails, const char *format, ...)
{
    size_t alike = 0;
    va_list args;

    for (size_t i = 0; i < review->found.count; i++)
        alike += strcmp(review->found.list[i].kind, kind) == 0;
    if (alike >= MOST_OF_A_KIND)
        return;
    va_start(args, format);
    *CREEL__APPEND(review->arena, review->found) =
        (creel__finding){kind, creel__arena_vprintf(review->arena, format, args), fails};
    va_end(args);
}

static void read_totals(creel__review *review)
{
    int64_t *const counts[] = {&review->pass,   &review->first_request, &review->done,
                               &review->failed, &review->skipped,       &review->items};
    creel__db *db = review->db;
    sqlite3_stmt *row =
        CREEL__PLAIN_SQL(db, "SELECT pass, first_request, done, failed, skipped,"
                             " items FROM creel_tallies ORDER BY pass DESC LIMIT 1");

    while (creel__db_row(db, row))
        for (size_t i = 0; i < CREEL__COUNT(counts); i++)
            *counts[i] = sqlite3_column_int64(row, (int)i);
    review->is_worker =
        creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT count(*) FROM creel_worker"));
}

/* Returns whether nothing at all succeeded, which leaves little else to say. */
static bool check_for_nothing(creel__review *review)
{
    const creel__expectations *expected = review->expected;
    creel__db *db = review->db;

    if (review->done || review->items || expected->done_elsewhere)
        return false;
    if (expected->finished && review->failed + review->skipped) {
        bool fetched =
            review->failed &&
            !creel__db_int(db,
                           CREEL__PLAIN_SQL(db, "SELECT 1 FROM creel_shelf CROSS JOIN creel_settled"
                                                " USING (request) WHERE NOT " SPIDERS_FAULT));

        creel__review_add(review, "nothing", true, "%s",
                          fetched          ? "every page failed"
                          : review->failed ? "no start URL could be fetched"
                                           : "no start URL could be fetched: all were left out");
    } else if (expected->at_limit && !review->is_worker) {
        creel__review_add(review, "nothing", true,
                          "it reached its limit before any request had succeeded");
    }
    return review->found.count;
}

static void check_counts(creel__review *review)
{
    const creel__expectations *expected = review->expected;

    if (review->items < expected->min_items)
        creel__review_add(review, "min_items", true,
                          "%" PRId64 " %s stored, but min_items is %" PRId64, review->items,
                          review->items == 1 ? "item was" : "items were", expected->min_items);
    if (review->failed > expected->max_failed)
        creel__review_add(review, "max_failed", true,
                          "%" PRId64 " request%s failed, but max_failed is %" PRId64,
                          review->failed, creel__plural(review->failed), expected->max_failed);
}

/* One failure of all tells only when the whole pass is in this file. */
static int enough_to_judge(const creel__review *review)
{
    return review->expected->finished && !review->is_worker ? 1 : TELLING_FAILURES;
}

/* A request with an errback is expected to fail at times, unless it is the callback that fails. */
static void check_callbacks(creel__review *review)
{
    creel__db *db = review->db;
    sqlite3_stmt *row = CREEL__SQL(
        db,
        "WITH blamed AS (SELECT request FROM creel_problems p JOIN creel_shelf USING (request)"
        " JOIN creel_settled s USING (request)"
        " WHERE pass = ?1 AND level = 'error' AND source = callback AND message = s.error),"
        " failures AS (SELECT callback, count(*) AS pages, min(request) AS first, error,"
        " sum(code = 'crash' OR request IN blamed) AS own, sum(errback IS NULL) AS unhandled"
        " FROM creel_shelf CROSS JOIN creel_settled USING (request) GROUP BY callback)"
        " SELECT f.callback, pages, own, url, error FROM failures f JOIN creel_found ON id = first"
        " WHERE f.callback != '' AND (own >= ?2 OR unhandled >= ?3) AND NOT EXISTS"
        " (SELECT 1 FROM creel_found o CROSS JOIN creel_settled ON request = o.id"
        " WHERE o.id >= ?4 AND o.callback = f.callback AND state = 1)",
        sql_int(review->pass), sql_int(enough_to_judge(review)), sql_int(TELLING_FAILURES),
        sql_int(review->first_request));

    while (creel__db_row(db, row)) {
        int64_t pages = sqlite3_column_int64(row, 1);

        creel__review_add(review, "callback", true, "%s \"%s\" %s (%" PRId64 "), such as %s: %s",
                          sqlite3_column_int64(row, 2) ? "the callback" : "the requests for",
                          creel__column_text(row, 0),
                          sqlite3_column_int64(row, 2) ? "failed on all of its pages"
                                                       : "all failed",
                          pages, creel__column_text(row, 3), creel__column_bytes(row, 4).data);
    }
}

/* A few 404s are broken links, but a site that refuses all that lies behind the start pages has
 * given none of its data. A stray refusal or two among more pages that succeeded says no such
 * thing. */
static void check_refusals(creel__review *review)
{
    int64_t enough = review->done < TELLING_FAILURES ? review->done : TELLING_FAILURES;
    creel__db *db = review->db;
    sqlite3_stmt *row = CREEL__SQL(
        db,
        "WITH refusals AS (SELECT callback, count(*) AS pages, min(request) AS first, status"
        " FROM creel_shelf CROSS JOIN creel_settled USING (request) WHERE code = 'http'"
        " AND status IN (401, 403, 429) AND errback IS NULL AND depth > 0 GROUP BY callback)"
        " SELECT r.callback, pages, url, r.status FROM refusals r JOIN creel_found ON id = first"
        " WHERE r.callback != '' AND pages >= max(?1, ?3) AND NOT EXISTS"
        " (SELECT 1 FROM creel_found o CROSS JOIN creel_settled ON request = o.id"
        " WHERE o.id >= ?2 AND o.callback = r.callback AND o.depth > 0 AND state = 1)",
        sql_int(enough_to_judge(review)), sql_int(review->first_request), sql_int(enough));

    while (creel__db_row(db, row)) {
        int status = sqlite3_column_int(row, 3);

        creel__review_add(review, "refused", true,
                          "no link that was followed for \"%s\" succeeded, and the site refused "
                          "%" PRId64 ", such as %s: HTTP %d; %s, and then run `creel retry`",
                          creel__column_text(row, 0), (int64_t)sqlite3_column_int64(row, 1),
                          creel__column_text(row, 2), status,
                          status == 429 ? "set a delay" : "check the login, token or headers");
    }
}

static void check_session(creel__review *review)
{
    creel__db *db = review->db;
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT pages, url FROM (SELECT count(*) AS pages, min(request) AS first"
            " FROM creel_shelf CROSS JOIN creel_settled USING (request)"
            " WHERE error GLOB '" CREEL__SESSION_ENDED "*') JOIN creel_found ON id = first");

    while (creel__db_row(db, row))
        creel__review_add(review, "session", true,
                          "logging in again did not help some pages (%" PRId64 "), such as %s; "
                          "`deny` any link that logs out or that this user may not see, or else "
                          "run `creel retry` and repeat the command",
                          (int64_t)sqlite3_column_int64(row, 0), creel__column_text(row, 1));
}

/* Hooks run again in the next run, but background work does not. */
static void check_tasks(creel__review *review)
{
    creel__db *db = review->db;
    sqlite3_stmt *row = CREEL__SQL(
        db,
        "SELECT source, message, min(id) FROM creel_problems WHERE pass = ? AND level = 'error'"
        " AND request IS NULL AND item IS NULL AND code != 'cancelled' AND source NOT NULL"
        " AND (source = 'background work' OR at_ms >= (SELECT max(started_ms) FROM creel_run_log))"
        " GROUP BY source",
        sql_int(review->pass));

    while (creel__db_row(db, row))
        creel__review_add(review, "hook", true, "\"%s\" failed outside any page: %s",
                          creel__column_text(row, 0), creel__column_bytes(row, 1).data);
}

static void check_stages(creel__review *review)
{
    creel__db *db = review->db;
    sqlite3_stmt *row =
        CREEL__SQL(db,
                   "SELECT source, message, count(*), min(id) FROM creel_problems WHERE pass = ?"
                   " AND level = 'error' AND item NOT NULL GROUP BY source",
                   sql_int(review->pass));

    while (creel__db_row(db, row)) {
        int64_t lost = sqlite3_column_int64(row, 2);

        if (lost > review->items)
            creel__review_add(review, "stage", !review->items,
                              "the stage \"%s\" failed on %s items (%" PRId64 "), such as with: %s",
                              creel__column_bytes(row, 0).data, review->items ? "most" : "all",
                              lost, creel__column_bytes(row, 1).data);
    }
}

static void check_crowds(creel__review *review)
{
    creel__db *db = review->db;

    creel__crowds_add_function(db);

    sqlite3_stmt *row =
        CREEL__PLAIN_SQL(db, "SELECT redirected, pages, crowd, url FROM (" CREEL__CROWDS
                             ") JOIN creel_found ON id = first ORDER BY pages DESC");
    while (creel__db_row(db, row)) {
        int64_t pages = sqlite3_column_int64(row, 1);

        if (sqlite3_column_int(row, 0))
            creel__review_add(review, "redirected", false,
                              "%" PRId64 " pages were redirected to %s, such as %s; if a login had "
                              "expired, `creel retry` queues them again",
                              pages, creel__column_text(row, 2), creel__column_text(row, 3));
        else
            creel__review_add(review, "identical", false,
                              "%" PRId64 " pages had one identical body, such as %s; if it is a "
                              "login, error or block page, `creel retry` queues them again",
                              pages, creel__column_text(row, 3));
    }
}

static void check_traps(creel__review *review, const creel__traps *traps)
{
    creel__traps *own = traps ? NULL : creel__traps_new();
    creel__db *db = review->db;
    sqlite3_stmt *row = own ? CREEL__SQL(db, "SELECT url, depth FROM creel_found WHERE id >= ?",
                                         sql_int(review->first_request))
                            : NULL;

    while (own && creel__db_row(db, row))
        creel__traps_note(own, creel__column_bytes(row, 0).data,
                          (uint32_t)sqlite3_column_int64(row, 1));

    const char *trap = creel__traps_describe(own ? own : traps, review->arena);
    if (trap)
        creel__review_add(review, "trap", false, "%s", trap);
    free(own);
}

creel__findings creel__findings_make(creel__db *db, creel__arena *arena,
                                     const creel__expectations *expected, const creel__traps *traps)
{
    creel__review review = {.db = db, .arena = arena, .expected = expected};

    read_totals(&review);
    if (expected->stalled_by)
        creel__review_add(&review, "stalled", true,
                          "this run fetched nothing, since the pass was stopped again (%s); %s",
                          expected->stalled_by,
                          expected->at_limit ? "raise that limit to carry on, or use --again -s "
                                               "limit_ends_pass=true to begin a new pass each time"
                                             : "change what stops it, or start over with --fresh");
    if (!check_for_nothing(&review)) {
        check_counts(&review);
        check_session(&review);

        size_t before = review.found.count;

        check_callbacks(&review);
        if (review.found.count == before)
            check_refusals(&review);
        if (!review.found.count && review.failed >= TELLING_FAILURES && review.failed > review.done)
            creel__review_add(&review, "failures", false,
                              "most requests failed (%" PRId64 " of %" PRId64
                              "); max_failed can make that an error",
                              review.failed, review.failed + review.done);
        check_tasks(&review);
        check_stages(&review);
        creel__review_fills(&review);
        check_crowds(&review);
        check_traps(&review, traps);
    }
    return (creel__findings){review.found.list, review.found.count};
}

bool creel__reader_review(creel__reader *reader, creel__arena *arena,
                          const creel__expectations *expected, creel__findings *findings)
{
    *findings = creel__findings_make(creel__reader_begin(reader), arena, expected, NULL);
    return creel__reader_end(reader);
}

const char *creel__verdict(creel__arena *arena, creel__findings findings)
{
    const char *verdict = NULL;

    for (size_t i = 0; i < findings.count; i++) {
        const char *message = findings.list[i].message;

        if (findings.list[i].fails)
            verdict =
                verdict ? creel__arena_printf(arena, "%s; and %s", verdict, message) : message;
    }
    return verdict;
}

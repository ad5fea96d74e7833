#include "storage/file/rate.h"

#include <math.h>

#define SPACE "'pass/rate'"
#define SETTLED "(SELECT done + failed + skipped FROM creel_tallies ORDER BY pass DESC LIMIT 1)"

enum {
    WINDOW_SECONDS = 10
};

void creel__rate_mark(creel__db *db, int64_t now_ms)
{
    int64_t second = now_ms / 1000;

    CREEL__RUN(db, "DELETE FROM creel_keys WHERE space = " SPACE " AND key + 0 NOT BETWEEN ? AND ?",
               sql_int(second - WINDOW_SECONDS), sql_int(second));
    CREEL__RUN(db, "REPLACE INTO creel_keys VALUES (" SPACE ", ?, " SETTLED ")", sql_int(second));
}

/* Negative if there is no mark from then on. */
static int64_t settled_since(creel__db *db, int64_t from_ms)
{
    return creel__db_int(db, CREEL__SQL(db,
                                        "SELECT coalesce((SELECT max(" SETTLED " - value, 0)"
                                        " FROM creel_keys WHERE space = " SPACE
                                        " AND key + 0 >= ? ORDER BY key + 0), -1)",
                                        sql_int(from_ms / 1000)));
}

double creel__rate_read(creel__db *db, int64_t now_ms)
{
    int64_t started_ms = creel__db_int(
        db, CREEL__PLAIN_SQL(db, "SELECT started_ms FROM creel_run_log ORDER BY id DESC LIMIT 1"));
    int64_t window_ms = (now_ms / 1000 - WINDOW_SECONDS) * 1000;
    int64_t from_ms = started_ms > window_ms ? started_ms : window_ms;

    if (settled_since(db, started_ms) < 0)
        return -1;
    return fmax((double)settled_since(db, from_ms), 0) * 1000 / fmax((double)(now_ms - from_ms), 1);
}

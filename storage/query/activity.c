/* activity.c: requests are found in the order of their ids but settle in any order, so a bit for
 * each says whether it has been counted, and only blocks of ids with some left are read again. */
#include "storage/query/activity.h"

#include "base/clock.h"
#include "engine/commit/outcome.h"
#include "storage/file/lock.h"
#include "storage/file/timeline.h"
#include "storage/query/connection.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    BLOCK_IDS = 1024,
    STATUS_LIMIT = 1000,
    HOSTS_SHOWN = 50,
    PROBLEMS_SHOWN = 5,
    /* The latest moments are not committed yet, and would read as a stall. */
    UNCOMMITTED_MS = 1000
};

typedef struct block {
    int64_t first;
    int64_t found, counted;
    uint8_t is_counted[BLOCK_IDS / 8];
} block;

typedef struct host {
    const char *name;
    int64_t found, settled[CREEL__SKIPPED + 1];
    int64_t timed;
    double latency_us, bytes;
    size_t rank; /* among the largest, from 1; or 0 */
} host;

struct creel__activity {
    creel__arena arena;
    int64_t pass, run_started_ms; /* what the counts belong to */
    bool run_is_over;             /* so whoever holds the file now is not that run */
    int64_t last_found, counted, failed;
    CREEL__ARRAY(block) blocks;
    size_t next_block;
    creel__table hosts;
    host *largest[HOSTS_SHOWN]; /* in order, so that a report need not look at every host */
    size_t largest_count;
    int64_t statuses[STATUS_LIMIT];
    creel__timeline timeline;
};

typedef struct totals {
    int64_t pass, first_request, settled, failed, run_started_ms, stopped_ms;
} totals;

creel__activity *creel__activity_new(void)
{
    return creel__calloc(sizeof(creel__activity));
}

static void forget(creel__activity *activity)
{
    creel__timeline_clear(&activity->timeline);
    creel__table_clear(&activity->hosts, NULL);
    creel__arena_clear(&activity->arena);
    *activity = (creel__activity){0};
}

void creel__activity_free(creel__activity *activity)
{
    if (activity)
        forget(activity);
    free(activity);
}

static totals read_totals(creel__db *db)
{
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT t.pass, first_request, done + failed + skipped, failed, started_ms, stopped_ms"
            " FROM creel_tallies t LEFT JOIN creel_run_log r ON r.pass = t.pass"
            " ORDER BY t.pass DESC, r.id DESC LIMIT 1");
    totals now = {0};

    if (creel__db_row(db, row))
        now = (totals){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                       sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3),
                       sqlite3_column_int64(row, 4), sqlite3_column_int64(row, 5)};
    sqlite3_reset(row);
    return now;
}

static void start_over(creel__activity *activity, creel__db *db, const totals *now)
{
    sqlite3_stmt *row = CREEL__SQL(
        db, "SELECT started_ms FROM creel_run_log WHERE pass = ? ORDER BY 1", sql_int(now->pass));

    forget(activity);
    activity->pass = now->pass;
    activity->run_started_ms = now->run_started_ms;
    activity->last_found = now->first_request - 1;
    while (creel__db_row(db, row))
        creel__timeline_add_run(&activity->timeline, sqlite3_column_int64(row, 0));
}

static host *host_in(creel__activity *activity, sqlite3_stmt *row, int column)
{
    creel__span name = creel__column_bytes(row, column);
    creel__table_entry *entry = creel__table_put(&activity->hosts, name.data, name.len);

    if (!entry->value) {
        host *added = creel__arena_zalloc(&activity->arena, sizeof *added);

        added->name = entry->key;
        entry->value = added;
    }
    return entry->value;
}

static bool ranks_before(const host *one, const host *other)
{
    return one->found != other->found ? one->found > other->found
                                      : strcmp(one->name, other->name) < 0;
}

static void count_found(creel__activity *activity, host *its)
{
    host **largest = activity->largest;

    its->found++;
    if (!its->rank && activity->largest_count < HOSTS_SHOWN) {
        its->rank = ++activity->largest_count;
    } else if (!its->rank) {
        if (!ranks_before(its, largest[HOSTS_SHOWN - 1]))
            return;
        largest[HOSTS_SHOWN - 1]->rank = 0;
        its->rank = HOSTS_SHOWN;
    }
    for (; its->rank > 1 && ranks_before(its, largest[its->rank - 2]); its->rank--) {
        largest[its->rank - 1] = largest[its->rank - 2];
        largest[its->rank - 1]->rank++;
    }
    largest[its->rank - 1] = its;
}

/* False when there were no more. */
static bool read_found(creel__activity *activity, creel__db *db)
{
    int64_t before = activity->last_found;
    sqlite3_stmt *row =
        CREEL__SQL(db, "SELECT id, host FROM creel_found WHERE id > ? ORDER BY id LIMIT ?",
                   sql_int(before), sql_int(BLOCK_IDS));

    while (creel__db_row(db, row)) {
        int64_t id = activity->last_found = sqlite3_column_int64(row, 0);
        size_t count = activity->blocks.count;

        if (!count || id - activity->blocks.list[count - 1].first >= BLOCK_IDS)
            *CREEL__APPEND(&activity->arena, activity->blocks) = (block){.first = id};
        activity->blocks.list[activity->blocks.count - 1].found++;
        count_found(activity, host_in(activity, row, 1));
    }
    return activity->last_found != before;
}

static void count_request(creel__activity *activity, sqlite3_stmt *row)
{
    int state = sqlite3_column_int(row, 1), status = sqlite3_column_int(row, 2);
    int64_t latency_us = sqlite3_column_int64(row, 4);
    host *its = host_in(activity, row, 6);

    activity->counted++;
    activity->failed += state == CREEL__FAILED;
    its->settled[state]++;
    its->timed += latency_us > 0;
    its->latency_us += (double)latency_us;
    its->bytes += sqlite3_column_double(row, 5);
    if (status > 0 && status < STATUS_LIMIT)
        activity->statuses[status]++;
    creel__timeline_add(&activity->timeline, sqlite3_column_int64(row, 3), latency_us,
                        state == CREEL__FAILED);
}

#define SETTLED_IN_BLOCK " WHERE request BETWEEN ?1 AND ?1 + ?2 - 1 AND state BETWEEN 1 AND 3"

static void read_settled(creel__activity *activity, creel__db *db, block *ids)
{
    creel_value first = sql_int(ids->first), size = sql_int(BLOCK_IDS);

    /* Counting is several times cheaper than reading the rows again. */
    if (ids->counted == ids->found ||
        (ids->counted &&
         ids->counted ==
             creel__db_int(db, CREEL__SQL(db, "SELECT count(*) FROM creel_settled" SETTLED_IN_BLOCK,
                                          first, size))))
        return;

    sqlite3_stmt *row =
        CREEL__SQL(db,
                   "SELECT request - ?1, state, status, at_ms, latency_us, size, host"
                   " FROM creel_settled CROSS JOIN creel_found ON id = request" SETTLED_IN_BLOCK,
                   first, size);
    while (creel__db_row(db, row)) {
        int index = sqlite3_column_int(row, 0);

        if (ids->is_counted[index / 8] >> index % 8 & 1)
            continue;
        ids->is_counted[index / 8] |= (uint8_t)(1 << index % 8);
        ids->counted++;
        count_request(activity, row);
    }
}

/* False if time ran out. The next call then goes on from the same block. */
static bool catch_up(creel__activity *activity, creel__db *db, int64_t settled, double deadline)
{
    while (read_found(activity, db))
        if (creel__now() > deadline)
            return false;
    for (size_t i = 0; i < activity->blocks.count && activity->counted < settled; i++) {
        size_t at = activity->next_block++ % activity->blocks.count;

        read_settled(activity, db, &activity->blocks.list[at]);
        if (creel__now() > deadline)
            return activity->counted >= settled;
    }
    return true;
}

static void report_statuses(const creel__activity *activity, creel_value *list)
{
    for (int status = 0; status < STATUS_LIMIT; status++) {
        if (!activity->statuses[status])
            continue;

        creel_value *entry = creel_value_set_map(list, NULL);
        creel_value_set_int(entry, "status", status);
        creel_value_set_int(entry, "count", activity->statuses[status]);
    }
}

static void report_hosts(const creel__activity *activity, creel_value *list)
{
    for (size_t i = 0; i < activity->largest_count; i++) {
        const host *its = activity->largest[i];
        creel_value *entry = creel_value_set_map(list, NULL);

        creel_value_set_text(entry, "name", its->name);
        creel_value_set_int(entry, "found", its->found);
        creel_value_set_int(entry, "done", its->settled[CREEL__DONE]);
        creel_value_set_int(entry, "failed", its->settled[CREEL__FAILED]);
        creel_value_set_int(entry, "skipped", its->settled[CREEL__SKIPPED]);
        creel_value_set_real(entry, "bytes", its->bytes);
        if (its->timed)
            creel_value_set_real(entry, "latency", its->latency_us / 1e6 / (double)its->timed);
    }
}

static void report_problems(creel__db *db, int64_t pass, creel_value *list)
{
    sqlite3_stmt *row =
        CREEL__SQL(db,
                   "SELECT at, level, source, substr(message, 1, 400) AS message,"
                   " substr(url, 1, 400) AS url FROM creel_errors WHERE pass = ?1 AND"
                   " id > (SELECT max(id) FROM creel_problems) - ?2 ORDER BY id DESC",
                   sql_int(pass), sql_int(PROBLEMS_SHOWN));

    while (creel__db_row(db, row)) {
        creel_value *entry = creel_value_set_map(list, NULL);

        for (int i = 0; i < sqlite3_column_count(row); i++)
            creel_value_set_text(entry, sqlite3_column_name(row, i), creel__column_text(row, i));
    }
}

static void report_passes(creel__db *db, creel_value *list)
{
    sqlite3_stmt *row = CREEL__PLAIN_SQL(db, "SELECT pass FROM creel_tallies ORDER BY pass");

    while (creel__db_row(db, row))
        creel_value_set_int(list, NULL, sqlite3_column_int64(row, 0));
}

bool creel__activity_report(creel__activity *activity, creel__reader *reader, double seconds,
                            bool running, creel_value *report)
{
    creel__db *db = creel__reader_begin(reader);
    totals now = read_totals(db);

    /* A request that was counted changes only when failures are queued again, between runs. */
    if (now.pass != activity->pass || now.run_started_ms != activity->run_started_ms ||
        now.failed < activity->failed)
        start_over(activity, db, &now);

    bool complete = catch_up(activity, db, now.settled, creel__now() + seconds);
    report_problems(db, now.pass, creel_value_set_list(report, "problems"));
    report_passes(db, creel_value_set_list(report, "passes"));
    if (!creel__reader_end(reader))
        return false;

    /* A time before this run began would stretch the run before it over the gap between them. */
    int64_t reached_ms = creel__wall_ms() - UNCOMMITTED_MS;
    activity->run_is_over |= !running || now.stopped_ms;
    if (complete && !activity->run_is_over && reached_ms >= now.run_started_ms)
        creel__timeline_reach(&activity->timeline, reached_ms);
    if (complete)
        creel__timeline_smooth(&activity->timeline);
    creel_value_set_bool(report, "partial", !complete);
    creel_value_set_int(report, "counted", activity->counted);
    creel__timeline_report(&activity->timeline, report);
    report_statuses(activity, creel_value_set_list(report, "statuses"));
    report_hosts(activity, creel_value_set_list(report, "hosts"));
    creel_value_set_int(report, "host_count", (int64_t)activity->hosts.count);
    return true;
}

const char *creel__file_stamp(creel__arena *arena, const char *path)
{
    static const char *const suffixes[] = {"", "-wal"};
    creel__buffer stamp = {0};

    creel__buffer_add_text(&stamp, creel__lock_is_held(path) ? "held" : "free");
    for (size_t i = 0; i < CREEL__COUNT(suffixes); i++) {
        char *side = creel__side_path(path, suffixes[i]);
        struct stat status;

        /* An empty log comes and goes with readers. */
        if (stat(side, &status) == 0 && status.st_size)
            creel__buffer_printf(&stamp, " %ju %jd %jd.%ld", (uintmax_t)status.st_ino,
                                 (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
                                 status.st_mtim.tv_nsec);
        free(side);
    }
    return creel__buffer_move(&stamp, arena);
}

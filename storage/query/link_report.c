/* link_report.c: joins each link to the answer for its URL, and to the anchors of its page.
 *
 * The join is on canonical URLs, because the crawl fetched only one spelling of each. */
#include "storage/query/link_report.h"

#include "storage/query/connection.h"
#include "text/url.h"

#define LATEST_PASS "(SELECT max(pass) FROM creel_tallies)"

static void give_text(sqlite3_context *context, creel__buffer *text)
{
    sqlite3_result_text64(context, creel__buffer_text(text), text->len, SQLITE_TRANSIENT,
                          SQLITE_UTF8);
    creel__buffer_free(text);
}

/* NULL for what is no URL. A login is left out, as the file leaves it out of a request's URL. */
static void link_key(sqlite3_context *context, int count, sqlite3_value **values)
{
    const char *text = (const char *)sqlite3_value_text(values[0]);
    creel__arena arena = {0};
    creel__buffer key = {0};
    creel__url url;

    if (text && creel__url_resolve(&arena, NULL, creel__span_of(text), NULL, &url) &&
        creel__url_split(creel__arena_printf(&arena, "http%s://%s", url.secure ? "s" : "",
                                             url.text + url.host_start),
                         &url)) {
        creel__url_canonical(&key, &url);
        give_text(context, &key);
    }
    creel__arena_clear(&arena);
}

static void unescaped(sqlite3_context *context, int count, sqlite3_value **values)
{
    creel__buffer text = {0};

    creel__url_unescape(&text, creel__span_of((const char *)sqlite3_value_text(values[0])), false);
    give_text(context, &text);
}

/* A later insert replaces an earlier. So GET overrules HEAD, and a URL's own request overrules one
 * that was redirected to it, after which the crawl would not have queued it. */
static const char gather_answers[] =
    "CREATE TEMP TABLE link_asked AS SELECT id, url, final_url, method, state, status, code, error,"
    " parent, link_key(final_url) AS place FROM creel_requests WHERE pass = " LATEST_PASS ";"
    "CREATE TEMP TABLE link_answers(key TEXT PRIMARY KEY, request, place, state, status, code,"
    " error) WITHOUT ROWID;"
    "REPLACE INTO link_answers SELECT key, request, place, state, status, code, error FROM ("
    " SELECT link_key(url) AS key, id AS request, *, iif(method = 'GET', 3, 1) AS rank"
    " FROM link_asked UNION ALL"
    " SELECT place, NULL, *, 2 FROM link_asked WHERE method = 'GET' AND state = 'done')"
    " WHERE key NOT NULL ORDER BY rank;"
    "CREATE TEMP TABLE link_pages(place TEXT PRIMARY KEY, crawled) WITHOUT ROWID;"
    "CREATE TEMP TABLE link_anchors(place TEXT, name TEXT, PRIMARY KEY(place, name)) WITHOUT ROWID;"
    "CREATE TEMP TABLE link_targets(url TEXT, anchor TEXT, PRIMARY KEY(url, anchor)) WITHOUT ROWID;"
    "INSERT OR IGNORE INTO link_targets SELECT url, '' FROM link_asked WHERE parent IS NULL;"
    "CREATE TEMP TABLE link_verdicts(url TEXT PRIMARY KEY, place, result, cause, status)"
    " WITHOUT ROWID;"
    "CREATE TEMP TABLE link_faults(url TEXT, anchor TEXT, shown, result, cause, status,"
    " PRIMARY KEY(url, anchor)) WITHOUT ROWID;"
    "CREATE TEMP TABLE link_report(url, result, cause, status, kind, page, text);";

static const char gather_pages[] =
    "INSERT OR IGNORE INTO link_pages SELECT place, crawled"
    " FROM link_asked JOIN page ON _request = id;"
    "INSERT OR IGNORE INTO link_anchors SELECT place, name.value"
    " FROM link_asked a JOIN page ON _request = a.id, json_each(anchors) name;";

static const char gather_links[] =
    "INSERT OR IGNORE INTO link_targets SELECT url, coalesce(anchor, '') FROM link"
    " WHERE _pass = " LATEST_PASS;

/* A request fails with the code 'http' and no status when its site's robots.txt cannot be read. */
static const char judge_urls[] =
    "WITH urls AS MATERIALIZED (SELECT url, link_key(url) AS key FROM link_targets GROUP BY url),"
    " judged AS MATERIALIZED (SELECT url, u.key, request, place, state, status, code, error, CASE"
    "  WHEN u.key IS NULL THEN 'broken'"
    "  WHEN state IS NULL OR state = 'pending' OR code = 'forbidden' THEN 'unchecked'"
    "  WHEN state = 'skipped' AND error != 'already stored' THEN 'unchecked'"
    "  WHEN code = 'http' AND status IS NULL THEN 'unchecked'"
    "  WHEN status / 100 != 2 AND (instr(?1, ',all,') OR instr(?1, ',' || status || ',')"
    "   OR instr(?1, ',' || (status / 100) || 'xx,')) THEN 'ignored'"
    "  WHEN status / 100 != 2 OR (state = 'failed' AND code != 'too_large') THEN 'broken'"
    "  END AS result FROM urls u LEFT JOIN link_answers a ON a.key = u.key)"
    " INSERT INTO link_verdicts SELECT url, place, result, CASE"
    "  WHEN result IS NULL THEN (SELECT 'moved permanently to ' || to_url FROM creel_hops h"
    "   WHERE h.request = j.request AND NOT EXISTS (SELECT 1 FROM creel_hops e"
    "    WHERE e.request = h.request AND e.hop <= h.hop AND coalesce(e.status, 0) NOT IN (301, "
    "308))"
    "   ORDER BY hop DESC LIMIT 1)"
    "  WHEN key IS NULL THEN 'not a valid URL'"
    "  WHEN state IS NULL THEN 'left out by a limit, such as max_url_length'"
    "  WHEN state = 'pending' THEN 'the check stopped before it'"
    "  WHEN state = 'skipped' AND error = 'robots.txt' THEN 'robots.txt forbids it'"
    "  WHEN error IS NULL OR error = 'already stored' OR code = 'too_large' THEN 'HTTP ' || status"
    "  ELSE error END, status FROM judged j";

/* GitHub and its like put a prefix before the names in what users write, and scroll by script. */
static const char judge_anchors[] =
    "INSERT INTO link_faults SELECT url, anchor, url || '#' || anchor, 'broken',"
    " 'the page has no such anchor', status FROM link_targets CROSS JOIN link_verdicts v USING "
    "(url)"
    " WHERE result IS NULL AND anchor != '' AND place IN (SELECT place FROM link_pages)"
    " AND NOT EXISTS (SELECT 1 FROM link_anchors WHERE place = v.place AND name = anchor)"
    " AND NOT EXISTS (SELECT 1 FROM link_anchors WHERE place = v.place"
    "  AND name IN (unescaped(anchor), 'user-content-' || unescaped(anchor)));"
    "INSERT OR IGNORE INTO link_faults SELECT url, anchor, url, coalesce(result, 'moved'), cause,"
    " status FROM link_verdicts CROSS JOIN link_targets USING (url)"
    " WHERE cause NOT NULL AND result IS NOT 'ignored';"
    "INSERT INTO link_report SELECT shown, result, cause, f.status, 'link', NULL, NULL"
    " FROM link_asked a CROSS JOIN link_faults f ON f.url = a.url AND anchor = ''"
    " WHERE parent IS NULL;";

static const char find_holders[] =
    "INSERT INTO link_report SELECT shown, result, cause, f.status, min(kind),"
    " (SELECT final_url FROM creel_requests WHERE id = _request), max(text)"
    " FROM link l CROSS JOIN link_faults f ON f.url = l.url AND f.anchor = coalesce(l.anchor, '')"
    " WHERE _pass = " LATEST_PASS " AND EXISTS (SELECT 1 FROM link_faults)"
    " GROUP BY shown, _request";

static bool has_table(creel__db *db, const char *name)
{
    return creel__db_int(
        db, CREEL__SQL(db, "SELECT 1 FROM main.sqlite_schema WHERE name = ?", sql_text(name)));
}

static int64_t count_of(creel__db *db, const char *result)
{
    return creel__db_int(
        db, CREEL__SQL(db, "SELECT count(DISTINCT url) FROM link_report WHERE result = ?",
                       sql_text(result)));
}

bool creel__link_report(creel__reader *reader, const char *ignored_statuses,
                        creel__link_counts *counts)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    creel__db *db = creel__reader_begin(reader);
    creel__arena arena = {0};
    bool has_links = has_table(db, "link");

    sqlite3_create_function(db->handle, "link_key", 1, flags, NULL, link_key, NULL, NULL);
    sqlite3_create_function(db->handle, "unescaped", 1, flags, NULL, unescaped, NULL, NULL);
    creel__db_exec(db, "%s", gather_answers);
    if (has_table(db, "page"))
        creel__db_exec(db, "%s", gather_pages);
    if (has_links)
        creel__db_exec(db, "%s", gather_links);
    CREEL__RUN(
        db, judge_urls,
        sql_text(creel__arena_printf(&arena, ",%s,", ignored_statuses ? ignored_statuses : "")));
    creel__db_exec(db, "%s", judge_anchors);
    if (has_links)
        creel__db_exec(db, "%s", find_holders);
    *counts = (creel__link_counts){
        .pages = creel__db_int(
            db, CREEL__PLAIN_SQL(db, "SELECT count(*) FROM link_pages WHERE crawled")),
        .links = creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT count(*) FROM link_targets")),
        .broken = count_of(db, "broken"),
        .unchecked = count_of(db, "unchecked"),
        .moved = count_of(db, "moved")};
    creel__arena_clear(&arena);
    return creel__reader_end(reader);
}

/* index.c: keeps the search index in step with the crawl. It holds the newest copy of each URL.
 *
 * The body of a request that is done is never changed, and only pruning deletes it. So the index
 * need only remember the last body that it took, and which crawl and first pass that was in. It
 * reads in short transactions, which let a running crawl empty its log. */
#include "storage/search/index.h"

#include "base/clock.h"
#include "base/scope.h"
#include "html/document.h"
#include "storage/file/body.h"
#include "storage/search/search.h"

#include <creel/select.h>

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x43726978, /* "Crix" */
    BATCH_PAGES = 1000,
    BATCH_BYTES = 32 << 20,
    MENTION_AFTER_SECONDS = 2
};

/* The version makes an index from another Creel, which may split words differently, start over. */
static const char identity_query[] =
    "SELECT '" CREEL_VERSION " ' || id || ' ' || started_ms,"
    " (SELECT max(id) FROM creel_bodies) FROM creel_run_log ORDER BY id LIMIT 1";

static const char tables[] =
    "DROP TABLE IF EXISTS progress; DROP TABLE IF EXISTS pages; DROP TABLE IF EXISTS words;"
    "CREATE TABLE progress(identity TEXT, last_body INTEGER);"
    "CREATE TABLE pages(body INTEGER PRIMARY KEY, url TEXT UNIQUE, pass INTEGER);"
    "CREATE INDEX pages_by_pass ON pages(pass);"
    "CREATE VIRTUAL TABLE words USING fts5(title, text,"
    " tokenize = \"unicode61 remove_diacritics 2 categories 'L* N* Co M*'\");"
    "CREATE TRIGGER drop_words AFTER DELETE ON pages"
    " BEGIN DELETE FROM words WHERE rowid = old.body; END";

void creel__search_forget(const char *db_path)
{
    static const char *const suffixes[] = {CREEL__SEARCH_SUFFIX, CREEL__SEARCH_SUFFIX "-journal"};

    for (size_t i = 0; i < CREEL__COUNT(suffixes); i++) {
        char *path = creel__side_path(db_path, suffixes[i]);

        unlink(path);
        free(path);
    }
}

/* Where no file can be kept, the index is a temporary database that lasts for one search. */
static bool connect_to(creel__db *index, const char *db_path)
{
    char *path = creel__side_path(db_path, CREEL__SEARCH_SUFFIX);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    if (fd >= 0) {
        close(fd);
        creel__db_open(index, path, true);
    } else {
        index->path = creel__strdup("the temporary search index");
        if (sqlite3_open("", &index->handle) != SQLITE_OK)
            creel__db_fail_sqlite(index);
    }
    free(path);
    return creel__db_exec(index, "PRAGMA secure_delete = ON; PRAGMA cache_size = -16384");
}

/* In a transaction. Gives the id of the last body that the index holds. */
static int64_t read_progress(creel__db *index, creel__db *crawl)
{
    int64_t application = creel__db_int(index, CREEL__PLAIN_SQL(index, "PRAGMA application_id"));
    sqlite3_stmt *row = CREEL__PLAIN_SQL(crawl, identity_query);

    if (application != APPLICATION_ID &&
        creel__db_int(index, CREEL__PLAIN_SQL(index, "SELECT count(*) FROM sqlite_schema")))
        creel__db_fail(index, "is not a search index");
    if (!creel__db_row(crawl, row))
        return 0;

    creel_value identity = sql_text(creel__column_text(row, 0));

    /* An index that is ahead of its crawl has seen the file put back from a backup. */
    if (application != APPLICATION_ID ||
        !creel__db_int(index,
                       CREEL__SQL(index, "SELECT identity = ? AND last_body <= ? FROM progress",
                                  identity, sql_int(sqlite3_column_int64(row, 1))))) {
        creel__db_exec(index, "PRAGMA application_id = %d; %s", APPLICATION_ID, tables);
        CREEL__RUN(index, "INSERT INTO progress VALUES (?, 0)", identity);
    }
    sqlite3_reset(row);
    return creel__db_int(index, CREEL__PLAIN_SQL(index, "SELECT last_body FROM progress"));
}

static creel_value separated(creel__arena *arena, creel__span text)
{
    creel__buffer words = {0};

    creel__words_separate(&words, text);
    return sql_text(creel__buffer_move(&words, arena));
}

enum {
    BODY_ID,
    BODY_URL,
    BODY_PASS,
    BODY_TYPE,
    BODY_BYTES
};

/* Gives the page's size. One that is neither HTML nor plain text is left out. */
static size_t add_page(creel__db *index, creel__db *crawl, sqlite3_stmt *row)
{
    creel__arena *arena = creel__scope_arena();
    creel__span type = creel__column_bytes(row, BODY_TYPE), body, title = creel__span_of(NULL);
    creel_value id = sql_int(sqlite3_column_int64(row, BODY_ID));
    creel_value url = sql_text(creel__column_text(row, BODY_URL));
    bool is_html = !type.len || memmem(type.data, type.len, "html", 4);
    const char *charset;

    CREEL__RUN(index, "DELETE FROM pages WHERE url = ?", url);
    if (!is_html && !memmem(type.data, type.len, "text/plain", 10))
        return 0;
    if (!creel__body_unpack(arena, creel__column_bytes(row, BODY_BYTES), &body, &charset)) {
        creel_log(CREEL_WARNING, "%s: the stored body of %s is damaged, and is not searched",
                  crawl->path, url.bytes.data);
        return 0;
    }

    creel__span text = creel__page_decode(arena, body, NULL, charset, NULL).text;

    if (is_html) {
        bool is_xhtml = type.len && memmem(type.data, type.len, "xhtml", 5);
        const creel_node *root =
            creel__html_parse(arena, is_xhtml ? creel__xhtml_as_html(arena, text) : text);

        title = creel__span_of(creel_css_text(root, "title"));
        text = creel__span_of(creel_node_readable_text(creel_css_first(root, "body")));
    }
    CREEL__RUN(index, "INSERT INTO pages VALUES (?, ?, ?)", id, url,
               sql_int(sqlite3_column_int64(row, BODY_PASS)));
    CREEL__RUN(index, "INSERT INTO words(rowid, title, text) VALUES (?, ?, ?)", id,
               separated(arena, title), separated(arena, text));
    return body.len;
}

/* Whether there may be more, up to the body `end`. */
static bool add_batch(creel__db *index, creel__db *crawl, int64_t end)
{
    creel__db_begin(index);

    int64_t last = read_progress(index, crawl);
    sqlite3_stmt *row = CREEL__SQL(
        crawl,
        "SELECT b.id, url, pass, lower(json_extract(headers, '$.\"content-type\"')), body"
        " FROM creel_bodies b CROSS JOIN creel_settled s USING (request)"
        " WHERE b.id > ? AND b.id <= ? AND NOT is_inner AND state = 1"
        " AND b.status BETWEEN 200 AND 299 ORDER BY b.id",
        sql_int(last), sql_int(end));
    size_t pages = 0, bytes = 0;
    bool more = false;

    while (!more && !index->error && creel__db_row(crawl, row)) {
        creel__scope *scope = creel__scope_new(NULL), *outer = creel__scope_enter(scope);

        bytes += add_page(index, crawl, row);
        last = sqlite3_column_int64(row, BODY_ID);
        more = ++pages == BATCH_PAGES || bytes >= BATCH_BYTES;
        creel__scope_enter(outer);
        creel__scope_unref(scope);
    }
    sqlite3_reset(row);
    if (pages)
        CREEL__RUN(index, "UPDATE progress SET last_body = ?", sql_int(last));
    return creel__db_commit(index) && more;
}

bool creel__index_open(creel__db *index, creel__db *crawl)
{
    /* These come first: a fast crawl could add pages for longer than anyone would wait, and a pass
     * that finishes meanwhile has pages that this search does not take. */
    int64_t finished = creel__db_int(
        crawl, CREEL__PLAIN_SQL(crawl, "SELECT max(pass) FROM creel_tallies WHERE finished"));
    int64_t end = creel__db_int(crawl, CREEL__PLAIN_SQL(crawl, "SELECT max(id) FROM creel_bodies"));
    double mention_at = creel__now() + MENTION_AFTER_SECONDS;

    if (!end)
        return creel__db_fail(crawl, "has no stored pages; crawl with -s store_bodies=true");
    if (!connect_to(index, crawl->path))
        return false;
    while (add_batch(index, crawl, end)) {
        if (mention_at && creel__now() > mention_at) {
            creel_log(CREEL_INFO, "adding pages to %s", index->path);
            mention_at = 0;
        }
    }
    /* What a finished pass did not find again is gone from the site. */
    CREEL__RUN(index,
               "DELETE FROM pages WHERE pass < (SELECT max(pass) FROM pages WHERE pass <= ?)",
               sql_int(finished));
    return !index->error && !crawl->error;
}

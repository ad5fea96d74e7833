/* crowds.c: finds the requests that end alike.
 *
 * Each request votes in a fixed table, for the address that it was redirected to or for its body.
 * A vote for another key wears the slot's down, so a crowd keeps its place among any number of
 * pages that differ. A slot holds its first request, which cannot yet be known for one of a crowd.
 * One that ends at a login page is stored at once, so that a kill cannot lose it.
 */
#include "storage/file/crowds.h"

#include "storage/file/logins.h"
#include "text/url.h"

#include <creel/plugin.h>

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

enum {
    SLOTS = 1024, /* for addresses, and as many for bodies */
    LARGEST_HELD_REQUEST = 4096,
    MOST_WARNINGS = 8,
    /* A crowd is this many pages, or half as many where they are a tenth of the pass. */
    REDIRECTED_CROWD = 10,
    IDENTICAL_CROWD = 20
};

/* In the column `redirected`, beside false and true. */
enum {
    AT_LOGIN = 2
};

typedef struct spare {
    int64_t request, items;
    const char *errback, *url;
    creel__span packed;
} spare;

typedef struct creel__crowd_slot {
    uint64_t key;
    int64_t weight, pages;
    bool warned;
    spare first;         /* its `request` is 0 when none is held */
    creel__buffer texts; /* that `first` points into */
} crowd_slot;

static bool is_crowd(bool redirected, int64_t pages, int64_t total)
{
    int64_t enough = redirected ? REDIRECTED_CROWD : IDENTICAL_CROWD;

    return pages >= enough || (pages >= enough / 2 && pages * 10 >= total);
}

static void is_crowd_in_sql(sqlite3_context *context, int count, sqlite3_value **values)
{
    sqlite3_result_int(context,
                       is_crowd(sqlite3_value_int(values[0]), sqlite3_value_int64(values[1]),
                                sqlite3_value_int64(values[2])));
}

void creel__crowds_add_function(creel__db *db)
{
    /* It is refused only where it is there already, and in use. */
    if (!db->error)
        sqlite3_create_function(db->handle, "creel_is_crowd", 3, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                NULL, is_crowd_in_sql, NULL, NULL);
}

/* The key's slot; or NULL if a crowd holds that. */
static crowd_slot *vote(creel__crowds *crowds, bool redirected, const char *crowd, int64_t pages)
{
    uint64_t key = XXH3_64bits(crowd, strlen(crowd));
    crowd_slot *slot = &crowds->slots[key % SLOTS + (redirected ? SLOTS : 0)];

    if (slot->key != key) {
        if (--slot->weight > 0)
            return NULL;
        *slot = (crowd_slot){.key = key, .texts = slot->texts};
    }
    slot->weight += pages;
    slot->pages += pages;
    return slot;
}

static void load(creel__crowds *crowds, creel__db *db)
{
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT redirected, crowd, count(*) FROM creel_spares"
            " WHERE request >= (SELECT max(first_request) FROM creel_tallies) GROUP BY crowd");

    crowds->slots = creel__calloc(sizeof *crowds->slots * 2 * SLOTS);
    while (creel__db_row(db, row))
        vote(crowds, sqlite3_column_int(row, 0), creel__column_bytes(row, 1).data,
             sqlite3_column_int64(row, 2));
}

static void hold(crowd_slot *slot, spare request)
{
    size_t url_size = strlen(request.url) + 1;
    size_t errback_size = request.errback ? strlen(request.errback) + 1 : 0;
    size_t size = url_size + errback_size + request.packed.len;

    if (size > LARGEST_HELD_REQUEST)
        return;

    char *at = creel__buffer_reserve(&slot->texts, size);
    request.url = memcpy(at, request.url, url_size);
    if (request.errback)
        request.errback = memcpy(at + url_size, request.errback, errback_size);
    if (request.packed.data)
        request.packed.data =
            memcpy(at + url_size + errback_size, request.packed.data, request.packed.len);
    slot->first = request;
}

static void store(creel__db *db, creel__arena *arena, int redirected, const char *crowd,
                  const spare *request)
{
    bool has_login = creel__without_logins(arena, request->url) != request->url;

    CREEL__RUN(db, "INSERT OR IGNORE INTO creel_spares VALUES (?, ?, ?, ?, ?, ?, ?)",
               sql_int(request->request), sql_text(crowd), sql_int(redirected),
               sql_int(request->items), sql_text(request->errback),
               sql_text(has_login ? request->url : NULL), sql_blob(request->packed));
}

static bool is_login_path(creel__arena *arena, const creel__url *url)
{
    const char *path = creel__arena_printf(
        arena, "%.*s/", (int)(url->query_start - url->path_start), url->text + url->path_start);

    CREEL_EACH(word, CREEL_LIST("login", "logon", "/signin", "/sign-in", "/sign_in", "/auth/",
                                "/authorize", "/oauth", "/sso/", "/saml", "captcha"))
        if (strcasestr(path, word))
            return true;
    return false;
}

/* Where a redirect led, without a query that only names the way back, as in /login?next=/a. A login
 * page loses all of its parameters, which often hold a new token each time. */
static const char *landing(creel__arena *arena, const char *asked, const char *ended,
                           bool *is_login)
{
    creel__url from, to;
    creel__buffer path = {0}, query = {0};

    ended = creel__without_logins(arena, ended);
    if (!creel__url_split(asked, &from) || !creel__url_split(ended, &to))
        return ended;
    *is_login = is_login_path(arena, &to) && !is_login_path(arena, &from);
    if (*is_login)
        return creel__arena_copy(arena, ended,
                                 to.path_start + strcspn(ended + to.path_start, ";?#"));
    creel__url_unescape(
        &path, (creel__span){asked + from.path_start, from.query_start - from.path_start}, false);
    creel__url_unescape(&query, creel__span_of(ended + to.query_start), false);

    bool same_path =
        to.query_start - to.path_start == from.query_start - from.path_start &&
        memcmp(asked + from.path_start, ended + to.path_start, to.query_start - to.path_start) == 0;
    bool leads_back =
        path.len > 1 && !same_path && strstr(creel__buffer_text(&query), creel__buffer_text(&path));

    creel__buffer_free(&path);
    creel__buffer_free(&query);
    return creel__arena_copy(arena, ended, leads_back ? to.query_start : to.fragment_start);
}

static void warn(bool redirected, const char *crowd, int64_t pages, const char *url)
{
    if (redirected)
        creel_log(CREEL_WARNING,
                  "%" PRId64 " pages have been redirected to %s so far; has a login expired?",
                  pages, crowd);
    else
        creel_log(CREEL_WARNING,
                  "%" PRId64 " pages, such as %s, have had one identical body so far; is it a "
                  "login, error or block page?",
                  pages, url);
}

/* Returns whether the request is not the first of its kind. */
static bool join(creel__crowds *crowds, creel__db *db, creel__arena *arena, bool redirected,
                 const char *crowd, const spare *request, int64_t total)
{
    crowd_slot *slot = vote(crowds, redirected, crowd, 1);

    if (slot && slot->pages == 1)
        hold(slot, *request);
    if (!slot || slot->pages == 1)
        return false;
    if (slot->first.request)
        store(db, arena, redirected, crowd, &slot->first);
    slot->first.request = 0;
    store(db, arena, redirected, crowd, request);
    if (!slot->warned && is_crowd(redirected, slot->pages, total)) {
        slot->warned = true;
        if (crowds->warnings++ < MOST_WARNINGS)
            warn(redirected, crowd, slot->pages, creel__without_logins(arena, request->url));
    }
    return true;
}

static bool join_at_landing(creel__crowds *crowds, creel__db *db, creel__arena *arena,
                            const char *ended, const spare *request, int64_t total)
{
    bool is_login = false;
    const char *crowd = landing(arena, request->url, ended, &is_login);

    if (is_login)
        store(db, arena, AT_LOGIN, crowd, request);
    return join(crowds, db, arena, true, crowd, request, total);
}

/* One body on many hosts is only a web server's default page. */
static const char *body_key(creel__arena *arena, const creel__outcome *outcome)
{
    char *key = creel__arena_alloc(arena, strlen(outcome->request.host) +
                                              strlen(outcome->content_hash) + 2);

    stpcpy(stpcpy(stpcpy(key, outcome->request.host), " "), outcome->content_hash);
    return key;
}

/* No callback sees one. A site may well have one picture or style sheet under many URLs. */
static bool is_asset(const creel__outcome *outcome)
{
    return outcome->request.callback && !*outcome->request.callback;
}

void creel__crowds_note(creel__crowds *crowds, creel__db *db, const creel__outcome *outcome,
                        int64_t total)
{
    /* Posts, and requests that are meant to be repeated, may well be answered alike. */
    bool stored = outcome->state == CREEL__DONE && outcome->claims_url;
    /* A login page may be stored already, forbidden by robots.txt, or on another site. */
    bool led_away = outcome->state == CREEL__SKIPPED && outcome->final_url &&
                    strcmp(outcome->request.method, "GET") == 0;
    spare request = {outcome->request.id, 0, outcome->request.errback, outcome->request.url,
                     outcome->packed_request};
    creel__arena arena = {0};

    if (!stored && !led_away)
        return;
    if (!crowds->slots)
        load(crowds, db);
    for (size_t i = 0; i < outcome->items.count; i++)
        request.items += !outcome->items.list[i]->auxiliary;
    if (!(outcome->final_url &&
          join_at_landing(crowds, db, &arena, outcome->final_url, &request, total)) &&
        outcome->content_hash && outcome->bytes && !is_asset(outcome))
        join(crowds, db, &arena, false, body_key(&arena, outcome), &request, total);
    creel__arena_clear(&arena);
}

void creel__crowds_trim(creel__db *db)
{
    creel__crowds_add_function(db);
    creel__db_exec(db,
                   "DELETE FROM creel_spares"
                   " WHERE request >= (SELECT max(first_request) FROM creel_tallies)"
                   " AND redirected != %d AND crowd NOT IN (SELECT crowd FROM (" CREEL__CROWDS "))",
                   AT_LOGIN);
}

void creel__crowds_free(creel__crowds *crowds)
{
    for (size_t i = 0; crowds->slots && i < (size_t)2 * SLOTS; i++)
        creel__buffer_free(&crowds->slots[i].texts);
    free(crowds->slots);
}

/* responses.c: stored responses. Headers are a JSON object with lower-case names, and a list where
 * a name is repeated. Those that carry a session are kept apart, where no view shows them. */
#include "storage/file/file.h"

#include "storage/file/body.h"
#include "storage/file/logins.h"

#include <ctype.h>

static bool is_private(const char *name)
{
    static const char *const names[] = {
        "set-cookie",    "set-cookie2",         "cookie",
        "authorization", "authentication-info", "proxy-authentication-info"};

    for (size_t i = 0; i < CREEL__COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static void add_header(creel_value *map, const char *name, const char *text)
{
    creel_value *earlier = (creel_value *)creel_value_get(map, name);

    if (!earlier) {
        creel_value_set_text(map, name, text);
        return;
    }
    if (earlier->type != CREEL_LIST) {
        const char *first = earlier->bytes.data;

        earlier = creel_value_set_list(map, name);
        creel_value_set_text(earlier, NULL, first);
    }
    creel_value_set_text(earlier, NULL, text);
}

/* An inner response is committed before the page that fetched it. If a run ended in between, the
 * response is an orphan, and its page will fetch it again. It stays until then, since a replay may
 * need it, and the page may not ask a second time. */
void creel__responses_find_orphans(creel__file *file)
{
    creel__db_exec(&file->db,
                   "CREATE TEMP TABLE creel_orphans(asked BLOB, id INTEGER, PRIMARY KEY(asked, id))"
                   " WITHOUT ROWID;"
                   "INSERT INTO creel_orphans SELECT asked, id FROM creel_bodies b"
                   " WHERE request IS NULL AND pass = %lld AND NOT EXISTS"
                   " (SELECT 1 FROM creel_settled WHERE request = b.caller AND state != 0)",
                   (long long)file->tally.pass);
    file->has_orphans = !file->db.error && sqlite3_changes(file->db.handle) > 0;
}

static void replace_orphan(creel__db *db, creel__fingerprint asked)
{
    creel__fingerprint_bytes bytes;
    creel_value key = sql_fingerprint(asked, &bytes);
    creel_value id = sql_int(
        creel__db_int(db, CREEL__SQL(db, "SELECT id FROM creel_orphans WHERE asked = ?", key)));

    if (!id.integer)
        return;
    CREEL__RUN(db, "DELETE FROM creel_orphans WHERE asked = ? AND id = ?", key, id);
    CREEL__RUN(db, "DELETE FROM creel_bodies WHERE id = ?", id);
}

void creel__responses_add(creel__file *file, int64_t request,
                          const creel__stored_response *response)
{
    creel__arena arena = {0};
    creel_value *shown = creel__container_new(&arena, CREEL_MAP);
    creel_value *hidden = creel__container_new(&arena, CREEL_MAP);
    creel__fingerprint_bytes asked, ended;

    for (uint32_t i = 0; i < response->headers.count; i++) {
        const creel__header *header = &response->headers.list[i];
        char *name = creel__arena_strdup(&arena, header->name);

        for (char *at = name; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        add_header(is_private(name) ? hidden : shown, name,
                   creel__without_logins(&arena, header->value));
    }
    CREEL__RUN(
        &file->db,
        "INSERT INTO creel_bodies(pass, request, asked, ended, is_inner, url, status, headers,"
        " private_headers, body, caller) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        sql_int(file->tally.pass), sql_id(request), sql_fingerprint(response->asked, &asked),
        sql_fingerprint(response->ended, &ended), sql_int(response->inner),
        sql_text(creel__without_logins(&arena, response->url)), sql_int(response->status), *shown,
        hidden->count ? *hidden : sql_text(NULL), sql_blob(response->body),
        sql_id(response->caller));
    if (response->inner && file->has_orphans)
        replace_orphan(&file->db, response->asked);
    creel__arena_clear(&arena);
}

static bool read_headers(creel__arena *arena, creel__span json, creel__headers *headers)
{
    const char *error;
    const creel_value *map = json.len ? creel__json_parse(arena, json, NULL, &error) : NULL;

    if (creel_value_type(map) != CREEL_MAP)
        return !json.len;
    CREEL_EACH(header, creel_value_members(map)) {
        const creel_value *only[] = {header, NULL};

        CREEL_EACH(value, header->type == CREEL_LIST ? creel_value_members(header) : only) {
            if (value->type != CREEL_TEXT)
                return false;
            *CREEL__APPEND(arena, *headers) = (creel__header){header->key, value->bytes.data};
            headers->capacity = headers->count;
        }
    }
    return true;
}

/* Earlier passes no longer change, so their index is made once, when first needed, and outside the
 * crawl file. A later pass replaces an earlier one. Within a pass, what was asked for replaces
 * where a request ended, and then later rows replace earlier ones. */
static void index_responses(creel__db *db, int64_t before_pass)
{
    creel__db_exec(db,
                   "CREATE TEMP TABLE creel_lookup(fingerprint BLOB PRIMARY KEY, id INTEGER)"
                   " WITHOUT ROWID;"
                   "REPLACE INTO creel_lookup SELECT fingerprint, id FROM ("
                   " SELECT ended AS fingerprint, pass, 0 AS was_asked, id FROM creel_bodies"
                   " WHERE pass < %lld AND ended != asked UNION ALL"
                   " SELECT asked, pass, 1, id FROM creel_bodies WHERE pass < %lld"
                   " ORDER BY fingerprint, pass, was_asked, id)",
                   (long long)before_pass, (long long)before_pass);
}

bool creel__responses_find(creel__store *store, creel__fingerprint fingerprint, creel__arena *arena,
                           creel__stored_response *found)
{
    creel__file *file = creel__file_of(store);
    creel__db *db = file->replay.handle ? &file->replay : &file->db;
    creel__fingerprint_bytes bytes;

    *found = (creel__stored_response){0};
    if (db == &file->db && file->tally.pass == 1)
        return creel__file_sound(file);
    if (!file->responses_indexed)
        index_responses(db, db == &file->db ? file->tally.pass : INT64_MAX);
    file->responses_indexed = true;

    sqlite3_stmt *row =
        CREEL__SQL(db,
                   "SELECT asked, ended, is_inner, url, status, headers, private_headers, body FROM"
                   " creel_bodies WHERE id = (SELECT id FROM creel_lookup WHERE fingerprint = ?)",
                   sql_fingerprint(fingerprint, &bytes));
    if (creel__db_row(db, row)) {
        found->asked = creel__column_fingerprint(db, row, 0);
        found->ended = creel__column_fingerprint(db, row, 1);
        found->inner = sqlite3_column_int(row, 2);
        found->url = creel__arena_strdup(arena, creel__column_text(row, 3));
        found->status = sqlite3_column_int(row, 4);
        if (!found->url || !read_headers(arena, creel__column_bytes(row, 5), &found->headers) ||
            !read_headers(arena, creel__column_bytes(row, 6), &found->headers) ||
            !creel__body_unpack(arena, creel__column_bytes(row, 7), &found->body, NULL))
            creel__db_fail(db, "is damaged: the stored response of %s cannot be read",
                           found->url ? found->url : "a page");
        sqlite3_reset(row);
    }
    return creel__file_sound(file);
}

/* strip.c: a copy for sharing. It is cleaned under a private name and then rebuilt, so that nothing
 * deleted stays in a free page, and it gets its own name only when it is complete. */
#include "storage/file/crawl_file.h"

#include "storage/file/logins.h"
#include "storage/file/schema.h"
#include "text/url.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/hmac.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SALT_BYTES = 32
};

static void without_logins(sqlite3_context *context, int count, sqlite3_value **values)
{
    creel__arena arena = {0};
    const char *text = (const char *)sqlite3_value_text(values[0]);
    const char *clean = creel__without_logins(&arena, text);

    if (clean == text)
        sqlite3_result_value(context, values[0]);
    else
        sqlite3_result_text(context, clean, -1, SQLITE_TRANSIENT);
    creel__arena_clear(&arena);
}

/* mask(fingerprint, url, ...). One that hashes more than a URL on show, such as a login or a form,
 * would let a password be guessed. Salted, it still equals its twin in another pass. */
static void mask(sqlite3_context *context, int count, sqlite3_value **values)
{
    const void *stored = sqlite3_value_blob(values[0]);
    size_t len = (size_t)sqlite3_value_bytes(values[0]);
    creel__fingerprint_bytes plain;
    creel__url url;

    for (int i = 1; i < count && len == sizeof plain; i++) {
        const char *text = (const char *)sqlite3_value_text(values[i]);

        if (!text || !creel__url_split(text, &url))
            continue;
        sql_fingerprint(creel__url_fingerprint(&url, "GET", creel__span_of(NULL)), &plain);
        if (memcmp(stored, &plain, len) == 0) {
            sqlite3_result_value(context, values[0]);
            return;
        }
    }

    unsigned char digest[EVP_MAX_MD_SIZE];
    if (HMAC(EVP_sha256(), sqlite3_user_data(context), SALT_BYTES, stored, len, digest, NULL))
        sqlite3_result_blob(context, digest, sizeof plain, SQLITE_TRANSIENT);
    else
        sqlite3_result_error_nomem(context);
}

static void mask_fingerprints(creel__db *db)
{
    unsigned char salt[SALT_BYTES];

    sqlite3_randomness(sizeof salt, salt);
    sqlite3_create_function(db->handle, "mask", -1, SQLITE_UTF8, salt, mask, NULL, NULL);
    creel__db_exec(db, "UPDATE creel_found SET fingerprint = mask(fingerprint, url);"
                       "UPDATE creel_settled SET claim = NULL;"
                       "UPDATE creel_bodies SET ended = mask(ended, url), asked = mask(asked, url,"
                       " (SELECT url FROM creel_found WHERE id = request))");
    sqlite3_create_function(db->handle, "mask", -1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
}

/* Items are stored as the spider made them, and it may have put a page's URL in one. */
static void clean_items(creel__db *db)
{
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT table_name, name FROM creel_types, pragma_table_info(table_name)"
            " WHERE name NOT IN ('_id', '_request', '_pass', '_at')");

    sqlite3_create_function(db->handle, "without_logins", 1, SQLITE_UTF8, NULL, without_logins,
                            NULL, NULL);
    while (creel__db_row(db, row)) {
        const char *name = creel__column_text(row, 1);

        creel__db_exec(db,
                       "UPDATE \"%w\" SET \"%w\" = without_logins(\"%w\")"
                       " WHERE typeof(\"%w\") = 'text' AND instr(\"%w\", '@')",
                       creel__column_text(row, 0), name, name, name, name);
    }
}

static char *clean(const char *draft)
{
    creel__db db = {0};

    if (creel__db_open(&db, draft, true)) {
        creel__db_exec(&db, "PRAGMA journal_mode = OFF; BEGIN");
        creel__schema_upgrade(&db, creel__schema_format(&db));
        creel__db_exec(&db, "UPDATE creel_crawl SET recipe = NULL, stripped = 1;"
                            "DELETE FROM creel_keys; DELETE FROM creel_claims;"
                            "DELETE FROM creel_journal; DELETE FROM creel_worker;"
                            "DELETE FROM creel_queue; DELETE FROM creel_held;"
                            "UPDATE creel_tallies SET held = 0;"
                            "UPDATE creel_run_log SET warc_folder = NULL, warc_prefix = NULL;"
                            "UPDATE creel_spares SET url_with_login = NULL, packed = NULL;"
                            "UPDATE creel_shelf SET url_with_login = NULL, packed = NULL;"
                            "UPDATE creel_bodies SET private_headers = NULL"
                            " WHERE private_headers NOT NULL");
        mask_fingerprints(&db);
        clean_items(&db);
        creel__db_exec(&db, "COMMIT; VACUUM");
    }
    return creel__db_close_with_error(&db);
}

/* Not through a reader, whose stand-ins for an older file's tables would get in VACUUM's way. */
static char *copy(const char *path, const char *draft)
{
    creel__db db = {0};
    /* Absolute, so that SQLite cannot take the name for a URI. */
    char *target = creel__side_path(draft, ""), *error = NULL;

    if (creel__db_open(&db, path, false) && !creel__schema_format(&db))
        creel__db_fail(&db, "holds no crawl yet");
    if (db.error)
        error = creel__strdup(db.error);
    else if (!creel__db_exec(&db, "VACUUM INTO %Q", target))
        error = creel__asprintf("cannot copy %s: %s", path, sqlite3_errmsg(db.handle));
    creel__db_close(&db);
    free(target);
    return error;
}

bool creel__file_strip(const char *path, const char *copy_path, char **error)
{
    char *draft = creel__asprintf("%s.XXXXXX", copy_path);
    bool taken = access(copy_path, F_OK) == 0;
    int fd = taken ? -1 : mkostemp(draft, O_CLOEXEC);

    if (fd < 0) {
        *error = creel__asprintf("%s cannot be created: %s", copy_path,
                                 strerror(taken ? EEXIST : errno));
        free(draft);
        return false;
    }
    close(fd);
    *error = copy(path, draft);
    if (!*error)
        *error = clean(draft);
    if (!*error && rename(draft, copy_path) != 0)
        *error = creel__asprintf("%s cannot be created: %s", copy_path, strerror(errno));
    if (*error)
        unlink(draft);
    free(draft);
    return !*error;
}

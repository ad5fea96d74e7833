/* db.c: a SQLite connection whose first error sticks, and says what it means for a crawl. */
#include "storage/file/db.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SMALLEST_DATABASE_BYTES = 512,
    BUSY_TIMEOUT_MS = 30000
};

/* SQLite's count of its memory takes a global lock on each allocation. In a program that has used
 * SQLite already, this call is refused and the count stays on. */
static void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

char *creel__side_path(const char *path, const char *suffix)
{
    char *real = realpath(path, NULL);
    char *side = creel__asprintf("%s%s", real ? real : path, suffix);

    free(real);
    return side;
}

int64_t creel__side_size(const char *path, const char *suffix)
{
    char *side = creel__side_path(path, suffix);
    struct stat status;
    int64_t size = stat(side, &status) == 0 ? status.st_size : -1;

    free(side);
    return size;
}

/* As a URI, so that no file's name, such as ":memory:", means anything else to SQLite. */
static char *uri_of(const char *path, const char *parameters)
{
    char *real = creel__side_path(path, "");
    creel__buffer uri = {0};

    creel__buffer_add_text(&uri, "file:");
    for (const char *at = real; *at; at++) {
        if (strchr("%?#", *at))
            creel__buffer_printf(&uri, "%%%02X", *at);
        else
            creel__buffer_add_char(&uri, *at);
    }
    creel__buffer_add_text(&uri, parameters);
    free(real);
    return creel__buffer_take(&uri);
}

static bool connect_to(creel__db *db, int mode, const char *parameters)
{
    char *uri = uri_of(db->path, parameters);
    int code =
        sqlite3_open_v2(uri, &db->handle, mode | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);

    free(uri);
    if (code != SQLITE_OK)
        return creel__db_fail_sqlite(db);
    sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DQS_DDL, 0, NULL);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    return true;
}

/* Reading needs side files, which cannot be made in every folder. A crawl that is running has made
 * them. With no log, the file is complete in itself; a killed crawl's log is indexed in memory,
 * which SQLite does for a connection that has the file to itself. */
static bool read_without_side_files(creel__db *db)
{
    int code = sqlite3_exec(db->handle, "PRAGMA user_version", NULL, NULL, NULL);
    bool has_log = creel__side_size(db->path, "-wal") > 0;

    if (code != SQLITE_READONLY && code != SQLITE_CANTOPEN)
        return true;
    if (!has_log || creel__side_size(db->path, "-shm") < 0) {
        sqlite3_close(db->handle);
        if (!connect_to(db, SQLITE_OPEN_READONLY, has_log ? "?vfs=unix-none" : "?immutable=1"))
            return false;
        sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        if (!has_log ||
            sqlite3_exec(db->handle, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version", NULL,
                         NULL, NULL) == SQLITE_OK)
            return true;
    }
    return creel__db_fail(db, "cannot be read here: its latest commits are in the -wal file beside "
                              "it, and that or the -shm file cannot be opened");
}

bool creel__db_open(creel__db *db, const char *path, bool writable)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct stat status;

    pthread_once(&once, configure_sqlite);
    db->path = creel__strdup(path);
    if (stat(path, &status) != 0)
        return creel__db_fail(db, "cannot be opened: %s", strerror(errno));
    /* SQLite would take a file of one byte for an empty one, and overwrite it. */
    if (!S_ISREG(status.st_mode) || (status.st_size && status.st_size < SMALLEST_DATABASE_BYTES))
        return creel__db_fail(db, "is not a crawl file");
    if (!connect_to(db, writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, ""))
        return false;
    if (writable)
        return !sqlite3_db_readonly(db->handle, "main") ||
               creel__db_fail(db, "cannot be written: it is read-only");
    db->made_side_files = creel__side_size(path, "-wal") < 0;
    return read_without_side_files(db);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

/* SQLite removes its side files only when the last connection to close could write. The log is
 * empty, so nothing is written. */
static void remove_side_files(const char *path)
{
    char *uri = uri_of(path, "");
    sqlite3 *handle;

    if (sqlite3_open_v2(uri, &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, NULL) == SQLITE_OK)
        sqlite3_exec(handle, "PRAGMA user_version", NULL, NULL, NULL);
    sqlite3_close(handle);
    free(uri);
}

char *creel__db_close_with_error(creel__db *db)
{
    char *error = db->error;

    creel__table_clear(&db->statements, finalize);
    sqlite3_close(db->handle);
    if (db->made_side_files && creel__side_size(db->path, "-wal") == 0)
        remove_side_files(db->path);
    free(db->path);
    *db = (creel__db){0};
    return error;
}

void creel__db_close(creel__db *db)
{
    free(creel__db_close_with_error(db));
}

bool creel__db_fail(creel__db *db, const char *format, ...)
{
    va_list args;

    if (db->error)
        return false;
    va_start(args, format);
    char *message = creel__vasprintf(format, args);
    va_end(args);
    db->error = creel__asprintf("%s %s", db->path, message);
    free(message);
    return false;
}

bool creel__db_fail_sqlite(creel__db *db)
{
    int cause = sqlite3_system_errno(db->handle);
    const char *message = sqlite3_errmsg(db->handle);

    if (db->error)
        return false;
    switch (sqlite3_errcode(db->handle)) {
    case SQLITE_FULL:
        return creel__db_fail(db, "cannot be written: the disk is full");
    case SQLITE_IOERR:
        return creel__db_fail(db, "met an I/O error%s%s", cause ? ": " : "",
                              cause ? strerror(cause) : "");
    case SQLITE_CANTOPEN:
        return creel__db_fail(db, "cannot be opened: %s", cause ? strerror(cause) : message);
    case SQLITE_READONLY:
        return creel__db_fail(db, "cannot be written: it or its folder is read-only");
    case SQLITE_BUSY:
        return creel__db_fail(db, "is locked by another program");
    case SQLITE_CORRUPT:
        return creel__db_fail(db, "is damaged: %s", message);
    case SQLITE_NOTADB:
        return creel__db_fail(db, "is not a crawl file");
    default:
        return creel__db_fail(db, "refused a statement: %s", message);
    }
}

bool creel__db_exec(creel__db *db, const char *format, ...)
{
    va_list args;

    if (db->error)
        return false;
    va_start(args, format);
    char *sql = sqlite3_vmprintf(format, args);
    va_end(args);
    if (!sql)
        abort();
    if (sqlite3_exec(db->handle, sql, NULL, NULL, NULL) != SQLITE_OK)
        creel__db_fail_sqlite(db);
    sqlite3_free(sql);
    return !db->error;
}

sqlite3_stmt *creel__db_prepare(creel__db *db, const char *sql)
{
    sqlite3_stmt *statement = NULL;

    if (!db->error && sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                                         NULL) != SQLITE_OK)
        creel__db_fail_sqlite(db);
    return statement;
}

static int bind_json(sqlite3_stmt *statement, int index, const creel_value *value)
{
    creel__buffer json = {0};

    creel__json_write(&json, value);
    size_t len = json.len;
    return sqlite3_bind_text64(statement, index, creel__buffer_take(&json), len, free, SQLITE_UTF8);
}

static int bind_value(sqlite3_stmt *statement, int index, const creel_value *value)
{
    switch (value ? value->type : CREEL_NULL) {
    case CREEL_BOOL:
    case CREEL_INT:
        return sqlite3_bind_int64(statement, index, value->integer);
    case CREEL_REAL:
        return sqlite3_bind_double(statement, index, value->real);
    case CREEL_TEXT:
        return sqlite3_bind_text64(statement, index, value->bytes.data, value->bytes.len,
                                   SQLITE_STATIC, SQLITE_UTF8);
    case CREEL_BLOB:
        return sqlite3_bind_blob64(statement, index, value->bytes.data, value->bytes.len,
                                   SQLITE_STATIC);
    case CREEL_LIST:
    case CREEL_MAP:
        return bind_json(statement, index, value);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

void creel__db_bind_value(creel__db *db, sqlite3_stmt *statement, int index,
                          const creel_value *value)
{
    int code = db->error ? SQLITE_OK : bind_value(statement, index, value);

    if (code != SQLITE_OK)
        creel__db_fail(db, "cannot hold a value: %s", sqlite3_errstr(code));
}

sqlite3_stmt *creel__db_bind(creel__db *db, const char *sql, const creel_value *values,
                             size_t count)
{
    creel__table_entry *cached = creel__table_put(&db->statements, &sql, sizeof sql);

    if (!cached->value)
        cached->value = creel__db_prepare(db, sql);
    for (size_t i = 0; i < count; i++)
        creel__db_bind_value(db, cached->value, (int)i + 1, &values[i]);
    return db->error ? NULL : cached->value;
}

bool creel__db_row(creel__db *db, sqlite3_stmt *statement)
{
    int code = db->error ? SQLITE_DONE : sqlite3_step(statement);

    if (code == SQLITE_ROW)
        return true;
    if (code != SQLITE_DONE)
        creel__db_fail_sqlite(db);
    sqlite3_reset(statement);
    return false;
}

bool creel__db_run(creel__db *db, sqlite3_stmt *statement)
{
    while (creel__db_row(db, statement))
        continue;
    return !db->error;
}

int64_t creel__db_int(creel__db *db, sqlite3_stmt *statement)
{
    int64_t number = creel__db_row(db, statement) ? sqlite3_column_int64(statement, 0) : 0;

    sqlite3_reset(statement);
    return number;
}

bool creel__db_begin(creel__db *db)
{
    if (!db->error && sqlite3_get_autocommit(db->handle))
        creel__db_run(db, CREEL__PLAIN_SQL(db, "BEGIN IMMEDIATE"));
    return !db->error;
}

void creel__db_start_writeback(const creel__db *db)
{
    /* SQLite holds no lock on the log, so closing this descriptor drops none. */
    int log =
        open(sqlite3_filename_wal(sqlite3_db_filename(db->handle, "main")), O_RDONLY | O_CLOEXEC);

    if (log >= 0) {
        sync_file_range(log, 0, 0, SYNC_FILE_RANGE_WRITE);
        close(log);
    }
}

bool creel__db_commit(creel__db *db)
{
    if (!db->error && !sqlite3_get_autocommit(db->handle))
        creel__db_run(db, CREEL__PLAIN_SQL(db, "COMMIT"));
    return !db->error;
}

/* archive.c: appends records on the writer thread, and gives each exchange a row. */
#include "storage/warc/archive.h"

#include "base/folders.h"
#include "storage/file/db.h"
#include "storage/warc/compose.h"
#include "text/ascii.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 64,
    PIECE_BYTES = 64 << 10
};

struct creel__archive {
    creel__db *db;
    creel__arena arena;
    creel__archive_options options;
    creel__archive_run run;
    const char *prefix;       /* of this run's files */
    int64_t last_earlier_row; /* of creel_captures, when the run began */

    /* The file that is being written. `fd` is -1 until there is a record for it. */
    int fd, number;
    const char *path;
    int64_t key, size, synced_size;
};

/* Where an exchange's records are, as its row says. */
typedef struct place {
    int64_t file, request_offset, offset, length;
    int64_t original; /* the row that a revisit refers to, or 0 */
    const char *id, *date;
} place;

static bool fail(const creel__archive *archive, const char *path, int cause)
{
    return creel__db_fail(archive->db, "cannot write its archive %s: %s", path, strerror(cause));
}

static bool make_folder(creel__archive *archive)
{
    const char *path = archive->options.folder;

    creel__make_parents(path, 0777);
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return fail(archive, path, errno);

    char *real = realpath(creel__arena_printf(&archive->arena, "%s/", path), NULL);
    if (!real)
        return fail(archive, path, errno);
    creel__arena_defer(&archive->arena, free, real);
    archive->options.folder = real;
    return access(real, W_OK | X_OK) == 0 || fail(archive, path, errno);
}

static void mention_other_files(const char *path)
{
    DIR *folder = opendir(path);
    const struct dirent *entry = NULL;

    while (folder && (entry = readdir(folder)) && fnmatch("*.warc.gz", entry->d_name, 0) != 0)
        continue;
    if (entry)
        creel_log(CREEL_WARNING, "%s holds the archive of another crawl too; those files are kept",
                  path);
    if (folder)
        closedir(folder);
}

/* The spider's name in characters that are safe anywhere. */
static const char *plain_name(creel__arena *arena, const char *spider)
{
    char *name = creel__arena_copy(arena, spider, strnlen(spider, LONGEST_NAME));

    for (char *at = name; *at; at++) {
        if (!creel__ascii_letter(*at) && !creel__ascii_digit(*at))
            *at = '_';
    }
    return name;
}

/* Its random part keeps apart the workers of a shared crawl, and the copies of one crawl file. */
static const char *new_prefix(creel__arena *arena, const char *name, int64_t run)
{
    time_t now = time(NULL);
    struct tm parts;
    char stamp[32];
    uint32_t unique;

    strftime(stamp, sizeof stamp, "%Y%m%d%H%M%S", gmtime_r(&now, &parts));
    sqlite3_randomness(sizeof unique, &unique);
    return creel__arena_printf(arena, "%s-%s-%lld-%08x", name, stamp, (long long)run, unique);
}

creel__archive *creel__archive_open(creel__db *db, const creel__archive_options *options,
                                    const creel__archive_run *run)
{
    creel__archive_cut(db, options->folder);
    if (!options->folder || db->error)
        return NULL;

    creel__archive *archive = creel__malloc(sizeof *archive);

    *archive = (creel__archive){.db = db, .options = *options, .run = *run, .fd = -1};
    archive->run.spider = plain_name(&archive->arena, run->spider);
    archive->prefix = new_prefix(&archive->arena, archive->run.spider, run->run);
    archive->last_earlier_row =
        creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT max(id) FROM creel_captures"));
    if (make_folder(archive)) {
        if (!run->expects_other_files)
            mention_other_files(archive->options.folder);
        creel__archive_check(db, archive->options.folder, run->pass);
        CREEL__RUN(db, "UPDATE creel_run_log SET warc_folder = ?, warc_prefix = ? WHERE id = ?",
                   sql_text(archive->options.folder), sql_text(archive->prefix), sql_int(run->run));
    }
    if (!db->error)
        return archive;
    creel__archive_close(archive);
    return NULL;
}

void creel__archive_close(creel__archive *archive)
{
    if (!archive)
        return;
    if (archive->fd >= 0)
        close(archive->fd);
    creel__arena_clear(&archive->arena);
    free(archive);
}

void creel__archive_pack(const creel__archive *archive, creel__exchange *exchange)
{
    const creel__capture *capture = creel__compose_capture(exchange, &archive->options);

    exchange->packed = capture;
    exchange->packed_bytes = capture->request.length + capture->response.length;
}

void creel__archive_sync(creel__archive *archive)
{
    struct stat status;

    if (!archive || archive->size == archive->synced_size || archive->db->error)
        return;
    if (fdatasync(archive->fd) != 0 || fstat(archive->fd, &status) != 0)
        fail(archive, archive->path, errno);
    else if (!status.st_nlink || status.st_size != archive->size)
        creel__db_fail(archive->db, "has lost its archive %s: another program has %s it",
                       archive->path, status.st_nlink ? "changed" : "deleted");
    CREEL__RUN(archive->db, "UPDATE creel_warc_files SET size = ? WHERE file = ?",
               sql_int(archive->size), sql_int(archive->key));
    archive->synced_size = archive->size;
}

/* After a failure the file ends where it did before, so that no record is torn. */
static void append(creel__archive *archive, const creel__member *member)
{
    char piece[PIECE_BYTES];

    for (size_t at = 0; at < member->length && !archive->db->error;) {
        ssize_t done = member->bytes ? (ssize_t)(member->length - at)
                                     : pread(member->fd, piece, sizeof piece, (off_t)at);

        if (done > 0)
            done = write(archive->fd, member->bytes ? member->bytes + at : piece, (size_t)done);
        if (done > 0) {
            at += (size_t)done;
            continue;
        }
        fail(archive, archive->path, done ? errno : EIO);
        if (ftruncate(archive->fd, archive->size) != 0)
            creel_log(CREEL_WARNING, "%s ends in part of a record until the crawl is resumed",
                      archive->path);
    }
    archive->size += (int64_t)member->length;
}

/* A file's name must be on the disk before the crawl file speaks of it. Not every file system can
 * sync a folder, so this is only tried. */
static void sync_folder(const char *path)
{
    int fd = open(path, O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

static void begin_file(creel__archive *archive, creel__arena *scratch)
{
    const char *folder = archive->options.folder;
    const char *name = creel__archive_file_name(scratch, archive->prefix, ++archive->number);

    creel__archive_sync(archive);
    if (archive->db->error)
        return;
    if (archive->fd >= 0)
        close(archive->fd);
    archive->path = creel__arena_printf(&archive->arena, "%s/%s", folder, name);
    archive->key = creel__archive_file_key(name);
    archive->size = archive->synced_size = 0;
    archive->fd = open(archive->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC,
                       archive->options.keeps_secrets ? 0600 : 0666);
    if (archive->fd < 0) {
        fail(archive, archive->path, errno);
        return;
    }
    sync_folder(folder);
    CREEL__RUN(archive->db, "INSERT INTO creel_warc_files VALUES (?, ?, ?, ?, 0)",
               sql_int(archive->key), sql_int(archive->run.pass), sql_text(folder), sql_text(name));

    const creel__member info = creel__compose_warcinfo(scratch, name, &archive->run);
    append(archive, &info);
}

static void add_row(const creel__archive *archive, const creel__exchange *exchange, const place *at)
{
    const creel__capture *capture = exchange->packed;

    CREEL__RUN(
        archive->db,
        "INSERT INTO creel_captures VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        sql_int(archive->run.pass), sql_id(exchange->request), sql_int(exchange->inner),
        sql_text(capture->url), sql_text(exchange->method), sql_int(exchange->status),
        sql_text(capture->mime), sql_text(capture->digest), sql_text(exchange->cut_by),
        sql_text(at->id), sql_text(at->date), sql_id(at->original), sql_int(at->file),
        sql_int(at->request_offset), sql_int(at->offset), sql_int(at->length));
}

/* Two things fetch what this pass has archived already: a second way to one page (as a frame, say),
 * and an inner fetch, which commits before its page and so is made again after a kill. If the
 * answer is the same, it gets no records of its own. A redirect's body does not tell. */
static bool reuse_records(const creel__archive *archive, const creel__exchange *exchange)
{
    const creel__capture *capture = exchange->packed;
    bool may_be_asset =
        archive->options.has_assets && (exchange->status == 200 || exchange->status == 404);
    bool may_repeat = exchange->repeats_page || may_be_asset;
    int64_t last_row = may_repeat ? INT64_MAX : exchange->inner ? archive->last_earlier_row : 0;

    if (!last_row || exchange->status / 100 == 3 || strcmp(exchange->method, "GET") != 0)
        return false;

    sqlite3_stmt *row = CREEL__SQL(
        archive->db,
        "SELECT file, request_offset, offset, length, original, record, date, request IS ?"
        " FROM creel_captures WHERE url = ? AND digest = ? AND pass = ? AND id <= ? AND status = ?"
        " AND method = 'GET' AND truncated IS ? ORDER BY 8 DESC LIMIT 1",
        sql_id(exchange->request), sql_text(capture->url), sql_text(capture->digest),
        sql_int(archive->run.pass), sql_int(last_row), sql_int(exchange->status),
        sql_text(exchange->cut_by));
    if (!creel__db_row(archive->db, row))
        return false;
    /* A page needs a row for its own request. A script that a browser has fetched too does not. */
    bool is_page = exchange->repeats_page ||
                   (exchange->status == 200 && capture->mime && strstr(capture->mime, "html"));

    if (!sqlite3_column_int(row, 7) && (is_page || !may_be_asset))
        add_row(archive, exchange,
                &(place){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                         sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3),
                         sqlite3_column_int64(row, 4), creel__column_text(row, 5),
                         creel__column_text(row, 6)});
    sqlite3_reset(row);
    return true;
}

/* A revisit if an earlier pass has the payload in this folder, which so stays complete by itself.
 */
static creel__member choose_response(const creel__archive *archive, const creel__exchange *exchange,
                                     creel__arena *scratch, int64_t *original)
{
    const creel__capture *capture = exchange->packed;
    creel__member chosen = capture->response;

    if (archive->run.pass == 1 || !capture->has_payload || exchange->cut_by)
        return chosen;

    sqlite3_stmt *row = CREEL__SQL(
        archive->db,
        "SELECT id, record, date FROM creel_captures c JOIN creel_warc_files USING (file)"
        " WHERE url = ? AND digest = ? AND c.pass < ? AND method = ? AND folder = ?"
        " AND original IS NULL AND truncated IS NULL LIMIT 1",
        sql_text(capture->url), sql_text(capture->digest), sql_int(archive->run.pass),
        sql_text(exchange->method), sql_text(archive->options.folder));
    if (creel__db_row(archive->db, row)) {
        *original = sqlite3_column_int64(row, 0);
        chosen = creel__compose_revisit(
            scratch, exchange,
            (creel__original){creel__column_text(row, 1), creel__column_text(row, 2)});
        sqlite3_reset(row);
    }
    return chosen;
}

void creel__archive_add(creel__archive *archive, const creel__exchange *exchange)
{
    const creel__capture *capture = exchange->packed;
    place at = {.id = capture->id, .date = capture->date};
    creel__arena scratch = {0};

    if (capture->failure)
        creel__db_fail(archive->db, "cannot archive %s in %s: %s", capture->url,
                       archive->options.folder, strerror(capture->failure));
    if (archive->db->error || reuse_records(archive, exchange))
        return;

    const creel__member response = choose_response(archive, exchange, &scratch, &at.original);

    at.length = (int64_t)response.length;
    if (archive->fd < 0 ||
        archive->size + (int64_t)capture->request.length + at.length > archive->options.file_bytes)
        begin_file(archive, &scratch);
    at.file = archive->key;
    at.request_offset = archive->size;
    append(archive, &capture->request);
    at.offset = archive->size;
    append(archive, &response);
    add_row(archive, exchange, &at);
    creel__arena_clear(&scratch);
}

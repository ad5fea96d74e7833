/* recovery.c: makes the archive's files and the crawl file's record of them agree. */
#include "base/plural.h"
#include "storage/warc/archive.h"

#include "storage/file/db.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

const char *creel__archive_file_name(creel__arena *arena, const char *prefix, int number)
{
    return creel__arena_printf(arena, "%s-%05d.warc.gz", prefix, number);
}

/* From the name, so that the rows of several workers can be merged as they are. */
int64_t creel__archive_file_key(const char *name)
{
    return (int64_t)(XXH3_64bits(name, strlen(name)) >> 1);
}

static void cut_files(creel__db *db, creel__arena *arena, const char *folder, const char *prefix)
{
    for (int number = 1; !db->error; number++) {
        const char *name = creel__archive_file_name(arena, prefix, number);
        const char *path = creel__arena_printf(arena, "%s/%s", folder, name);
        int64_t size =
            creel__db_int(db, CREEL__SQL(db, "SELECT size FROM creel_warc_files WHERE file = ?",
                                         sql_int(creel__archive_file_key(name))));
        struct stat status;
        bool exists = stat(path, &status) == 0;

        if (db->error || (!size && !exists))
            return;
        if (size ? exists && status.st_size > size && truncate(path, size) != 0 : unlink(path) != 0)
            creel__db_fail(db, "cannot repair its archive %s: %s", path, strerror(errno));
    }
}

void creel__archive_cut(creel__db *db, const char *moved_to)
{
    creel__arena arena = {0};
    sqlite3_stmt *row = CREEL__PLAIN_SQL(db, "SELECT warc_folder, warc_prefix FROM creel_run_log"
                                             " WHERE warc_folder NOT NULL AND warc_prefix NOT NULL"
                                             " ORDER BY id DESC LIMIT 1");

    while (creel__db_row(db, row)) {
        cut_files(db, &arena, creel__column_text(row, 0), creel__column_text(row, 1));
        if (moved_to)
            cut_files(db, &arena, moved_to, creel__column_text(row, 1));
    }
    creel__arena_clear(&arena);
}

bool creel__archive_check_file(creel__db *db, const char *path, int64_t size)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return creel__db_fail(db, "needs its archive %s, which cannot be found: %s", path,
                              strerror(errno));
    return status.st_size >= size ||
           creel__db_fail(
               db, "needs its archive %s, which has been shortened from %lld to %lld byte%s", path,
               (long long)size, (long long)status.st_size, creel__plural(status.st_size));
}

void creel__archive_check(creel__db *db, const char *folder, int64_t pass)
{
    creel__arena arena = {0};
    sqlite3_stmt *row =
        CREEL__PLAIN_SQL(db, "SELECT folder, name, size, pass, rowid FROM creel_warc_files");

    while (creel__db_row(db, row)) {
        const char *known = creel__column_bytes(row, 0).data, *name = creel__column_text(row, 1);
        const char *here = creel__arena_printf(&arena, "%s/%s", folder, name);
        int64_t size = sqlite3_column_int64(row, 2);

        if (strcmp(known, folder) == 0 || access(here, F_OK) == 0) {
            creel__archive_check_file(db, here, size);
            CREEL__RUN(db,
                       "UPDATE creel_warc_files SET folder = ?1 WHERE rowid = ?2 AND folder != ?1",
                       sql_text(folder), sql_int(sqlite3_column_int64(row, 4)));
        } else if (sqlite3_column_int64(row, 3) == pass) {
            creel__archive_check_file(db, creel__arena_printf(&arena, "%s/%s", known, name), size);
        }
        creel__arena_clear(&arena);
    }
}

void creel__archive_prune(creel__db *db, int64_t pass)
{
    CREEL__RUN(db,
               "DELETE FROM creel_captures WHERE pass < ?1 AND id NOT IN"
               " (SELECT original FROM creel_captures WHERE pass >= ?1 AND original NOT NULL)",
               sql_int(pass));
    CREEL__RUN(db, "UPDATE creel_captures SET request = NULL WHERE pass < ?", sql_int(pass));
    CREEL__RUN(db,
               "DELETE FROM creel_warc_files WHERE pass < ?"
               " AND file NOT IN (SELECT file FROM creel_captures)",
               sql_int(pass));
}

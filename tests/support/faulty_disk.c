/* faulty_disk.c: the default VFS, with the methods that change files replaced. */
#include "support/faulty_disk.h"

#include "base/buffer.h"
#include "support/unit.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_FILES = 8,
    SECTOR_BYTES = 4096
};

typedef struct tracked_file {
    char *path;
    const sqlite3_io_methods *real;
    sqlite3_io_methods methods;
    creel__buffer synced; /* its bytes at the last sync */
} tracked_file;

static struct {
    sqlite3_vfs vfs, *real;
    disk_fault fault;
    unsigned at, operations;
    tracked_file files[MAX_FILES];
    size_t file_count;
} disk;

static tracked_file *tracked(const sqlite3_file *file)
{
    return CREEL__CONTAINER(file->pMethods, tracked_file, methods);
}

static bool fails_now(void)
{
    if (++disk.operations == disk.at && disk.fault == DISK_KILL)
        raise(SIGKILL);
    return disk.fault == DISK_GLITCH ? disk.operations == disk.at : disk.operations >= disk.at;
}

static void remember_as_synced(tracked_file *self, sqlite3_file *file)
{
    sqlite3_int64 size = 0;

    self->real->xFileSize(file, &size);
    self->synced.len = 0;
    self->real->xRead(file, creel__buffer_reserve(&self->synced, (size_t)size), (int)size, 0);
    self->synced.len = (size_t)size;
}

static int write_bytes(sqlite3_file *file, const void *bytes, int len, sqlite3_int64 offset)
{
    if (!fails_now())
        return tracked(file)->real->xWrite(file, bytes, len, offset);
    if (disk.fault != DISK_FULL)
        return SQLITE_IOERR_WRITE;
    if (disk.operations == disk.at)
        tracked(file)->real->xWrite(file, bytes, len / 2, offset);
    return SQLITE_FULL;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    return disk.fault != DISK_FULL && fails_now() ? SQLITE_IOERR_TRUNCATE
                                                  : tracked(file)->real->xTruncate(file, size);
}

static int sync_file(sqlite3_file *file, int flags)
{
    if (fails_now())
        return disk.fault == DISK_FULL ? SQLITE_FULL : SQLITE_IOERR_FSYNC;
    if (disk.fault == DISK_POWER)
        remember_as_synced(tracked(file), file);
    return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs, const char *path, int sync_folder)
{
    return disk.fault != DISK_FULL && fails_now() ? SQLITE_IOERR_DELETE
                                                  : disk.real->xDelete(disk.real, path, 0);
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags,
                     int *granted)
{
    int code = disk.real->xOpen(disk.real, path, file, flags, granted);

    if (code != SQLITE_OK || !path)
        return code;
    assert_true(disk.file_count < MAX_FILES);

    tracked_file *self = &disk.files[disk.file_count++];
    *self = (tracked_file){
        .path = creel__strdup(path), .real = file->pMethods, .methods = *file->pMethods};
    self->methods.xWrite = write_bytes;
    self->methods.xTruncate = truncate_file;
    self->methods.xSync = sync_file;
    if (disk.fault == DISK_POWER)
        remember_as_synced(self, file);
    file->pMethods = &self->methods;
    return code;
}

void faulty_disk_begin(disk_fault fault, unsigned at)
{
    disk.real = sqlite3_vfs_find(NULL);
    disk.vfs = *disk.real;
    disk.vfs.zName = "faulty";
    disk.vfs.xOpen = open_file;
    disk.vfs.xDelete = delete_file;
    disk.fault = fault;
    disk.at = at;
    disk.operations = 0;
    sqlite3_vfs_register(&disk.vfs, 1);
}

bool faulty_disk_struck(void)
{
    return disk.operations >= disk.at;
}

/* A lost sector holds what it did at the last sync, or zeros if the file was shorter then. */
static void lose_sectors(const tracked_file *self, uint64_t *seed)
{
    uint64_t one_in = 1u << next_random(seed) % 8;
    creel__buffer now = {0};

    if (!creel__buffer_read_file(&now, self->path))
        return;
    for (size_t start = 0; start < now.len; start += SECTOR_BYTES) {
        size_t end = now.len - start < SECTOR_BYTES ? now.len : start + SECTOR_BYTES;

        if (next_random(seed) % one_in == 0)
            for (size_t i = start; i < end; i++)
                now.data[i] = i < self->synced.len ? self->synced.data[i] : '\0';
    }

    FILE *out = fopen(self->path, "wb");
    assert_non_null(out);
    assert_int_equal(fwrite(creel__buffer_text(&now), 1, now.len, out), now.len);
    fclose(out);
    creel__buffer_free(&now);
}

void faulty_disk_end(uint64_t seed)
{
    sqlite3_vfs_unregister(&disk.vfs);
    sqlite3_vfs_register(disk.real, 1);
    for (size_t i = 0; i < disk.file_count; i++) {
        if (disk.fault == DISK_POWER && faulty_disk_struck())
            lose_sectors(&disk.files[i], &seed);
        creel__buffer_free(&disk.files[i].synced);
        free(disk.files[i].path);
    }
    disk.file_count = 0;
}

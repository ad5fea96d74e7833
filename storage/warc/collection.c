/* collection.c: a file that was gzipped as a whole cannot be entered in the middle. So it is
 * unpacked into a temporary file when it is first read, and its offsets are those of that text. */
#include "storage/warc/collection.h"

#include "base/folders.h"
#include "storage/warc/zip_in.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    /* How far a first record is looked for, in a file whose start is damaged. */
    SEARCHED_BYTES = 1024 * 1024
};

typedef struct warc_file {
    const char *path;
    int64_t start, end;
    bool gzipped, gzipped_whole, unpacked;
    int64_t unpacked_start, unpacked_end; /* in the temporary file */
    char *warning;
} warc_file;

struct creel__collection {
    creel__arena arena;
    CREEL__ARRAY(warc_file) files;
    uint64_t version;
    const char *error;
    pthread_mutex_t unpacking;
    int temporary;
};

CREEL_PRINTF(2, 3) static bool fail(creel__collection *self, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    self->error = creel__arena_vprintf(&self->arena, format, args);
    va_end(args);
    return false;
}

static bool has_suffix(const char *name, const char *suffix)
{
    size_t len = strlen(name), suffix_len = strlen(suffix);

    return len > suffix_len && strcasecmp(name + len - suffix_len, suffix) == 0;
}

/* macOS puts a hidden "._a.warc" beside each file that it copies or zips. */
static bool is_warc_name(const char *name)
{
    return !strstr(name, "/._") && (has_suffix(name, ".warc") || has_suffix(name, ".warc.gz"));
}

static bool begins_with(creel__file_range range, const char *mark)
{
    char start[8];
    size_t len = strlen(mark);

    return pread(range.fd, start, len, range.start) == (ssize_t)len &&
           memcmp(start, mark, len) == 0;
}

/* Sets `gzipped_whole`. False if it is no WARC. */
static bool examine(warc_file *file, creel__file_range range)
{
    creel__records records = {.input = {.range = range, .gzipped = file->gzipped},
                              .search_limit = range.start + SEARCHED_BYTES};

    creel__records_seek(&records, (creel__record_place){.offset = range.start});

    creel__span start = creel__unpacker_peek(&records.input, 5);
    bool is_warc = start.len >= 5 && memcmp(start.data, "WARC/", 5) == 0;
    creel__record_verdict first = creel__records_next(&records);

    if (first == CREEL__RECORD_READ)
        file->gzipped_whole = file->gzipped && !records.place.length;
    else
        file->gzipped_whole = file->gzipped && is_warc && !records.input.fault;
    is_warc = is_warc || first == CREEL__RECORD_READ ||
              creel__records_next(&records) == CREEL__RECORD_READ;
    creel__records_free(&records);
    return is_warc;
}

static bool add_warc(creel__collection *self, const char *path, creel__file_range range,
                     bool gzipped)
{
    warc_file file = {.path = path, .start = range.start, .end = range.end, .gzipped = gzipped};

    if (!examine(&file, range))
        return fail(self, "%s is not a WARC or WACZ file", path);
    *CREEL__APPEND(&self->arena, self->files) = file;
    return true;
}

static bool is_gzipped(const char *name, creel__file_range range)
{
    return begins_with(range, CREEL__GZIP_MAGIC) ||
           (has_suffix(name, ".gz") && !begins_with(range, "WARC/"));
}

static int by_name(const void *one, const void *other)
{
    return strverscmp(((const creel__zipped_file *)one)->name,
                      ((const creel__zipped_file *)other)->name);
}

static bool add_wacz(creel__collection *self, const char *path, creel__file_range whole)
{
    creel__zip_directory zipped = {0};
    size_t before = self->files.count;

    /* One that is cut off has no directory, but its records can still be found. */
    if (!creel__zip_list(whole.fd, whole.end, &self->arena, &zipped))
        return add_warc(self, path, whole, true);
    if (zipped.count)
        qsort(zipped.list, zipped.count, sizeof *zipped.list, by_name);
    for (size_t i = 0; i < zipped.count; i++) {
        const creel__zipped_file *file = &zipped.list[i];
        creel__file_range range = {whole.fd, file->start, file->end};

        if (!is_warc_name(file->name) || file->start == file->end)
            continue;
        if (!file->stored)
            return fail(self, "%s has compressed or encrypted %s; unzip it, and name the folder",
                        path, file->name);
        if (!add_warc(self, path, range, is_gzipped(file->name, range)))
            return fail(self, "%s in %s is not a WARC file", file->name, path);
    }
    return self->files.count > before || fail(self, "%s holds no WARC file", path);
}

static bool add_file(creel__collection *self, const char *path, const struct stat *status)
{
    const int64_t facts[] = {status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};

    if (!S_ISREG(status->st_mode))
        return fail(self, "%s is not a file or a folder; save the archive first", path);

    creel__file_range range = {open(path, O_RDONLY | O_CLOEXEC), 0, status->st_size};

    if (range.fd < 0)
        return fail(self, "cannot read %s: %s", path, strerror(errno));
    self->version = XXH3_64bits_withSeed(facts, sizeof facts, self->version);

    bool ok = begins_with(range, "PK\3\4") ? add_wacz(self, path, range)
                                           : add_warc(self, path, range, is_gzipped(path, range));

    close(range.fd);
    return ok;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool add_folder(creel__collection *self, const char *folder);

static bool add_entry(creel__collection *self, const char *path)
{
    struct stat status;

    /* Links to folders are not followed, since they can form a circle. */
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return add_folder(self, path);
    if (!is_warc_name(path) && !has_suffix(path, ".wacz"))
        return true;
    if (stat(path, &status) != 0)
        return fail(self, "cannot read %s: %s", path, strerror(errno));
    /* A writer that is killed can leave an empty file. */
    return !status.st_size || add_file(self, path, &status);
}

static bool add_folder(creel__collection *self, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    bool ok = true;

    if (count < 0)
        return fail(self, "cannot read %s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        ok = ok && add_entry(self, creel__arena_printf(&self->arena, "%s%s%s", folder,
                                                       has_suffix(folder, "/") ? "" : "/",
                                                       entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return ok;
}

creel__collection *creel__collection_open(const char *path, creel__arena *arena, const char **error)
{
    creel__collection *self = creel__calloc(sizeof *self);
    struct stat status;

    pthread_mutex_init(&self->unpacking, NULL);
    self->temporary = -1;
    if (stat(path, &status) != 0)
        fail(self, "cannot read %s: %s", path, strerror(errno));
    else if (!S_ISDIR(status.st_mode))
        add_file(self, creel__arena_strdup(&self->arena, path), &status);
    else if (add_folder(self, path) && !self->files.count)
        fail(self, "%s holds no .warc, .warc.gz or .wacz file", path);
    if (!self->error)
        return self;
    *error = creel__arena_strdup(arena, self->error);
    creel__collection_free(self);
    return NULL;
}

void creel__collection_free(creel__collection *self)
{
    if (!self)
        return;
    if (self->temporary >= 0)
        close(self->temporary);
    for (size_t i = 0; i < self->files.count; i++)
        free(self->files.list[i].warning);
    pthread_mutex_destroy(&self->unpacking);
    creel__arena_clear(&self->arena);
    free(self);
}

size_t creel__collection_count(const creel__collection *self)
{
    return self->files.count;
}

int64_t creel__collection_version(const creel__collection *self)
{
    return (int64_t)(self->version >> 16);
}

const char *creel__collection_where(const creel__collection *self, size_t number, int64_t offset,
                                    creel__arena *arena)
{
    const warc_file *file = &self->files.list[number];

    return creel__arena_printf(arena, "%s, offset %" PRId64 "%s", file->path, offset,
                               file->gzipped_whole ? " once unpacked" : "");
}

const char *creel__collection_warning(const creel__collection *self, size_t file)
{
    return self->files.list[file].warning;
}

static bool copy_member(creel__unpacker *input, int to)
{
    for (creel__span piece; (piece = creel__unpacker_peek(input, 1)).len;) {
        ssize_t written = write(to, piece.data, piece.len);

        if (written < 0)
            return false;
        creel__unpacker_take(input, written, NULL);
    }
    return true;
}

/* Returns 0, or the error number. */
static int unpack_file(creel__collection *self, warc_file *file, creel__file_range range)
{
    creel__unpacker input = {.range = range, .gzipped = true};
    int error = 0;

    if (self->temporary < 0) {
        char *path = creel__asprintf("%s/creel-warc-XXXXXX", creel__temporary_folder("/var/tmp"));

        self->temporary = mkostemp(path, O_CLOEXEC);
        error = self->temporary < 0 || unlink(path) != 0 ? errno : 0;
        free(path);
    }
    file->unpacked_start = lseek(self->temporary, 0, SEEK_END);
    for (int64_t offset = range.start; !error && offset < range.end;) {
        creel__unpacker_begin(&input, offset);
        error = copy_member(&input, self->temporary) ? 0 : errno;
        if (input.fault && !file->warning)
            file->warning =
                creel__asprintf("%s, offset %" PRId64 ": %s", file->path, input.next, input.fault);
        offset =
            input.fault ? creel__unpacker_find(&input, offset + 1, CREEL__GZIP_MAGIC) : input.next;
    }
    file->unpacked_end = lseek(self->temporary, 0, SEEK_END);
    file->unpacked = !error;
    creel__unpacker_free(&input);
    return error;
}

const char *creel__collection_read(creel__collection *self, size_t number, creel__records *records,
                                   creel__arena *arena)
{
    warc_file *file = &self->files.list[number];
    creel__file_range *range = &records->input.range;

    *range = (creel__file_range){open(file->path, O_RDONLY | O_CLOEXEC), file->start, file->end};
    if (range->fd < 0)
        return creel__arena_printf(arena, "cannot read %s: %s", file->path, strerror(errno));
    records->input.gzipped = file->gzipped && !file->gzipped_whole;
    if (!file->gzipped_whole)
        return NULL;
    pthread_mutex_lock(&self->unpacking);

    int error = file->unpacked ? 0 : unpack_file(self, file, *range);

    if (!error && dup3(self->temporary, range->fd, O_CLOEXEC) < 0)
        error = errno;
    records->input.shift = file->unpacked_start;
    *range = (creel__file_range){range->fd, 0, file->unpacked_end - file->unpacked_start};
    pthread_mutex_unlock(&self->unpacking);
    return error ? creel__arena_printf(arena, "cannot unpack %s into %s: %s", file->path,
                                       creel__temporary_folder("/var/tmp"), strerror(error))
                 : NULL;
}

void creel__collection_close(creel__records *records)
{
    if (records->input.range.fd >= 0)
        close(records->input.range.fd);
    creel__records_free(records);
}

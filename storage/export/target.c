/* target.c: replacing a file or a folder in one step. */
#include "storage/export/target.h"

#include "storage/file/db.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NUMBER_DIGITS = 8
};

bool creel__target_is_folder(const char *name)
{
    return *name && name[strlen(name) - 1] == '/';
}

bool creel__target_is_stdout(const char *name)
{
    return strcmp(name, "-") == 0 || strcmp(name, "/dev/stdout") == 0;
}

/* A symbolic link stays, and what it points to is replaced. */
static char *real_path(const char *name)
{
    char *path = creel__side_path(name, "");

    for (size_t len = strlen(path); len > 1 && path[len - 1] == '/';)
        path[--len] = '\0';
    return path;
}

static bool is_row_file(const char *name)
{
    size_t digits = strspn(name, "0123456789");

    return digits >= NUMBER_DIGITS && strcmp(name + digits, ".json") == 0;
}

/* ENOTEMPTY if the folder holds anything that an export did not put there. */
static int visit_row_files(const char *path, bool remove)
{
    DIR *folder = opendir(path);
    int failure = 0;

    if (!folder)
        return errno;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!is_row_file(entry->d_name)) {
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                failure = ENOTEMPTY;
        } else if (remove) {
            unlinkat(dirfd(folder), entry->d_name, 0);
        }
    }
    closedir(folder);
    return failure;
}

int creel__target_check(const char *name)
{
    if (creel__target_is_stdout(name))
        return 0;

    char *path = real_path(name);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    int failure = exists || errno == ENOENT ? 0 : errno;

    if (exists && creel__target_is_folder(name))
        failure = visit_row_files(path, false);
    else if (exists && S_ISDIR(status.st_mode))
        failure = EISDIR;
    if (!failure && exists && access(path, W_OK) != 0)
        failure = errno;
    if (!failure && (!exists || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
        access(dirname(path), W_OK | X_OK) != 0)
        failure = errno;
    free(path);
    return failure;
}

static bool succeeded(creel__target *target, bool success)
{
    if (!success && !target->failure)
        target->failure = errno ? errno : EIO;
    return success;
}

static void name_draft(creel__target *target)
{
    char *copy = creel__strdup(target->path);
    uint64_t unique;

    sqlite3_randomness(sizeof unique, &unique);
    target->draft = creel__asprintf("%s/.creel-%016" PRIx64, dirname(copy), unique);
    free(copy);
}

/* A file with no name leaves nothing behind if we are killed. Not every file system has them. */
static int open_draft(creel__target *target)
{
    char *copy = creel__strdup(target->path);
    int fd = access("/proc/self/fd", X_OK) == 0
                 ? open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                 : -1;

    free(copy);
    if (fd >= 0)
        return fd;
    name_draft(target);
    return open(target->draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
}

static int open_draft_folder(creel__target *target)
{
    name_draft(target);
    return mkdir(target->draft, 0777) == 0 ? open(target->draft, O_DIRECTORY | O_CLOEXEC) : -1;
}

void creel__target_open(creel__target *target, const char *name, bool gzip)
{
    bool folder = creel__target_is_folder(name);
    struct stat old;
    bool exists = stat(name, &old) == 0;

    *target = (creel__target){.fd = -1, .failure = creel__target_check(name)};
    if (target->failure)
        return;
    if (creel__target_is_stdout(name)) {
        fflush(stdout);
        target->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (exists && !folder && !S_ISREG(old.st_mode)) {
        target->fd = open(name, O_WRONLY | O_CLOEXEC);
    } else {
        target->path = real_path(name);
        target->fd = folder ? open_draft_folder(target) : open_draft(target);
        if (exists && target->fd >= 0)
            fchmod(target->fd, old.st_mode & 0777);
    }
    if (!succeeded(target, target->fd >= 0) || folder)
        return;
    /* "T" passes the bytes through. zlib gets its own descriptor, since it closes it. */
    target->stream = gzdopen(fcntl(target->fd, F_DUPFD_CLOEXEC, 0), gzip ? "w" : "wT");
    succeeded(target, target->stream);
}

static void write_row_file(creel__target *target, creel__span bytes)
{
    char name[32];

    snprintf(name, sizeof name, "%0*" PRId64 ".json", NUMBER_DIGITS, ++target->files);

    int fd = openat(target->fd, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (!succeeded(target, fd >= 0))
        return;
    while (bytes.len) {
        ssize_t written = write(fd, bytes.data, bytes.len);

        if (!succeeded(target, written > 0))
            break;
        bytes = (creel__span){bytes.data + written, bytes.len - (size_t)written};
    }
    succeeded(target, close(fd) == 0);
}

void creel__target_write(creel__target *target, creel__span bytes)
{
    if (target->failure || !bytes.len)
        return;
    if (target->stream)
        succeeded(target, gzfwrite(bytes.data, 1, bytes.len, target->stream) == bytes.len);
    else
        write_row_file(target, bytes);
}

static bool publish_file(creel__target *target)
{
    if (fsync(target->fd) != 0)
        return false;
    if (!target->draft) {
        char self[32];

        snprintf(self, sizeof self, "/proc/self/fd/%d", target->fd);
        name_draft(target);
        if (linkat(AT_FDCWD, self, AT_FDCWD, target->draft, AT_SYMLINK_FOLLOW) != 0)
            return false;
    }
    return rename(target->draft, target->path) == 0;
}

/* An earlier export ends up under the draft's name, and is removed from there. */
static bool publish_folder(const creel__target *target)
{
    return rename(target->draft, target->path) == 0 ||
           ((errno == ENOTEMPTY || errno == EEXIST) &&
            renameat2(AT_FDCWD, target->draft, AT_FDCWD, target->path, RENAME_EXCHANGE) == 0);
}

int creel__target_close(creel__target *target, bool keep)
{
    if (target->stream)
        succeeded(target, gzclose(target->stream) == Z_OK);
    if (keep && target->path && !target->failure)
        succeeded(target, target->stream ? publish_file(target) : publish_folder(target));
    if (target->fd >= 0)
        close(target->fd);
    if (target->draft) {
        visit_row_files(target->draft, true);
        remove(target->draft);
    }
    free(target->draft);
    free(target->path);
    return target->failure;
}

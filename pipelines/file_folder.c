#include "pipelines/file_folder.h"

#include "base/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFTS_PREFIX ".creel-drafts-"

/* Holds copies of all it needs, since a cancelled page does not wait for its thread. */
typedef struct keeping {
    creel__kept_file file; /* first, being the result */
    char folder[PATH_MAX - NAME_MAX], draft[PATH_MAX];
    char extension[CREEL__LONGEST_EXTENSION + 1];
    char error[256];
    size_t size;
    char bytes[];
} keeping;

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool make_folders(const char *path)
{
    creel__make_parents(path, 0777);
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

/* Does nothing to the drafts of a crawl that is running. */
static void remove_drafts(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    DIR *drafts = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 ? fdopendir(fd) : NULL;

    if (drafts) {
        for (const struct dirent *entry; (entry = readdir(drafts));)
            unlinkat(fd, entry->d_name, 0);
        unlinkat(parent, name, AT_REMOVEDIR);
        closedir(drafts);
    } else if (fd >= 0) {
        close(fd);
    }
}

bool creel__file_folder_open(creel__file_folder *folder, const char *path)
{
    if ((size_t)snprintf(folder->path, sizeof folder->path, "%s", path) >= sizeof folder->path) {
        errno = ENAMETOOLONG;
        return false;
    }

    DIR *top = make_folders(path) ? opendir(path) : NULL;

    if (!top)
        return false;
    /* Keeps another crawl from sweeping our drafts away before we have locked them. */
    flock(dirfd(top), LOCK_EX);
    for (const struct dirent *entry; (entry = readdir(top));) {
        if (strncmp(entry->d_name, DRAFTS_PREFIX, strlen(DRAFTS_PREFIX)) == 0)
            remove_drafts(dirfd(top), entry->d_name);
    }
    snprintf(folder->drafts, sizeof folder->drafts, "%s/" DRAFTS_PREFIX "XXXXXX", folder->path);
    folder->lock = mkdtemp(folder->drafts) ? open_folder(AT_FDCWD, folder->drafts) : -1;

    int cause = errno;

    if (folder->lock >= 0)
        flock(folder->lock, LOCK_EX);
    else
        folder->drafts[0] = '\0';
    closedir(top);
    errno = cause;
    return folder->lock >= 0;
}

void creel__file_folder_close(creel__file_folder *folder)
{
    if (!folder->drafts[0])
        return;
    close(folder->lock);
    remove_drafts(AT_FDCWD, folder->drafts);
    folder->drafts[0] = '\0';
}

static bool sum_file(FILE *file, creel__sha256 *sum)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    unsigned char block[1 << 16], digest[SHA256_DIGEST_LENGTH];
    bool ok = context && EVP_DigestInit_ex(context, EVP_sha256(), NULL);

    for (size_t got; ok && (got = fread(block, 1, sizeof block, file)) > 0;)
        ok = EVP_DigestUpdate(context, block, got);
    ok = ok && !ferror(file) && EVP_DigestFinal_ex(context, digest, NULL);
    if (ok)
        *sum = creel__sha256_of(digest);
    EVP_MD_CTX_free(context);
    return ok;
}

static bool finish_draft(keeping *job)
{
    /* An empty body may have left no draft at all. */
    FILE *file = fopen(job->draft, job->size ? "w+e" : "a+e");

    if (!file)
        return false;

    bool ok = fwrite(job->bytes, 1, job->size, file) == job->size &&
              fseek(file, 0, SEEK_SET) == 0 && sum_file(file, &job->file.sum) &&
              fsync(fileno(file)) == 0;

    return fclose(file) == 0 && ok;
}

/* The name must be on disk before any row that holds it. */
static bool name_draft(keeping *job)
{
    const char shard_name[] = {job->file.sum.hex[0], job->file.sum.hex[1], '\0'};
    int top = open_folder(AT_FDCWD, job->folder);

    if (top < 0)
        return false;
    snprintf(job->file.name, sizeof job->file.name, "%s/%s%s%s", shard_name, job->file.sum.hex,
             job->extension[0] ? "." : "", job->extension);

    bool has_shard = mkdirat(top, shard_name, 0777) == 0 ? fsync(top) == 0 : errno == EEXIST;
    int shard = has_shard ? open_folder(top, shard_name) : -1;
    bool ok =
        shard >= 0 && renameat(AT_FDCWD, job->draft, top, job->file.name) == 0 && fsync(shard) == 0;

    if (shard >= 0)
        close(shard);
    close(top);
    return ok;
}

static const char *keep(void *data)
{
    keeping *job = data;

    if (finish_draft(job) && name_draft(job))
        return NULL;
    snprintf(job->error, sizeof job->error, "cannot write in %.150s: %s", job->folder,
             strerror(errno));
    return job->error;
}

creel_deferred *creel__file_folder_keep(const creel__file_folder *folder, const char *draft,
                                        const char *extension, const void *bytes, size_t size)
{
    keeping *job = calloc(1, sizeof *job + size);

    if (!job)
        abort();
    memcpy(job->folder, folder->path, sizeof job->folder);
    snprintf(job->draft, sizeof job->draft, "%s", draft);
    snprintf(job->extension, sizeof job->extension, "%s", extension);
    job->size = size;
    if (size)
        memcpy(job->bytes, bytes, size);
    return creel_in_thread(keep, job, free);
}

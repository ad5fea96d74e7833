/* lock.c: one writer to a crawl file. */
#include "storage/file/lock.h"

#include "storage/file/db.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char suffix[] = "-lock";

static bool is_still_at(int fd, const char *path)
{
    struct stat held, named;

    return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}

bool creel__lock_take(creel__lock *lock, const char *db_path)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    char *path = creel__side_path(db_path, suffix);
    int cause = 0;

    while (!cause) {
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

        /* The last holder may have removed the file between our opening and locking it. */
        if (fd < 0 || fcntl(fd, F_OFD_SETLK, &whole) != 0) {
            cause = errno;
        } else if (is_still_at(fd, path)) {
            *lock = (creel__lock){path, fd};
            return true;
        }
        if (fd >= 0)
            close(fd);
    }
    free(path);
    errno = cause;
    return false;
}

void creel__lock_release(creel__lock *lock)
{
    if (!lock->path)
        return;
    unlink(lock->path);
    close(lock->fd);
    free(lock->path);
    lock->path = NULL;
}

bool creel__lock_is_held(const char *db_path)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    char *path = creel__side_path(db_path, suffix);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool held = fd >= 0 && fcntl(fd, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;

    if (fd >= 0)
        close(fd);
    free(path);
    return held;
}

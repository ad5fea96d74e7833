/* lock.h: one writer to a crawl file. The lock is on a file of its own, because closing any other
 * descriptor of the database would drop SQLite's locks. It dies with its process. */
#ifndef CREEL_STORAGE_FILE_LOCK_H
#define CREEL_STORAGE_FILE_LOCK_H

#include <stdbool.h>

typedef struct creel__lock {
    char *path; /* NULL unless it is held */
    int fd;
} creel__lock;

/* On failure errno says why, and is EAGAIN if another holds it. */
bool creel__lock_take(creel__lock *lock, const char *db_path);
/* Removes the lock's file. Harmless on a lock that is not held. */
void creel__lock_release(creel__lock *lock);
/* Looks without taking it. */
bool creel__lock_is_held(const char *db_path);

#endif

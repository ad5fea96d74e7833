/* file_folder.h: the folder of downloaded files, each named by the SHA-256 of its content.
 *
 * A file gets its name only once it is whole and on disk. Until then it lies in a drafts folder
 * that its crawl keeps locked, so crawls can share the folder and clear up after a killed one. */
#ifndef CREEL_PIPELINES_FILE_FOLDER_H
#define CREEL_PIPELINES_FILE_FOLDER_H

#include "pipelines/sha256.h"

#include <creel/creel.h>
#include <limits.h>

enum {
    CREEL__LONGEST_EXTENSION = 8
};

typedef struct creel__file_folder {
    char path[PATH_MAX - NAME_MAX];
    char drafts[PATH_MAX]; /* empty while the folder is not open */
    int lock;
} creel__file_folder;

typedef struct creel__kept_file {
    creel__sha256 sum;
    char name[sizeof "ab/." + sizeof(creel__sha256) + CREEL__LONGEST_EXTENSION]; /* in the folder */
} creel__kept_file;

/* Makes the folder if need be. False, with errno set, if it cannot be written to. */
bool creel__file_folder_open(creel__file_folder *folder, const char *path);
void creel__file_folder_close(creel__file_folder *folder);

/* On another thread, gives a draft its name; `bytes`, unless `size` is 0, replace its content
 * first. `extension` may be empty. The result's data is a creel__kept_file. */
creel_deferred *creel__file_folder_keep(const creel__file_folder *folder, const char *draft,
                                        const char *extension, const void *bytes, size_t size);

#endif

/* folders.h: making and removing folders. It is all inline, so built-in stages may include it. */
#ifndef CREEL_BASE_FOLDERS_H
#define CREEL_BASE_FOLDERS_H

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* $TMPDIR, or else `usual`: "/var/tmp" for what may be large, since "/tmp" is often in memory. */
static inline const char *creel__temporary_folder(const char *usual)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : usual;
}

/* Makes the folders that lead to `path`. A failure shows when the path itself is used. */
static inline void creel__make_parents(const char *path, mode_t mode)
{
    char parent[PATH_MAX];

    for (size_t len = 0; len < sizeof parent && path[len]; len++) {
        parent[len] = '\0';
        if (len && path[len] == '/')
            mkdir(parent, mode);
        parent[len] = path[len];
    }
}

static inline int creel__remove_entry(const char *path, const struct stat *status, int kind,
                                      struct FTW *place)
{
    remove(path);
    return 0;
}

/* Removes what it can, and follows no links. `walk_flags` are more flags for nftw, or 0. */
static inline void creel__remove_folder(const char *path, int walk_flags)
{
    nftw(path, creel__remove_entry, 16, FTW_DEPTH | FTW_PHYS | walk_flags);
}

#endif

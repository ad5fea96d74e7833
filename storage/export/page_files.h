/* page_files.h: the files of a Markdown export, by paths that no URL can lead out of the folder. */
#ifndef CREEL_STORAGE_EXPORT_PAGE_FILES_H
#define CREEL_STORAGE_EXPORT_PAGE_FILES_H

#include "text/url.h"

/* Such as "example.com/docs/intro", with no extension. Different URLs can have the same one. */
const char *creel__page_stem(creel__arena *arena, const creel__url *url);
/* A relative link from one file to another. */
const char *creel__page_link(creel__arena *arena, const char *from, const char *to);

/* These follow no symbolic link below `folder`. */

/* Whether nothing is at `path`, or a file that begins with `opening`. */
bool creel__page_file_is_free(int folder, const char *path, const char *opening);
/* Makes the folders on the way, and replaces the file in one step. Gives an errno value, or 0. */
int creel__page_file_write(int folder, const char *path, creel__span text);

#endif

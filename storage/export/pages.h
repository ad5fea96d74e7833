/* pages.h: the stored pages of a crawl's latest pass, as a folder of Markdown files.
 *
 * A file is replaced only by a newer copy of the same page, and nothing is deleted. Both functions
 * give NULL on success, and otherwise a message, in the arena, that names the cause. */
#ifndef CREEL_STORAGE_EXPORT_PAGES_H
#define CREEL_STORAGE_EXPORT_PAGES_H

#include "base/memory.h"

/* Whether the folder could be written now. It changes nothing. */
const char *creel__export_pages_check(creel__arena *arena, const char *folder);
/* `*written` counts the files, also when some pages could not be exported. */
const char *creel__export_pages(creel__arena *arena, const char *db_path, const char *folder,
                                int64_t *written);

#endif

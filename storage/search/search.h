/* search.h: full-text search over a crawl's stored pages.
 *
 * The index is a file of its own beside the crawl's, which is only read. Each search first adds the
 * pages that are new, and the index can be deleted at any time. */
#ifndef CREEL_STORAGE_SEARCH_SEARCH_H
#define CREEL_STORAGE_SEARCH_SEARCH_H

#include "storage/export/export.h"

#define CREEL__SEARCH_SUFFIX "-search"

/* Exports url, title and snippet of the best `limit` pages (0 for all) that hold every one of
 * `words`, which end with NULL. Words in double quotes must be neighbours, and a * ends a prefix.
 * NULL on success; otherwise a message in the arena. */
const char *creel__search(creel__arena *arena, creel__export *export, const char *db_path,
                          const char *const *words, int64_t limit);
/* Removes the index, for when pages have been taken out of the crawl. */
void creel__search_forget(const char *db_path);

#endif

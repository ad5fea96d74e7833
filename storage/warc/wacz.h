/* wacz.h: a crawl's archive as one WACZ 1.1.1 file, with its index and its list of pages. */
#ifndef CREEL_STORAGE_WARC_WACZ_H
#define CREEL_STORAGE_WARC_WACZ_H

#include "base/memory.h"

/* It holds what was committed at one moment, so the crawl may be running, or have been killed.
 * Gives NULL, or a message in the arena; the target is replaced only by a complete file. */
const char *creel__export_wacz(creel__arena *arena, const char *db_path, const char *target,
                               int64_t *pages);

#endif

/* assets.h: scripts and styles, kept in memory so that every tab and page gets them from one fetch.
 */
#ifndef CREEL_MIDDLEWARES_RENDER_ASSETS_H
#define CREEL_MIDDLEWARES_RENDER_ASSETS_H

#include "base/list.h"
#include "browser/browser.h"

/* Past this, the one that was used longest ago goes. */
#define CREEL__ASSET_BYTES ((size_t)64 * 1024 * 1024)

typedef struct creel__asset {
    creel__link link; /* first, so that a link can be cast to its owner */
    char *key;
    creel__page_reply *reply; /* NULL while it is being fetched */
    size_t bytes;
} creel__asset;

/* A zeroed one is empty. */
typedef struct creel__assets {
    void *tree;
    creel__list by_use; /* the one that was used longest ago first */
    size_t bytes;
} creel__assets;

/* Lent until the next change; or NULL. */
const creel__asset *creel__assets_find(creel__assets *assets, const char *key);
/* Notes that the key is being fetched. */
void creel__assets_begin(creel__assets *assets, const char *key);
/* Ends that fetch. It keeps a copy of the reply, unless that is NULL. */
void creel__assets_end(creel__assets *assets, const char *key, const creel__page_reply *reply);
void creel__assets_clear(creel__assets *assets);

/* A copy in one block, which the caller frees. */
creel__page_reply *creel__reply_copy(const creel__page_reply *reply);

#endif

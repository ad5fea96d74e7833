/* memory_store.h: a store with no file behind it, for trying a page. It keeps the stages' keys,
 * such as cookies, from one crawl to the next. It has no queue, so all requests must fit the
 * window. */
#ifndef CREEL_CLI_MEMORY_STORE_H
#define CREEL_CLI_MEMORY_STORE_H

#include "engine/commit/store.h"

/* It lasts as long as the arena. */
creel__store *creel__memory_store_new(creel__arena *arena);

#endif

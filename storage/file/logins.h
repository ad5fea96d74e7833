/* logins.h: keeps the "user:password@" of URLs out of what a crawl file shows. */
#ifndef CREEL_STORAGE_FILE_LOGINS_H
#define CREEL_STORAGE_FILE_LOGINS_H

#include "base/memory.h"

/* The text without the login of any URL in it: a copy in the arena, or `text` itself if it has
 * none. NULL gives NULL. */
const char *creel__without_logins(creel__arena *arena, const char *text);

#endif

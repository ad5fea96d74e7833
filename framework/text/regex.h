/* regex.h: PCRE2 on UTF-8, compiled once per thread. Bad bytes in the text match nothing. */
#ifndef CREEL_TEXT_REGEX_H
#define CREEL_TEXT_REGEX_H

#include "base/buffer.h"

/* NULL for a good pattern; else a message, in the arena, that names it and the position. */
const char *creel__regex_check(creel__arena *arena, const char *pattern);

/* Searches `text`. On a match, `*capture` (which may be NULL) lends the first group, or the whole
 * match if the pattern has no group; its data is NULL if the group took no part. When the pattern
 * is malformed or takes too many steps, `*error` is a message in the arena; otherwise it is NULL.
 */
bool creel__regex_search(creel__arena *arena, const char *pattern, creel__span text,
                         creel__span *capture, const char **error);

#endif

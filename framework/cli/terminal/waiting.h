/* waiting.h: why a crawl is waiting, and how its proxies fare, in words. The lists may be NULL. */
#ifndef CREEL_CLI_TERMINAL_WAITING_H
#define CREEL_CLI_TERMINAL_WAITING_H

#include "base/value.h"

/* The chief reason, in ASCII, or NULL. A busy crawl's retries and checks are left out. */
const char *creel__waiting_phrase(creel__arena *arena, const creel_value *waiting, bool is_busy);
/* The reason of one member of `waiting`, in a few words. */
const char *creel__waiting_why(const creel_value *group);
/* These end with NULL. */
const char **creel__waiting_lines(creel__arena *arena, const creel_value *waiting);
const char **creel__proxy_lines(creel__arena *arena, const creel_value *proxies);

#endif

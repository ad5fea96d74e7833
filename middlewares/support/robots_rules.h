/* robots_rules.h: what a robots.txt says to one crawler, by RFC 9309. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_ROBOTS_RULES_H
#define CREEL_MIDDLEWARES_SUPPORT_ROBOTS_RULES_H

#include <creel/value.h>

/* Lines past this many bytes are ignored. The RFC asks for at least 500 KiB. */
#define CREEL__ROBOTS_MAX_BYTES ((size_t)512 * 1024)

typedef struct creel__robots creel__robots;

/* Any bytes parse. Of `agent`, the leading product token counts: "Creel" in "Creel/1.0". */
creel__robots *creel__robots_parse(const char *bytes, size_t len, const char *agent);
void creel__robots_free(creel__robots *rules);
/* Fills an empty list, from which the second makes the same rules. */
void creel__robots_save(const creel__robots *rules, creel_value *saved);
creel__robots *creel__robots_load(const creel_value *saved);

/* `path` is a URL from its path on. NULL rules allow everything. */
bool creel__robots_allow(const creel__robots *rules, const char *path);
/* The Crawl-delay in seconds, or 0. */
double creel__robots_delay(const creel__robots *rules);

#endif

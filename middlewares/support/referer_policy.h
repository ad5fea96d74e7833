/* referer_policy.h: how much of a page's URL its links reveal, by the W3C's Referrer Policy. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_REFERER_POLICY_H
#define CREEL_MIDDLEWARES_SUPPORT_REFERER_POLICY_H

#include <creel/creel.h>

typedef struct creel__referer_policy creel__referer_policy;

/* The last policy that a list separated by commas names, or NULL. `names` may be NULL. */
const creel__referer_policy *creel__referer_policy_named(const char *names);

/* What a page can send. */
typedef struct creel__referer {
    const char *full; /* without credentials or fragment */
    const char *origin;
} creel__referer;

/* The texts live as long as the current page. */
creel__referer creel__referer_of(const char *page_url);
/* The header's value for a request to `url`, or NULL for no header. */
const char *creel__referer_for(const creel__referer *from, const creel__referer_policy *policy,
                               const char *url);

#endif

/* secret_rule.h: whether text that spells a secret is that secret.
 *
 * A long one always is. A short one, such as "admin", also occurs by chance, and so counts only in
 * some places. */
#ifndef CREEL_BASE_SECRET_RULE_H
#define CREEL_BASE_SECRET_RULE_H

#include "base/buffer.h"

/* Where a short secret counts. All zero means nowhere. */
typedef struct creel__secret_places {
    bool in_url; /* as a URL's password, between ":" and "@", and then nowhere else */
    bool alone;  /* between `before` and `after`, or the ends of the text */
    const char *before, *after; /* sets of characters; NULL for all but letters and digits */
} creel__secret_places;

/* `found` is the part of `text` that spells the secret. */
bool creel__secret_counts(creel__span text, creel__span found, creel__secret_places places);

#endif

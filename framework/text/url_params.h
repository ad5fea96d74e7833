/* url_params.h: takes parameters out of a URL by name. */
#ifndef CREEL_TEXT_URL_PARAMS_H
#define CREEL_TEXT_URL_PARAMS_H

#include "text/url.h"

/* Lists of names, either of which may be NULL. Case and escapes do not matter, and "*" stands for
 * any run of characters. A parameter goes if `strip` names it, or if `keep` has names and not it.
 */
typedef struct creel__param_rules {
    const creel_value *strip, *keep;
} creel__param_rules;

/* The URL without those in its query, and those written ";name=value" in its path; the rest keep
 * their order and spelling. NULL if none goes. */
const char *creel__url_without_params(creel__arena *arena, const creel__url *url,
                                      creel__param_rules rules);

#endif

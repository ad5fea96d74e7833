/* url_rules.h: what holds for any link, shared by the property test and the fuzzer. */
#ifndef CREEL_TESTS_URL_RULES_H
#define CREEL_TESTS_URL_RULES_H

#include "base/buffer.h"

/* The rule that resolving `link` breaks, or NULL. `variant` picks the base and the charset. */
const char *broken_url_rule(creel__span link, unsigned variant);

#endif

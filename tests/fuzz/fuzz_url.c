/* fuzz_url.c: the first byte picks a base and a charset, and the rest is a link. */
#include "support/url_rules.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *rule =
        size ? broken_url_rule((creel__span){(const char *)data + 1, size - 1}, data[0]) : NULL;

    if (rule) {
        fprintf(stderr, "broken rule: %s\n", rule);
        abort();
    }
    return 0;
}

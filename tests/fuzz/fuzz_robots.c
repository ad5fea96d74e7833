/* The input's first line is a path, and the rest a robots.txt. */
#include "middlewares/support/common.h"
#include "middlewares/support/robots_rules.h"

#include <math.h>

static bool allows(const char *file, size_t len, const char *path)
{
    creel__robots *rules = creel__robots_parse(file, len, "Creel/1.0");
    double delay = creel__robots_delay(rules);
    bool allowed = creel__robots_allow(rules, path);

    if (!isfinite(delay) || delay < 0 || !creel__robots_allow(rules, "/robots.txt"))
        abort();
    creel__robots_free(rules);
    return allowed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *input = (const char *)data, *file = size ? memchr(input, '\n', size) : NULL;

    if (!file || size > CREEL__ROBOTS_MAX_BYTES)
        return 0;

    char *path = allocated(strndup(input, (size_t)(file++ - input)));
    size_t len = size - (size_t)(file - input);
    char *with_returns = memcpy(allocated(malloc(len + 1)), file, len);

    /* The kind of line ending never changes the answer. */
    for (size_t i = 0; i < len; i++)
        if (with_returns[i] == '\n')
            with_returns[i] = '\r';
    if (allows(file, len, path) != allows(with_returns, len, path))
        abort();
    free(with_returns);
    free(path);
    return 0;
}

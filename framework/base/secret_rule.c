#include "base/secret_rule.h"

#include <string.h>

enum {
    UNMISTAKABLE_BYTES = 8
};

static bool is_edge(const char *edges, char c)
{
    if (edges)
        return strchr(edges, c) != NULL;
    return !(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z') && !(c >= '0' && c <= '9');
}

bool creel__secret_counts(creel__span text, creel__span found, creel__secret_places places)
{
    const char *end = found.data + found.len;
    bool is_first = found.data == text.data, is_last = end == text.data + text.len;

    if (found.len >= UNMISTAKABLE_BYTES)
        return true;
    if (places.in_url)
        return !is_first && found.data[-1] == ':' && !is_last && *end == '@';
    return places.alone && (is_first || is_edge(places.before, found.data[-1])) &&
           (is_last || is_edge(places.after, *end));
}

#include "base/nearest.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_WORD = 64
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edits(const char *a, size_t a_len, const char *b, size_t b_len)
{
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};

    for (size_t i = 0; i <= a_len; i++) {
        for (size_t j = 0; j <= b_len; j++) {
            size_t best = i + j;

            if (i && j) {
                best = least(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = least(best, cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                best = least(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_len][b_len];
}

void creel__nearest_offer(creel__nearest *nearest, const char *known)
{
    size_t typed_len = strlen(nearest->typed), known_len = strlen(known);

    if (typed_len > LONGEST_WORD || known_len > LONGEST_WORD)
        return;

    size_t distance = edits(nearest->typed, typed_len, known, known_len);
    bool contains = least(typed_len, known_len) >= 3 &&
                    (strcasestr(known, nearest->typed) || strcasestr(nearest->typed, known));

    if (distance > (typed_len + 1) / 3 && !contains)
        return;
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = known;
        nearest->distance = distance;
    }
}

const char *creel__nearest_hint(const creel__nearest *nearest, creel__arena *arena,
                                const char *prefix)
{
    if (!nearest->best)
        return "";
    return creel__arena_printf(arena, "; did you mean %s%s?", prefix, nearest->best);
}

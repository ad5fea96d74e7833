/* refresh_marker.c: whether a page's bytes hold `equiv="refresh`, wherever that stands.
 *
 * Every page is searched. Vectors pass over the blocks in which no "q??v" begins, in any case. */
#include "html/document.h"
#include "html/parser/tokenizer.h"
#include "html/parser/vectors.h"
#include "text/ascii.h"

enum {
    BLOCK_BYTES = 128,
    AHEAD_BYTES = 2048,
    Q_TO_V = 3,
    LOWER_CASE = 0x20
};

ALWAYS_INLINE const char *skip_blocks(const char *at, const char *end, bool may_hold(const char *))
{
    for (; end - at >= BLOCK_BYTES + Q_TO_V && !may_hold(at); at += BLOCK_BYTES) {
        const char *ahead = end - at > AHEAD_BYTES + BLOCK_BYTES ? at + AHEAD_BYTES : at;

        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + BLOCK_BYTES / 2);
    }
    return at;
}

static inline bool may_hold_128(const char *block)
{
    creel__lane_mask found = {0};

#pragma GCC unroll 8
    for (size_t i = 0; i < BLOCK_BYTES; i += sizeof found)
        found |= ((creel__lanes_load(block + i) | LOWER_CASE) == 'q') &
                 ((creel__lanes_load(block + i + Q_TO_V) | LOWER_CASE) == 'v');
    return creel__lanes_any(found);
}

#ifdef HAS_VECTORS_256
WITH_AVX2 static inline bool may_hold_256(const char *block)
{
    const __m256i lower = _mm256_set1_epi8(LOWER_CASE);
    __m256i found = _mm256_setzero_si256();

#pragma GCC unroll 4
    for (size_t i = 0; i < BLOCK_BYTES; i += sizeof found)
        found |= equal_256(load_256(block + i) | lower, 'q') &
                 equal_256(load_256(block + i + Q_TO_V) | lower, 'v');
    return _mm256_movemask_epi8(found);
}

WITH_AVX2 __attribute__((flatten)) static const char *skip_256(const char *at, const char *end)
{
    return skip_blocks(at, end, may_hold_256);
}
#endif

static const char *skip_widest(const char *at, const char *end)
{
#ifdef HAS_VECTORS_256
    if (creel__html_vectors >= CREEL__VECTORS_256)
        return skip_256(at, end);
#endif
    return skip_blocks(at, end, may_hold_128);
}

static bool is_marker(const char *at, const char *end)
{
    if (!begins_with(at, end, "quiv"))
        return false;
    for (at += strlen("quiv"); at < end && (is_html_space(*at) || (*at && strchr("=\"'", *at)));)
        at++;
    return begins_with(at, end, "refresh");
}

bool creel__html_may_refresh(creel__span page)
{
    if (!page.len)
        return false;
    for (const char *at = page.data, *end = at + page.len; at < end;) {
        at = skip_widest(at, end);
        for (size_t i = 0; i < BLOCK_BYTES && at < end; i++, at++)
            if ((*at | LOWER_CASE) == 'q' && is_marker(at, end))
                return true;
    }
    return false;
}

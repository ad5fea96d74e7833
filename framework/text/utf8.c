/* utf8.c: checking text, a vector at a time.
 *
 * Whether a byte is in place depends only on the three before it, so each lane is judged by itself
 * against three shifted loads, with no branch that depends on the script. */
#include "text/ascii.h"
#include "text/charset.h"

enum {
    LANES = sizeof(creel__lanes),
    BLOCK = 4 * LANES,
    BEHIND = 3
};

static inline creel__lanes block_bits(const char *at)
{
    return creel__lanes_load(at) | creel__lanes_load(at + LANES) |
           creel__lanes_load(at + 2 * LANES) | creel__lanes_load(at + 3 * LANES);
}

/* Four leads allow only part of the range after them. The rest is overlong forms, surrogates and
 * code points past U+10FFFF. A macro, so that it serves two widths of vector. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `lanes` and `mask` are types. */
#define DEFINE_MISPLACED(name, lanes, mask, load)                                              \
    static inline mask name(const char *at)                                                    \
    {                                                                                          \
        lanes byte = load(at), lead = load(at - 1);                                            \
        mask must_continue = (lead >= 0xc0) | (load(at - 2) >= 0xe0) | (load(at - 3) >= 0xf0); \
        mask continues = (mask)byte < (int8_t)0xc0;                                            \
        mask never_used = (byte >= 0xf5) | ((byte & 0xfe) == 0xc0);                            \
        mask from_a0 = (mask)byte > (int8_t)0x9f, from_90 = (mask)byte > (int8_t)0x8f;         \
        mask out_of_range = (lead == (((lanes)from_a0 & 0x0d) | 0xe0)) |                       \
                            (lead == (((lanes)from_90 & 0x04) | 0xf0));                        \
                                                                                               \
        return (must_continue ^ continues) | never_used | out_of_range;                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_MISPLACED(misplaced, creel__lanes, creel__lane_mask, creel__lanes_load)

#ifdef __x86_64__
#include <immintrin.h>

#define WIDE __attribute__((target("avx2")))

typedef uint8_t wide_lanes __attribute__((vector_size(32)));
typedef int8_t wide_mask __attribute__((vector_size(32)));

WIDE static inline wide_lanes load_wide(const char *at)
{
    return (wide_lanes)_mm256_loadu_si256((const __m256i *)at);
}

WIDE DEFINE_MISPLACED(misplaced_wide, wide_lanes, wide_mask, load_wide)

/* Checks whole blocks from `at`, and returns where it stopped: at a bad one, or near the end. */
WIDE static size_t skip_valid_blocks(creel__span text, size_t at)
{
    for (; at + BLOCK <= text.len; at += BLOCK) {
        const char *block = text.data + at, *half = block + sizeof(wide_lanes);
        wide_lanes bits = load_wide(block - BEHIND) | load_wide(block) | load_wide(half);

        if (_mm256_movemask_epi8((__m256i)bits) &&
            _mm256_movemask_epi8((__m256i)(misplaced_wide(block) | misplaced_wide(half))))
            break;
    }
    return at;
}
#endif

/* Reads BEHIND bytes before the block too. */
static inline bool block_is_valid(const char *at)
{
    if (!creel__lanes_any((creel__lane_mask)(block_bits(at) | creel__lanes_load(at - BEHIND))))
        return true;
    return !creel__lanes_any(misplaced(at) | misplaced(at + LANES) | misplaced(at + 2 * LANES) |
                             misplaced(at + 3 * LANES));
}

/* The first and last blocks are checked in a copy, with zeros for what lies outside the text. */
static bool edge_is_valid(creel__span text, size_t at)
{
    char padded[BEHIND + BLOCK] = {0};
    size_t behind = at ? BEHIND : 0, len = text.len - at < BLOCK ? text.len - at : BLOCK;

    memcpy(padded + BEHIND - behind, text.data + at - behind, behind + len);
    return block_is_valid(padded + BEHIND);
}

bool creel__is_utf8(creel__span text)
{
    size_t at = BLOCK;

    if (text.len && !edge_is_valid(text, 0))
        return false;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        at = skip_valid_blocks(text, at);
#endif
    for (; at + BLOCK <= text.len; at += BLOCK) {
        if (!block_is_valid(text.data + at))
            return false;
    }
    return at > text.len || edge_is_valid(text, at);
}

bool creel__is_ascii(creel__span text)
{
    size_t at = 0;

    while (at + BLOCK <= text.len &&
           !creel__lanes_any((creel__lane_mask)block_bits(text.data + at)))
        at += BLOCK;
    while (at < text.len && !(text.data[at] & 0x80))
        at++;
    return at == text.len;
}

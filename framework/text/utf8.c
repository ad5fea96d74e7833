/* utf8.c: checking text, sixteen bytes at a time.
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

static inline creel__lane_mask misplaced(const char *at)
{
    creel__lanes byte = creel__lanes_load(at), lead = creel__lanes_load(at - 1);
    creel__lane_mask must_continue =
        (lead >= 0xc0) | (creel__lanes_load(at - 2) >= 0xe0) | (creel__lanes_load(at - 3) >= 0xf0);
    creel__lane_mask continues = (byte & 0xc0) == 0x80;
    creel__lane_mask never_used = (byte >= 0xf5) | ((byte & 0xfe) == 0xc0);
    /* Four leads allow only part of the range after them. The rest is overlong forms, surrogates
     * and code points past U+10FFFF. */
    creel__lane_mask from_a0 = (creel__lane_mask)byte > (int8_t)0x9f;
    creel__lane_mask from_90 = (creel__lane_mask)byte > (int8_t)0x8f;
    creel__lane_mask out_of_range = (lead == (((creel__lanes)from_a0 & 0x0d) | 0xe0)) |
                                    (lead == (((creel__lanes)from_90 & 0x04) | 0xf0));

    return (must_continue ^ continues) | never_used | out_of_range;
}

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

/* ascii.h: classes of bytes that no locale changes, for one byte or sixteen at a time. */
#ifndef CREEL_TEXT_ASCII_H
#define CREEL_TEXT_ASCII_H

#include "base/buffer.h"
#include "text/hex.h"

static inline bool creel__ascii_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool creel__ascii_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* White space as HTML has it. */
static inline bool creel__ascii_space(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\f' || c == '\r';
}

static inline char creel__ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c | 0x20) : c;
}

/* Whether `text` begins with `lower`, in any case. */
static inline bool creel__ascii_begins(creel__span text, const char *lower)
{
    for (size_t i = 0; lower[i]; i++) {
        if (i == text.len || creel__ascii_lower(text.data[i]) != lower[i])
            return false;
    }
    return true;
}

static inline bool creel__ascii_equals(creel__span text, const char *lower)
{
    return text.len == strlen(lower) && creel__ascii_begins(text, lower);
}

static inline creel__span creel__ascii_trim(creel__span text)
{
    while (text.len && creel__ascii_space(text.data[text.len - 1]))
        text.len--;
    while (text.len && creel__ascii_space(*text.data))
        text = (creel__span){text.data + 1, text.len - 1};
    return text;
}

/* The compiler turns work on these into SSE2 or NEON. A comparison gives a mask, in which each
 * lane that holds is all ones. */
typedef uint8_t creel__lanes __attribute__((vector_size(16)));
typedef int8_t creel__lane_mask __attribute__((vector_size(16)));

static inline creel__lanes creel__lanes_load(const char *bytes)
{
    creel__lanes lanes;

    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

/* Whether any lane has its top bit set. */
static inline bool creel__lanes_any(creel__lane_mask mask)
{
    uint64_t halves[2];

    memcpy(halves, &mask, sizeof halves);
    return ((halves[0] | halves[1]) & 0x8080808080808080u) != 0;
}

#endif

/* words.c: makes scripts that use no spaces searchable with FTS5's stock tokenizer.
 *
 * Each of their characters becomes a token, and a word is looked for as a phrase. So a word of any
 * length is found, with no dictionary to get a name wrong. */
#include "storage/search/index.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

enum {
    SEPARATOR = 0x1f,
    /* A token that stands for punctuation, or 北，京 would hold 北京. It is for private use. */
    BARRIER = 0xf8fe
};

/* Korean has spaces, but attaches endings to its words. */
static bool is_unspaced(UChar32 c)
{
    if (c < 0x0e00)
        return false;

    int kind = u_getIntPropertyValue(c, UCHAR_LINE_BREAK);
    return kind == U_LB_IDEOGRAPHIC || kind == U_LB_CONDITIONAL_JAPANESE_STARTER ||
           kind == U_LB_NONSTARTER || kind == U_LB_COMPLEX_CONTEXT || kind == U_LB_H2 ||
           kind == U_LB_H3;
}

static bool is_in_word(UChar32 c)
{
    return c >= 0 && (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_N_MASK));
}

static UChar32 next_char(creel__span text, size_t *at)
{
    UChar32 c;

    U8_NEXT((const uint8_t *)text.data, *at, text.len, c);
    return c;
}

static void add_char(creel__buffer *out, UChar32 c)
{
    uint8_t *room = (uint8_t *)creel__buffer_reserve(out, U8_MAX_LENGTH);
    size_t len = 0;

    U8_APPEND_UNSAFE(room, len, c);
    out->len += len;
}

/* A soft hyphen would cut a word in two, and an icon font's character would stick to one. */
static bool is_left_out(UChar32 c)
{
    return c < 0 || (c >= 0xad && (u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) ||
                                   u_charType(c) == U_PRIVATE_USE_CHAR));
}

void creel__words_separate(creel__buffer *out, creel__span text)
{
    bool after_unspaced = false, after_gap = true;

    for (size_t at = 0; at < text.len;) {
        UChar32 c = next_char(text, &at);

        if (is_left_out(c))
            continue;
        if (c >= 0xff01 && c <= 0xff5e && is_in_word(c))
            c -= 0xff01 - '!'; /* full-width letters and digits */
        if (is_in_word(c)) {
            bool unspaced = is_unspaced(c);

            if (after_gap && after_unspaced && unspaced) {
                add_char(out, BARRIER);
                add_char(out, SEPARATOR);
            } else if (!after_gap && (after_unspaced || unspaced)) {
                add_char(out, SEPARATOR);
            }
            after_unspaced = unspaced;
            after_gap = false;
        } else if (!(U_GET_GC_MASK(c) & U_GC_M_MASK)) {
            /* The tokenizer takes symbols that are newer than its tables for letters. */
            if (c > 0x7f)
                add_char(out, SEPARATOR);
            add_char(out, c);
            if (c > 0x7f)
                add_char(out, SEPARATOR);
            after_gap = true;
            continue;
        }
        add_char(out, c);
    }
}

void creel__words_rejoin(creel__buffer *out, creel__span text)
{
    for (size_t at = 0; at < text.len;) {
        UChar32 c = next_char(text, &at);

        if (c >= 0 && c != SEPARATOR && c != BARRIER)
            add_char(out, c == '\n' ? ' ' : c);
    }
}

bool creel__words_exist(creel__span text)
{
    for (size_t at = 0; at < text.len;)
        if (is_in_word(next_char(text, &at)))
            return true;
    return false;
}

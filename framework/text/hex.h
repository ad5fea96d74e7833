/* hex.h: hexadecimal digits and percent escapes.
 *
 * It needs no other part of Creel, so that stages, which link only to the public API, can use it.
 */
#ifndef CREEL_TEXT_HEX_H
#define CREEL_TEXT_HEX_H

#include <stddef.h>
#include <stdint.h>

/* The value of a hexadecimal digit, or -1. */
static inline int creel__ascii_hex(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

/* The byte that an escape at `at` stands for, or -1 if there is none. */
static inline int creel__url_escape_at(const char *at, const char *end)
{
    if (end - at < 3 || *at != '%' || creel__ascii_hex(at[1]) < 0 || creel__ascii_hex(at[2]) < 0)
        return -1;
    return creel__ascii_hex(at[1]) * 16 + creel__ascii_hex(at[2]);
}

/* Writes three bytes, and returns their end. */
static inline char *creel__url_put_escape(char *to, uint8_t byte)
{
    to[0] = '%';
    to[1] = "0123456789ABCDEF"[byte >> 4];
    to[2] = "0123456789ABCDEF"[byte & 15];
    return to + 3;
}

/* Writes two lower-case digits for each byte, and then a NUL. */
static inline void creel__put_hex(char *to, const uint8_t *bytes, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        *to++ = "0123456789abcdef"[bytes[i] >> 4];
        *to++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *to = '\0';
}

#endif

/* json_write.c: values as compact JSON, whatever bytes their text holds and whatever the locale. */
#include "base/scope.h"
#include "base/value.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/utf8.h>

enum {
    MAX_NUMBER_BYTES = 32
};

void creel__add_real(creel__buffer *out, double number)
{
    char *text = creel__buffer_reserve(out, MAX_NUMBER_BYTES);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(plain);
    int len = 0;

    /* %g drops trailing zeros, so 15 digits also find every shorter form of a normal number. */
    for (int digits = isnormal(number) ? 15 : 1; digits <= 17; digits++) {
        len = snprintf(text, MAX_NUMBER_BYTES, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    uselocale(previous);
    freelocale(plain);
    out->len += (size_t)len;
}

static void write_real(creel__buffer *out, double number)
{
    size_t start = out->len;

    if (!isfinite(number)) {
        creel__buffer_add_text(out, "null");
        return;
    }
    creel__add_real(out, number);
    if (!strpbrk(creel__buffer_text(out) + start, ".e"))
        creel__buffer_add_text(out, ".0"); /* so that it reads back as a real */
}

static void write_escape(creel__buffer *out, UChar32 c)
{
    static const char raw[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *known = c > 0 ? strchr(raw, c) : NULL;

    if (c < 0)
        creel__buffer_add_text(out, "\xef\xbf\xbd");
    else if (known)
        creel__buffer_add(out, (char[]){'\\', letters[known - raw]}, 2);
    else
        creel__buffer_printf(out, "\\u%04x", (unsigned)c);
}

void creel__json_write_text(creel__buffer *out, const char *text, size_t len)
{
    size_t written = 0;

    creel__buffer_add_char(out, '"');
    for (size_t at = 0; at < len;) {
        size_t start = at;
        UChar32 c;

        U8_NEXT((const uint8_t *)text, at, len, c);
        /* DEL and the C1 controls are escaped too, since JSON is often shown on a terminal. */
        if (c >= 0x20 && c != '"' && c != '\\' && (c < 0x7f || c > 0x9f))
            continue;
        creel__buffer_add(out, text + written, start - written);
        write_escape(out, c);
        written = at;
    }
    if (written < len)
        creel__buffer_add(out, text + written, len - written);
    creel__buffer_add_char(out, '"');
}

void creel__add_base64(creel__buffer *out, creel__span bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    for (size_t at = 0; at < bytes.len; at += 3) {
        size_t count = bytes.len - at < 3 ? bytes.len - at : 3;
        uint32_t bits = 0;

        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)(uint8_t)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            creel__buffer_add_char(out, i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
}

static void write_container(creel__buffer *out, const creel_value *container)
{
    bool is_map = container->type == CREEL_MAP;

    creel__buffer_add_char(out, is_map ? '{' : '[');
    for (size_t i = 0; i < container->count; i++) {
        const creel_value *member = container->members[i];

        if (i)
            creel__buffer_add_char(out, ',');
        if (is_map) {
            creel__json_write_text(out, member->key, strlen(member->key));
            creel__buffer_add_char(out, ':');
        }
        creel__json_write(out, member);
    }
    creel__buffer_add_char(out, is_map ? '}' : ']');
}

void creel__json_write(creel__buffer *out, const creel_value *value)
{
    char digits[MAX_NUMBER_BYTES];

    switch (value ? value->type : CREEL_NULL) {
    case CREEL_NULL:
        creel__buffer_add_text(out, "null");
        break;
    case CREEL_BOOL:
        creel__buffer_add_text(out, value->integer ? "true" : "false");
        break;
    case CREEL_INT:
        snprintf(digits, sizeof digits, "%" PRId64, value->integer);
        creel__buffer_add_text(out, digits);
        break;
    case CREEL_REAL:
        write_real(out, value->real);
        break;
    case CREEL_TEXT:
        creel__json_write_text(out, value->bytes.data, value->bytes.len);
        break;
    case CREEL_BLOB:
        creel__buffer_add_char(out, '"');
        creel__add_base64(out, value->bytes);
        creel__buffer_add_char(out, '"');
        break;
    case CREEL_LIST:
    case CREEL_MAP:
        write_container(out, value);
        break;
    }
}

const char *creel_value_json(const creel_value *value)
{
    creel__buffer json = {0};

    if (!value)
        return NULL;
    creel__json_write(&json, value);
    return creel__buffer_move(&json, creel__scope_arena());
}

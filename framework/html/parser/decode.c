/* decode.c: character references, line ends and NULs. */
#include "html/parser/entities.h"
#include "html/parser/tokenizer.h"
#include "html/parser/vectors.h"

enum {
    REPLACEMENT = 0xfffd,
    LAST_CODE_POINT = 0x10ffff
};

/* References to 0x80 through 0x9f mean what those bytes do in windows-1252. */
static const uint16_t windows_1252[32] = {
    0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
    0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178};

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static char *put_code_point(char *out, uint32_t code)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    *out++ = (char)(leads[trailing] | code >> 6 * trailing);
    while (trailing--)
        *out++ = (char)(0x80 | (code >> 6 * trailing & 0x3f));
    return out;
}

/* `at` is after "&#". Returns where the reference ends, or NULL if it is none. */
static const char *read_number(const char *at, const char *end, char **out)
{
    bool is_hex = at < end && to_lower(*at) == 'x';
    const char *digits = at += is_hex;
    uint32_t code = 0;

    for (; at < end; at++) {
        char digit = to_lower(*at);

        if (!is_digit(digit) && !(is_hex && digit >= 'a' && digit <= 'f'))
            break;
        if (code <= LAST_CODE_POINT)
            code = code * (is_hex ? 16 : 10) + (is_digit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    if (at == digits)
        return NULL;
    if (code == 0 || code > LAST_CODE_POINT || (code >= 0xd800 && code <= 0xdfff))
        code = REPLACEMENT;
    else if (code >= 0x80 && code <= 0x9f)
        code = windows_1252[code - 0x80];
    *out = put_code_point(*out, code);
    return at + (at < end && *at == ';');
}

/* `name` begins with a letter. */
static const char *entity_text(const char *name, size_t len)
{
    size_t low = creel__html_entity_starts[*name - 'A'];
    size_t high = creel__html_entity_starts[*name - 'A' + 1];

    while (low < high) {
        size_t middle = (low + high) / 2, same = 1;
        const creel__html_entity *entity = &creel__html_entities[middle];

        while (same < len && entity->name[same] == name[same])
            same++;
        if (same == len && !entity->name[len])
            return entity->text;
        if (same < len && entity->name[same] < name[same])
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* `name` is after the '&'. Returns where the reference ends, or NULL if it is none. */
static const char *read_name(const char *name, const char *end, bool in_attribute, char **out)
{
    const char *at = name, *text = NULL;

    /* These two are most of all references. */
    if (end - name >= 4 && memcmp(name, "amp;", 4) == 0) {
        *(*out)++ = '&';
        return name + 4;
    }
    if (end - name >= 5 && memcmp(name, "nbsp;", 5) == 0) {
        *out = put_code_point(*out, 0xa0);
        return name + 5;
    }

    while (at < end && at - name < CREEL__LONGEST_ENTITY - 1 && (is_letter(*at) || is_digit(*at)))
        at++;
    size_t len = at - name;
    if (at < end && *at == ';' && (text = entity_text(name, len + 1))) {
        len++;
    } else if (in_attribute) {
        if (len <= CREEL__LONGEST_BARE_ENTITY && (at == end || *at != '='))
            text = entity_text(name, len);
    } else {
        len = len < CREEL__LONGEST_BARE_ENTITY ? len : CREEL__LONGEST_BARE_ENTITY;
        while (len > 1 && !(text = entity_text(name, len)))
            len--;
    }
    if (!text)
        return NULL;
    while (*text)
        *(*out)++ = *text++;
    return name + len;
}

static const char *read_reference(const char *at, const char *end, unsigned decoding, char **out)
{
    if (at == end || !(decoding & DECODE_REFERENCES))
        return NULL;
    if (*at == '#')
        return read_number(at + 1, end, out);
    return is_letter(*at) ? read_name(at, end, decoding & DECODE_ATTRIBUTE, out) : NULL;
}

static const char *find_stop(const char *at, const char *end, char stop)
{
#ifdef HAS_VECTORS_128
    if (creel__html_vectors != CREEL__SCALAR)
        return find_stop_128(at, end, stop);
#endif
    return find_stop_scalar(at, end, stop);
}

static size_t count_nuls(const char *at, const char *end)
{
    size_t count = 0;

    for (; (at = memchr(at, '\0', end - at)); at++)
        count++;
    return count;
}

creel__span creel__html_decode(creel__arena *arena, creel__span raw, unsigned decoding)
{
    const char *at = raw.data, *end = at + raw.len;
    char stop = decoding & DECODE_EMPTY_TAGS ? '<' : '&';

    if (!decoding)
        return raw;

    size_t nuls = count_nuls(at, end);
    if (!(decoding & DECODE_REFERENCES) && !nuls && !memchr(at, '\r', raw.len))
        return raw;

    /* The reference that grows most is "&nGt;", from five bytes to six. */
    char *start = creel__arena_alloc(arena, raw.len + raw.len / 5 + 2 * nuls + 1), *out = start;
    while (at < end) {
        const char *next = find_stop(at, end, stop);

        out = mempcpy(out, at, next - at);
        if (next == end)
            break;
        at = next + 1;
        if (*next == '\r') {
            *out++ = '\n';
            at += at < end && *at == '\n';
        } else if (*next == '\0' && !(decoding & DECODE_KEEP_NUL)) {
            out = put_code_point(out, REPLACEMENT);
        } else if (*next == '<' && begins_with(at, end, "/>")) {
            at += 2;
        } else {
            const char *after = *next == '&' ? read_reference(at, end, decoding, &out) : NULL;

            if (after)
                at = after;
            else
                *out++ = *next;
        }
    }
    *out = '\0';
    return span_between(start, out);
}

creel__span creel__html_decode_name(creel__arena *arena, creel__span raw)
{
    const char *end = raw.data + raw.len;
    char *start = creel__arena_alloc(arena, raw.len + 2 * count_nuls(raw.data, end) + 1);
    char *out = start;

    for (const char *at = raw.data; at < end; at++) {
        if (*at)
            *out++ = to_lower(*at);
        else
            out = put_code_point(out, REPLACEMENT);
    }
    *out = '\0';
    return span_between(start, out);
}

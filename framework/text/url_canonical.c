/* url_canonical.c: when two requests count as the same. Crawl files hold the fingerprints.
 *
 * Merging two pages loses one, while telling two spellings apart costs one fetch. So a difference
 * that some servers give a meaning to is kept. */
#include "text/url_parts.h"

#include <stdlib.h>
#define XXH_INLINE_ALL /* the keys are short, and a call costs as much as the hash */
#include <xxhash.h>

enum {
    STACK_BYTES = 2048,
    STACK_PARAMETERS = 48
};

typedef struct parameter {
    const char *text;
    uint32_t name_len, len;
} parameter;

/* Each byte may become an escape, and each parameter gain a "=". */
static size_t most_bytes(const creel__url *url)
{
    return url->query_start + 3 * (size_t)(url->fragment_start - url->query_start);
}

static char *put(char *to, const char *from, const char *end)
{
    return mempcpy(to, from, (size_t)(end - from));
}

/* Beside a stray "%", undoing one escape could spell another; such text is left as it is. */
static bool has_stray_percent(const char *at, const char *end)
{
    for (; (at = memchr(at, '%', (size_t)(end - at))); at++) {
        if (creel__url_escape_at(at, end) < 0)
            return true;
    }
    return false;
}

static char *put_path(char *to, const char *at, const char *end)
{
    if (has_stray_percent(at, end))
        return put(to, at, end);
    for (const char *escape; (escape = memchr(at, '%', (size_t)(end - at))); at = escape + 3) {
        char byte = (char)creel__url_escape_at(escape, end);

        to = put(to, at, escape);
        if (creel__url_allows(byte, CREEL__UNRESERVED) || byte == '|' || byte == '[' || byte == ']')
            *to++ = byte;
        else
            to = creel__url_put_escape(to, (uint8_t)byte);
    }
    return put(to, at, end);
}

/* What may separate things within a value, and so differs from its own escape. */
static bool is_separator(char c)
{
    return c == '=' || c == '+' || c == ',' || c == ';';
}

static char *put_parameter_text(char *to, const char *at, const char *end)
{
    const char *start = at;
    char *output = to;

    while (at < end) {
        char byte = *at;

        if (creel__url_allows(byte, CREEL__UNRESERVED) || is_separator(byte)) {
            *to++ = *at++;
            continue;
        }
        if (byte == '%') {
            int escaped = creel__url_escape_at(at, end);

            if (escaped < 0)
                return put(output, start, end);
            byte = (char)escaped;
            at += 2;
        }
        at++;
        if (byte == ' ' || creel__url_allows(byte, CREEL__UNRESERVED))
            *to++ = byte == ' ' ? '+' : byte;
        else
            to = creel__url_put_escape(to, (uint8_t)byte);
    }
    return to;
}

static parameter put_parameter(char *to, const char *at, const char *end)
{
    char *stop = put_parameter_text(to, at, end);
    const char *equals = memchr(to, '=', (size_t)(stop - to));

    if (!equals) {
        equals = stop;
        *stop++ = '=';
    }
    return (parameter){to, (uint32_t)(equals - to), (uint32_t)(stop - to)};
}

/* The values of one name stay in their order: it may be a list's, or the last may win. */
static int compare_parameters(const void *left, const void *right)
{
    const parameter *a = left, *b = right;
    int order = memcmp(a->text, b->text, a->name_len < b->name_len ? a->name_len : b->name_len);

    if (order)
        return order;
    if (a->name_len != b->name_len)
        return a->name_len < b->name_len ? -1 : 1;
    return (a->text > b->text) - (a->text < b->text);
}

/* `at` is at the "?". */
static char *put_query(char *to, const char *at, const char *end)
{
    char stack_text[STACK_BYTES];
    parameter stack_parameters[STACK_PARAMETERS];
    size_t len = (size_t)(end - at), most = 1, count = 0;
    bool sorted = true;

    for (const char *next = at; (next = memchr(next, '&', (size_t)(end - next))); next++)
        most++;

    char *text = 3 * len <= sizeof stack_text ? stack_text : creel__malloc(3 * len), *spare = text;
    parameter *list =
        most <= STACK_PARAMETERS ? stack_parameters : creel__malloc(most * sizeof *list);
    while (at < end) {
        const char *start = at + 1, *separator = memchr(start, '&', (size_t)(end - start));

        at = separator ? separator : end;
        if (at == start)
            continue;
        list[count] = put_parameter(spare, start, at);
        sorted &= count == 0 || compare_parameters(&list[count - 1], &list[count]) < 0;
        spare += list[count++].len;
    }
    if (!sorted)
        qsort(list, count, sizeof *list, compare_parameters);
    for (size_t i = 0; i < count; i++) {
        *to++ = i ? '&' : '?';
        to = mempcpy(to, list[i].text, list[i].len);
    }
    if (text != stack_text)
        free(text);
    if (list != stack_parameters)
        free(list);
    return to;
}

static size_t put_canonical(char *start, const creel__url *url)
{
    const char *path = url->text + url->path_start, *query = url->text + url->query_start;
    char *to = put_path(put(start, url->text, path), path, query);

    if (url->query_start < url->fragment_start)
        to = put_query(to, query, url->text + url->fragment_start);
    return (size_t)(to - start);
}

void creel__url_canonical(creel__buffer *out, const creel__url *url)
{
    size_t len = put_canonical(creel__buffer_reserve(out, most_bytes(url)), url);

    out->len += len;
}

static XXH128_hash_t hash_canonical(const creel__url *url)
{
    char stack_text[STACK_BYTES];

    if (url->query_start == url->fragment_start && !memchr(url->text, '%', url->query_start))
        return XXH3_128bits(url->text, url->query_start);

    char *text = most_bytes(url) <= sizeof stack_text ? stack_text : creel__malloc(most_bytes(url));
    XXH128_hash_t hash = XXH3_128bits(text, put_canonical(text, url));
    if (text != stack_text)
        free(text);
    return hash;
}

/* A GET with no body is the XXH3-128 of its canonical URL. Any other request is the hash of three
 * hashes: that one, the method's and the body's. */
creel__fingerprint creel__url_fingerprint(const creel__url *url, const char *method,
                                          creel__span body)
{
    XXH128_hash_t hash = hash_canonical(url);

    method = method ? method : "GET";
    if (body.len || strcmp(method, "GET") != 0) {
        XXH128_canonical_t parts[3];

        XXH128_canonicalFromHash(&parts[0], hash);
        XXH128_canonicalFromHash(&parts[1], XXH3_128bits(method, strlen(method)));
        XXH128_canonicalFromHash(&parts[2], XXH3_128bits(body.data, body.len));
        hash = XXH3_128bits(parts, sizeof parts);
    }
    return (creel__fingerprint){hash.low64, hash.high64};
}

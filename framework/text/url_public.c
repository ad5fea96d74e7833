/* url_public.c: URLs as plugins see them, as strings that live in the current scope. */
#include "base/scope.h"
#include "text/charset.h"
#include "text/url.h"

#include <creel/text.h>

static bool read_url(const char *text, creel__url *url)
{
    return text && creel__url_resolve(creel__scope_arena(), NULL, creel__span_of(text), NULL, url);
}

static const char *slice(const creel__url *url, size_t start, size_t end)
{
    return creel__arena_copy(creel__scope_arena(), url->text + start, end - start);
}

const char *creel_url_join(const char *base, const char *link)
{
    creel__url from, url;

    if (!link || !creel__url_resolve(creel__scope_arena(), read_url(base, &from) ? &from : NULL,
                                     creel__span_of(link), NULL, &url))
        return NULL;
    return url.text;
}

static const char *credential(const creel__url *url, bool password)
{
    size_t start = strlen(url->secure ? "https://" : "http://"), end = url->host_start - 1;

    if (url->host_start == start)
        return NULL;

    size_t colon = start + strcspn(url->text + start, ":@");
    if (password)
        return colon < end ? slice(url, colon + 1, end) : NULL;
    return colon > start ? slice(url, start, colon) : NULL;
}

const char *creel_url_part(const char *url, creel_url_piece piece)
{
    creel__url parts;

    if (!read_url(url, &parts))
        return NULL;

    const char *scheme = parts.secure ? "https" : "http";
    switch (piece) {
    case CREEL_URL_SCHEME:
        return scheme;
    case CREEL_URL_USER:
    case CREEL_URL_PASSWORD:
        return credential(&parts, piece == CREEL_URL_PASSWORD);
    case CREEL_URL_HOST:
        return slice(&parts, parts.host_start, parts.host_end);
    case CREEL_URL_PORT:
        if (parts.host_end < parts.path_start)
            return slice(&parts, parts.host_end + 1, parts.path_start);
        return parts.secure ? "443" : "80";
    case CREEL_URL_ORIGIN:
        if (parts.host_start == strlen(scheme) + strlen("://"))
            return slice(&parts, 0, parts.path_start);
        return creel_format("%s://%s", scheme, slice(&parts, parts.host_start, parts.path_start));
    case CREEL_URL_PATH:
        return slice(&parts, parts.path_start, parts.query_start);
    case CREEL_URL_QUERY:
        if (parts.query_start == parts.fragment_start)
            return NULL;
        return slice(&parts, parts.query_start + 1, parts.fragment_start);
    case CREEL_URL_FRAGMENT:
        return parts.fragment_start < parts.len ? parts.text + parts.fragment_start + 1 : NULL;
    }
    return NULL;
}

/* Steps to the next "name=value" of the query. `pair` starts zeroed. */
static bool next_pair(const creel__url *url, creel__span *pair)
{
    const char *separator = pair->data ? pair->data + pair->len : url->text + url->query_start;

    if (separator == url->text + url->fragment_start)
        return false;
    *pair = (creel__span){separator + 1, strcspn(separator + 1, "&#")};
    return true;
}

static size_t name_length(creel__span pair)
{
    return strcspn(pair.data, "=&#");
}

static bool is_named(creel__span pair, const char *name)
{
    creel__buffer decoded = {0};

    creel__url_unescape(&decoded, (creel__span){pair.data, name_length(pair)}, true);

    bool same = pair.len && decoded.len == strlen(name) && !memcmp(decoded.data, name, decoded.len);
    creel__buffer_free(&decoded);
    return same;
}

static const char *decoded_value(creel__span pair)
{
    creel__arena *arena = creel__scope_arena();
    size_t start = name_length(pair) + (name_length(pair) < pair.len);
    creel__buffer bytes = {0};

    creel__url_unescape(&bytes, (creel__span){pair.data + start, pair.len - start}, true);
    return creel__charset_decode(arena, creel__span_of(creel__buffer_move(&bytes, arena)), NULL,
                                 NULL)
        .data;
}

const char *creel_url_param(const char *url, const char *name)
{
    creel__url parts;

    if (!name || !read_url(url, &parts))
        return NULL;
    for (creel__span pair = {0}; next_pair(&parts, &pair);) {
        if (is_named(pair, name))
            return decoded_value(pair);
    }
    return NULL;
}

static void add_separator(creel__buffer *out, const creel__url *url)
{
    creel__buffer_add_char(out, out->len == url->query_start ? '?' : '&');
}

static void add_pair(creel__buffer *out, const creel__url *url, const char *name, const char *value)
{
    add_separator(out, url);
    creel__url_form_encode(out, creel__span_of(name), NULL);
    creel__buffer_add_char(out, '=');
    creel__url_form_encode(out, creel__span_of(value), NULL);
}

const char *creel_url_with_param(const char *url, const char *name, const char *value)
{
    creel__buffer out = {0};
    creel__url parts;

    if (!name || !read_url(url, &parts))
        return NULL;
    creel__buffer_add(&out, parts.text, parts.query_start);
    /* The new value takes the first old one's place, and the other pairs keep their spelling. */
    for (creel__span pair = {0}; next_pair(&parts, &pair);) {
        if (is_named(pair, name)) {
            if (value)
                add_pair(&out, &parts, name, value);
            value = NULL;
        } else if (pair.len) {
            add_separator(&out, &parts);
            creel__buffer_add(&out, pair.data, pair.len);
        }
    }
    if (value)
        add_pair(&out, &parts, name, value);
    creel__buffer_add_text(&out, parts.text + parts.fragment_start);
    return creel__buffer_move(&out, creel__scope_arena());
}

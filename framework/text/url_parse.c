/* url_parse.c: the URL Standard's parser, for http and https.
 *
 * The standard describes a machine that reads a character at a time. For these two schemes it comes
 * to cutting the link into its pieces, and writing each piece once. */
#include "text/charset.h"
#include "text/url_parts.h"

#include <stdio.h>

typedef struct parser {
    const char *at, *end; /* what is left of the link */
    creel__buffer out;
    creel__url url;
} parser;

static creel__span between(const char *start, const char *end)
{
    return (creel__span){start, (size_t)(end - start)};
}

static bool is_slash(char c)
{
    return c == '/' || c == '\\';
}

static bool next_is(const parser *p, char c)
{
    return p->at < p->end && *p->at == c;
}

static size_t slashes_ahead(const parser *p)
{
    const char *at = p->at;

    while (at < p->end && is_slash(*at))
        at++;
    return (size_t)(at - p->at);
}

/* Takes the authority, or one segment of the path. */
static creel__span take_segment(parser *p)
{
    const char *start = p->at;

    while (p->at < p->end && !is_slash(*p->at) && *p->at != '?' && *p->at != '#')
        p->at++;
    return between(start, p->at);
}

/* Empty if the link has no scheme. */
static creel__span take_scheme(parser *p)
{
    const char *start = p->at, *at = start;

    while (at < p->end &&
           (creel__ascii_letter(*at) ||
            (at > start && (creel__ascii_digit(*at) || *at == '+' || *at == '-' || *at == '.'))))
        at++;
    if (at == start || at == p->end || *at != ':')
        return between(start, start);
    p->at = at + 1;
    return between(start, at);
}

static void add_userinfo(parser *p, creel__span userinfo)
{
    const char *end = userinfo.data + userinfo.len;
    const char *colon = memchr(userinfo.data, ':', userinfo.len);
    size_t start = p->out.len;

    creel__url_escape(&p->out, between(userinfo.data, colon ? colon : end), CREEL__IN_USERINFO);
    if (colon && colon + 1 < end) {
        creel__buffer_add_char(&p->out, ':');
        creel__url_escape(&p->out, between(colon + 1, end), CREEL__IN_USERINFO);
    }
    if (p->out.len > start)
        creel__buffer_add_char(&p->out, '@');
}

static bool add_port(parser *p, creel__span digits)
{
    uint16_t usual = creel__url_default_port(p->url.secure);
    unsigned port = digits.len ? 0 : usual;
    char text[16];

    for (size_t i = 0; i < digits.len; i++) {
        port = port * 10 + (unsigned)(digits.data[i] - '0');
        if (!creel__ascii_digit(digits.data[i]) || port > UINT16_MAX)
            return false;
    }
    if (port != usual)
        creel__buffer_add(&p->out, text, (size_t)snprintf(text, sizeof text, ":%u", port));
    p->url.port = (uint16_t)port;
    return true;
}

static bool add_authority(parser *p)
{
    p->at += slashes_ahead(p);

    creel__span authority = take_segment(p);
    const char *at_sign = memrchr(authority.data, '@', authority.len);
    const char *host = at_sign ? at_sign + 1 : authority.data, *host_end = host;

    creel__buffer_add_text(&p->out, p->url.secure ? "https://" : "http://");
    if (at_sign)
        add_userinfo(p, between(authority.data, at_sign));
    for (bool bracketed = false; host_end < p->at && (*host_end != ':' || bracketed); host_end++)
        bracketed = *host_end == '[' || (bracketed && *host_end != ']');
    p->url.host_start = (uint32_t)p->out.len;
    if (!creel__url_add_host(&p->out, between(host, host_end)))
        return false;
    p->url.host_end = (uint32_t)p->out.len;
    if (!add_port(p, between(host_end + (host_end < p->at), p->at)))
        return false;
    p->url.path_start = (uint32_t)p->out.len;
    return true;
}

/* How many dots, plain or escaped, make up the whole segment; 0 if it holds anything else. */
static size_t dots_in(creel__span segment)
{
    size_t dots = 0;

    for (const char *at = segment.data, *end = at + segment.len; at < end; dots++) {
        if (*at != '.' && creel__url_escape_at(at, end) != '.')
            return 0;
        at += *at == '.' ? 1 : 3;
    }
    return dots;
}

static void cut_after_last_slash(parser *p)
{
    while (p->out.data[p->out.len - 1] != '/')
        p->out.len--;
}

/* The output ends with the slash of the folder that the segments start from. */
static void add_segments(parser *p)
{
    for (bool more = true; more;) {
        creel__span segment = take_segment(p);
        size_t dots = dots_in(segment);

        more = p->at < p->end && is_slash(*p->at);
        p->at += more;
        if (dots == 2 && p->out.len > p->url.path_start + 1) {
            p->out.len--;
            cut_after_last_slash(p);
        } else if (dots != 1 && dots != 2) {
            creel__url_escape(&p->out, segment, CREEL__IN_PATH);
            if (more)
                creel__buffer_add_char(&p->out, '/');
        }
    }
    p->url.query_start = (uint32_t)p->out.len;
}

static void add_path_from_root(parser *p)
{
    p->at += slashes_ahead(p) > 0;
    creel__buffer_add_char(&p->out, '/');
    add_segments(p);
}

static void add_relative_path(parser *p, const creel__url *base)
{
    p->url = *base;
    if (slashes_ahead(p)) {
        creel__buffer_add(&p->out, base->text, base->path_start);
        add_path_from_root(p);
    } else if (p->at == p->end || next_is(p, '#')) {
        creel__buffer_add(&p->out, base->text, base->fragment_start);
    } else {
        creel__buffer_add(&p->out, base->text, base->query_start);
        if (!next_is(p, '?')) {
            cut_after_last_slash(p);
            add_segments(p);
        }
    }
}

static void add_query(parser *p, const char *charset)
{
    const char *hash = memchr(p->at, '#', (size_t)(p->end - p->at));
    creel__span query = between(p->at, hash ? hash : p->end);
    creel__buffer bytes = {0};

    p->at += query.len;
    if (charset && !creel__is_ascii(query)) {
        creel__charset_encode_query(&bytes, query, charset);
        query = (creel__span){bytes.data, bytes.len};
    }
    creel__url_escape(&p->out, query, CREEL__IN_QUERY);
    creel__buffer_free(&bytes);
}

static bool parse(parser *p, const creel__url *base, const char *charset)
{
    creel__span scheme = take_scheme(p);

    p->url.secure = scheme.len ? creel__ascii_equals(scheme, "https") : base && base->secure;
    if (scheme.len ? !p->url.secure && !creel__ascii_equals(scheme, "http") : !base)
        return false;
    if (base && base->secure == p->url.secure && slashes_ahead(p) < 2)
        add_relative_path(p, base);
    else if (add_authority(p))
        add_path_from_root(p);
    else
        return false;
    if (next_is(p, '?'))
        add_query(p, charset);
    p->url.fragment_start = (uint32_t)p->out.len;
    creel__url_escape(&p->out, between(p->at, p->end), CREEL__IN_FRAGMENT);
    p->url.len = (uint32_t)p->out.len;
    return p->out.len <= CREEL__MAX_URL_BYTES;
}

/* Drops controls and spaces at the ends, and tabs and line breaks anywhere. */
static creel__span cleaned(creel__span link, creel__buffer *copy)
{
    const char *at = link.len ? link.data : "", *end = at + link.len, *first_break;

    while (at < end && (uint8_t)*at <= ' ')
        at++;
    while (at < end && (uint8_t)end[-1] <= ' ')
        end--;
    for (first_break = at; first_break < end && (uint8_t)*first_break > '\r';)
        first_break++;
    if (first_break == end)
        return between(at, end);
    for (; at < end; at++) {
        if (*at != '\t' && *at != '\n' && *at != '\r')
            creel__buffer_add_char(copy, *at);
    }
    return (creel__span){copy->data, copy->len};
}

bool creel__url_parse(creel__arena *arena, const creel__url *base, creel__span link,
                      const char *charset, creel__url *url)
{
    creel__buffer copy = {0};

    if (link.len > CREEL__MAX_URL_BYTES)
        return false;
    link = cleaned(link, &copy);

    parser p = {.at = link.data, .end = link.data + link.len};
    bool valid = parse(&p, base, charset);
    if (valid) {
        *url = p.url;
        url->text = creel__arena_copy(arena, p.out.data, p.out.len);
    }
    creel__buffer_free(&p.out);
    creel__buffer_free(&copy);
    return valid;
}

/* url.c: the short cut that nearly every link takes.
 *
 * A plain link needs no escaping and has no dot segment, except at its start. It resolves to a
 * prefix of the base followed by the link's own bytes: one scan, and two copies. */
#include "text/url_parts.h"

static const char *skip_allowed(const char *at, const char *end, creel__url_place place)
{
    const uint8_t *places = creel__url_places, *bytes = (const uint8_t *)at;

    while (end - (const char *)bytes >= 4 &&
           (places[bytes[0]] & places[bytes[1]] & places[bytes[2]] & places[bytes[3]] & place))
        bytes += 4;
    for (at = (const char *)bytes; at < end && creel__url_allows(*at, place);)
        at++;
    return at;
}

static bool begins(const char *at, const char *end, const char *prefix)
{
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

/* Whether a segment of the resolved path, from `slash` on, begins with "." or "%2". */
static bool may_have_dot_segment(const char *slash, const char *end)
{
    creel__lane_mask found = {0};

    for (; end - slash >= (ptrdiff_t)sizeof found + 2; slash += sizeof found) {
        creel__lanes next = creel__lanes_load(slash + 1);

        found |= (creel__lanes_load(slash) == '/') &
                 ((next == '.') | ((next == '%') & (creel__lanes_load(slash + 2) == '2')));
    }

    bool in_tail = false;
    for (; slash + 1 < end; slash++)
        in_tail |= (slash[0] == '/') & ((slash[1] == '.') | (slash[1] == '%'));
    return in_tail || creel__lanes_any(found);
}

/* Reads a lower-case domain with no port, up to the slash that follows it. NULL if it is more. */
static const char *skip_plain_host(const char *host, const char *end)
{
    const char *slash = skip_allowed(host, end, CREEL__IN_PLAIN_HOST);
    creel__span name = {host, (size_t)(slash - host)};

    if (slash == host || slash == end || *slash != '/' || creel__url_host_is_numeric(name))
        return NULL;
    return slash;
}

/* A link is resolved as `kept` bytes of the base, and then the link from `rest` on. */
typedef struct splice {
    size_t kept;
    const char *rest;
    const char *path; /* where the link's share of the path begins */
} splice;

/* The link begins with a scheme or "//", and `host` follows that. */
static bool splice_absolute(const creel__url *base, creel__span link, const char *host, splice *cut,
                            creel__url *url)
{
    size_t before_host = (size_t)(host - link.data);
    bool secure = before_host == 2 ? base->secure : before_host == strlen("https://");
    size_t host_start = secure ? strlen("https://") : strlen("http://");

    cut->kept = host_start - before_host;
    /* The base's own authority is known to be in its final form, whatever it holds. */
    if (base && base->secure == secure) {
        size_t len = base->path_start - host_start + 1;

        if (link.len - before_host >= len && memcmp(host, base->text + host_start, len) == 0) {
            cut->path = host + len - 1;
            return true;
        }
    }
    cut->path = skip_plain_host(host, link.data + link.len);
    if (!cut->path)
        return false;

    uint32_t host_end = (uint32_t)(host_start + (size_t)(cut->path - host));
    *url = (creel__url){.host_start = (uint32_t)host_start,
                        .host_end = host_end,
                        .path_start = host_end,
                        .port = creel__url_default_port(secure),
                        .secure = secure};
    return true;
}

static size_t folder_length(const char *text, size_t len)
{
    return (size_t)((const char *)memrchr(text, '/', len) - text) + 1;
}

static bool splice_relative(const creel__url *base, const char *end, splice *cut)
{
    const char *at = cut->rest;

    if (at == end || *at == '#' || *at == '?') {
        cut->kept = at < end && *at == '?' ? base->query_start : base->fragment_start;
        return true;
    }
    if (*at == '/') {
        cut->kept = base->path_start;
        return true;
    }

    /* What precedes a scheme's colon is among these bytes. */
    const char *word_end = skip_allowed(at, end, CREEL__IN_USERINFO);
    if (word_end < end && *word_end == ':')
        return false;
    cut->kept = folder_length(base->text, base->query_start);
    at += begins(at, end, "./") ? 2 : 0;
    for (; begins(at, end, "../"); at += 3) {
        if (cut->kept > base->path_start + 1)
            cut->kept = folder_length(base->text, cut->kept - 1);
    }
    cut->rest = cut->path = at;
    return at == end || (*at != '.' && !begins(at, end, "%2"));
}

static bool resolve_plain(creel__arena *arena, const creel__url *base, creel__span link,
                          creel__url *resolved)
{
    const char *at = link.data, *end = at + link.len;
    size_t before_host = begins(at, end, "https://")     ? strlen("https://")
                         : begins(at, end, "http://")    ? strlen("http://")
                         : base && begins(at, end, "//") ? strlen("//")
                                                         : 0;
    creel__url url = base ? *base : (creel__url){0};
    splice cut = {.rest = at, .path = at};

    if (before_host ? !splice_absolute(base, link, at + before_host, &cut, &url)
                    : !base || !splice_relative(base, end, &cut))
        return false;

    const char *query = skip_allowed(cut.path, end, CREEL__IN_PATH);
    const char *fragment =
        begins(query, end, "?") ? skip_allowed(query, end, CREEL__IN_QUERY) : query;
    size_t len = cut.kept + (size_t)(end - cut.rest);
    if ((fragment < end &&
         (*fragment != '#' || skip_allowed(fragment, end, CREEL__IN_FRAGMENT) < end)) ||
        may_have_dot_segment(cut.path, query) || len > CREEL__MAX_URL_BYTES)
        return false;

    char *text = creel__arena_alloc(arena, len + 1);
    if (base)
        memcpy(text, base->text, cut.kept);
    memcpy(text + cut.kept, cut.rest, len - cut.kept);
    text[len] = '\0';
    url.text = text;
    url.len = (uint32_t)len;
    url.fragment_start = (uint32_t)(len - (size_t)(end - fragment));
    if (fragment > link.data) /* else the base's query stays */
        url.query_start = (uint32_t)(len - (size_t)(end - query));
    *resolved = url;
    return true;
}

bool creel__url_resolve(creel__arena *arena, const creel__url *base, creel__span link,
                        const char *charset, creel__url *url)
{
    if (!link.len)
        link.data = "";
    return link.len <= CREEL__MAX_URL_BYTES && (resolve_plain(arena, base, link, url) ||
                                                creel__url_parse(arena, base, link, charset, url));
}

static bool is_printable(const char *at, const char *end)
{
    creel__lane_mask outside = {0};

    for (; end - at >= (ptrdiff_t)sizeof outside; at += sizeof outside)
        outside |= (creel__lanes_load(at) <= ' ') | (creel__lanes_load(at) > '~');
    while (at<end && * at> ' ' && *at <= '~')
        at++;
    return at == end && !creel__lanes_any(outside);
}

bool creel__url_split(const char *resolved, creel__url *url)
{
    creel__span all = creel__span_of(resolved);
    const char *text = all.data, *end = text + all.len;
    bool secure = begins(text, end, "https://");

    if ((!secure && !begins(text, end, "http://")) || all.len > CREEL__MAX_URL_BYTES ||
        !is_printable(text, end))
        return false;

    const char *authority = text + (secure ? strlen("https://") : strlen("http://"));
    const char *path = authority + strcspn(authority, "/?#\\");
    const char *at_sign = memrchr(authority, '@', (size_t)(path - authority));
    const char *host = at_sign ? at_sign + 1 : authority;
    const char *bracket = *host == '[' ? memchr(host, ']', (size_t)(path - host)) : NULL;
    const char *host_end = bracket ? bracket + 1 : skip_allowed(host, path, CREEL__IN_HOST);
    unsigned port = host_end < path ? 0 : creel__url_default_port(secure);

    if (*path != '/' || host_end == host || (host_end < path && *host_end != ':'))
        return false;
    for (const char *digit = host_end + 1; digit < path; digit++) {
        port = port * 10 + (unsigned)(*digit - '0');
        if (!creel__ascii_digit(*digit) || port > UINT16_MAX)
            return false;
    }

    const char *fragment = strchrnul(path, '#');
    const char *query = memchr(path, '?', (size_t)(fragment - path));
    *url = (creel__url){.text = text,
                        .len = (uint32_t)all.len,
                        .host_start = (uint32_t)(host - text),
                        .host_end = (uint32_t)(host_end - text),
                        .path_start = (uint32_t)(path - text),
                        .query_start = (uint32_t)((query ? query : fragment) - text),
                        .fragment_start = (uint32_t)(fragment - text),
                        .port = (uint16_t)port,
                        .secure = secure};
    return true;
}

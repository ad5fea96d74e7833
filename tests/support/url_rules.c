#include "support/url_rules.h"

#include "text/url_parts.h"

static bool same_url(const creel__url *a, const creel__url *b)
{
    return strcmp(a->text, b->text) == 0 && a->len == b->len && a->host_start == b->host_start &&
           a->host_end == b->host_end && a->path_start == b->path_start &&
           a->query_start == b->query_start && a->fragment_start == b->fragment_start &&
           a->port == b->port && a->secure == b->secure;
}

static bool same_fingerprint(const creel__url *a, const creel__url *b)
{
    creel__fingerprint left = creel__url_fingerprint(a, "GET", (creel__span){0});
    creel__fingerprint right = creel__url_fingerprint(b, "GET", (creel__span){0});

    return left.low == right.low && left.high == right.high;
}

static const char *canonical_of(creel__arena *arena, const creel__url *url)
{
    creel__buffer text = {0};

    creel__url_canonical(&text, url);
    return creel__buffer_move(&text, arena);
}

static const char *broken_rule(creel__arena *arena, const creel__url *base, creel__span link,
                               const char *charset)
{
    creel__url url, other;
    bool valid = creel__url_resolve(arena, base, link, charset, &url);

    if (creel__url_split(creel__arena_copy(arena, link.data, link.len), &other) &&
        strncmp(canonical_of(arena, &other), other.text, other.path_start + 1) != 0)
        return "whatever splits keeps its origin in the canonical form";
    if (valid != creel__url_parse(arena, base, link, charset, &other) ||
        (valid && !same_url(&url, &other)))
        return "the short cut agrees with the parser";
    if (!valid)
        return NULL;
    if (!creel__url_split(url.text, &other) || !same_url(&url, &other))
        return "splitting finds the same offsets";
    if (!creel__url_parse(arena, NULL, creel__span_of(url.text), NULL, &other) ||
        !same_url(&url, &other))
        return "a resolved URL resolves to itself";

    const char *canonical = canonical_of(arena, &url);
    if (!creel__url_split(canonical, &other) || strcmp(canonical_of(arena, &other), canonical) != 0)
        return "a canonical URL is its own canonical form";
    return same_fingerprint(&url, &other) ? NULL : "the canonical form has the same fingerprint";
}

const char *broken_url_rule(creel__span link, unsigned variant)
{
    static const char *const bases[] = {"http://a.example/", "https://a.example/b/c/d?q=1#f",
                                        "http://u:p@127.0.0.1:8080/b//c/?", NULL};
    static const char *const charsets[] = {NULL, "GBK", "ISO-2022-JP", "windows-1252"};
    creel__arena arena = {0};
    creel__url base;
    bool has_base = creel__url_split(bases[variant % 4], &base);
    const char *rule =
        broken_rule(&arena, has_base ? &base : NULL, link, charsets[variant / 4 % 4]);

    creel__arena_clear(&arena);
    return rule;
}

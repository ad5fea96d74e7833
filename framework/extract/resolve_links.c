/* resolve_links.c: turns what a page links to into distinct, absolute URLs. */
#include "extract/links.h"

#define XXH_INLINE_ALL /* the keys are short, and a call costs as much as the hash */
#include <xxhash.h>

/* Every link copies part of the base URL, which the server can make as long as it likes. */
enum {
    MOST_DISTINCT_LINKS = 1000000,
    FREE_GROWTH_BYTES = 256, /* for each link */
    MOST_GROWTH_BYTES = 64 << 20
};

bool creel__resolve_link(creel__link_resolver *resolver, creel__arena *arena, creel__span link,
                         creel__url *url)
{
    if (resolver->growth > MOST_GROWTH_BYTES) {
        resolver->cut_reason = "the page's base URL is too long for so many links";
        return false;
    }
    if (!creel__arena_may_grow(arena, "its links") ||
        !creel__url_resolve(arena, resolver->base, link, resolver->charset, url))
        return false;
    if (url->len > link.len + FREE_GROWTH_BYTES)
        resolver->growth += url->len - link.len - FREE_GROWTH_BYTES;
    return true;
}

/* A set of 64-bit hashes, with room for all that will be added. */
typedef struct hash_set {
    uint64_t *slots;
    size_t mask;
} hash_set;

static hash_set hash_set_new(creel__arena *arena, size_t count)
{
    size_t size = 16;

    while (size < 2 * count)
        size *= 2;
    return (hash_set){creel__arena_zalloc(arena, size * sizeof(uint64_t)), size - 1};
}

static bool add_new(hash_set *set, const char *bytes, size_t len, creel__link_kind kind)
{
    /* An address for a seed keeps a site from choosing links that collide. */
    uint64_t hash = XXH3_64bits_withSeed(bytes, len, (uintptr_t)&add_new + kind) | 1;

    for (size_t at = hash >> 1;; at++) {
        uint64_t *slot = &set->slots[at & set->mask];

        if (*slot == hash)
            return false;
        if (!*slot) {
            *slot = hash;
            return true;
        }
    }
}

creel__page_links creel__resolve_scan(creel__link_resolver *resolver, creel__arena *arena,
                                      const creel__link_scan *scan)
{
    size_t most = scan->count < MOST_DISTINCT_LINKS ? scan->count : MOST_DISTINCT_LINKS;

    /* The list is made twice, and each set has up to four slots for a link. */
    if (!creel__may_take(most * 2 * sizeof(creel__page_link) + scan->count * 8 * sizeof(uint64_t),
                         "its links"))
        return (creel__page_links){0};

    hash_set hrefs = hash_set_new(arena, scan->count), urls = hash_set_new(arena, most + 1);
    creel__page_link *list = creel__arena_alloc(arena, most * sizeof *list);
    size_t count = 0;
    unsigned kinds = 0;

    for (size_t i = 0; i < scan->count; i++) {
        const creel__scanned_link *link = &scan->links[i];
        creel__span href = link->href;
        const char *fragment = href.len ? memchr(href.data, '#', href.len) : NULL;
        creel__url url;

        /* Most links on a page repeat another up to the "#", and need no resolving. */
        if (fragment)
            href.len = (size_t)(fragment - href.data) + 1;
        if (!add_new(&hrefs, href.data, href.len, link->kind) ||
            !creel__resolve_link(resolver, arena, href, &url) ||
            !add_new(&urls, url.text, url.fragment_start, link->kind))
            continue;
        if (count == most) {
            resolver->cut_reason = "the page has more than a million links";
            break;
        }
        if (url.fragment_start < url.len) {
            url.len = url.fragment_start;
            url.text = creel__arena_copy(arena, url.text, url.len);
        }
        list[count++] = (creel__page_link){
            .url = url, .text = link->text, .kind = link->kind, .nofollow = link->nofollow};
        kinds |= link->kind;
    }
    return (creel__page_links){.list = list, .count = count, .kinds = kinds};
}

/* page_views.c: a response as text, a tree, a value or a list of links, each made at most once. */
#include "http/response.h"

#include "base/meter.h"
#include "text/charset.h"

#define XXH_INLINE_ALL /* the keys are short, and a call costs as much as the hash */
#include <xxhash.h>

/* Every link copies part of the base URL, which the server can make as long as it likes. */
enum {
    MOST_DISTINCT_LINKS = 1000000,
    FREE_GROWTH_BYTES = 256, /* for each link */
    MOST_GROWTH_BYTES = 64 << 20
};

static creel__derived *derived_of(const creel_response *res)
{
    return (creel__derived *)&res->derived;
}

/* Notes the use, and says whether the form has yet to be made. */
static bool first_use(const creel_response *res, unsigned form)
{
    creel__derived *derived = derived_of(res);
    bool first = !(derived->made & form);

    derived->used |= form;
    derived->made |= form;
    return first;
}

static const char *charset_setting(const creel_response *res, const char *name)
{
    const char *label = creel_value_text(creel_request_setting(res->request, name));

    return label ? creel__charset_for_label(creel__span_of(label)) : NULL;
}

const creel__page_text *creel__response_page_text(const creel_response *res)
{
    CREEL__METER(&creel__meters.parsing);
    if (first_use(res, CREEL__USES_TEXT)) {
        creel__span bytes;

        bytes.data = creel_response_body(res, &bytes.len);
        derived_of(res)->text = creel__page_decode(
            creel__response_arena(res), bytes, creel_response_header(res, "Content-Type"),
            charset_setting(res, "force_encoding"), charset_setting(res, "encoding"));
    }
    return &res->derived.text;
}

const char *creel_response_text(const creel_response *res)
{
    /* Lent or converted, the text ends where a NUL follows. */
    return res ? creel__response_page_text(res)->text.data : NULL;
}

creel_node *creel_html(const creel_response *res)
{
    CREEL__METER(&creel__meters.parsing);
    if (res && first_use(res, CREEL__USES_HTML))
        derived_of(res)->html =
            creel__html_parse(creel__response_arena(res), creel__response_page_text(res)->text);
    return res ? res->derived.html : NULL;
}

static creel_node *xml_of(const creel_response *res)
{
    CREEL__METER(&creel__meters.parsing);
    if (first_use(res, CREEL__USES_XML))
        derived_of(res)->xml =
            creel__xml_parse(creel__response_arena(res), creel__response_page_text(res)->text);
    return res->derived.xml;
}

creel_node *creel_xml(const creel_response *res)
{
    if (res && !xml_of(res))
        creel_warn("%s is not XML", creel_response_url(res));
    return res ? res->derived.xml : NULL;
}

static const creel_value *json_of(const creel_response *res)
{
    CREEL__METER(&creel__meters.parsing);
    creel__derived *derived = derived_of(res);

    if (first_use(res, CREEL__USES_JSON))
        derived->json =
            creel__json_parse(creel__response_arena(res), creel__response_page_text(res)->text,
                              NULL, &derived->json_error);
    return derived->json;
}

const creel_value *creel_json(const creel_response *res)
{
    if (res && !json_of(res))
        creel_warn("%s is not JSON: %s", creel_response_url(res), res->derived.json_error);
    return res ? res->derived.json : NULL;
}

static const creel__link_scan *scan_of(const creel_response *res, bool with_anchor_text)
{
    CREEL__METER(&creel__meters.parsing);
    creel__derived *derived = derived_of(res);

    if (!derived->scanned || (with_anchor_text && !derived->scanned_anchor_text)) {
        if (creel_response_is_html(res))
            creel__html_scan(creel__response_arena(res), creel__response_page_text(res)->text,
                             with_anchor_text, &derived->scan);
        derived->scanned = true;
        derived->scanned_anchor_text = with_anchor_text;
        derived->made &= ~(unsigned)CREEL__USES_LINKS;
    }
    return &derived->scan;
}

const char *creel_response_title(const creel_response *res)
{
    if (!res)
        return NULL;
    derived_of(res)->used |= CREEL__USES_LINKS;
    return scan_of(res, false)->title;
}

/* NULL stands for UTF-8, which is also what links use on a page that is not HTML. */
static const char *query_charset(const creel_response *res)
{
    const char *charset =
        creel_response_is_html(res) ? creel__response_page_text(res)->charset : NULL;

    return charset && strncmp(charset, "UTF-", 4) != 0 ? charset : NULL;
}

const creel__url *creel__response_base(const creel_response *res)
{
    creel__derived *derived = derived_of(res);

    if (!derived->base.text) {
        const char *href = derived->html ? creel__document_of(derived->html)->base_href
                                         : scan_of(res, false)->base_href;

        if (!href || !creel__url_resolve(creel__response_arena(res), &res->request->url,
                                         creel__span_of(href), query_charset(res), &derived->base))
            derived->base = res->request->url;
    }
    return &derived->base;
}

static bool resolve_link(const creel_response *res, creel__arena *arena, creel__span link,
                         const char *charset, creel__url *url)
{
    creel__derived *derived = derived_of(res);

    if (derived->link_growth > MOST_GROWTH_BYTES) {
        derived->links_cut = "the page's base URL is too long for so many links";
        return false;
    }
    if (!creel__url_resolve(arena, creel__response_base(res), link, charset, url))
        return false;
    if (url->len > link.len + FREE_GROWTH_BYTES)
        derived->link_growth += url->len - link.len - FREE_GROWTH_BYTES;
    return true;
}

void creel__response_report_cut(const creel_response *res)
{
    if (res->derived.links_cut && !res->derived.cut_reported) {
        derived_of(res)->cut_reported = true;
        creel_warn("%s; the rest are left out", res->derived.links_cut);
    }
}

bool creel__response_resolve(const creel_response *res, creel__arena *arena, creel__span link,
                             creel__url *url)
{
    if (resolve_link(res, arena, link, query_charset(res), url))
        return true;
    creel__response_report_cut(res);
    return false;
}

const char *creel_response_resolve(const creel_response *res, const char *link)
{
    creel__url url;

    return res && link &&
                   creel__response_resolve(res, creel__response_arena(res), creel__span_of(link),
                                           &url)
               ? url.text
               : NULL;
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

static bool add_new(hash_set *set, const char *bytes, size_t len)
{
    /* An address for a seed keeps a site from choosing links that collide. */
    uint64_t hash = XXH3_64bits_withSeed(bytes, len, (uintptr_t)&add_new) | 1;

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

static creel__page_links resolve_links(const creel_response *res, const creel__link_scan *scan)
{
    creel__arena *arena = creel__response_arena(res);
    const char *charset = query_charset(res);
    size_t most = scan->count < MOST_DISTINCT_LINKS ? scan->count : MOST_DISTINCT_LINKS;
    hash_set hrefs = hash_set_new(arena, scan->count), urls = hash_set_new(arena, most + 1);
    creel__page_link *list = creel__arena_alloc(arena, most * sizeof *list);
    size_t count = 0;

    for (size_t i = 0; i < scan->count; i++) {
        const creel__scanned_link *link = &scan->links[i];
        creel__span href = link->href;
        const char *fragment = href.len ? memchr(href.data, '#', href.len) : NULL;
        creel__url url;

        /* Most links on a page repeat another up to the "#", and need no resolving. */
        if (fragment)
            href.len = (size_t)(fragment - href.data) + 1;
        if (!add_new(&hrefs, href.data, href.len) ||
            !resolve_link(res, arena, href, charset, &url) ||
            !add_new(&urls, url.text, url.fragment_start))
            continue;
        if (count == most) {
            derived_of(res)->links_cut = "the page has more than a million links";
            break;
        }
        if (url.fragment_start < url.len) {
            url.len = url.fragment_start;
            url.text = creel__arena_copy(arena, url.text, url.len);
        }
        list[count++] = (creel__page_link){url, link->text, link->nofollow};
    }
    return (creel__page_links){list, count};
}

creel__page_links creel__response_links(const creel_response *res, bool with_anchor_text)
{
    CREEL__METER(&creel__meters.parsing);
    const creel__link_scan *scan = scan_of(res, with_anchor_text);

    if (first_use(res, CREEL__USES_LINKS))
        derived_of(res)->links = resolve_links(res, scan);
    return res->derived.links;
}

void creel__response_prepare(creel_response *res, unsigned uses)
{
    if (uses & CREEL__USES_TEXT)
        creel__response_page_text(res);
    if (uses & CREEL__USES_HTML)
        creel_html(res);
    if (uses & CREEL__USES_XML)
        xml_of(res);
    if (uses & CREEL__USES_JSON)
        json_of(res);
    if (uses & CREEL__USES_LINKS)
        creel__response_links(res, false);
    res->derived.used = 0;
}

/* addresses.c: the absolute URLs of a page's links and images. */
#include "extract/addresses.h"

enum {
    MAX_BASE_BYTES = 8192 /* each link repeats the base, so a longer one is not used */
};

creel__page_base creel__page_base_of(const creel_node *node, const char *page_url)
{
    const creel__document *document = creel__document_of(node);
    const char *links[] = {page_url, document->base_href};
    creel__page_base base = {.arena = document->arena};

    for (size_t i = 0; i < CREEL__COUNT(links); i++) {
        creel__url url;

        if (links[i] &&
            creel__url_resolve(base.arena, base.url.text ? &base.url : NULL,
                               creel__span_of(links[i]), NULL, &url) &&
            url.len <= MAX_BASE_BYTES)
            base.url = url;
    }
    return base;
}

const char *creel__page_address(const creel__page_base *base, const char *link)
{
    creel__span text = creel__ascii_trim(creel__span_of(link));
    creel__url url;

    if (!link)
        return NULL;
    if (creel__url_resolve(base->arena, base->url.text ? &base->url : NULL, text, NULL, &url))
        return url.text;
    if (base->url.text || !text.len || link[strcspn(link, ":/?#")] == ':')
        return NULL;
    return creel__arena_copy(base->arena, text.data, text.len);
}

static bool is_one_pixel(const char *size)
{
    return size && (*size == '0' || *size == '1') && !creel__ascii_digit(size[1]);
}

const char *creel__image_link(creel__arena *arena, const xmlNode *img)
{
    static const char *const names[] = {"data-src", "data-lazy-src", "data-original",
                                        "src",      "srcset",        "data-srcset"};

    if (is_one_pixel(creel__attr_of(img, "width")) && is_one_pixel(creel__attr_of(img, "height")))
        return NULL;
    for (size_t i = 0; i < CREEL__COUNT(names); i++) {
        creel__span link = creel__ascii_trim(creel__span_of(creel__attr_of(img, names[i])));

        if (!link.len || creel__ascii_begins(link, "data:"))
            continue;
        if (strstr(names[i], "srcset")) {
            link.len = strcspn(link.data, " \t\r\n");
            link.len -= link.data[link.len - 1] == ',';
        }
        return creel__arena_copy(arena, link.data, link.len);
    }
    return NULL;
}

/* open_graph.c: a page's OpenGraph tags as one thing, under schema.org's names. */
#include "extract/structured/structured.h"

static const struct {
    const char *tag, *property;
    bool of_offer;
} properties[] = {
    {"og:title", "name", false},
    {"og:description", "description", false},
    {"og:url", "url", false},
    {"og:image", "image", false},
    {"og:image:url", "image", false},
    {"og:video", "video", false},
    {"og:audio", "audio", false},
    {"og:locale", "inLanguage", false},
    {"og:site_name", "publisher", false},
    {"article:published_time", "datePublished", false},
    {"article:modified_time", "dateModified", false},
    {"article:author", "author", false},
    {"article:section", "articleSection", false},
    {"article:tag", "keywords", false},
    {"book:author", "author", false},
    {"book:isbn", "isbn", false},
    {"book:release_date", "datePublished", false},
    {"profile:first_name", "givenName", false},
    {"profile:last_name", "familyName", false},
    {"product:brand", "brand", false},
    {"product:retailer_item_id", "sku", false},
    {"product:price:amount", "price", true},
    {"product:price:currency", "priceCurrency", true},
    {"product:availability", "availability", true},
    {"product:condition", "itemCondition", true},
    {"og:price:amount", "price", true},
    {"og:price:currency", "priceCurrency", true},
    {"og:availability", "availability", true},
};

static const char *type_for(const char *og_type, bool has_price)
{
    static const char *const types[][2] = {{"product", "Product"},   {"article", "Article"},
                                           {"book", "Book"},         {"profile", "Person"},
                                           {"video", "VideoObject"}, {"music", "MusicRecording"}};

    for (size_t i = 0; !has_price && i < CREEL__COUNT(types); i++)
        if (strcasestr(og_type, types[i][0]))
            return types[i][1];
    return has_price ? "Product" : "WebPage";
}

static void add_tag(creel__structured *data, creel_value *thing, creel_value *offer,
                    const char *tag, const char *content)
{
    for (size_t i = 0; i < CREEL__COUNT(properties); i++) {
        const char *property = properties[i].property;
        creel_value *to = properties[i].of_offer ? offer : thing;
        bool is_link = strcmp(property, "image") == 0 || strcmp(property, "url") == 0;

        if (strcmp(tag, properties[i].tag) != 0)
            continue;
        if (is_link && !(content = creel__page_address(&data->base, content)))
            return;

        const char *first = creel_value_text(creel__thing_value(data, to, property, 0));
        if (!first || (strcmp(first, content) != 0 && to == thing && strcmp(property, "name") != 0))
            creel__thing_add(to, creel__span_of(property), creel__structured_text(data, content));
        return;
    }
    /* A tag that schema.org has no name for keeps its own. */
    if (strncmp(tag, "og:", 3) == 0 || strncmp(tag, "product:", 8) == 0 ||
        strncmp(tag, "article:", 8) == 0)
        creel__thing_add(thing, creel__span_of(tag), creel__structured_text(data, content));
}

void creel__read_open_graph(creel__structured *data, const xmlNode *const *metas, size_t count)
{
    creel_value *thing = creel__container_new(data->arena, CREEL_MAP);
    creel_value *offer = creel__container_new(data->arena, CREEL_MAP);
    const char *og_type = NULL;

    creel_value_set_text(thing, "@type", "");
    creel_value_set_text(offer, "@type", "Offer");
    for (size_t i = 0; i < count; i++) {
        const char *tag = creel__attr_of(metas[i], "property");
        const char *content = creel__attr_of(metas[i], "content");

        if (!tag)
            tag = creel__attr_of(metas[i], "name");
        if (!tag || !strchr(tag, ':') || !creel__ascii_trim(creel__span_of(content)).len)
            continue;
        if (strcmp(tag, "og:type") != 0)
            add_tag(data, thing, offer, tag, content);
        else if (!og_type)
            og_type = content;
    }
    if (offer->count > 1)
        creel__thing_add(thing, creel__span_of("offers"), offer);
    if (thing->count == 1 && !og_type)
        return;

    const char *type = type_for(og_type ? og_type : "", creel_value_get(offer, "price") != NULL);
    const char *title = creel__thing_text(data, thing, "name");

    creel_value_set_text(thing, "@type", type);
    if (title && strcmp(type, "Article") == 0)
        creel__thing_add(thing, creel__span_of("headline"), creel__structured_text(data, title));
    creel__structured_add(data, thing, SYNTAX_OPEN_GRAPH);
}

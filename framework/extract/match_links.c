/* match_links.c: the links that a query's match stands for. */
#include "extract/query.h"

#include "html/node.h"

#include <creel/select.h>

typedef CREEL__ARRAY(const char *) url_list;

static void add_link(url_list *urls, const creel_match *match, const char *link)
{
    const char *url = link && *link ? creel__page_resolve(match->page, link) : NULL;

    if (url)
        *CREEL__APPEND(creel__scope_arena(), *urls) = url;
}

static void add_links_of_element(url_list *urls, const creel_match *match, const xmlNode *element)
{
    static const char *const attributes[] = {"href", "src", "content", NULL};

    CREEL_EACH(name, attributes) {
        if (creel__attr_of(element, name)) {
            add_link(urls, match, creel__attr_of(element, name));
            return;
        }
    }
    /* In XML, such an element is the likes of <loc>. In HTML its text is for people. */
    if (!creel__document_of(match->node)->is_html) {
        add_link(urls, match, creel_node_text(match->node));
        return;
    }
    for (const xmlNode *node = element; node; node = creel__node_next(node, element))
        if (creel__is_named(node, "a") || creel__is_named(node, "area"))
            add_link(urls, match, creel__attr_of(node, "href"));
}

const char **creel_match_links(const creel_match *match)
{
    url_list urls = {0};

    if (match && match->value && match->value->type == CREEL_TEXT)
        add_link(&urls, match, creel_value_text(match->value));
    else if (match && match->node && creel__is_element(creel__xml_node(match->node)))
        add_links_of_element(&urls, match, creel__xml_node(match->node));
    else if (match && match->node)
        add_link(&urls, match, creel_node_text(match->node));
    *CREEL__APPEND(creel__scope_arena(), urls) = NULL;
    return urls.list;
}

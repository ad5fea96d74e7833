/* values.c: hands a node's text and its page's conventions to the readers. */
#include "extract/values.h"

#include "html/node.h"

#include <creel/select.h>
#include <creel/text.h>

#include <strings.h>
#include <time.h>

static const xmlNode *child_named(const xmlNode *parent, const char *name)
{
    const xmlNode *child = parent ? parent->children : NULL;

    while (child && !creel__is_named(child, name))
        child = child->next;
    return child;
}

static bool has_attr(const xmlNode *element, const char *name, const char *value)
{
    return creel__attr_of(element, name) && strcasecmp(creel__attr_of(element, name), value) == 0;
}

static const char *declared_language(const xmlNode *document)
{
    const xmlNode *head = child_named(child_named(document, "html"), "head");
    const xmlNode *channel = child_named(child_named(document, "rss"), "channel");

    for (const xmlNode *meta = head ? head->children : NULL; meta; meta = meta->next)
        if (creel__is_named(meta, "meta") && (has_attr(meta, "http-equiv", "content-language") ||
                                              has_attr(meta, "property", "og:locale")))
            return creel__attr_of(meta, "content");
    return creel_node_text((const creel_node *)child_named(channel, "language"));
}

const char *creel__node_language(const creel_node *node)
{
    const xmlNode *at = creel__xml_node(node);
    const char *tag = NULL;

    if (at && !at->parent && child_named(at, "html"))
        at = child_named(at, "html");
    for (; at && at->parent; at = at->parent) {
        if (creel__is_element(at) && (!tag || !*tag) && !(tag = creel__attr_of(at, "lang")))
            tag = creel__attr_of(at, "xml:lang");
    }
    if (!at || (tag && strlen(tag) > 3))
        return tag;

    /* The head may add a region to the language. */
    const char *declared = declared_language(at);
    return !tag || !*tag || (declared && strncasecmp(declared, tag, strlen(tag)) == 0) ? declared
                                                                                       : tag;
}

static char chosen(const creel__page *page, const char *setting)
{
    return creel__chosen_convention(creel__page_setting(page, setting));
}

static void complete_from_page(creel__conventions *how)
{
    creel__page *page = (creel__page *)how->source;
    const creel_node *tree = creel__page_tree(page);
    const char *sent = creel__page_header(page, "Content-Language");
    const char *type = creel__page_header(page, "Content-Type");
    const char *date_header = creel__page_header(page, "Date");
    creel__date date;

    if (!how->language)
        how->language = creel__node_language(tree);
    if (!how->language || (sent && strlen(how->language) <= 3 &&
                           strncasecmp(sent, how->language, strlen(how->language)) == 0))
        how->language = sent;
    how->host = page->url ? creel_url_part(page->url, CREEL_URL_HOST) : NULL;
    how->date_order = chosen(page, "date_order");
    how->is_data |=
        (type && strcasestr(type, "json")) || (tree && !creel__document_of(tree)->is_html);
    if (date_header && !creel__date_parse(creel__span_of(date_header), NULL, &date))
        how->now = date.seconds;
    else if (page->status) /* it is a response, and not a value in SQL */
        how->now = time(NULL);
}

creel__conventions creel__page_conventions(creel__page *page)
{
    return (creel__conventions){.decimal_mark = chosen(page, "decimal_mark"),
                                .complete = complete_from_page,
                                .source = page};
}

typedef struct placed_node {
    const creel_node *node;
    const creel__conventions *page;
    bool is_data;
} placed_node;

static void complete_from_node(creel__conventions *how)
{
    const placed_node *place = how->source;
    creel__conventions own = place->page ? *place->page : (creel__conventions){0};
    const char *language = creel__node_language(place->node);

    if (language)
        own.language = language;
    own.is_data |= place->is_data;
    *how = creel__conventions_complete(&own);
}

static creel__conventions conventions_at(const placed_node *place)
{
    return (creel__conventions){.decimal_mark = place->page ? place->page->decimal_mark : '\0',
                                .complete = complete_from_node,
                                .source = place};
}

/* A <meta> has no text, and holds its value in an attribute. */
static creel__span text_or_content(const creel_node *node, const char *text)
{
    return creel__span_of(text && *text ? text : creel_node_attr(node, "content"));
}

const char *creel__node_number(const creel_node *node, const creel__conventions *how,
                               creel_value *number)
{
    const xmlNode *self = creel__xml_node(node);
    const char *text = creel__number_text(node);
    /* What an XPath expression works out is a text node with no parent. */
    placed_node place = {.node = node,
                         .page = how,
                         .is_data = !text || !*text || self->type == XML_ATTRIBUTE_NODE ||
                                    (self->type == XML_TEXT_NODE && !self->parent)};
    creel__conventions here = conventions_at(&place);

    return creel__number_parse(text_or_content(node, text), &here, number);
}

const char *creel__node_currency(const creel_node *node, const creel__conventions *how,
                                 char code[4])
{
    placed_node place = {.node = node, .page = how};
    creel__conventions here = conventions_at(&place);

    return creel__currency_parse(text_or_content(node, creel_node_spaced_text(node)), &here, code);
}

/* The node's own `datetime`, or that of the only element inside it that has one. */
static const char *datetime_in(const xmlNode *root)
{
    const char *found = NULL;

    for (const xmlNode *node = root; node; node = creel__node_next(node, root)) {
        const char *value = creel__is_element(node) ? creel__attr_of(node, "datetime") : NULL;

        if (value && node == root)
            return value;
        if (value && found && strcmp(value, found) != 0)
            return NULL;
        found = value ? value : found;
    }
    return found;
}

const char *creel__node_date(const creel_node *node, const creel__conventions *how,
                             creel__date *date)
{
    placed_node place = {.node = node, .page = how};
    creel__conventions here = conventions_at(&place);
    const char *name = creel_node_name(node);
    const char *exact[] = {datetime_in(creel__xml_node(node)), creel_node_attr(node, "content"),
                           name && strcmp(name, "abbr") == 0 ? creel_node_attr(node, "title")
                                                             : NULL};

    for (size_t i = 0; i < CREEL__COUNT(exact); i++)
        if (exact[i] && !creel__date_parse(creel__span_of(exact[i]), &here, date))
            return NULL;
    return creel__date_parse(creel__span_of(creel_node_spaced_text(node)), &here, date);
}

/* elements.h: what kind of element a node is, for code that lays out or weighs a page. */
#ifndef CREEL_EXTRACT_ELEMENTS_H
#define CREEL_EXTRACT_ELEMENTS_H

#include "html/node.h"
#include "html/parser/tags.h"

/* TAG_OTHER for an unknown element, and for any other kind of node. */
static inline creel__tag creel__element_tag(const xmlNode *node)
{
    if (!creel__is_element(node))
        return TAG_OTHER;
    /* The HTML parser leaves the tag's number here, and the XML reader does not. */
    if (node->doc->type == XML_HTML_DOCUMENT_NODE)
        return (creel__tag)node->line;
    return creel__tag_of(creel__span_of(creel__name_of(node)));
}

/* Whether a browser gives the element lines of its own. */
static inline bool creel__tag_is_block(creel__tag tag)
{
    switch (tag) {
    case TAG_BODY:
    case TAG_DD:
    case TAG_DT:
    case TAG_FORM:
    case TAG_HR:
    case TAG_LI:
    case TAG_LISTING:
    case TAG_PLAINTEXT:
    case TAG_PRE:
    case TAG_TABLE:
    case TAG_XMP:
        return true;
    default:
        return tag_is(tag, IS_BLOCK | IS_HEADING | IS_TABLE_PART);
    }
}

/* Whether the element's contents are no part of the page's prose. */
static inline bool creel__is_unread(const xmlNode *element, creel__tag tag)
{
    switch (tag) {
    case TAG_IFRAME:
    case TAG_NOEMBED:
    case TAG_NOFRAMES:
    case TAG_RP:
    case TAG_SCRIPT:
    case TAG_SELECT:
    case TAG_STYLE:
    case TAG_TEMPLATE:
    case TAG_TEXTAREA:
    case TAG_TITLE:
        return true;
    case TAG_OTHER:
        return creel__is_named(element, "datalist") || creel__is_named(element, "video") ||
               creel__is_named(element, "audio");
    default:
        return tag >= TAG_FOREIGN &&
               (element->extra == CREEL__SVG || creel__is_named(element, "annotation"));
    }
}

#endif

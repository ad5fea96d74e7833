/* markup.c: a node written out again, as a browser's outerHTML gives it. */
#include "html/node.h"

#include <creel/select.h>

static bool is_html_element(const xmlNode *node, bool is_html, const char *names)
{
    return is_html && node && creel__is_element(node) && node->extra == CREEL__HTML &&
           creel__has_word(names, creel__span_of(creel__name_of(node)), false);
}

static void add_escaped(creel__buffer *out, const char *text, bool in_attribute, bool is_html)
{
    const char *special = !in_attribute ? "&<>\xc2" : is_html ? "&<>\xc2\"" : "&<>\"\n\t";

    for (;; text++) {
        size_t plain = strcspn(text, special);

        creel__buffer_add(out, text, plain);
        switch (*(text += plain)) {
        case '\0':
            return;
        case '&':
            creel__buffer_add_text(out, "&amp;");
            break;
        case '<':
            creel__buffer_add_text(out, "&lt;");
            break;
        case '>':
            creel__buffer_add_text(out, "&gt;");
            break;
        case '"':
            creel__buffer_add_text(out, "&quot;");
            break;
        case '\xc2':
            if (is_html && text[1] == '\xa0') {
                creel__buffer_add_text(out, "&nbsp;");
                text++;
            } else {
                creel__buffer_add_char(out, *text);
            }
            break;
        default:
            creel__buffer_printf(out, "&#%d;", *text);
        }
    }
}

static void add_attribute(creel__buffer *out, const xmlAttr *attr, bool is_html)
{
    creel__buffer_add_text(out, (const char *)attr->name);
    creel__buffer_add_text(out, "=\"");
    add_escaped(out, creel__attr_value(attr), true, is_html);
    creel__buffer_add_char(out, '"');
}

static void add_opening(creel__buffer *out, const xmlNode *node, bool is_html)
{
    switch (node->type) {
    case XML_ELEMENT_NODE:
        creel__buffer_add_char(out, '<');
        creel__buffer_add_text(out, creel__name_of(node));
        for (const xmlAttr *attr = node->properties; attr; attr = attr->next) {
            creel__buffer_add_char(out, ' ');
            add_attribute(out, attr, is_html);
        }
        creel__buffer_add_text(out, is_html || node->children ? ">" : "/>");
        break;
    case XML_TEXT_NODE:
        if (is_html_element(node->parent, is_html,
                            "script style xmp iframe noembed noframes plaintext"))
            creel__buffer_add_text(out, (const char *)node->content);
        else
            add_escaped(out, (const char *)node->content, false, is_html);
        break;
    case XML_COMMENT_NODE:
        creel__buffer_printf(out, "<!--%s-->", (const char *)node->content);
        break;
    case XML_DTD_NODE:
        creel__buffer_printf(out, "<!DOCTYPE %s>", node->name ? creel__name_of(node) : "");
        break;
    default:
        break;
    }
}

static void add_closing(creel__buffer *out, const xmlNode *node, bool is_html)
{
    static const char void_elements[] = "br img input meta link hr area base basefont bgsound col "
                                        "embed frame keygen param source track wbr";

    if (!creel__is_element(node) ||
        (!node->children && (!is_html || is_html_element(node, true, void_elements))))
        return;
    creel__buffer_add_text(out, "</");
    creel__buffer_add_text(out, creel__name_of(node));
    creel__buffer_add_char(out, '>');
}

static void add_tree(creel__buffer *out, const xmlNode *root, bool is_html)
{
    for (const xmlNode *node = root;; node = node->next) {
        for (add_opening(out, node, is_html); node->children; add_opening(out, node, is_html))
            node = node->children;
        for (add_closing(out, node, is_html); node != root && !node->next;
             add_closing(out, node, is_html))
            node = node->parent;
        if (node == root)
            return;
    }
}

const char *creel_node_html(const creel_node *node)
{
    if (!node)
        return NULL;

    const creel__document *document = creel__document_of(node);
    creel__buffer out = {0};

    if (creel__xml_node(node)->type == XML_ATTRIBUTE_NODE)
        add_attribute(&out, (const xmlAttr *)node, document->is_html);
    else
        add_tree(&out, creel__xml_node(node), document->is_html);
    return creel__buffer_move(&out, document->arena);
}

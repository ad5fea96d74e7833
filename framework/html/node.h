/* node.h: reading a tree. HTML and XML trees have the one shape that document.h describes. */
#ifndef CREEL_HTML_NODE_H
#define CREEL_HTML_NODE_H

#include "base/table.h"
#include "html/document.h"
#include "text/ascii.h"

#include <libxml/tree.h>

/* What queries have worked out about a whole document, so that the next one need not. */
typedef struct creel__query_notes {
    creel__table places; /* from an element with many siblings to its place among them */
    creel__table ids;
    creel__table joined_digits; /* see creel__node_that_joined */
    creel__table point_numbers; /* see extract/taken_number.c */
    bool has_ids, has_point_numbers;
    size_t element_count; /* once the document is `ordered` */
} creel__query_notes;

creel__query_notes *creel__notes_of(creel__document *document);
/* The element for which creel_node_text gave `text`, if that ran digits of two nodes together, as
 * in "19<sup>99</sup>"; or NULL. `*is_copy` says that `text` only equals what was given. */
const creel_node *creel__node_that_joined(const creel_node *tree, const char *text, bool *is_copy);

static inline const xmlNode *creel__xml_node(const creel_node *node)
{
    return (const xmlNode *)node;
}

static inline const char *creel__name_of(const xmlNode *node)
{
    return (const char *)node->name;
}

static inline bool creel__is_element(const xmlNode *node)
{
    return node->type == XML_ELEMENT_NODE;
}

static inline bool creel__is_named(const xmlNode *node, const char *name)
{
    return creel__is_element(node) && strcmp(creel__name_of(node), name) == 0;
}

/* A name without its prefix. */
static inline const char *creel__local_name(const char *name)
{
    const char *colon = strchr(name, ':');

    return colon ? colon + 1 : name;
}

static inline const char *creel__attr_value(const xmlAttr *attr)
{
    return (const char *)attr->children->content;
}

/* The value of the element's attribute with exactly this name, or NULL. */
static inline const char *creel__attr_of(const xmlNode *element, const char *name)
{
    for (const xmlAttr *attr = element->properties; attr; attr = attr->next)
        if (attr->name[0] == (xmlChar)name[0] && strcmp((const char *)attr->name, name) == 0)
            return creel__attr_value(attr);
    return NULL;
}

/* The next node in document order that is inside `root` but not inside `node`, or NULL. */
static inline const xmlNode *creel__node_after(const xmlNode *node, const xmlNode *root)
{
    while (node != root && !node->next)
        node = node->parent;
    return node == root ? NULL : node->next;
}

/* The next node in document order inside `root`, or NULL. */
static inline const xmlNode *creel__node_next(const xmlNode *node, const xmlNode *root)
{
    return node->children ? node->children : creel__node_after(node, root);
}

/* Whether `word` is one of the words that white space separates in `words`, which may be NULL. */
bool creel__has_word(const char *words, creel__span word, bool ignore_case);
/* Whether the nearest lang attribute names `language` or a dialect of it. */
bool creel__in_language(const xmlNode *node, const char *language);
/* Whether a form control is disabled, by its own attribute or by a group around it. */
bool creel__is_disabled(const xmlNode *element);
/* All the text inside a node as it is, lent or in the document's arena. */
const char *creel__raw_text(const xmlNode *node);
/* Appends `text` with each run of white space as one space, counting one that `out` ends with. */
void creel__add_collapsed(creel__buffer *out, const char *text);

/* Whether the node is an element whose type is that of JSON-LD. */
bool creel__is_linked_data(const xmlNode *node);

#endif

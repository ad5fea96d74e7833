/* selected_content.c: a <selectedcontent> shows a copy of its <select>'s chosen option.
 *
 * A browser copies as each option closes. Only the last copy lasts, so this makes just that one. */
#include "html/parser/builder.h"

void creel__selected_content_note(creel__builder *builder, xmlNode *element)
{
    if (builder->open_counts[TAG_SELECT] != 1 || builder->open_counts[TAG_OPTION] ||
        builder->open_counts[TAG_SELECTEDCONTENT] > 1)
        return;

    size_t i = builder->depth - 1;
    for (; tag_of(builder->open[i]) != TAG_SELECT; i--) {
        if (tag_of(builder->open[i]) == TAG_TEMPLATE)
            return;
    }

    xmlNode *select = builder->open[i];
    if (select->_private || creel__node_attribute(select, "multiple"))
        return;
    select->_private = element;
    builder->selects = creel__arena_extend(builder->arena, builder->selects, builder->select_count,
                                           sizeof *builder->selects);
    builder->selects[builder->select_count++] = select;
}

/* The last option that is marked as selected, else the first that is enabled, else NULL. */
static const xmlNode *chosen_option(const xmlNode *select)
{
    const xmlNode *chosen = NULL, *node = select->children;

    while (node) {
        creel__tag tag = node->type == XML_ELEMENT_NODE ? tag_of(node) : TAG_OTHER;

        if (tag == TAG_OPTION) {
            if (creel__node_attribute(node, "selected") ||
                (!chosen && !creel__node_attribute(node, "disabled")))
                chosen = node;
        } else if (node->children && tag != TAG_SELECT && tag != TAG_TEMPLATE &&
                   tag != TAG_SELECTEDCONTENT) {
            node = node->children;
            continue;
        }
        while (!node->next && node->parent != select)
            node = node->parent;
        node = node->next;
    }
    return chosen;
}

static void copy_children(creel__builder *builder, const xmlNode *from, xmlNode *into)
{
    const xmlNode *node = from->children;

    while (node && builder->copy_budget) {
        xmlNode *copy = creel__build_copy(builder, node);

        creel__node_append(into, copy);
        if (node->children) {
            node = node->children;
            into = copy;
            continue;
        }
        while (!node->next && node->parent != from) {
            node = node->parent;
            into = into->parent;
        }
        node = node->next;
    }
}

void creel__selected_content_fill(creel__builder *builder)
{
    for (size_t i = 0; i < builder->select_count; i++) {
        xmlNode *select = builder->selects[i], *shown = select->_private;
        const xmlNode *option = chosen_option(select);

        select->_private = NULL;
        if (option && builder->copy_budget) {
            shown->children = shown->last = NULL;
            copy_children(builder, option, shown);
        }
    }
}

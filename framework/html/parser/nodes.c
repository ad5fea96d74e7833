/* nodes.c: makes libxml2's nodes in the arena, and puts them in their place.
 *
 * Text that follows text joins it. A text node keeps its length in `psvi`, and in `line` the
 * logarithm of the room that it has once it has grown, so that joining takes linear time. */
#include "html/parser/builder.h"
#include "html/parser/foreign.h"

/* What a copied value costs: it is shared in memory, but not when the tree is written out. */
enum {
    BYTES_PER_BUDGET_UNIT = 128
};

typedef struct place {
    xmlNode *parent, *before;
} place;

typedef struct attribute_nodes {
    xmlAttr attribute;
    xmlNode value;
} attribute_nodes;

static inline void append(xmlNode *parent, xmlNode *node)
{
    xmlNode *last = parent->last;

    node->parent = parent;
    node->prev = last;
    *(last ? &last->next : &parent->children) = node;
    parent->last = node;
}

void creel__node_append(xmlNode *parent, xmlNode *node)
{
    append(parent, node);
}

void creel__node_detach(xmlNode *node)
{
    if (!node->parent)
        return;
    *(node->prev ? &node->prev->next : &node->parent->children) = node->next;
    *(node->next ? &node->next->prev : &node->parent->last) = node->prev;
    node->parent = node->prev = node->next = NULL;
}

const char *creel__node_attribute(const xmlNode *element, const char *name)
{
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        if (strcmp((const char *)attribute->name, name) == 0)
            return (const char *)attribute->children->content;
    }
    return NULL;
}

static place foster_place(const creel__builder *builder, xmlNode *target)
{
    creel__tag tag = tag_of(target);

    if (tag != TAG_TABLE && tag != TAG_TBODY && tag != TAG_TFOOT && tag != TAG_THEAD &&
        tag != TAG_TR)
        return (place){target, NULL};
    for (size_t i = builder->depth; --i > 0;) {
        xmlNode *element = builder->open[i];

        if (tag_of(element) == TAG_TEMPLATE)
            return (place){element, NULL};
        if (tag_of(element) == TAG_TABLE)
            return (place){element->parent, element};
    }
    return (place){builder->open[0], NULL};
}

static inline place place_in(const creel__builder *builder, xmlNode *target)
{
    return builder->foster_parenting ? foster_place(builder, target) : (place){target, NULL};
}

static inline void insert_at(place where, xmlNode *node)
{
    if (!where.before) {
        append(where.parent, node);
        return;
    }
    node->parent = where.parent;
    node->next = where.before;
    node->prev = where.before->prev;
    *(node->prev ? &node->prev->next : &where.parent->children) = node;
    where.before->prev = node;
}

void creel__build_place(creel__builder *builder, xmlNode *target, xmlNode *node)
{
    insert_at(place_in(builder, target), node);
}

static inline xmlNode *new_node(const creel__builder *builder, const xmlNode *blank)
{
    return memcpy(creel__arena_alloc(builder->arena, sizeof *blank), blank, sizeof *blank);
}

static inline void set_text(xmlNode *node, creel__span text)
{
    node->content = (xmlChar *)text.data;
    node->psvi = (void *)(uintptr_t)text.len;
}

static inline creel__span text_of(const xmlNode *node)
{
    return (creel__span){(const char *)node->content, (uintptr_t)node->psvi};
}

static inline xmlAttr *add_attribute(const creel__builder *builder, xmlNode *element, xmlAttr *last,
                                     const char *name, creel__span value)
{
    attribute_nodes *nodes = creel__arena_alloc(builder->arena, sizeof *nodes);
    xmlAttr *attribute = &nodes->attribute;

    *attribute = builder->blank_attribute;
    attribute->name = (const xmlChar *)name;
    attribute->children = attribute->last = &nodes->value;
    attribute->parent = element;
    attribute->prev = last;
    *(last ? &last->next : &element->properties) = attribute;
    nodes->value = builder->blank_text;
    nodes->value.parent = (xmlNode *)attribute;
    set_text(&nodes->value, value);
    return attribute;
}

static inline xmlNode *new_element(const creel__builder *builder, creel__tag tag, const char *name)
{
    xmlNode *element = new_node(builder, &builder->blank_element);

    element->name = (const xmlChar *)name;
    element->line = tag;
    return element;
}

static inline __attribute__((always_inline)) xmlNode *
open_element(creel__builder *builder, const creel__token *token, creel__tag tag)
{
    xmlNode *element = new_element(builder, tag, keep(builder, token->text, 0).data);
    xmlAttr *last = NULL;

    for (size_t i = 0; i < token->attribute_count; i++) {
        const creel__attribute *attribute = &token->attributes[i];

        last = add_attribute(builder, element, last, keep(builder, attribute->name, 0).data,
                             keep(builder, attribute->value, attribute->decoding));
    }
    insert_at(place_in(builder, builder->current), element);
    push(builder, element);
    return element;
}

static void note_stray_control(const creel__builder *builder, const xmlNode *control)
{
    creel__stray_control *stray = creel__arena_alloc(builder->arena, sizeof *stray);

    *stray = (creel__stray_control){builder->document->strays, (const creel_node *)control,
                                    (const creel_node *)builder->form};
    builder->document->strays = stray;
}

xmlNode *creel__build_element(creel__builder *builder, const creel__token *token)
{
    creel__tag tag = token->tag;
    xmlNode *element = open_element(builder, token, tag);

    if (builder->form && !is_open(builder->form) &&
        (tag == TAG_INPUT || tag == TAG_SELECT || tag == TAG_TEXTAREA || tag == TAG_BUTTON))
        note_stray_control(builder, element);
    return element;
}

xmlNode *creel__build_implied(creel__builder *builder, creel__tag tag)
{
    xmlNode *element = new_element(builder, tag, creel__tag_names[tag]);

    creel__build_place(builder, builder->current, element);
    push(builder, element);
    return element;
}

void creel__build_foreign(creel__builder *builder, creel__token *token, creel__namespace space)
{
    creel__tag kind = creel__foreign_kind(builder->arena, space, token);

    creel__foreign_adjust_case(space, token);
    open_element(builder, token, kind)->extra = space;
    if (token->self_closing)
        pop(builder);
}

static bool in_text(creel__builder *builder, creel__token *token)
{
    if (token->kind == TOKEN_TEXT) {
        creel__build_text(builder, token->text);
        return true;
    }
    pop(builder);
    builder->mode = builder->mode_after_text;
    return token->kind != TOKEN_EOF;
}

void creel__build_text_element(creel__builder *builder, const creel__token *token)
{
    creel__build_element(builder, token);
    creel__html_enter(&builder->tokenizer, token->tag);
    builder->mode_after_text = builder->mode;
    builder->mode = in_text;
}

static void join_text(creel__arena *arena, xmlNode *node, creel__span more)
{
    creel__span text = text_of(node);
    size_t len = text.len + more.len;

    if (len >> node->line) {
        node->line = 64 - __builtin_clzll(len);
        text.data = memcpy(creel__arena_alloc(arena, (size_t)1 << node->line), text.data, text.len);
    }
    set_text(node, (creel__span){text.data, len});
    memcpy(node->content + text.len, more.data, more.len + 1);
}

void creel__build_text(creel__builder *builder, creel__span text)
{
    place where = place_in(builder, builder->current);
    xmlNode *previous = where.before ? where.before->prev : where.parent->last;

    if (!text.len)
        return;
    if (previous && previous->type == XML_TEXT_NODE) {
        join_text(builder->arena, previous, text);
        return;
    }

    xmlNode *node = new_node(builder, &builder->blank_text);
    set_text(node, text);
    insert_at(where, node);
}

void creel__build_only_spaces(creel__builder *builder, const creel__token *token)
{
    char *spaces = creel__arena_alloc(builder->arena, token->text.len + 1), *out = spaces;

    for (size_t i = 0; i < token->text.len; i++) {
        if (is_html_space(token->text.data[i]))
            *out++ = token->text.data[i];
    }
    *out = '\0';
    creel__build_text(builder, span_between(spaces, out));
}

void creel__build_comment(creel__builder *builder, const creel__token *token, xmlNode *parent)
{
    xmlNode *node = new_node(builder, &builder->blank_text);

    node->type = XML_COMMENT_NODE;
    node->name = (const xmlChar *)"comment";
    set_text(node, keep(builder, token->text, token->decoding));
    append(parent ? parent : builder->current, node);
}

void creel__build_doctype(creel__builder *builder, const creel__token *token)
{
    xmlDtd *doctype = creel__arena_zalloc(builder->arena, sizeof *doctype);
    xmlDoc *doc = builder->doc;

    doctype->type = XML_DTD_NODE;
    doctype->name = (const xmlChar *)(token->doctype.name ? token->doctype.name : "");
    doctype->ExternalID = (xmlChar *)token->doctype.public_id;
    doctype->SystemID = (xmlChar *)token->doctype.system_id;
    doctype->doc = doc;
    append((xmlNode *)doc, (xmlNode *)doctype);
}

void creel__build_merge_attributes(creel__builder *builder, xmlNode *element,
                                   const creel__token *token)
{
    xmlAttr *last = NULL;
    size_t count = 0;

    for (xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        last = attribute;
        count++;
    }
    for (size_t i = 0; i < token->attribute_count && count < CREEL__HTML_MAX_ATTRIBUTES; i++) {
        const creel__attribute *attribute = &token->attributes[i];
        const char *name = keep(builder, attribute->name, 0).data;

        if (creel__node_attribute(element, name))
            continue;
        last = add_attribute(builder, element, last, name,
                             keep(builder, attribute->value, attribute->decoding));
        count++;
    }
}

xmlNode *creel__build_copy(creel__builder *builder, const xmlNode *node)
{
    size_t cost = 1;
    xmlNode *copy;

    if (node->type == XML_ELEMENT_NODE) {
        xmlAttr *last = NULL;

        copy = new_element(builder, tag_of(node), (const char *)node->name);
        copy->extra = node->extra;
        for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) {
            const char *name = (const char *)attribute->name;
            creel__span value = text_of(attribute->children);

            last = add_attribute(builder, copy, last, name, value);
            cost += 2 + (strlen(name) + value.len) / BYTES_PER_BUDGET_UNIT;
        }
    } else {
        copy = new_node(builder, &builder->blank_text);
        copy->type = node->type;
        copy->name = node->name;
        set_text(copy, text_of(node));
        cost += text_of(node).len / BYTES_PER_BUDGET_UNIT;
    }
    builder->copy_budget -= cost < builder->copy_budget ? cost : builder->copy_budget;
    return copy;
}

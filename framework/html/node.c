/* node.c: a node's name, attributes and text. What needs no change is lent, not copied. */
#include "html/node.h"

#include "base/scope.h"
#include "html/query.h"

#include <creel/select.h>

#include <strings.h>

enum {
    LONGEST_NOTED_TEXT = 200
};

static void clear_notes(void *data)
{
    creel__query_notes *notes = data;

    creel__table_clear(&notes->places, NULL);
    creel__table_clear(&notes->ids, NULL);
    creel__table_clear(&notes->joined_digits, NULL);
    creel__table_clear(&notes->point_numbers, NULL);
}

creel__query_notes *creel__notes_of(creel__document *document)
{
    if (!document->notes) {
        document->notes = creel__arena_zalloc(document->arena, sizeof *document->notes);
        creel__arena_defer(document->arena, clear_notes, document->notes);
    }
    return document->notes;
}

bool creel__has_word(const char *words, creel__span word, bool ignore_case)
{
    if (!words || !word.len)
        return false;
    for (const char *at = words; *at;) {
        const char *start = at;

        while (*at && !creel__ascii_space(*at))
            at++;
        if ((size_t)(at - start) == word.len &&
            (ignore_case ? strncasecmp(start, word.data, word.len)
                         : memcmp(start, word.data, word.len)) == 0)
            return true;
        at += *at != '\0';
    }
    return false;
}

bool creel__in_language(const xmlNode *node, const char *language)
{
    size_t len = strlen(language);

    for (; node; node = node->parent) {
        if (!creel__is_element(node))
            continue;

        const char *tag = creel__attr_of(node, "xml:lang");
        if (tag || (tag = creel__attr_of(node, "lang")))
            return strncasecmp(tag, language, len) == 0 && (!tag[len] || tag[len] == '-');
    }
    return false;
}

static bool is_first_legend(const xmlNode *node)
{
    if (!creel__is_named(node, "legend"))
        return false;
    while ((node = node->prev))
        if (creel__is_named(node, "legend"))
            return false;
    return true;
}

bool creel__is_disabled(const xmlNode *element)
{
    if (creel__attr_of(element, "disabled"))
        return true;
    if (creel__is_named(element, "option"))
        return creel__is_named(element->parent, "optgroup") &&
               creel__attr_of(element->parent, "disabled");
    for (const xmlNode *child = element; child->parent; child = child->parent)
        if (creel__is_named(child->parent, "fieldset") &&
            creel__attr_of(child->parent, "disabled") && !is_first_legend(child))
            return true;
    return false;
}

void creel__add_collapsed(creel__buffer *out, const char *text)
{
    char *to = creel__buffer_reserve(out, strlen(text));

    for (; *text; text++)
        if (!creel__ascii_space(*text))
            *to++ = *text;
        else if (to == out->data || to[-1] != ' ')
            *to++ = ' ';
    out->len = (size_t)(to - out->data);
}

/* The text of a node that has no text nodes inside it, or just one child that is; else NULL. */
static const char *sole_text(const xmlNode *node)
{
    if (node->type == XML_TEXT_NODE || node->type == XML_COMMENT_NODE)
        return (const char *)node->content;
    if (!node->children)
        return "";
    if (node->children->type == XML_TEXT_NODE && !node->children->next)
        return (const char *)node->children->content;
    return NULL;
}

/* `*joins_digits` is set if one text node ends with a digit and the next begins with one. */
static char *joined_text(const xmlNode *root, bool *joins_digits)
{
    size_t len = 0;

    for (const xmlNode *node = root; node; node = creel__node_next(node, root))
        if (node->type == XML_TEXT_NODE)
            len += strlen((const char *)node->content);

    char *text = creel__arena_alloc(creel__document_of((const creel_node *)root)->arena, len + 1);
    char *end = text;

    *end = '\0';
    for (const xmlNode *node = root; node; node = creel__node_next(node, root)) {
        if (node->type != XML_TEXT_NODE)
            continue;
        *joins_digits |=
            end > text && creel__ascii_digit(end[-1]) && creel__ascii_digit((char)*node->content);
        end = stpcpy(end, (const char *)node->content);
    }
    return text;
}

const char *creel__raw_text(const xmlNode *node)
{
    const char *text = sole_text(node);
    bool joins_digits = false;

    return text ? text : joined_text(node, &joins_digits);
}

static bool is_collapsed(const char *text)
{
    for (const char *at = text; *at; at++)
        if (creel__ascii_space(*at) && (*at != ' ' || at == text || !at[1] || at[1] == ' '))
            return false;
    return true;
}

static char *collapse_in_place(char *text)
{
    char *to = text;

    for (const char *at = text; *at; at++)
        if (!creel__ascii_space(*at))
            *to++ = *at;
        else if (to != text && to[-1] != ' ')
            *to++ = ' ';
    to[to != text && to[-1] == ' ' ? -1 : 0] = '\0';
    return text;
}

const char *creel_node_text(const creel_node *node)
{
    const xmlNode *self = creel__xml_node(node);

    if (!self)
        return NULL;

    const char *text = sole_text(self);
    if (text && (!creel__is_element(self) || is_collapsed(text)))
        return text;

    bool joins_digits = false;

    text = collapse_in_place(joined_text(self, &joins_digits));
    if (joins_digits && strlen(text) <= LONGEST_NOTED_TEXT) {
        creel__table *noted = &creel__notes_of(creel__document_of(node))->joined_digits;

        creel__table_put(noted, &text, sizeof text)->value = (void *)node;
        creel__table_put(noted, text, strlen(text))->value = (void *)node;
    }
    return text;
}

const creel_node *creel__node_that_joined(const creel_node *tree, const char *text, bool *is_copy)
{
    const creel__query_notes *notes = tree ? creel__document_of(tree)->notes : NULL;

    if (!notes || !notes->joined_digits.count)
        return NULL;

    const creel_node *node = creel__table_get(&notes->joined_digits, &text, sizeof text);

    *is_copy = !node;
    return node ? node : creel__table_get(&notes->joined_digits, text, strlen(text));
}

const char **creel__node_texts(creel_node *const *nodes)
{
    static const char *none[1];
    size_t count = 0;

    while (nodes[count])
        count++;
    if (!count)
        return none;

    const char **texts =
        creel__arena_alloc(creel__document_of(nodes[0])->arena, (count + 1) * sizeof *texts);
    for (size_t i = 0; i <= count; i++)
        texts[i] = creel_node_text(nodes[i]);
    return texts;
}

const char *creel_node_name(const creel_node *node)
{
    const xmlNode *self = creel__xml_node(node);

    if (!self || !(creel__is_element(self) || self->type == XML_ATTRIBUTE_NODE))
        return NULL;
    return creel__name_of(self);
}

const char *creel_node_attr(const creel_node *node, const char *name)
{
    const xmlNode *self = creel__xml_node(node);

    if (!self || !name || !creel__is_element(self))
        return NULL;
    if (!creel__document_of(node)->is_html)
        return creel__attr_of(self, name);
    for (const xmlAttr *attr = self->properties; attr; attr = attr->next)
        if (strcasecmp((const char *)attr->name, name) == 0)
            return creel__attr_value(attr);
    return NULL;
}

creel_node *creel_node_parent(const creel_node *node)
{
    return node ? (creel_node *)creel__xml_node(node)->parent : NULL;
}

/* A tree may borrow from its text, which the caller is free to change afterwards. */
static creel__span own_utf8(creel__arena *arena, const char *text)
{
    size_t len = strlen(text);
    creel__span copy = {creel__arena_copy(arena, text, len), len};

    return creel__page_decode(arena, copy, NULL, "UTF-8", NULL).text;
}

creel_node *creel_html_parse(const char *html)
{
    creel__arena *arena = creel__scope_arena();

    return html ? creel__html_parse(arena, own_utf8(arena, html)) : NULL;
}

creel_node *creel_xml_parse(const char *xml)
{
    creel__arena *arena = creel__scope_arena();

    return xml ? creel__xml_parse(arena, own_utf8(arena, xml)) : NULL;
}

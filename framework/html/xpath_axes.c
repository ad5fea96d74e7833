/* xpath_axes.c: the four sideways axes, taken from many nodes at once.
 *
 * libxml2 walks such an axis from each node and searches the result for each node that it meets,
 * which takes cubic time on a list. Where positions play no part, "X/following::a" is rewritten as
 * "creel-following(X)/self::a", and that function visits each node once. */
#include "html/xpath.h"

#include <libxml/xpathInternals.h>

#define ALIAS_PREFIX "creel-"

typedef struct walk {
    bool forward, whole_subtrees;
    creel__table seen;
    xmlNodeSet *found;
} walk;

static bool add_new(walk *self, const xmlNode *node)
{
    creel__table_entry *entry = creel__table_put(&self->seen, &node, sizeof node);

    if (entry->value)
        return false;
    entry->value = self;
    xmlXPathNodeSetAddUnique(self->found, (xmlNode *)node);
    return true;
}

/* A sibling that was seen has had all those beyond it added, and so has a subtree all in it. */
static void add_siblings(walk *self, const xmlNode *from)
{
    while ((from = self->forward ? from->next : from->prev) && add_new(self, from)) {
        const xmlNode *node = self->whole_subtrees ? creel__node_next(from, from) : NULL;

        while (node)
            node =
                add_new(self, node) ? creel__node_next(node, from) : creel__node_after(node, from);
    }
}

static void take_axis(xmlXPathParserContext *parser, walk self)
{
    xmlNodeSet *starts = xmlXPathPopNodeSet(parser);

    self.found = xmlXPathNodeSetCreate(NULL);
    for (int i = 0; i < xmlXPathNodeSetGetLength(starts); i++) {
        const xmlNode *node = starts->nodeTab[i];

        if (node->type == XML_NAMESPACE_DECL)
            continue;
        for (; node; node = self.whole_subtrees ? node->parent : NULL)
            if (node->type != XML_ATTRIBUTE_NODE)
                add_siblings(&self, node);
    }
    creel__table_clear(&self.seen, NULL);
    xmlXPathFreeNodeSet(starts);
    valuePush(parser, xmlXPathWrapNodeSet(self.found));
}

static void following(xmlXPathParserContext *parser, int count)
{
    take_axis(parser, (walk){.forward = true, .whole_subtrees = true});
}

static void following_sibling(xmlXPathParserContext *parser, int count)
{
    take_axis(parser, (walk){.forward = true});
}

static void preceding(xmlXPathParserContext *parser, int count)
{
    take_axis(parser, (walk){.whole_subtrees = true});
}

static void preceding_sibling(xmlXPathParserContext *parser, int count)
{
    take_axis(parser, (walk){.forward = false});
}

void creel__xpath_register_axes(xmlXPathContext *context)
{
    xmlXPathRegisterFunc(context, BAD_CAST ALIAS_PREFIX "following", following);
    xmlXPathRegisterFunc(context, BAD_CAST ALIAS_PREFIX "following-sibling", following_sibling);
    xmlXPathRegisterFunc(context, BAD_CAST ALIAS_PREFIX "preceding", preceding);
    xmlXPathRegisterFunc(context, BAD_CAST ALIAS_PREFIX "preceding-sibling", preceding_sibling);
}

/* A name, a quoted string, a whole predicate, or else one byte. */
static creel__span token_at(const char *at)
{
    const char *end = at;

    if (creel__xpath_starts_name(*at))
        return (creel__span){at, (size_t)(creel__xpath_skip_name(at) - at)};
    for (int depth = 0; *end && (end == at || depth); end = creel__xpath_skip_token(end))
        depth += (*end == '[') - (*end == ']');
    return (creel__span){at, (size_t)(end - at)};
}

static creel__span token_after(creel__span token)
{
    return token_at(creel__xpath_skip_blanks(token.data + token.len));
}

/* False only if the predicate surely is no number, and asks for no position. */
static bool may_use_position(creel__span predicate)
{
    bool may_be_number = false, compares = false;
    int depth = 0;

    for (creel__span token = token_after((creel__span){predicate.data, 1});
         token.len && *token.data != ']'; token = token_after(token)) {
        bool is_call = *token_after(token).data == '(';

        if (is_call && creel__has_word("position last", token, false))
            return true;
        depth += (*token.data == '(') - (*token.data == ')');
        compares = compares || (depth == 0 && strchr("=<>", *token.data));
        may_be_number = may_be_number || strchr("0123456789$+-*", *token.data) ||
                        creel__has_word("div mod", token, false) ||
                        (is_call && creel__has_word("count sum number string-length floor ceiling "
                                                    "round",
                                                    token, false));
    }
    return may_be_number && !compares;
}

/* Whether the step that begins with `axis` goes sideways, and treats all that it meets alike. */
static bool can_be_merged(creel__span axis)
{
    creel__span token = token_after(axis);

    if (!creel__has_word("following following-sibling preceding preceding-sibling", axis, false) ||
        strncmp(token.data, "::", 2) != 0)
        return false;
    token = token_after(token_after((creel__span){token.data, 2})); /* past the node test's name */
    if (*token.data == '(') {
        while (token.len && *token.data != ')')
            token = token_after(token);
        token = token_after(token);
    }
    for (; *token.data == '['; token = token_after(token))
        if (may_use_position(token))
            return false;
    return true;
}

/* `out` ends with a path and its slash. False if that is the root or the context node alone. */
static bool wrap_path(creel__arena *arena, creel__buffer *out, size_t path_start, creel__span axis)
{
    creel__span path = creel__ascii_trim(
        (creel__span){creel__buffer_text(out) + path_start, out->len - path_start});

    if (path.len < 2 || path.data[path.len - 1] != '/' || creel__ascii_equals(path, "./"))
        return false;

    const char *copy = creel__arena_copy(arena, path.data, path.len - 1);

    out->len = path_start;
    creel__buffer_printf(out, " " ALIAS_PREFIX "%.*s(%s%s)/self", (int)axis.len, axis.data, copy,
                         copy[path.len - 2] == '/' ? "/." : "");
    return true;
}

/* Copies up to the end or an unmatched ")", and returns that place. NULL if it cannot tell the
 * tokens apart. Predicates are left alone: there libxml2 stops at the first node that it finds. */
static const char *rewrite(creel__arena *arena, creel__buffer *out, const char *at)
{
    size_t path_start = out->len;
    bool after_operand = false;

    while (at && *at && *at != ')') {
        creel__span token = token_at(at);
        bool is_name = creel__xpath_starts_name(*at);
        bool is_operator = strchr("|,=<>!+-", *at) || (after_operand && (is_name || *at == '*'));

        if (is_name && is_operator && !creel__has_word("and or div mod", token, false))
            return NULL;
        if (!is_name || !can_be_merged(token) || !wrap_path(arena, out, path_start, token))
            creel__buffer_add(out, token.data, token.len);
        if (is_operator)
            path_start = out->len;
        if (!creel__ascii_space(*at))
            after_operand = !is_operator && !strchr("/@:$", *at);
        at += token.len;
        if (*token.data == '(' && (at = rewrite(arena, out, at)) && *at)
            creel__buffer_add_char(out, *at++);
    }
    return at;
}

const char *creel__xpath_merge_axes(creel__arena *arena, const char *text)
{
    creel__buffer out = {0};
    const char *end = rewrite(arena, &out, text), *rewritten = creel__buffer_move(&out, arena);

    return end && !*end ? rewritten : text;
}

/* css.c: CSS queries, as one walk in document order that ends as soon as it has enough. */
#include "html/css.h"

#include <creel/select.h>

enum {
    FIRST_MOVES = 1024,
    MOVES_PER_CANDIDATE = 32
};

typedef struct search {
    creel__css_matcher matcher;
    const creel__css_selector *selectors;
    bool wants_text, wants_attributes;
    uint32_t initials; /* a bit for each letter that a selected element's name can begin with */
    size_t siblings_passed; /* since the queried node */
    bool first_only;
    creel_node *first, **all;
    size_t count;
} search;

static void append(search *s, const void *node)
{
    s->all = creel__arena_extend(s->matcher.document->arena, s->all, s->count, sizeof *s->all);
    s->all[s->count++] = (creel_node *)node;
}

/* Like walk, it returns whether the search is over. */
static bool take(search *s, const void *node)
{
    if (!s->first)
        s->first = (creel_node *)node;
    if (!s->first_only)
        append(s, node);
    return s->first_only;
}

static bool is_selected(search *s, const xmlNode *element, creel__css_yield yields,
                        const xmlAttr *attr)
{
    for (const creel__css_selector *one = s->selectors; one; one = one->next) {
        if (one->yields != yields || !creel__css_may_match(&one->first->tag, element->name) ||
            one->sibling_reach < s->siblings_passed)
            continue;
        if (attr && !(creel__css_may_match(&one->attribute, attr->name) &&
                      creel__css_name_matches(&one->attribute, (const char *)attr->name,
                                              s->matcher.document->is_html)))
            continue;
        s->matcher.moves_before_memo += MOVES_PER_CANDIDATE;
        if (creel__css_matches(&s->matcher, one->first, element))
            return true;
    }
    return false;
}

static inline bool has_initial(uint32_t initials, const xmlNode *element)
{
    return initials >> (element->name[0] % 32) & 1;
}

static bool visit_element(search *s, const xmlNode *element)
{
    if (is_selected(s, element, CREEL__CSS_YIELDS_ELEMENT, NULL) && take(s, element))
        return true;
    for (const xmlAttr *attr = s->wants_attributes ? element->properties : NULL; attr;
         attr = attr->next)
        if (is_selected(s, element, CREEL__CSS_YIELDS_ATTRIBUTE, attr) && take(s, attr))
            return true;
    return false;
}

static bool walk(search *s, const xmlNode *root)
{
    const uint32_t initials = s->initials;
    const bool wants_text = s->wants_text;

    for (const xmlNode *node = root; node; node = creel__node_next(node, root)) {
        if (creel__is_element(node)) {
            if (has_initial(initials, node) && visit_element(s, node))
                return true;
        } else if (wants_text && node->type == XML_TEXT_NODE &&
                   has_initial(initials, node->parent) &&
                   is_selected(s, node->parent, CREEL__CSS_YIELDS_TEXT, NULL) && take(s, node)) {
            return true;
        }
    }
    return false;
}

static void run(search *s, const creel_node *node, const char *selector)
{
    const xmlNode *root = creel__xml_node(node);
    size_t reach = 0;

    s->selectors = creel__query_require(&creel__css_language, selector);
    if (!s->selectors || !root)
        return;
    for (const creel__css_selector *one = s->selectors; one; one = one->next) {
        s->wants_text |= one->yields == CREEL__CSS_YIELDS_TEXT;
        s->wants_attributes |= one->yields == CREEL__CSS_YIELDS_ATTRIBUTE;
        s->initials |= one->first->tag.initial ? 1u << one->first->tag.initial % 32 : UINT32_MAX;
        reach = one->sibling_reach > reach ? one->sibling_reach : reach;
    }
    s->matcher.document = creel__document_of(node);
    s->matcher.scope = root;
    s->matcher.moves_before_memo = FIRST_MOVES;

    if (creel__is_element(root) || root == (const xmlNode *)root->doc) {
        while (root && !walk(s, root) && s->siblings_passed++ < reach)
            do
                root = root->next;
            while (root && !creel__is_element(root));
    }
    creel__css_matcher_clear(&s->matcher);
    creel__query_report(selector, s->first != NULL);
}

creel_node **creel_css(const creel_node *node, const char *selector)
{
    static creel_node *none[1];
    search s = {0};

    run(&s, node, selector);
    if (!s.count)
        return none;
    append(&s, NULL);
    return s.all;
}

creel_node *creel_css_first(const creel_node *node, const char *selector)
{
    search s = {.first_only = true};

    run(&s, node, selector);
    return s.first;
}

const char *creel_css_text(const creel_node *node, const char *selector)
{
    return creel_node_text(creel_css_first(node, selector));
}

const char **creel_css_texts(const creel_node *node, const char *selector)
{
    return creel__node_texts(creel_css(node, selector));
}

const char *creel__css_check(creel__arena *arena, const char *selector)
{
    const char *error;

    creel__query_compile(&creel__css_language, selector, arena, &error);
    return error;
}

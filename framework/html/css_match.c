/* css_match.c: whether an element matches a selector, by looking at its relatives.
 *
 * Looking afresh each time is quickest on ordinary pages, but quadratic in a long list ("h2 ~ p")
 * and exponential in a deep one. So a query spends credit as it moves between nodes, and once that
 * runs out it remembers each answer, which keeps it linear in the size of the tree. */
#include "html/css.h"

enum {
    FEW_SIBLINGS = 32 /* counting that many is quicker than looking a place up */
};

/* Kept as a table's values, where NULL is UNKNOWN. */
enum {
    UNKNOWN,
    NO,
    YES
};

typedef struct question {
    const void *about; /* a step or a test */
    const xmlNode *node;
} question;

static uintptr_t memo_get(creel__css_matcher *matcher, const void *about, const xmlNode *node)
{
    if (!matcher->is_memoizing) {
        matcher->is_memoizing = --matcher->moves_before_memo < 0;
        return UNKNOWN;
    }
    return (uintptr_t)creel__table_get(&matcher->answers, &(question){about, node},
                                       sizeof(question));
}

static void memo_put(creel__css_matcher *matcher, const void *about, const xmlNode *node,
                     uintptr_t answer)
{
    creel__table_put(&matcher->answers, &(question){about, node}, sizeof(question))->value =
        (void *)answer;
}

static bool remember(creel__css_matcher *matcher, const void *about, const xmlNode *node, bool yes)
{
    if (matcher->is_memoizing)
        memo_put(matcher, about, node, yes ? YES : NO);
    return yes;
}

static const xmlNode *sibling_of(const xmlNode *node, bool forwards)
{
    do
        node = forwards ? node->next : node->prev;
    while (node && !creel__is_element(node));
    return node;
}

/* One move along an axis that does not branch. */
static const xmlNode *neighbour(const creel__css_matcher *matcher, const creel__css_step *step,
                                const xmlNode *node)
{
    if (step->stays_in_scope && node == matcher->scope)
        return NULL;
    switch (step->axis) {
    case CREEL__CSS_PREVIOUS:
    case CREEL__CSS_EARLIER:
        return sibling_of(node, false);
    case CREEL__CSS_NEXT:
    case CREEL__CSS_LATER:
        return sibling_of(node, true);
    default:
        if (step->stays_in_scope && node->parent == matcher->scope->parent)
            return NULL;
        return creel__is_element(node->parent) ? node->parent : NULL;
    }
}

/* Ancestors, or siblings on one side. The answer for a node is also that for all that it passed. */
static bool found_in_line(creel__css_matcher *matcher, const creel__css_step *step,
                          const xmlNode *start)
{
    const xmlNode *node = start;
    uintptr_t answer;

    while ((answer = memo_get(matcher, step, node)) == UNKNOWN) {
        node = neighbour(matcher, step, node);
        if (!node || creel__css_matches(matcher, step->next, node)) {
            answer = node ? YES : NO;
            break;
        }
    }
    for (; matcher->is_memoizing && start != node; start = neighbour(matcher, step, start))
        memo_put(matcher, step, start, answer);
    return answer == YES;
}

static bool found_among_children(creel__css_matcher *matcher, const creel__css_step *step,
                                 const xmlNode *parent)
{
    uintptr_t answer = memo_get(matcher, step, parent);
    const xmlNode *child = parent->children;

    if (answer != UNKNOWN)
        return answer == YES;
    for (; child; child = child->next, matcher->moves_before_memo--)
        if (creel__is_element(child) && creel__css_matches(matcher, step->next, child))
            break;
    return remember(matcher, step, parent, child != NULL);
}

static bool found_among_descendants(creel__css_matcher *matcher, const creel__css_step *step,
                                    const xmlNode *root)
{
    for (const xmlNode *node = root;;) {
        uintptr_t answer = NO;

        if (creel__is_element(node)) {
            if (node != root && creel__css_matches(matcher, step->next, node))
                answer = YES;
            else if (node->children)
                answer = memo_get(matcher, step, node);
        }
        if (answer == YES) {
            for (; node != root; node = node->parent)
                remember(matcher, step, node->parent, true);
            return true;
        }
        if (answer == UNKNOWN) {
            node = node->children;
            continue;
        }
        for (; node != root && !node->next; node = node->parent)
            remember(matcher, step, node->parent, false);
        if (node == root)
            return false;
        node = node->next;
    }
}

static bool matches_any(creel__css_matcher *matcher, const creel__css_selector *selector,
                        const xmlNode *element)
{
    for (; selector; selector = selector->next)
        if (creel__css_matches(matcher, selector->first, element))
            return true;
    return false;
}

static bool contains(creel__css_matcher *matcher, const creel__css_test *test, const xmlNode *root)
{
    uintptr_t answer = memo_get(matcher, test, root);

    if (answer != UNKNOWN)
        return answer == YES;
    /* What a parent lacks, its children lack too. */
    if (memo_get(matcher, test, root->parent) == NO)
        return remember(matcher, test, root, false);

    matcher->text.len = 0;
    for (const xmlNode *node = root; node;
         node = creel__node_next(node, root), matcher->moves_before_memo--)
        if (node->type == XML_TEXT_NODE)
            creel__add_collapsed(&matcher->text, (const char *)node->content);
    matcher->moves_before_memo -= (int64_t)(matcher->text.len / 16);
    matcher->is_memoizing |= matcher->moves_before_memo < 0;
    return remember(matcher, test, root,
                    strstr(creel__buffer_text(&matcher->text), test->value.data) != NULL);
}

/* Counted from 1, indexed by [of_type][from_end]. */
typedef struct place {
    uint32_t number[2][2];
} place;

/* Numbers all of a parent's children at once, for this query and every later one. */
static void note_places(creel__document *document, const xmlNode *parent, bool from_end)
{
    creel__table *places = &creel__notes_of(document)->places;
    creel__table counts = {0};
    uint32_t count = 0;

    for (const xmlNode *child = from_end ? parent->last : parent->children; child;
         child = from_end ? child->prev : child->next) {
        if (!creel__is_element(child))
            continue;

        const char *name = creel__name_of(child);
        creel__table_entry *of_type = creel__table_put(&counts, name, strlen(name));
        creel__table_entry *entry = creel__table_put(places, &child, sizeof child);
        place *noted = entry->value;

        if (!noted)
            entry->value = noted = creel__arena_alloc(document->arena, sizeof *noted);
        of_type->value = (void *)((uintptr_t)of_type->value + 1);
        noted->number[false][from_end] = ++count;
        noted->number[true][from_end] = (uint32_t)(uintptr_t)of_type->value;
    }
    creel__table_clear(&counts, NULL);
}

/* The element's place among its siblings; counting may stop once that is past `enough`. */
static int64_t place_of(creel__css_matcher *matcher, const xmlNode *element, bool of_type,
                        bool from_end, int64_t enough)
{
    const xmlNode *sibling = element;
    int64_t number = 1;

    for (int passed = 0; passed < FEW_SIBLINGS; passed++) {
        if (number > enough || !(sibling = sibling_of(sibling, from_end)))
            return number;
        number += !of_type || creel__is_named(sibling, creel__name_of(element));
    }

    const creel__table *places = &creel__notes_of(matcher->document)->places;
    const place *noted;
    while (!(noted = creel__table_get(places, &element, sizeof element))) {
        note_places(matcher->document, element->parent, false);
        note_places(matcher->document, element->parent, true);
    }
    return noted->number[of_type][from_end];
}

/* For "An+B of S": how many of the element and its siblings on one side match S. What is stored
 * is one more than that, since 0 is UNKNOWN. */
static int64_t count_matching(creel__css_matcher *matcher, const creel__css_test *test,
                              const xmlNode *element)
{
    const xmlNode *node = element;
    uintptr_t known = UNKNOWN, count = 0;

    matcher->is_memoizing = true;
    for (; node && !(known = memo_get(matcher, test, node));
         node = sibling_of(node, test->from_end)) {
        bool counts = matches_any(matcher, test->selectors, node);

        count += remember(matcher, test->selectors, node, counts);
    }
    count += known ? known - 1 : 0;
    for (uintptr_t left = count; element != node; element = sibling_of(element, test->from_end)) {
        memo_put(matcher, test, element, left + 1);
        left -= memo_get(matcher, test->selectors, element) == YES;
    }
    return (int64_t)count;
}

static bool is_nth(creel__css_matcher *matcher, const creel__css_test *test, const xmlNode *element)
{
    int64_t number;

    if (test->selectors) {
        number = count_matching(matcher, test, element);
        if (memo_get(matcher, test->selectors, element) != YES)
            return false;
    } else {
        number = place_of(matcher, element, test->of_type, test->from_end,
                          test->stride > 0 ? INT64_MAX : test->offset);
    }
    number -= test->offset;
    return test->stride ? number % test->stride == 0 && number / test->stride >= 0 : number == 0;
}

static bool passes(creel__css_matcher *matcher, const creel__css_test *test, const xmlNode *element)
{
    uintptr_t answer;

    switch (test->kind) {
    case CREEL__CSS_NTH:
        return is_nth(matcher, test, element);
    case CREEL__CSS_ONLY:
        return place_of(matcher, element, test->of_type, false, 1) == 1 &&
               place_of(matcher, element, test->of_type, true, 1) == 1;
    case CREEL__CSS_CONTAINS:
        return contains(matcher, test, element);
    case CREEL__CSS_IS:
    case CREEL__CSS_NOT:
        if ((answer = memo_get(matcher, test, element)) != UNKNOWN)
            return answer == YES;
        return remember(matcher, test, element,
                        matches_any(matcher, test->selectors, element) ==
                            (test->kind == CREEL__CSS_IS));
    default:
        return creel__css_passes_plain(matcher, test, element);
    }
}

bool creel__css_matches(creel__css_matcher *matcher, const creel__css_step *step,
                        const xmlNode *element)
{
    while (element) {
        if (!creel__css_may_match(&step->tag, element->name) ||
            !creel__css_name_matches(&step->tag, creel__name_of(element),
                                     matcher->document->is_html))
            return false;
        for (const creel__css_test *test = step->tests; test; test = test->next)
            if (!passes(matcher, test, element))
                return false;
        if (!step->next)
            return true;

        switch (step->axis) {
        case CREEL__CSS_SELF_OR_ANCESTOR:
            return creel__css_matches(matcher, step->next, element) ||
                   found_in_line(matcher, step, element);
        case CREEL__CSS_ANCESTOR:
        case CREEL__CSS_EARLIER:
        case CREEL__CSS_LATER:
            return found_in_line(matcher, step, element);
        case CREEL__CSS_CHILD:
            return found_among_children(matcher, step, element);
        case CREEL__CSS_DESCENDANT:
            return found_among_descendants(matcher, step, element);
        default:
            element = neighbour(matcher, step, element);
            step = step->next;
        }
    }
    return false;
}

void creel__css_matcher_clear(creel__css_matcher *matcher)
{
    if (matcher->answers.buckets)
        creel__table_clear(&matcher->answers, NULL);
    if (matcher->text.data)
        creel__buffer_free(&matcher->text);
}

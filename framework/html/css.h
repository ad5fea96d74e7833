/* css.h: a compiled CSS selector.
 *
 * A selector is a chain of steps. Matching starts at the first step, on the element in hand, and
 * each step says where to look for the next. So "ul > li" is li, then ul on the parent, while the
 * argument of :has() runs the other way: the element itself, then its children or siblings. */
#ifndef CREEL_HTML_CSS_H
#define CREEL_HTML_CSS_H

#include "html/node.h"
#include "html/query.h"

typedef enum creel__css_axis {
    CREEL__CSS_PARENT,
    CREEL__CSS_ANCESTOR,
    CREEL__CSS_SELF_OR_ANCESTOR,
    CREEL__CSS_PREVIOUS,
    CREEL__CSS_EARLIER,
    CREEL__CSS_CHILD,
    CREEL__CSS_DESCENDANT,
    CREEL__CSS_NEXT,
    CREEL__CSS_LATER
} creel__css_axis;

typedef enum creel__css_kind {
    CREEL__CSS_ID,
    CREEL__CSS_CLASS,
    CREEL__CSS_ATTRIBUTE,
    CREEL__CSS_NTH,
    CREEL__CSS_ONLY,
    CREEL__CSS_IS, /* also :has(), whose selectors run forwards */
    CREEL__CSS_NOT,
    CREEL__CSS_CONTAINS,
    CREEL__CSS_LANG,
    CREEL__CSS_ROOT,
    CREEL__CSS_SCOPE,
    CREEL__CSS_EMPTY,
    CREEL__CSS_LINK,
    CREEL__CSS_CHECKED,
    CREEL__CSS_DISABLED,
    CREEL__CSS_ENABLED,
    CREEL__CSS_REQUIRED,
    CREEL__CSS_OPTIONAL,
    CREEL__CSS_NEVER /* states that only a user brings about, such as :hover */
} creel__css_kind;

typedef struct creel__css_name {
    const char *exact; /* with its prefix, as in "media:title"; NULL for any name */
    size_t len;
    unsigned char initial; /* its first byte with the case bit set; 0 if any will do */
    bool any_prefix;
    bool any_local; /* `exact` is then a prefix and a colon */
} creel__css_name;

typedef struct creel__css_selector creel__css_selector;

typedef struct creel__css_test {
    struct creel__css_test *next;
    creel__css_kind kind;
    creel__css_name attribute;
    char comparison; /* what stands before "=", "=" itself, or 0 if the attribute need only exist */
    bool ignore_case;
    bool ignore_case_in_html;
    creel__span value;      /* a NUL follows it */
    int64_t stride, offset; /* the A and B of An+B */
    bool from_end, of_type;
    const creel__css_selector *selectors; /* for An+B, the siblings that count, or NULL for all */
} creel__css_test;

typedef struct creel__css_step {
    creel__css_name tag;
    creel__css_test *tests;
    struct creel__css_step *next;
    creel__css_axis axis; /* from this step's element to the next's */
    bool stays_in_scope;  /* the next must lie within the node that was queried */
} creel__css_step;

typedef enum creel__css_yield {
    CREEL__CSS_YIELDS_ELEMENT,
    CREEL__CSS_YIELDS_TEXT,
    CREEL__CSS_YIELDS_ATTRIBUTE
} creel__css_yield;

/* One of a list that commas separate. */
struct creel__css_selector {
    const creel__css_selector *next;
    const creel__css_step *first;
    creel__css_yield yields;
    creel__css_name attribute;
    size_t
        sibling_reach; /* how many siblings after the queried node it can match, as "+ dd" does */
};

/* Compiles to a creel__css_selector. */
extern const creel__query_language creel__css_language;

/* The state of one query. Zero it, and set the first two fields. */
typedef struct creel__css_matcher {
    creel__document *document;
    const xmlNode *scope;
    /* Moves between nodes left before answers are remembered; the walk adds to it as it goes. */
    int64_t moves_before_memo;
    bool is_memoizing;
    creel__table answers;
    creel__buffer text;
} creel__css_matcher;

/* A quick look at the first letter, which turns most elements away. */
static inline bool creel__css_may_match(const creel__css_name *wanted, const xmlChar *name)
{
    return !wanted->initial || wanted->initial == (name[0] | 0x20);
}

bool creel__css_matches(creel__css_matcher *matcher, const creel__css_step *step,
                        const xmlNode *element);
void creel__css_matcher_clear(creel__css_matcher *matcher);
bool creel__css_name_matches(const creel__css_name *wanted, const char *name, bool is_html);
/* The tests that look at one element's attributes and state. */
bool creel__css_passes_plain(const creel__css_matcher *matcher, const creel__css_test *test,
                             const xmlNode *element);

#endif

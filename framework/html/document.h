/* document.h: markup in; a tree or a list of links out.
 *
 * A creel_node is an xmlNode (or an xmlAttr, or the xmlDoc). HTML trees are built by hand in an
 * arena, and libxml2 never frees or edits them. A document's `_private` is its creel__document. */
#ifndef CREEL_HTML_DOCUMENT_H
#define CREEL_HTML_DOCUMENT_H

#include "base/buffer.h"
#include "base/headroom.h"

/* A control that belongs to a form without being inside it, as in <table><form><tr><td><input>. */
typedef struct creel__stray_control {
    const struct creel__stray_control *next;
    const creel_node *control, *form;
} creel__stray_control;

typedef struct creel__document {
    creel__arena *arena; /* holds the tree, and what queries on it return */
    bool is_html;
    bool quirks;
    bool has_order_index;             /* xmlXPathOrderDocElems has run */
    const char *base_href;            /* of the first <base href>, or NULL */
    struct creel__query_notes *notes; /* made by the first query that needs them */
    const creel__stray_control *strays;
    const struct creel__shared_work *shared_work; /* see extract/page.h */
} creel__document;

/* In an HTML tree `ns` is always NULL, and an element's namespace is its xmlNode's `extra`. Names,
 * text and attribute values end with a NUL and hold none. HTML names are lower case, foreign ones
 * have the standard's case, and a prefix stays in the name ("xlink:href"). An attribute always has
 * exactly one text child, empty or not. No two text nodes are neighbours. A template's contents are
 * its children. The doctype is an xmlDtd among the document's children. An element's `line` is its
 * creel__tag, and its `psvi` and `_private` belong to the parser. */
typedef enum creel__namespace {
    CREEL__HTML,
    CREEL__SVG,
    CREEL__MATHML
} creel__namespace;

enum {
    CREEL__MAX_TREE_MB = 512
};

/* False, having failed the running callback, when the tree has outgrown its limit. `start` is the
 * arena's size before the tree. */
static inline bool creel__tree_may_grow(creel__arena *arena, size_t start)
{
    if (arena->bytes - start <= (size_t)CREEL__MAX_TREE_MB << 20)
        return creel__arena_may_grow(arena, "its tree");
    creel__scope_fail(CREEL_TOO_LARGE, "the page's tree is larger than %d MB", CREEL__MAX_TREE_MB);
    return false;
}

/* `text` is valid UTF-8, need not end with a NUL, and outlives the tree. Gives the document node.
 */
creel_node *creel__html_parse(creel__arena *arena, creel__span text);
/* Text that the HTML parser reads as an XML parser would read `text`. It may be `text` itself. */
creel__span creel__xhtml_as_html(creel__arena *arena, creel__span text);
/* Lenient, and reads no external entity. NULL when no element can be made out. */
creel_node *creel__xml_parse(creel__arena *arena, creel__span text);
creel__document *creel__document_of(const creel_node *node);

/* Bits. A new kind takes one, and rows in scan.c. */
typedef enum creel__link_kind {
    CREEL__ANCHOR_LINK = 1,
    CREEL__FRAME_LINK = 2
} creel__link_kind;

typedef struct creel__scanned_link {
    creel__span href; /* character references decoded; not resolved */
    const char *text; /* the anchor's text, white space collapsed; NULL unless asked for */
    bool nofollow;
    creel__link_kind kind;
} creel__scanned_link;

typedef struct creel__link_scan {
    creel__scanned_link *links; /* in source order */
    size_t count;
    const char *base_href; /* or NULL */
    const char *title;     /* white space collapsed, or NULL */
    /* The rest is of no use: a character was broken, or the whole page is quicker to convert. */
    bool needs_text;
} creel__link_scan;

/* Finds what the tree would hold, without building it. `kinds` has the bits of the wanted links.
 * What is found is converted from `charset`, which keeps ASCII; for NULL it is left as it is. */
void creel__html_scan_for(creel__arena *arena, creel__span page, const char *charset,
                          unsigned kinds, bool with_anchor_text, creel__link_scan *scan);

static inline void creel__html_scan(creel__arena *arena, creel__span text, bool with_anchor_text,
                                    creel__link_scan *scan)
{
    creel__html_scan_for(arena, text, NULL, CREEL__ANCHOR_LINK, with_anchor_text, scan);
}

/* False if the page, in any charset that keeps ASCII, has no <meta http-equiv="refresh">. */
bool creel__html_may_refresh(creel__span page);

/* The charset that undecoded markup declares in a <meta> or an XML declaration, or NULL. */
const char *creel__html_declared_charset(creel__span bytes);
/* A page's charset: `forced`, else by its byte order mark, else `content_type`, else its own
 * declaration, else `fallback`, else UTF-8. The three may be NULL. */
const char *creel__page_charset(creel__span bytes, const char *content_type, const char *forced,
                                const char *fallback);
/* A page's text, in that charset. */
typedef struct creel__page_text {
    creel__span text;
    const char *charset;
    bool damaged;
} creel__page_text;
creel__page_text creel__page_decode(creel__arena *arena, creel__span bytes,
                                    const char *content_type, const char *forced,
                                    const char *fallback);

#endif

/* readable.c: the text that a reader sees, laid out by the elements' default styles alone. */
#include "extract/display.h"

#include <creel/select.h>

#include <stdlib.h>

typedef enum role {
    INLINE,
    UNSEEN,
    BLOCK,
    PREFORMATTED,
    CELL
} role;

/* In rising strength: the strongest gap between two pieces of text is the one that is written. */
typedef enum gap {
    NO_GAP,
    SPACE,
    TAB,
    NEW_LINE
} gap;

typedef struct layout {
    creel__buffer out;
    gap pending;
    unsigned preformatted_depth;
    bool is_html;
} layout;

typedef struct styled_name {
    const char *name;
    role role;
} styled_name;

/* Sorted by name. */
static const styled_name styles[] = {
    {"address", BLOCK},
    {"article", BLOCK},
    {"aside", BLOCK},
    {"blockquote", BLOCK},
    {"body", BLOCK},
    {"br", BLOCK},
    {"caption", BLOCK},
    {"center", BLOCK},
    {"datalist", UNSEEN},
    {"dd", BLOCK},
    {"details", BLOCK},
    {"dialog", BLOCK},
    {"dir", BLOCK},
    {"div", BLOCK},
    {"dl", BLOCK},
    {"dt", BLOCK},
    {"fieldset", BLOCK},
    {"figcaption", BLOCK},
    {"figure", BLOCK},
    {"footer", BLOCK},
    {"form", BLOCK},
    {"h1", BLOCK},
    {"h2", BLOCK},
    {"h3", BLOCK},
    {"h4", BLOCK},
    {"h5", BLOCK},
    {"h6", BLOCK},
    {"head", UNSEEN},
    {"header", BLOCK},
    {"hgroup", BLOCK},
    {"hr", BLOCK},
    {"iframe", UNSEEN},
    {"legend", BLOCK},
    {"li", BLOCK},
    {"listing", PREFORMATTED},
    {"main", BLOCK},
    {"menu", BLOCK},
    {"nav", BLOCK},
    {"noembed", UNSEEN},
    {"noframes", UNSEEN},
    {"ol", BLOCK},
    {"option", BLOCK},
    {"p", BLOCK},
    {"plaintext", PREFORMATTED},
    {"pre", PREFORMATTED},
    {"rp", UNSEEN},
    {"script", UNSEEN},
    {"search", BLOCK},
    {"section", BLOCK},
    {"style", UNSEEN},
    {"summary", BLOCK},
    {"table", BLOCK},
    {"td", CELL},
    {"template", UNSEEN},
    {"textarea", PREFORMATTED},
    {"th", CELL},
    {"title", UNSEEN},
    {"tr", BLOCK},
    {"ul", BLOCK},
    {"xmp", PREFORMATTED},
};

static int compare_names(const void *name, const void *style)
{
    return strcmp(name, ((const styled_name *)style)->name);
}

static role role_of(const layout *page, const xmlNode *node)
{
    if (!creel__is_element(node))
        return INLINE;
    if (!page->is_html)
        return BLOCK;
    if (creel__attr_of(node, "hidden"))
        return UNSEEN;

    const styled_name *style =
        bsearch(node->name, styles, CREEL__COUNT(styles), sizeof *styles, compare_names);
    return style ? style->role : INLINE;
}

bool creel__is_unseen(const xmlNode *node)
{
    return role_of(&(layout){.is_html = true}, node) == UNSEEN;
}

bool creel__is_block(const xmlNode *node)
{
    return role_of(&(layout){.is_html = true}, node) >= BLOCK;
}

static void widen_gap(layout *page, gap wanted)
{
    if (wanted > page->pending)
        page->pending = wanted;
}

static void add_text(layout *page, const char *text)
{
    for (; *text; text++) {
        if (!page->preformatted_depth && creel__ascii_space(*text)) {
            widen_gap(page, SPACE);
            continue;
        }
        if (page->pending && page->out.len && page->out.data[page->out.len - 1] != '\n')
            creel__buffer_add_char(&page->out, "? \t\n"[page->pending]);
        page->pending = NO_GAP;
        creel__buffer_add_char(&page->out, *text);
    }
}

static role cross_edge(layout *page, const xmlNode *node, bool entering)
{
    role crossed = role_of(page, node);

    if (crossed == PREFORMATTED)
        page->preformatted_depth += entering ? 1 : -1;
    widen_gap(page, crossed == CELL ? TAB : crossed >= BLOCK ? NEW_LINE : NO_GAP);
    return crossed;
}

const char *creel_node_readable_text(const creel_node *node)
{
    if (!node)
        return NULL;

    const creel__document *document = creel__document_of(node);
    const xmlNode *root = creel__xml_node(node);
    layout page = {.is_html = document->is_html};

    for (const xmlNode *at = root;;) {
        if (at->type == XML_TEXT_NODE)
            add_text(&page, (const char *)at->content);
        /* Whoever asks for a hidden element itself wants its text. */
        if ((cross_edge(&page, at, true) != UNSEEN || at == root) && at->children) {
            at = at->children;
            continue;
        }
        for (cross_edge(&page, at, false); at != root && !at->next; cross_edge(&page, at, false))
            at = at->parent;
        if (at == root)
            break;
        at = at->next;
    }
    while (page.out.len && creel__ascii_space(page.out.data[page.out.len - 1]))
        page.out.len--;
    return creel__buffer_move(&page.out, document->arena);
}

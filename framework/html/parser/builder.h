/* builder.h: the state of the HTML Standard's tree construction, and what its parts share.
 *
 * An element's xmlNode keeps its creel__tag in `line`, and `psvi` is set while it is open. Each
 * insertion mode is a function that returns whether it is done with the token; if not, the token
 * is handed to whichever mode is then current. */
#ifndef CREEL_HTML_PARSER_BUILDER_H
#define CREEL_HTML_PARSER_BUILDER_H

#include "html/document.h"
#include "html/parser/tokenizer.h"

#include <libxml/tree.h>

enum {
    /* Past this depth a start tag first closes the current element, and so becomes its sibling. */
    CREEL__HTML_MAX_DEPTH = 512,
    /* Tables, templates and the like would lose their meaning that way, and are spared to here. */
    CREEL__HTML_MAX_STRUCTURE_DEPTH = CREEL__HTML_MAX_DEPTH + 32,
    /* One tag can imply a few elements. */
    CREEL__HTML_STACK_SIZE = CREEL__HTML_MAX_STRUCTURE_DEPTH + 8,
    /* How many unclosed formatting elements are remembered for reopening. */
    CREEL__HTML_MAX_FORMATTING = 64
};

typedef struct creel__builder creel__builder;
typedef bool creel__mode(creel__builder *builder, creel__token *token);

typedef struct creel__formatting {
    xmlNode *element;   /* NULL for a marker */
    uint64_t signature; /* of its attributes; 0 until it is needed */
} creel__formatting;

struct creel__builder {
    creel__tokenizer tokenizer;
    creel__arena *arena;
    creel__document *document;
    xmlDoc *doc;
    /* The tree's strings lie in one copy of the page, each ended by a NUL over its delimiter. */
    creel__span page;
    char *page_copy;

    creel__mode *mode, *mode_after_text;
    xmlNode *current; /* the top of `open` */
    xmlNode *head, *form;
    xmlNode *context; /* of a fragment */
    bool frameset_ok, foster_parenting, text_has_nul;
    const char *newline_to_drop; /* where in the page a line feed would be the first of a <pre> */
    size_t copy_budget;          /* in nodes: keeps the tree in proportion to the page */

    creel__formatting *formatting;
    size_t formatting_count, formatting_capacity;
    xmlNode **selects; /* those with a <selectedcontent>, which their `_private` points to */
    size_t select_count;
    xmlNode blank_element, blank_text;
    xmlAttr blank_attribute;

    size_t depth, template_depth;
    uint16_t open_counts[TAG_COUNT]; /* so that most searches of `open` need not start */
    xmlNode *open[CREEL__HTML_STACK_SIZE];
    creel__mode *template_modes[CREEL__HTML_STACK_SIZE];
};

/* Parses as if inside an element of that name. The result is the children of the root element. */
creel_node *creel__html_parse_fragment(creel__arena *arena, creel__span text,
                                       creel__namespace space, const char *context_name);

/* The insertion modes that other files switch to or borrow from. */
creel__mode creel__mode_initial, creel__mode_before_head, creel__mode_in_head,
    creel__mode_after_head, creel__mode_in_body, creel__mode_in_template, creel__mode_after_body,
    creel__mode_in_frameset, creel__mode_in_table, creel__mode_in_caption,
    creel__mode_in_column_group, creel__mode_in_table_body, creel__mode_in_row, creel__mode_in_cell;

bool creel__doctype_is_quirky(const creel__token *token);

/* nodes.c */
void creel__node_append(xmlNode *parent, xmlNode *node);
void creel__node_detach(xmlNode *node);
/* The value of an element's attribute, or NULL. */
const char *creel__node_attribute(const xmlNode *element, const char *name);
/* Puts a node into `target`, or before the table if it is to be foster parented. */
void creel__build_place(creel__builder *builder, xmlNode *target, xmlNode *node);
/* These make an element, insert it and open it. */
xmlNode *creel__build_element(creel__builder *builder, const creel__token *token);
xmlNode *creel__build_implied(creel__builder *builder, creel__tag tag);
void creel__build_foreign(creel__builder *builder, creel__token *token, creel__namespace space);
/* Opens an element whose content is text, and waits for its end tag. */
void creel__build_text_element(creel__builder *builder, const creel__token *token);
/* `text` has a NUL after it, and lasts as long as the tree. */
void creel__build_text(creel__builder *builder, creel__span text);
/* A NULL `parent` means the usual place. */
void creel__build_comment(creel__builder *builder, const creel__token *token, xmlNode *parent);
void creel__build_doctype(creel__builder *builder, const creel__token *token);
/* Gives the element those of the token's attributes that it lacks. */
void creel__build_merge_attributes(creel__builder *builder, xmlNode *element,
                                   const creel__token *token);
/* A copy without children, charged to the budget. */
xmlNode *creel__build_copy(creel__builder *builder, const xmlNode *node);

/* stack.c */
typedef enum creel__tag_scope {
    SCOPE_PLAIN,
    SCOPE_LIST_ITEM,
    SCOPE_BUTTON,
    SCOPE_TABLE
} creel__tag_scope;

bool creel__stack_search(const creel__builder *builder, creel__tag tag, creel__tag_scope scope);
bool creel__stack_has_element_in_scope(const creel__builder *builder, const xmlNode *element);
/* Where an open element is. */
size_t creel__stack_index(const creel__builder *builder, const xmlNode *element);
void creel__stack_remove(creel__builder *builder, xmlNode *element);
void creel__stack_insert(creel__builder *builder, size_t index, xmlNode *element);
/* Pops elements up to and including the nearest with this tag, which is open. */
void creel__stack_close(creel__builder *builder, creel__tag tag);
void creel__stack_close_implied(creel__builder *builder, creel__tag except);
/* The rule for "any other end tag". */
void creel__stack_close_named(creel__builder *builder, const creel__token *token);
void creel__stack_reset_mode(creel__builder *builder);
/* Keeps to the depth limits before a start tag. */
void creel__stack_make_room(creel__builder *builder);

/* formatting.c */
/* A NULL element is a marker. */
void creel__formatting_add(creel__builder *builder, xmlNode *element);
void creel__formatting_clear_to_marker(creel__builder *builder);
/* The last element with this tag since the last marker, or NULL. */
xmlNode *creel__formatting_find(const creel__builder *builder, creel__tag tag);
void creel__formatting_remove(creel__builder *builder, const xmlNode *element);
void creel__formatting_reopen(creel__builder *builder);
/* The adoption agency algorithm. */
void creel__formatting_close(creel__builder *builder, const creel__token *token);

/* selected_content.c */
void creel__selected_content_note(creel__builder *builder, xmlNode *element);
void creel__selected_content_fill(creel__builder *builder);

static inline creel__tag tag_of(const xmlNode *element)
{
    return element->line;
}

static inline bool is_open(const xmlNode *element)
{
    return element->psvi;
}

static inline void push(creel__builder *builder, xmlNode *element)
{
    element->psvi = element;
    builder->open_counts[tag_of(element)]++;
    builder->open[builder->depth++] = builder->current = element;
}

/* Never called on the root. */
static inline void pop(creel__builder *builder)
{
    builder->current->psvi = NULL;
    builder->open_counts[tag_of(builder->current)]--;
    builder->current = builder->open[--builder->depth - 1];
}

static inline bool in_scope(const creel__builder *builder, creel__tag tag, creel__tag_scope scope)
{
    return builder->open_counts[tag] && creel__stack_search(builder, tag, scope);
}

static inline void reopen_formatting(creel__builder *builder)
{
    if (builder->formatting_count) {
        const xmlNode *last = builder->formatting[builder->formatting_count - 1].element;

        if (last && !is_open(last))
            creel__formatting_reopen(builder);
    }
}

static inline void insert_void(creel__builder *builder, const creel__token *token)
{
    creel__build_element(builder, token);
    pop(builder);
}

/* A piece of a token as a string that lasts as long as the tree. */
static inline creel__span keep(const creel__builder *builder, creel__span text, unsigned decoding)
{
    if (decoding)
        text = creel__html_decode(builder->arena, text, decoding);

    size_t offset = (uintptr_t)text.data - (uintptr_t)builder->page.data;
    if (offset < builder->page.len) {
        builder->page_copy[offset + text.len] = '\0';
        text.data = builder->page_copy + offset;
    } else if (!text.len) {
        text.data = "";
    }
    return text;
}

static inline bool is_blank(creel__span text)
{
    return skip_spaces(text.data, text.data + text.len) == text.data + text.len;
}

/* Takes the white space off the front of a text token, and returns it. */
static inline creel__span take_spaces(creel__builder *builder, creel__token *token)
{
    creel__span spaces = token->text;
    const char *end = spaces.data + spaces.len;

    token->text = span_between(skip_spaces(spaces.data, end), end);
    spaces.len -= token->text.len;
    if (token->text.len && spaces.len)
        spaces.data = creel__arena_copy(builder->arena, spaces.data, spaces.len);
    return spaces;
}

/* Inserts the white space in a text token, and drops the rest. */
void creel__build_only_spaces(creel__builder *builder, const creel__token *token);

static inline bool is_start(const creel__token *token, creel__tag tag)
{
    return token->kind == TOKEN_START && token->tag == tag;
}

static inline bool is_end(const creel__token *token, creel__tag tag)
{
    return token->kind == TOKEN_END && token->tag == tag;
}

/* Switches modes and asks for the token to be handled again. */
static inline bool retry_in(creel__builder *builder, creel__mode *mode)
{
    builder->mode = mode;
    return false;
}

#endif

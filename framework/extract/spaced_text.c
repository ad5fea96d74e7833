/* spaced_text.c: an element's text on one line, with a space wherever a reader sees a break. */
#include "extract/display.h"
#include "extract/values.h"

#include <creel/select.h>
#include <creel/text.h>

#include <strings.h>

#define DIGITS "0123456789"

enum {
    MAX_PRICE_NODES = 32,
    MAX_NUMBER_BYTES = 4096 /* more than the reader of numbers accepts */
};

/* Parts of the names of classes. */
static const char *const price_classes[] = {"price", "preis", "prix", "preci", "prijs", NULL};
static const char *const cents_classes[] = {"cent", "fraction", "decimal", NULL};
static const char *const false_cents_classes[] = {"center", "percent", "recent", "accent", NULL};

typedef struct line {
    creel__buffer out;
    const xmlNode *root;
    bool is_html;
    bool is_for_number, skips_struck;
    bool has_space, has_break; /* since the last character */
    const xmlNode *last_text;
} line;

static bool is_one_of(const xmlNode *node, const char *names)
{
    return creel__is_element(node) && creel__is_listed(names, creel__name_of(node));
}

/* What the element's own `style` gives as its display, or "". */
static const char *display_of(const xmlNode *node)
{
    const char *style = creel__is_element(node) ? creel__attr_of(node, "style") : NULL;
    const char *found = style ? strcasestr(style, "display") : NULL;

    return found ? found + strlen("display") + strspn(found + strlen("display"), " :") : "";
}

static bool has_display(const xmlNode *node, const char *lower)
{
    return creel__ascii_begins(creel__span_of(display_of(node)), lower);
}

static bool breaks_text(const line *text, const xmlNode *node)
{
    if (!creel__is_element(node))
        return false;
    return !text->is_html || creel__is_block(node) || has_display(node, "block") ||
           has_display(node, "flex") || has_display(node, "grid") || has_display(node, "table") ||
           is_one_of(node, "button img input select svg video");
}

static bool is_footnote(const xmlNode *node)
{
    if (!creel__is_named(node, "sup"))
        return false;

    const char *text = creel_node_text((const creel_node *)node);
    return *text == '[' || *text == '*' || (node->children && is_one_of(node->children, "a"));
}

static bool is_left_out(const line *text, const xmlNode *node)
{
    if (node == text->root || !text->is_html || !creel__is_element(node))
        return false;
    if (text->is_for_number &&
        (is_footnote(node) || (text->skips_struck && is_one_of(node, "del s strike"))))
        return true;
    return creel__is_unseen(node) || has_display(node, "none");
}

/* Whether `node` is the first text of a <sup> or a <sub>. */
static bool is_raised(const line *text, const xmlNode *node)
{
    for (; node != text->root; node = node->parent) {
        if (is_one_of(node, "sup sub"))
            return true;
        if (node->prev)
            return false;
    }
    return false;
}

static bool has_class_like(const xmlNode *node, const char *const *words)
{
    const char *names = node && creel__is_element(node) ? creel__attr_of(node, "class") : NULL;

    for (; names && *words; words++)
        if (strcasestr(names, *words))
            return true;
    return false;
}

/* `root` may be NULL. */
static bool names_currency(const xmlNode *root)
{
    const xmlNode *at = root;
    char code[4];

    for (size_t seen = 0; at && seen < MAX_PRICE_NODES; seen++, at = creel__node_next(at, root)) {
        const char *content = at->type == XML_TEXT_NODE ? (const char *)at->content : "";

        if (creel__currency_candidates((creel__span){content, strnlen(content, MAX_NUMBER_BYTES)},
                                       code))
            return true;
    }
    return false;
}

static bool is_money(const line *text)
{
    const xmlNode *root = text->root;

    return has_class_like(root, price_classes) || names_currency(root) ||
           names_currency(root->prev) || names_currency(root->next);
}

static bool ends_with_cents(const creel__buffer *out)
{
    size_t digits = 0;

    while (digits < out->len && creel__ascii_digit(out->data[out->len - 1 - digits]))
        digits++;
    return digits < out->len && digits <= 2 && strchr(".,", out->data[out->len - 1 - digits]);
}

/* What belongs between a digit and the digits that begin `node`; NULL to leave the gap as it is.
 * ";" keeps two numbers apart, where a space might join them as thousands. */
static const char *between_digits(const line *text, const xmlNode *node, const char *digits)
{
    bool raised = is_raised(text, node);

    if (!text->is_for_number)
        return raised ? " " : NULL;
    if (strspn(digits, DIGITS) == 2 && !ends_with_cents(&text->out) &&
        !(digits[2] && strchr(".,", digits[2]) && creel__ascii_digit(digits[3])) &&
        digits[2] != '%' && node->parent != text->last_text->parent) {
        if (has_class_like(node->parent, cents_classes) &&
            !has_class_like(node->parent, false_cents_classes))
            return CREEL__SURE_DECIMAL_MARK;
        return (raised || !text->has_break) && (raised || !text->has_space) && is_money(text)
                   ? CREEL__SURE_DECIMAL_MARK
                   : ";";
    }
    return raised || text->has_break ? ";" : NULL;
}

static size_t space_len(const char *at)
{
    return creel__ascii_space(*at) ? 1 : strncmp(at, "\u00a0", 2) == 0 ? 2 : 0;
}

static void add_text(line *text, const xmlNode *node)
{
    creel__buffer *out = &text->out;

    for (const char *at = (const char *)node->content; *at;) {
        if (space_len(at)) {
            at += space_len(at);
            text->has_space = true;
            continue;
        }

        bool meets_digit = text->last_text != node && creel__ascii_digit(*at) && out->len;
        const char *gap = meets_digit && creel__ascii_digit(out->data[out->len - 1])
                              ? between_digits(text, node, at)
                              : NULL;

        /* The power in "m<sup>2</sup>" is no second number. */
        if (meets_digit && text->is_for_number && out->data[out->len - 1] == 'm' &&
            is_raised(text, node) && !at[1])
            return;
        if (gap)
            creel__buffer_add_text(out, gap);
        else if (out->len && (text->has_space || text->has_break))
            creel__buffer_add_char(out, ' ');
        creel__buffer_add_char(out, *at++);
        text->has_space = text->has_break = false;
        text->last_text = node;
    }
}

static const char *lay_out(line text, creel__arena *arena)
{
    text.is_html = creel__document_of((const creel_node *)text.root)->is_html;
    for (const xmlNode *at = text.root;; at = at->next) {
        for (;; at = at->children) {
            if (at->type == XML_TEXT_NODE)
                add_text(&text, at);
            text.has_break |= breaks_text(&text, at);
            if (!at->children || is_left_out(&text, at))
                break;
        }
        for (; at != text.root && !at->next; at = at->parent)
            text.has_break |= breaks_text(&text, at->parent);
        if (at == text.root || (text.is_for_number && text.out.len > MAX_NUMBER_BYTES))
            return creel__buffer_move(&text.out, arena);
    }
}

static bool has_layout(const xmlNode *node)
{
    return node && node->type != XML_ATTRIBUTE_NODE && node->children &&
           !is_one_of(node, "script style");
}

const char *creel_node_spaced_text(const creel_node *node)
{
    const xmlNode *root = creel__xml_node(node);

    return has_layout(root) ? lay_out((line){.root = root}, creel__document_of(node)->arena)
                            : creel_node_text(node);
}

const char *creel__number_text(const creel_node *node)
{
    const xmlNode *root = creel__xml_node(node);

    if (!has_layout(root) || (!root->children->next && !root->children->children))
        return creel_node_text(node);

    line text = {.root = root, .is_for_number = true, .skips_struck = true};
    const char *current = lay_out(text, creel__scope_arena());

    if (creel_regex_test(current, "\\d"))
        return current;
    /* The only number is crossed out, or hidden. */
    text.skips_struck = false;
    current = lay_out(text, creel__scope_arena());
    return creel_regex_test(current, "\\d") ? current : creel_node_text(node);
}

/* taken_number.c: reads a number in a page's text as the node that it came from would be read.
 *
 * The text of "19<sup>99</sup>" is "1999", and an attribute's "52.520" looks like German for 52520.
 */
#include "extract/values.h"

#include "html/node.h"

#define DIGITS "0123456789"

/* The length of a number such as "52.520" at `at`, or 0. */
static size_t point_number_length(const char *at)
{
    size_t whole = strspn(at, DIGITS);

    return whole && whole <= 3 && at[whole] == '.' && strspn(at + whole + 1, DIGITS) == 3
               ? whole + 4
               : 0;
}

static const char shown[] = "in text", unshown[] = "only in attributes and scripts";

static void note_numbers(creel__table *numbers, const char *text, const char *place)
{
    for (const char *at = text; (at = strpbrk(at, DIGITS)); at += strspn(at, DIGITS)) {
        size_t len = point_number_length(at);
        creel__table_entry *entry = len ? creel__table_put(numbers, at, len) : NULL;

        if (entry && entry->value != shown)
            entry->value = (void *)place;
    }
}

/* Whether the text is such a number, and the page has it only in attributes and scripts. */
static bool is_written_for_programs(const creel_node *tree, const char *text)
{
    const xmlNode *root = creel__xml_node(tree);
    size_t len = point_number_length(text += *text == '-');

    if (!tree || !len || text[len])
        return false;

    creel__query_notes *notes = creel__notes_of(creel__document_of(tree));
    creel__table *numbers = &notes->point_numbers;

    for (const xmlNode *at = root; at && !notes->has_point_numbers;
         at = creel__node_next(at, root)) {
        if (at->type == XML_TEXT_NODE)
            note_numbers(numbers, (const char *)at->content,
                         creel__is_named(at->parent, "script") ? unshown : shown);
        else if (creel__is_element(at))
            for (const xmlAttr *attr = at->properties; attr; attr = attr->next)
                note_numbers(numbers, creel__attr_value(attr), unshown);
    }
    notes->has_point_numbers = true;
    return creel__table_get(numbers, text, len) == unshown;
}

const char *creel__taken_number(const creel_node *tree, const char *text,
                                const creel__conventions *how, creel_value *number)
{
    bool is_copy = false;
    const creel_node *node = creel__node_that_joined(tree, text, &is_copy);
    creel__conventions here = *how;
    char code[4];

    if (node && (!is_copy || creel__currency_candidates(creel__span_of(text), code)))
        return creel__node_number(node, how, number);
    /* An equal text may be from elsewhere, as the year 1999 is. */
    if (node && strcmp(creel__number_text(node), text) != 0)
        return "may be two numbers that markup kept apart; use the field type number";
    here.is_data = !how->decimal_mark && is_written_for_programs(tree, text);
    return creel__number_parse(creel__span_of(text), &here, number);
}

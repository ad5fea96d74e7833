/* select.h: finding things in HTML and XML.
 *
 * A query on a node can match that node. A malformed query fails the running callback with a
 * message that names it and the position. Arrays end with NULL and suit CREEL_EACH.
 * Nodes, arrays and text are lent: they last until the running callback returns, unless the
 * response is released or the record is replaced first. */
#ifndef CREEL_SELECT_H
#define CREEL_SELECT_H

#include <creel/base.h>

/* Trees for markup that is not a response's body, such as HTML inside a JSON string. */
CREEL_API creel_node *creel_html_parse(const char *html);
CREEL_API creel_node *creel_xml_parse(const char *xml);

CREEL_API creel_node **creel_css(const creel_node *node, const char *selector);
CREEL_API creel_node *creel_css_first(const creel_node *node, const char *selector);
/* creel_node_text of the first match, or NULL. */
CREEL_API const char *creel_css_text(const creel_node *node, const char *selector);
CREEL_API const char **creel_css_texts(const creel_node *node, const char *selector);

/* A number, string or boolean result comes as one text node. */
CREEL_API creel_node **creel_xpath(const creel_node *node, const char *expression);
CREEL_API creel_node *creel_xpath_first(const creel_node *node, const char *expression);
CREEL_API const char *creel_xpath_text(const creel_node *node, const char *expression);
CREEL_API const char **creel_xpath_texts(const creel_node *node, const char *expression);
/* `variables` is a map that gives each $name its value. */
CREEL_API creel_node **creel_xpath_with(const creel_node *node, const char *expression,
                                        const creel_value *variables);

CREEL_API const char *creel_node_name(const creel_node *node);
CREEL_API const char *creel_node_attr(const creel_node *node, const char *name);
CREEL_API creel_node *creel_node_parent(const creel_node *node);
/* For an element, its whole text with white space collapsed; for a text node or an attribute, the
 * value as it is. */
CREEL_API const char *creel_node_text(const creel_node *node);
/* The text that a reader sees: no scripts or styles, and a line for each block. */
CREEL_API const char *creel_node_readable_text(const creel_node *node);
/* That text on one line, with a space wherever a reader sees a break. Since 1.1. */
CREEL_API const char *creel_node_spaced_text(const creel_node *node);
/* A list of a table's rows, each a map from its headings to its cells' text. The node is a <table>
 * or holds one; otherwise this gives NULL. Since 1.1. */
CREEL_API const creel_value *creel_node_table(const creel_node *node);
/* The node's outer markup. */
CREEL_API const char *creel_node_html(const creel_node *node);
/* The JSON in a node's text: JSON-LD, or the state that a script assigns. NULL if there is none. */
CREEL_API const creel_value *creel_node_json(const creel_node *node);

#endif

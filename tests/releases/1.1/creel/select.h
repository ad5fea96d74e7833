/* select.h: finding things in HTML and XML.
 *
 * A tree comes from creel_html or creel_xml. docs/selectors.md lists the CSS and XPath that you can
 * use on it. A query on a node can match that node itself, and a NULL node matches nothing. A
 * malformed query fails the running callback, with a message that names the query and the position.
 *
 * Nodes, arrays and text are lent until the running callback returns. They end sooner if you
 * release their response, or ask their reader for its next record. */
#ifndef CREEL_SELECT_H
#define CREEL_SELECT_H

#include <creel/base.h>

/* Returns a tree for HTML that is not a response's body, such as HTML inside a JSON string. The
 * text is copied. NULL gives NULL. */
CREEL_API creel_node *creel_html_parse(const char *html);

/* Returns a tree for XML that is not a response's body. The text is copied. NULL, or text with no
 * element in it, gives NULL. */
CREEL_API creel_node *creel_xml_parse(const char *xml);

/* Returns an array of the nodes that a CSS selector matches, in document order. With no match, the
 * array is empty. */
CREEL_API creel_node **creel_css(const creel_node *node, const char *selector);

/* Returns the first node that a CSS selector matches, or NULL. */
CREEL_API creel_node *creel_css_first(const creel_node *node, const char *selector);

/* Returns the text of the first node that a CSS selector matches, as creel_node_text gives it, or
 * NULL if nothing matches. To read an attribute, use a selector such as "a::attr(href)". */
CREEL_API const char *creel_css_text(const creel_node *node, const char *selector);

/* Returns an array with the text of each node that a CSS selector matches. */
CREEL_API const char **creel_css_texts(const creel_node *node, const char *selector);

/* Returns an array of the nodes that an XPath expression selects. With no match, the array is
 * empty. A result that is a number, a string or a boolean comes as one text node. */
CREEL_API creel_node **creel_xpath(const creel_node *node, const char *expression);

/* Returns the first node that an XPath expression selects, or NULL. */
CREEL_API creel_node *creel_xpath_first(const creel_node *node, const char *expression);

/* Returns the text of the first node that an XPath expression selects, as creel_node_text gives it,
 * or NULL if nothing matches. */
CREEL_API const char *creel_xpath_text(const creel_node *node, const char *expression);

/* Returns an array with the text of each node that an XPath expression selects. */
CREEL_API const char **creel_xpath_texts(const creel_node *node, const char *expression);

/* Does what creel_xpath does, for an expression with variables. `variables` is a map that gives
 * each `$name` its value, so outside text needs no quoting. It may be NULL. */
CREEL_API creel_node **creel_xpath_with(const creel_node *node, const char *expression,
                                        const creel_value *variables);

/* Returns the name of an element or an attribute. Any other node gives NULL. */
CREEL_API const char *creel_node_name(const creel_node *node);

/* Returns the value of an element's attribute. It returns NULL if there is no such attribute, or if
 * the node is not an element. In HTML the name's case does not matter. */
CREEL_API const char *creel_node_attr(const creel_node *node, const char *name);

/* Returns the node's parent, or NULL for the document. */
CREEL_API creel_node *creel_node_parent(const creel_node *node);

/* Returns all the text in an element, with white space collapsed and trimmed. A text node or an
 * attribute gives its value as it is. */
CREEL_API const char *creel_node_text(const creel_node *node);

/* Returns the text that a reader sees in the node, with a line for each block and a tab between
 * cells. Scripts, styles and hidden elements are left out. */
CREEL_API const char *creel_node_readable_text(const creel_node *node);

/* Returns the text that a reader sees in the node, on one line. It has a space wherever a reader
 * sees a break, so `a<br>b` gives "a b". Since 1.1. */
CREEL_API const char *creel_node_spaced_text(const creel_node *node);

/* Returns a table as a list of rows. Each row is a map from the headings to the text of its cells.
 * The node must be a `<table>` or hold one; any other gives NULL. Since 1.1. */
CREEL_API const creel_value *creel_node_table(const creel_node *node);

/* Returns the node's markup, including its own tags. */
CREEL_API const char *creel_node_html(const creel_node *node);

/* Returns the JSON in a node's text, such as JSON-LD or a data attribute. In a script's code, it
 * takes the longest JSON value that is assigned or passed to a function. It returns NULL if there
 * is none, and records a warning if the text begins as JSON but is malformed. */
CREEL_API const creel_value *creel_node_json(const creel_node *node);

#endif

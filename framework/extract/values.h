/* values.h: numbers, currencies and dates in markup, which can say more than its text does. */
#ifndef CREEL_EXTRACT_VALUES_H
#define CREEL_EXTRACT_VALUES_H

#include "extract/page.h"
#include "text/currency.h"
#include "text/date.h"
#include "text/number.h"

/* The page's settings. Its language, host and date are found only if a value needs them. */
creel__conventions creel__page_conventions(creel__page *page);
/* The nearest `lang`, or else what the document's head declares; or NULL. */
const char *creel__node_language(const creel_node *node);

/* As the readers of text, with the node's own language in place of the page's. */
const char *creel__node_number(const creel_node *node, const creel__conventions *how,
                               creel_value *number);
const char *creel__node_currency(const creel_node *node, const creel__conventions *how,
                                 char code[4]);
const char *creel__node_date(const creel_node *node, const creel__conventions *how,
                             creel__date *date);

/* As creel__number_parse, for text that may have been taken from `tree`, which may be NULL. */
const char *creel__taken_number(const creel_node *tree, const char *text,
                                const creel__conventions *how, creel_value *number);

/* The text for creel__number_parse: "19<sup>99</sup>" has its decimal mark, and footnotes and
 * crossed-out prices are left out. In the current scope. */
const char *creel__number_text(const creel_node *node);

#endif

/* html_tree.h: ways to look at a parsed page, for the parser's tests and fuzzers. */
#ifndef CREEL_TESTS_HTML_TREE_H
#define CREEL_TESTS_HTML_TREE_H

#include "html/parser/builder.h"

/* The node after `node` in document order, or NULL at the end of `root`. */
const xmlNode *next_in_tree(const xmlNode *root, const xmlNode *node);
/* The children of `root`, a line each, as html5lib-tests writes trees. */
void write_tree_lines(creel__buffer *out, const xmlNode *root);
/* The children of `root` on one line: p[id=x]('text' b() svg:g() #comment). */
void write_tree_briefly(creel__buffer *out, const xmlNode *root);
/* The promise of html/document.h that the tree breaks, or NULL. */
const char *tree_fault(const xmlNode *root);

/* Appends the decoded text, with a NUL as \0. */
void write_decoded(creel__buffer *out, creel__arena *arena, creel__span raw, unsigned decoding);
/* All tokens on one line, with text elements read as in a body: <a href=[x]>'text'</a>. */
void write_tokens(creel__buffer *out, creel__span page);
/* All that a scan finds, in order. */
void write_scan(creel__buffer *out, creel__span page, bool with_anchor_text);
/* What gives a different result with vector instructions than without, or NULL. */
const char *vector_fault(creel__span page);

/* The distinct links of a page, sorted, a line each. */
void write_tree_links(creel__buffer *out, const xmlNode *root);
void write_scanned_links(creel__buffer *out, const creel__link_scan *scan);

#endif

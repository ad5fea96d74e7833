/* content.h: a page's main content, as a copy of its tree with the rest left out. */
#ifndef CREEL_EXTRACT_CONTENT_CONTENT_H
#define CREEL_EXTRACT_CONTENT_CONTENT_H

#include "extract/content/outline.h"

/* For each block, whether it is main content. In the outline's arena. */
const bool *creel__choose_content(const creel__outline *outline);
/* The same from a model's chance for each block. It alters `chances`. */
const bool *creel__choose_by_chances(const creel__outline *outline, float *chances);
/* NULL if no block is chosen. The copy shares its text and attributes with the page. */
const creel_node *creel__copy_content(const creel__outline *outline, const bool *chosen,
                                      bool with_headline);

#endif

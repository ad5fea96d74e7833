/* structure.h: where a page's markup is surer than the model of main content. */
#ifndef CREEL_EXTRACT_CONTENT_STRUCTURE_H
#define CREEL_EXTRACT_CONTENT_STRUCTURE_H

#include "extract/content/outline.h"

/* The box of the <main> or role="main" round the headline, or else 0. */
uint32_t creel__declared_main(const creel__outline *outline);
/* Leaves no chance to the blocks of the footers after that box. */
void creel__drop_footers(const creel__outline *outline, uint32_t main, float *chances);
/* Adds the code, terms, items and cards without which the chosen blocks would have holes. */
void creel__complete_choice(const creel__outline *outline, uint32_t main, bool *chosen);

#endif

/* currency.h: the currency that a price names, by a code, a sign or a word. */
#ifndef CREEL_TEXT_CURRENCY_H
#define CREEL_TEXT_CURRENCY_H

#include "text/conventions.h"

/* Puts the ISO 4217 code in `code` and gives NULL, or gives the reason as creel__number_parse does.
 * A sign that several currencies share, such as "$" or "kr", is settled by the page's locale. */
const char *creel__currency_parse(creel__span text, const creel__conventions *how, char code[4]);

/* The codes that the text could mean, separated by spaces, or NULL if it names no currency. */
const char *creel__currency_candidates(creel__span text, char code[4]);

#endif

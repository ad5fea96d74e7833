/* number.h: the number in text that was written for people. */
#ifndef CREEL_TEXT_NUMBER_H
#define CREEL_TEXT_NUMBER_H

#include "text/conventions.h"

/* Makes `number` an integer, or a real if the text shows a fraction, and gives NULL. Otherwise it
 * gives the reason, as static text that follows the quoted text in a message. */
const char *creel__number_parse(creel__span text, const creel__conventions *how,
                                creel_value *number);

/* U+066B, which is a decimal mark in every locale and under every setting. */
#define CREEL__SURE_DECIMAL_MARK "\u066b"

/* The decimal mark of text whose number has one `separator`, with three digits after it. 0 if the
 * currency and the locale leave that open. */
char creel__decimal_mark_for(creel__span text, char separator, const creel__conventions *how);

/* Whether a word such as "million" or "млн" follows the last digit in `text`. */
bool creel__has_scale_word(creel__span text);

#endif

/* number.h: the number in text that was written for people. */
#ifndef CREEL_TEXT_NUMBER_H
#define CREEL_TEXT_NUMBER_H

#include "base/value.h"

/* Makes `number` an integer, or a real if the text shows a fraction, and gives NULL. Otherwise it
 * gives the reason, as static text that follows the quoted text in a message. */
const char *creel__number_parse(creel__span text, char decimal_mark, creel_value *number);

/* Whether a word such as "million" or "млн" follows the last digit in `text`. */
bool creel__has_scale_word(creel__span text);

#endif

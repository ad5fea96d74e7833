/* date.h: dates as mail and RSS write them, such as "Tue, 03 Jun 2003 09:39:21 -0500". */
#ifndef CREEL_TEXT_DATE_H
#define CREEL_TEXT_DATE_H

#include <stdbool.h>
#include <time.h>

/* The parts may come in any order. No time means midnight, and no zone means UTC. False if a part
 * of the date is missing, or a word is not known. */
bool creel__mail_date(const char *text, time_t *seconds);

#endif

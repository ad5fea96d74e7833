/* date.h: the date in text that was written for people, or by any common program. */
#ifndef CREEL_TEXT_DATE_H
#define CREEL_TEXT_DATE_H

#include "text/conventions.h"

/* No time of day means midnight, and no zone means UTC. */
typedef struct creel__date {
    int64_t seconds;
    char iso[sizeof "2000-01-01T00:00:00Z"];
    char day[sizeof "2000-01-01"]; /* in the text's own zone */
    bool has_clock;
} creel__date;

/* Each gives NULL, or the reason as static text that follows the quoted text in a message. */
const char *creel__date_parse(creel__span text, const creel__conventions *how, creel__date *date);
/* A Unix time in seconds or a finer unit, or digits such as 20190221. */
const char *creel__date_from_number(int64_t number, creel__date *date);

#endif

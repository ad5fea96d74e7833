/* date_parts.h: what the text of a date says, before it is made a moment. */
#ifndef CREEL_TEXT_DATES_DATE_PARTS_H
#define CREEL_TEXT_DATES_DATE_PARTS_H

#include "text/conventions.h"
#include "text/dates/date_words.h"

enum {
    CREEL__UNSET = -1,
    CREEL__MAX_DATE_NUMBERS = 3
};

/* A number that does not say what it counts. */
typedef struct creel__date_number {
    int value;
    size_t digits;
    char before; /* what joins it to the number before: a mark, ' ', or 0 for more than that */
} creel__date_number;

typedef struct creel__date_parts {
    int year, month, day, hour, minute, second;
    creel__date_number numbers[CREEL__MAX_DATE_NUMBERS];
    size_t number_count, numbers_before_month;
    creel__date_word month_name, relative;
    creel__half_day half_day;
    int zone_minutes;
    bool has_century; /* `year` was written in full, even if as 0001 */
    bool has_zone;
    bool follows_us_summer; /* "ET" is an hour later in summer */
    bool has_unknown_word;
    bool has_thai;
} creel__date_parts;

/* Gives NULL, or the reason why the text is no date. */
const char *creel__date_scan(creel__span text, const creel__locale *locale,
                             creel__date_parts *parts);

#endif

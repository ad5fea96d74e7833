/* date_words.h: the words and phrases that dates are made of, in many languages. */
#ifndef CREEL_TEXT_DATES_DATE_WORDS_H
#define CREEL_TEXT_DATES_DATE_WORDS_H

#include "base/buffer.h"

enum {
    CREEL__MAX_DATE_BYTES = 600
};

/* What `value` holds is noted for each. A "#" in a phrase stands for a number. */
typedef enum creel__date_word_kind {
    CREEL__NO_WORD,
    CREEL__FILLER,        /* a weekday, or a label such as "posted" */
    CREEL__MONTH_NAME,    /* from 1 */
    CREEL__PERSIAN_MONTH, /* from 1 */
    CREEL__YEAR_NUMBER,   /* the year before the era's first */
    CREEL__MONTH_NUMBER,
    CREEL__DAY_NUMBER,
    CREEL__HOUR_NUMBER,
    CREEL__MINUTE_NUMBER,
    CREEL__SECOND_NUMBER,
    CREEL__HALF_DAY,    /* a creel__half_day */
    CREEL__NAMED_HOUR,  /* the hour */
    CREEL__NAMED_DAY,   /* days from today */
    CREEL__SECONDS_OFF, /* seconds from now, for each of the number */
    CREEL__MONTHS_OFF,  /* months from now, for each of the number */
    CREEL__UNCLEAR      /* it has several meanings */
} creel__date_word_kind;

typedef enum creel__half_day {
    CREEL__WHOLE_DAY, /* "Uhr" */
    CREEL__BEFORE_NOON,
    CREEL__AFTER_NOON,
    CREEL__AT_NIGHT,
    CREEL__AROUND_NOON
} creel__half_day;

typedef struct creel__date_word {
    creel__date_word_kind kind;
    int value;
    int number;      /* what stood for "#", or 1 */
    bool is_weekday; /* as well, like the Spanish "mar" */
    bool is_foreign; /* to both English and the page's language */
    const char *end;
} creel__date_word;

/* Text in the form that phrases are matched in: lower case, ASCII digits, no accents, and no dot
 * after a letter. False if it is too long. */
bool creel__date_fold(creel__span text, char folded[CREEL__MAX_DATE_BYTES]);
/* The longest phrase at `at`. The first call reads ICU's locale data. */
creel__date_word creel__date_word_at(const char *at, const char *language);
/* The end of the word or the character at `at`; `*is_word` says which. */
const char *creel__date_skip(const char *at, bool *is_word);

#endif

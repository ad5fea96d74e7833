/* conventions.h: what is known of how a page writes its numbers and dates. */
#ifndef CREEL_TEXT_CONVENTIONS_H
#define CREEL_TEXT_CONVENTIONS_H

#include "base/value.h"

/* All zero means that nothing is known. */
typedef struct creel__conventions {
    const char *language; /* a tag such as "de-CH" */
    const char *host;     /* its top-level domain may name a country */
    char decimal_mark;    /* '.' or ',' if the user chose one */
    char date_order;      /* 'd', 'm' or 'y' if the user chose what comes first */
    bool is_data;         /* written for programs, as JSON is */
    int64_t now;          /* the Unix time that "yesterday" counts from */
    /* Fills in what is still zero. Most values can be read in only one way, and never call it. */
    void (*complete)(struct creel__conventions *how);
    const void *source; /* for `complete` */
} creel__conventions;

/* Each part is in lower case, or empty. */
typedef struct creel__locale {
    char language[4];
    char region[3];  /* from the language tag */
    char country[3]; /* from the host */
} creel__locale;

/* The setting decimal_mark or date_order as its field holds it: 0 for "auto" or NULL. */
char creel__chosen_convention(const creel_value *setting);
/* A copy of `how`, which may be NULL, with all that can be found out. */
creel__conventions creel__conventions_complete(const creel__conventions *how);
creel__locale creel__locale_of(const creel__conventions *complete);
/* '.' or ',', or 0 if the locale does not settle it. */
char creel__locale_decimal_mark(const creel__locale *locale);
/* 'd', 'm' or 'y' for what comes first in a date of digits, or 0. */
char creel__locale_date_order(const creel__locale *locale);

/* Whether `word` is among `words`, which single spaces separate. */
bool creel__is_listed(const char *words, const char *word);

/* How the crawl's settings and the item's page say to read the item's fields. */
creel__conventions creel__item_conventions(const creel_item *item);
/* Sets the field to `value`; or, given a problem, to NULL with a warning that quotes `text`. */
void creel__item_set_parsed(creel_item *item, const char *field, const creel_value *value,
                            const char *text, const char *problem);

#endif

/* lexicon.h: finds known words in class names and short texts, in one pass and in any case. */
#ifndef CREEL_EXTRACT_CONTENT_LEXICON_H
#define CREEL_EXTRACT_CONTENT_LEXICON_H

#include "base/buffer.h"

/* What the words in an element's class, id, role and itemprop say of it. Some tags say the same. */
typedef enum creel__hint {
    HINT_BODY,
    HINT_ARTICLE,
    HINT_MAIN,
    HINT_NAVIGATION,
    HINT_HEADER,
    HINT_FOOTER,
    HINT_SIDEBAR,
    HINT_WIDGET,
    HINT_RELATED,
    HINT_COMMENTS,
    HINT_SHARING,
    HINT_ADVERT,
    HINT_SIGN_UP,
    HINT_OVERLAY,
    HINT_HIDDEN,
    HINT_FORM,
    HINT_CAPTION,
    HINT_META,
    HINT_AUTHOR,
    HINT_DATE,
    HINT_TITLE,
    HINT_SUMMARY,
    HINT_CARD,
    HINT_SLIDER,
    HINT_PRODUCT,
    HINT_REVIEW,
    HINT_THREAD,
    HINT_PANEL,
    HINT_BUTTON,
    HINT_PAGER,
    HINT_PRICE,
    HINT_LEGEND,
    HINT_QUOTE,
    HINT_QUESTIONS,
    HINT_SMALL_PRINT,
    CONTENT_HINT_COUNT, /* the model of main content knows those above */
    HINT_FORMER = CONTENT_HINT_COUNT,
    HINT_CURRENT,
    HINT_SURCHARGE,
    HINT_BASKET,
    HINT_SKU,
    HINT_STOCK,
    HINT_PUBLISHED,
    HINT_MODIFIED,
    HINT_NEXT,
    HINT_PREVIOUS,
    HINT_LAST,
    HINT_DISABLED,
    HINT_LOGO,
    HINT_BYLINE,
    HINT_CALENDAR,
    HINT_DIALOG, /* by its tag or its role, which are surer than a class */
    HINT_COUNT
} creel__hint;

/* What the words of a text suggest that it is. */
typedef enum creel__cue {
    CUE_SHARING,
    CUE_SIGN_UP,
    CUE_LEGAL,
    CUE_RELATED,
    CUE_COMMENTS,
    CUE_CREDIT,
    CUE_POSTED,
    CUE_SHOP,
    CUE_CONTACT,
    CUE_REVIEWS,
    CUE_QUESTIONS,
    CUE_DETAILS,
    CUE_READER,
    CUE_COUNT
} creel__cue;

/* The kinds of page whose content is chosen differently. */
typedef enum creel__genre {
    GENRE_ARTICLE,
    GENRE_PRODUCT,
    GENRE_THREAD,
    GENRE_LISTING,
    GENRE_COUNT
} creel__genre;

#define HINT(name) ((uint64_t)1 << HINT_##name)

/* These give a bit for each creel__hint, creel__cue or creel__genre. */
uint64_t creel__hints_in(creel__span names);
uint64_t creel__cues_in(creel__span text);
uint64_t creel__genres_in(creel__span names);
/* `type` is one of schema.org, with or without its prefix. */
uint64_t creel__genres_of_type(creel__span type);

#endif

/* pager.h: what the words and the URL of a link say about its being a listing's next page.
 *
 * Scores add up, and about 4 is enough to follow a link. Text lasts as long as the current scope.
 */
#ifndef CREEL_EXTRACT_AUTO_PAGER_H
#define CREEL_EXTRACT_AUTO_PAGER_H

#include "html/node.h"

#define CREEL__SAYS_NEXT_PAGE 4.0f

/* CREEL__SAYS_NEXT_PAGE for "next page", less for "next" or an arrow, and below 0 for "last" or
 * "next article". */
float creel__score_pager_words(const char *text);
/* The same for the name of a picture or an icon inside the link. */
float creel__score_pager_icon(const xmlNode *link);
/* As in "Previous entries", which may mean older ones or the page before. */
bool creel__says_earlier_posts(const char *text);
/* The same, or a bare "Previous" or "Previous page", in many languages, or an arrow to the left. */
bool creel__says_previous(const char *text);
/* As in "Older posts", which leaves no doubt of the way. */
bool creel__says_older(const char *text);

/* "3" or "[3]" is the range from 3 to 3, and "21-40" is a range of items. Both are 0 for any other
 * text. */
typedef struct creel__shown_range {
    long first, last;
} creel__shown_range;
creel__shown_range creel__range_shown(creel__span text);
/* The same, but "Page 3" counts too. */
creel__shown_range creel__range_labelled(const char *text);

/* How a URL stands to that of a page, which may be NULL. */
typedef enum creel__step {
    STEP_ELSEWHERE,
    STEP_BACK,
    STEP_HIGHER_NUMBER, /* as from /list/2 to /list/3, but also from one item to another */
    STEP_WITHIN,        /* to some other part of a listing, by a page number, offset or cursor */
    STEP_NEXT_PAGE
} creel__step;
creel__step creel__step_between(const char *from, const char *to);
/* The number after "page=" or the like, or else `otherwise`. */
long creel__page_number_in(const char *url, long otherwise);
/* True for "page=7", but not for "p=7", which may be the number of a post. */
bool creel__spells_out_page(const char *url);
/* How many pages further into the same blog `to` lies. It is 0 for any other URL. */
long creel__blog_pages_ahead(const char *from, const char *to);

/* Which way a URL turns the pages of the very same listing, by a page number, an offset or a number
 * that ends its path. TURN_ON is one page further, or to any higher offset. */
typedef enum creel__turn {
    TURN_NONE,
    TURN_BACK,
    TURN_ON
} creel__turn;
creel__turn creel__turn_between(const char *from, const char *to);

#endif

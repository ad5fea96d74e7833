/* reading.h: what has been worked out about a page, so that several queries share the work. */
#ifndef CREEL_EXTRACT_AUTO_READING_H
#define CREEL_EXTRACT_AUTO_READING_H

#include "extract/content/content.h"
#include "extract/query.h"
#include "extract/structured/structured.h"

typedef struct creel__reading {
    creel__arena *arena;
    creel__page *page; /* of the running query */
    const creel_node *root;
    creel__page_base base;
    /* Each is made when it is first asked for. */
    const creel__outline *outline;
    const creel__bearing *bearings;
    const creel__structured *structured;
    const bool *content;
    const struct creel__product *product;
} creel__reading;

/* NULL unless the page has a tree. */
creel__reading *creel__reading_of(creel__page *page);
/* The same, or of the one element that the search is within. */
creel__reading *creel__reading_within(const creel__search *search);

const creel__outline *creel__reading_outline(creel__reading *self);
const creel__bearing *creel__reading_bearings(creel__reading *self);
const creel__structured *creel__reading_structured(creel__reading *self);
/* Which blocks are main content. */
const bool *creel__reading_content(creel__reading *self);
/* The text of the page's own heading, or NULL. */
const char *creel__reading_headline(creel__reading *self);
/* The string that follows `key`, with its quotes, in the page's scripts; NULL unless there is one
 * and they all agree. */
const char *creel__sole_value_in_scripts(const creel__reading *self, const char *key);
/* Text from structured data, which often holds markup and references, as one plain line. NULL if
 * nothing is left. */
const char *creel__plain_line(const char *text);

/* Each gives NULL where there is no good answer. The text lasts as long as the current scope. */
const char *creel__auto_title(creel__reading *self);
const char *creel__auto_author(creel__reading *self);
const char *creel__auto_date(creel__reading *page);
const char *creel__auto_language(creel__reading *self);
const char *creel__auto_image(creel__reading *self);
const char *creel__auto_next(creel__reading *page);
/* Unless `surely_has_it`, only a part that is known to name the site is taken off. */
const char *creel__without_site_name(creel__reading *self, const char *title, bool surely_has_it);
/* The article or other work that the page is about, in its structured data; or NULL. */
const creel_value *creel__main_work(creel__reading *self);

#endif

/* addresses.h: the absolute URLs of a page's links and images. */
#ifndef CREEL_EXTRACT_ADDRESSES_H
#define CREEL_EXTRACT_ADDRESSES_H

#include "html/node.h"
#include "text/url.h"

typedef struct creel__page_base {
    creel__arena *arena;
    creel__url url; /* its text is NULL if the page's address is not known */
} creel__page_base;

/* From the page's URL, which may be NULL, and its <base>. */
creel__page_base creel__page_base_of(const creel_node *node, const char *page_url);
/* An http or https URL, or NULL. With no base, a relative link is given as it is written. */
const char *creel__page_address(const creel__page_base *base, const char *link);
/* The link to an <img>'s picture, also when a script would load it late. NULL for a placeholder. */
const char *creel__image_link(creel__arena *arena, const xmlNode *img);

#endif

/* page_head.h: what a page says about itself, without the cost of its whole tree. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_PAGE_HEAD_H
#define CREEL_MIDDLEWARES_SUPPORT_PAGE_HEAD_H

#include <creel/creel.h>

/* The page's <meta>, <link> and <base> elements, after its <html>, for CREEL_EACH. Those after the
 * last tag that has `word` in it are left out, and so are those of the body unless `in_body`. */
creel_node **creel__head_elements(const creel_response *res, const char *word, bool in_body);

#endif

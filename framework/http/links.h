/* links.h: the link extractor from the inside. */
#ifndef CREEL_HTTP_LINKS_H
#define CREEL_HTTP_LINKS_H

#include "http/response.h"

#include <creel/links.h>

/* The options at full size. Fields that a plugin predates, and all for NULL, read as zero. */
creel_link_options creel__link_options(const creel_link_options *given);
/* NULL if the patterns and queries are sound, or else what is wrong, in the arena. */
const char *creel__link_options_check(const creel_link_options *options, creel__arena *arena);
/* The links that full-size options take, in the response's arena. */
creel__page_links creel__extract_links(const creel_response *res, const creel_link_options *options,
                                       bool with_text);

#endif

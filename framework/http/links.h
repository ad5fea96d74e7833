/* links.h: the links of a response. */
#ifndef CREEL_HTTP_LINKS_H
#define CREEL_HTTP_LINKS_H

#include "extract/links.h"
#include "http/response.h"

/* The links that full-size options take, in the response's arena. */
creel__page_links creel__extract_links(const creel_response *res, const creel_link_options *options,
                                       bool with_text);

#endif

/* blocks.h: pages that a site sends in place of the real one, which `retry_if` describes. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_BLOCKS_H
#define CREEL_MIDDLEWARES_SUPPORT_BLOCKS_H

#include <creel/creel.h>

/* The request's `retry_if`, or NULL if it has none. */
const char *creel__block_query(const creel_request *req);
/* Whether it is a 2xx response in which that query finds something. */
bool creel__is_block_page(const creel_response *res);

#endif

/* refresh.h: the one private question that the meta_refresh middleware may ask.
 *
 * The answer takes a pass over the whole body. The engine makes that pass on the pool, just after
 * it has unpacked the body, which a middleware could not. */
#ifndef CREEL_HTTP_REFRESH_H
#define CREEL_HTTP_REFRESH_H

#include <creel/response.h>

/* False if the page certainly has no <meta http-equiv="refresh">. */
bool creel__response_may_refresh(const creel_response *res);

#endif

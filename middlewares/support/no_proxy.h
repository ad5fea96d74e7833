/* no_proxy.h: the hosts that the no_proxy variable exempts. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_NO_PROXY_H
#define CREEL_MIDDLEWARES_SUPPORT_NO_PROXY_H

#include <creel/base.h>

/* `list` holds, between commas or spaces: "*", domains (with their subdomains), addresses, either
 * with a port, and networks such as "10.0.0.0/8". It may be NULL. `url` has been resolved. */
bool creel__no_proxy_covers(const char *list, const char *url);

#endif

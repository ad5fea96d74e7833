/* redirect.h: one hop, however the server asked for it. */
#ifndef CREEL_MIDDLEWARES_DOWNLOADER_REDIRECT_H
#define CREEL_MIDDLEWARES_DOWNLOADER_REDIRECT_H

#include <creel/creel.h>

/* What a response hook returns to go on at `link`: the replacement, or a failure if the link is
 * not http(s) or there have been too many hops. */
creel_deferred *creel__redirect_to(const creel_response *res, const char *link, bool as_get);
/* A header has no charset: escaping its bytes hands the server back exactly what it sent. */
const char *creel__header_as_link(const char *location);

#endif

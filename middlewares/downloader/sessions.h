/* sessions.h: what the sessions middleware offers the render middleware. */
#ifndef CREEL_MIDDLEWARES_DOWNLOADER_SESSIONS_H
#define CREEL_MIDDLEWARES_DOWNLOADER_SESSIONS_H

#include <creel/creel.h>

/* Counts a block against the request's session. Returns whether it had one. */
bool creel__session_blocked(const creel_crawl *crawl, const creel_request *req);

#endif

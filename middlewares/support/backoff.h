/* backoff.h: whether and when to try a request again, for every middleware that asks for it. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_BACKOFF_H
#define CREEL_MIDDLEWARES_SUPPORT_BACKOFF_H

#include <creel/creel.h>

/* Whether a download that failed in this way may succeed later. */
bool creel__failure_may_pass(creel_code code);
bool creel__has_retries_left(const creel_request *req);
/* The settings retry_wait and retry_max_wait. */
double creel__first_wait(const creel_request *req);
double creel__longest_wait(const creel_request *req);
/* Seconds before the next try: it doubles with each retry, and varies so that a crowd of requests
 * which failed together does not come back together. `chance` is from 0 to 1. */
double creel__backoff_seconds(double first, double longest, int retries, double chance);
/* The same, by the request's settings and retries. */
double creel__backoff(const creel_request *req);

#endif

#include "backoff.h"

#include <math.h>
#include <sys/random.h>

bool creel__failure_may_pass(creel_code code)
{
    return code == CREEL_TIMEOUT || code == CREEL_NO_CONNECTION ||
           code == CREEL_BROKEN_CONNECTION || code == CREEL_TRUNCATED;
}

bool creel__has_retries_left(const creel_request *req)
{
    return creel_request_retries(req) < creel_value_int(creel_request_setting(req, "retries"), 0);
}

double creel__first_wait(const creel_request *req)
{
    return creel_value_real(creel_request_setting(req, "retry_wait"), 1);
}

double creel__longest_wait(const creel_request *req)
{
    return creel_value_real(creel_request_setting(req, "retry_max_wait"), 300);
}

double creel__backoff_seconds(double first, double longest, int retries, double chance)
{
    /* From 0.75 to 1.25, so that each wait is still longer than the one before. */
    return fmin(ldexp(first, retries) * (0.75 + 0.5 * chance), longest);
}

double creel__backoff(const creel_request *req)
{
    uint16_t bits;
    bool is_random = getrandom(&bits, sizeof bits, GRND_NONBLOCK) == sizeof bits;

    return creel__backoff_seconds(creel__first_wait(req), creel__longest_wait(req),
                                  creel_request_retries(req),
                                  is_random ? (double)bits / UINT16_MAX : 0.5);
}

#include "engine/hosts/breaker.h"

#include <math.h>

static const double first_probe_seconds = 0.25, longest_probe_seconds = 10;
/* A host that was given up on gets a new chance this often. */
static const double rare_probe_seconds = 60;

creel__breaker creel__breaker_open(bool silent)
{
    return (creel__breaker){.back_off = first_probe_seconds, .silences = silent};
}

creel__probe creel__breaker_probe(const creel__breaker *breaker, bool met_silence)
{
    /* The request that met silence may be what brought the server down. */
    if (!breaker->silences && met_silence)
        return CREEL__PROBE_ROBOTS_TXT;
    return (creel__probe)(breaker->silences % CREEL__PROBE_KINDS);
}

bool creel__breaker_probe_failed(creel__breaker *breaker, double now, bool silent, double limit)
{
    double left = breaker->since + limit - now;

    breaker->silences = silent ? breaker->silences + 1 : 0;
    if (breaker->gave_up)
        return false;
    breaker->back_off = fmin(fmin(2 * breaker->back_off, longest_probe_seconds), fmax(left, 0));
    return left <= 0 && (!silent || breaker->silences > CREEL__PROBE_KINDS);
}

void creel__breaker_give_up(creel__breaker *breaker)
{
    breaker->gave_up = true;
    breaker->back_off = rare_probe_seconds;
}

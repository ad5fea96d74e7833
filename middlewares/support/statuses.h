/* statuses.h: settings that list HTTP statuses, as "404", "5xx" or "all". */
#ifndef CREEL_MIDDLEWARES_SUPPORT_STATUSES_H
#define CREEL_MIDDLEWARES_SUPPORT_STATUSES_H

#include <creel/creel.h>

bool creel__status_listed(const creel_value *list, int status);
/* NULL if every entry of that setting is sound, or else a failure for the open hook to return. */
creel_deferred *creel__statuses_check(const creel_stage *self, const char *setting);

#endif

/* statuses.h: settings that list HTTP statuses, as "404", "5xx" or "all". */
#ifndef CREEL_MIDDLEWARES_SUPPORT_STATUSES_H
#define CREEL_MIDDLEWARES_SUPPORT_STATUSES_H

#include "base/setting_spec.h"

#include <creel/creel.h>

extern const creel__setting_check creel__statuses;

bool creel__status_listed(const creel_value *list, int status);

#endif

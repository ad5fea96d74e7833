/* statuses.h: the check for a setting that lists HTTP statuses. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_STATUSES_H
#define CREEL_MIDDLEWARES_SUPPORT_STATUSES_H

#include "base/setting_spec.h"

#include <creel/creel.h>

extern const creel__setting_check creel__statuses;

#endif

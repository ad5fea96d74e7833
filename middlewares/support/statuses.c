#include "statuses.h"

#include "base/status_list.h"

static bool are_statuses(const creel_value *list)
{
    int low, high;

    CREEL_EACH(entry, creel_value_members(list))
        if (!creel__status_range(creel_value_text(entry), &low, &high))
            return false;
    return true;
}

const creel__setting_check creel__statuses = {are_statuses, "statuses such as 404, 5xx or all"};

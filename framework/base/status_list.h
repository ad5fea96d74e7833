/* status_list.h: settings that list HTTP statuses, as "404", "5xx" or "all". It is all inline, so
 * built-in stages and spiders may include it. */
#ifndef CREEL_BASE_STATUS_LIST_H
#define CREEL_BASE_STATUS_LIST_H

#include <creel/creel.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* False if the entry has none of those forms. */
static inline bool creel__status_range(const char *entry, int *low, int *high)
{
    if (strcasecmp(entry, "all") == 0) {
        *low = 0;
        *high = 999;
    } else if (strlen(entry) == 3 && strspn(entry, "0123456789") == 3) {
        *low = *high = (int)strtol(entry, NULL, 10);
    } else if (entry[0] >= '1' && entry[0] <= '9' && strcasecmp(entry + 1, "xx") == 0) {
        *low = (entry[0] - '0') * 100;
        *high = *low + 99;
    } else {
        return false;
    }
    return true;
}

static inline bool creel__status_listed(const creel_value *list, int status)
{
    int low, high;

    CREEL_EACH(entry, creel_value_members(list))
        if (creel__status_range(creel_value_text(entry), &low, &high) && status >= low &&
            status <= high)
            return true;
    return false;
}

#endif

#include "sites.h"

#include "common.h"

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

void creel__names_add(creel__names *set, const char *name)
{
    if ((set->count & (set->count - 1)) == 0)
        set->list = allocated(reallocarray(set->list, set->count * 2 + 1, sizeof *set->list));
    set->list[set->count++] = allocated(strdup(name));
}

void creel__names_sort(creel__names *set)
{
    if (set->count)
        qsort(set->list, set->count, sizeof *set->list, compare_names);
}

static bool has_name(const creel__names *set, const char *name)
{
    return set->count && bsearch(&name, set->list, set->count, sizeof *set->list, compare_names);
}

void creel__names_free(creel__names *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->list[i]);
    free(set->list);
}

bool creel__sites_include(const creel__sites *sites, const char *host)
{
    if (has_name(&sites->start_hosts, host))
        return true;
    while (!has_name(&sites->domains, host)) {
        host = strchr(host, '.');
        if (!host++)
            return false;
    }
    return true;
}

#include "sites.h"

#include "common.h"

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static void sort_names(creel__text_list *set)
{
    if (set->count)
        qsort(set->entries, set->count, sizeof *set->entries, compare_names);
}

static bool has_name(const creel__text_list *set, const char *name)
{
    return set->count &&
           bsearch(&name, set->entries, set->count, sizeof *set->entries, compare_names);
}

void creel__sites_sort(creel__sites *sites)
{
    sort_names(&sites->domains);
    sort_names(&sites->start_hosts);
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

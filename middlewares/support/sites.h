/* sites.h: the sites that a crawl stays on. The offsite stage's data is a creel__sites, which
 * offsite_links borrows. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_SITES_H
#define CREEL_MIDDLEWARES_SUPPORT_SITES_H

#include <creel/base.h>

typedef struct creel__names {
    char **list; /* sorted */
    size_t count;
} creel__names;

typedef struct creel__sites {
    creel__names domains; /* these include their subdomains */
    creel__names start_hosts;
} creel__sites;

void creel__names_add(creel__names *set, const char *name);
/* Call it after the last name is added. */
void creel__names_sort(creel__names *set);
void creel__names_free(creel__names *set);
bool creel__sites_include(const creel__sites *sites, const char *host);

#endif

/* sites.h: the sites that a crawl stays on. The offsite stage's data is a creel__sites, which
 * offsite_links borrows. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_SITES_H
#define CREEL_MIDDLEWARES_SUPPORT_SITES_H

#include "list_file.h"

typedef struct creel__sites {
    creel__text_list domains; /* these include their subdomains */
    creel__text_list start_hosts;
} creel__sites;

/* Call it after the last name is added. */
void creel__sites_sort(creel__sites *sites);
bool creel__sites_include(const creel__sites *sites, const char *host);

#endif

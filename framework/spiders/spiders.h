/* spiders.h: the spiders behind `creel crawl` and `creel check`. Each call builds one for one
 * crawl. */
#ifndef CREEL_SPIDERS_SPIDERS_H
#define CREEL_SPIDERS_SPIDERS_H

#include "engine/job/blueprint.h"

creel__blueprint *creel__site_spider(void);
creel__blueprint *creel__sitemap_spider(void);
creel__blueprint *creel__check_spider(void);

#endif

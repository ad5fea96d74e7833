/* site.c: the spider behind `creel crawl`. It stores each page, and follows the links that stay on
 * the page's own host or lead to a start URL's. */
#include "plan.h"

static void page(creel_response *res)
{
    const creel__plan *plan = creel__plan_of(res);

    creel__plan_record(plan, res);
    if (plan->follow)
        creel_follow_links(res, &plan->links, page);
}

CREEL_SPIDER(.name = "site", .settings = CREEL_LIST("stay_on_host=true"),
             .callbacks = CREEL_CALLBACKS(page), .parallel = true,
             .data_size = sizeof(creel__plan *), .open = creel__plan_open);

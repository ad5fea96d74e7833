/* site.c: the spider behind `creel crawl`. It stores each page, and follows the links that stay on
 * the page's own host or lead to a start URL's. */
#include "recipe.h"

static void page(creel_response *res)
{
    const creel__recipe *recipe = creel__recipe_of(res);

    creel__recipe_record(recipe, res);
    if (recipe->follow)
        creel_follow_links(res, &recipe->links, page);
}

CREEL_SPIDER(.name = "site", .settings = CREEL_LIST("stay_on_host=true"),
             .callbacks = CREEL_CALLBACKS(page), .parallel = true,
             .data_size = sizeof(creel__recipe *), .open = creel__recipe_open);

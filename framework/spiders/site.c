/* site.c: the spider behind `creel crawl`. It stores each page, and follows the links that stay on
 * the page's own host or lead to a start URL's. */
#include "recipe.h"

static void page(creel_response *res, void *data)
{
    const creel__recipe *recipe = data;

    creel__recipe_record(recipe, res);
    if (recipe->follow)
        creel_follow_links(res, &recipe->links, NULL);
}

creel__blueprint *creel__site_spider(void)
{
    static const char *const settings[] = {"stay_on_host=true", NULL};
    creel__blueprint *blueprint = creel__recipe_spider("site");

    creel__blueprint_spider(blueprint)->settings = settings;
    creel__blueprint_add_callback(blueprint, "page", page, creel__blueprint_data(blueprint));
    return blueprint;
}

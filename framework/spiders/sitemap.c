/* sitemap.c: the spider behind `creel crawl --sitemap`. It stores the pages that sitemaps and feeds
 * list, and follows no link on them. From a page of a site it finds the site's sitemaps. */
#include "recipe.h"

#include <string.h>

static void page(creel_response *res, void *recipe)
{
    creel__recipe_record(recipe, res);
}

static bool is_wanted(const creel__recipe *recipe, const char *url)
{
    return (!recipe->links.allow || creel_regex_test(url, recipe->links.allow)) &&
           (!recipe->links.deny || !creel_regex_test(url, recipe->links.deny));
}

static creel_request *follow(creel_response *res, const char *link, const char *callback)
{
    return creel__request_set_callback(creel_follow(res, link, NULL), callback);
}

/* Returns how many URLs the response lists. */
static int64_t follow_entries(creel_response *res, const creel__recipe *recipe)
{
    creel_feed *feed = creel_feed_open(res);
    int64_t pages = 0, sitemaps = 0;

    for (const creel_entry *entry; (entry = creel_feed_next(feed));) {
        if (!entry->url)
            continue;
        ++*(entry->is_sitemap ? &sitemaps : &pages);
        if (entry->is_sitemap)
            /* Pages go first, so that the queue holds one sitemap's worth rather than all. */
            creel_request_set_priority(follow(res, entry->url, "sitemap"), -1);
        else if (is_wanted(recipe, entry->url))
            follow(res, entry->url, "page");
    }
    creel_stats_add(creel_response_crawl(res), "sitemap/urls", pages);
    return pages + sitemaps;
}

static void sitemap(creel_response *res, void *recipe)
{
    if (follow_entries(res, recipe) == 0)
        creel_warn("%s lists no URL", creel_response_url(res));
}

static void robots(creel_response *res, void *recipe)
{
    if (creel_response_status(res) / 100 != 2 || follow_entries(res, recipe) == 0)
        follow(res, "/sitemap.xml", "sitemap");
}

static void start(creel_response *res, void *recipe)
{
    const char *path = creel_url_part(creel_response_url(res), CREEL_URL_PATH);

    if (path && strcmp(path, "/robots.txt") == 0) {
        robots(res, recipe);
    } else if (!creel_response_is_html(res)) {
        sitemap(res, recipe);
    } else if (follow_entries(res, recipe) == 0) {
        creel_request *req =
            follow(res, creel_url_join(creel_response_url(res), "/robots.txt"), "robots");

        creel_request_override(req, "allow_status", "4xx");
        creel__request_set_errback(req, "robots");
        /* Sitemaps list this page too, and it will not be fetched again. */
        if (is_wanted(recipe, creel_response_url(res)))
            page(res, recipe);
    }
}

/* Finding nothing is a failure, or a scheduled crawl would go on succeeding with no rows. */
static void check_found(creel_crawl *crawl)
{
    if (creel_stats_get(crawl, "sitemap/urls") == 0 &&
        creel_stats_get(crawl, "requests/done") > 0 && !creel_setting(crawl, "redis"))
        creel_abort(crawl, "found no sitemap or feed that lists a page; give its address, or crawl "
                           "without --sitemap");
}

creel__blueprint *creel__sitemap_spider(void)
{
    creel__blueprint *blueprint = creel__recipe_spider("sitemap");
    void *recipe = creel__blueprint_data(blueprint);

    creel__blueprint_spider(blueprint)->idle = check_found;
    creel__blueprint_add_callback(blueprint, "start", start, recipe);
    creel__blueprint_add_callback(blueprint, "robots", robots, recipe);
    creel__blueprint_add_callback(blueprint, "sitemap", sitemap, recipe);
    creel__blueprint_add_callback(blueprint, "page", page, recipe);
    return blueprint;
}

/* sitemap.c: a kind of page that reads sitemaps and feeds, and follows what they list. From a page
 * of a site it finds the site's sitemaps. */
#include "steps.h"

#include <string.h>

/* The first step that wants the URL, or NULL. */
static const creel__request_step *step_for(const creel__page_kind *kind, const char *url)
{
    CREEL__LINKED(step, kind->sitemap)
        if (creel__step_wants(step, url))
            return step;
    return NULL;
}

static void follow_page(creel_response *res, const creel__page_kind *kind, const char *url)
{
    const creel__request_step *step = step_for(kind, url);

    if (step)
        creel__request_shape(creel__follow_carrying(res, kind->steps, url, step->to->name),
                             step->request);
}

static creel_request *follow_sitemap(creel_response *res, const creel__page_kind *kind,
                                     const char *url)
{
    return creel__follow_carrying(res, kind->steps, url, kind->sitemap_callback);
}

/* Returns how many URLs the response lists. */
static int64_t follow_entries(creel_response *res, const creel__page_kind *kind)
{
    creel_feed *feed = creel_feed_open(res);
    int64_t pages = 0, sitemaps = 0;

    for (const creel_entry *entry; (entry = creel_feed_next(feed));) {
        if (!entry->url)
            continue;
        ++*(entry->is_sitemap ? &sitemaps : &pages);
        if (entry->is_sitemap)
            /* Pages go first, so that the queue holds one sitemap's worth rather than all. */
            creel_request_set_priority(follow_sitemap(res, kind, entry->url), -1);
        else
            follow_page(res, kind, entry->url);
    }
    creel_stats_add(creel_response_crawl(res), "sitemap/urls", pages);
    return pages + sitemaps;
}

void creel__sitemap_read(creel_response *res, void *kind)
{
    if (follow_entries(res, kind) == 0)
        creel_warn("%s lists no URL", creel_response_url(res));
}

void creel__sitemap_read_robots(creel_response *res, void *kind)
{
    if (creel_response_status(res) / 100 != 2 || follow_entries(res, kind) == 0)
        follow_sitemap(res, kind, "/sitemap.xml");
}

void creel__sitemap_enter(creel_response *res, const creel__page_kind *kind)
{
    const char *url = creel_response_url(res), *path = creel_url_part(url, CREEL_URL_PATH);

    if (path && strcmp(path, "/robots.txt") == 0) {
        creel__sitemap_read_robots(res, (void *)kind);
    } else if (!creel_response_is_html(res)) {
        creel__sitemap_read(res, (void *)kind);
    } else if (follow_entries(res, kind) == 0) {
        const creel__request_step *step = step_for(kind, url);
        creel_request *req = creel__follow_carrying(
            res, kind->steps, creel_url_join(url, "/robots.txt"), kind->robots_callback);

        creel_request_override(req, "allow_status", "4xx");
        creel__request_set_errback(req, kind->robots_callback);
        /* Sitemaps list this page too, and it will not be fetched again. */
        if (step)
            creel__page_kind_run(res, step->to);
    }
}

/* Finding nothing is a failure, or a scheduled crawl would go on succeeding with no rows. */
void creel__sitemap_check_found(creel_crawl *crawl)
{
    if (creel_stats_get(crawl, "sitemap/urls") == 0 &&
        creel_stats_get(crawl, "requests/done") > 0 && !creel_setting(crawl, "redis"))
        creel_abort(crawl, "found no sitemap or feed that lists a page; give its address, or crawl "
                           "without sitemaps");
}

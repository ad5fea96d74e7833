/* Stores a row for each page that a sitemap or feed lists. Start it at one, or at a site's home. */
#include <creel/creel.h>

/* Nothing here needs freeing, and a selector that finds nothing gives NULL. */
static void page(creel_response *res)
{
    creel_item *row = creel_emit(res, "page");

    creel_item_set_text(row, "url", creel_response_url(res));
    creel_item_set_text(row, "heading", creel_css_text(creel_html(res), "h1"));
    creel_item_set_text(row, "changed", creel_meta_text(creel_response_request(res), "changed"));
}

/* Reads a sitemap, an index of them, RSS, Atom, or the sitemaps that a robots.txt names. */
static void sitemap(creel_response *res)
{
    creel_feed *feed = creel_feed_open(res);

    for (const creel_entry *entry; (entry = creel_feed_next(feed));) {
        creel_request *req = creel_follow(res, entry->url, entry->is_sitemap ? sitemap : page);

        /* Meta travels with a request to its callback. */
        creel_meta_set_text(req, "changed", entry->date);
    }
}

static void start(creel_response *res)
{
    if (!creel_response_is_html(res)) {
        sitemap(res);
        return;
    }
    /* The two usual places. Either may be missing, so a 404 is no failure. */
    CREEL_EACH(path, CREEL_LIST("/robots.txt", "/sitemap.xml"))
        creel_request_override(creel_follow(res, path, sitemap), "allow_status", "404");
}

CREEL_SPIDER(.name = "example", /* the crawl file is named after it */
             .start_urls = CREEL_LIST("https://example.com/"),
             /* List every callback here. The first handles the start URLs. */
             .callbacks = CREEL_CALLBACKS(start, sitemap, page),
             /* A limit for the first tries. `creel settings` lists the other settings. */
             .settings = CREEL_LIST("max_pages=200"));

/* Stores a row for each page of a site.
 * Try selectors with `creel shell`, and a callback with `creel parse`. */
#include <creel/creel.h>

/* Runs for each page. Nothing here needs freeing, and a selector that finds nothing gives NULL. */
static void parse(creel_response *res)
{
    creel_node *html = creel_html(res);

    /* An item is a row. Its table and columns are made as they appear. */
    creel_item *row = creel_emit(res, "page");
    creel_item_set_text(row, "url", creel_response_url(res));
    creel_item_set_text(row, "title", creel_css_text(html, "title"));
    creel_item_set_text(row, "heading", creel_css_text(html, "h1"));

    /* Each page is fetched once, however many links lead to it. `creel_follow_css(res, "a.next",
     * parse)` would take only the links that match a selector. */
    creel_follow_links(res, CREEL_LINKS(.same_host = true), parse);
}

CREEL_SPIDER(.name = "example", /* the crawl file is named after it */
             .start_urls = CREEL_LIST("https://example.com/"),
             /* List every callback here. The first handles the start URLs. */
             .callbacks = CREEL_CALLBACKS(parse),
             /* A limit for the first tries. `creel settings` lists the other settings. */
             .settings = CREEL_LIST("max_pages=200"));

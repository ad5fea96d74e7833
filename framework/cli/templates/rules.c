/* Crawls a site by rules, which say what links to take and which callback gets their pages. */
#include <creel/creel.h>

/* The rules run on a start page after this, so it needs no code. */
static void start(creel_response *res)
{
}

/* Nothing here needs freeing, and a selector that finds nothing gives NULL. */
static void detail(creel_response *res)
{
    creel_item *row = creel_emit(res, "page");

    creel_item_set_text(row, "url", creel_response_url(res));
    creel_item_set_text(row, "heading", creel_css_text(creel_html(res), "h1"));
}

CREEL_SPIDER(.name = "example", /* the crawl file is named after it */
             .start_urls = CREEL_LIST("https://example.com/"),
             /* List every callback here. The first handles the start URLs. */
             .callbacks = CREEL_CALLBACKS(start, detail),
             /* The first rule that wants a link takes it. Patterns are regular expressions. */
             .rules = CREEL_RULES(
                 /* With no callback, a page is fetched only for its links. */
                 {.allow = "/(category|list|page|tag)/|[?&]page="},
                 /* Narrow this one with a pattern, such as .allow = "/product/". */
                 {.deny = "/(cart|login|logout)\\b", .callback = detail, .follow = true}),
             /* max_pages is a limit for the first tries. */
             .settings = CREEL_LIST("stay_on_host=true", "max_pages=200"));

/* Builds one item from three pages. The row is stored whole, or not at all.
 *
 * creel run three_pages.c https://example.com/films */
#include <creel/creel.h>

static creel_deferred *fetch_link(creel_response *res, const char *selector)
{
    return creel_fetch(creel_request_new(res, creel_css_text(creel_html(res), selector)));
}

static void film(creel_response *res)
{
    /* Both downloads begin here, and run side by side. */
    creel_deferred *cast_page = fetch_link(res, "a.cast::attr(href)");
    creel_deferred *reviews_page = fetch_link(res, "a.reviews::attr(href)");
    creel_response *cast = creel_await_response(cast_page);     /* the film fails without it */
    creel_response *reviews = creel_try_response(reviews_page); /* may be missing */
    creel_item *item = creel_emit(res, "film");

    creel_item_set_text(item, "title", creel_css_text(creel_html(res), "h1"));
    creel_item_set_text(item, "review", creel_css_text(creel_html(reviews), "blockquote"));

    creel_value *actors = creel_item_set_list(item, "actors");
    CREEL_EACH(name, creel_css_texts(creel_html(cast), "li.actor"))
        creel_value_set_text(actors, NULL, name);
}

static void list(creel_response *res)
{
    creel_follow_css(res, "a.film", film);
}

CREEL_SPIDER(.name = "films", .callbacks = CREEL_CALLBACKS(list, film));

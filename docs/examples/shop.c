/* The spider of `./dev demo`: walks a shop's lists, and stores each product with its stock.
 * creel run shop.c URL */
#include <creel/creel.h>

static void product_page(creel_response *res)
{
    creel_node *detail = creel_css_first(creel_html(res), "div.detail");
    const char *stock_link = creel_css_text(detail, "a.stock::attr(href)");

    /* Other pages are crawled while this one waits. */
    creel_response *stock = creel_await_response(creel_fetch(creel_request_new(res, stock_link)));

    creel_item *row = creel_emit(res, "product");
    creel_item_set_text(row, "sku", creel_css_text(detail, ".sku"));
    creel_item_set_text(row, "name", creel_css_text(detail, "h1"));
    creel_item_parse_number(row, "price", creel_css_text(detail, ".price"));
    creel_item_set_value(row, "in_stock", creel_value_get(creel_json(stock), "count"));
}

static void list_page(creel_response *res)
{
    creel_follow_css(res, ".pager a", list_page);
    creel_follow_css(res, ".card a", product_page);
}

CREEL_SPIDER(.name = "shop", .callbacks = CREEL_CALLBACKS(list_page, product_page));

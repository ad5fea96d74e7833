/* creel run render_login.c https://example.com/login -a user=ann --secret password=PASSWORD */
#include <creel/creel.h>

static void orders(creel_response *res)
{
    /* The steps below kept each answer of the site's own API. */
    CREEL_EACH(answer, creel_css(creel_html(res), "script[data-creel=json]")) {
        CREEL_EACH(order, creel_value_members(creel_value_at(creel_node_json(answer), "/orders")))
            creel_item_set_value(creel_emit(res, "purchase"), "id", creel_value_at(order, "/id"));
    }
}

static void account(creel_response *res)
{
    creel_request_override(creel_follow(res, "/orders", orders), "render_steps",
                           "[{\"json\": \"/api/orders\"}, {\"more\": \"button.older\"}]");
}

static void start(creel_crawl *crawl)
{
    creel_request_override(creel_start(crawl, creel_start_urls(crawl)[0], account), "render_steps",
                           "[{\"type\": \"#user\", \"arg\": \"user\"},"
                           " {\"type\": \"#password\", \"arg\": \"password\"},"
                           " {\"click\": \"button\"},"
                           " {\"wait\": \".account\"}]");
}

CREEL_SPIDER(.name = "orders", .callbacks = CREEL_CALLBACKS(account, orders), .start = start);

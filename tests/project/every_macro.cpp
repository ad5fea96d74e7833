/* Uses every macro of plugin.h from C++, with every field in its order. */
#include <creel/creel.h>

#include <string>

static void product(creel_response *res)
{
    creel_item *item = creel_emit(res, "product");
    std::string words;

    CREEL_EACH(text, creel_css_texts(creel_html(res), "td.sku"))
        words += text;
    creel_item_set_text(item, "sku", words.c_str());
    creel_item_set_value(item, "greeting", creel_setting(creel_response_crawl(res), "greeting"));
}

static void list(creel_response *)
{
}

static void spider_hook(creel_crawl *crawl)
{
    creel_stats_add(crawl, "cpp/spider", 1);
}

template <typename... Rest> static creel_deferred *ignore(creel_stage *, Rest...)
{
    return creel_pass();
}

static creel_deferred *sign(creel_stage *, creel_request *req)
{
    creel_request_set_header(req, "X-Language", "C++");
    return creel_pass();
}

static creel_deferred *mark(creel_stage *, creel_item *item)
{
    creel_item_set_int(item, "marks", creel_item_int(item, "marks", 0) + 1);
    return creel_pass();
}

static creel_deferred *not_the_first(creel_stage *, const creel_item *item)
{
    return std::string(creel_item_text(item, "sku")) == "0000000" ? creel_drop("first")
                                                                  : creel_pass();
}

CREEL_SPIDER(.name = "cpp", .start_urls = nullptr, .allowed_domains = CREEL_LIST("127.0.0.1"),
             .settings = CREEL_LIST("retries=0", "timeout=60"),
             .declares = CREEL_SETTINGS({"greeting", CREEL_SETTING_TEXT, "hello", "A word"}),
             .tables = CREEL_TABLES({"product", CREEL_LIST("sku"), CREEL_LIST("greeting")}),
             .rules = CREEL_RULES({"/p/", nullptr, product, false, nullptr, nullptr, nullptr},
                                  {"/list/", nullptr, nullptr, true,
                                   CREEL_LINKS(.allow_hosts = CREEL_LIST("127.0.0.1")), nullptr,
                                   nullptr}),
             .callbacks = CREEL_CALLBACKS(list, product), .parallel = false, .data_size = 8,
             .open = spider_hook, .start = nullptr, .idle = nullptr, .close = spider_hook);
CREEL_MIDDLEWARE(.name = "sign", .order = 450, .coroutine = false, .declares = nullptr,
                 .data_size = 8, .open = ignore, .idle = ignore, .close = ignore, .request = sign,
                 .response = ignore, .error = nullptr, .host_data_size = 8,
                 .clear_host_data = nullptr);
CREEL_SPIDER_MIDDLEWARE(.name = "mark_early", .response = ignore, .request = ignore, .item = mark,
                        .error = nullptr);
CREEL_FILTER(.name = "not_the_first", .item = not_the_first);
CREEL_PROCESSOR(.name = "mark_late", .item = mark);

/* A plugin of every kind, for the headers beside it. Neither may change. */
#include <creel/creel.h>

#include <stdio.h>
#include <string.h>

static void item_page(creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    creel_response *csv = creel_await_response(creel_fetch(creel_request_new(res, "/rows.csv")));
    creel_response *map = creel_await_response(creel_fetch(creel_request_new(res, "/map.xml")));
    const creel_entry *entry = creel_feed_next(creel_feed_open(map));
    const creel_value *row = creel_csv_next(creel_csv_open(
        csv, CREEL_CSV(.delimiter = '|', .quote = '~', .columns = CREEL_LIST("a", "b"))));

    for (int turn = 1; turn <= 2; turn++) {
        creel_item *item = creel_emit(res, "thing");

        creel_item_set_text(item, "name", creel_css_text(creel_html(res), "h1"));
        creel_item_set_int(item, "turn", turn);
        creel_item_set_text(item, "anchor", creel_meta_text(req, "anchor"));
        creel_item_set_value(item, "cell", creel_value_get(row, "b"));
        creel_item_set_text(item, "changed", entry ? entry->date : NULL);
        creel_item_set_value(item, "wait", creel_setting(creel_response_crawl(res), "patience"));
    }
    creel_emit(res, "unwanted");
}

static void home(creel_response *res)
{
    puts("home");
}

static void missing(creel_response *res)
{
    printf("missing:%s\n", creel_response_error_code(res) == CREEL_BAD_STATUS ? "status" : "other");
}

static void label(creel_request *req, const creel_link *link)
{
    creel_meta_set_text(req, "anchor", link->text);
}

static void scraped(const creel_event *event, void *data)
{
    *(int *)creel_crawl_data(event->crawl) += strcmp(creel_item_type(event->item), "thing") == 0;
}

static void open_spider(creel_crawl *crawl)
{
    creel_on(crawl, CREEL_ITEM_SCRAPED, scraped, NULL, NULL);
}

static void start_spider(creel_crawl *crawl)
{
    creel_start(crawl, *creel_start_urls(crawl), home);
}

static void idle_spider(creel_crawl *crawl)
{
    puts("idle");
}

static void close_spider(creel_crawl *crawl)
{
    printf("scraped:%d\n", *(int *)creel_crawl_data(crawl));
}

CREEL_SPIDER(.name = "old", .start_urls = CREEL_LIST("http://127.0.0.1:1/"),
             .allowed_domains = CREEL_LIST("127.0.0.1"), .settings = CREEL_LIST("patience=1500ms"),
             .declares = CREEL_SETTINGS({"patience", CREEL_SETTING_SECONDS, "1", "How long"}),
             .tables = CREEL_TABLES({.name = "other"}, {.name = "thing",
                                                        .key = CREEL_LIST("name"),
                                                        .indexes = CREEL_LIST("turn")}),
             .rules = CREEL_RULES({.allow = "/never/"},
                                  {.allow = "/item/",
                                   .deny = "denied",
                                   .callback = item_page,
                                   .follow = true,
                                   .links = CREEL_LINKS(.restrict_css = "main"),
                                   .errback = missing,
                                   .process_request = label}),
             .callbacks = CREEL_CALLBACKS(home, item_page, missing), .parallel = false,
             .data_size = sizeof(int), .open = open_spider, .start = start_spider,
             .idle = idle_spider, .close = close_spider);

static creel_deferred *open_stage(creel_stage *self)
{
    *(const char **)creel_stage_data(self) = "opened";
    return creel_pass();
}

static creel_deferred *close_stage(creel_stage *self)
{
    puts(*(const char **)creel_stage_data(self));
    return creel_pass();
}

static creel_deferred *sign(creel_stage *self, creel_request *req)
{
    creel_await(creel_sleep(0));
    creel_request_set_header(req, "X-Old", "yes");
    return creel_pass();
}

static creel_deferred *tally(creel_stage *self, creel_response *res)
{
    ++*(int *)creel_host_data(self, creel_response_request(res));
    return creel_pass();
}

static creel_deferred *no_error(creel_stage *self, const creel_request *req,
                                const creel_result *failure)
{
    puts("error");
    return creel_pass();
}

static void report_host(void *data)
{
    printf("responses:%d\n", *(int *)data);
}

CREEL_MIDDLEWARE(.name = "old_middleware", .order = 450, .coroutine = true,
                 .data_size = sizeof(char *), .open = open_stage, .close = close_stage,
                 .request = sign, .response = tally, .error = no_error,
                 .host_data_size = sizeof(int), .clear_host_data = report_host);

static creel_deferred *skip_link(creel_stage *self, const creel_response *from, creel_request *req)
{
    return strstr(creel_request_url(req), "skipped") ? creel_drop("skipped") : creel_pass();
}

static creel_deferred *mark(creel_stage *self, creel_item *item)
{
    creel_item_set_int(item, "marks", creel_item_int(item, "marks", 0) + 1);
    return creel_pass();
}

static creel_deferred *wanted(creel_stage *self, const creel_item *item)
{
    return creel_item_text(item, "name") ? creel_pass() : creel_drop("no name");
}

CREEL_SPIDER_MIDDLEWARE(.name = "old_spider_middleware", .request = skip_link, .item = mark);
CREEL_FILTER(.name = "old_filter", .item = wanted);
CREEL_PROCESSOR(.name = "old_processor", .item = mark);

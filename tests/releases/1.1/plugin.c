/* A plugin that uses all that the headers beside it added. Neither may change. */
#include <creel/creel.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_queried(creel_item *item, const creel_response *res)
{
    const creel_match *page = creel_response_match(res);
    const creel_match *price = creel_query_first(page, ".price");

    creel_item_set_match(item, "price", price, "number");
    creel_item_set_value(
        item, "sku",
        creel_match_value(creel_match_regex(creel_query_first(page, "h1"), "#(\\d+)"), "int"));
    creel_item_parse_currency(item, "currency", creel_node_text(creel_match_node(price)));
    creel_item_parse_time(item, "added", creel_css_text(creel_html(res), "time"));
    creel_item_set_value(item, "sizes", creel_node_table(creel_html(res)));
    CREEL_EACH(match, creel_query(page, "link[rel=canonical]"))
        creel_item_set_text(item, "canonical",
                            creel_url_part(*creel_match_links(match), CREEL_URL_PATH));
}

static void product(creel_response *res)
{
    creel_item *item = creel_emit(res, "product");
    const char *heading = creel_node_spaced_text(
        creel_match_node(creel_query_first(creel_response_match(res), "h1")));
    const char *name = creel_text_trim(creel_regex_replace(heading, "#\\d+", ""));

    creel_response_claim(res, "/lamp");
    add_queried(item, res);
    creel_item_set_text(item, "slug",
                        creel_text_join(creel_text_split(creel_text_lower(name), NULL), "-"));
    creel_item_set_text(item, "label", creel_text_upper(creel_text_replace(name, "Desk", "Café")));
}

static void home(creel_response *res)
{
    const creel_link_options *options = CREEL_LINKS(.frames = true, .check_file_links = true);

    printf("sound:%d,%d\n", !creel_query_check("h1", "number", NULL),
           !creel_query_check("h1[", NULL, NULL));
    CREEL_EACH(link, creel_links(res, options)) {
        if (creel_text_starts_with(link->url, "http://") && creel_text_ends_with(link->url, ".js"))
            printf("may_be_file:%d\n", link->may_be_file);
    }
    creel_follow_links(res, options, product);
}

CREEL_SPIDER(.name = "old", .callbacks = CREEL_CALLBACKS(home, product));

typedef struct host {
    char *name;
    int64_t responses;
} host;

static creel_deferred *sign(creel_stage *self, creel_request *req)
{
    creel_request_set_header(req, "X-Old", "yes");
    if (creel_route_wait(self, req, NULL) == 0)
        creel_request_set_header(req, "X-Copy", *creel_request_headers(req, "x-old"));
    return creel_pass();
}

static creel_deferred *tally(creel_stage *self, creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    host *data = creel_host_data(self, req);

    if (!data->name)
        data->name = strdup(creel_request_host(req));
    printf("%s:%lld\n", data->name, (long long)++data->responses);
    creel_route_report(self, req, false);
    return creel_pass();
}

static void save_host(const void *data, creel_value *saved)
{
    creel_value_set_text(saved, NULL, ((const host *)data)->name);
    creel_value_set_int(saved, NULL, ((const host *)data)->responses);
}

static void load_host(void *data, const creel_value *saved)
{
    const char *name = creel_value_text(creel_value_at(saved, "/0"));

    *(host *)data =
        (host){name ? strdup(name) : NULL, creel_value_int(creel_value_at(saved, "/1"), 0)};
}

static void clear_host(void *data)
{
    free(((host *)data)->name);
}

CREEL_MIDDLEWARE(.name = "old_middleware", .order = 450, .request = sign, .response = tally,
                 .host_data_size = sizeof(host), .clear_host_data = clear_host,
                 .host_data_may_leave = true, .save_host_data = save_host,
                 .load_host_data = load_host);

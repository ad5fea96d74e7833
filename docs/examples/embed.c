/* Runs two crawls at once, on an event loop that belongs to this program.
 * cc embed.c $(pkg-config --cflags --libs creel libevent) && ./a.out URL OTHER_URL */
#include <creel/creel.h>

#include <event2/event.h>
#include <signal.h>
#include <stdio.h>

static void page(creel_response *res)
{
    CREEL_EACH(heading, creel_css(creel_html(res), "h1"))
        creel_item_set_text(creel_emit(res, "heading"), "text", creel_css_text(heading, "h1"));
}

CREEL_SPIDER(.name = "headings", .callbacks = CREEL_CALLBACKS(page));

static creel_deferred *report(const creel_result *result, void *failed)
{
    const creel_value *crawl = creel_result_value(result);

    if (creel_result_ok(result)) {
        long long items = creel_value_int(creel_value_get(crawl, "items"), 0);

        printf("%s holds %lld item%s\n", creel_value_text(creel_value_get(crawl, "db")), items,
               items == 1 ? "" : "s");
    } else {
        fprintf(stderr, "%s\n", creel_result_message(result));
        *(bool *)failed = true;
    }
    return creel_pass();
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;

    const creel_plan plans[] = {
        {.size = sizeof(creel_plan), .spider = "headings", .start_urls = CREEL_LIST(argv[1])},
        {.size = sizeof(creel_plan),
         .spider = "site",
         .db = "other.db",
         .start_urls = CREEL_LIST(argv[2]),
         .settings = CREEL_LIST("depth_limit=1")},
    };
    struct event_base *loop = event_base_new();
    bool failed = false;

    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < 2; i++)
        creel_deferred_unref(creel_both(creel_run(loop, &plans[i]), report, &failed, NULL));
    event_base_dispatch(loop);
    event_base_free(loop);
    return failed;
}

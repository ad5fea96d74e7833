/* run.c: `creel run`. */
#include "cli/drive.h"

static int run(creel__args *args)
{
    creel__whole_plan plan = {
        .common = {.spider = args->operands[0], .start_urls = args->operands + 1}};

    if (strstr(plan.common.spider, "://"))
        return creel__usage_error(args, "name the spider first, or use `creel crawl` for a URL");
    return creel__drive(args, &plan);
}

const creel__command creel__run_command = {
    .name = "run",
    .operands = "SPIDER [URL...]",
    .summary = "Run a spider",
    .description =
        "A spider says which links to follow and what to store; `creel new` writes one. SPIDER is "
        "a .yaml file, a .c file, a .so file or the name of a built-in spider (site, sitemap or "
        "check). Creel compiles a .c file for you, and caches the result.\n"
        "URLs that you give replace the spider's own start URLs. If the crawl is stopped, repeat "
        "the command to carry on.",
    .examples = "creel run shop.yaml\n"
                "creel run shop.c https://example.com/sale -s delay=500ms -o products.csv\n"
                "creel run shop.c --plugin sign.c --secret token=SHOP_TOKEN",
    .min_operands = 1,
    .max_operands = CREEL__ANY_NUMBER,
    .options = {creel__begin_options, creel__fetch_options, creel__drive_options},
    .run = run,
};

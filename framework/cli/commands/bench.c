/* bench.c: `creel bench`. */
#include "cli/commands/bench.h"

#include "base/value.h"
#include "cli/terminal/watch.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
    DEFAULT_RUNS = 5,
    MOST_RUNS = 1000
};

static const creel__option options[] = {
    {"runs", .value = "N", .help = "How many times to crawl; 5 by default"},
    {"no-profile", .help = "Measure only the totals, since timing each part slows the crawl"},
    {"json", .help = "Print the figures as JSON"},
    {"arg", 'a', "NAME=VALUE", "Pass an argument to the spider and the plugins", .repeats = true},
    {"plugin", .value = "FILE", .help = "Load middlewares or pipeline stages from a .c or .so file",
     .repeats = true},
    {"urls", .value = "FILE", .help = "Read start URLs from FILE, one on each line or as CSV"},
    {"url-column", .value = "NAME",
     .help = "The column of that list that holds the URLs, by its name or its number"},
    {"set", 's', "NAME=VALUE", "Change a setting; `creel settings` lists them", .repeats = true},
    CREEL__CONFIG_OPTION,
    {"secret", .value = "NAME=ENV_VAR", .repeats = true,
     .help = "Pass the value of ENV_VAR as the argument NAME, and never store or log it"},
    {"quiet", 'q', .help = "Print only the figures and errors"},
    {0},
};

static bool can_be_read_again(const char *list)
{
    struct stat status;

    return strcmp(list, "-") != 0 && (stat(list, &status) != 0 || S_ISREG(status.st_mode));
}

static int bench(creel__args *args)
{
    creel__whole_plan plan = {
        .common = {.spider = args->operands[0], .start_urls = args->operands + 1}};
    creel_value *runs = creel__container_new(&args->arena, CREEL_LIST);
    int64_t count = DEFAULT_RUNS;

    creel__console_open(args);
    if (strstr(plan.common.spider, "://"))
        return creel__usage_error(args, "name the spider first; that of `creel crawl` is `site`");
    if (!creel__option_int(args, "runs", 1, MOST_RUNS, &count))
        return CREEL__EXIT_USAGE;

    int status = creel__read_plan(args, &plan);
    if (status != CREEL__EXIT_OK)
        return status;
    if (plan.common.url_list && !can_be_read_again(plan.common.url_list))
        return creel__usage_error(args, "--urls must name a file, since every run reads it");
    for (int64_t run = 1; run <= count; run++) {
        creel_log(CREEL_INFO, "Run %" PRId64 " of %" PRId64, run, count);
        if ((status = creel__bench_run(args, &plan, runs)) != CREEL__EXIT_OK)
            return status;
    }
    (creel__flag(args, "json") ? creel__bench_print_json : creel__bench_print)(&args->arena, runs);
    return CREEL__EXIT_OK;
}

const creel__command creel__bench_command = {
    .name = "bench",
    .operands = "SPIDER [URL...]",
    .summary = "Time a crawl, and show where the time went",
    .description = "Runs the crawl several times, as `creel run` would. Each run writes to a file "
                   "under $TMPDIR, which is then removed.\n"
                   "Every run really fetches the pages. On a site that is not yours, keep the "
                   "crawl short with -s max_pages=N.",
    .examples = "creel bench shop.c --runs 5 -s max_pages=500\n"
                "creel bench site http://localhost:8000/ --json",
    .min_operands = 1,
    .max_operands = CREEL__ANY_NUMBER,
    .options = {options},
    .run = bench,
};

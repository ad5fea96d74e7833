/* crawl.c: `creel crawl`, which turns its options into arguments of a built-in spider. */
#include "app/launch/words.h"
#include "cli/drive.h"
#include "text/regex.h"

#include <creel/text.h>

static const creel__option options[] = {
    {"allow", .value = "REGEX", .help = "Follow only links whose URL matches REGEX",
     .repeats = true},
    {"deny", .value = "REGEX", .help = "Follow no link whose URL matches REGEX", .repeats = true},
    {"follow", .value = "QUERY", .help = "Follow only the links that QUERY finds", .repeats = true},
    {"depth", .value = "N", .help = "Go at most this many links from a start URL"},
    {"no-follow", .help = "Fetch only the start URLs"},
    {"sitemap", .help = "Fetch the pages that the sites' sitemaps list, and follow no links; the "
                        "file is then sitemap.db"},
    {"assets", .help = "Also fetch each page's styles, scripts, images, fonts and frames"},
    {"field", .value = "NAME=QUERY",
     .help = "Store the first match of QUERY in the column NAME. Write NAME:number or NAME:url to "
             "convert it, or NAME:list to store every match",
     .repeats = true},
    {"each", .value = "QUERY",
     .help = "Make a row for each match of QUERY, and look for the fields inside that match"},
    {"item", .value = "TABLE", .help = "Store the extracted rows in this table"},
    {"print-spider",
     .help = "Print a .yaml spider that does what these options do, and fetch nothing"},
    {0},
};

static bool sets(creel__args *args, const char *prefix)
{
    CREEL_EACH(setting, creel__option_values(args, "set")) {
        if (creel_text_starts_with(setting, prefix))
            return true;
    }
    return false;
}

static bool reads_archive(creel__args *args)
{
    return creel__flag(args, "from-warc") || sets(args, "from_warc=");
}

static bool has_urls(creel__args *args)
{
    return args->operand_count || creel__flag(args, "urls") || creel__flag(args, "urls-sql");
}

static int check_options(creel__args *args)
{
    static const char *const patterns[] = {"allow", "deny"};
    int64_t depth = 0;

    /* A worker can take all its work from Redis. */
    if (!has_urls(args) && !reads_archive(args) && !creel__flag(args, "print-spider") &&
        !sets(args, "redis"))
        return creel__usage_error(args, "creel crawl needs a URL, --urls or --urls-sql");
    if (!has_urls(args) && reads_archive(args) && creel__flag(args, "sitemap"))
        return creel__usage_error(args, "--sitemap needs the URL of a site in the archive");
    if (creel__flag(args, "follow") &&
        (creel__flag(args, "no-follow") || creel__flag(args, "sitemap")))
        return creel__usage_error(args, "--follow goes with neither --no-follow nor --sitemap");
    if (!creel__option_int(args, "depth", 0, INT32_MAX, &depth))
        return CREEL__EXIT_USAGE;
    for (size_t i = 0; i < CREEL__COUNT(patterns); i++) {
        CREEL_EACH(pattern, creel__option_values(args, patterns[i])) {
            const char *error = creel__regex_check(&args->arena, pattern);

            if (error)
                return creel__usage_error(args, "--%s: %s", patterns[i], error);
        }
    }
    return CREEL__EXIT_OK;
}

/* The values of a repeated option are joined by newlines. */
static void pass_on(creel__args *args, creel__words *to, const char *option, const char *argument)
{
    creel__buffer pair = {0};

    CREEL_EACH(value, creel__option_values(args, option)) {
        if (pair.len)
            creel__buffer_printf(&pair, "\n%s", value);
        else
            creel__buffer_printf(&pair, "%s=%s", argument, value);
    }
    if (pair.len)
        creel__words_add(&args->arena, to, creel__buffer_move(&pair, &args->arena));
}

/* The spider's own and the command's. A secret has no place in a file. */
static const creel_value *settings_to_print(creel__launch *launch)
{
    creel_value *settings = creel__container_new(&launch->arena, CREEL_MAP);
    const creel__setting *setting;

    for (size_t i = 0; (setting = creel__settings_at(launch->settings, i)); i++) {
        if (setting->origin != CREEL__FROM_SPIDER && setting->origin != CREEL__FROM_COMMAND_LINE)
            continue;
        if (creel__setting_is_secret(setting))
            creel_log(CREEL_WARNING,
                      "%s holds a secret, so it is left out; give it to `creel run` with -s",
                      setting->row->name);
        else
            creel_value_set_text(settings, setting->row->name, setting->text);
    }
    return settings;
}

static int print_spider(creel__args *args, creel__whole_plan *plan)
{
    int status = creel__read_plan(args, plan);

    if (status != CREEL__EXIT_OK)
        return status;

    creel__launch *launch = creel__launch_new(plan);
    creel__buffer file = {0};
    const char *error = NULL;

    if (!creel__launch_configure(launch))
        status = creel__launch_error(args, launch);
    else if ((error = creel__spider_file_write(&file, &args->arena, launch->blueprint, launch->args,
                                               settings_to_print(launch), launch->start_urls)))
        status = creel__usage_error(args, "%s", error);
    else
        fputs(creel__buffer_text(&file), stdout);
    CREEL_EACH(option, CREEL_LIST("urls", "url-column", "urls-sql", "plugin", "config", "db",
                                  "output", "stream", "markdown"))
        if (status == CREEL__EXIT_OK && creel__flag(args, option))
            creel_log(CREEL_INFO, "--%s is no part of a spider file; give it to `creel run`",
                      option);
    creel__buffer_free(&file);
    creel__launch_free(launch);
    return status;
}

static int crawl(creel__args *args)
{
    static const char *const passed[] = {"allow", "deny", "field", "each", "item"};
    creel__words arguments = {0}, settings = {0};
    const char *depth = creel__option_value(args, "depth");
    int status = check_options(args);

    if (status != CREEL__EXIT_OK)
        return status;
    for (size_t i = 0; i < CREEL__COUNT(passed); i++)
        pass_on(args, &arguments, passed[i], passed[i]);
    pass_on(args, &arguments, "follow", "links");
    /* Every page of the archive is taken anyway. */
    if (creel__flag(args, "no-follow") ||
        (reads_archive(args) && !has_urls(args) && !creel__flag(args, "follow")))
        creel__words_add(&args->arena, &arguments, "follow=false");
    if (creel__flag(args, "assets"))
        creel__words_add(&args->arena, &settings, "assets=true");
    if (depth)
        creel__words_add(&args->arena, &settings,
                         creel__arena_printf(&args->arena, "depth_limit=%s", depth));

    creel__whole_plan plan = {
        .common = {.spider = creel__flag(args, "sitemap") ? "sitemap" : "site",
                   .start_urls = args->operands,
                   .args = arguments.list,
                   .settings = settings.list}};

    return creel__flag(args, "print-spider") ? print_spider(args, &plan)
                                             : creel__drive(args, &plan);
}

const creel__command creel__crawl_command = {
    .name = "crawl",
    .operands = "[URL...]",
    .summary = "Crawl a site, with no code to write",
    .description = "Follows the links on the start URLs' hosts, and stores a row for each page in "
                   "the table `page` of the SQLite file site.db. If the crawl is stopped, repeat "
                   "the command to carry on.\n"
                   "A QUERY is a CSS selector such as 'a.next' or 'img::attr(src)', an XPath "
                   "expression, or a query with a prefix, such as json:/name or auto:text. `creel "
                   "shell URL` lets you try them.",
    .examples = "creel crawl https://example.com --depth 2\n"
                "creel crawl https://example.com --each article --field name=h3 --item card\n"
                "creel crawl https://example.com --follow a.next --print-spider > site.yaml\n"
                "creel crawl --urls list.txt --no-follow -o pages.csv",
    .max_operands = CREEL__ANY_NUMBER,
    .options = {options, creel__begin_options, creel__fetch_options, creel__drive_options},
    .run = crawl,
};

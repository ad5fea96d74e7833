/* plan.c: from a command line to a plan. */
#include "app/launch/words.h"
#include "browser/browser.h"
#include "cli/drive.h"

#include <stdlib.h>

const creel__option creel__begin_options[] = {
    {"db", .value = "FILE",
     .help =
         "The SQLite file for the queue and the results; by default it is named after the spider"},
    {"fresh", .help = "Start over, and replace the crawl that is in the file"},
    {"arg", 'a', "NAME=VALUE", "Pass an argument to the spider and the plugins", .repeats = true},
    {"plugin", .value = "FILE", .help = "Load middlewares or pipeline stages from a .c or .so file",
     .repeats = true},
    {0},
};

const creel__option creel__fetch_options[] = {
    {"from-warc", .value = "PATH",
     .help = "Read responses from this web archive instead of the network; with no start URL, take "
             "all its pages"},
    {"step", .value = "STEP", .repeats = true,
     .help = "Open each page in a browser and do STEP there, such as 'click a.more' or 'scroll'"},
    {"start-step", .value = "STEP", .repeats = true,
     .help = "Do STEP on the start URLs only, before any other step, such as 'type #user=ann'"},
    {0},
};

const creel__option creel__drive_options[] = {
    {"urls", .value = "FILE",
     .help = "Read start URLs from FILE, one on each line or as CSV; - is standard input"},
    {"url-column", .value = "NAME",
     .help = "The column of that list that holds the URLs, by its name or its number"},
    {"urls-sql", .value = "DB QUERY",
     .help = "Read start URLs from an SQL query on any SQLite file", .takes_two_words = true},
    {"again", .help = "If the crawl is finished, crawl again as a new pass in the same file; "
                      "otherwise carry on"},
    {"set", 's', "NAME=VALUE", "Change a setting; `creel settings` lists them", .repeats = true},
    CREEL__CONFIG_OPTION,
    {"secret", .value = "NAME=ENV_VAR", .repeats = true,
     .help = "Pass the value of ENV_VAR as the argument NAME, and never store or log it"},
    {"output", 'o', "FILE",
     .help = "Export the items to FILE, such as items.csv, if the run ends with status 0"},
    {"stream", .help = "Write each item to standard output, as a line of JSON, once it is stored"},
    {"markdown", .value = "FOLDER",
     .help = "Store the pages, and at the end write each to FOLDER as a Markdown file"},
    {"debug", .help = "Compile .c files with the address and undefined-behaviour sanitizers"},
    {"quiet", 'q', .help = "Print only errors"},
    CREEL__LOG_LEVEL_OPTION,
    CREEL__LOG_FORMAT_OPTION,
    CREEL__LOG_EVERY_OPTION,
    {0},
};

/* A later -s can still turn it off. */
static const char *const *with_setting(creel__args *args, const char *const *settings,
                                       const char *pair)
{
    creel__words words = {0};

    for (; settings && *settings; settings++)
        creel__words_add(&args->arena, &words, *settings);
    creel__words_add(&args->arena, &words, pair);
    return words.list;
}

static const char *const *joined(creel__args *args, const char *const *first, const char *option)
{
    creel__words words = {0};

    CREEL_EACH(value, creel__option_values(args, option)) {
        for (; first && *first; first++)
            creel__words_add(&args->arena, &words, *first);
        creel__words_add(&args->arena, &words, value);
    }
    return words.count ? words.list : first;
}

/* No message quotes what follows the "=": it may be the secret itself, typed there by mistake. */
static int read_secrets(creel__args *args, creel_plan *plan)
{
    creel__words secrets = {0};

    CREEL_EACH(pair, creel__option_values(args, "secret")) {
        int len = (int)strcspn(pair, "=");

        if (!len || !pair[len])
            return creel__usage_error(args, "--secret is written NAME=ENV_VAR");

        const char *value = getenv(pair + len + 1);

        if (!value || !*value)
            return creel__usage_error(args,
                                      "--secret %.*s=... must name an environment variable that is "
                                      "set; give the variable's name, without a $",
                                      len, pair);
        creel__words_add(&args->arena, &secrets,
                         creel__arena_printf(&args->arena, "%.*s=%s", len, pair, value));
    }
    plan->secrets = secrets.list;
    return CREEL__EXIT_OK;
}

/* The flags only write the setting render_steps, which is what a resume reads. */
static int read_steps(creel__args *args, creel_plan *plan)
{
    static const char setting[] = "render_steps=";
    creel_value *steps = creel__container_new(&args->arena, CREEL_LIST);
    creel__words settings = {0};

    CREEL_EACH(option, CREEL_LIST("start-step", "step")) {
        CREEL_EACH(words, creel__option_values(args, option)) {
            creel_value *step = creel__step_from_words(words);
            const char *fault = creel__step_fault(step);

            if (fault)
                return creel__usage_error(args, "--%s: %s", option, fault);
            if (strcmp(option, "start-step") == 0)
                creel_value_set_bool(step, "start", true);
            creel_value_set_value(steps, NULL, step);
        }
    }
    if (!creel_value_count(steps))
        return CREEL__EXIT_OK;
    CREEL_EACH(pair, plan->settings) {
        if (strncmp(pair, setting, strlen(setting)) == 0)
            return creel__usage_error(args, "give the steps either by flags or as render_steps");
        creel__words_add(&args->arena, &settings, pair);
    }
    creel__words_add(&args->arena, &settings,
                     creel__arena_printf(&args->arena, "%s%s", setting, creel_value_json(steps)));
    plan->settings = settings.list;
    return CREEL__EXIT_OK;
}

int creel__read_plan(creel__args *args, creel__whole_plan *plan)
{
    creel_plan *common = &plan->common;
    const char **sql = creel__option_values(args, "urls-sql");
    const char *archive = creel__option_value(args, "from-warc");

    if (!common->db)
        common->db = creel__option_value(args, "db");
    common->again = creel__flag(args, "again");
    common->fresh = creel__flag(args, "fresh");
    common->url_list = creel__option_value(args, "urls");
    common->plugins = creel__option_values(args, "plugin");
    if (creel__option_value(args, "markdown"))
        common->settings = with_setting(args, common->settings, "store_bodies=true");
    if (archive)
        common->settings = with_setting(args, common->settings,
                                        creel__arena_printf(&args->arena, "from_warc=%s", archive));
    common->settings = joined(args, common->settings, "set");
    common->args = joined(args, common->args, "arg");
    plan->url_column = creel__option_value(args, "url-column");
    plan->sql_db = sql[0];
    plan->sql = sql[0] ? sql[1] : NULL;
    plan->config = creel__option_value(args, "config");
    plan->reads_surroundings = true;
    plan->debug = creel__flag(args, "debug");

    if (common->db && !*common->db)
        return creel__usage_error(args, "the name of the crawl file is empty");
    if (archive && !*archive)
        return creel__usage_error(args, "the path after --from-warc is empty");
    if (common->again && common->fresh)
        return creel__usage_error(args, "--again keeps the earlier passes and --fresh erases them; "
                                        "give only one");
    if (common->url_list && plan->sql)
        return creel__usage_error(args, "give either --urls or --urls-sql");
    /* A resume and a replay can have the list of an earlier run. */
    if (plan->url_column && !common->url_list && !plan->sql && common->spider && !plan->replay)
        return creel__usage_error(args, "--url-column needs a list of URLs, such as --urls FILE");

    int status = read_secrets(args, common);

    if (status == CREEL__EXIT_OK)
        status = read_steps(args, common);
    return status == CREEL__EXIT_OK && plan->debug ? creel__load_sanitizers(args) : status;
}

int creel__launch_error(const creel__args *args, const creel__launch *launch)
{
    creel__failure("%s", launch->error);
    return launch->misused ? CREEL__EXIT_USAGE : CREEL__EXIT_FAILED;
}

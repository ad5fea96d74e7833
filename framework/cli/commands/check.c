/* check.c: `creel check`, which runs the built-in link checker. */
#include "app/launch/words.h"
#include "cli/drive.h"
#include "text/regex.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>

static const creel__option options[] = {
    {"ignore", .value = "REGEX", .help = "Neither check nor crawl a link whose URL matches REGEX",
     .repeats = true},
    {"ignore-status", .value = "STATUS",
     .help = "Do not count these statuses as broken, as in 403,429 or 5xx or all", .repeats = true},
    {"no-external", .help = "Check no link to another site"},
    {"redirects", .help = "Also list the links that have moved permanently"},
    {"unchecked", .help = "Also list the links that could not be checked"},
    {"format", .value = "text|table|csv|json|jsonl",
     .help = "How to print the links; text by default"},
    {"raw", .help = "Do not cut cells to fit the terminal, and do not escape CSV text that looks "
                    "like a formula"},
    {"db", .value = "FILE", .help = "Keep the check in this file, so that it can be resumed"},
    {"fresh", .help = "Start over, and replace the check that is in the file"},
    {"again", .help = "If the check in the file is finished, check again; otherwise carry on"},
    {"set", 's', "NAME=VALUE", "Change a setting; `creel settings check` lists them",
     .repeats = true},
    CREEL__CONFIG_OPTION,
    {"quiet", 'q', .help = "Print only the links, and errors"},
    CREEL__LOG_LEVEL_OPTION,
    CREEL__LOG_FORMAT_OPTION,
    CREEL__LOG_EVERY_OPTION,
    {0},
};

static int check_options(creel__args *args)
{
    CREEL_EACH(pattern, creel__option_values(args, "ignore")) {
        const char *error = *pattern ? creel__regex_check(&args->arena, pattern)
                                     : "an empty pattern would match every link";

        if (error)
            return creel__usage_error(args, "--ignore: %s", error);
    }
    CREEL_EACH(list, creel__option_values(args, "ignore-status"))
        if (!creel_regex_test(list, "^([1-9](?:\\d\\d|xx)|all)(?:,(?1))*\\z"))
            return creel__usage_error(
                args, "--ignore-status takes statuses such as 403,429, 5xx or all, not \"%s\"",
                list);
    return CREEL__EXIT_OK;
}

static void pass_on(creel__args *args, creel__words *to, const char *option, const char *argument,
                    const char *separator)
{
    if (creel__flag(args, option))
        creel__words_add(
            &args->arena, to,
            creel__arena_printf(&args->arena, "%s=%s", argument,
                                creel_text_join(creel__option_values(args, option), separator)));
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    return remove(path);
}

static int check_in_scratch_file(creel__args *args, creel__whole_plan *plan)
{
    const char *parent = getenv("TMPDIR");

    if (!parent || !*parent)
        parent = "/tmp";

    char *folder = creel__arena_printf(&args->arena, "%s/creel-check-XXXXXX", parent);

    if (!mkdtemp(folder))
        return creel__failure("cannot make a folder in %s: %s; set TMPDIR, or give --db", parent,
                              strerror(errno));
    plan->common.db = creel__arena_printf(&args->arena, "%s/check.db", folder);

    int status = creel__drive_in_scratch_file(args, plan);

    nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    return status;
}

static int check(creel__args *args)
{
    creel__words arguments = {0};
    int status = check_options(args);

    if (status != CREEL__EXIT_OK)
        return status;
    pass_on(args, &arguments, "ignore", "ignore", "\n");
    pass_on(args, &arguments, "ignore-status", "ignore_status", ",");
    if (creel__flag(args, "no-external"))
        creel__words_add(&args->arena, &arguments, "external=false");

    creel__whole_plan plan = {
        .common = {.spider = "check", .start_urls = args->operands, .args = arguments.list}};

    return creel__flag(args, "db") ? creel__drive(args, &plan) : check_in_scratch_file(args, &plan);
}

const creel__command creel__check_command = {
    .name = "check",
    .operands = "URL...",
    .summary = "Find a site's broken links",
    .description = "Crawls the site, and checks each link, image, script, stylesheet, frame and "
                   "#anchor. Links to other sites are checked, but those sites are not crawled.\n"
                   "The exit status is 1 if anything is broken. The check leaves no file behind, "
                   "unless you give --db.",
    .examples = "creel check https://example.com\n"
                "creel check http://localhost:8000 --no-external --format jsonl\n"
                "creel check https://example.com --ignore '/archive/' --ignore-status 403,429",
    .min_operands = 1,
    .max_operands = CREEL__ANY_NUMBER,
    .options = {options},
    .run = check,
};

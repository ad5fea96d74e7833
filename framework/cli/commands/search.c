/* search.c: `creel search`. */
#include "storage/search/search.h"
#include "cli/command.h"

static const creel__option options[] = {
    {"limit", .value = "N", .help = "The most pages to show; 0 for all [20]"},
    {"format", .value = "table|csv|json|jsonl", .help = "How the pages are printed [table]"},
    {"raw", .help = "Cut no cell to fit the terminal, and leave formulas in CSV as they are"},
    {0},
};

static int run_search(creel__args *args)
{
    const char *format = creel__option_value(args, "format");
    creel__export export = {
        .target = "-", .format = format ? format : "table", .raw = creel__flag(args, "raw")};
    int64_t limit = 20;

    if (!creel__option_int(args, "limit", 0, INT32_MAX, &limit))
        return CREEL__EXIT_USAGE;

    const char *error =
        creel__search(&args->arena, &export, args->operands[0], args->operands + 1, limit);

    return error ? creel__failure("%s", error) : CREEL__EXIT_OK;
}

const creel__command creel__search_command = {
    .name = "search",
    .operands = "DB WORD...",
    .summary = "Find the stored pages that hold some words",
    .description = "Pages with all the words are listed, the best first. Words in double quotes "
                   "must be neighbours, and a * ends a prefix. The crawl must have been run with "
                   "-s store_bodies=true.\n"
                   "The index is kept in DB-search, and each search adds the pages that are new.",
    .examples = "creel search site.db refund policy\n"
                "creel search site.db '\"free shipping\"' 'europ*'",
    .min_operands = 2,
    .max_operands = CREEL__ANY_NUMBER,
    .options = {options},
    .run = run_search,
};

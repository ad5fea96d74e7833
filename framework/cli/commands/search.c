/* search.c: `creel search`. */
#include "storage/search/search.h"
#include "cli/command.h"

static const creel__option options[] = {
    {"limit", .value = "N", .help = "Show at most N pages, or all with 0; 20 by default"},
    {"format", .value = "table|csv|json|jsonl", .help = "How to print the pages; table by default"},
    {"raw", .help = "Do not cut cells to fit the terminal, and do not escape CSV text that looks "
                    "like a formula"},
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
    .description =
        "Lists the pages that hold all the words, the best match first. Put a phrase in double "
        "quotes, or end a word with * to match any word that begins so. The crawl must have been "
        "run with -s store_bodies=true.\n"
        "Creel keeps an index in the file DB-search. Each search first adds the new pages to it.",
    .examples = "creel search site.db refund policy\n"
                "creel search site.db '\"free shipping\"' 'europ*'",
    .min_operands = 2,
    .max_operands = CREEL__ANY_NUMBER,
    .options = {options},
    .run = run_search,
};

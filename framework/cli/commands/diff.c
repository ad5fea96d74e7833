/* diff.c: `creel diff`. */
#include "storage/query/diff.h"

#include "cli/command.h"
#include "storage/export/export.h"

#include <inttypes.h>
#include <stdlib.h>

static void warn_if_failed(int64_t pass, const char *failure, const char *option)
{
    if (failure)
        creel_log(CREEL_WARNING,
                  "pass %" PRId64 " failed (%s), so these changes may not be real; "
                  "%s chooses another pass",
                  pass, failure, option);
}

static int compare(creel__args *args, creel__reader *reader, creel__diff *diff)
{
    const char *format = creel__option_value(args, "format");
    creel__export export = {
        .target = "-", .format = format ? format : "table", .raw = creel__flag(args, "raw")};
    const char *query = creel__diff_query(reader, &args->arena, diff);
    const char *error = query ? creel__export_query(&args->arena, &export, reader, query, NULL)
                              : creel__reader_error(reader);

    if (error)
        return creel__failure("%s", error);
    if (export.rows) {
        warn_if_failed(diff->from, diff->from_failure, "--from");
        warn_if_failed(diff->to, diff->to_failure, "--to");
    }
    return export.rows && creel__flag(args, "exit-code") ? CREEL__EXIT_FAILED : CREEL__EXIT_OK;
}

static int run_diff(creel__args *args)
{
    creel__diff diff = {.table = args->operands[1],
                        .key = creel__option_values(args, "key"),
                        .ignore = creel__option_values(args, "ignore")};
    const char *to = creel__option_value(args, "to");
    bool to_last = to && strcmp(to, "last") == 0;

    if (!creel__option_int(args, "from", 1, INT32_MAX, &diff.from) ||
        (!to_last && !creel__option_int(args, "to", 1, INT32_MAX, &diff.to)))
        return CREEL__EXIT_USAGE;

    char *error = NULL;
    creel__reader *reader = creel__reader_open(args->operands[0], &error);
    int status = reader ? compare(args, reader, &diff) : creel__failure("%s", error);

    creel__reader_close(reader);
    free(error);
    return status;
}

static const creel__option options[] = {
    {"key", .value = "FIELD", .repeats = true,
     .help = "A field that identifies a row; by default the table's key, or else url"},
    {"ignore", .value = "FIELD", .repeats = true, .help = "Do not compare this field"},
    {"from", .value = "PASS",
     .help = "The earlier pass's number; by default the pass before the later one"},
    {"to", .value = "PASS",
     .help = "The later pass's number, or \"last\" for the latest, which is the default"},
    {"exit-code", .help = "Exit with status 1 if there is a difference"},
    {"format", .value = "table|csv|json|jsonl", .help = "How to print the rows; table by default"},
    {"raw", .help = "Do not cut cells to fit the terminal, and do not escape CSV text that looks "
                    "like a formula"},
    {0},
};

const creel__command creel__diff_command = {
    .name = "diff",
    .operands = "DB [TABLE]",
    .summary = "Show the rows that are new, changed or gone between two passes",
    .description =
        "A pass is one whole crawl, and --again adds another to the same file. By default, this "
        "compares the latest pass with the one before.\n"
        "Rows are paired by a key, such as a product's number. A changed row gets a line for each "
        "field that differs. Without a key, a change shows as one row missing and one new. A "
        "missing row is called unreachable, rather than gone, if its page could not be fetched.",
    .examples = "creel diff shop.db\n"
                "creel diff shop.db product --key sku --ignore scraped_at\n"
                "creel diff shop.db --from 1 --format jsonl --exit-code",
    .min_operands = 1,
    .max_operands = 2,
    .options = {options},
    .run = run_diff,
};

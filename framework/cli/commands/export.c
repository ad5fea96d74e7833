/* export.c: `creel export`. */
#include "storage/export/export.h"
#include "app/launch/launch.h"
#include "cli/item_stream.h"
#include "cli/terminal/watch.h"
#include "storage/export/pages.h"
#include "storage/warc/wacz.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const creel__option options[] = {
    {"output", 'o', "FILE",
     .help = "Write to a .csv, .json, .jsonl or .xml file; add .gz to compress it. FOLDER/ gets a "
             "file for each row. A .wacz file gets the crawl's web archive"},
    {"markdown", .value = "FOLDER",
     .help = "Write each stored page as a Markdown file, in place of rows"},
    {"query", .value = "SQL", .help = "Export this query's rows in place of a table"},
    {"pass", .value = "N",
     .help = "Export only this pass of an item table; \"last\" is the latest"},
    {"format", .value = "csv|json|jsonl|xml",
     .help = "The format; by default it follows the file's name, or else is jsonl"},
    {"gzip", .help = "Compress, whatever the file is called"},
    {"raw",
     .help = "Write CSV with no byte order mark, and no ' before text that looks like a formula"},
    {"follow", .help = "Write the items as JSON Lines for as long as the crawl runs"},
    {"after", .value = "POSITION",
     .help = "With --follow, begin after the line that had this _position"},
    {"quiet", 'q', .help = "Print only errors"},
    {0},
};

/* The words are those of a crawl's -o. */
static void report(creel__args *args, int64_t count, const char *noun, const char *target)
{
    if (!creel__flag(args, "quiet"))
        fprintf(stderr, "Exported %s to %s\n", creel__counted(&args->arena, count, noun), target);
}

static const char *export_chosen(creel__args *args, creel__export *export, int64_t pass)
{
    const char *table = args->operands[1], *query = creel__option_value(args, "query");

    if (!table && !query)
        return creel__export_items(&args->arena, export, args->operands[0]);

    char *refusal = NULL;
    creel__reader *reader = creel__reader_open(args->operands[0], &refusal);
    const char *error = !reader ? creel__arena_strdup(&args->arena, refusal)
                        : query ? creel__export_query(&args->arena, export, reader, query, NULL)
                                : creel__export_table(&args->arena, export, reader, table, pass);

    creel__reader_close(reader);
    free(refusal);
    return error;
}

static int export_pages(creel__args *args, const char *folder)
{
    static const char *const for_rows[] = {"output", "query", "pass", "format", "gzip", "raw"};
    const char *error = creel__export_pages_check(&args->arena, folder);
    int64_t written = 0;

    for (size_t i = 0; i < CREEL__COUNT(for_rows); i++)
        if (creel__flag(args, for_rows[i]))
            return creel__usage_error(args, "--markdown writes pages, and --%s is for rows",
                                      for_rows[i]);
    if (args->operands[1])
        return creel__usage_error(args, "give either a table or --markdown");
    if (error)
        return creel__usage_error(args, "%s", error);
    if ((error = creel__export_pages(&args->arena, args->operands[0], folder, &written)))
        return creel__failure("%s", error);
    report(args, written, "page", folder);
    return CREEL__EXIT_OK;
}

static int export_archive(creel__args *args, const char *output)
{
    static const char *const for_rows[] = {"query", "pass", "format", "gzip", "raw"};
    int64_t pages = 0;

    for (size_t i = 0; i < CREEL__COUNT(for_rows); i++)
        if (creel__flag(args, for_rows[i]))
            return creel__usage_error(args, "a WACZ holds the whole archive, and --%s is for rows",
                                      for_rows[i]);
    if (args->operands[1])
        return creel__usage_error(args, "a WACZ holds the whole archive, so name no table");
    if (creel__same_file(args->operands[0], output))
        return creel__usage_error(args, "%s is the crawl file itself", output);

    const char *error = creel__export_wacz(&args->arena, args->operands[0], output, &pages);
    if (error)
        return creel__failure("%s", error);
    report(args, pages, "page", output);
    return CREEL__EXIT_OK;
}

static int export_rows(creel__args *args)
{
    const char *output = creel__option_value(args, "output");
    const char *pass_word = creel__option_value(args, "pass");
    creel__export export = {.target = output ? output : "-",
                            .format = creel__option_value(args, "format"),
                            .gzip = creel__flag(args, "gzip"),
                            .raw = creel__flag(args, "raw")};
    int64_t pass = pass_word && strcmp(pass_word, "last") == 0 ? -1 : 0;

    if (args->operands[1] && creel__option_value(args, "query"))
        return creel__usage_error(args, "give either a table or --query");
    if (creel__option_value(args, "query") && strstr(export.target, "{table}"))
        return creel__usage_error(args, "a query has no name to put in place of {table}");
    if (pass_word && !args->operands[1])
        return creel__usage_error(args, "--pass needs a table");
    if (!pass && !creel__option_int(args, "pass", 1, INT32_MAX, &pass))
        return CREEL__EXIT_USAGE;

    const char *error = creel__export_check(&args->arena, &export, args->operands[0]);

    if (error)
        return creel__usage_error(args, "%s", error);
    if ((error = export_chosen(args, &export, pass)))
        return creel__failure("%s", error);
    if (strcmp(export.target, "-") != 0)
        report(args, export.rows, "row", export.target);
    return CREEL__EXIT_OK;
}

static int run_export(creel__args *args)
{
    if (creel__flag(args, "follow"))
        return creel__follow_items(args);
    if (creel__flag(args, "after"))
        return creel__usage_error(args, "--after needs --follow");

    const char *folder = creel__option_value(args, "markdown");
    const char *output = creel__option_value(args, "output");
    const char *extension = output ? strrchr(output, '.') : NULL;

    if (folder)
        return export_pages(args, folder);
    return extension && strcasecmp(extension, ".wacz") == 0 ? export_archive(args, output)
                                                            : export_rows(args);
}

const creel__command creel__export_command = {
    .name = "export",
    .operands = "DB [TABLE]",
    .summary = "Write a table or a query as CSV, JSON, JSON Lines or XML",
    .description = "With no TABLE and no --query, this writes the items of the latest pass, as -o "
                   "does after a crawl. (A pass is one whole crawl, and --again adds another.)\n"
                   "Without -o, the rows go to standard output. With it, an existing file is "
                   "replaced only once the export is complete.",
    .examples = "creel export shop.db product -o products.csv\n"
                "creel export shop.db -o '{table}.jsonl.gz'\n"
                "creel export shop.db product --follow\n"
                "creel export site.db --markdown pages/\n"
                "creel export site.db -o site.wacz\n"
                "creel export shop.db --query 'SELECT * FROM product WHERE price < 5' -o cheap.xml",
    .min_operands = 1,
    .max_operands = 2,
    .options = {options},
    .run = run_export,
};

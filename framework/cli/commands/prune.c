/* prune.c: `creel prune`. */
#include "cli/command.h"
#include "storage/file/crawl_file.h"

#include <inttypes.h>
#include <stdlib.h>

static int prune(creel__args *args)
{
    int64_t keep = 0, pruned;

    if (!creel__option_int(args, "keep", 1, INT32_MAX, &keep))
        return CREEL__EXIT_USAGE;
    if (!keep)
        return creel__usage_error(args, "say how many passes to keep, with --keep N");

    char *error = NULL;
    creel__file *file = creel__file_open(&(creel__file_options){.path = args->operands[0]}, &error);
    int result = CREEL__EXIT_OK;

    if (file && creel__file_prune(file, keep, &pruned))
        printf("Deleted %" PRId64 " pass%s.\n", pruned, pruned == 1 ? "" : "es");
    else
        result = creel__failure("%s", file ? creel__file_error(file) : error);
    creel__file_close(file);
    free(error);
    return result;
}

static const creel__option options[] = {
    {.name = "keep", .value = "N", .help = "Keep the latest N passes; this option is required"},
    {0},
};

const creel__command creel__prune_command = {
    .name = "prune",
    .operands = "DB",
    .summary = "Delete old passes",
    .description = "A pass is one whole crawl, and --again adds another to the same file. This "
                   "deletes the items, requests, responses, links and errors of the older passes, "
                   "and shrinks the file. An unfinished pass counts as one of those that you keep.",
    .examples = "creel prune shop.db --keep 30",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options},
    .run = prune,
};

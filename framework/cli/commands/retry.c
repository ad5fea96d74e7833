/* retry.c: `creel retry`. */
#include "base/plural.h"
#include "cli/command.h"
#include "storage/file/crawl_file.h"

#include <inttypes.h>
#include <stdlib.h>

static int retry(creel__args *args)
{
    const char *path = args->operands[0], *condition = creel__option_value(args, "where");
    char *error = NULL;
    creel__file *file = creel__file_open(&(creel__file_options){.path = path}, &error);
    int result = CREEL__EXIT_OK;
    int64_t queued;

    if (!file || !creel__file_retry(file, condition, &queued))
        result = creel__failure("%s", file ? creel__file_error(file) : error);
    else if (!queued)
        printf("No failed request %s.\n", condition ? "meets the condition" : "is in this pass");
    else
        printf("Queued %" PRId64 " request%s again. Fetch with: creel resume %s\n", queued,
               creel__plural(queued), creel__shell_quote(&args->arena, path));
    creel__file_close(file);
    free(error);
    return result;
}

static const creel__option options[] = {
    {.name = "where",
     .value = "CONDITION",
     .help =
         "Queue only the requests that meet this SQL condition on the columns of creel_requests"},
    {0},
};

const creel__command creel__retry_command = {
    .name = "retry",
    .operands = "DB",
    .summary = "Queue failed requests again",
    .description =
        "Puts the failed requests of the latest pass back in the queue, for `creel resume` to "
        "fetch. Each keeps its headers, body and meta, and gets a full set of retries.\n"
        "If Creel has warned that many requests ended at the same page, such as a login page, it "
        "queues those again too, and deletes their rows.",
    .examples = "creel retry shop.db\n"
                "creel retry shop.db --where \"status >= 500 OR code = 'timeout'\"",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options},
    .run = retry,
};

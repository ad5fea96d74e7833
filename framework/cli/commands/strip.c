/* strip.c: `creel strip`. */
#include "cli/command.h"
#include "storage/file/crawl_file.h"

#include <stdlib.h>

static int strip(creel__args *args)
{
    char *error = NULL;
    int result = creel__file_strip(args->operands[0], args->operands[1], &error)
                     ? CREEL__EXIT_OK
                     : creel__failure("%s", error);

    free(error);
    return result;
}

const creel__command creel__strip_command = {
    .name = "strip",
    .operands = "DB COPY",
    .summary = "Make a copy of a crawl file for sharing",
    .description =
        "The copy has the items and all the views. Creel leaves out the cookies, the cache, the "
        "spider's state, the command line, request headers and bodies, Set-Cookie headers, and "
        "logins in URLs. So the copy cannot be resumed. COPY must not exist yet.\n"
        "Items, stored pages and the query strings of URLs stay as they are. If the crawl logged "
        "in, they may hold private data.",
    .examples = "creel strip shop.db shop-public.db",
    .min_operands = 2,
    .max_operands = 2,
    .run = strip,
};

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
        "The copy has the items and all the views. It has no cookies, cache, spider state, command "
        "line, request headers or bodies, Set-Cookie headers or logins in URLs, so it cannot be "
        "resumed. COPY must not exist.\n"
        "Items, stored pages and the queries of URLs stay, and may show what a login showed.",
    .examples = "creel strip shop.db shop-public.db",
    .min_operands = 2,
    .max_operands = 2,
    .run = strip,
};

/* resume.c: `creel resume`. */
#include "cli/drive.h"

static int resume(creel__args *args)
{
    return creel__drive(args, &(creel__whole_plan){.common.db = args->operands[0]});
}

const creel__command creel__resume_command = {
    .name = "resume",
    .operands = "DB",
    .summary = "Carry on with a crawl that was stopped",
    .description =
        "Creel uses the spider, plugins, arguments and settings of the last run. A setting that "
        "you change with -s holds for later runs too. Secrets are not stored, so give them again.\n"
        "This runs the code that DB names, so resume only files that you trust.",
    .examples = "creel resume shop.db\n"
                "creel resume shop.db -s max_pages=0",
    .min_operands = 1,
    .max_operands = 1,
    .options = {creel__drive_options},
    .run = resume,
};

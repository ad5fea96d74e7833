/* resume.c: `creel resume`. */
#include "cli/drive.h"

static int resume(creel__args *args)
{
    return creel__drive(args, &(creel__whole_plan){.common.db = args->operands[0]});
}

const creel__command creel__resume_command = {
    .name = "resume",
    .operands = "DB",
    .summary = "Carry on with a crawl",
    .description = "The spider, plugins, arguments and settings are those of the last run, and -s "
                   "changes a setting from now on. Secrets are not stored, so give them again.\n"
                   "It runs the code that the file names: resume only files that you trust.",
    .examples = "creel resume shop.db\n"
                "creel resume shop.db -s max_pages=0",
    .min_operands = 1,
    .max_operands = 1,
    .options = {creel__drive_options},
    .run = resume,
};

/* replay.c: `creel replay`. */
#include "cli/drive.h"

static int replay(creel__args *args)
{
    creel__whole_plan plan = {
        .common = {.spider = args->operands[1], .start_urls = args->operands + 2},
        .replay = args->operands[0]};

    return creel__drive(args, &plan);
}

const creel__command creel__replay_command = {
    .name = "replay",
    .operands = "DB SPIDER [URL...]",
    .summary = "Run a spider over a crawl's stored responses",
    .description =
        "Use this to try a changed spider without fetching the site again. The crawl in DB must "
        "have been run with -s store_bodies=true. Nothing is fetched, and a request is skipped if "
        "DB holds no response for it.\n"
        "The start URLs, arguments and settings are those of that crawl, unless you give others. "
        "The results go to a new file, which for the spider shop is shop-replay.db by default.",
    .examples = "creel replay shop.db shop.c --fresh",
    .min_operands = 2,
    .max_operands = CREEL__ANY_NUMBER,
    .options = {creel__begin_options, creel__drive_options},
    .run = replay,
};

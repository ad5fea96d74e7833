/* merge.c: `creel merge`. */
#include "storage/merge/merge.h"
#include "base/plural.h"
#include "cli/command.h"

#include <inttypes.h>

static int merge(creel__args *args)
{
    const char *out = creel__shell_quote(&args->arena, args->operands[0]);
    creel__merge_report report;

    if (!creel__merge(&args->arena, args->operands[0], args->operands + 1, &report))
        return creel__failure("%s", report.error);
    printf("%s %s: %" PRId64 " done, %" PRId64 " failed, %" PRId64 " skipped; %" PRId64
           " item%s.\n",
           report.unchanged ? "Nothing new for" : "Merged into", out, report.done, report.failed,
           report.skipped, report.items, creel__plural(report.items));
    CREEL_EACH(name, report.absent_workers)
        creel_log(CREEL_WARNING, "the file of the worker %s was not given", name);
    if (report.pending)
        creel_log(CREEL_WARNING,
                  "%" PRId64 " request%s settled in no file, and pending; to fetch %s: "
                  "creel resume %s",
                  report.pending, report.pending == 1 ? " is" : "s are",
                  report.pending == 1 ? "it" : "them", out);
    else if (!report.finished)
        creel_log(CREEL_WARNING,
                  "the crawl is not marked as finished, since no worker saw it end or these "
                  "files lack some start requests; to carry on: creel resume %s",
                  out);
    return CREEL__EXIT_OK;
}

const creel__command creel__merge_command = {
    .name = "merge",
    .operands = "OUT DB...",
    .summary = "Join the workers' files of a shared crawl",
    .description = "In a crawl that is shared through Redis, each worker writes a file of its own. "
                   "This joins those files into OUT, an ordinary crawl file. It only reads them, "
                   "so the workers may still be running.\n"
                   "If several workers fetched a request, OUT gets the results of one of them. "
                   "Tables' keys and duplicate filters are applied across all the files. A request "
                   "that no worker has finished stays pending.\n"
                   "OUT must be a new file, or an unchanged earlier merge of the same workers.",
    .examples = "creel merge shop.db worker1.db worker2.db",
    .min_operands = 2,
    .max_operands = CREEL__ANY_NUMBER,
    .run = merge,
};

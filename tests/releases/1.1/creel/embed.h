/* embed.h: running crawls from a program of your own, on its libevent loop.
 *
 * The library installs no signal handlers, so the program should ignore SIGPIPE. It reads no config
 * file and no `CREEL_` variables. docs/embedding.md has an example. */
#ifndef CREEL_EMBED_H
#define CREEL_EMBED_H

#include <creel/deferred.h>

/* Describes a crawl, as the command line would. Set `size` to `sizeof(creel_plan)`; any other field
 * may be left out. Each list ends with NULL, as those from CREEL_LIST do. */
typedef struct creel_plan {
    size_t size;
    /* The name of a spider that is declared in the program or built in, or the path of a .c or .so
     * file. NULL resumes the crawl in `db` as it was begun. */
    const char *spider;
    const char *db; /* NULL for the spider's name and ".db" */
    bool again;     /* begin a new pass if the last one finished */
    bool fresh;     /* replace a crawl that is in the file */
    const char *const *start_urls;
    const char *url_list;        /* the path of a file of more start URLs */
    const char *const *plugins;  /* paths of .c or .so files with more stages */
    const char *const *settings; /* each "NAME=VALUE" */
    const char *const *args;     /* each "NAME=VALUE" */
    const char *const *secrets;  /* the same, for arguments that are never stored or logged */
} creel_plan;

/* Starts a crawl, which goes on while you run the loop of `base`. The plan is copied. Before the
 * call returns, it compiles the spider if need be, and opens the crawl file. A thread may run
 * several crawls at once, but all on one loop.
 *
 * The Deferred fires once the file is closed. On success, creel_result_value gives a map. Its "db"
 * is the file's path, and "finished" is false if a limit or creel_stop ended the run. "done",
 * "failed", "skipped", "pending" and "items" are counts for the whole pass.
 *
 * It fails with CREEL_FAILED where the `creel` program would exit with status 1. It fails with
 * CREEL_MISUSE for status 2, and for a NULL argument.
 *
 * Cancelling it stops the crawl as Ctrl-C would. Keep the loop running until it has no events. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_run(struct event_base *base, const creel_plan *plan);

#endif

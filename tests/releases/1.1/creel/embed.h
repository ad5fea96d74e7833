/* embed.h: running crawls from a program of your own, on its libevent loop.
 *
 * The library installs no signal handlers, and reads neither a config file nor CREEL_ variables.
 * The program should ignore SIGPIPE. */
#ifndef CREEL_EMBED_H
#define CREEL_EMBED_H

#include <creel/deferred.h>

/* What the command line would say. Set `size` to sizeof(creel_plan); any other field may be left
 * out. Lists end with NULL, as CREEL_LIST makes them. */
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

/* Starts a crawl, which runs as the loop does. The plan is copied. Compiling and opening the file
 * happen before the call returns. A thread may run several crawls at once, all on one loop.
 *
 * The Deferred fires once the file is closed. It fails where the `creel` program would exit with
 * status 1 or 2. Otherwise creel_result_value gives a map: "db", "finished" (false when a limit
 * ended the run), and the pass's counts "done", "failed", "skipped", "pending" and "items".
 * Cancelling it stops the crawl as Ctrl-C would; keep the loop running until it has no events. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_run(struct event_base *base, const creel_plan *plan);

#endif

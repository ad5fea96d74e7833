/* drive.h: what the commands that run a crawl share: their options, and the run itself. */
#ifndef CREEL_CLI_DRIVE_H
#define CREEL_CLI_DRIVE_H

#include "app/launch/launch.h"
#include "cli/command.h"

/* --db, --fresh, -a and --plugin: for a command that names its spider. */
extern const creel__option creel__begin_options[];
/* --from-warc and the browser's steps: for one that also decides how pages are got. */
extern const creel__option creel__fetch_options[];
/* For every command that runs a crawl. */
extern const creel__option creel__drive_options[];

/* Fills in the plan from whichever of those options were given, after any arguments and settings
 * that it has already. With --debug it may start the program anew. Returns an exit status. */
int creel__read_plan(creel__args *args, creel__whole_plan *plan);
/* Reads the options into the plan, runs it while showing progress, and returns the exit status. */
int creel__drive(creel__args *args, creel__whole_plan *plan);
/* The same for a file that the caller will delete, so no message offers to resume it. */
int creel__drive_in_scratch_file(creel__args *args, creel__whole_plan *plan);
/* A loop fit for a crawl, or NULL. It raises the limit on open files too. */
struct event_base *creel__drive_loop_new(void);
/* A step for the end of a chain, whose data is the loop to leave. */
creel_deferred *creel__leave_loop(const creel_result *result, void *base);
/* Prints the error of a launch, and returns the exit status that goes with it. */
int creel__launch_error(const creel__args *args, const creel__launch *launch);

/* debug.c: starts the program anew with the sanitizers' runtime loaded, unless it is there. */
int creel__load_sanitizers(creel__args *args);

/* signals.c: the first SIGINT or SIGTERM interrupts the crawl, and a second ends the process. */
void creel__signals_catch(struct event_base *base, creel_crawl *crawl, const char *message);
/* From now on a signal ends the process. Returns the one that was caught, or 0. */
int creel__signals_release(void);

#endif

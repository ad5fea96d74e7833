/* watch.h: what a running crawl shows on standard error: the log, progress and a summary. */
#ifndef CREEL_CLI_TERMINAL_WATCH_H
#define CREEL_CLI_TERMINAL_WATCH_H

#include "app/launch/launch.h"
#include "cli/command.h"

/* console.c: sets the log's level and form from the options. Plain lines get a time only once
 * creel__console_begin has been called, so that a refusal reads like any other program's. */
void creel__console_open(const creel__args *args);
void creel__console_begin(void);
/* Whether there is a terminal to keep a status line on. */
bool creel__console_is_live(void);
/* Keeps `line`, which is ASCII, below the log; NULL takes it away. */
void creel__console_status(const char *line);
/* Logs `message`. A JSON line also gets the members of the map `fields`. */
void creel__console_event(creel_level level, const creel_value *fields, const char *message);
/* `message` as the log would write it, for a signal handler. */
const char *creel__console_line(creel__arena *arena, creel_level level, const char *message);

/* progress.c */
typedef struct creel__watch creel__watch;
creel__watch *creel__watch_start(struct event_base *base, creel_crawl *crawl, double log_every);
void creel__watch_stop(creel__watch *watch);
/* "12,345"; "1 page" or "12,345 pages"; and "1.2 s" or "3 min 20 s". */
const char *creel__grouped(creel__arena *arena, int64_t number);
const char *creel__counted(creel__arena *arena, int64_t count, const char *noun);
const char *creel__duration(creel__arena *arena, double seconds);

/* closing.c: what the launch's file holds, after a run of `seconds`. */
void creel__print_closing(creel__launch *launch, double seconds);
/* Those that are only warnings. The others make up the run's error. */
void creel__print_findings(creel__findings findings);

/* link_report.c: prints what the spider `check` found, and returns the exit status. */
int creel__print_link_report(creel__args *args, const creel__launch *launch);

#endif

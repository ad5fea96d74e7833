/* bench.h: what the files of `creel bench` share.
 *
 * A run is reported as a map: "seconds", "cpu", "loop_cpu", "peak_bytes", "pages", "failed",
 * "items", and "parts" as creel__profile_read fills it. */
#ifndef CREEL_CLI_COMMANDS_BENCH_H
#define CREEL_CLI_COMMANDS_BENCH_H

#include "cli/drive.h"

/* bench_run.c: runs the plan in a process and a folder of its own, and appends its report to the
 * list `runs`. Returns an exit status. */
int creel__bench_run(creel__args *args, const creel__whole_plan *plan, creel_value *runs);

/* bench_report.c: both take the list of runs. */
void creel__bench_print(creel__arena *arena, const creel_value *runs);
void creel__bench_print_json(creel__arena *arena, const creel_value *runs);

#endif

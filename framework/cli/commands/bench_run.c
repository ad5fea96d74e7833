/* bench_run.c: one timed crawl.
 *
 * It runs in a child, so that each run meets the plugins' variables and the heap as new, and so
 * that its folder is removed however it ends. */
#include "cli/commands/bench.h"

#include "app/launch/words.h"
#include "base/clock.h"
#include "base/folders.h"
#include "base/meter.h"
#include "base/value.h"
#include "engine/crawl/crawl.h"

#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void time_crawl(creel__launch *launch, struct event_base *base, creel_value *report)
{
    double began = creel__now(), cpu = creel__seconds_on(CLOCK_PROCESS_CPUTIME_ID),
           loop_cpu = creel__seconds_on(CLOCK_THREAD_CPUTIME_ID);
    struct rusage usage;

    creel_deferred_unref(
        creel_both(creel__launch_run(launch, base), creel__leave_loop, base, NULL));
    event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY);
    creel_value_set_real(report, "seconds", creel__now() - began);
    creel_value_set_real(report, "cpu", creel__seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu);
    creel_value_set_real(report, "loop_cpu", creel__seconds_on(CLOCK_THREAD_CPUTIME_ID) - loop_cpu);
    getrusage(RUSAGE_SELF, &usage);
    creel_value_set_int(report, "peak_bytes", (int64_t)usage.ru_maxrss * 1024);
    creel_value_set_int(report, "pages", launch->outcome.done);
    creel_value_set_int(report, "failed", launch->outcome.failed);
    creel_value_set_int(report, "items", launch->outcome.items);
    creel__profile_read(launch->blueprint, creel_value_set_map(report, "parts"));
}

static int run_launch(creel__args *args, creel__launch *launch, const char *report_path)
{
    if (!creel__launch_open(launch))
        return creel__launch_error(args, launch);

    const creel__setting *redis = creel__settings_find(launch->settings, "redis");
    if (redis && creel_value_text(redis->value))
        return creel__usage_error(args, "a shared crawl cannot be repeated, and the rows of its "
                                        "pages would be thrown away; unset it with -s redis=");

    creel_value *report = creel__container_new(&args->arena, CREEL_MAP);
    struct event_base *base = creel__drive_loop_new();
    if (!base)
        return creel__failure("cannot make an event loop");
    creel__meters.on = !creel__flag(args, "no-profile");
    time_crawl(launch, base, report);
    event_base_free(base);
    if (launch->error)
        return creel__launch_error(args, launch);

    FILE *file = fopen(report_path, "we");
    if (!file || (fputs(creel_value_json(report), file) < 0) + (fclose(file) != 0))
        return creel__failure("cannot write %s: %s", report_path, strerror(errno));
    return CREEL__EXIT_OK;
}

static int run_in_folder(creel__args *args, creel__whole_plan plan, const char *folder,
                         const char *report_path)
{
    creel__arena *arena = &args->arena;
    creel__words settings = {0};

    for (const char *const *given = plan.common.settings; given && *given; given++)
        creel__words_add(arena, &settings, *given);
    /* Or the first run would fill the user's folder, and the others find their files there. */
    creel__words_add(arena, &settings, creel__arena_printf(arena, "files_dir=%s/files", folder));
    plan.common.settings = settings.list;
    plan.common.db = creel__arena_printf(arena, "%s/bench.db", folder);

    creel__launch *launch = creel__launch_new(&plan);
    int status = run_launch(args, launch, report_path);

    creel__launch_free(launch);
    return status;
}

static const char no_figures[] = "the crawl ended without its figures; did a plugin call exit?";
static _Atomic bool crawl_returned;

static void refuse_early_exit(void)
{
    if (!crawl_returned)
        _exit(creel__failure("%s", no_figures));
}

static _Noreturn void be_child(creel__args *args, const creel__whole_plan *plan, const char *folder,
                               const char *report_path)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO); /* what a plugin prints is no part of the figures */
    atexit(refuse_early_exit);

    int status = run_in_folder(args, *plan, folder, report_path);

    crawl_returned = true;
    exit(status);
}

/* The signals are blocked. One that asks us to stop ends the child, which has nothing to save. */
static int await_child(pid_t child, const sigset_t *signals)
{
    int number = SIGCHLD, status = 0;

    while (number == SIGCHLD && waitpid(child, &status, WNOHANG) == 0)
        sigwait(signals, &number);
    if (number != SIGCHLD) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        return 128 + number;
    }
    if (WIFSIGNALED(status))
        return creel__failure("the crawl ended with SIG%s; `creel run` says where",
                              sigabbrev_np(WTERMSIG(status)));
    return WEXITSTATUS(status);
}

static int read_report(creel__arena *arena, const char *path, creel_value *runs)
{
    creel__buffer text = {0};
    const creel_value *report = creel__buffer_read_file(&text, path)
                                    ? creel_value_parse(creel__buffer_move(&text, arena))
                                    : NULL;

    creel__buffer_free(&text);
    if (!report)
        return creel__failure("%s", no_figures);
    creel_value_set_value(runs, NULL, report);
    return CREEL__EXIT_OK;
}

int creel__bench_run(creel__args *args, const creel__whole_plan *plan, creel_value *runs)
{
    static const int awaited[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    const char *parent = creel__temporary_folder("/tmp");
    sigset_t signals, previous;

    char *folder = creel__arena_printf(&args->arena, "%s/creel-bench-XXXXXX", parent);
    if (!mkdtemp(folder))
        return creel__failure("cannot make a folder in %s: %s", parent, strerror(errno));
    sigemptyset(&signals);
    for (size_t i = 0; i < CREEL__COUNT(awaited); i++)
        sigaddset(&signals, awaited[i]);
    signal(SIGCHLD, SIG_DFL); /* an ignored one is never sent */
    sigprocmask(SIG_BLOCK, &signals, &previous);

    const char *report_path = creel__arena_printf(&args->arena, "%s/report.json", folder);
    pid_t child = fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &previous, NULL);
        be_child(args, plan, folder, report_path);
    }

    int status = child < 0 ? creel__failure("cannot start a process: %s", strerror(errno))
                           : await_child(child, &signals);
    if (status == CREEL__EXIT_OK)
        status = read_report(&args->arena, report_path, runs);
    creel__remove_folder(folder, 0);
    sigprocmask(SIG_SETMASK, &previous, NULL);
    return status;
}

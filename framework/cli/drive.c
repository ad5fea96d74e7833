/* drive.c: runs a launch on a loop of the program's own, and turns its end into an exit status. */
#include "cli/drive.h"

#include "base/clock.h"
#include "cli/crash.h"
#include "cli/item_stream.h"
#include "cli/terminal/watch.h"
#include "storage/export/export.h"
#include "storage/export/pages.h"

#include <creel/text.h>

#include <event2/event.h>
#include <stdlib.h>
#include <sys/resource.h>

typedef struct drive {
    creel__args *args;
    creel__launch *launch;
    struct event_base *base;
    creel__export export;
    creel__item_stream *stream; /* NULL without --stream */
    double log_every;
    const char *resume_command;
    bool file_is_scratch, ended;
} drive;

/* Each connection takes a descriptor, and requests wait when there is none. */
static void raise_file_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

struct event_base *creel__drive_loop_new(void)
{
    struct event_config *config = event_config_new();

    raise_file_limit();
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);

    struct event_base *base = event_base_new_with_config(config);

    event_config_free(config);
    return base;
}

static const char *resume_command(creel__args *args, const creel__launch *launch)
{
    creel__arena *arena = &args->arena;
    const char *output = creel__option_value(args, "output");
    const char *folder = creel__option_value(args, "markdown");
    creel__buffer command = {0};

    creel__buffer_printf(&command, "creel resume %s", creel__shell_quote(arena, launch->db));
    CREEL_EACH(secret, creel_value_members(launch->withheld)) {
        const creel__setting *setting =
            creel__settings_find(launch->settings, strchr(secret->key, '/') + 1);

        if (strncmp(secret->key, "arg/", 4) == 0 || setting->origin == CREEL__FROM_COMMAND_LINE)
            creel__buffer_printf(&command, " %s", creel_value_text(secret));
    }
    if (creel__flag(args, "stream"))
        creel__buffer_add_text(&command, " --stream");
    if (output)
        creel__buffer_printf(&command, " -o %s", creel__shell_quote(arena, output));
    if (folder)
        creel__buffer_printf(&command, " --markdown %s", creel__shell_quote(arena, folder));
    return creel__buffer_move(&command, arena);
}

creel_deferred *creel__leave_loop(const creel_result *result, void *base)
{
    event_base_loopexit(base, NULL);
    return NULL;
}

static creel_deferred *note_end(const creel_result *result, void *data)
{
    drive *self = data;

    self->ended = true;
    return creel__leave_loop(result, self->base);
}

/* Returns the signal that stopped it, or 0. */
static int run_loop(drive *self)
{
    creel__arena *arena = &self->args->arena;
    creel_crawl *crawl = self->launch->crawl;
    const char *message =
        self->file_is_scratch
            ? "stopped at once"
            : creel__arena_printf(arena, "stopped at once; to carry on: %s", self->resume_command);

    creel__console_begin();
    creel__signals_catch(self->base, crawl, creel__console_line(arena, CREEL_WARNING, message));

    if (!self->launch->debug) /* the sanitizers say more */
        creel__crashes_catch(arena, self->args->argv, crawl);

    creel__watch *watch = creel__watch_start(self->base, crawl, self->log_every);

    creel_deferred_unref(
        creel_both(creel__launch_run(self->launch, self->base), note_end, self, NULL));
    while (!self->ended)
        event_base_dispatch(self->base);
    creel__crashes_release();
    creel__watch_stop(watch);
    return creel__signals_release();
}

static bool checks_links(const creel__launch *launch)
{
    return !launch->spider_path && strcmp(launch->spider_name, "check") == 0;
}

/* Failed requests are what a check looks for, so its report gives the verdict. */
static int end_check(const drive *self, int signal)
{
    creel__launch *launch = self->launch;
    creel__ending ending = launch->outcome.ending;
    int status;

    if (ending == CREEL__ABORTED || !launch->summary)
        status = creel__launch_error(self->args, launch);
    else
        status = signal ? 128 + signal : creel__print_link_report(self->args, launch);
    if (ending != CREEL__FINISHED)
        creel_log(CREEL_WARNING, "the check is not finished (%s)%s%s", launch->outcome.reason,
                  self->file_is_scratch ? "" : "; to carry on: ",
                  self->file_is_scratch ? "" : self->resume_command);
    return status;
}

static int say_finished(const drive *self)
{
    creel__launch *launch = self->launch;
    const creel__summary *summary = launch->summary;

    creel_log(CREEL_INFO,
              "the crawl in %s is already finished (%s done, %s failed); --again crawls it once "
              "more in the same file%s",
              launch->db, creel__grouped(&launch->arena, summary->done),
              creel__grouped(&launch->arena, summary->failed),
              launch->resumes ? "" : ", and --fresh replaces it");

    if (checks_links(launch))
        return creel__print_link_report(self->args, launch);

    const char *verdict = creel__launch_judge_finished(launch);

    creel__print_findings(launch->findings);
    if (!verdict)
        return CREEL__EXIT_OK;
    if (!summary->failed)
        return creel__failure("%s", verdict);
    return creel__failure("%s; `creel retry %s` queues the failed ones again", verdict,
                          creel__shell_quote(&launch->arena, launch->db));
}

static int64_t settled_count(const creel__summary *summary)
{
    return summary ? summary->done + summary->failed + summary->skipped + summary->items : -1;
}

static int run_crawl(drive *self)
{
    creel__launch *launch = self->launch;
    const creel__progress *outcome = &launch->outcome;
    int64_t settled_before = settled_count(launch->summary);
    double started = creel__now();

    if (!(self->base = creel__drive_loop_new()))
        return creel__failure("cannot make an event loop");
    self->resume_command = resume_command(self->args, launch);
    if (self->stream)
        creel__item_stream_attach(self->stream, self->base);

    int signal = run_loop(self);
    double seconds = creel__now() - started;

    if (outcome->ending == CREEL__NEVER_OPENED)
        return creel__launch_error(self->args, launch);
    if (checks_links(launch))
        return end_check(self, signal);
    /* A list that was read again turned out to hold nothing new. */
    if (outcome->ending == CREEL__FINISHED && settled_before >= 0 && !launch->fleet &&
        settled_before == settled_count(launch->summary))
        return say_finished(self);
    if (launch->summary)
        creel__print_closing(launch, seconds);
    if (launch->error)
        creel__failure("%s", launch->error);
    if (outcome->ending == CREEL__STOPPED)
        creel_log(CREEL_INFO, "  To carry on, with any limit raised by -s: %s",
                  self->resume_command);
    else if (outcome->ending != CREEL__FINISHED)
        creel_log(CREEL_WARNING, "the crawl is not finished; to carry on%s: %s",
                  launch->error ? " once that is put right" : "", self->resume_command);
    if (signal && outcome->ending != CREEL__ABORTED)
        return 128 + signal;
    return launch->error ? CREEL__EXIT_FAILED : CREEL__EXIT_OK;
}

/* Before the crawl, so that a slip in the name costs nothing. */
static int check_output(drive *self, const creel_plan *plan)
{
    const char *target = self->export.target = creel__option_value(self->args, "output");
    const char *folder = creel__option_value(self->args, "markdown");
    const char *refusal = folder ? creel__export_pages_check(&self->args->arena, folder) : NULL;

    if (refusal)
        return creel__usage_error(self->args, "%s", refusal);
    if (!target)
        return CREEL__EXIT_OK;
    if (strcmp(target, "-") == 0 && creel__flag(self->args, "stream"))
        return creel__usage_error(self->args,
                                  "--stream and -o - would both write to standard output");
    if (creel_text_ends_with(target, ".wacz"))
        return creel__usage_error(self->args,
                                  "here -o writes rows; crawl with -s warc=FOLDER, and then pack "
                                  "the archive with: creel export DB -o %s",
                                  creel__shell_quote(&self->args->arena, target));

    const char *error =
        creel__export_check(&self->args->arena, &self->export, plan->db ? plan->db : "");

    if (error)
        return creel__usage_error(self->args, "%s", error);
    if (creel__same_file(target, plan->url_list))
        return creel__usage_error(self->args, "-o would replace the list of URLs, %s", target);
    return CREEL__EXIT_OK;
}

/* An unfinished or failed run must not replace a good export. */
static int export_items(drive *self, int status)
{
    creel__export *export = &self->export;
    creel__arena *arena = &self->args->arena;

    if (status != CREEL__EXIT_OK) {
        creel_log(CREEL_INFO, "%s was not written", export->target);
        return status;
    }

    const char *error = creel__export_items(arena, export, self->launch->db);

    if (error)
        return creel__failure("%s", error);
    creel_log(CREEL_INFO, "Exported %s to %s", creel__counted(arena, export->rows, "row"),
              strcmp(export->target, "-") == 0 ? "standard output" : export->target);
    return CREEL__EXIT_OK;
}

static int export_pages(const drive *self, const char *folder, int status)
{
    creel__arena *arena = &self->args->arena;
    int64_t written = 0;

    if (status != CREEL__EXIT_OK) {
        creel_log(CREEL_INFO,
                  "%s was not written; for the pages so far: creel export %s --markdown %s", folder,
                  creel__shell_quote(arena, self->launch->db), creel__shell_quote(arena, folder));
        return status;
    }

    const char *error = creel__export_pages(arena, self->launch->db, folder, &written);

    if (error)
        return creel__failure("%s", error);
    creel_log(CREEL_INFO, "Exported %s to %s", creel__counted(arena, written, "page"), folder);
    return CREEL__EXIT_OK;
}

static int read_options(drive *self, creel__whole_plan *plan)
{
    const char *every = creel__option_value(self->args, "log-every");
    char *end = NULL;

    self->log_every = every ? strtod(every, &end) : 10;
    if ((end && *end) || !(self->log_every >= 0.01 && self->log_every <= 1e6))
        return creel__usage_error(self->args,
                                  "--log-every must be 0.01 seconds or more, not \"%s\"", every);

    int status = creel__read_plan(self->args, plan);

    return status == CREEL__EXIT_OK ? check_output(self, &plan->common) : status;
}

static int drive_plan(creel__args *args, creel__whole_plan *plan, bool file_is_scratch)
{
    drive self = {.args = args, .file_is_scratch = file_is_scratch};

    creel__console_open(args);

    int status = read_options(&self, plan);

    if (status != CREEL__EXIT_OK)
        return status;

    creel__crashes crashes = creel__crashes_inherit(&args->arena);

    plan->restarted = crashes.count > 0;
    self.launch = creel__launch_new(plan);

    bool opened = creel__launch_open(self.launch);
    bool can_continue = creel__crashes_review(&args->arena, crashes, self.launch->crawl);

    if (!opened)
        status = creel__launch_error(args, self.launch);
    else if (!can_continue)
        status = creel__failure(
            "giving up after the crash; mend it (--debug helps), and carry on with: %s",
            resume_command(args, self.launch));
    else if (creel__flag(args, "stream") && !(self.stream = creel__item_stream_open(self.launch)))
        status = CREEL__EXIT_FAILED;
    else
        status = self.launch->crawl ? run_crawl(&self) : say_finished(&self);
    if (self.stream)
        status = creel__item_stream_close(self.stream, status);
    if (self.export.target && self.launch->summary)
        status = export_items(&self, status);
    if (creel__option_value(args, "markdown") && self.launch->summary)
        status = export_pages(&self, creel__option_value(args, "markdown"), status);
    creel__launch_free(self.launch);
    if (self.base)
        event_base_free(self.base);
    return status;
}

int creel__drive(creel__args *args, creel__whole_plan *plan)
{
    return drive_plan(args, plan, false);
}

int creel__drive_in_scratch_file(creel__args *args, creel__whole_plan *plan)
{
    return drive_plan(args, plan, true);
}

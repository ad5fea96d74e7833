/* launch.h: one run of a crawl, from its plan to its closed file.
 *
 * The program and creel_run both go: new, open, run, free. Whatever can be refused is refused
 * before the file is made or changed. A call that returns false has set `error`. */
#ifndef CREEL_APP_LAUNCH_LAUNCH_H
#define CREEL_APP_LAUNCH_LAUNCH_H

#include "app/inputs/url_source.h"
#include "app/plugins/registry.h"
#include "app/spider_file/spider_file.h"
#include "engine/crawl/crawl.h"
#include "http/secrets.h"
#include "storage/file/crawl_file.h"
#include "storage/query/reader.h"
#include "storage/redis/fleet.h"

/* The public plan, and what only the program asks for. */
typedef struct creel__whole_plan {
    creel_plan common;
    const char *sql_db, *sql; /* start URLs from a query */
    const char *url_column;
    const char *replay;      /* the crawl file whose responses stand in for the network */
    const char *config;      /* NULL for creel.conf, if there is one */
    bool reads_surroundings; /* the config file and the environment */
    bool debug;
    bool offline;   /* the only page is a saved one */
    bool restarted; /* the same command crashed, so its file is kept and its stream is spent */
} creel__whole_plan;

typedef struct creel__launch {
    creel__arena arena;
    const char *error;
    bool misused; /* the error is in what was asked for: wrong usage */

    /* From the plan, and then filled in from the recipe that is in the file. */
    const char *db, *spider_name, *spider_path, *config, *replay;
    creel_value *start_urls, *plugins;                                  /* lists of text */
    creel_value *args, *secret_args, *given_settings, *stored_settings; /* maps of text */
    creel__url_input url_input;
    const creel_value *applied_recipe; /* of the crawl that is resumed or replayed, or NULL */
    bool again, fresh, debug, reads_surroundings, resumes, restarted, offline;

    /* Set by creel__launch_configure. */
    creel__blueprint *blueprint;
    const creel_spider *spider;      /* the blueprint's */
    creel__spider_file *spider_file; /* NULL unless the spider is YAML */
    creel__declared *stages;         /* those that are switched off too */
    size_t stage_count;
    creel__settings *settings;
    struct creel__warc_input *warc_input; /* NULL unless the answers come from an archive */
    creel__secrets secrets;               /* those of the arguments are there from the start */
    creel_value *withheld; /* what the recipe must not hold, by what a user types to give it */

    /* Set by creel__launch_open. */
    creel__file *file;
    const creel_value *old_recipe;
    bool was_finished;  /* before this run, and no new pass was asked for */
    creel_crawl *crawl; /* NULL when there is nothing to run */
    creel__source source;
    int64_t progress_before;
    creel__fleet_options *fleet; /* NULL unless the crawl is shared */

    /* Set when the run has ended. */
    creel__progress outcome;
    const char **unmatched_queries;
    creel__findings findings;
    const creel__summary *summary; /* may be NULL after an error; also set if `was_finished` */
} creel__launch;

/* Copies the plan. */
creel__launch *creel__launch_new(const creel__whole_plan *plan);
void creel__launch_free(creel__launch *launch);
/* Loads the spider, if one is named, and the plugins, and works out the settings. It touches no
 * crawl file. creel__launch_open calls it. */
bool creel__launch_configure(creel__launch *launch);
/* False if a spider file lacks an argument. creel__launch_open calls it. */
bool creel__launch_check_arguments(creel__launch *launch);
/* A crawl with the launch's blueprint, stages, settings, arguments and start URLs, and no store. */
creel_crawl *creel__launch_make_crawl(creel__launch *launch);
/* Configures, opens the file and checks that the two fit. */
bool creel__launch_open(creel__launch *launch);
/* Runs `crawl`. Succeeds, once the file is closed, with `outcome` set and `error` too if the crawl
 * failed. The launch must outlive it. */
CREEL_MUST_USE creel_deferred *creel__launch_run(creel__launch *launch, struct event_base *base);
/* For a pass that was finished already: sets `findings` by this run's settings, and returns why it
 * counts as failed, or NULL. */
const char *creel__launch_judge_finished(creel__launch *launch);
extern const creel_setting_row *const creel__verdict_settings;
/* Whether both paths lead to one file. `other` may be NULL. */
bool creel__same_file(const char *one, const char *other);
/* One word for an ending, as creel_runs has it. */
const char *creel__ending_name(creel__ending ending);

/* The rest is shared by the launch's own files. */

CREEL_PRINTF(2, 3) bool creel__launch_fail(creel__launch *launch, const char *format, ...);
CREEL_PRINTF(2, 3) bool creel__launch_misuse(creel__launch *launch, const char *format, ...);
/* verdict.c: as creel__launch_judge_finished, for a run that has just finished or been stopped. */
const char *creel__launch_judge_run(creel__launch *launch);
/* modules.c: finds the spider and the stages. */
bool creel__launch_load(creel__launch *launch);
/* configure.c: 0 for the stage's own order, and -1 if it is switched off. */
int creel__launch_stage_order(creel__launch *launch, const creel__declared *stage);
/* surroundings.c: the config file and the environment. */
bool creel__launch_read_surroundings(creel__launch *launch);
/* secrets.c: makes the start URLs absolute and moves their passwords into settings. */
bool creel__launch_settle_start_urls(creel__launch *launch);
/* secrets.c: each learns the secrets of its kind, and lists them in `withheld`. */
void creel__launch_learn_secret_arguments(creel__launch *launch);
void creel__launch_learn_secret_settings(creel__launch *launch);
/* Whether a setting's value is a secret, or has a password inside. */
bool creel__setting_is_secret(const creel__setting *setting);
/* Whether a header of that name is a credential, or looks like one. */
bool creel__header_is_secret(creel__span name);
/* share.c: before the file is opened, once it is, and once the crawl is made. */
extern const creel_setting_row *const creel__share_settings;
bool creel__launch_plan_sharing(creel__launch *launch);
bool creel__launch_check_sharing(creel__launch *launch);
void creel__launch_share(creel__launch *launch);
/* recipe.c */
const creel_value *creel__recipe_write(creel__launch *launch);
/* Fills in what the plan left out, with the secret arguments put back. */
bool creel__recipe_apply(creel__launch *launch, const creel_value *recipe);
/* Puts the secret settings back too, once they are learnt. */
bool creel__recipe_finish(creel__launch *launch);
/* False if the earlier run was given secrets that this one lacks. */
bool creel__recipe_check_secrets(creel__launch *launch, const creel_value *recipe);

#endif

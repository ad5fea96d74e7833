#include "app/launch/launch.h"

#include "app/archives/from_warc.h"
#include "async/deferred.h"
#include "base/log.h"
#include "base/meter.h"

#include <stdlib.h>
#include <sys/stat.h>

bool creel__launch_fail(creel__launch *launch, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    launch->error = creel__arena_vprintf(&launch->arena, format, args);
    va_end(args);
    return false;
}

bool creel__launch_misuse(creel__launch *launch, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    launch->error = creel__arena_vprintf(&launch->arena, format, args);
    launch->misused = true;
    va_end(args);
    return false;
}

static creel_value *list_of(creel__launch *launch, const char *const *words)
{
    creel_value *list = creel__container_new(&launch->arena, CREEL_LIST);

    for (; words && *words; words++)
        creel_value_set_text(list, NULL, *words);
    return list;
}

/* `what` is NULL for secrets, whose text must not be shown. */
static creel_value *map_of(creel__launch *launch, const char *const *pairs, const char *what)
{
    creel_value *map = creel__container_new(&launch->arena, CREEL_MAP);

    for (; pairs && *pairs; pairs++) {
        const char *pair = *pairs, *equals = strchr(pair, '=');

        if (equals && equals != pair)
            creel_value_set_text(
                map, creel__arena_copy(&launch->arena, pair, (size_t)(equals - pair)), equals + 1);
        else if (what)
            creel__launch_misuse(launch, "%s is written NAME=VALUE, not \"%s\"", what, pair);
        else
            creel__launch_misuse(launch, "a secret is written NAME=VALUE");
    }
    return map;
}

creel__launch *creel__launch_new(const creel__whole_plan *plan)
{
    creel__launch *launch = creel__calloc(sizeof *launch);
    creel__arena *arena = &launch->arena;
    const creel_plan *common = &plan->common;
    const char *spider = creel__arena_strdup(arena, common->spider);

    if (spider && strpbrk(spider, "./"))
        launch->spider_path = spider;
    else
        launch->spider_name = spider;
    launch->db = creel__arena_strdup(arena, common->db);
    launch->config = creel__arena_strdup(arena, plan->config);
    launch->replay = creel__arena_strdup(arena, plan->replay);
    launch->start_urls = list_of(launch, common->start_urls);
    launch->plugins = list_of(launch, common->plugins);
    launch->args = map_of(launch, common->args, "an argument");
    launch->secret_args = map_of(launch, common->secrets, NULL);
    launch->given_settings = map_of(launch, common->settings, "a setting");
    launch->stored_settings = creel__container_new(arena, CREEL_MAP);
    launch->withheld = creel__container_new(arena, CREEL_MAP);
    launch->url_input.path =
        creel__arena_strdup(arena, plan->sql ? plan->sql_db : common->url_list);
    launch->url_input.column = creel__arena_strdup(arena, plan->url_column);
    launch->url_input.query = creel__arena_strdup(arena, plan->sql);
    launch->again = common->again;
    launch->fresh = common->fresh;
    launch->restarted = plan->restarted;
    launch->debug = plan->debug;
    launch->offline = plan->offline;
    launch->reads_surroundings = plan->reads_surroundings;
    launch->settings = creel__settings_new();
    creel__launch_learn_secret_arguments(launch);
    return launch;
}

void creel__launch_free(creel__launch *launch)
{
    if (!launch)
        return;
    if (launch->crawl)
        creel__crawl_free(launch->crawl);
    creel__blueprint_free(launch->blueprint);
    creel__warc_input_unref(launch->warc_input);
    creel__file_discard(launch->file);
    creel__settings_free(launch->settings);
    creel__arena_clear(&launch->arena);
    free(launch);
}

/* URLs that were given, in any way, replace the spider's own. */
static const creel_value *start_urls(creel__launch *launch)
{
    return creel_value_count(launch->start_urls) || launch->url_input.path
               ? launch->start_urls
               : list_of(launch, launch->spider->start_urls);
}

static const char **texts_of(creel__launch *launch, const creel_value *urls)
{
    const char **list = creel__arena_zalloc(&launch->arena, (urls->count + 1) * sizeof *list);

    for (size_t i = 0; i < urls->count; i++)
        list[i] = urls->members[i]->bytes.data;
    return list;
}

creel_crawl *creel__launch_make_crawl(creel__launch *launch)
{
    creel_crawl *crawl = creel__crawl_new();
    creel__setup *setup = creel__crawl_setup(crawl);
    creel_value *args = creel__value_copy(&launch->arena, launch->args);
    creel__warc_input *archive = launch->warc_input;

    CREEL_EACH(secret, creel_value_members(launch->secret_args))
        creel_value_set_value(args, secret->key, secret);
    setup->blueprint = launch->blueprint;
    setup->settings = launch->settings;
    setup->args = args;
    setup->args_read = creel__arena_zalloc(&launch->arena, args->count * sizeof *setup->args_read);
    setup->secrets = &launch->secrets;
    setup->start_urls = texts_of(launch, start_urls(launch));
    if (launch->url_input.version) {
        launch->source =
            (creel__source){launch->url_input.version, creel__url_source_run, &launch->url_input};
        setup->sources = &launch->source;
        setup->source_count = 1;
    } else if (archive && archive->gives_starts) {
        launch->source = (creel__source){archive->version, creel__warc_source_run, archive};
        setup->sources = &launch->source;
        setup->source_count = 1;
    }
    if (archive)
        creel__warc_input_add_stage(archive, launch->blueprint);
    for (size_t i = 0; i < launch->stage_count; i++) {
        const creel__declared *stage = &launch->stages[i];
        int order = creel__launch_stage_order(launch, stage);
        bool built_in = stage->module == creel__builtin_module();

        if (order >= 0 &&
            !(archive && built_in && creel__warc_input_replaces(archive, stage->name)))
            creel__blueprint_add_stage(launch->blueprint, stage->kind, stage->declaration,
                                       (creel__stage_options){order, .built_in = built_in});
    }
    return crawl;
}

static creel__file *open_file(creel__launch *launch, const creel__file_options *options)
{
    char *error = NULL;
    creel__file *file = creel__file_open(options, &error);

    if (!file)
        creel__launch_fail(launch, "%s", error);
    free(error);
    return file;
}

static bool open_to_resume(creel__launch *launch)
{
    launch->resumes = true;
    if (!launch->db)
        return creel__launch_misuse(launch, "name a spider to run, or a crawl file to resume");
    if (!(launch->file = open_file(launch, &(creel__file_options){.path = launch->db})))
        return false;
    launch->old_recipe = creel__value_copy(&launch->arena, creel__file_recipe(launch->file));
    if (!creel__recipe_apply(launch, launch->old_recipe))
        return false;
    return launch->spider_name ||
           creel__launch_fail(
               launch, "%s does not say how its crawl was begun; repeat that command", launch->db);
}

/* A replay starts as the crawl that it replays did. */
static bool learn_from_replayed(creel__launch *launch)
{
    char *error = NULL;
    creel__reader *reader = creel__reader_open(launch->replay, &error);

    if (reader)
        creel__recipe_apply(launch, creel__reader_recipe(reader, &launch->arena));
    else
        creel__launch_fail(launch, "%s", error);
    if (launch->url_input.remembered && launch->url_input.is_stream)
        creel__launch_misuse(launch, "the URLs of %s were piped in; give them again with --urls",
                             launch->replay);
    creel__reader_close(reader);
    free(error);
    return !launch->error;
}

bool creel__same_file(const char *one, const char *other)
{
    struct stat a, b;

    return other && stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool open_to_run(creel__launch *launch)
{
    creel_value *urls = creel__value_copy(&launch->arena, start_urls(launch));

    creel__mask_value(&launch->secrets, CREEL__MARK_IN_COMMAND, &launch->arena, urls);
    if (!launch->db)
        launch->db = creel__arena_printf(&launch->arena, "%s%s.db", launch->spider_name,
                                         launch->replay ? "-replay" : "");
    if (creel__same_file(launch->db, launch->replay))
        return creel__launch_misuse(launch, "a replay needs a file other than %s", launch->replay);
    if (launch->fresh && creel__same_file(launch->db, launch->url_input.path))
        return creel__launch_misuse(launch, "--fresh would erase %s, which the URLs come from",
                                    launch->db);
    launch->file =
        open_file(launch, &(creel__file_options){.path = launch->db,
                                                 .create = true,
                                                 .fresh = launch->fresh && !launch->restarted,
                                                 .fresh_if_drafted = launch->fresh,
                                                 .spider = launch->spider_name,
                                                 .start_urls = texts_of(launch, urls)});
    if (launch->file)
        launch->old_recipe = creel__value_copy(&launch->arena, creel__file_recipe(launch->file));
    return launch->file != NULL;
}

static bool check_start(creel__launch *launch)
{
    const creel_spider *spider = launch->spider;

    if (launch->url_input.path) {
        const char *error = creel__url_input_prepare(&launch->url_input, &launch->arena);

        return !error || creel__launch_fail(launch, "%s", error);
    }
    if (launch->warc_input && !start_urls(launch)->count && !spider->start) {
        launch->warc_input->gives_starts = true;
        return true;
    }
    /* A merged file's requests may all have come from the inbox. */
    return start_urls(launch)->count || spider->start || spider->idle || launch->fleet ||
           (launch->resumes && !launch->again) ||
           creel__launch_misuse(launch, "the spider %s has no start URLs; give it some",
                                spider->name);
}

static bool check_callbacks(creel__launch *launch)
{
    const char **queued = creel__file_queued_callbacks(launch->file);

    if (!queued)
        return creel__launch_fail(launch, "%s", creel__file_error(launch->file));
    CREEL_EACH(name, queued) {
        if (!creel__blueprint_has_callback(launch->blueprint, name))
            return creel__launch_fail(
                launch,
                "%s has requests queued for the callback \"%s\", which the spider no longer lists; "
                "put it back in %s, or start over with --fresh",
                launch->db, name, launch->spider_file ? "`pages`" : "CREEL_CALLBACKS");
    }
    return true;
}

/* A finished pass takes more work from a list or archive that has changed, or from items held back;
 * and a worker's from Redis. */
static bool has_work(const creel__launch *launch)
{
    const char *read = creel_value_text(creel_value_at(launch->old_recipe, "/urls/version"));
    const char *version = launch->url_input.version;

    if (launch->warc_input && launch->warc_input->gives_starts) {
        read = creel_value_text(creel_value_get(launch->old_recipe, "warc_version"));
        version = launch->warc_input->version;
    }
    return !launch->was_finished || launch->fleet || creel__file_held_items(launch->file) > 0 ||
           (version && (!read || strcmp(read, version) != 0));
}

/* Read before the file is closed, while no other run can change it and its log is still set up. */
static const creel__summary *read_summary(creel__launch *launch)
{
    char *error = NULL;
    creel__reader *reader = creel__reader_open(launch->db, &error);
    const creel__summary *summary = reader ? creel__reader_summary(reader, &launch->arena) : NULL;

    if (!summary && !launch->error)
        creel__launch_fail(launch, "%s", reader ? creel__reader_error(reader) : error);
    creel__reader_close(reader);
    free(error);
    return summary;
}

static creel__archive_options archive_options(const creel__launch *launch)
{
    const creel__settings *settings = launch->settings;

    /* A replay has the settings of the crawl that it replays, but fetches nothing. */
    return (creel__archive_options){
        .folder = launch->replay ? NULL : creel__settings_text(settings, "warc"),
        .file_bytes = creel_value_int(creel__settings_get(settings, "warc_max_size"), 0),
        .secrets = &launch->secrets,
        .is_secret_header = creel__header_is_secret,
        .has_assets = creel_value_bool(creel__settings_get(settings, "assets"), false),
        .keeps_secrets = creel_value_bool(creel__settings_get(settings, "warc_secrets"), false)};
}

static bool start_file(creel__launch *launch)
{
    creel__run_options options = {
        .recipe = creel__recipe_write(launch),
        .again = launch->again,
        .limit_ends_pass =
            creel_value_bool(creel__settings_get(launch->settings, "limit_ends_pass"), false),
        .tables = launch->spider->tables,
        .max_items = creel_value_int(creel__settings_get(launch->settings, "max_items"), 0),
        .shared_crawl = launch->fleet ? launch->fleet->crawl : NULL,
        .archive = archive_options(launch),
        .replay_path = launch->replay};

    /* Before the start, for the items that it releases are progress too. */
    launch->progress_before = creel__file_progress(launch->file);
    return creel__file_start(launch->file, &options) ||
           creel__launch_fail(launch, "%s", creel__file_error(launch->file));
}

bool creel__launch_open(creel__launch *launch)
{
    bool resumes = !launch->spider_name && !launch->spider_path;

    if (launch->error || (resumes && !open_to_resume(launch)) ||
        (!resumes && launch->replay && !learn_from_replayed(launch)))
        return false;
    if (launch->replay)
        creel_value_set_text(launch->given_settings, "replay", "true");
    if (!creel__launch_configure(launch) || !creel__launch_plan_sharing(launch) ||
        (!resumes && !creel__launch_check_arguments(launch)) || !check_start(launch) ||
        (!resumes && !open_to_run(launch)))
        return false;
    if (strcmp(launch->spider_name, creel__file_spider(launch->file)) != 0)
        return creel__launch_fail(
            launch, "%s holds a crawl by the spider %s, but %s is now named %s", launch->db,
            creel__file_spider(launch->file), launch->spider_path, launch->spider_name);
    if (launch->restarted && launch->url_input.is_stream) {
        launch->url_input.version =
            creel_value_text(creel_value_at(launch->old_recipe, "/urls/version"));
        launch->url_input.remembered = true;
    }
    if (!creel__launch_check_sharing(launch))
        return false;
    launch->was_finished = creel__file_finished(launch->file) && !launch->again;
    launch->url_input.may_be_empty = launch->was_finished;
    if (launch->was_finished && !(launch->summary = read_summary(launch)))
        return false;
    if (!has_work(launch)) {
        creel__file_close(launch->file);
        launch->file = NULL;
        return true;
    }
    if (!check_callbacks(launch) ||
        (resumes && !creel__recipe_check_secrets(launch, launch->old_recipe)) ||
        (resumes && !creel__launch_check_arguments(launch)) || !start_file(launch))
        return false;
    launch->crawl = creel__launch_make_crawl(launch);
    creel__crawl_setup(launch->crawl)->store = creel__file_store(launch->file);
    creel__launch_share(launch);
    return true;
}

const char *creel__ending_name(creel__ending ending)
{
    static const char *const names[] = {
        [CREEL__RUNNING] = "running", [CREEL__FINISHED] = "finished",
        [CREEL__STOPPED] = "stopped", [CREEL__INTERRUPTED] = "interrupted",
        [CREEL__ABORTED] = "aborted", [CREEL__NEVER_OPENED] = "aborted"};

    return names[ending];
}

static creel_deferred *close_file(const creel_result *result, void *data)
{
    CREEL__METER(&creel__meters.storage);
    creel__launch *launch = data;
    creel__progress *outcome = &launch->outcome;

    *outcome = creel__crawl_progress(launch->crawl);
    launch->unmatched_queries = creel__crawl_unmatched_queries(launch->crawl);
    if (outcome->ending >= CREEL__ABORTED)
        launch->error = outcome->reason;
    else if (outcome->ending != CREEL__INTERRUPTED)
        launch->error = creel__launch_judge_run(launch);

    bool never_opened = outcome->ending == CREEL__NEVER_OPENED;
    bool kept_old_crawl = creel__file_is_draft(launch->file);
    const char *reason = creel__mask_text(&launch->secrets, CREEL__HIDE_IN_MESSAGE, &launch->arena,
                                          launch->error ? launch->error : outcome->reason);

    /* With none but our own stages, only a bad argument or setting can have stopped it opening. */
    launch->misused = never_opened && !launch->spider_path && !launch->plugins->count &&
                      !launch->fleet && launch->reads_surroundings &&
                      !creel__file_error(launch->file);
    if (never_opened && launch->old_recipe)
        creel__file_restore_recipe(launch->file, launch->old_recipe);
    if (!creel__file_stop(launch->file,
                          outcome->ending == CREEL__FINISHED ||
                              (never_opened && launch->was_finished),
                          creel__ending_name(outcome->ending), reason) &&
        !launch->error)
        creel__launch_fail(launch, "%s", creel__file_error(launch->file));
    if (kept_old_crawl)
        creel_log(CREEL_WARNING, "the new crawl did not start, so %s still holds the old one",
                  launch->db);
    launch->summary = never_opened || kept_old_crawl ? NULL : read_summary(launch);
    if (never_opened)
        creel__file_discard(launch->file);
    else
        creel__file_close(launch->file);
    launch->file = NULL;
    return NULL;
}

creel_deferred *creel__launch_run(creel__launch *launch, struct event_base *base)
{
    return creel_both(creel__crawl_run(launch->crawl, base), close_file, launch, NULL);
}

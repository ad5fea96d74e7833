/* recipe.c: what the crawl file keeps of a command, so that `resume` needs only the file's name.
 *
 * Paths are absolute, since a resume may be run from another folder. Of a secret there is only the
 * name, also where it was typed into a start URL, an argument, a setting, a query or a path. The
 * keys are part of the file's format. */
#include "app/archives/from_warc.h"
#include "app/launch/launch.h"

#include <stdlib.h>
#include <unistd.h>

static const char *absolute(creel__arena *arena, const char *path)
{
    if (!path || !*path || *path == '/')
        return path;

    char *folder = getcwd(NULL, 0);
    const char *whole = folder ? creel__arena_printf(arena, "%s/%s", folder, path) : path;

    free(folder);
    return whole;
}

static const char *masked(creel__launch *launch, creel__masking masking, const char *text)
{
    return creel__mask_text(&launch->secrets, masking, &launch->arena, text);
}

static creel_value *masked_copy(creel__launch *launch, creel__masking masking,
                                const creel_value *value)
{
    creel_value *copy = creel__value_copy(&launch->arena, value);

    creel__mask_value(&launch->secrets, masking, &launch->arena, copy);
    return copy;
}

static void keep_path(creel__launch *launch, creel_value *map, const char *key,
                      creel__masking masking, const char *path)
{
    creel_value_set_text(map, key, masked(launch, masking, absolute(&launch->arena, path)));
}

static void keep_settings(creel__launch *launch, creel_value *map)
{
    const creel__setting *setting;

    for (size_t i = 0; (setting = creel__settings_at(launch->settings, i)); i++) {
        const char *name = setting->row->name;

        if (setting->origin < CREEL__FROM_CRAWL_FILE || creel__setting_is_secret(setting))
            continue;
        if (setting->row->form == CREEL__PATH)
            keep_path(launch, map, name, CREEL__MARK_IN_PATH, setting->text);
        else
            creel_value_set_text(map, name, masked(launch, CREEL__MARK_IN_COMMAND, setting->text));
    }
}

const creel_value *creel__recipe_write(creel__launch *launch)
{
    creel_value *recipe = creel__container_new(&launch->arena, CREEL_MAP);
    creel_value *plugins = creel_value_set_list(recipe, "plugins");
    const creel__url_input *input = &launch->url_input;

    CREEL_EACH(plugin, creel_value_members(launch->plugins))
        keep_path(launch, plugins, NULL, CREEL__MARK_IN_EARLY_PATH, creel_value_text(plugin));
    creel_value_set_text(recipe, "spider", launch->spider_name);
    keep_path(launch, recipe, "spider_file", CREEL__MARK_IN_EARLY_PATH, launch->spider_path);
    keep_path(launch, recipe, "config", CREEL__MARK_IN_EARLY_PATH, launch->config);
    keep_path(launch, recipe, "replay", CREEL__MARK_IN_PATH, launch->replay);
    creel_value_set_value(recipe, "start_urls",
                          masked_copy(launch, CREEL__MARK_IN_COMMAND, launch->start_urls));
    creel_value_set_value(recipe, "args",
                          masked_copy(launch, CREEL__MARK_IN_COMMAND, launch->args));
    creel_value_set_value(recipe, "withheld", launch->withheld);
    keep_settings(launch, creel_value_set_map(recipe, "settings"));
    if (launch->warc_input)
        creel_value_set_text(recipe, "warc_version", launch->warc_input->version);
    if (input->path) {
        creel_value *urls = creel_value_set_map(recipe, "urls");

        if (input->is_stream)
            creel_value_set_text(urls, "path", "-");
        else
            keep_path(launch, urls, "path", CREEL__MARK_IN_PATH, input->path);
        creel_value_set_text(urls, "query", masked(launch, CREEL__MARK_IN_PATH, input->query));
        creel_value_set_text(urls, "column", input->column);
        creel_value_set_text(urls, "version", input->version);
    }
    return recipe;
}

static const char *text_at(const creel_value *recipe, const char *pointer)
{
    return creel_value_text(creel_value_at(recipe, pointer));
}

static void add_texts(creel_value *to, const creel_value *from)
{
    CREEL_EACH(member, creel_value_members(from)) {
        if (member->type == CREEL_TEXT && (to->type == CREEL_LIST || member->key) &&
            !creel_value_get(to, member->key))
            creel_value_set_value(to, member->key, member);
    }
}

static void apply_start(creel__launch *launch, const creel_value *recipe)
{
    const char *path = text_at(recipe, "/urls/path"), *version = text_at(recipe, "/urls/version");
    const char *column = launch->url_input.column;

    add_texts(launch->start_urls, creel_value_get(recipe, "start_urls"));
    if (!launch->url_input.path && path && version)
        launch->url_input =
            (creel__url_input){.path = path,
                               .query = text_at(recipe, "/urls/query"),
                               .column = column ? column : text_at(recipe, "/urls/column"),
                               .version = version,
                               .is_stream = strcmp(path, "-") == 0,
                               .remembered = true};
}

static bool any_has_mark(const creel_value *texts)
{
    CREEL_EACH(text, creel_value_members(texts)) {
        if (creel__has_mark(creel_value_text(text)))
            return true;
    }
    return false;
}

bool creel__recipe_apply(creel__launch *launch, const creel_value *stored)
{
    const creel_value *recipe = masked_copy(launch, CREEL__RESTORE, stored);
    const char *config = launch->config ? NULL : text_at(recipe, "/config");

    launch->applied_recipe = stored;
    if (launch->resumes) {
        launch->spider_name = text_at(recipe, "/spider");
        launch->spider_path = text_at(recipe, "/spider_file");
        launch->replay = text_at(recipe, "/replay");
        add_texts(launch->plugins, creel_value_get(recipe, "plugins"));
    }
    if (launch->resumes || (!creel_value_count(launch->start_urls) && !launch->url_input.path))
        apply_start(launch, recipe);
    add_texts(launch->args, creel_value_get(recipe, "args"));
    add_texts(launch->stored_settings, creel_value_get(recipe, "settings"));
    CREEL_EACH(secret, creel_value_members(launch->secret_args))
        creel_value_remove(launch->args, secret->key);
    /* Without the secret, such a path would only be reported as missing. */
    if ((creel__has_mark(launch->spider_path) || any_has_mark(launch->plugins) ||
         creel__has_mark(config)) &&
        !creel__recipe_check_secrets(launch, stored))
        return false;
    if (config && access(config, F_OK) == 0)
        launch->config = config;
    else if (config)
        creel_log(CREEL_WARNING, "the earlier run's config file, %s, is gone", config);
    return true;
}

bool creel__recipe_finish(creel__launch *launch)
{
    creel__url_input *input = &launch->url_input;
    const creel__setting *setting;

    launch->args = masked_copy(launch, CREEL__RESTORE, launch->args);
    launch->start_urls = masked_copy(launch, CREEL__RESTORE, launch->start_urls);
    launch->replay = masked(launch, CREEL__RESTORE, launch->replay);
    input->path = masked(launch, CREEL__RESTORE, input->path);
    input->query = masked(launch, CREEL__RESTORE, input->query);

    bool needs_secret = creel__has_mark(input->path) || creel__has_mark(input->query) ||
                        (!launch->resumes && any_has_mark(launch->start_urls));

    for (size_t i = 0; (setting = creel__settings_at(launch->settings, i)); i++) {
        if (setting->origin != CREEL__FROM_CRAWL_FILE)
            continue;

        const char *error =
            creel__settings_set(launch->settings, setting->row->name,
                                masked(launch, CREEL__RESTORE, setting->text), setting->origin);

        if (error)
            return creel__launch_fail(launch, "%s", error);
        needs_secret |= setting->row->check && creel__has_mark(setting->text);
    }
    return (!needs_secret || creel__recipe_check_secrets(launch, launch->applied_recipe)) &&
           creel__launch_settle_start_urls(launch);
}

static bool is_given(const creel__launch *launch, const char *key)
{
    if (strncmp(key, "arg/", 4) == 0)
        return creel_value_get(launch->secret_args, key + 4) != NULL;

    const creel__setting *setting = creel__settings_find(launch->settings, strchr(key, '/') + 1);

    return !setting || setting->origin >= CREEL__FROM_CONFIG;
}

bool creel__recipe_check_secrets(creel__launch *launch, const creel_value *recipe)
{
    creel__buffer missing = {0};

    CREEL_EACH(secret, creel_value_members(creel_value_get(recipe, "withheld"))) {
        if (secret->key && secret->type == CREEL_TEXT && strchr(secret->key, '/') &&
            !is_given(launch, secret->key))
            creel__buffer_printf(&missing, " %s", secret->bytes.data);
    }
    if (!missing.len)
        return true;
    return creel__launch_misuse(launch, "secrets are not kept in %s; give them again:%s",
                                launch->resumes ? launch->db : launch->replay,
                                creel__buffer_move(&missing, &launch->arena));
}

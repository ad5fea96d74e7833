/* recipe.c: what the crawl file keeps of a command, so that `resume` needs only the file's name.
 *
 * Paths are absolute, since a resume may be run from another folder. Of a secret there is only the
 * name, also where it was typed into a start URL, an argument or a setting. The keys are part of
 * the file's format. */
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

static const creel_value *settings_to_keep(creel__launch *launch)
{
    creel_value *map = creel__container_new(&launch->arena, CREEL_MAP);
    const creel__setting *setting;

    for (size_t i = 0; (setting = creel__settings_at(launch->settings, i)); i++) {
        const char *name = setting->row->name;

        if (setting->origin < CREEL__FROM_CRAWL_FILE || creel__setting_is_secret(setting))
            continue;
        creel_value_set_text(map, name,
                             setting->row->form == CREEL__PATH
                                 ? absolute(&launch->arena, setting->text)
                                 : setting->text);
    }
    return map;
}

static const creel_value *marked(creel__launch *launch, const creel_value *value)
{
    return creel__launch_mask(launch, CREEL__MARK, value);
}

static const creel_value *restored(creel__launch *launch, const creel_value *recipe,
                                   const char *key)
{
    return creel__launch_mask(launch, CREEL__RESTORE, creel_value_get(recipe, key));
}

const creel_value *creel__recipe_write(creel__launch *launch)
{
    creel__arena *arena = &launch->arena;
    creel_value *recipe = creel__container_new(arena, CREEL_MAP);
    creel_value *plugins = creel_value_set_list(recipe, "plugins");
    const creel__url_input *input = &launch->url_input;

    CREEL_EACH(plugin, creel_value_members(launch->plugins))
        creel_value_set_text(plugins, NULL, absolute(arena, creel_value_text(plugin)));
    creel_value_set_text(recipe, "spider", launch->spider_name);
    creel_value_set_text(recipe, "spider_file", absolute(arena, launch->spider_path));
    creel_value_set_text(recipe, "config", absolute(arena, launch->config));
    creel_value_set_text(recipe, "replay", absolute(arena, launch->replay));
    creel_value_set_value(recipe, "start_urls", marked(launch, launch->start_urls));
    creel_value_set_value(recipe, "args", marked(launch, launch->args));
    creel_value_set_value(recipe, "withheld", launch->withheld);
    creel_value_set_value(recipe, "settings", marked(launch, settings_to_keep(launch)));
    if (input->path) {
        creel_value *urls = creel_value_set_map(recipe, "urls");

        creel_value_set_text(urls, "path", input->is_stream ? "-" : absolute(arena, input->path));
        creel_value_set_text(urls, "query", input->query);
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

    add_texts(launch->start_urls, restored(launch, recipe, "start_urls"));
    if (!launch->url_input.path && path && version)
        launch->url_input = (creel__url_input){.path = path,
                                               .query = text_at(recipe, "/urls/query"),
                                               .version = version,
                                               .is_stream = strcmp(path, "-") == 0,
                                               .remembered = true};
}

void creel__recipe_apply(creel__launch *launch, const creel_value *recipe)
{
    const char *config = text_at(recipe, "/config");

    if (launch->resumes) {
        launch->spider_name = text_at(recipe, "/spider");
        launch->spider_path = text_at(recipe, "/spider_file");
        launch->replay = text_at(recipe, "/replay");
        add_texts(launch->plugins, creel_value_get(recipe, "plugins"));
    }
    if (launch->resumes || (!creel_value_count(launch->start_urls) && !launch->url_input.path))
        apply_start(launch, recipe);
    add_texts(launch->args, restored(launch, recipe, "args"));
    add_texts(launch->stored_settings, restored(launch, recipe, "settings"));
    if (launch->config || !config)
        return;
    if (access(config, F_OK) == 0)
        launch->config = config;
    else
        creel_log(CREEL_WARNING, "the earlier run's config file, %s, is gone", config);
}

static bool is_given(const creel__launch *launch, const char *key)
{
    if (strncmp(key, "arg/", 4) == 0)
        return creel_value_get(launch->secrets, key + 4) != NULL;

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
                                launch->db, creel__buffer_move(&missing, &launch->arena));
}

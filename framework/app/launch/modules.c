/* modules.c: which spider and which stages make up a crawl.
 *
 * Stages come from Creel itself, the embedding program, the spider's file and each plugin, in that
 * order, which settles the place of stages whose order numbers are equal. */
#include "app/launch/launch.h"
#include "app/plugins/plugin.h"
#include "base/nearest.h"
#include "spiders/spiders.h"

#include <unistd.h>

static bool add_stages(creel__launch *launch, const void *module, const char *module_name)
{
    for (size_t i = 0; i < launch->stage_count; i++) {
        if (launch->stages[i].module == module)
            return true;
    }
    for (const creel__declared *next = creel__module_declarations(module, &launch->arena);
         next->declaration; next++) {
        if (next->kind == CREEL_KIND_SPIDER)
            continue;
        if (!next->name || !*next->name)
            return creel__launch_fail(launch, "a stage in %s has no .name", module_name);
        launch->stages = creel__arena_extend(&launch->arena, launch->stages, launch->stage_count,
                                             sizeof *launch->stages);
        launch->stages[launch->stage_count++] = *next;
    }
    return true;
}

static void add_hint_if_moved(creel__launch *launch, const char *path)
{
    if (launch->resumes && access(path, F_OK) != 0)
        creel__launch_fail(launch, "%s; if it has moved, repeat the first command with --db %s",
                           launch->error, launch->db);
}

static const void *load_file(creel__launch *launch, const char *path)
{
    const void *module = creel__plugin_load(&launch->arena, path, launch->debug, &launch->error);

    if (!module)
        add_hint_if_moved(launch, path);
    return module && add_stages(launch, module, path) ? module : NULL;
}

static bool use_spider(creel__launch *launch, creel__blueprint *blueprint)
{
    launch->blueprint = blueprint;
    launch->spider = creel__blueprint_spider(blueprint);
    return true;
}

static bool read_spider_file(creel__launch *launch, const char *path)
{
    launch->error =
        creel__spider_file_read(&launch->arena, path, &launch->spider_file, &launch->blueprint);
    if (launch->error)
        add_hint_if_moved(launch, path);
    return !launch->error && use_spider(launch, launch->blueprint);
}

static bool load_compiled_spider(creel__launch *launch, const char *path)
{
    const void *module = load_file(launch, path);

    if (!module)
        return false;
    for (const creel__declared *next = creel__module_declarations(module, &launch->arena);
         next->declaration; next++) {
        if (next->kind != CREEL_KIND_SPIDER)
            continue;
        if (launch->spider)
            return creel__launch_fail(launch, "%s declares more than one spider", path);
        use_spider(launch, creel__blueprint_new(next->declaration));
    }
    if (!launch->spider)
        return creel__launch_fail(launch, "%s declares stages but no spider; load it with --plugin",
                                  path);
    if (!launch->spider->name || !*launch->spider->name)
        return creel__launch_fail(launch, "the spider in %s has no .name", path);
    return true;
}

static bool find_named_spider(creel__launch *launch)
{
    static const struct {
        const char *name;
        creel__blueprint *(*build)(void);
    } built_in[] = {{"site", creel__site_spider},
                    {"sitemap", creel__sitemap_spider},
                    {"check", creel__check_spider}};
    creel__nearest nearest = {.typed = launch->spider_name};

    for (const creel__declared *next =
             creel__module_declarations(creel__host_module(), &launch->arena);
         next->declaration; next++) {
        if (next->kind != CREEL_KIND_SPIDER || !next->name)
            continue;
        if (strcmp(next->name, nearest.typed) == 0)
            return use_spider(launch, creel__blueprint_new(next->declaration));
        creel__nearest_offer(&nearest, next->name);
    }
    for (size_t i = 0; i < CREEL__COUNT(built_in); i++) {
        if (strcmp(built_in[i].name, nearest.typed) == 0)
            return use_spider(launch, built_in[i].build());
        creel__nearest_offer(&nearest, built_in[i].name);
    }
    CREEL_EACH(extension, CREEL_LIST("c", "yaml")) {
        const char *source = creel__arena_printf(&launch->arena, "%s.%s", nearest.typed, extension);

        if (access(source, F_OK) == 0)
            nearest.best = source;
    }
    return creel__launch_fail(launch, "there is no spider or spider file named %s%s", nearest.typed,
                              creel__nearest_hint(&nearest, &launch->arena, ""));
}

static bool load_spider(creel__launch *launch)
{
    const char *path = launch->spider_path;

    if (!path)
        return !launch->spider_name || find_named_spider(launch);
    return creel__is_spider_file(path) ? read_spider_file(launch, path)
                                       : load_compiled_spider(launch, path);
}

bool creel__launch_load(creel__launch *launch)
{
    if (!add_stages(launch, creel__builtin_module(), "Creel") ||
        !add_stages(launch, creel__host_module(), "this program"))
        return false;
    if (!load_spider(launch))
        return false;
    if (launch->spider)
        launch->spider_name = launch->spider->name;
    CREEL_EACH(plugin, creel_value_members(launch->plugins)) {
        if (!load_file(launch, creel_value_text(plugin)))
            return false;
    }
    return true;
}

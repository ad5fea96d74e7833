/* configure.c: a launch's settings: who declares them, who sets them, and whether they make sense.
 */
#include "app/archives/from_warc.h"
#include "app/launch/launch.h"
#include "browser/browser.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>

enum {
    SWITCHED_OFF = -1,
    NOT_AN_ORDER = -2,
    DEFAULT_ORDER = 500
};

static const char *stage_setting(creel__launch *launch, const creel__declared *stage)
{
    return creel__arena_printf(&launch->arena, "stage.%s", stage->name);
}

static int read_order(const char *text)
{
    char *end = NULL;

    if (strcasecmp(text, "on") == 0)
        return 0;
    if (strcasecmp(text, "off") == 0)
        return SWITCHED_OFF;

    long order = strtol(text, &end, 10);

    return !*end && order > 0 && order <= INT_MAX ? (int)order : NOT_AN_ORDER;
}

static bool is_order(const creel_value *value)
{
    return read_order(value->bytes.data) != NOT_AN_ORDER;
}

int creel__launch_stage_order(creel__launch *launch, const creel__declared *stage)
{
    const creel__setting *setting =
        creel__settings_find(launch->settings, stage_setting(launch, stage));

    return setting->origin == CREEL__FROM_DEFAULT ? 0 : read_order(setting->text);
}

static bool declare(creel__launch *launch, const creel_setting_row *rows)
{
    const char *error = creel__settings_declare(launch->settings, rows);

    return !error || creel__launch_fail(launch, "%s", error);
}

static bool declare_switch(creel__launch *launch, const creel__declared *stage)
{
    static const char *const kinds[] = {[CREEL_KIND_MIDDLEWARE] = "downloader middleware",
                                        [CREEL_KIND_SPIDER_MIDDLEWARE] = "spider middleware",
                                        [CREEL_KIND_FILTER] = "filter",
                                        [CREEL_KIND_PROCESSOR] = "processor"};
    static const creel__setting_check order = {is_order, "on, off or an order number from 1"};
    const creel__stage_head *head = stage->declaration;
    const creel__setting_spec row = {
        stage_setting(launch, stage),
        CREEL_SETTING_TEXT,
        creel__arena_printf(&launch->arena, "%d", head->order ? head->order : DEFAULT_ORDER),
        creel__arena_printf(&launch->arena, "Order of this %s, or off", kinds[stage->kind]),
        .scope = CREEL__PER_CRAWL,
        .check = &order};
    const char *error = creel__settings_add(launch->settings, &row);

    return !error || creel__launch_fail(launch, "%s", error);
}

static bool declare_all(creel__launch *launch)
{
    bool ok = declare(launch, creel__engine_settings) && declare(launch, creel__verdict_settings) &&
              declare(launch, creel__share_settings) && declare(launch, creel__from_warc_settings);

    for (size_t i = 0; ok && i < launch->stage_count; i++) {
        const creel__stage_head *head = launch->stages[i].declaration;

        ok = declare(launch, head->declares);
    }
    ok = ok && (!launch->spider || declare(launch, launch->spider->declares));
    for (size_t i = 0; ok && i < launch->stage_count; i++)
        ok = declare_switch(launch, &launch->stages[i]);
    return ok;
}

static bool set_for_spider(creel__launch *launch, const char *name, const char *text)
{
    const char *error = creel__settings_set(launch->settings, name, text, CREEL__FROM_SPIDER);

    return !error || creel__launch_fail(launch, "in the spider's .settings: %s", error);
}

static creel__spider_inputs inputs_of(const creel__launch *launch)
{
    return (creel__spider_inputs){
        .args = launch->args,
        .secrets = launch->secret_args,
        .has_urls = creel_value_count(launch->start_urls) || launch->url_input.path,
        .offline = launch->offline || launch->replay || launch->warc_input};
}

bool creel__launch_check_arguments(creel__launch *launch)
{
    const char *error =
        launch->spider_file
            ? creel__spider_file_check_arguments(launch->spider_file, inputs_of(launch))
            : NULL;

    return !error || creel__launch_misuse(launch, "%s", error);
}

static bool settle_spider_file(creel__launch *launch)
{
    if (launch->spider_file)
        launch->error = creel__spider_file_settle(launch->spider_file, inputs_of(launch));
    return !launch->error;
}

static bool apply_spider(creel__launch *launch)
{
    creel__buffer domains = {0};

    if (launch->spider_file)
        return !(launch->error = creel__spider_file_apply_settings(
                     launch->spider_file, inputs_of(launch), launch->settings));
    for (const char *const *next = launch->spider->allowed_domains; next && *next; next++)
        creel__buffer_printf(&domains, "%s%s", domains.len ? "," : "", *next);
    if (domains.len &&
        !set_for_spider(launch, "allowed_domains", creel__buffer_move(&domains, &launch->arena)))
        return false;
    for (const char *const *next = launch->spider->settings; next && *next; next++) {
        const char *equals = strchr(*next, '=');

        if (!equals)
            return creel__launch_fail(launch, "in the spider's .settings: \"%s\" is not NAME=VALUE",
                                      *next);
        if (!set_for_spider(launch,
                            creel__arena_copy(&launch->arena, *next, (size_t)(equals - *next)),
                            equals + 1))
            return false;
    }
    return true;
}

static bool apply_given(creel__launch *launch)
{
    /* A rebuilt spider may have dropped a setting; that must not make its crawl unresumable. */
    CREEL_EACH(stored, creel_value_members(launch->stored_settings)) {
        const char *error = creel__settings_set(launch->settings, stored->key,
                                                creel_value_text(stored), CREEL__FROM_CRAWL_FILE);
        if (error)
            creel_log(CREEL_WARNING, "leaving out a setting of the earlier run: %s", error);
    }
    CREEL_EACH(given, creel_value_members(launch->given_settings)) {
        const char *error = creel__settings_set(launch->settings, given->key,
                                                creel_value_text(given), CREEL__FROM_COMMAND_LINE);
        if (error)
            return creel__launch_misuse(launch, "%s", error);
    }
    return true;
}

static bool refuse(creel__launch *launch, const creel__setting *setting, const char *expected)
{
    const char *name = setting->row->name;

    if (setting->origin == CREEL__FROM_COMMAND_LINE)
        return creel__launch_misuse(launch, "the setting %s must be %s, not \"%s\"", name, expected,
                                    setting->text);
    return creel__launch_fail(launch, "the setting %s must be %s, not \"%s\" (from the %s)", name,
                              expected, setting->text, creel__origin_name(setting->origin));
}

static bool check_all(creel__launch *launch)
{
    const creel__setting *setting;

    for (size_t i = 0; (setting = creel__settings_at(launch->settings, i)); i++) {
        const char *expected = creel__setting_fault(setting->row, setting->value);

        if (expected && setting->origin != CREEL__FROM_DEFAULT)
            return refuse(launch, setting, expected);
    }
    return true;
}

/* Here and not in the stage's open hook, which runs when --fresh has already erased the file. */
static bool check_browser(creel__launch *launch)
{
    const char *mode = creel__settings_text(launch->settings, "render");
    bool renders = (mode && strcmp(mode, "never") != 0) ||
                   creel__settings_text(launch->settings, "render_steps") ||
                   (creel__spider_file_renders(launch->spider_file) && !launch->offline);
    bool replays = creel_value_bool(creel__settings_get(launch->settings, "replay"), false);
    const char *absence =
        renders && !replays
            ? creel__browser_absence(creel__settings_text(launch->settings, "browser"))
            : NULL;

    return !absence || creel__launch_fail(launch, "%s", absence);
}

static bool open_warc_input(creel__launch *launch)
{
    const char *path = creel__settings_text(launch->settings, "from_warc");

    if (!path)
        return true;
    /* Grouping hosts by address would look their names up. */
    creel__settings_set(launch->settings, "polite_by", "host",
                        creel__settings_find(launch->settings, "polite_by")->origin);
    /* Another try would get the same record. */
    creel__settings_set(launch->settings, "retries", "0",
                        creel__settings_find(launch->settings, "retries")->origin);
    launch->warc_input = creel__warc_input_open(path, &launch->arena, &launch->error);
    if (launch->warc_input)
        launch->warc_input->secrets = &launch->secrets;
    return launch->warc_input != NULL;
}

bool creel__launch_configure(creel__launch *launch)
{
    if (launch->error || !creel__launch_load(launch) || !declare_all(launch) ||
        (launch->spider && !apply_spider(launch)) ||
        (launch->reads_surroundings && !creel__launch_read_surroundings(launch)) ||
        !apply_given(launch) || !creel__launch_settle_start_urls(launch))
        return false;
    creel__launch_learn_secret_settings(launch);
    return (!launch->applied_recipe || creel__recipe_finish(launch)) && check_all(launch) &&
           check_browser(launch) && open_warc_input(launch) && settle_spider_file(launch);
}

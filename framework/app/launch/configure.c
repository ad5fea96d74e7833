/* configure.c: a launch's settings: who declares them, who sets them, and whether they make sense.
 */
#include "app/launch/launch.h"
#include "http/request.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum {
    SWITCHED_OFF = -1,
    NOT_AN_ORDER = -2,
    DEFAULT_ORDER = 500
};

static const char *stage_setting(creel__launch *launch, const creel__declared *stage)
{
    return creel__arena_printf(&launch->arena, "stage.%s", stage->name);
}

int creel__launch_stage_order(creel__launch *launch, const creel__declared *stage)
{
    const creel__setting *setting =
        creel__settings_find(launch->settings, stage_setting(launch, stage));
    char *end = NULL;

    if (setting->origin == CREEL__FROM_DEFAULT || strcasecmp(setting->text, "on") == 0)
        return 0;
    if (strcasecmp(setting->text, "off") == 0)
        return SWITCHED_OFF;

    long order = strtol(setting->text, &end, 10);

    return !*end && order > 0 && order <= INT_MAX ? (int)order : NOT_AN_ORDER;
}

/* Whether Creel reads this setting of its own from each request. */
static bool is_per_request(const char *name)
{
    static const char *const names[] = {"allow_offsite",
                                        "allow_private",
                                        "allow_status",
                                        "cache",
                                        "cache_expiry",
                                        "connect_timeout",
                                        "cookie_jar",
                                        "cookies",
                                        "decimal_mark",
                                        "encoding",
                                        "follow_redirects",
                                        "force_encoding",
                                        "http2",
                                        "max_body",
                                        "max_redirects",
                                        "meta_refresh",
                                        "meta_refresh_max_delay",
                                        "proxy",
                                        "referer_policy",
                                        "retries",
                                        "retry_max_wait",
                                        "retry_status",
                                        "retry_wait",
                                        "revalidate",
                                        "robots",
                                        "stall_timeout",
                                        "timeout",
                                        "user_agent",
                                        "verify_tls"};

    for (size_t i = 0; i < CREEL__COUNT(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

/* A plugin may read from a request any setting that it declares, one of Creel's included. */
static bool declare(creel__launch *launch, const creel_setting_row *rows, bool built_in)
{
    const char *error = creel__settings_declare(launch->settings, rows);

    if (error)
        return creel__launch_fail(launch, "%s", error);
    for (; rows && rows->name; rows++)
        creel__settings_mark(launch->settings, rows->name, built_in && !is_per_request(rows->name));
    return true;
}

static bool declare_switch(creel__launch *launch, const creel__declared *stage)
{
    static const char *const kinds[] = {[CREEL_KIND_MIDDLEWARE] = "downloader middleware",
                                        [CREEL_KIND_SPIDER_MIDDLEWARE] = "spider middleware",
                                        [CREEL_KIND_FILTER] = "filter",
                                        [CREEL_KIND_PROCESSOR] = "processor"};
    const creel__stage_head *head = stage->declaration;
    creel_setting_row *rows = creel__arena_zalloc(&launch->arena, 2 * sizeof *rows);

    rows->name = stage_setting(launch, stage);
    rows->fallback =
        creel__arena_printf(&launch->arena, "%d", head->order ? head->order : DEFAULT_ORDER);
    rows->help =
        creel__arena_printf(&launch->arena, "Order of this %s, or off", kinds[stage->kind]);
    return declare(launch, rows, true);
}

static bool declare_all(creel__launch *launch)
{
    bool ok = declare(launch, creel__engine_settings, true) &&
              declare(launch, creel__share_settings, true);

    for (size_t i = 0; ok && i < launch->stage_count; i++) {
        const creel__stage_head *head = launch->stages[i].declaration;

        ok = declare(launch, head->declares, launch->stages[i].module == creel__builtin_module());
    }
    ok = ok && (!launch->spider || declare(launch, launch->spider->declares, false));
    for (size_t i = 0; ok && i < launch->stage_count; i++)
        ok = declare_switch(launch, &launch->stages[i]);
    return ok;
}

static bool set_for_spider(creel__launch *launch, const char *name, const char *text)
{
    const char *error = creel__settings_set(launch->settings, name, text, CREEL__FROM_SPIDER);

    return !error || creel__launch_fail(launch, "in the spider's .settings: %s", error);
}

static bool apply_spider(creel__launch *launch)
{
    creel__buffer domains = {0};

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

/* Each of these gives NULL, or what the value should have been. */

static const char *at_least_one(const creel_value *value)
{
    return value->integer >= 1 ? NULL : "1 or more";
}

static const char *a_fraction(const creel_value *value)
{
    return value->real >= 0 && value->real <= 1 ? NULL : "from 0 to 1";
}

static const char *a_charset(const creel_value *value)
{
    return creel__reading_setting_check("encoding", value);
}

static const char *a_decimal_mark(const creel_value *value)
{
    return creel__reading_setting_check("decimal_mark", value);
}

static const char *a_file(const creel_value *value)
{
    return access(value->bytes.data, R_OK) == 0 ? NULL : "a file that can be read";
}

static const struct {
    const char *name;
    const char *(*check)(const creel_value *value);
} checks[] = {
    {"concurrency", at_least_one},    {"concurrency_per_host", at_least_one},
    {"queue_window", at_least_one},   {"delay_spread", a_fraction},
    {"encoding", a_charset},          {"force_encoding", a_charset},
    {"decimal_mark", a_decimal_mark}, {"ca_file", a_file},
    {"client_cert", a_file},          {"client_key", a_file},
};

static bool refuse(creel__launch *launch, const char *name, const char *expected)
{
    const creel__setting *setting = creel__settings_find(launch->settings, name);

    if (setting->origin == CREEL__FROM_COMMAND_LINE)
        return creel__launch_misuse(launch, "the setting %s must be %s, not \"%s\"", name, expected,
                                    setting->text);
    return creel__launch_fail(launch, "the setting %s must be %s, not \"%s\" (from the %s)", name,
                              expected, setting->text, creel__origin_name(setting->origin));
}

static bool check_all(creel__launch *launch)
{
    for (size_t i = 0; i < CREEL__COUNT(checks); i++) {
        const creel_value *value = creel__settings_get(launch->settings, checks[i].name);
        const char *expected = value ? checks[i].check(value) : NULL;

        if (expected)
            return refuse(launch, checks[i].name, expected);
    }
    for (size_t i = 0; i < launch->stage_count; i++) {
        if (creel__launch_stage_order(launch, &launch->stages[i]) == NOT_AN_ORDER)
            return refuse(launch, stage_setting(launch, &launch->stages[i]),
                          "on, off or an order number from 1");
    }
    return true;
}

bool creel__launch_configure(creel__launch *launch)
{
    if (launch->error || !creel__launch_load(launch) || !declare_all(launch) ||
        (launch->spider && !apply_spider(launch)) ||
        (launch->reads_surroundings && !creel__launch_read_surroundings(launch)) ||
        !apply_given(launch) || !creel__launch_settle_start_urls(launch))
        return false;
    creel__launch_hide_secrets(launch);
    return check_all(launch);
}

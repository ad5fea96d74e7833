/* settings.c: `creel settings`, from the same table that checks them. */
#include "base/log.h"
#include "cli/drive.h"

static const creel__option options[] = {
    {"set", 's', "NAME=VALUE", "Change a setting, as you would for a crawl", .repeats = true},
    CREEL__CONFIG_OPTION,
    {"plugin", .value = "FILE", .help = "Load middlewares or pipeline stages from a .c or .so file",
     .repeats = true},
    {"changed", .help = "List only the settings that are not at their defaults"},
    {"format", .value = "text|json|markdown",
     .help = "How to print the list; markdown gives a reference table of the defaults"},
    {0},
};

static const char *shown(const creel__setting *setting)
{
    if (creel__setting_is_secret(setting))
        return "***";
    return setting->value ? setting->text : "";
}

static const char *help_of(const creel__setting *setting)
{
    return setting->row->help ? setting->row->help : "";
}

static void add_text(creel__buffer *out, const creel__setting *setting)
{
    size_t start = out->len;
    const char *value = shown(setting);

    creel__buffer_printf(out, "%s = ", setting->row->name);
    creel__add_printable(out, value, strlen(value));

    int padding = 36 - (int)(out->len - start);

    creel__buffer_printf(out, "%*s %-14s %s\n", padding > 0 ? padding : 0, "",
                         creel__origin_name(setting->origin), help_of(setting));
}

static void add_json(creel__buffer *out, creel__arena *arena, const creel__setting *setting)
{
    creel_value *map = creel__container_new(arena, CREEL_MAP);

    creel_value_set_text(map, "name", setting->row->name);
    creel_value_set_text(map, "type", creel__setting_type_name(setting->row->type));
    if (creel__setting_is_secret(setting))
        creel_value_set_text(map, "value", shown(setting));
    else
        creel_value_set_value(map, "value", setting->value);
    creel_value_set_text(map, "origin", creel__origin_name(setting->origin));
    creel_value_set_text(map, "help", help_of(setting));
    creel__buffer_add_text(out, out->len > 1 ? ",\n" : "\n");
    creel__json_write(out, map);
}

static void add_markdown(creel__buffer *out, const creel__setting *setting)
{
    static const char *const scopes[] = {[CREEL__PER_CRAWL] = "crawl",
                                         [CREEL__PER_REQUEST] = "request",
                                         [CREEL__PER_WORKER] = "worker"};
    static const char *const forms[] = {[CREEL__PLAIN] = "",
                                        [CREEL__PATH] = " (path)",
                                        [CREEL__SERVER_URL] = " (may hold a secret)",
                                        [CREEL__HEADER] = " (may hold a secret)"};
    const creel__setting_spec *row = setting->row;
    const char *quote = row->fallback ? "`" : "";

    creel__buffer_printf(out, "| `%s` | %s%s | %s | %s%s%s | ", row->name,
                         creel__setting_type_name(row->type), forms[row->form], scopes[row->scope],
                         quote, row->fallback ? row->fallback : "", quote);
    for (const char *c = help_of(setting); *c; c++)
        creel__buffer_printf(out, "%s%c", strchr("|<*", *c) ? "\\" : "", *c);
    creel__buffer_printf(out, " | %s |\n", row->check ? row->check->expected : "");
}

static void print_all(creel__args *args, const creel__settings *settings)
{
    const char *format = creel__option_value(args, "format");
    bool json = format && strcmp(format, "json") == 0;
    bool markdown = format && strcmp(format, "markdown") == 0;
    const creel__setting *setting;
    creel__buffer out = {0};

    if (json)
        creel__buffer_add_char(&out, '[');
    if (markdown)
        creel__buffer_add_text(&out, "| Setting | Type | Scope | Default | Meaning | Must be "
                                     "|\n|---|---|---|---|---|---|\n");
    for (size_t i = 0; (setting = creel__settings_at(settings, i)); i++) {
        if (setting->origin == CREEL__FROM_DEFAULT && creel__flag(args, "changed"))
            continue;
        if (json)
            add_json(&out, &args->arena, setting);
        else if (markdown)
            add_markdown(&out, setting);
        else
            add_text(&out, setting);
    }
    printf("%s%s", creel__buffer_text(&out), json ? "\n]\n" : "");
    creel__buffer_free(&out);
}

static int list_settings(creel__args *args)
{
    creel__whole_plan plan = {.common.spider = args->operands[0]};
    int status = creel__read_plan(args, &plan);

    if (status != CREEL__EXIT_OK)
        return status;

    creel__launch *launch = creel__launch_new(&plan);

    if (creel__launch_configure(launch))
        print_all(args, launch->settings);
    else
        status = creel__launch_error(args, launch);
    creel__launch_free(launch);
    return status;
}

const creel__command creel__settings_command = {
    .name = "settings",
    .operands = "[SPIDER]",
    .summary = "List each setting with its value, its origin and its meaning",
    .description = "A value can come from the spider, a config file, the environment (CREEL_DELAY "
                   "for the setting delay) or the command line. Each of these overrides those "
                   "before it. With a SPIDER or a --plugin, the list includes their own settings.",
    .examples = "creel settings\n"
                "creel settings shop.c --changed",
    .max_operands = 1,
    .options = {options},
    .run = list_settings,
};

/* settings.c: reads the settings of the crawl and of single steps, and the browser's steps, which
 * travel as a setting. */
#include "app/spider_file/reader.h"

static void note(const creel__part *part, const char *name, const char *text, bool of_step)
{
    *CREEL__APPEND(creel__scope_arena(), part->file->settings) =
        (creel__written_setting){part, name, text, of_step};
}

/* As `-s` takes it. A map is a list of "Name: value", which is how headers are given. */
static const char *read_setting(const creel__part *part, creel__template_use use)
{
    bool is_map = creel__part_is(part, CREEL__YAML_MAP);
    creel__buffer list = {0};

    if (!is_map && !creel__part_is(part, CREEL__YAML_LIST))
        return creel__part_template(part, use);
    CREEL__LINKED(member, is_map ? creel__part_members(part) : creel__part_list(part)) {
        const char *text = creel__part_template(member, use);

        if (text)
            creel__buffer_printf(&list, "%s%s%s%s", list.len ? "," : "", is_map ? member->key : "",
                                 is_map ? ": " : "", creel_text_replace(text, ",", "\\,"));
    }
    return creel__buffer_move(&list, creel__scope_arena());
}

const creel_value *creel__read_settings(const creel__part *map, creel__template_use use,
                                        bool of_step)
{
    creel_value *settings = map ? creel_map_new() : NULL;

    CREEL__LINKED(member, creel__part_members(map)) {
        const char *text = read_setting(member, use);

        creel_value_set_text(settings, member->key, text);
        note(member, member->key, text, of_step);
    }
    return settings;
}

/* A secret goes by its name, so that it is no part of the request. */
static void read_text_to_type(const creel__part *part, creel__template_use use, creel_value *step)
{
    const char *text = creel__part_template(part, use);
    const char *name = creel_regex(text, "^\\$\\{([^}]*)\\}$");
    const creel__argument *argument = name ? creel__argument_named(part->file->steps, name) : NULL;

    if (argument && argument->secret)
        creel_value_set_text(step, "arg", name);
    else
        creel_value_set_text(step, "text", text);
}

static void read_browser_step(const creel__part *map, creel__template_use use, creel_value *step)
{
    creel__part_allow_keys(
        map, "wait click type select press scroll more script screenshot pdf json text times");
    CREEL__LINKED(member, creel__part_members(map)) {
        const char *key = member->key, *text = "";

        if (strcmp(key, "text") == 0) {
            read_text_to_type(member, use, step);
            continue;
        }
        if (strcmp(key, "times") == 0) {
            creel_value_set_int(step, key, creel__part_int(member, 0));
            continue;
        }

        bool scrolls_page = strcmp(key, "scroll") == 0 && member->node->text &&
                            !*member->node->text && !member->node->doubtful_comment;

        if (strcmp(key, "json") == 0)
            text = creel__part_regex(member);
        else if (creel_regex_test(key, "^(press|script|screenshot|pdf)$"))
            text = creel__part_text(member);
        else if (!scrolls_page)
            text = creel__part_selector(member);
        /* A script has its own use for "${". */
        creel_value_set_text(step, key, text ? creel__template_quote(text) : NULL);
    }
}

const creel_value *creel__read_browser_steps(const creel__part *list, creel__template_use use)
{
    creel_value *steps = list ? creel_list_new() : NULL;

    CREEL__LINKED(member, creel__part_list(list)) {
        creel_value *step = creel_value_set_map(steps, NULL);

        read_browser_step(member, use, step);
        note(member, "render_steps",
             creel__template_quote(creel_format("[%s]", creel_value_json(step))), true);
    }
    return steps;
}

/* A resume may run in another folder, so a path is taken from the spider file's. */
static const char *beside_file(const creel__spider_file *file, const char *path)
{
    const char *slash = strrchr(file->path, '/');

    if (!*path || *path == '/' || !slash)
        return path;
    return creel_format("%.*s%s", (int)(slash + 1 - file->path), file->path, path);
}

static void apply(creel__spider_file *file, const creel__written_setting *written,
                  creel__settings *settings)
{
    const creel__setting *setting = creel__settings_find(settings, written->name);
    /* NULL while it lacks an argument or a page; then only its name can be checked. */
    const char *text = creel__template_text(file->steps, written->text, NULL), *error = NULL;

    if (setting && written->of_step && setting->row->scope != CREEL__PER_REQUEST)
        creel__part_fail(written->part, "this setting holds for the whole crawl; move it to the "
                                        "`settings` at the top of the file");
    if (setting && !text)
        return;
    if (setting && setting->row->form == CREEL__PATH)
        text = beside_file(file, text);

    const creel_value *value =
        creel__settings_parse(settings, creel__scope_arena(), written->name, text, &error);
    const char *expected = value && setting ? creel__setting_fault(setting->row, value) : NULL;

    creel__part_check(written->part, error);
    /* A check may say more than what it expected. */
    creel__part_check(written->part, file->scope->failure);
    if (expected)
        creel__part_fail(written->part, "it must be %s", expected);
    if (!written->of_step && !file->error)
        creel__part_check(written->part,
                          creel__settings_set(settings, written->name, text, CREEL__FROM_SPIDER));
}

bool creel__spider_file_renders(const creel__spider_file *file)
{
    for (size_t i = 0; file && i < file->settings.count; i++) {
        const creel__written_setting *setting = &file->settings.list[i];

        if (setting->of_step &&
            (strcmp(setting->name, "render_steps") == 0 ||
             (strcmp(setting->name, "render") == 0 && strcmp(setting->text, "never") != 0)))
            return true;
    }
    return false;
}

void creel__apply_written_settings(creel__spider_file *file, creel__settings *settings)
{
    for (size_t i = 0; !file->error && i < file->settings.count; i++)
        apply(file, &file->settings.list[i], settings);
}

/* spider_file.c: reads the top of a spider file, and fits it to a command's arguments and URLs. */
#include "app/spider_file/reader.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>

enum {
    MOST_FILE_BYTES = 4 << 20,
    MOST_NAMES = 1000 /* of pages, and of arguments */
};

static const creel__template_use without_page = {0};

bool creel__is_spider_file(const char *path)
{
    const char *extension = strrchr(path, '.');

    return extension && (strcasecmp(extension, ".yaml") == 0 || strcasecmp(extension, ".yml") == 0);
}

/* The members of a map whose keys are names of the user's choice. */
static const creel__part *named_members(const creel__part *map)
{
    const creel__part *first = creel__part_members(map);

    if (first && map->node->members.count > MOST_NAMES)
        creel__part_fail(map, "there can be at most %d of these", MOST_NAMES);
    CREEL__LINKED(member, first)
        if (!creel_regex_test(member->key, "^[A-Za-z0-9_-]+$"))
            creel__part_fail(member, "a name can hold only a-z, A-Z, digits, \"_\" and \"-\"");
    return first && !map->file->error ? first : NULL;
}

static void read_arguments(const creel__part *map, creel__steps *steps)
{
    creel__argument **end = &steps->arguments;

    CREEL__LINKED(member, named_members(map)) {
        creel__argument *argument = *end = creel_alloc(sizeof *argument);

        argument->name = member->key;
        if (creel__part_is(member, CREEL__YAML_MAP)) {
            creel__part_allow_keys(member, "default secret");
            argument->secret = creel__part_bool(creel__part_get(member, "secret"));
            argument->fallback = creel__part_text(creel__part_get(member, "default"));
            if (argument->secret)
                creel__part_exclude(member, "secret", "default");
        } else if (member->node->kind != CREEL__YAML_NOTHING || member->node->doubtful_comment) {
            argument->fallback = creel__part_text(member);
        }
        end = &argument->next;
    }
}

static creel__login *read_login(const creel__part *map)
{
    if (!map)
        return NULL;

    creel__login *login = creel_alloc(sizeof *login);

    creel__part_allow_keys(map, "url form fields check");
    login->url = creel__part_template(creel__part_get(map, "url"), without_page);
    login->form = creel__part_selector(creel__part_get(map, "form"));
    if (!login->form)
        login->form = "input[type=password i]";
    login->fields =
        creel__part_templates(creel__part_need(map, "fields", "{password: \"${password}\"}"),
                              (creel__template_use){.has_page = true});
    login->check = creel__part_query(creel__part_need(map, "check", "a.logout"), NULL);
    return login;
}

static void read_kind(const creel__part *map, creel__page_kind *kind)
{
    /* A page with no steps is only fetched. */
    if (creel__part_is(map, CREEL__YAML_NOTHING))
        return;
    creel__part_allow_keys(map, "follow items next sitemap");
    CREEL_EACH(other, CREEL_LIST("follow", "items", "next"))
        creel__part_exclude(map, "sitemap", other);
    kind->follow = creel__read_follow_steps(creel__part_get(map, "follow"), kind);
    creel__read_items(creel__part_get(map, "items"), kind);
    kind->paging = creel__read_paging(creel__part_get(map, "next"), kind);
    kind->sitemap = creel__read_sitemap_steps(creel__part_get(map, "sitemap"));
}

static void read_kinds(const creel__part *map, creel__steps *steps)
{
    const creel__part *first = named_members(map);
    creel__page_kind **end = &steps->kinds;
    const char *names = NULL;

    if (!first)
        creel__part_fail(map, "name at least one kind of page");
    /* All the names come first, since a step can lead to a page further down. */
    CREEL__LINKED(member, first) {
        creel__page_kind *kind = *end = creel_alloc(sizeof *kind);

        kind->name = member->key;
        if (creel__part_get(member, "sitemap")) {
            kind->robots_callback = creel_format("%s/robots", kind->name);
            kind->sitemap_callback = creel_format("%s/sitemap", kind->name);
        }
        names = names ? creel_format("%s, %s", names, kind->name) : kind->name;
        end = &kind->next;
    }
    creel__blueprint_spider(steps->blueprint)->callbacks.names = names;
    for (creel__page_kind *kind = steps->kinds; kind && first;
         kind = kind->next, first = first->next)
        read_kind(first, kind);
}

static const char *read_name(const creel__part *whole)
{
    const creel__part *part = creel__part_get(whole, "name");
    const char *name = creel__part_text(part);

    if (name && !creel_regex_test(name, "^[^/\\x00-\\x1f]+$"))
        creel__part_fail(part, "it names the crawl file, so it cannot be empty or hold a \"/\"");
    if (!name)
        name = creel_regex(whole->file->path, "([^/]+)\\.\\w+$");
    return name ? name : "spider";
}

static void read_whole(const creel__part *whole)
{
    creel__steps *steps = whole->file->steps = creel__steps_new(read_name(whole));

    steps->carries = true;
    creel__part_allow_keys(whole, "name arguments settings login start pages");
    read_arguments(creel__part_get(whole, "arguments"), steps);
    creel__read_settings(creel__part_get(whole, "settings"), without_page, false);
    steps->login = read_login(creel__part_get(whole, "login"));
    read_kinds(creel__part_need(whole, "pages", "{list: {follow: a.next}}"), steps);
    creel__read_starts(creel__part_get(whole, "start"));
    if (!whole->file->error)
        creel__steps_declare(steps);
}

/* Reads no more than the limit, whatever the path leads to. */
static const char *load(const char *path, creel__buffer *bytes)
{
    FILE *stream = fopen(path, "re");

    if (!stream)
        return creel_format("cannot read %s: %s", path, strerror(errno));
    bytes->len =
        fread(creel__buffer_reserve(bytes, MOST_FILE_BYTES + 1), 1, MOST_FILE_BYTES + 1, stream);

    int error = ferror(stream) ? errno : 0;

    fclose(stream);
    if (error)
        return creel_format("cannot read %s: %s", path, strerror(error));
    if (bytes->len > MOST_FILE_BYTES)
        return creel_format("%s is larger than %d MB; give a long list of URLs with --urls", path,
                            MOST_FILE_BYTES >> 20);
    return NULL;
}

static void read_file(creel__spider_file *file)
{
    creel__buffer bytes = {0};
    creel__yaml_fault fault = {0};
    creel__part *whole = creel_alloc(sizeof *whole);

    *whole = (creel__part){.file = file, .line = 1};
    if (!(file->error = load(file->path, &bytes)))
        whole->node =
            creel__yaml_parse(creel__scope_arena(), (creel__span){bytes.data, bytes.len}, &fault);
    creel__buffer_free(&bytes);
    if (fault.message)
        file->error = creel_format("%s:%zu: %s", file->path, fault.line, fault.message);
    if (whole->node)
        read_whole(whole);
}

static void release_scope(void *scope)
{
    creel__scope_unref(scope);
}

const char *creel__spider_file_read(creel__arena *arena, const char *path,
                                    creel__spider_file **made, creel__blueprint **blueprint)
{
    creel__spider_file *file = *made = creel__arena_zalloc(arena, sizeof *file);

    file->path = path;
    file->scope = creel__scope_new(NULL);
    creel__arena_defer(arena, release_scope, file->scope);

    creel__scope *outer = creel__scope_enter(file->scope);

    read_file(file);
    creel__scope_enter(outer);
    *blueprint = file->steps ? file->steps->blueprint : NULL;
    return file->error;
}

static void bind_arguments(creel__steps *steps, creel__spider_inputs inputs)
{
    CREEL__LINKED(argument, steps->arguments) {
        const creel_value *given = creel_value_get(inputs.secrets, argument->name);

        if (!given)
            given = creel_value_get(inputs.args, argument->name);
        argument->value = given ? creel_value_text(given) : argument->fallback;
    }
}

const char *creel__spider_file_apply_settings(creel__spider_file *file, creel__spider_inputs inputs,
                                              creel__settings *settings)
{
    creel__scope *outer = creel__scope_enter(file->scope);

    bind_arguments(file->steps, inputs);
    creel__apply_written_settings(file, settings);
    creel__scope_enter(outer);
    return file->error;
}

static void settle_start(const creel__steps *steps, creel__written_start start)
{
    creel__request_step *step = start.step;
    creel_value *request =
        creel__value_copy(creel__scope_arena(), creel__template_value(steps, step->request, NULL));

    /* A saved page is wanted as it is. */
    if (steps->offline)
        creel_value_remove(request, "render_steps");
    step->request = request;
    step->url =
        step->url && !steps->urls_given ? creel__template_url(steps, step->url, NULL) : NULL;
    if (!step->url)
        return;
    creel__part_check(start.part, creel__ranges_check(step->url));

    const char *first = creel_url_join(NULL, creel__ranges_first(step->url));

    if (!first)
        creel__part_fail(start.part, "\"%s\" is not a URL that begins with http:// or https://",
                         step->url);
    if (creel_url_part(first, CREEL_URL_PASSWORD))
        creel__part_fail(start.part, "the URL's password would be stored with each link; set "
                                     "http_user and http_password instead");
}

const char *creel__spider_file_settle(creel__spider_file *file, creel__spider_inputs inputs)
{
    creel__scope *outer = creel__scope_enter(file->scope);
    creel__steps *steps = file->steps;

    bind_arguments(steps, inputs);
    steps->urls_given = inputs.has_urls;
    steps->offline = inputs.offline;
    for (size_t i = 0; i < file->starts.count; i++)
        settle_start(steps, file->starts.list[i]);
    CREEL__LINKED(kind, steps->kinds)
        CREEL__LINKED(step, kind->sitemap)
            step->request = creel__template_value(steps, step->request, NULL);
    creel__starts_declare(steps);
    creel__scope_enter(outer);
    return file->error;
}

const char *creel__spider_file_check_arguments(creel__spider_file *file,
                                               creel__spider_inputs inputs)
{
    creel__scope *outer = creel__scope_enter(file->scope);
    const char *missing = "", *error = NULL;

    CREEL__LINKED(argument, file->steps->arguments) {
        if (argument->secret && creel_value_get(inputs.args, argument->name))
            error =
                creel_format("%s says that %s is a secret, which -a would store; give it with %s",
                             file->path, argument->name, creel__argument_option(argument));
        /* Offline, there is nobody to show a secret to. */
        else if (!argument->value && !(argument->secret && inputs.offline))
            missing = creel_format("%s %s", missing, creel__argument_option(argument));
    }
    if (!error && *missing)
        error = creel_format("%s needs%s", file->path, missing);
    creel__scope_enter(outer);
    return error;
}

/* new.c: `creel new`. A name or URL goes only into a string literal, so any of them is valid. */
#include "app/inputs/url_list.h"
#include "app/plugins/plugin.h"
#include "app/spider_file/spider_file.h"
#include "base/log.h"
#include "cli/command.h"

#include <creel/text.h>

#include <errno.h>
#include <unistd.h>

/* The build makes a constant, such as basic_c, of each file in templates/ and of the schema. */
#include "templates.inc"

typedef struct spider_template {
    const char *name;
    const char *source, *yaml;
    const char *table;
    const char *options; /* that it needs to run */
} spider_template;

static const spider_template templates[] = {
    {"basic", basic_c, basic_yaml, "page", ""},
    {"rules", rules_c, rules_yaml, "page", ""},
    {"sitemap", sitemap_c, sitemap_yaml, "page", ""},
    {"api", api_c, api_yaml, "record", ""},
    {"login", login_c, login_yaml, "page", " -a user=NAME --secret password=ENV_VAR"},
};

static const char name_mark[] = ".name = \"example\"";
static const char url_mark[] = ".start_urls = CREEL_LIST(\"https://example.com/\"),";

static void add_literal(creel__buffer *out, const char *text)
{
    creel__buffer_add_char(out, '"');
    for (const char *at = text; *at; at++) {
        bool could_be_trigraph = *at == '?' && at > text && at[-1] == '?';

        if (*at == '"' || *at == '\\' || could_be_trigraph)
            creel__buffer_add_char(out, '\\');
        creel__buffer_add_char(out, *at);
    }
    creel__buffer_add_char(out, '"');
}

static const char *fill_in(creel__arena *arena, const char *source, const char *name,
                           const char *url)
{
    creel__buffer out = {0};

    while (*source) {
        if (strncmp(source, name_mark, sizeof name_mark - 1) == 0) {
            creel__buffer_add_text(&out, ".name = ");
            add_literal(&out, name);
            source += sizeof name_mark - 1;
        } else if (strncmp(source, url_mark, sizeof url_mark - 1) != 0) {
            creel__buffer_add_char(&out, *source++);
        } else if (url) {
            creel__buffer_add_text(&out, ".start_urls = CREEL_LIST(");
            add_literal(&out, url);
            creel__buffer_add_text(&out, "),");
            source += sizeof url_mark - 1;
        } else {
            creel__buffer_printf(&out, "/* %s */", url_mark);
            source += sizeof url_mark - 1;
        }
    }
    return creel__buffer_move(&out, arena);
}

/* JSON's way to quote text is one of YAML's too. */
static const char *yaml_line(const char *key, const char *text)
{
    creel_value quoted = {.type = CREEL_TEXT, .bytes = creel__span_of(text)};

    return creel_format(
        "\n%s: %s\n", key,
        creel_regex_test(text, "^\\w[\\w.:/?=&%-]*[\\w/]$") ? text : creel_value_json(&quoted));
}

static const char *fill_in_yaml(const char *source, const char *name, const char *url)
{
    /* A brace would be read as the start of a range. */
    const char *start = url ? yaml_line("start", creel_text_replace(url, "{", "%7B"))
                            : "\n# start: https://example.com/\n";

    source = creel_text_replace(source, "\nstart: https://example.com/\n", start);
    return creel_text_replace(source, "\nname: example\n", yaml_line("name", name));
}

/* Returns 0 or an errno. It makes the whole file or none, and never replaces one. */
static int create_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "wx");

    if (!file)
        return errno;

    int error = fputs(text, file) < 0 ? errno : 0;

    if (fclose(file) != 0 && !error)
        error = errno;
    if (error)
        unlink(path);
    return error;
}

/* clangd reads this file from the folder of the source. */
static void write_editor_flags(creel__arena *arena, const char *folder)
{
    const char *path = creel__arena_printf(arena, "%scompile_flags.txt", folder);
    const char *headers = creel__include_folder(arena);
    const char *include = headers ? creel__arena_printf(arena, "-I%s", headers) : "";
    int error =
        create_file(path, creel__arena_printf(arena, "-xc\n-std=gnu11\n-Wall\n%s\n", include));
    creel__buffer old = {0};

    if (!error)
        printf("Wrote %s, for your editor.\n", path);
    else if (error != EEXIST)
        creel_log(CREEL_WARNING, "cannot write %s: %s", path, strerror(error));
    else if (!creel__buffer_read_file(&old, path) || !strstr(creel__buffer_text(&old), include))
        printf("Left %s as it is; your editor needs the line %s\n", path, include);
    creel__buffer_free(&old);
}

/* The spider file's first line names this one. */
static void write_schema(creel__arena *arena, const char *folder)
{
    const char *path = creel__arena_printf(arena, "%sspider.schema.json", folder);
    int error = create_file(path, spider_schema_json);

    if (!error)
        printf("Wrote %s, for your editor.\n", path);
    else if (error != EEXIST)
        creel_log(CREEL_WARNING, "cannot write %s: %s", path, strerror(error));
}

static const char *as_operand(creel__arena *arena, const char *path)
{
    return creel__shell_quote(arena,
                              *path == '-' ? creel__arena_printf(arena, "./%s", path) : path);
}

static void print_next_steps(creel__arena *arena, const spider_template *chosen, const char *path,
                             const char *name, const char *url)
{
    const char *file = as_operand(arena, path),
               *page = url ? creel__shell_quote(arena, url) : "URL";

    printf("\nNext:\n"
           "  creel shell %s\n"
           "  creel parse %s %s%s\n"
           "  creel run %s%s%s\n"
           "  creel sql %s 'SELECT * FROM %s LIMIT 10'\n",
           page, file, page, chosen->options, file, url ? "" : " URL", chosen->options,
           as_operand(arena, creel__arena_printf(arena, "%s.db", name)), chosen->table);
}

static bool is_printable(const char *text)
{
    creel__buffer shown = {0};

    creel__add_printable(&shown, text, strlen(text));

    bool same = strcmp(creel__buffer_text(&shown), text) == 0;

    creel__buffer_free(&shown);
    return same;
}

static int run(creel__args *args)
{
    creel__arena *arena = &args->arena;
    const char *typed = args->operands[0], *typed_url = args->operands[1];
    const char *wanted = creel__option_value(args, "template");
    const char *url = typed_url ? creel__url_as_typed(arena, creel__span_of(typed_url)) : NULL;
    const char *base = strrchr(typed, '/') ? strrchr(typed, '/') + 1 : typed;
    const char *dot = strrchr(base, '.');
    const char *folder = creel__arena_copy(arena, typed, (size_t)(base - typed));
    bool is_yaml = creel__is_spider_file(base);
    const char *name = dot && (is_yaml || strcmp(dot, ".c") == 0)
                           ? creel__arena_copy(arena, base, (size_t)(dot - base))
                           : base;
    const char *path = is_yaml ? typed : creel__arena_printf(arena, "%s%s.c", folder, name);
    const spider_template *chosen = templates;

    if (strstr(typed, "://"))
        return creel__usage_error(args, "name the spider first, and then its URL");
    if (!*name || !is_printable(typed))
        return creel__usage_error(args, "a spider needs a name, in UTF-8 without control codes");
    if (typed_url && !url)
        return creel__usage_error(args, "\"%s\" is not an http or https URL", typed_url);
    if (creel_url_part(url, CREEL_URL_PASSWORD))
        return creel__usage_error(args,
                                  "the URL's password would be written into the spider; leave "
                                  "it out, and set http_user and http_password for the run");
    for (size_t i = 0; wanted && i < CREEL__COUNT(templates); i++) {
        if (strcmp(templates[i].name, wanted) == 0)
            chosen = &templates[i];
    }

    int error = create_file(path, is_yaml ? fill_in_yaml(chosen->yaml, name, url)
                                          : fill_in(arena, chosen->source, name, url));

    if (error == EEXIST)
        return creel__failure("%s exists already; choose another name, or remove it", path);
    if (error)
        return creel__failure("cannot write %s: %s", path, strerror(error));
    printf("Wrote %s.\n", path);
    (is_yaml ? write_schema : write_editor_flags)(arena, folder);
    print_next_steps(arena, chosen, path, name, url);
    return CREEL__EXIT_OK;
}

static const creel__option options[] = {
    {"template", 't', "basic|rules|sitemap|api|login",
     .help = "The kind of spider; basic by default"},
    {0},
};

const creel__command creel__new_command = {
    .name = "new",
    .operands = "NAME [URL]",
    .summary = "Write a spider to start from",
    .description = "Writes a spider that runs as it is, and never replaces a file.\n"
                   "A NAME such as shop.yaml gives a spider in YAML, which needs no compiler. "
                   "Beside it comes spider.schema.json, which lets an editor check the file.\n"
                   "Any other NAME, such as shop, gives shop.c. Beside it comes compile_flags.txt, "
                   "which tells an editor's clangd where Creel's headers are.",
    .examples = "creel new shop.yaml https://example.com\n"
                "creel new shop https://example.com\n"
                "creel new orders https://example.com/login --template login",
    .min_operands = 1,
    .max_operands = 2,
    .options = {options},
    .run = run,
};

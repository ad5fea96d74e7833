/* shell.c: `creel shell`. No command is named like an HTML element, so any other line is a query.
 */
#include "base/plural.h"
#include "base/scope.h"
#include "cli/memory_store.h"
#include "cli/terminal/inspect.h"
#include "cli/terminal/prompt.h"
#include "cli/trial.h"
#include "http/response.h"

#include <signal.h>

enum {
    SHOWN_MATCHES = 20,
    SHOWN_BYTES = 300
};

typedef struct shell {
    creel__args *args;
    creel__store *store; /* one for all pages, so that cookies carry over */
    creel__trial page;
    creel__arena last_arena;
    const creel_value *last; /* the list that was shown last */
    bool ended;
    int status;
} shell;

static creel__arena *begin_list(shell *self)
{
    self->last = NULL;
    creel__arena_clear(&self->last_arena);
    return &self->last_arena;
}

static void show_list(shell *self, const creel_value *list)
{
    size_t count = creel_value_count(list);
    bool cut = count > SHOWN_MATCHES;

    if (!(self->last = list))
        return;
    for (size_t i = 0; i < count && i < SHOWN_MATCHES; i++) {
        creel__span text = list->members[i]->bytes;
        size_t len = text.len < SHOWN_BYTES ? text.len : SHOWN_BYTES;

        while (len && (text.data[len] & 0xC0) == 0x80)
            len--;
        creel__print_line("%3zu  %.*s%s", i + 1, (int)len, text.data, len < text.len ? "..." : "");
        cut |= len < text.len;
    }
    printf("%zu match%s%s\n", count, count == 1 ? "" : "es", cut ? "; `all` shows them whole" : "");
}

static void show_all(shell *self, const char *unused)
{
    CREEL_EACH(match, creel_value_members(self->last))
        creel__print_text(creel_value_text(match));
}

static void inquire(shell *self, creel__inquiry inquiry)
{
    show_list(self, creel__inquire(begin_list(self), &inquiry, self->page.response));
}

static void show_css(shell *self, const char *query)
{
    inquire(self, (creel__inquiry){.query = creel_format("css:%s", query)});
}

static void show_xpath(shell *self, const char *query)
{
    inquire(self, (creel__inquiry){.query = creel_format("xpath:%s", query)});
}

static void show_outer(shell *self, const char *query)
{
    inquire(self, (creel__inquiry){.query = query, .type = "html"});
}

static void show_links(shell *self, const char *pattern)
{
    creel_value *urls = creel__container_new(begin_list(self), CREEL_LIST);

    CREEL_EACH(link, creel_links(self->page.response,
                                 CREEL_LINKS(.allow = *pattern ? pattern : NULL, .frames = true)))
        creel_value_set_text(urls, NULL, link->url);
    show_list(self, creel__scope_current()->failure ? NULL : urls);
}

static void show_json(shell *self, const char *pointer)
{
    const creel_value *whole = creel_json(self->page.response);
    const creel_value *value = creel_value_at(whole, pointer);

    if (value)
        creel__print_json(value);
    else if (whole)
        creel_error("there is nothing at %s; a pointer looks like /results/0/name", pointer);
}

static void show_headers(shell *self, const char *unused)
{
    CREEL_EACH(header, creel_response_headers(self->page.response, NULL))
        creel__print_line("%s", header);
}

static int load(shell *self, const char *source, const char *base_url, const char *type)
{
    creel__trial next = {.args = self->args,
                         .store = self->store,
                         .source = creel__arena_strdup(&self->args->arena, source),
                         .base_url = base_url,
                         .type = type};
    int status = creel__trial_run(&next);

    if (status != CREEL__EXIT_OK) {
        creel__trial_clear(&next);
        return status;
    }
    creel__trial_clear(&self->page);
    self->page = next;

    const creel_response *res = next.response;

    creel__print_line(
        "%s: %d, %s, %s, %zu byte%s", next.from_file ? source : creel_response_url(res),
        res->status, *creel_response_type(res) ? creel_response_type(res) : "no type",
        creel__response_charset(res), res->body.len, creel__plural((int64_t)res->body.len));
    return status;
}

static void fetch(shell *self, const char *target)
{
    const creel__trial *page = &self->page;
    /* On a page that has an address, "/cart" is a link, whatever files there are. */
    bool is_link = !page->from_file || page->base_url;
    const char *url = is_link ? creel_response_resolve(page->response, target) : NULL;

    if (!url && strcmp(target, "-") == 0) {
        creel_error("the shell reads its commands from standard input");
    } else if (load(self, url ? url : target, NULL, NULL) == 128 + SIGTERM) {
        self->status = 128 + SIGTERM;
        self->ended = true;
    }
}

static void quit(shell *self, const char *unused)
{
    self->ended = true;
}

static void show_help(shell *self, const char *unused);

static const struct {
    const char *name, *operand, *help; /* an operand in brackets is optional */
    void (*run)(shell *self, const char *operand);
} commands[] = {
    {"css", "QUERY", "Read the query as CSS", show_css},
    {"xpath", "QUERY", "Read the query as XPath", show_xpath},
    {"outer", "QUERY", "The markup of each match", show_outer},
    {"all", "", "The last matches again, with none cut or left out", show_all},
    {"links", "[PATTERN]", "The links that a crawl would find", show_links},
    {"json", "[POINTER]", "The body as JSON, or a part such as /results/0", show_json},
    {"headers", "", "The response's headers", show_headers},
    {"fetch", "LINK", "Go to another page, keeping cookies", fetch},
    {"help", "", "This list", show_help},
    {"quit", "", "Leave; so does Ctrl-D", quit},
    {"exit", "", NULL, quit},
};

static void show_help(shell *self, const char *unused)
{
    puts("Type a query to see the text of its matches: h1, a::attr(href), //h1, count(//a)");
    for (size_t i = 0; i < CREEL__COUNT(commands); i++) {
        if (commands[i].help)
            printf("  %s %-*s %s\n", commands[i].name, 16 - (int)strlen(commands[i].name),
                   commands[i].operand, commands[i].help);
    }
}

static void obey(shell *self, const char *line)
{
    size_t len = strcspn(line, " \t");
    const char *operand = line + len + strspn(line + len, " \t");

    for (size_t i = 0; i < CREEL__COUNT(commands); i++) {
        if (strlen(commands[i].name) != len || memcmp(commands[i].name, line, len) != 0)
            continue;
        if (!*operand && *commands[i].operand && *commands[i].operand != '[')
            creel_error("write: %s %s", commands[i].name, commands[i].operand);
        else
            commands[i].run(self, operand);
        return;
    }
    inquire(self, (creel__inquiry){.query = line});
}

static void run_prompt(shell *self)
{
    creel__prompt *prompt = creel__prompt_new(&self->args->arena);

    if (creel__prompt_is_terminal(prompt))
        puts("Type a CSS or XPath query, or `help`.");
    while (!self->ended) {
        creel__scope *scope = creel__scope_new(NULL), *previous = creel__scope_enter(scope);
        const char *line = creel__prompt_read(prompt, &scope->arena);

        if (!line)
            self->ended = true;
        else if (*line)
            obey(self, line);
        if (scope->failure)
            creel__failure("%s", scope->failure);
        creel__scope_enter(previous);
        creel__scope_unref(scope);
    }
}

static int run(creel__args *args)
{
    shell self = {.args = args, .store = creel__memory_store_new(&args->arena)};

    if (strcmp(args->operands[0], "-") == 0)
        return creel__usage_error(args, "the shell reads its commands from standard input; "
                                        "`creel select` can read a page from there");
    self.status = load(&self, args->operands[0], creel__option_value(args, "url"),
                       creel__option_value(args, "type"));
    if (self.status == CREEL__EXIT_OK)
        run_prompt(&self);
    creel__trial_clear(&self.page);
    creel__arena_clear(&self.last_arena);
    return self.status;
}

const creel__command creel__shell_command = {
    .name = "shell",
    .operands = "URL|FILE",
    .summary = "Try queries on a page, one after another",
    .description = "Fetches the URL as a crawl would, or reads a saved page. Then type a query, "
                   "such as the CSS selector h1, to see its matches. Type `fetch LINK` to go to "
                   "another page, or `help` for the other commands.",
    .examples = "creel shell https://example.com\n"
                "creel shell page.html --url https://example.com/sale",
    .min_operands = 1,
    .max_operands = 1,
    .options = {creel__trial_options},
    .run = run,
};

/* parse.c: `creel parse`. Each item and request becomes a record, which is printed in either form.
 */
#include "base/plural.h"
#include "cli/memory_store.h"
#include "cli/terminal/inspect.h"
#include "cli/trial.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

typedef struct parse {
    creel__trial trial;
    bool json;
    int64_t items, requests, failed_items;
} parse;

static void print_members(const creel_value *map, const char *prefix)
{
    CREEL_EACH(member, creel_value_members(map))
        creel__print_line("  %s%s: %s", prefix, member->key, creel_value_json(member));
}

static const char *text_of(const creel_value *record, const char *key)
{
    return creel_value_text(creel_value_get(record, key));
}

static void print_readable(const creel_value *record)
{
    const char *dropped = text_of(record, "dropped"), *failed = text_of(record, "failed");
    const char *callback = text_of(record, "callback");
    const char *fate = dropped  ? creel_format(" (dropped: %s)", dropped)
                       : failed ? creel_format(" (failed: %s)", failed)
                                : "";

    if (text_of(record, "item")) {
        creel__print_line("item %s%s", text_of(record, "item"), fate);
        print_members(creel_value_get(record, "fields"), "");
        return;
    }
    creel__print_line("%s %s -> %s%s", text_of(record, "method"), text_of(record, "request"),
                      callback ? callback : "(the rules)", fate);
    CREEL_EACH(key, CREEL_LIST("errback", "priority", "body")) {
        if (text_of(record, key))
            creel__print_line("  %s: %s", key, text_of(record, key));
    }
    CREEL_EACH(header, creel_value_members(creel_value_get(record, "headers")))
        creel__print_line("  header %s: %s", header->key, creel_value_text(header));
    print_members(creel_value_get(record, "meta"), "meta ");
    print_members(creel_value_get(record, "settings"), "setting ");
}

static void describe_request(creel_value *record, const creel_request *req)
{
    creel_value *headers = creel_map_new();

    creel_value_set_text(record, "request", req->url.text);
    creel_value_set_text(record, "method", req->method);
    creel_value_set_text(record, "callback", *req->callback ? req->callback : NULL);
    if (req->errback)
        creel_value_set_text(record, "errback", req->errback);
    if (req->priority)
        creel_value_set_int(record, "priority", req->priority);
    for (uint32_t i = 0; i < req->headers.count; i++) {
        /* It would be the same line under every link. */
        if (strcmp(req->headers.list[i].name, "Referer") != 0)
            creel_value_set_text(headers, req->headers.list[i].name, req->headers.list[i].value);
    }
    if (headers->count)
        creel_value_set_value(record, "headers", headers);
    if (req->body.len)
        creel__container_add(
            record, creel__span_of("body"),
            creel__value_new(record->arena, (creel_value){.type = CREEL_TEXT, .bytes = req->body}));
    if (creel_value_count(req->meta))
        creel_value_set_value(record, "meta", req->meta);
    if (creel_value_count(req->overrides))
        creel_value_set_value(record, "settings", req->overrides);
}

static void observe(const creel_event *event, void *trial)
{
    parse *self = CREEL__CONTAINER(trial, parse, trial);
    creel_value *record = creel_map_new();

    if (event->item) {
        creel_value_set_text(record, "item", creel_item_type(event->item));
        creel_value_set_value(record, "fields", creel_item_fields(event->item));
    } else if (creel__trial_owns(trial, event->request)) {
        return;
    } else {
        describe_request(record, event->request);
    }
    if (event->reason)
        creel_value_set_text(record, event->signal == CREEL_ITEM_FAILED ? "failed" : "dropped",
                             event->reason);
    creel__mask_value(creel__crawl_setup(event->crawl)->secrets, CREEL__HIDE, record->arena,
                      record);
    self->items += event->signal == CREEL_ITEM_SCRAPED;
    self->requests += event->signal == CREEL_REQUEST_SCHEDULED;
    self->failed_items += event->signal == CREEL_ITEM_FAILED;
    (self->json ? creel__print_json : print_readable)(record);
}

static void on_crash(int number)
{
    const char *where = creel__current_site().where;

    CREEL_EACH(part, CREEL_LIST("creel: error: it crashed in ", where ? where : "Creel or a plugin",
                                "; --debug shows the line\n")) {
        if (write(STDERR_FILENO, part, strlen(part)) < 0)
            break;
    }
    _exit(CREEL__EXIT_FAILED);
}

/* A sanitizer's own handler says more, and so stays. */
static void catch_crashes(void)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    struct sigaction ours = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK}, theirs;

    for (size_t i = 0; i < CREEL__COUNT(numbers); i++) {
        if (sigaction(numbers[i], NULL, &theirs) == 0 && theirs.sa_handler == SIG_DFL)
            sigaction(numbers[i], &ours, NULL);
    }
}

static int read_meta(creel__args *args, creel_value *meta)
{
    CREEL_EACH(pair, creel__option_values(args, "meta")) {
        size_t len = strcspn(pair, "=");
        bool is_json = len && pair[len - 1] == ':';
        const char *key = creel__arena_copy(&args->arena, pair, len - is_json), *error = NULL;

        if (!*key || !pair[len])
            return creel__usage_error(args, "--meta is written KEY=TEXT or KEY:=JSON, not \"%s\"",
                                      pair);
        if (is_json)
            creel_value_set_value(
                meta, key,
                creel__json_parse(&args->arena, creel__span_of(pair + len + 1), NULL, &error));
        else
            creel_value_set_text(meta, key, pair + len + 1);
        if (error)
            return creel__usage_error(args, "--meta %s: %s", key, error);
    }
    return CREEL__EXIT_OK;
}

static int sum_up(const parse *self)
{
    fflush(stdout);
    CREEL_EACH(query, creel__crawl_unmatched_queries(self->trial.launch->crawl))
        creel_log(CREEL_INFO, "nothing matches %s", query);
    creel_log(CREEL_INFO, "%" PRId64 " item%s, %" PRId64 " request%s", self->items,
              creel__plural(self->items), self->requests, creel__plural(self->requests));
    return self->failed_items ? CREEL__EXIT_FAILED : CREEL__EXIT_OK;
}

static int run(creel__args *args)
{
    const char *format = creel__option_value(args, "format");
    creel_value *meta = creel__container_new(&args->arena, CREEL_MAP);
    parse self = {.trial = {.args = args,
                            .store = creel__memory_store_new(&args->arena),
                            .source = args->operands[1],
                            .spider = args->operands[0],
                            .base_url = creel__option_value(args, "url"),
                            .type = creel__option_value(args, "type"),
                            .callback = creel__option_value(args, "callback"),
                            .meta = meta,
                            .may_fetch = creel__flag(args, "fetch"),
                            .observe = observe},
                  .json = format && strcmp(format, "jsonl") == 0};

    if (strstr(self.trial.spider, "://"))
        return creel__usage_error(args, "name the spider first, and then the page");

    int status = read_meta(args, meta);

    catch_crashes();
    if (status == CREEL__EXIT_OK)
        status = creel__trial_run(&self.trial);
    if (status == CREEL__EXIT_OK)
        status = sum_up(&self);
    creel__trial_clear(&self.trial);
    return status;
}

static const creel__option options[] = {
    {"callback", 'c', "NAME", .help = "The callback to run; by default the spider's first"},
    {"meta", .value = "KEY=TEXT",
     .help = "Set a value in the request's meta, as an earlier page would; write KEY:=JSON for a "
             "value that is not text",
     .repeats = true},
    {"fetch", .help = "Let the spider fetch other pages, even if this one is a file"},
    {"format", .value = "text|jsonl",
     .help = "With jsonl, print a line of JSON for each item and each request"},
    {"debug", .help = "Compile .c files with the address and undefined-behaviour sanitizers"},
    {0},
};

const creel__command creel__parse_command = {
    .name = "parse",
    .operands = "SPIDER URL|FILE|-",
    .summary = "Run one callback on one page, and print its items and requests",
    .description =
        "A callback is the part of a spider that handles a page: a C function, or a kind of page "
        "in a .yaml spider. The page passes through the middlewares and its items through the "
        "pipeline, as in a crawl. But nothing is stored, and no request is followed.\n"
        "If the page is a file, nothing is fetched unless you give --fetch. The exit status is 1 "
        "if the page or an item fails.",
    .examples = "creel parse shop.c https://example.com/sale\n"
                "creel parse shop.c lamp.html --callback product --url https://example.com/lamp",
    .min_operands = 2,
    .max_operands = 2,
    .options = {options, creel__trial_options},
    .run = run,
};

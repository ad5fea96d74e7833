/* trial.c: a crawl that is held to one page. A middleware at the front answers from the file, and a
 * frontier of its own lets no other request into the queue. */
#include "cli/trial.h"

#include "cli/drive.h"
#include "cli/terminal/watch.h"
#include "http/response.h"

#include <errno.h>
#include <event2/event.h>
#include <limits.h>
#include <strings.h>

const creel__option creel__trial_options[] = {
    {"url", .value = "URL", .help = "The address that a saved page came from"},
    {"type", .value = "TYPE",
     .help = "A saved page's Content-Type; by default Creel goes by the file's extension"},
    {"set", 's', "NAME=VALUE", "Change a setting; `creel settings` lists them", .repeats = true},
    CREEL__CONFIG_OPTION,
    {"plugin", .value = "FILE", .help = "Load middlewares or pipeline stages from a .c or .so file",
     .repeats = true},
    {"arg", 'a', "NAME=VALUE", "Pass an argument to the spider and the plugins", .repeats = true},
    {"secret", .value = "NAME=ENV_VAR", .repeats = true,
     .help = "Pass the value of ENV_VAR as the argument NAME, and never log it"},
    {"step", .value = "STEP", .repeats = true,
     .help = "Open the page in a browser and do STEP there, such as 'click a.more' or 'scroll'"},
    CREEL__LOG_LEVEL_OPTION,
    {0},
};

static const char nowhere[] = "https://saved.invalid/";

static const char *type_of_file(const char *path)
{
    static const char *const types[][2] = {{".json", "application/json"},
                                           {".xml", "application/xml"},
                                           {".rss", "application/rss+xml"},
                                           {".atom", "application/atom+xml"},
                                           {".csv", "text/csv"},
                                           {".txt", "text/plain"},
                                           {".gz", "application/gzip"}};
    const char *extension = strrchr(path, '.');

    for (size_t i = 0; extension && i < CREEL__COUNT(types); i++) {
        if (strcasecmp(extension, types[i][0]) == 0)
            return types[i][1];
    }
    return "text/html";
}

static creel_deferred *open_trial(creel_stage *self)
{
    static const creel_signal signals[] = {CREEL_REQUEST_SCHEDULED, CREEL_REQUEST_DROPPED,
                                           CREEL_ITEM_SCRAPED, CREEL_ITEM_DROPPED,
                                           CREEL_ITEM_FAILED};
    creel__trial *trial = creel_stage_data(self);

    for (size_t i = 0; trial->observe && i < CREEL__COUNT(signals); i++)
        creel_on(creel_stage_crawl(self), signals[i], trial->observe, trial, NULL);
    return creel_pass();
}

static creel_deferred *answer_from_file(creel_stage *self, creel_request *req)
{
    const creel__trial *trial = creel_stage_data(self);

    if (!trial->from_file)
        return creel_pass();
    if (req->inner || req->redirects)
        return trial->may_fetch
                   ? creel_pass()
                   : creel_fail_with(CREEL_FORBIDDEN, "not fetched, because the page is a file%s",
                                     trial->spider ? "; --fetch allows it" : "");

    creel_response *res = creel_response_new(req, 200);

    creel_response_add_header(res, "Content-Type",
                              trial->type ? trial->type : type_of_file(trial->source));
    creel_response_set_body(res, trial->file.data, trial->file.len);
    return creel_answer(res);
}

static const creel_middleware front = {.size = sizeof front,
                                       .name = "trial",
                                       .order = INT_MIN,
                                       .open = open_trial,
                                       .request = answer_from_file};

static void keep_response(creel_response *res, void *data)
{
    creel__trial *trial = data;
    creel_request *req = creel__request_copy(&trial->launch->arena, res->request);

    req->crawl = NULL;
    req->attempt = NULL;
    req->original = NULL;

    creel_response *kept = trial->response = creel__response_new(req, res->status);

    for (uint32_t i = 0; i < res->headers.count; i++)
        creel_response_add_header(kept, res->headers.list[i].name, res->headers.list[i].value);
    creel_response_set_body(kept, res->body.data, res->body.len);
}

static void start_nothing(creel_crawl *crawl)
{
}

static void start_page(creel_crawl *crawl, void *data)
{
    creel__trial *trial = data;
    creel_request *req = creel_start(crawl, trial->url, NULL);

    if (!req)
        return;
    if (trial->callback) {
        creel__request_set_callback(req, trial->callback);
        req->follow_rules = creel__callback_follows_rules(crawl, trial->callback);
    } else {
        creel__start_shape(req);
    }
    CREEL_EACH(member, creel_value_members(trial->meta))
        creel_meta_set_value(req, member->key, member);
    trial->fingerprint = creel__request_fingerprint(req);
}

static bool is_page(const creel__trial *trial, creel__fingerprint fingerprint)
{
    return fingerprint.low == trial->fingerprint.low && fingerprint.high == trial->fingerprint.high;
}

bool creel__trial_owns(const creel__trial *trial, const creel_request *req)
{
    return req->depth == 0 && is_page(trial, creel__request_fingerprint(req));
}

typedef struct one_page {
    creel__frontier base;
    creel__trial *trial;
} one_page;

static void submit_only_the_page(creel__frontier *frontier, creel__outcome *outcome,
                                 creel__entry *entry)
{
    creel__trial *trial = ((one_page *)frontier)->trial;

    for (size_t i = 0; i < outcome->children.count; i++) {
        outcome->children.list[i].id = 1;
        if (is_page(trial, outcome->children.list[i].fingerprint))
            creel__scheduler_insert(frontier->scheduler, &outcome->children.list[i]);
    }
    if (entry && outcome->state == CREEL__PENDING) {
        creel__scheduler_requeue(frontier->scheduler, entry, &outcome->request);
    } else if (entry) {
        trial->state = outcome->state;
        /* The engine logs a failure, but only counts a skip. */
        if (outcome->state == CREEL__SKIPPED)
            creel__failure("%s was skipped: %s", trial->url, outcome->error);
        creel__scheduler_release(frontier->scheduler, entry);
        creel_stop(trial->launch->crawl, "the page is done");
    }
    creel__writer_submit(frontier->writer, outcome);
}

static int64_t pending(const creel__frontier *frontier)
{
    return (int64_t)creel__scheduler_count(frontier->scheduler);
}

static void make_crawl(creel__trial *trial)
{
    static const creel__frontier_ops ops = {.submit = submit_only_the_page, .pending = pending};
    creel__launch *launch = trial->launch;
    one_page *frontier = creel__arena_alloc(&launch->arena, sizeof *frontier);

    if (!launch->blueprint) {
        launch->blueprint =
            creel__blueprint_new(&(creel_spider){.size = sizeof(creel_spider), .name = "page"});
        launch->spider = creel__blueprint_spider(launch->blueprint);
        creel__blueprint_add_callback(launch->blueprint, "keep_response", keep_response, trial);
    }
    creel__blueprint_spider(launch->blueprint)->start = start_nothing;
    creel__blueprint_add_stage(launch->blueprint, CREEL_KIND_MIDDLEWARE, &front,
                               (creel__stage_options){.data = trial});
    launch->crawl = creel__launch_make_crawl(launch);

    creel__setup *setup = creel__crawl_setup(launch->crawl);

    *frontier = (one_page){.base.ops = &ops, .trial = trial};
    trial->url = *setup->start_urls ? *setup->start_urls : nowhere;
    trial->start = (creel__source){"page", start_page, trial};
    setup->sources = &trial->start;
    setup->source_count = 1;
    setup->store = trial->store;
    setup->frontier = &frontier->base;
}

static int read_source(creel__trial *trial)
{
    const char *source = trial->source;

    trial->from_file = !strstr(source, "://");
    if (!trial->from_file)
        return trial->base_url || trial->type
                   ? creel__usage_error(trial->args, "--url and --type describe a file, not a URL")
                   : CREEL__EXIT_OK;
    if (strcmp(source, "-") == 0) {
        for (size_t got;
             (got = fread(creel__buffer_reserve(&trial->file, BUFSIZ), 1, BUFSIZ, stdin));)
            trial->file.len += got;
        return ferror(stdin) ? creel__failure("cannot read standard input: %s", strerror(errno))
                             : CREEL__EXIT_OK;
    }
    if (creel__buffer_read_file(&trial->file, source))
        return CREEL__EXIT_OK;
    return creel__failure("cannot read %s: %s%s", source, strerror(errno),
                          errno == ENOENT ? "; a URL begins with http:// or https://" : "");
}

static int configure(creel__trial *trial, creel__whole_plan *plan)
{
    creel__launch *launch = trial->launch = creel__launch_new(plan);

    if (!creel__launch_configure(launch) ||
        (!plan->offline && !creel__launch_check_arguments(launch)))
        return creel__launch_error(trial->args, launch);
    if (trial->callback && !creel__blueprint_has_callback(launch->blueprint, trial->callback)) {
        const char *names = launch->spider->callbacks.names;

        return creel__usage_error(trial->args, "the spider has no callback \"%s\"; it lists %s",
                                  trial->callback, names ? names : "none");
    }
    make_crawl(trial);
    if (trial->may_fetch && trial->url == nowhere)
        return creel__usage_error(trial->args, "--fetch needs the page's address; add --url");
    return CREEL__EXIT_OK;
}

static int run_crawl(creel__trial *trial)
{
    creel_crawl *crawl = trial->launch->crawl;
    struct event_base *base = event_base_new();

    if (!base)
        return creel__failure("cannot make an event loop");
    creel__signals_catch(base, crawl, "");
    creel_deferred_unref(creel_both(creel__crawl_run(crawl, base), creel__leave_loop, base, NULL));
    event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY);

    int signal = creel__signals_release();
    creel__progress progress = creel__crawl_progress(crawl);

    event_base_free(base);
    if (signal)
        return 128 + signal;
    if (progress.ending >= CREEL__ABORTED || trial->state == CREEL__PENDING)
        return creel__failure("%s", progress.reason);
    return trial->state == CREEL__DONE ? CREEL__EXIT_OK : CREEL__EXIT_FAILED;
}

int creel__trial_run(creel__trial *trial)
{
    bool is_url = strstr(trial->source, "://");
    const char *urls[] = {is_url ? trial->source : trial->base_url, NULL};
    /* Someone is waiting for the answer; and a saved page is wanted as it is. */
    const char *settings[] = {"retries=0", is_url ? NULL : "stage.meta_refresh=off", NULL};
    creel__whole_plan plan = {
        .common = {.spider = trial->spider, .start_urls = urls, .settings = settings}};

    creel__console_open(trial->args);

    /* Before standard input is read, since --debug starts the program anew. */
    int status = creel__read_plan(trial->args, &plan);

    if (status == CREEL__EXIT_OK)
        status = read_source(trial);
    plan.offline = trial->from_file && !trial->may_fetch;
    if (status == CREEL__EXIT_OK)
        status = configure(trial, &plan);
    return status == CREEL__EXIT_OK ? run_crawl(trial) : status;
}

void creel__trial_clear(creel__trial *trial)
{
    creel__response_free(trial->response);
    creel__launch_free(trial->launch);
    creel__buffer_free(&trial->file);
    *trial = (creel__trial){0};
}

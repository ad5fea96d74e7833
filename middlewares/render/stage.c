/* stage.c: the render middleware, which hands a downloaded page to the browser.
 *
 * It acts on the response, after redirects, retries and decompression. So the page itself is
 * fetched as any other is, and the stages nearer the engine see only what was drawn. */
#include "base/status_list.h"
#include "render.h"

#include "shell.h"

#include <inttypes.h>

/* With render=never, so many pages are examined at first. After that the gaps grow with the crawl,
 * since the work is done on the loop. */
enum {
    ALL_EXAMINED = 12
};

typedef struct task {
    creel_stage *self;
    creel_response *res;
    const creel_value *steps;
} task;

static bool is_mode(const creel_value *value)
{
    const char *mode = creel_value_text(value);

    return strcmp(mode, "never") == 0 || strcmp(mode, "always") == 0 || strcmp(mode, "auto") == 0;
}

static bool is_positive(const creel_value *value)
{
    return creel_value_int(value, 0) > 0;
}

static bool is_selector(const creel_value *value)
{
    return !creel__selector_fault(creel_value_text(value));
}

static bool is_block_list(const creel_value *value)
{
    return !creel__blocked_fault(value);
}

/* A check's own words are fixed, so this one also reports which step is at fault. */
static bool are_steps(const creel_value *value)
{
    const char *fault = creel__steps_fault(creel_value_text(value));

    if (fault)
        creel_error("render_steps: %s", fault);
    return !fault;
}

static const creel__setting_check mode = {is_mode, "never, always or auto"};
static const creel__setting_check positive = {is_positive, "1 or more"};
static const creel__setting_check selector = {is_selector, "a CSS selector of elements"};
static const creel__setting_check block_list = {is_block_list, "kinds and regular expressions"};
static const creel__setting_check step_list = {are_steps, "a JSON list of steps"};

static const creel__setting_spec settings[] = {
    {"render", CREEL_SETTING_TEXT, "never",
     "When to load pages in a headless browser, so that their scripts run",
     .scope = CREEL__PER_REQUEST, .check = &mode},
    {"render_wait", CREEL_SETTING_TEXT, NULL,
     "The browser reads a page once this selector matches; if unset, once the page has settled",
     .scope = CREEL__PER_REQUEST, .check = &selector},
    {"render_steps", CREEL_SETTING_TEXT, NULL,
     "What the browser does in a page before reading it, such as clicking or scrolling",
     .scope = CREEL__PER_REQUEST, .check = &step_list},
    {"render_block", CREEL_SETTING_LIST, "image,font,media",
     "What the browser may not load: kinds of resource, and patterns for URLs",
     .scope = CREEL__PER_REQUEST, .check = &block_list},
    {"render_tabs", CREEL_SETTING_INT, "4", "Most pages open in the browser at once",
     .scope = CREEL__PER_CRAWL, .check = &positive},
    {"browser", CREEL_SETTING_TEXT, NULL, "The Chromium or Chrome program, if not one on the PATH",
     .scope = CREEL__PER_CRAWL},
    {0},
};

static const char *missing_argument(const creel_crawl *crawl, const creel_value *step)
{
    const char *name = creel_value_text(creel_value_get(step, "arg"));

    return name && !creel_arg(crawl, name)
               ? creel_format("a step types the argument \"%s\"; give it with -a or --secret", name)
               : NULL;
}

static creel_deferred *open_render(creel_stage *self)
{
    const char *steps = creel_value_text(stage_setting(self, "render_steps"));

    if (replaying(self))
        return enabled_if(self, false);
    if (steps || strcmp(creel_value_text(stage_setting(self, "render")), "never") != 0)
        creel__browser_clear_old_profiles();
    CREEL_EACH(step, creel_value_members(steps ? creel_value_parse(steps) : NULL)) {
        const char *missing = missing_argument(creel_stage_crawl(self), step);

        if (missing)
            return creel_fail("%s", missing);
    }
    return creel_pass();
}

static creel_deferred *close_render(creel_stage *self)
{
    creel__renderer *state = creel_stage_data(self);
    bool is_common = state->shells * 10 >= state->examined;

    if (state->shells == 1 && state->examined == 1)
        creel_log(CREEL_WARNING, "the page looks like an empty shell that a script fills; "
                                 "-s render=auto draws it in a browser");
    else if (state->shells == 1 && is_common)
        creel_log(CREEL_WARNING,
                  "1 of %" PRId64 " pages examined looks like an empty shell that a script fills; "
                  "-s render=auto draws it in a browser",
                  state->examined);
    else if (state->shells > 1 && is_common)
        creel_log(CREEL_WARNING,
                  "%" PRId64 " of %" PRId64 " pages examined look like empty shells that a script "
                  "fills; -s render=auto draws them in a browser",
                  state->shells, state->examined);
    creel__browser_free(state->browser);
    creel__assets_clear(&state->assets);
    creel__arrival_forget(state, NULL);
    return creel_pass();
}

/* The steps that apply to this request, with their arguments filled in; or NULL. */
static const creel_value *steps_of(const creel_stage *self, const creel_request *req)
{
    const char *json = request_text(req, "render_steps");
    bool is_start = creel_request_depth(req) == 0 && !creel_request_is_inner(req);
    creel_value *steps = json ? creel_list_new() : NULL;

    CREEL_EACH(given, creel_value_members(json ? creel_value_parse(json) : NULL)) {
        const char *start = creel_value_text(creel_value_get(given, "start"));
        const char *missing = missing_argument(creel_stage_crawl(self), given);

        if (start && strcmp(start, "true") == 0 && !is_start)
            continue;
        if (missing)
            creel_error("%s", missing);

        creel_value *step = creel_value_set_map(steps, NULL);
        CREEL_EACH(member, creel_value_members(given)) {
            if (strcmp(creel_value_key(member), "arg") == 0)
                creel_value_set_text(step, "text",
                                     creel_arg(creel_stage_crawl(self), creel_value_text(member)));
            else
                creel_value_set_value(step, creel_value_key(member), member);
        }
    }
    return creel_value_count(steps) ? steps : NULL;
}

/* Sites that draw by script often answer for robots.txt with their shell. */
static bool is_drawable(const creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    const char *disposition = creel_response_header(res, "Content-Disposition");
    int status = creel_response_status(res);
    size_t len = 0;

    creel_response_body(res, &len);
    return len > 0 && creel_response_is_html(res) && status != 204 && status != 205 &&
           (is_success(status) ||
            (status >= 400 &&
             creel__status_listed(creel_request_setting(req, "allow_status"), status))) &&
           !(disposition && strncasecmp(disposition, "attachment", strlen("attachment")) == 0) &&
           strcmp(view_url(creel_request_url(creel_request_original(req))).path, "/robots.txt") !=
               0;
}

static void look_for_shell(creel__renderer *state, const creel_response *res)
{
    size_t len = 0;

    if (++state->unrendered <= state->passed_over_until || !is_drawable(res))
        return;

    const char *body = creel_response_body(res, &len);
    state->examined++;
    state->passed_over_until = state->unrendered + state->unrendered / ALL_EXAMINED;
    state->shells += creel__page_outline(body, len, false).is_shell;
}

static creel_deferred *draw(void *data)
{
    const task *job = data;
    const creel_request *req = creel_response_request(job->res);

    if (!job->steps && strcmp(request_text(req, "render"), "auto") == 0)
        return creel__render_if_needed(job->self, job->res);

    creel__drawn_page page =
        creel__render(job->self, job->res, job->steps, request_text(req, "render_wait"));
    return creel__render_verdict(job->self, job->res, &page);
}

static creel_deferred *on_response(creel_stage *self, creel_response *res)
{
    creel__renderer *state = creel_stage_data(self);
    const creel_request *req = creel_response_request(res);

    if (state->arrivals && creel__arrival_forget(state, req))
        return creel_pass();

    bool is_never = strcmp(request_text(req, "render"), "never") == 0;
    const creel_value *steps = steps_of(self, req);

    /* Steps need a browser, unless this very request has been told to do without. */
    if (is_never && !steps && !is_overridden(self, req, "render"))
        look_for_shell(state, res);
    if ((is_never && (!steps || is_overridden(self, req, "render"))) || !is_drawable(res))
        return creel_pass();

    task *job = creel_alloc(sizeof *job);
    *job = (task){self, res, steps};
    return creel_spawn(draw, job, NULL);
}

static creel_deferred *on_request(creel_stage *self, creel_request *req)
{
    creel__renderer *state = creel_stage_data(self);

    return state->arrivals ? creel__arrival_answer(state, req) : creel_pass();
}

static creel_deferred *on_error(creel_stage *self, const creel_request *req,
                                const creel_result *failure)
{
    creel__arrival_forget(creel_stage_data(self), req);
    return creel_pass();
}

CREEL_MIDDLEWARE(.name = "render", .order = 540, .declares = CREEL__SETTINGS_IN(settings),
                 .data_size = sizeof(creel__renderer), .open = open_render, .close = close_render,
                 .request = on_request, .response = on_response, .error = on_error,
                 .host_data_size = sizeof(void *), .clear_host_data = creel__lessons_clear);

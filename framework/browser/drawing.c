/* drawing.c: one page, from taking a tab to reading its DOM.
 *
 * The deadline is kept here and not in the browser, which may be the one that is stuck. */
#include "browser/private.h"

#include "async/timer.h"

#include <creel/text.h>

#include <math.h>

#define TICK_MICROSECONDS 50000
/* A tab that has drawn before and takes this long to begin is still running its last page. */
#define STUCK_TAB_SECONDS 5.0
#define NEW_TAB_SECONDS 60.0
/* page.js answers within a quarter of a second unless the page's own script never returns. */
#define STUCK_PAGE_SECONDS 3.0
/* How long a page that shows something waits for requests that are known never to end. */
#define LONG_POLL_SECONDS 5.0

enum {
    MOST_TRIES = 3,
    MOST_LONG_POLLS = 1000
};

void creel__drawing_end(creel__drawing *drawing, creel__page_ending ending, creel_code code,
                        const char *format, ...)
{
    va_list args;

    if (creel__drawing_failed(drawing))
        return;
    va_start(args, format);
    drawing->page.error = creel__arena_vprintf(&drawing->scope->arena, format, args);
    va_end(args);
    drawing->page.ending = ending;
    drawing->page.code = code;
    /* The clock ends the wait, so that the caller's code never runs inside whoever called this. */
    event_active(drawing->clock, EV_TIMEOUT, 0);
}

const creel_result *creel__drawing_await(creel__drawing *drawing, creel_deferred *deferred)
{
    if (creel__drawing_failed(drawing))
        creel_cancel(deferred);
    drawing->awaited = creel_deferred_ref(deferred);

    const creel_result *result = creel_await(deferred);
    creel_code code = creel_result_code(result);

    creel_deferred_unref(drawing->awaited);
    drawing->awaited = NULL;
    if (code == CREEL_CANCELLED || code == CREEL_CRASHED)
        creel__drawing_fail(drawing, code, "%s", creel_result_message(result));
    return result;
}

static const creel_result *try_call(creel__drawing *drawing, const char *method, const char *params)
{
    const char *session = drawing->tab ? drawing->tab->session : NULL;

    if (creel__drawing_failed(drawing))
        return NULL;

    const creel_result *result = creel__drawing_await(
        drawing, creel__devtools_call(&drawing->browser->link, session, method, params));
    return creel__drawing_failed(drawing) ? NULL : result;
}

const creel_value *creel__drawing_call(creel__drawing *drawing, const char *method,
                                       const char *params)
{
    const creel_result *result = try_call(drawing, method, params);

    if (result && !creel_result_ok(result))
        creel__drawing_fail(drawing, CREEL_FAILED, "the browser refused %s: %s", method,
                            creel_result_message(result));
    return result ? creel__devtools_result(result) : NULL;
}

static bool is_leaving(const creel__drawing *drawing)
{
    return creel__now() < drawing->leaving_until;
}

static void time_out(creel__drawing *drawing)
{
    double silence = drawing->asked_at < 0 ? 0 : drawing->spent - drawing->asked_at;
    bool is_stuck = silence > fmin(STUCK_PAGE_SECONDS, drawing->limit / 2) && !drawing->loading;

    if (!drawing->awaits)
        creel__drawing_fail(drawing, CREEL_CRASHED, "the tab did not begin the page in %g s",
                            drawing->limit);
    else
        creel__drawing_fail(drawing, CREEL_TIMEOUT, "timed out after %g s waiting for %s%s%s%s",
                            drawing->limit, drawing->awaits,
                            is_stuck ? ": a script is stuck, perhaps in an endless loop" : "",
                            drawing->trouble ? "; the page could not load " : "",
                            drawing->trouble ? drawing->trouble : "");
}

static void on_tick(evutil_socket_t fd, short what, void *data)
{
    creel__drawing *drawing = data;
    double now = creel__now();

    if (!drawing->order->host->is_delayed(drawing->order->data))
        drawing->spent += now - drawing->ticked_at;
    drawing->ticked_at = now;
    if (drawing->limit > 0 && drawing->spent >= drawing->limit)
        time_out(drawing);
    if (creel__drawing_failed(drawing) && drawing->awaited)
        creel_cancel(drawing->awaited);
}

static void set_clock(creel__drawing *drawing, double limit, const char *awaits)
{
    drawing->ticked_at = creel__now();
    drawing->spent = 0;
    drawing->asked_at = -1;
    drawing->limit = limit;
    drawing->awaits = awaits;
}

void creel__drawing_restart_clock(creel__drawing *drawing, const char *awaits)
{
    set_clock(drawing, drawing->order->timeout, awaits);
}

/* NULL if there is no answer yet. The document can be replaced at any time, and the call then fails
 * or finds no page.js; both mean only that it has to be made again. */
static const creel_value *ask_once(creel__drawing *drawing, const char *call)
{
    drawing->asked_at = drawing->spent;

    const creel_result *result =
        try_call(drawing, "Runtime.evaluate",
                 creel_format("{\"expression\":%s,\"awaitPromise\":true,\"returnByValue\":true}",
                              creel__quoted(creel_format("window.__creel?.%s", call))));
    const creel_value *reply = result ? creel__devtools_result(result) : NULL;
    const creel_value *value = creel_value_at(reply, "/result/value");

    drawing->asked_at = -1;
    if (creel_value_get(reply, "exceptionDetails")) {
        const char *error = creel__text_at(reply, "/exceptionDetails/exception/description");

        creel__drawing_fail(drawing, CREEL_FAILED, "%.*s", (int)strcspn(error, "\n"), error);
    } else if (creel_value_type(value) != CREEL_NULL && !is_leaving(drawing)) {
        return value;
    } else {
        creel_result_release(result);
        creel__drawing_await(drawing, creel_sleep(0.01));
    }
    return NULL;
}

const creel_value *creel__drawing_ask(creel__drawing *drawing, const char *call)
{
    const creel_value *value = NULL;

    while (!value && !creel__drawing_failed(drawing))
        value = ask_once(drawing, call);
    return value;
}

static const char *poll_key(const creel__drawing *drawing, const char *busy_with)
{
    return creel_format("%s %s", drawing->order->site, busy_with);
}

static bool is_long_poll(const creel__drawing *drawing, const char *busy_with)
{
    const char *key = poll_key(drawing, busy_with);

    return creel__table_get(&drawing->browser->long_polls, key, strlen(key)) != NULL;
}

static void note_long_poll(const creel__drawing *drawing, const char *busy_with)
{
    creel__table *known = &drawing->browser->long_polls;
    const char *key = poll_key(drawing, busy_with);

    if (known->count >= MOST_LONG_POLLS)
        creel__table_clear(known, NULL);
    creel__table_put(known, key, strlen(key))->value = known;
}

/* A page that never settles is taken as it is, with a warning, before its time is up. A slow API
 * looks like a long poll, so a request counts as one only after a page has waited for it in vain.
 */
bool creel__drawing_settle(creel__drawing *drawing)
{
    double began = drawing->spent, changed_at = began;
    double patience = drawing->limit > 0 ? drawing->limit / 2 : NEW_TAB_SECONDS;

    for (int64_t changes = -1;;) {
        int64_t loaded = drawing->loaded;
        const creel_value *state = creel__drawing_ask(drawing, "settle()");
        const char *busy_with = creel__text_at(state, "/busyWith");
        bool is_blank = creel_value_bool(creel_value_get(state, "blank"), false);

        if (!state)
            return false;
        if (changes != creel_value_int(creel_value_get(state, "changes"), 0))
            changed_at = drawing->spent;
        changes = creel_value_int(creel_value_get(state, "changes"), 0);
        if (!*busy_with && (drawing->loading || drawing->loaded != loaded))
            busy_with = "loading";
        if (!*busy_with)
            return true;

        bool is_still = !is_blank && drawing->spent - changed_at > LONG_POLL_SECONDS;
        if (drawing->spent - began > patience || (is_still && is_long_poll(drawing, busy_with))) {
            if (is_still)
                note_long_poll(drawing, busy_with);
            creel_warn("the page was taken after %.0f s, though it was still %s; "
                       "render_wait can say when it is ready",
                       drawing->spent - began, busy_with);
            return true;
        }
    }
}

static void add_attribute(creel__buffer *out, const char *name, const char *value)
{
    creel__buffer_printf(out, " %s=\"", name);
    for (; *value; value++) {
        if (strchr("&\"<>", *value))
            creel__buffer_printf(out, "&#%d;", *value);
        else
            creel__buffer_add_char(out, *value);
    }
    creel__buffer_add_char(out, '"');
}

void creel__drawing_add_json(creel__drawing *drawing, const char *kind, const char *url,
                             const creel_value *value)
{
    creel__buffer *out = drawing->results;

    creel__buffer_printf(out, "<script type=\"application/json\" data-creel=\"%s\"", kind);
    if (url)
        add_attribute(out, "data-url", url);
    creel__buffer_add_char(out, '>');
    for (const char *at = value ? creel_value_json(value) : "null"; *at; at++) {
        if (*at == '<')
            creel__buffer_add_text(out, "\\u003c");
        else
            creel__buffer_add_char(out, *at);
    }
    creel__buffer_add_text(out, "</script>");
    if ((int64_t)out->len > drawing->order->max_bytes)
        creel__drawing_fail(drawing, CREEL_TOO_LARGE, "the steps' results are over max_body");
}

void creel__drawing_add_file(creel__drawing *drawing, const char *kind, const char *path)
{
    creel__buffer_printf(drawing->results, "<meta data-creel=\"%s\"", kind);
    add_attribute(drawing->results, "content", path);
    creel__buffer_add_char(drawing->results, '>');
}

/* A picture of a page needs its images and fonts. */
static creel_value *blocked_for(const creel__page_order *order)
{
    creel_value *blocked = creel_list_new();
    bool needs_looks = creel__steps_take_picture(order->steps);

    CREEL_EACH(entry, creel_value_members(order->blocked)) {
        const char *word = creel_value_text(entry);

        if (!needs_looks || !(creel__same_text(word, "image") || creel__same_text(word, "font")))
            creel_value_set_text(blocked, NULL, word);
    }
    return blocked;
}

static bool take_turn(creel__drawing *drawing)
{
    const creel_result *result = creel_await(creel_semaphore_acquire(drawing->browser->turn));

    if (!creel_result_ok(result))
        creel__drawing_fail(drawing, CREEL_CANCELLED, "cancelled");
    return creel_result_ok(result);
}

static bool prepare(creel__drawing *drawing)
{
    if (!take_turn(drawing))
        return false;
    set_clock(drawing, NEW_TAB_SECONDS, NULL);

    bool is_ready = creel__tab_take(drawing) && creel__cookies_to_browser(drawing);
    creel_semaphore_release(drawing->browser->turn);
    return is_ready && !creel__drawing_failed(drawing);
}

static bool navigate(creel__drawing *drawing)
{
    const creel__page_order *order = drawing->order;

    set_clock(drawing, drawing->tab->pages ? STUCK_TAB_SECONDS : NEW_TAB_SECONDS, NULL);
    drawing->page.url = order->url;
    drawing->page.document = order->document;

    const creel_value *begun = creel__drawing_call(
        drawing, "Page.navigate", creel_format("{\"url\":%s}", creel__quoted(order->url)));
    const char *error = creel__text_at(begun, "/errorText");
    if (*error)
        creel__drawing_fail(drawing, CREEL_BAD_CONTENT, "the browser would not show it: %s", error);
    return !creel__drawing_failed(drawing);
}

static bool wait_until_ready(creel__drawing *drawing)
{
    const char *selector = drawing->order->ready_selector;

    creel__drawing_restart_clock(
        drawing, selector ? creel_format("render_wait \"%s\" to match", selector) : "the page");
    if (selector)
        return creel__drawing_ask(drawing, creel_format("wait(%s)", creel__quoted(selector)));
    return creel_value_at(drawing->order->steps, "/0/wait") || creel__drawing_settle(drawing);
}

static void read_page(creel__drawing *drawing)
{
    const creel__buffer *results = drawing->results;
    int64_t most = drawing->order->max_bytes;
    size_t len = 0;

    creel__drawing_restart_clock(drawing, "the page's markup");

    const creel_value *markup =
        creel__drawing_ask(drawing, creel_format("finish(%lld)", (long long)most));
    const char *html = creel_value_bytes(markup, &len);
    if (!markup)
        return;
    if (!html || (int64_t)(len + results->len) > most) {
        creel__drawing_fail(drawing, CREEL_TOO_LARGE, "the drawn page is larger than max_body");
        return;
    }
    drawing->page.document.body =
        results->len ? creel_format("%s%s", html, creel__buffer_text(drawing->results)) : html;
    drawing->page.document.body_len = len + results->len;
}

static creel__drawn_page try_page(creel__browser *browser, const creel__page_order *order)
{
    /* Not on the stack, since a fetch that is cancelled may end later. */
    creel__drawing *drawing = creel_alloc(sizeof *drawing);
    creel__buffer results = {0};

    *drawing = (creel__drawing){.browser = browser,
                                .order = order,
                                .scope = creel__scope_current(),
                                .clock = event_new(browser->base, -1, EV_PERSIST, on_tick, drawing),
                                .blocked = blocked_for(order),
                                .results = &results};
    event_add(drawing->clock, &(struct timeval){.tv_usec = TICK_MICROSECONDS});
    if (prepare(drawing) && navigate(drawing) && wait_until_ready(drawing) &&
        creel__steps_run(drawing))
        read_page(drawing);

    creel__drawn_page page = drawing->page;
    /* From here on the page's requests are refused, and nothing can spoil the result. */
    creel__drawing_fail(drawing, CREEL_CANCELLED, "the page is over");
    creel__route_cancel(drawing);
    if (drawing->tab && take_turn(drawing)) {
        if (drawing->tab)
            creel__cookies_from_browser(drawing);
        creel_semaphore_release(browser->turn);
        /* Only now does it show that the browser was stuck, and not the page. */
        if (!drawing->tab && page.ending == CREEL__PAGE_FAILED && page.code == CREEL_TIMEOUT) {
            page.code = CREEL_CRASHED;
            page.error = "the browser stopped answering";
        }
    }
    creel__tab_give_back(drawing, page.ending == CREEL__PAGE_DRAWN);
    event_free(drawing->clock);
    creel__buffer_free(&results);
    return page;
}

creel__drawn_page creel__browser_draw(creel__browser *browser, const creel__page_order *order)
{
    creel__drawn_page page = {CREEL__PAGE_FAILED, CREEL_CANCELLED, .error = "cancelled"};

    if (!creel_result_ok(creel_await(creel_semaphore_acquire(browser->free_tabs))))
        return page;
    for (int tries = 1;; tries++) {
        page = try_page(browser, order);
        if (page.ending != CREEL__PAGE_FAILED || page.code != CREEL_CRASHED || tries == MOST_TRIES)
            break;
        creel_log(CREEL_DEBUG, "%s: %s; drawing it again", order->url, page.error);
    }
    creel_semaphore_release(browser->free_tabs);
    return page;
}

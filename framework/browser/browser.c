/* browser.c: starts the browser, hears its events, and clears up when it dies. */
#include "browser/private.h"

#include "async/loop.h"
#include "async/timer.h"

#include <stdlib.h>

/* How long a page may take to arrive after it was announced or answered. */
#define ARRIVAL_SECONDS 2.0

static void stop(creel__browser *browser, const char *reason)
{
    creel__process process = browser->process;

    browser->process = (creel__process){0};
    creel__tabs_forget(browser, reason);
    creel__route_strays(browser);
    /* Only now, since the calls that this fails may go on to start the next browser. */
    creel__devtools_close(&browser->link, reason);
    creel__process_stop(&process);
}

static void on_lost(void *data, const char *how)
{
    creel__browser *browser = data;
    const char *words = browser->has_answered ? "" : creel__process_last_words(&browser->process);

    if (browser->has_answered)
        creel_log(CREEL_WARNING, "the browser %s, and will be started again", how);
    stop(browser, creel_format("the browser %s%s%s", how, *words ? ": " : "", words));
}

static void add_guest(creel__browser *browser, creel__tab *tab, const char *id, bool is_popup)
{
    creel__table_put(&tab->guests, id, strlen(id))->value = is_popup ? (void *)&tab->guests : tab;
    creel__route_strays(browser);
}

/* A shared worker names no parent, so it goes to a page that has the same jar. */
static creel__tab *drawing_tab_in(const creel__browser *browser, const char *context)
{
    for (creel__link *link = browser->tabs.last; link; link = link->previous) {
        creel__tab *tab = CREEL__CONTAINER(link, creel__tab, link);

        if (tab->drawing && creel__same_text(tab->context->id, context))
            return tab;
    }
    return NULL;
}

static void on_target(creel__browser *browser, const creel_value *info)
{
    const char *id = creel__text_at(info, "/targetId"), *opener = creel__text_at(info, "/openerId");
    bool is_page = creel__same_text(creel__text_at(info, "/type"), "page");
    creel__tab *tab =
        creel__tab_find(browser, *opener ? opener : creel__text_at(info, "/parentFrameId"));

    if (!tab && !is_page)
        tab = drawing_tab_in(browser, creel__text_at(info, "/browserContextId"));
    if (tab && tab->drawing) {
        add_guest(browser, tab, id, is_page);
        /* A popup's alert() would hold up its opener, so its dialogs have to be heard too. */
        if (is_page)
            creel__devtools_send(&browser->link, NULL, "Target.attachToTarget",
                                 creel_format("{\"targetId\":\"%s\",\"flatten\":true}", id));
    } else if (is_page && *opener) {
        creel__devtools_send(&browser->link, NULL, "Target.closeTarget",
                             creel_format("{\"targetId\":\"%s\"}", id));
    }
}

static void on_navigation(const creel__tab *tab, const char *name, const creel_value *params)
{
    if (creel__same_text(name, "Page.frameNavigated") &&
        creel__same_text(creel__text_at(params, "/frame/id"), tab->target))
        tab->drawing->leaving_until = 0;
    else if (creel__same_text(name, "Page.frameRequestedNavigation") &&
             creel__same_text(creel__text_at(params, "/frameId"), tab->target) &&
             creel__same_text(creel__text_at(params, "/disposition"), "currentTab"))
        tab->drawing->leaving_until = creel__now() + ARRIVAL_SECONDS;
}

static void on_event(void *data, const char *session, const char *name, const creel_value *params)
{
    creel__browser *browser = data;
    creel__tab *tab = NULL;

    if (creel__same_text(name, "Fetch.requestPaused")) {
        creel__route(browser, params);
    } else if (creel__same_text(name, "Page.javascriptDialogOpening")) {
        creel__devtools_send(&browser->link, session, "Page.handleJavaScriptDialog",
                             "{\"accept\":true}");
    } else if (creel__same_text(name, "Target.targetCreated")) {
        on_target(browser, creel_value_get(params, "targetInfo"));
    } else if (creel__same_text(name, "Target.attachedToTarget")) {
        if (*creel__text_at(params, "/targetInfo/openerId"))
            creel__devtools_send(&browser->link, creel__text_at(params, "/sessionId"),
                                 "Page.enable", "{}");
    } else if (creel__same_text(name, "Target.targetCrashed") ||
               creel__same_text(name, "Target.targetDestroyed")) {
        const char *id = creel__text_at(params, "/targetId");

        if ((tab = creel__tab_find(browser, id)) && creel__same_text(tab->target, id))
            creel__tab_close(browser, tab, "the page's tab crashed or was closed");
    } else if (creel__same_text(name, "Page.frameAttached")) {
        if ((tab = creel__tab_find(browser, creel__text_at(params, "/parentFrameId"))))
            add_guest(browser, tab, creel__text_at(params, "/frameId"), false);
    } else if (session && (tab = creel__tab_find(browser, session)) && tab->drawing) {
        on_navigation(tab, name, params);
    }
}

static void keep_house(evutil_socket_t fd, short what, void *data)
{
    creel__browser *browser = data;
    creel__scope *scope = creel__scope_new(NULL), *previous = creel__scope_enter(scope);

    creel__route_strays(browser);
    creel__tabs_close_idle(browser);
    /* A frozen browser is known by its silence after a question. */
    if (browser->tabs.first && !browser->link.silent_since)
        creel__devtools_send(&browser->link, NULL, "Browser.getVersion", "{}");
    creel__scope_enter(previous);
    creel__scope_unref(scope);
}

creel__browser *creel__browser_new(const char *program, size_t tabs)
{
    const creel_result *refusal = NULL;
    const creel__loop *loop = creel__loop_current(&refusal);
    creel__browser *browser = creel__malloc(sizeof *browser);

    *browser = (creel__browser){.program = creel__strdup(program),
                                .most_tabs = tabs,
                                .base = loop->base,
                                .link = {on_event, on_lost, .data = browser},
                                .free_tabs = creel_semaphore_new(tabs),
                                .turn = creel_semaphore_new(1)};
    browser->housekeeping = event_new(browser->base, -1, EV_PERSIST, keep_house, browser);
    event_add(browser->housekeeping, &(struct timeval){.tv_sec = 1});
    return browser;
}

void creel__browser_free(creel__browser *browser)
{
    if (!browser)
        return;
    stop(browser, "the crawl has ended");
    event_free(browser->housekeeping);
    creel_semaphore_free(browser->free_tabs);
    creel_semaphore_free(browser->turn);
    creel__table_clear(&browser->long_polls, NULL);
    free(browser->program);
    free(browser);
}

bool creel__browser_start(creel__drawing *drawing)
{
    creel__browser *browser = drawing->browser;

    if (browser->process.pid)
        return true;

    const char *error = creel__process_start(&browser->process, browser->program);
    if (error) {
        creel__drawing_end(drawing, CREEL__NO_BROWSER, CREEL_FAILED, "%s", error);
        return false;
    }
    creel__devtools_open(&browser->link, browser->base, browser->process.socket);
    creel__devtools_send(&browser->link, NULL, "Target.setDiscoverTargets", "{\"discover\":true}");
    /* On the browser's own session this also catches popups, workers and frames. */
    if (creel__drawing_call(drawing, "Fetch.enable", "{}"))
        return browser->has_answered = true;
    if (!browser->has_answered && drawing->page.code != CREEL_CANCELLED) {
        drawing->page.ending = CREEL__NO_BROWSER;
        drawing->page.error = creel_format("cannot start rendering: %s", drawing->page.error);
    }
    return false;
}

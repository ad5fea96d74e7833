/* private.h: what the browser's files share.
 *
 * A drawing is one try at one page. It runs in its caller's coroutine. The first fault marks it as
 * failed and ends the wait that it is in, and after that every call of its gives NULL at once. */
#ifndef CREEL_BROWSER_PRIVATE_H
#define CREEL_BROWSER_PRIVATE_H

#include "base/list.h"
#include "base/scope.h"
#include "browser/browser.h"
#include "browser/devtools.h"
#include "browser/process.h"

/* The browser's side of one cookie jar, with its storage and its cache. */
typedef struct creel__context {
    creel__link link;
    char *jar, *id;
    size_t tabs;
    creel__table cookies; /* as they were last seen; cookies.c has the form */
} creel__context;

typedef struct creel__tab {
    creel__link link;
    creel__context *context;
    char *site, *user_agent;
    char *target; /* also the id of its main frame */
    char *session;
    creel__table guests; /* its frames, workers and popups, by id; a popup's value is the table */
    int pages;
    double idle_since;
    struct creel__drawing *drawing; /* NULL while it is idle */
} creel__tab;

struct creel__browser {
    char *program;
    size_t most_tabs;
    struct event_base *base;
    struct event *housekeeping;
    creel__process process;
    creel__devtools link;
    bool has_answered; /* in this crawl; if not, it is not worth starting again */
    creel_semaphore *free_tabs;
    creel_semaphore *turn;      /* one drawing at a time opens a tab or copies cookies */
    creel__list tabs, contexts; /* the one that was used longest ago first */
    creel__list strays;         /* requests from frames that are not known yet */
    creel__table long_polls;    /* what each site's pages have waited for in vain */
};

typedef struct creel__drawing {
    creel__browser *browser;
    const creel__page_order *order;
    creel__scope *scope;
    creel__tab *tab; /* NULL before it has one, and once it has lost it */
    creel__drawn_page page;
    creel_deferred *awaited;

    /* The clock runs only while the page is not waiting for its turn at a host. */
    struct event *clock;
    double ticked_at, spent, limit;
    double asked_at;     /* `spent` when the page was asked something, or -1 if it has answered */
    const char *awaits;  /* completes "waiting for" */
    const char *trouble; /* the latest fetch that failed, which may explain a timeout */

    bool has_document;
    double leaving_until; /* the page has said that it goes to another, which is not there yet */
    int64_t navigations;
    creel__list fetches;
    int loading;    /* fetches that the page's own script cannot see, but must wait for */
    int64_t loaded; /* those that have ended */
    creel_value *blocked;
    creel__buffer *results; /* markup to add to the page */
} creel__drawing;

static inline bool creel__drawing_failed(const creel__drawing *drawing)
{
    return drawing->page.ending != CREEL__PAGE_DRAWN;
}

/* drawing.c. Those that return a bool give false once the drawing has failed. */
CREEL_PRINTF(4, 5)
void creel__drawing_end(creel__drawing *drawing, creel__page_ending ending, creel_code code,
                        const char *format, ...);
#define creel__drawing_fail(drawing, ...) \
    creel__drawing_end(drawing, CREEL__PAGE_FAILED, __VA_ARGS__)
const creel_result *creel__drawing_await(creel__drawing *drawing, creel_deferred *deferred);
/* A command to the tab, or to the browser if there is no tab. An error fails the drawing. */
const creel_value *creel__drawing_call(creel__drawing *drawing, const char *method,
                                       const char *params);
/* Gives the next part of the work its own `timeout`. */
void creel__drawing_restart_clock(creel__drawing *drawing, const char *awaits);
/* Calls a function of page.js, such as `wait("h1")`, until it gives something other than null. */
const creel_value *creel__drawing_ask(creel__drawing *drawing, const char *call);
bool creel__drawing_settle(creel__drawing *drawing);
/* Adds a JSON result to the page. `url` may be NULL. */
void creel__drawing_add_json(creel__drawing *drawing, const char *kind, const char *url,
                             const creel_value *value);
void creel__drawing_add_file(creel__drawing *drawing, const char *kind, const char *path);

/* browser.c */
bool creel__browser_start(creel__drawing *drawing);

/* tabs.c */
bool creel__tab_take(creel__drawing *drawing);
void creel__tab_give_back(creel__drawing *drawing, bool reusable);
/* Its drawing, if it has one, fails as crashed for that reason. */
void creel__tab_close(creel__browser *browser, creel__tab *tab, const char *reason);
void creel__tabs_close_idle(creel__browser *browser);
void creel__tabs_forget(creel__browser *browser, const char *reason);
/* The tab that has this session, or that has or is this frame or target. */
creel__tab *creel__tab_find(const creel__browser *browser, const char *id);

/* routing.c */
void creel__route(creel__browser *browser, const creel_value *paused);
/* Routes the strays whose frames are now known, and refuses those that have waited too long. */
void creel__route_strays(creel__browser *browser);
void creel__route_cancel(creel__drawing *drawing);

/* cookies.c */
bool creel__cookies_to_browser(creel__drawing *drawing);
void creel__cookies_from_browser(creel__drawing *drawing);

/* steps.c */
bool creel__steps_run(creel__drawing *drawing);
bool creel__steps_take_picture(const creel_value *steps);
bool creel__steps_want_json(const creel_value *steps, const char *url);

#endif

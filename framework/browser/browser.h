/* browser.h: a headless Chromium that draws pages and has no network of its own.
 *
 * The caller brings the page's document, its cookies, and a function that fetches whatever the page
 * asks for. The browser starts with the first page, and again after it has died. This header uses
 * only public types, since the render middleware includes it. */
#ifndef CREEL_BROWSER_BROWSER_H
#define CREEL_BROWSER_BROWSER_H

#include <creel/deferred.h>
#include <creel/value.h>

typedef struct creel__browser creel__browser;

typedef struct creel__page_request {
    const char *url, *method;
    const char *kind;           /* one of CREEL__RESOURCE_KINDS, or "page" for the tab itself */
    const creel_value *headers; /* a map */
    const void *body;           /* or NULL */
    size_t body_len;
} creel__page_request;

#define CREEL__RESOURCE_KINDS "image", "font", "media", "style", "script", "xhr", "frame", "other"

typedef struct creel__page_reply {
    int status;
    const char **headers; /* each "Name: value"; ends with NULL */
    const void *body;     /* with no Content-Encoding */
    size_t body_len;
} creel__page_reply;

/* What a page needs from outside. A cookie is a map in the form of the DevTools protocol: name,
 * value, domain (with a leading dot unless it is for one host), path, secure, httpOnly, expires. */
typedef struct creel__page_host {
    /* Runs as a coroutine. Returns a failure, or NULL with a reply that is used at once. */
    const creel_result *(*fetch)(void *data, const creel__page_request *request,
                                 creel__page_reply *reply);
    /* Whether a fetch is waiting for its turn. That time does not count against the page. */
    bool (*is_delayed)(void *data);
    /* The list of the jar's cookies for the page's site, or NULL if there is no jar. */
    const creel_value *(*cookies)(void *data);
    void (*cookie_changed)(void *data, const creel_value *cookie, bool removed);
} creel__page_host;

/* It and all that it points to must last as long as the calling coroutine's memory. */
typedef struct creel__page_order {
    const char *url;
    creel__page_reply document;
    const char *jar;  /* pages of different jars share nothing */
    const char *site; /* a tab is used again only for the same jar and site */
    const char *user_agent;
    const char *ready_selector; /* NULL waits until the page has settled */
    const creel_value *steps;   /* a list that creel__steps_fault accepts, with no "arg"; or NULL */
    const creel_value *blocked; /* a list of kinds and of patterns for URLs */
    const char *file_stem;      /* names a screenshot or PDF when its step names a folder */
    double timeout;             /* for the page and for each step; 0 for none */
    int64_t max_bytes, max_navigations;
    const creel__page_host *host;
    void *data;
} creel__page_order;

typedef enum creel__page_ending {
    CREEL__PAGE_DRAWN,
    CREEL__PAGE_LEFT, /* a page without steps went to `url`, which is on another host */
    CREEL__PAGE_FAILED,
    CREEL__PAGE_UNREACHABLE, /* the page went to another, and the fetch of that failed */
    CREEL__NO_BROWSER        /* it could not be started */
} creel__page_ending;

/* What it points to lasts as long as the calling coroutine. */
typedef struct creel__drawn_page {
    creel__page_ending ending;
    creel_code code;
    const char *error;
    bool has_moved;             /* to another document, which may have the same URL */
    const char *url;            /* where the tab ended */
    creel__page_reply document; /* that URL's status and headers, with the DOM in UTF-8 */
} creel__drawn_page;

/* NULL if `program` can be run, or else a message that says what to install. NULL looks on the
 * PATH for the usual names. The message lives in the current scope. */
const char *creel__browser_absence(const char *program);
/* Removes the profile folders that killed processes left. */
void creel__browser_clear_old_profiles(void);

creel__browser *creel__browser_new(const char *program, size_t tabs);
/* No page may be being drawn. It leaves no process and no folder. */
void creel__browser_free(creel__browser *browser);
/* Awaits a tab and then the page. After a crash it tries twice more. */
creel__drawn_page creel__browser_draw(creel__browser *browser, const creel__page_order *order);

/* These give NULL, or what is wrong, in the current scope. */
const char *creel__steps_fault(const char *json);
const char *creel__step_fault(const creel_value *step);
const char *creel__selector_fault(const char *selector);
const char *creel__blocked_fault(const creel_value *blocked);
/* The step that words such as "click a.more" or "type #user=ann" stand for. It is not checked. */
creel_value *creel__step_from_words(const char *words);

#endif

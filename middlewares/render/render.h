/* render.h: what the files of the render middleware share. */
#ifndef CREEL_MIDDLEWARES_RENDER_RENDER_H
#define CREEL_MIDDLEWARES_RENDER_RENDER_H

#include "../support/common.h"
#include "assets.h"
#include "browser/browser.h"

/* On every rendered response. */
#define CREEL__RENDERED_HEADER "Creel-Rendered"

/* The stage's data. */
typedef struct creel__renderer {
    creel__browser *browser; /* NULL until a page needs it */
    creel__assets assets;
    struct creel__unsent *unsent; /* what pages have asked for, and still waits for its turn */
    int64_t last_serial;
    struct creel__arrival *arrivals; /* pages that ended at another URL, on their way there */
    int64_t unrendered, passed_over_until, examined, shells; /* pages with render=never */
} creel__renderer;

/* A page that is being drawn. */
typedef struct creel__visit {
    creel_stage *self;
    creel_response *res; /* as it was downloaded */
    const creel_request *req;
    const char *site;
    const char *jar;    /* NULL if the page keeps no cookies */
    creel_value *asked; /* how often it has asked for each URL, whatever the query */
    int delayed;        /* its requests that are waiting for their turn, and stop its clock */
    int warnings;
} creel__visit;

/* page.c. These two await. `steps` and `ready_selector` may be NULL. */
creel__drawn_page creel__render(creel_stage *self, creel_response *res, const creel_value *steps,
                                const char *ready_selector);
/* What the response hook returns for that result. */
creel_deferred *creel__render_verdict(creel_stage *self, creel_response *res,
                                      const creel__drawn_page *page);
/* The request hook's part, and whether the response hook has what that answered with. */
creel_deferred *creel__arrival_answer(creel__renderer *state, creel_request *req);
/* Forgets the request's arrival, or with NULL every one. Returns whether there was one. */
bool creel__arrival_forget(creel__renderer *state, const creel_request *req);

/* requests.c */
const creel_result *creel__visit_fetch(void *visit, const creel__page_request *request,
                                       creel__page_reply *reply);
bool creel__visit_is_delayed(void *visit);
void creel__note_sent(const creel_event *event, void *renderer);

/* jar.c. Their data is a visit. */
const creel_value *creel__visit_cookies(void *data);
void creel__visit_cookie_changed(void *data, const creel_value *cookie, bool removed);

/* auto.c. It awaits, and returns what the response hook does. */
creel_deferred *creel__render_if_needed(creel_stage *self, creel_response *res);
/* The stage's host data is a pointer, and this frees what it points to. */
void creel__lessons_clear(void *host_data);

static inline const char *request_text(const creel_request *req, const char *setting)
{
    return creel_value_text(creel_request_setting(req, setting));
}

static inline bool is_overridden(const creel_stage *self, const creel_request *req,
                                 const char *setting)
{
    return creel_request_setting(req, setting) != stage_setting(self, setting);
}

/* Whether a header line, "Name: value", has one of the names. */
static inline bool header_is_among(const char *line, const char *const *names)
{
    size_t len = strcspn(line, ":");

    while (*names && (strlen(*names) != len || strncasecmp(line, *names, len) != 0))
        names++;
    return *names != NULL;
}

/* The lines that have none of the names, with room for one more. */
static inline const char **headers_without(const char **lines, const char *const *names)
{
    size_t count = 0;

    while (lines[count])
        count++;

    const char **kept = creel_alloc((count + 2) * sizeof *kept), **end = kept;
    CREEL_EACH(line, lines) {
        if (!header_is_among(line, names))
            *end++ = line;
    }
    return kept;
}

static inline const char **headers_with(const char **roomy, const char *line)
{
    const char **end = roomy;

    while (*end)
        end++;
    *end = line;
    return roomy;
}

#endif

/* routing.c: answers every request that the browser makes, from the page that it belongs to.
 *
 * A request is never let through to the browser's own network. One that belongs to no page that is
 * being drawn is refused. */
#include "base/plural.h"
#include "browser/private.h"

#include "base/clock.h"
#include "text/regex.h"

#include <creel/text.h>

#include <stdlib.h>
#include <strings.h>

/* News of a frame and its first request come by different ways, so either can be first. */
#define STRAY_SECONDS 1.0
#define COMMIT_SECONDS 10.0

typedef struct stray {
    creel__link link;
    creel__scope *scope; /* holds it */
    const creel_value *paused;
    double since;
} stray;

typedef struct fetch {
    creel__link link;
    creel__drawing *drawing;
    creel__scope *message; /* holds it, and the request */
    creel_deferred *running;
    const char *id;
    creel__page_request request;
    bool holds_page;
} fetch;

static const char *const kind_names[] = {CREEL__RESOURCE_KINDS};

static bool is_kind(const char *word)
{
    for (size_t i = 0; i < CREEL__COUNT(kind_names); i++) {
        if (creel__same_text(word, kind_names[i]))
            return true;
    }
    return false;
}

const char *creel__blocked_fault(const creel_value *blocked)
{
    const char *fault = NULL;

    CREEL_EACH(entry, creel_value_members(blocked))
        fault = fault ? fault : creel__regex_check(creel__scope_arena(), creel_value_text(entry));
    return fault;
}

static bool blocks(const creel__drawing *drawing, const char *kind, const char *url)
{
    CREEL_EACH(entry, creel_value_members(drawing->blocked)) {
        const char *word = creel_value_text(entry);

        if (is_kind(word) ? creel__same_text(word, kind) : url && creel_regex_test(url, word))
            return true;
    }
    return false;
}

static const char *kind_of(const char *type)
{
    static const char *const kinds[][2] = {
        {"Image", "image"},   {"Font", "font"}, {"Media", "media"}, {"Stylesheet", "style"},
        {"Script", "script"}, {"XHR", "xhr"},   {"Fetch", "xhr"},   {"Document", "frame"}};

    for (size_t i = 0; i < CREEL__COUNT(kinds); i++) {
        if (creel__same_text(type, kinds[i][0]))
            return kinds[i][1];
    }
    return "other";
}

/* An aborted navigation leaves the page as it is, where any other failure shows an error page. */
static void refuse(creel__browser *browser, const char *id)
{
    creel__devtools_send(&browser->link, NULL, "Fetch.failRequest",
                         creel_format("{\"requestId\":\"%s\",\"errorReason\":\"Aborted\"}", id));
}

static const char *header_of(const creel__page_reply *reply, const char *name)
{
    size_t len = strlen(name);

    CREEL_EACH(line, reply->headers) {
        if (strncasecmp(line, name, len) == 0 && line[len] == ':')
            return line + len + 1 + strspn(line + len + 1, " ");
    }
    return NULL;
}

/* With this policy a page does not ask for what is blocked, which is cheaper than refusing it. */
static void add_policy(creel__buffer *headers, const creel__drawing *drawing)
{
    static const char *const directives[][2] = {
        {"image", "img-src"}, {"font", "font-src"}, {"media", "media-src"}};

    creel__buffer_add_text(headers, "Content-Security-Policy: ");
    for (size_t i = 0; i < CREEL__COUNT(directives); i++) {
        if (blocks(drawing, directives[i][0], NULL))
            creel__buffer_printf(headers, "%s data: blob:;", directives[i][1]);
    }
    creel__buffer_add_char(headers, '\0');
}

static void fulfil(const creel__drawing *drawing, const char *id, const creel__page_reply *reply,
                   bool is_document)
{
    creel__buffer headers = {0}, params = {0};

    CREEL_EACH(line, reply->headers)
        creel__buffer_add(&headers, line, strlen(line) + 1);
    if (is_document)
        add_policy(&headers, drawing);
    creel__buffer_printf(&params,
                         "{\"requestId\":\"%s\",\"responseCode\":%d,\"responsePhrase\":\"%s\","
                         "\"binaryResponseHeaders\":\"",
                         id, reply->status, reply->status == 200 ? "OK" : "Status");
    creel__add_base64(&params, (creel__span){headers.data, headers.len});
    creel__buffer_add_text(&params, "\",\"body\":\"");
    creel__add_base64(&params, (creel__span){reply->body, reply->body_len});
    creel__buffer_add_text(&params, "\"}");
    creel__devtools_send(&drawing->browser->link, NULL, "Fetch.fulfillRequest",
                         creel__buffer_text(&params));
    creel__buffer_free(&headers);
    creel__buffer_free(&params);
}

static bool is_redirect(const creel__page_reply *reply)
{
    return reply->status / 100 == 3 && header_of(reply, "Location");
}

/* A browser stays on its page after a 204 or a download. Here it stays for all that is not HTML. */
static bool replaces_page(const creel__page_reply *reply)
{
    const char *type = header_of(reply, "Content-Type");
    const char *disposition = header_of(reply, "Content-Disposition");

    return reply->status != 204 && reply->status != 205 && (!type || strcasestr(type, "html")) &&
           !(disposition && strncasecmp(disposition, "attachment", strlen("attachment")) == 0);
}

static void note_document(creel__drawing *drawing, const char *url, const creel__page_reply *reply)
{
    creel__arena *arena = &drawing->scope->arena;
    CREEL__ARRAY(const char *) headers = {0};

    CREEL_EACH(line, reply->headers)
        *CREEL__APPEND(arena, headers) = creel__arena_strdup(arena, line);
    *CREEL__APPEND(arena, headers) = NULL;
    drawing->page.has_moved = true;
    drawing->page.url = creel__arena_strdup(arena, url);
    drawing->page.document = (creel__page_reply){reply->status, headers.list, NULL, 0};
}

static void answer_navigation(const fetch *self, const creel_result *failure,
                              const creel__page_reply *reply)
{
    creel__drawing *drawing = self->drawing;

    drawing->leaving_until = 0;
    if (failure) {
        creel_code code = creel_result_code(failure);

        creel__drawing_end(drawing, CREEL__PAGE_UNREACHABLE, code, "%s",
                           creel_result_message(failure));
    } else if (!is_redirect(reply) && !replaces_page(reply)) {
        refuse(drawing->browser, self->id);
    } else {
        creel__page_reply shown = *reply;

        /* For an error with no body the browser would show a page of its own. */
        if (!shown.body_len)
            shown = (creel__page_reply){reply->status, reply->headers, " ", 1};
        if (!is_redirect(reply))
            note_document(drawing, self->request.url, reply);
        drawing->leaving_until = creel__now() + COMMIT_SECONDS;
        fulfil(drawing, self->id, &shown, true);
    }
}

static void answer_resource(const fetch *self, const creel_result *failure,
                            const creel__page_reply *reply)
{
    creel__drawing *drawing = self->drawing;
    const creel__page_request *request = &self->request;
    creel__arena *arena = &drawing->scope->arena;
    const char *error = NULL;

    if (failure) {
        drawing->trouble = creel__arena_strdup(arena, creel_result_message(failure));
        refuse(drawing->browser, self->id);
        return;
    }
    if (reply->status >= 400)
        drawing->trouble = creel__arena_printf(arena, "%s: HTTP %d", request->url, reply->status);
    if (reply->status / 100 == 2 && creel__steps_want_json(drawing->order->steps, request->url)) {
        const creel_value *json = creel__json_parse(
            creel__scope_arena(), (creel__span){reply->body, reply->body_len}, NULL, &error);

        if (json)
            creel__drawing_add_json(drawing, "json", request->url, json);
    }
    fulfil(drawing, self->id, reply, creel__same_text(request->kind, "frame"));
}

static void take_out(fetch *self)
{
    creel__list_remove(&self->drawing->fetches, &self->link);
    self->drawing->loading -= self->holds_page;
    self->drawing->loaded += self->holds_page;
}

static creel_deferred *run_fetch(void *data)
{
    fetch *self = data;
    const creel__page_order *order = self->drawing->order;
    creel__page_reply reply = {0};
    const creel_result *failure = order->host->fetch(order->data, &self->request, &reply);

    if (!creel__list_has(&self->drawing->fetches, &self->link))
        return NULL;
    take_out(self);
    if (creel__same_text(self->request.kind, "page"))
        answer_navigation(self, failure, &reply);
    else
        answer_resource(self, failure, &reply);
    return NULL;
}

static creel_deferred *end_fetch(const creel_result *result, void *data)
{
    fetch *self = data;

    if (creel__list_has(&self->drawing->fetches, &self->link)) {
        take_out(self);
        refuse(self->drawing->browser, self->id);
    }
    creel_deferred_unref(self->running);
    creel__scope_unref(self->message);
    return creel_pass();
}

void creel__route_cancel(creel__drawing *drawing)
{
    while (drawing->fetches.first) {
        fetch *self = CREEL__CONTAINER(drawing->fetches.first, fetch, link);

        take_out(self);
        refuse(drawing->browser, self->id);
        creel_cancel(self->running);
    }
}

static void read_body(creel__page_request *request, const creel_value *entries)
{
    creel__buffer body = {0};

    CREEL_EACH(entry, creel_value_members(entries)) {
        creel__span bytes = creel__from_base64(creel__text_at(entry, "/bytes"));

        creel__buffer_add(&body, bytes.data, bytes.len);
    }
    request->body_len = body.len;
    request->body = entries ? creel__buffer_move(&body, creel__scope_arena()) : NULL;
}

/* The fetch runs in the page's scope, so that it counts as that page's work. */
static void start_fetch(creel__drawing *drawing, const creel_value *paused, const char *kind)
{
    fetch *self = creel_alloc(sizeof *self);

    *self =
        (fetch){.drawing = drawing,
                .message = creel__scope_ref(creel__scope_current()),
                .id = creel__text_at(paused, "/requestId"),
                .request = {.url = creel__text_at(paused, "/request/url"),
                            .method = creel__text_at(paused, "/request/method"),
                            .kind = kind,
                            .headers = creel_value_at(paused, "/request/headers")},
                .holds_page = !creel__same_text(kind, "xhr") && !creel__same_text(kind, "media")};
    read_body(&self->request, creel_value_at(paused, "/request/postDataEntries"));
    creel__list_add(&drawing->fetches, &self->link);
    drawing->loading += self->holds_page;

    creel__scope *previous = creel__scope_enter(drawing->scope);
    self->running = creel_spawn(run_fetch, self, NULL);
    creel_deferred_unref(creel_both(creel_deferred_ref(self->running), end_fetch, self, NULL));
    creel__scope_enter(previous);
}

static void route_navigation(creel__drawing *drawing, const creel_value *paused)
{
    const creel__page_order *order = drawing->order;
    const char *id = creel__text_at(paused, "/requestId");
    const char *url = creel__text_at(paused, "/request/url");

    if (!drawing->has_document) {
        drawing->has_document = true;
        fulfil(drawing, id, &order->document, true);
    } else if (++drawing->navigations > order->max_navigations) {
        refuse(drawing->browser, id);
        creel__drawing_fail(drawing, CREEL_BAD_REDIRECT,
                            "more than %d redirect%s in the browser; the last was to %.200s",
                            (int)order->max_navigations, creel__plural(order->max_navigations),
                            url);
    } else if (!order->steps &&
               creel__same_text(creel__text_at(paused, "/request/method"), "GET") &&
               !creel__same_text(creel_url_part(url, CREEL_URL_HOST),
                                 creel_url_part(order->url, CREEL_URL_HOST))) {
        refuse(drawing->browser, id);
        drawing->page.url = creel__arena_strdup(&drawing->scope->arena, url);
        creel__drawing_end(drawing, CREEL__PAGE_LEFT, CREEL_OK, "it went to %s", url);
    } else {
        start_fetch(drawing, paused, "page");
    }
}

/* An event stream never ends, and a service worker would answer for later pages. */
static bool can_be_routed(const creel_value *paused)
{
    return !creel__same_text(creel__text_at(paused, "/resourceType"), "EventSource") &&
           !creel__same_text(creel__text_at(paused, "/request/headers/Accept"),
                             "text/event-stream") &&
           !creel_value_at(paused, "/request/headers/Service-Worker");
}

static void route_to(creel__browser *browser, const creel__tab *tab, const creel_value *paused)
{
    creel__drawing *drawing = tab && tab->drawing ? tab->drawing : NULL;
    const char *kind = kind_of(creel__text_at(paused, "/resourceType"));

    if (drawing && (creel__drawing_failed(drawing) || !drawing->page.url))
        drawing = NULL;
    if (drawing && creel__same_text(kind, "frame") &&
        creel__same_text(creel__text_at(paused, "/frameId"), tab->target))
        route_navigation(drawing, paused);
    else if (drawing && drawing->has_document && can_be_routed(paused) &&
             !blocks(drawing, kind, creel__text_at(paused, "/request/url")))
        start_fetch(drawing, paused, kind);
    else
        refuse(browser, creel__text_at(paused, "/requestId"));
}

void creel__route(creel__browser *browser, const creel_value *paused)
{
    const creel__tab *tab = creel__tab_find(browser, creel__text_at(paused, "/frameId"));

    if (tab) {
        route_to(browser, tab, paused);
        return;
    }

    stray *self = creel_alloc(sizeof *self);
    *self = (stray){
        .scope = creel__scope_ref(creel__scope_current()), .paused = paused, .since = creel__now()};
    creel__list_add(&browser->strays, &self->link);
}

void creel__route_strays(creel__browser *browser)
{
    for (creel__link *link = browser->strays.first, *next; link; link = next) {
        const stray *self = CREEL__CONTAINER(link, stray, link);
        const creel__tab *tab = creel__tab_find(browser, creel__text_at(self->paused, "/frameId"));

        next = link->next;
        if (!tab && browser->process.pid && creel__now() - self->since < STRAY_SECONDS)
            continue;
        creel__list_remove(&browser->strays, link);

        creel__scope *scope = self->scope, *previous = creel__scope_enter(scope);
        route_to(browser, tab, self->paused);
        creel__scope_enter(previous);
        creel__scope_unref(scope);
    }
}

/* headers.c: the headers that every request carries unless it has its own. */
#include "../support/common.h"

#include <strings.h>

#define NAME_CHARACTERS \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~"

typedef struct header {
    char *name, *value;
    bool is_credential;
} header;

typedef struct headers {
    header *list;
    size_t count;
} headers;

static void add_unless_present(headers *state, const char *name, const char *value)
{
    for (size_t i = 0; i < state->count; i++)
        if (strcasecmp(state->list[i].name, name) == 0)
            return;
    state->list = allocated(reallocarray(state->list, state->count + 1, sizeof *state->list));
    state->list[state->count++] = (header){
        .name = allocated(strdup(name)),
        .value = allocated(strdup(value)),
        .is_credential = strcasecmp(name, "Authorization") == 0 || strcasecmp(name, "Cookie") == 0};
}

/* The length of the name, or 0 unless `entry` begins with a name and a colon. */
static size_t name_length(const char *entry)
{
    size_t len = strspn(entry, NAME_CHARACTERS);

    return entry[len] == ':' ? len : 0;
}

static creel_deferred *open_headers(creel_stage *self)
{
    headers *state = creel_stage_data(self);
    const creel_value **entries = creel_value_members(stage_setting(self, "headers"));

    while (*entries) {
        const char *entry = creel_value_text(*entries++);
        size_t len = name_length(entry);

        if (!len)
            return creel_fail("headers: \"%s\" is not of the form \"Name: value\"", entry);
        const char *value = entry + len + 1 + strspn(entry + len + 1, " \t");
        /* The list was split at every comma, also in "Accept-Language: de, en". */
        while (*entries && !name_length(creel_value_text(*entries)))
            value = creel_format("%s, %s", value, creel_value_text(*entries++));
        add_unless_present(state, creel_format("%.*s", (int)len, entry), value);
    }
    add_unless_present(state, "Accept",
                       "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8");
    add_unless_present(state, "Accept-Language", "en");
    return creel_pass();
}

static creel_deferred *close_headers(creel_stage *self)
{
    headers *state = creel_stage_data(self);

    for (size_t i = 0; i < state->count; i++) {
        free(state->list[i].name);
        free(state->list[i].value);
    }
    free(state->list);
    return creel_pass();
}

/* What a rendered page asks for began at that page. */
static bool left_its_origin(const creel_request *req)
{
    const char *page = creel_url_join(NULL, creel_meta_text(req, "creel_rendered_page"));

    return !same_origin(creel_request_url(req),
                        page ? page : creel_request_url(creel_request_original(req)));
}

static creel_deferred *add_headers(creel_stage *self, creel_request *req)
{
    const headers *state = creel_stage_data(self);

    for (size_t i = 0; i < state->count; i++) {
        const header *next = &state->list[i];

        if (*next->value && !creel_request_header(req, next->name) &&
            !(next->is_credential && left_its_origin(req)))
            creel_request_set_header(req, next->name, next->value);
    }
    return creel_pass();
}

CREEL_MIDDLEWARE(.name = "headers", .order = 400,
                 .declares = CREEL__SETTINGS({"headers", CREEL_SETTING_LIST, NULL,
                                              "\"Name: value\" entries to send with every request",
                                              .scope = CREEL__PER_CRAWL, .form = CREEL__HEADER}),
                 .data_size = sizeof(headers), .open = open_headers, .close = close_headers,
                 .request = add_headers);

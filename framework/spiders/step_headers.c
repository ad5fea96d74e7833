/* step_headers.c: where a step's headers go. They pass from a page to the requests that it makes,
 * and since any of them may be a credential, neither a link nor a redirect takes them to another
 * site.
 */
#include "steps.h"

#include <string.h>

static const char *part(const char *url, creel_url_piece which)
{
    const char *text = creel_url_part(url, which);

    return text ? text : "";
}

/* The same origin, or the same one but for a move from http to https. */
static bool is_same_site(const char *from, const char *to)
{
    const char *old = part(from, CREEL_URL_ORIGIN), *new = part(to, CREEL_URL_ORIGIN);

    return strcmp(old, new) == 0 ||
           (strncmp(old, "http:", 5) == 0 && strcmp(creel_format("https%s", old + 4), new) == 0);
}

static bool may_go_anywhere(const char *name)
{
    return creel_regex_test(name, "(?i)^(accept|accept-language|user-agent)$");
}

void creel__step_headers_inherit(const creel__steps *steps, const creel_response *res,
                                 creel_request *req)
{
    if (!steps->header_names || !req)
        return;

    const creel_request *page = creel_request_original(creel_response_request(res));
    bool stays = is_same_site(creel_request_url(page), creel_request_url(req));

    CREEL_EACH(name, steps->header_names) {
        const char *value = creel_request_header(page, name);

        if (value && (stays || may_go_anywhere(name)))
            creel_request_set_header(req, name, value);
    }
}

static creel_deferred *leave_behind(creel_stage *self, creel_request *req)
{
    const creel__steps *steps = creel_stage_data(self);

    if (creel_request_redirects(req) > 0 &&
        !is_same_site(creel_request_url(creel_request_original(req)), creel_request_url(req)))
        CREEL_EACH(name, steps->header_names)
            if (!may_go_anywhere(name))
                creel_request_set_header(req, name, NULL);
    return creel_pass();
}

static void add_names(creel_value *names, const creel__request_step *first)
{
    CREEL__LINKED(step, first)
        CREEL_EACH(header, creel_value_members(creel_value_get(step->request, "headers")))
            /* These describe one request only. */
            if (!creel_regex_test(creel_value_key(header), "(?i)^(content-|referer$)"))
                creel_value_set_bool(names, creel_value_key(header), true);
}

void creel__step_headers_declare(creel__steps *steps)
{
    /* Before the stages that add the crawl's own headers. */
    static const creel_middleware stage = {
        .size = sizeof stage, .name = "step_headers", .order = 290, .request = leave_behind};
    creel_value *names = creel_map_new();

    add_names(names, steps->starts);
    CREEL__LINKED(kind, steps->kinds)
        add_names(names, kind->sitemap ? kind->sitemap : kind->follow);
    if (!creel_value_count(names))
        return;

    const char **next = steps->header_names =
        creel__blueprint_alloc(steps->blueprint, (creel_value_count(names) + 1) * sizeof *next);

    CREEL_EACH(name, creel_value_members(names))
        *next++ = creel__steps_keep(steps, creel_value_key(name));
    creel__blueprint_add_stage(steps->blueprint, CREEL_KIND_MIDDLEWARE, &stage,
                               (creel__stage_options){.built_in = true, .data = steps});
}

/* links.c: the requests that a follow step makes. */
#include "steps.h"

#include <string.h>

/* One pattern that matches where any of them does. "(?|" keeps each one's group numbers, and
 * "\E" ends any quoting. */
static const char *any_pattern(const creel__steps *steps, const char **patterns)
{
    const char *choices = NULL;

    CREEL_EACH(pattern, patterns) {
        creel_regex_test("", pattern);
        choices = choices ? creel_format("%s\\E)|(?:%s", choices, pattern) : pattern;
    }
    if (!choices || !patterns[1])
        return choices;

    const char *joined = creel__steps_keep(steps, creel_format("(?|(?:%s\\E))", choices));

    creel__blueprint_note_patterns(steps->blueprint, joined, patterns);
    return joined;
}

/* The hosts that a list of URLs or of domains names, once each; NULL if there are none. */
static const char *const *hosts_of(const creel__steps *steps, const creel_value *entries)
{
    const char **hosts =
        creel__blueprint_alloc(steps->blueprint, (creel_value_count(entries) + 1) * sizeof *hosts);
    creel_value *seen = creel_map_new();
    size_t count = 0;

    CREEL_EACH(member, creel_value_members(entries)) {
        const char *entry = creel_value_text(member);
        const char *url =
            strstr(entry, "://") ? entry : creel_format("http://%s", entry + strspn(entry, "*."));
        const char *host = creel_url_part(creel_url_join(NULL, url), CREEL_URL_HOST);

        if (host && !creel_value_get(seen, host)) {
            creel_value_set_bool(seen, host, true);
            hosts[count++] = creel__steps_keep(steps, host);
        }
    }
    return count ? hosts : NULL;
}

static bool takes_all_links(const creel__request_step *step)
{
    return !step->each && !step->links && !step->url;
}

void creel__links_prepare(const creel__steps *steps, creel__request_step *step,
                          const creel_crawl *crawl)
{
    creel_value *starts = creel_list_new();

    step->link_options = (creel_link_options){.size = sizeof step->link_options,
                                              .allow = any_pattern(steps, step->allow),
                                              .deny = any_pattern(steps, step->deny),
                                              .same_host = true,
                                              .frames = true,
                                              .check_file_links = true};
    if (!takes_all_links(step))
        return;
    CREEL_EACH(url, creel_start_urls(crawl))
        creel_value_set_text(starts, NULL, url);
    step->link_options.allow_hosts = hosts_of(steps, starts);
    step->link_options.allow_domains = hosts_of(steps, creel_setting(crawl, "allowed_domains"));
}

bool creel__step_wants(const creel__request_step *step, const char *url)
{
    const creel_link_options *options = &step->link_options;

    return (!options->allow || creel__url_is_allowed(url, options->allow)) &&
           (!options->deny || !creel_regex_test(url, options->deny));
}

static const creel_value *carried_by(const creel_response *res, const creel__steps *steps)
{
    return steps->carries ? creel_meta(creel_response_request(res)) : NULL;
}

creel_request *creel__follow_carrying(creel_response *res, const creel__steps *steps,
                                      const char *url, const char *callback)
{
    creel_request *req = creel__request_set_callback(creel_follow(res, url, NULL), callback);

    CREEL_EACH(member, creel_value_members(carried_by(res, steps)))
        if (strncmp(creel_value_key(member), CREEL__OWN_META, sizeof CREEL__OWN_META - 1) != 0)
            creel_meta_set_value(req, creel_value_key(member), member);
    creel__step_headers_inherit(steps, res, req);
    return req;
}

void creel__request_shape(creel_request *req, const creel_value *request)
{
    if (!req || !request)
        return;

    const creel_value *json = creel_value_get(request, "json");
    const creel_value *render_steps = creel_value_get(request, "render_steps");
    const char *method = creel_value_text(creel_value_get(request, "method"));

    if (json)
        creel_request_set_json(req, json);
    CREEL_EACH(field, creel_value_members(creel_value_get(request, "form")))
        creel_form_set(req, creel_value_key(field), creel_value_text(field));
    if (method)
        creel_request_set_method(req, method);
    CREEL_EACH(header, creel_value_members(creel_value_get(request, "headers")))
        creel_request_set_header(req, creel_value_key(header), creel_value_text(header));
    CREEL_EACH(setting, creel_value_members(creel_value_get(request, "settings")))
        creel_request_override(req, creel_value_key(setting), creel_value_text(setting));
    if (render_steps)
        creel_request_override(req, "render_steps", creel_value_json(render_steps));
    creel_request_set_priority(req, (int)creel_value_int(creel_value_get(request, "priority"), 0));
}

/* What the links from one match share. It is worked out for the first that is followed. */
typedef struct origin {
    creel_response *res;
    const creel__request_step *step;
    const creel_match *match;
    const creel_value *request;
    creel_value *carry;
} origin;

static creel_request *follow(origin *from, const char *url)
{
    const creel__request_step *step = from->step;
    creel_request *req = creel__follow_carrying(from->res, step->to->steps, url, step->to->name);

    if (step->request && !from->request)
        from->request = creel__template_value(step->to->steps, step->request, from->match);
    if (step->carry && !from->carry) {
        from->carry = creel_map_new();
        CREEL__LINKED(field, step->carry)
            creel_value_set_value(from->carry, field->name, creel__field_value(field, from->match));
    }
    CREEL_EACH(member, creel_value_members(from->carry))
        creel_meta_set_value(req, creel_value_key(member), member);
    creel__request_shape(req, from->request);
    return req;
}

static void follow_if_wanted(origin *from, const char *url)
{
    if (url && creel__step_wants(from->step, url))
        follow(from, url);
}

static void follow_from(origin *from)
{
    const creel__request_step *step = from->step;
    const creel_match *alone[] = {from->match, NULL};

    if (step->url) {
        follow_if_wanted(
            from, creel_response_resolve(
                      from->res, creel__template_url(step->to->steps, step->url, from->match)));
        return;
    }
    CREEL_EACH(match, step->links ? creel_query(from->match, step->links) : alone)
        CREEL_EACH(url, creel_match_links(match))
            follow_if_wanted(from, url);
}

static void follow_all(origin *from)
{
    const creel__request_step *step = from->step;
    const creel__steps *steps = step->to->steps;

    /* Plain requests for the first callback take the quicker way. */
    if (step->to == steps->kinds && !step->carry && !step->request && !steps->header_names &&
        !creel_value_count(carried_by(from->res, steps))) {
        creel_follow_links(from->res, &step->link_options, NULL);
        return;
    }
    CREEL_EACH(link, creel_links(from->res, &step->link_options)) {
        creel_request *req = follow(from, link->url);

        if (link->may_be_file)
            creel_request_override(req, "html_only", "true");
    }
}

void creel__links_follow(creel_response *res, const creel__request_step *step,
                         const creel_match *page)
{
    if (takes_all_links(step))
        follow_all(&(origin){.res = res, .step = step, .match = page});
    else if (!step->each)
        follow_from(&(origin){.res = res, .step = step, .match = page});
    else
        CREEL_EACH(match, creel_query(page, step->each))
            follow_from(&(origin){.res = res, .step = step, .match = match});
}

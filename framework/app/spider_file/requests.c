/* requests.c: reads the steps that make requests: `start`, `follow`, `sitemap` and `next`. */
#include "app/spider_file/reader.h"

#include "base/nearest.h"
#include "http/headers.h"

#define REQUEST_KEYS "method headers json form priority settings render_steps"

static const creel__template_use without_page = {0};

static const creel__page_kind *read_kind_name(const creel__part *part,
                                              const creel__page_kind *fallback)
{
    creel__nearest nearest = {.typed = creel__part_text(part)};

    if (!nearest.typed)
        return fallback;
    CREEL__LINKED(kind, part->file->steps->kinds) {
        if (strcmp(kind->name, nearest.typed) == 0)
            return kind;
        creel__nearest_offer(&nearest, kind->name);
    }
    creel__part_fail(part, "there is no page named \"%s\"%s", nearest.typed,
                     nearest.best ? creel__nearest_hint(&nearest, creel__scope_arena(), "")
                                  : "; add it under `pages`");
    return fallback;
}

static void read_method(const creel__part *part, creel_value *request)
{
    const char *method = creel__part_text(part);

    if (method && !creel__is_token(method))
        creel__part_fail(part, "\"%s\" is not an HTTP method such as POST", method);
    if (method)
        creel_value_set_text(request, "method", creel__template_quote(method));
}

static void add_if_given(creel_value *request, const char *key, const creel_value *value)
{
    if (value)
        creel_value_set_value(request, key, value);
}

/* NULL for a plain GET. */
static const creel_value *read_request(const creel__part *map, creel__template_use use)
{
    const creel__part *headers = creel__part_get(map, "headers"),
                      *json = creel__part_get(map, "json");
    const creel__part *priority = creel__part_get(map, "priority");
    creel_value *request = creel_map_new();

    creel__part_exclude(map, "json", "form");
    read_method(creel__part_get(map, "method"), request);
    CREEL__LINKED(header, creel__part_members(headers))
        if (!creel__is_token(header->key))
            creel__part_fail(header, "a header's name cannot hold spaces or punctuation but \"-\"");
    add_if_given(request, "headers", creel__part_templates(headers, use));
    add_if_given(request, "form", creel__part_templates(creel__part_get(map, "form"), use));
    if (creel__part_is(json, CREEL__YAML_TEXT))
        creel__part_fail(json, "write the body as a map or a list, without quotes around it");
    if (json)
        creel__part_add_json(request, "json", json, &use);
    if (priority)
        creel_value_set_int(request, "priority", creel__part_int(priority, 0));
    add_if_given(request, "settings",
                 creel__read_settings(creel__part_get(map, "settings"), use, true));
    add_if_given(request, "render_steps",
                 creel__read_browser_steps(creel__part_get(map, "render_steps"), use));
    return creel_value_count(request) ? request : NULL;
}

void creel__read_starts(const creel__part *list)
{
    if (!list)
        return;

    creel__request_step **end = &list->file->steps->starts;

    CREEL__LINKED(member, creel__part_list(list)) {
        creel__spider_file *file = member->file;
        creel__request_step *step = *end = creel_alloc(sizeof *step);
        const creel__part *url = member;

        if (creel__part_is(member, CREEL__YAML_MAP)) {
            creel__part_allow_keys(member, "url to " REQUEST_KEYS);
            /* Only the first can be for the URLs that a command gives. */
            url = file->starts.count ? creel__part_need(member, "url", "https://example.com/")
                                     : creel__part_get(member, "url");
        }
        step->url = creel__part_template(url, without_page);
        if (step->url)
            creel__part_check(url, creel__ranges_check(step->url));
        step->to = read_kind_name(creel__part_get(member, "to"), file->steps->kinds);
        step->request = read_request(member, without_page);
        *CREEL__APPEND(creel__scope_arena(), file->starts) = (creel__written_start){url, step};
        end = &step->next;
    }
}

static void read_patterns(const creel__part *map, creel__request_step *step)
{
    step->allow = creel__part_texts(creel__part_get(map, "allow"), creel__part_regex);
    step->deny = creel__part_texts(creel__part_get(map, "deny"), creel__part_regex);
}

static void read_follow_step(const creel__part *map, creel__request_step *step)
{
    if (creel__part_is(map, CREEL__YAML_TEXT)) {
        step->links = creel__part_query(map, NULL);
        return;
    }
    creel__part_allow_keys(map, "links url allow deny each to carry " REQUEST_KEYS);
    creel__part_exclude(map, "links", "url");
    step->each = creel__part_query(creel__part_get(map, "each"), NULL);
    step->links = creel__part_query(creel__part_get(map, "links"), step->each);

    creel__template_use use = {.has_page = true, .each = step->each};

    step->url = creel__part_template(creel__part_get(map, "url"), use);
    step->to = read_kind_name(creel__part_get(map, "to"), step->to);
    step->carry = creel__read_fields(creel__part_get(map, "carry"), step->each, false);
    step->request = read_request(map, use);
    read_patterns(map, step);
}

creel__request_step *creel__read_follow_steps(const creel__part *list, const creel__page_kind *kind)
{
    creel__request_step *first = NULL, **end = &first;

    CREEL__LINKED(member, creel__part_list(list)) {
        *end = creel_alloc(sizeof **end);
        (*end)->to = kind;
        read_follow_step(member, *end);
        end = &(*end)->next;
    }
    return first;
}

creel__request_step *creel__read_sitemap_steps(const creel__part *list)
{
    creel__request_step *first = NULL, **end = &first;

    CREEL__LINKED(member, creel__part_list(list)) {
        creel__request_step *step = *end = creel_alloc(sizeof *step);

        if (creel__part_is(member, CREEL__YAML_TEXT))
            creel__part_fail(member, "the sitemap's address goes under `start`; here, write "
                                     "`to: PAGE` for the pages that it lists");
        creel__part_allow_keys(member, "allow deny to " REQUEST_KEYS);

        const creel__part *to = creel__part_need(member, "to", "product");

        step->to = read_kind_name(to, NULL);
        if (step->to && step->to->sitemap_callback)
            creel__part_fail(
                to, "that page reads sitemaps itself; name one that has `items` or `follow`");
        step->request = read_request(member, without_page);
        read_patterns(member, step);
        end = &step->next;
    }
    if (!first)
        creel__part_fail(list, "add `to: PAGE` for the pages that the sitemaps list");
    return first;
}

static bool can_tell_the_end(const creel__page_kind *kind)
{
    CREEL__LINKED(step, kind->items)
        if (step->each)
            return true;
    CREEL__LINKED(step, kind->follow)
        if (step->each || step->links)
            return true;
    return false;
}

static void read_place(const creel__part *map, creel__paging *paging)
{
    static const char *const keys[] = {
        [CREEL__IN_URL] = "parameter", [CREEL__IN_JSON] = "json", [CREEL__IN_FORM] = "form"};

    for (creel__place place = 0; place < CREEL__COUNT(keys); place++) {
        const creel__part *part = creel__part_get(map, keys[place]);

        if (!part)
            continue;
        if (paging->name)
            creel__part_exclude(map, keys[paging->place], keys[place]);
        paging->place = place;
        paging->name = creel__part_text(part);
        if (place == CREEL__IN_JSON && paging->name && *paging->name != '/')
            creel__part_fail(part,
                             "expected a JSON Pointer into the request's body, such as /page");
    }
    if (!paging->name || !*paging->name)
        creel__part_fail(map, "say where the number or cursor goes, with `parameter: page`, "
                              "`json: /page` or `form: page`");
}

creel__paging *creel__read_paging(const creel__part *map, const creel__page_kind *kind)
{
    if (!map)
        return NULL;

    creel__paging *paging = creel_alloc(sizeof *paging);

    if (creel__part_is(map, CREEL__YAML_TEXT))
        creel__part_fail(map, "a link to the next page goes under `follow`; `next` is for an API "
                              "that is paged by a parameter");
    creel__part_allow_keys(map, "parameter json form cursor first step while");
    creel__part_exclude(map, "cursor", "first");
    creel__part_exclude(map, "cursor", "step");
    read_place(map, paging);
    paging->cursor = creel__part_query(creel__part_get(map, "cursor"), NULL);
    paging->condition = creel__part_query(creel__part_get(map, "while"), NULL);
    paging->step = creel__part_int(creel__part_get(map, "step"), 1);
    /* Pages count from 1, and offsets from 0. */
    paging->first = creel__part_int(creel__part_get(map, "first"), paging->step == 1);
    if (paging->step < 1)
        creel__part_fail(creel__part_get(map, "step"), "the step must be 1 or more");
    if (!paging->cursor && !paging->condition && !can_tell_the_end(kind))
        creel__part_fail(map,
                         "nothing tells when the pages end; add `while`, or `each` to the items");
    return paging;
}

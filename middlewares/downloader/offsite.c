/* offsite.c: keeps a crawl on its sites, when a link is scheduled and at each redirect.
 *
 * A start request may redirect anywhere, and a page may always link to its own host. So a crawl of
 * example.com goes on at www.example.com, and there is nothing to remember across a restart. */
#include "../support/common.h"

typedef struct names {
    char **list; /* sorted */
    size_t count;
} names;

typedef struct offsite {
    names domains; /* these include their subdomains */
    names start_hosts;
} offsite;

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static void add_name(names *set, const char *name)
{
    if ((set->count & (set->count - 1)) == 0)
        set->list = allocated(reallocarray(set->list, set->count * 2 + 1, sizeof *set->list));
    set->list[set->count++] = allocated(strdup(name));
}

static void sort_names(names *set)
{
    if (set->count)
        qsort(set->list, set->count, sizeof *set->list, compare_names);
}

static bool has_name(const names *set, const char *name)
{
    return set->count && bsearch(&name, set->list, set->count, sizeof *set->list, compare_names);
}

static void free_names(names *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->list[i]);
    free(set->list);
}

/* People also write a domain as "*.example.com", "Example.com:8080" or a whole URL. */
static const char *host_of(const char *entry)
{
    const char *url =
        strstr(entry, "://") ? entry : creel_format("http://%s", entry + strspn(entry, "*."));

    return creel_url_part(creel_url_join(NULL, url), CREEL_URL_HOST);
}

static creel_deferred *open_offsite(creel_stage *self)
{
    offsite *state = creel_stage_data(self);
    bool stay_on_host = stage_flag(self, "stay_on_host");

    CREEL_EACH(entry, creel_value_members(stage_setting(self, "allowed_domains"))) {
        const char *domain = host_of(creel_value_text(entry));

        if (!domain)
            return creel_fail("allowed_domains: \"%s\" is not a domain", creel_value_text(entry));
        add_name(&state->domains, domain);
    }
    CREEL_EACH(url, stay_on_host ? creel_start_urls(creel_stage_crawl(self)) : NULL) {
        const char *host = host_of(url);

        if (host)
            add_name(&state->start_hosts, host);
    }
    sort_names(&state->domains);
    sort_names(&state->start_hosts);
    return enabled_if(self, stay_on_host || state->domains.count > 0);
}

static creel_deferred *close_offsite(creel_stage *self)
{
    offsite *state = creel_stage_data(self);

    free_names(&state->domains);
    free_names(&state->start_hosts);
    return creel_pass();
}

static bool is_listed(const offsite *state, const char *host)
{
    if (has_name(&state->start_hosts, host))
        return true;
    while (!has_name(&state->domains, host)) {
        host = strchr(host, '.');
        if (!host++)
            return false;
    }
    return true;
}

static const char *without_www(const char *host)
{
    return strncmp(host, "www.", 4) == 0 ? host + 4 : host;
}

static creel_deferred *check_redirect(creel_stage *self, creel_request *req)
{
    if (creel_request_redirects(req) == 0 || creel_request_depth(req) == 0 ||
        creel_request_is_inner(req))
        return creel_pass();

    const char *host = creel_request_host(req);
    const char *asked = creel_request_host(creel_request_original(req));
    if (is_listed(creel_stage_data(self), host) ||
        strcmp(without_www(host), without_www(asked)) == 0 || request_flag(req, "allow_offsite"))
        return creel_pass();
    return creel_drop("offsite");
}

CREEL_MIDDLEWARE(.name = "offsite", .order = 50,
                 .declares = CREEL_SETTINGS(
                     {"allowed_domains", CREEL_SETTING_LIST, NULL,
                      "Domains whose links are followed, with their subdomains; none for all"},
                     {"stay_on_host", CREEL_SETTING_BOOL, "false",
                      "Follow links only to the start URLs' hosts and allowed_domains"},
                     {"allow_offsite", CREEL_SETTING_BOOL, "false",
                      "As a request's override, exempts it from both of those"}),
                 .data_size = sizeof(offsite), .open = open_offsite, .close = close_offsite,
                 .request = check_redirect);

/* The half that sees links borrows the lists of the half above, and is switched off with it. */

static creel_deferred *open_offsite_links(creel_stage *self)
{
    const offsite **state = creel_stage_data(self);
    const creel_stage *owner = creel_crawl_stage(creel_stage_crawl(self), "offsite");

    *state = owner ? creel_stage_data(owner) : NULL;
    return enabled_if(self, owner && (stage_flag(self, "stay_on_host") ||
                                      creel_value_count(stage_setting(self, "allowed_domains"))));
}

static creel_deferred *check_link(creel_stage *self, const creel_response *from, creel_request *req)
{
    const offsite *const *state = creel_stage_data(self);
    const char *host = creel_request_host(req);

    if (is_listed(*state, host))
        return creel_pass();

    /* A page that was itself let through as an exception does not open up its host. */
    const creel_request *page = creel_response_request(from);
    if (strcmp(host, creel_request_host(page)) == 0 && !request_flag(page, "allow_offsite"))
        return creel_pass();
    return request_flag(req, "allow_offsite") ? creel_pass() : creel_drop("offsite");
}

CREEL_SPIDER_MIDDLEWARE(.name = "offsite_links", .order = 940, .data_size = sizeof(offsite *),
                        .open = open_offsite_links, .request = check_link,
                        .skips_duplicates = true);

/* offsite.c: holds the list of a crawl's sites, and drops a redirect that leaves them.
 *
 * A start request may redirect anywhere, and offsite_links lets a page link to its own host. So a
 * crawl of example.com goes on at www.example.com, with nothing to remember across a restart. */
#include "../support/common.h"
#include "../support/sites.h"

/* People also write a domain as "*.example.com", "Example.com:8080" or a whole URL. */
static const char *host_of(const char *entry)
{
    const char *url =
        strstr(entry, "://") ? entry : creel_format("http://%s", entry + strspn(entry, "*."));

    return creel_url_part(creel_url_join(NULL, url), CREEL_URL_HOST);
}

static bool are_domains(const creel_value *list)
{
    CREEL_EACH(entry, creel_value_members(list)) {
        const char *domain = host_of(creel_value_text(entry));

        if (!domain || strpbrk(domain, "\"';"))
            return false;
    }
    return true;
}

static const creel__setting_check domain_list = {are_domains, "domains, such as example.com"};

static creel_deferred *open_offsite(creel_stage *self)
{
    creel__sites *state = creel_stage_data(self);
    bool stay_on_host = stage_flag(self, "stay_on_host");

    CREEL_EACH(entry, creel_value_members(stage_setting(self, "allowed_domains")))
        creel__text_list_add(&state->domains, host_of(creel_value_text(entry)));
    CREEL_EACH(url, stay_on_host ? creel_start_urls(creel_stage_crawl(self)) : NULL) {
        const char *host = host_of(url);

        if (host)
            creel__text_list_add(&state->start_hosts, host);
    }
    creel__sites_sort(state);
    return enabled_if(self, stay_on_host || state->domains.count > 0);
}

static creel_deferred *close_offsite(creel_stage *self)
{
    creel__sites *state = creel_stage_data(self);

    creel__text_list_clear(&state->domains);
    creel__text_list_clear(&state->start_hosts);
    return creel_pass();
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
    if (creel__sites_include(creel_stage_data(self), host) ||
        strcmp(without_www(host), without_www(asked)) == 0 || request_flag(req, "allow_offsite"))
        return creel_pass();
    return creel_drop("offsite");
}

CREEL_MIDDLEWARE(.name = "offsite", .order = 50,
                 .declares = CREEL__SETTINGS(
                     {"allowed_domains", CREEL_SETTING_LIST, NULL,
                      "Follow links only to these domains and their subdomains; if unset, to any",
                      .scope = CREEL__PER_CRAWL, .check = &domain_list},
                     {"stay_on_host", CREEL_SETTING_BOOL, "false",
                      "Follow links only to the start URLs' hosts and allowed_domains",
                      .scope = CREEL__PER_CRAWL},
                     {"allow_offsite", CREEL_SETTING_BOOL, "false",
                      "Set on one request, lets it ignore allowed_domains and stay_on_host",
                      .scope = CREEL__PER_REQUEST}),
                 .data_size = sizeof(creel__sites), .open = open_offsite, .close = close_offsite,
                 .request = check_redirect);

/* sites.c: which hosts have answered in this pass, and with which page.
 *
 * Only the sites that were used last are in memory. Each is written to the ledger once, and is read
 * back only after a failure. */
#include "engine/hosts/private.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>

#define ANSWERED_SPACE "pass/answered"
#define WITNESS_SPACE "pass/witnesses"

enum {
    KEY_SIZE = 320 /* DNS allows a name 253 bytes */
};

static size_t write_key(char key[KEY_SIZE], const creel_request *req)
{
    creel__span host = creel__url_host(&req->url);

    return (size_t)snprintf(key, KEY_SIZE, "%.*s:%u", (int)(host.len < 300 ? host.len : 300),
                            host.data, req->url.port);
}

static bool is_site_of(const creel__site *site, const creel_request *req)
{
    creel__span host = creel__url_host(&req->url);

    return site && site->port == req->url.port && strncmp(site->key, host.data, host.len) == 0 &&
           site->key[host.len] == ':';
}

creel__site *creel__site_find(const creel__hosts *hosts, const creel_request *req)
{
    char key[KEY_SIZE];

    if (is_site_of(hosts->outages.recent, req))
        return hosts->outages.recent;
    return creel__table_get(&hosts->outages.sites, key, write_key(key, req));
}

creel__site *creel__witness_site(const creel__hosts *hosts, const creel__witness *witness)
{
    return creel__table_get(&hosts->outages.sites, witness->key, strlen(witness->key));
}

creel__site *creel__site_of(creel__hosts *hosts, const creel_request *req)
{
    creel__outages *outages = &hosts->outages;
    char key[KEY_SIZE];

    if (is_site_of(outages->recent, req))
        return outages->recent;

    creel__table_entry *slot = creel__table_put(&outages->sites, key, write_key(key, req));
    creel__site *site = slot->value;

    if (!site) {
        slot->value = site = creel__malloc(sizeof *site);
        *site = (creel__site){.key = slot->key, .port = req->url.port, .hosts = hosts};
    }
    creel__list_remove(&outages->sites_by_use, &site->link);
    creel__list_add(&outages->sites_by_use, &site->link);
    return outages->recent = site;
}

void creel__site_forget(creel__site *site)
{
    creel__outages *outages = &site->hosts->outages;

    outages->recent = NULL;
    creel__list_remove(&outages->sites_by_use, &site->link);
    creel__table_remove(&outages->sites, site->key, strlen(site->key));
    free(site->page);
    free(site);
}

static void set_page(creel__site *site, creel__span path)
{
    if (path.len >= site->page_size)
        site->page = creel__realloc(site->page, site->page_size = path.len + 32);
    memcpy(site->page, path.data, path.len);
    site->page[path.len] = '\0';
}

creel__witnesses *creel__witnesses_for(creel__hosts *hosts, const char *proxy)
{
    return *proxy ? &hosts->outages.proxied : &hosts->outages.direct;
}

bool creel__has_other_witness(const creel__download *download)
{
    const creel__witnesses *all = creel__witnesses_for(download->hosts, download->facts.proxy);
    char key[KEY_SIZE];

    write_key(key, download->request);
    return all->count > 1 || (all->count == 1 && strcmp(all->list[0].key, key) != 0);
}

static void clear_witness(const creel__witness *witness)
{
    free(witness->origin);
    free(witness->host);
    free(witness->key);
}

/* Returns it if it has taken an empty place. */
static const creel__witness *add_witness(creel__witnesses *all, const creel_request *req,
                                         bool is_public)
{
    const creel__url *url = &req->url;
    creel__span host = creel__url_host(url);
    bool has_room = all->count < CREEL__WITNESSES;
    char key[KEY_SIZE];

    write_key(key, req);
    for (size_t i = 0; i < all->count; i++) {
        if (strcmp(all->list[i].key, key) == 0)
            return NULL;
    }

    creel__witness *witness =
        &all->list[has_room ? all->count++
                            : CREEL__LASTING_WITNESSES +
                                  all->added++ % (CREEL__WITNESSES - CREEL__LASTING_WITNESSES)];
    clear_witness(witness);
    *witness = (creel__witness){
        .origin = creel__asprintf("%s://%.*s", url->secure ? "https" : "http",
                                  (int)(url->path_start - url->host_start), host.data),
        .host = creel__asprintf("%.*s", (int)host.len, host.data),
        .key = creel__strdup(key),
        .is_public = is_public};
    return has_room ? witness : NULL;
}

static void store_witness(const creel__download *download, const creel__witness *witness)
{
    creel_value *saved = creel__container_new(download->request->arena, CREEL_MAP);

    creel_value_set_bool(saved, "proxied", *download->facts.proxy != '\0');
    creel_value_set_bool(saved, "public", witness->is_public);
    creel__ledger_put(download->hosts->outages.ledger, WITNESS_SPACE, witness->origin, saved);
}

static creel_deferred *load_witnesses(const creel_result *result, void *data)
{
    creel__outages *outages = data;

    CREEL_EACH(saved, creel_value_members(creel_result_value(result))) {
        creel_request req = {0};
        bool proxied = creel_value_bool(creel_value_get(saved, "proxied"), true);

        if (creel__url_split(creel_format("%s/", saved->key), &req.url))
            add_witness(proxied ? &outages->proxied : &outages->direct, &req,
                        creel_value_bool(creel_value_get(saved, "public"), true));
    }
    return creel_pass();
}

creel_deferred *creel__sites_open(creel__hosts *hosts)
{
    return creel_then(creel__ledger_read(hosts->outages.ledger, WITNESS_SPACE, NULL),
                      load_witnesses, &hosts->outages, NULL);
}

void creel__witnesses_clear(creel__hosts *hosts)
{
    for (size_t i = 0; i < CREEL__WITNESSES; i++) {
        clear_witness(&hosts->outages.direct.list[i]);
        clear_witness(&hosts->outages.proxied.list[i]);
    }
}

creel__site *creel__site_answered(const creel__download *download, const creel__transfer_end *end)
{
    creel__hosts *hosts = download->hosts;
    const creel_request *req = download->request;
    creel__site *site = creel__site_of(hosts, req);
    creel__span path = {req->url.text + req->url.path_start,
                        req->url.fragment_start - req->url.path_start};
    int status = creel_response_status(end->response);

    if (!site->answered_at) {
        const creel__witness *witness =
            add_witness(creel__witnesses_for(hosts, download->facts.proxy), req,
                        end->public_server || req->from_public);

        if (witness)
            store_witness(download, witness);
    }
    site->known = true;
    site->answered_at = creel__now();
    if (download->stand_in)
        return site;
    /* An inner fetch may be a login, which a probe should not repeat. An error page may be served
     * even while the site's own program is down. */
    if (!req->inner && !req->body.data && strcmp(req->method, "GET") == 0 && status &&
        (status < 300 || (status < 400 && !site->page)))
        set_page(site, path);
    if (!site->stored && strcmp(path.data, "/robots.txt") != 0) {
        site->stored = true;
        creel__ledger_put(hosts->outages.ledger, ANSWERED_SPACE, site->key,
                          &(creel_value){.type = CREEL_TEXT,
                                         .bytes = creel__span_of(site->page ? site->page : "")});
    }
    return site;
}

static creel_deferred *note_recalled(const creel_result *result, void *data)
{
    creel__site *site = data;
    const char *page = creel_value_text(creel_result_value(result));

    site->recalling = false;
    site->recalled = true;
    site->known |= page != NULL;
    site->stored |= page != NULL;
    if (page && *page == '/' && !site->page)
        set_page(site, creel__span_of(page));
    creel__release_all(&site->awaiting_recall, CREEL__REJUDGE);
    return creel_pass();
}

bool creel__site_recall(creel__site *site, creel__download *download)
{
    if (site->recalled || site->page)
        return true;
    creel__hold(download, &site->awaiting_recall, CREEL__WAITS_FOR_CHECK, NULL, NULL);
    if (!site->recalling) {
        site->recalling = true;
        creel_deferred_unref(
            creel_both(creel__ledger_read(site->hosts->outages.ledger, ANSWERED_SPACE, site->key),
                       note_recalled, site, NULL));
    }
    return false;
}

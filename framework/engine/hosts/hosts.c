/* hosts.c: the module's life. */
#include "engine/hosts/private.h"

#include "base/clock.h"

#include <stdlib.h>

enum {
    MOST_SITES = 4096,
    /* Each lets more pages start, and they hold memory. */
    MOST_OUTAGES = 2000
};

/* In seconds. It outlasts a restart, and most long lists hold a site that is broken for good. */
static const double default_brief_limit = 90;

creel__hosts *creel__hosts_new(const creel__hosts_options *options, creel__arena *arena,
                               const char **error)
{
    const creel__control *control = options->control;
    creel__hosts *hosts = creel__calloc(sizeof *hosts);
    char *refusal = NULL;

    hosts->options = *options;
    hosts->budget.limit = options->body_budget;
    hosts->concurrency = (size_t)creel_value_int(creel__control_setting(control, "concurrency"), 0);
    hosts->random = (uint64_t)(creel__now() * 1e9);
    if (!(*error = creel__host_table_configure(hosts, arena))) {
        hosts->downloader =
            creel__downloader_new(control->base, control->settings, &hosts->budget, &refusal);
        *error = creel__arena_strdup(arena, refusal);
        free(refusal);
    }
    if (*error) {
        free(hosts);
        return NULL;
    }
    hosts->outages.limit = creel_value_real(creel__control_setting(control, "outage_limit"), 0);
    hosts->outages.brief_limit =
        creel__settings_find(control->settings, "outage_limit")->origin == CREEL__FROM_DEFAULT
            ? fmin(default_brief_limit, hosts->outages.limit)
            : hosts->outages.limit;
    hosts->outages.proxy = creel__proxy_of(&(creel_request){.settings = control->settings});
    creel__uplinks_new(hosts);
    return hosts;
}

creel_deferred *creel__hosts_open(creel__hosts *hosts, creel__ledger *ledger)
{
    hosts->outages.ledger = ledger;
    return creel__sites_open(hosts);
}

void creel__hosts_free(creel__hosts *hosts)
{
    if (!hosts)
        return;
    creel__uplinks_clear(hosts);
    creel__routes_trim(hosts, 0);
    creel__table_clear(&hosts->outages.sites, NULL);
    creel__witnesses_clear(hosts);
    creel__host_table_clear(hosts);
    creel__downloader_free(hosts->downloader);
    free(hosts);
}

void creel__hosts_pump(creel__hosts *hosts)
{
    creel__downloads_pump(hosts);
    creel__routes_trim(hosts, MOST_SITES);
    creel__uplinks_trim(hosts);
    creel__slots_pump(hosts);
    creel__idle_trim(hosts);
    creel__downloader_review_budget(hosts->downloader);
}

void creel__hosts_shed(creel__hosts *hosts)
{
    creel__idle_shed(hosts);
    creel__downloader_shed(hosts->downloader);
}

size_t creel__hosts_active(const creel__hosts *hosts)
{
    return hosts->active;
}

size_t creel__hosts_outages(const creel__hosts *hosts)
{
    return hosts->outages.held_fetches < MOST_OUTAGES ? hosts->outages.held_fetches : MOST_OUTAGES;
}

double creel__hosts_paused_until(const creel__hosts *hosts, const char *name)
{
    const creel__host *host = creel__table_get(&hosts->table, name, strlen(name));

    return host ? host->pace.paused_until : 0;
}

bool creel__hosts_cut_off(const creel__hosts *hosts)
{
    return hosts->outages.stopped >= hosts->concurrency;
}

bool creel__hosts_behind(const creel__hosts *hosts)
{
    return creel__downloader_is_behind(hosts->downloader);
}

bool creel__hosts_lacked_descriptors(const creel__hosts *hosts)
{
    return creel__downloader_lacked_descriptors(hosts->downloader);
}

size_t creel__hosts_waiting_fetches(const creel__hosts *hosts)
{
    return hosts->budget.waiting_fetches;
}

void creel__hosts_hold(creel__hosts *hosts, size_t before, size_t after)
{
    hosts->budget.held += after - before;
}

bool creel__hosts_can_hold_more(const creel__hosts *hosts)
{
    return hosts->budget.held < hosts->budget.limit;
}

bool creel__hosts_over_budget(const creel__hosts *hosts)
{
    return hosts->budget.downloading + hosts->budget.held > hosts->budget.limit;
}

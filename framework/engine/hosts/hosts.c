/* hosts.c: the module's life, and a download's way from outages to slots and back. */
#include "engine/hosts/private.h"

#include "base/clock.h"

#include <stdlib.h>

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
    if (!*error)
        return hosts;
    free(hosts);
    return NULL;
}

void creel__hosts_free(creel__hosts *hosts)
{
    if (!hosts)
        return;
    creel__outages_clear(hosts);
    creel__host_table_clear(hosts);
    creel__downloader_free(hosts->downloader);
    free(hosts);
}

void creel__hosts_pump(creel__hosts *hosts)
{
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
    return hosts->outages.count;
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

static void after_transfer(creel__download *download, const creel__transfer_end *end)
{
    download->events->transferred(download->data, end->response, end->code, end->public_server);
    if (!creel__outage_absorbs(download, end))
        download->events->ended(download->data, CREEL__DOWNLOADED, end->response, end->code,
                                end->message);
}

creel__download *creel__download_new(creel__hosts *hosts, creel__arena *arena,
                                     const creel__download_events *events, void *data)
{
    creel__download *download = creel__arena_alloc(arena, sizeof *download);

    *download = (creel__download){hosts, events, data, .transferred = after_transfer};
    return download;
}

void creel__download_start(creel__download *download, const creel_request *req)
{
    download->request = req;
    download->host = creel__host_named(download->hosts, creel_request_host(req));
    creel__outage_request(download);
}

bool creel__download_cancel(creel__download *download)
{
    if (!download->transfer && !download->waiting_in)
        return false;
    creel__slots_cancel(download);
    creel__outage_end_probe(download);
    return true;
}

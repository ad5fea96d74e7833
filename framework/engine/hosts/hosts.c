/* hosts.c: slots. A request takes one after its request hooks, and gives it back when its transfer
 * ends. Hosts with requests waiting take turns at the crawl's own limit. */
#include "engine/crawl/crawl.h"

#include "async/timer.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

static const char *read_rules(creel_crawl *crawl, const char *name, const char *replaces,
                              creel__host_rules *rules)
{
    CREEL_EACH(member, creel_value_members(creel_setting(crawl, name))) {
        const char *entry = creel_value_text(member), *equals = strchr(entry, '=');
        const char *error = "it is not DOMAIN=VALUE";
        const creel_value *value = equals
                                       ? creel__settings_parse(crawl->setup.settings, &crawl->arena,
                                                               replaces, equals + 1, &error)
                                       : NULL;

        if (!value)
            return creel__arena_printf(&crawl->arena, "%s: \"%s\": %s", name, entry, error);
        *CREEL__APPEND(&crawl->arena, *rules) =
            (creel__host_rule){{entry, (size_t)(equals - entry)}, value};
    }
    return NULL;
}

const char *creel__hosts_configure(creel_crawl *crawl)
{
    const char *error = read_rules(crawl, "host_delay", "delay", &crawl->hosts.delays);

    crawl->hosts.random = (uint64_t)(creel__now() * 1e9);
    return error ? error
                 : read_rules(crawl, "host_concurrency", "concurrency_per_host",
                              &crawl->hosts.concurrencies);
}

/* The value of the longest domain that holds the host, or NULL. */
static const creel_value *rule_for(const creel__host_rules *rules, const char *name)
{
    const creel__host_rule *best = NULL;

    for (size_t i = 0; i < rules->count; i++) {
        const creel__host_rule *rule = &rules->list[i];

        if (creel__host_in_domain(creel__span_of(name), rule->domain) &&
            (!best || rule->domain.len > best->domain.len))
            best = rule;
    }
    return best ? best->value : NULL;
}

creel__host *creel__host_named(creel_crawl *crawl, const char *name)
{
    creel__hosts *hosts = &crawl->hosts;

    if (hosts->recent && strcmp(hosts->recent->name, name) == 0)
        return hosts->recent;

    creel__table_entry *slot = creel__table_put(&hosts->table, name, strlen(name));
    if (!slot->value) {
        int64_t most =
            creel_value_int(rule_for(&hosts->concurrencies, name), (int64_t)crawl->limits.per_host);
        uint32_t concurrency = most < 1 ? 1 : most > INT32_MAX ? INT32_MAX : (uint32_t)most;
        creel__host *host = creel__malloc(sizeof *host);

        *host = (creel__host){
            .name = slot->key,
            .crawl = crawl,
            .set_delay = creel_value_real(rule_for(&hosts->delays, name), crawl->limits.delay),
            .set_concurrency = concurrency,
            .concurrency = concurrency,
            .last_start = -INFINITY};
        slot->value = host;
    }
    return hosts->recent = slot->value;
}

static void review(creel__host *host)
{
    if (host->waiting.first)
        creel__list_add(&host->crawl->hosts.turns, &host->turn);
    creel__crawl_wake(host->crawl);
}

void creel__host_review(creel__host *host)
{
    review(host);
}

static void on_host_timer(evutil_socket_t fd, short what, void *host)
{
    review(host);
}

/* If only time stands in the way, this sets the host's timer. */
static bool has_slot(creel__host *host)
{
    /* libcurl spends a thread on each lookup, even of the same name, so the first goes alone. */
    if (host->active >= (host->resolved ? host->concurrency : 1))
        return false;

    creel__frontier *frontier = host->crawl->frontier;
    double wait = 0;

    if (host->drawn_delay || host->least_delay || host->paused_until)
        wait = fmax(host->paused_until,
                    host->last_start + fmax(host->drawn_delay, host->least_delay)) -
               creel__now();
    if (wait <= 0 && frontier->ops->admit)
        wait = frontier->ops->admit(frontier, host);
    if (wait <= 0)
        return true;
    if (!host->timer)
        host->timer = evtimer_new(host->crawl->base, on_host_timer, host);
    creel__timer_set(host->timer, wait);
    return false;
}

static void on_resolved(void *data)
{
    creel__host *host = ((creel__attempt *)data)->host;

    if (!host->resolved) {
        host->resolved = true;
        review(host);
    }
}

static void release_slot(creel__attempt *attempt)
{
    attempt->transfer = NULL;
    attempt->host->active--;
    attempt->host->crawl->hosts.active--;
    review(attempt->host);
}

static void count_download(creel__job *job, const creel__transfer_end *end)
{
    creel__job_count(job, "downloads", 1);
    if (!end->response) {
        creel__job_count_by(job, "downloads/failed/", creel_code_name(end->code));
        return;
    }

    int status = end->response->status;
    char digits[] = {'0' + status / 100 % 10, '0' + status / 10 % 10, '0' + status % 10, '\0'};

    creel__job_count(job, "downloads/bytes", (int64_t)end->response->wire_bytes);
    creel__job_count_by(job, "downloads/status/", digits);
}

static void on_ended(void *data, const creel__transfer_end *end)
{
    creel__attempt *attempt = data;
    creel__job *job = creel__job_of(attempt);

    release_slot(attempt);
    count_download(job, end);
    job->from_public |= end->public_server;
    if (!creel__outage_absorbs(attempt, end))
        creel__attempt_downloaded(attempt, end->response, end->code, end->message);
}

static double draw_delay(creel__host *host)
{
    uint64_t *random = &host->crawl->hosts.random;

    *random = *random * 6364136223846793005u + 1442695040888963407u;
    return host->set_delay *
           (1 + host->crawl->limits.delay_spread * ((double)(*random >> 11) / 0x1p52 - 1));
}

static void send_request(creel__job *job)
{
    static const creel__transfer_events events = {on_resolved, on_ended};
    creel__attempt *attempt = &job->attempt;
    creel__host *host = attempt->host;

    host->active++;
    host->last_start = creel__now();
    host->drawn_delay = draw_delay(host);
    job->crawl->hosts.active++;
    attempt->transfer = creel__transfer_start(
        job->crawl->downloader, attempt->stand_in ? attempt->stand_in : attempt->request, &events,
        attempt);
    if (!attempt->stand_in)
        CREEL__SIGNAL(job->crawl, CREEL_REQUEST_SENT, .request = attempt->request);
}

void creel__hosts_request(creel__attempt *attempt)
{
    creel__job *job = creel__job_of(attempt);
    creel_crawl *crawl = job->crawl;
    creel__host *host = creel__host_named(crawl, creel_request_host(attempt->request));

    attempt->host = host;
    if (!attempt->probing && creel__outage_holds(attempt))
        return;
    if (!host->waiting.first && !crawl->hosts.turns.first &&
        crawl->hosts.active < crawl->limits.concurrency && has_slot(host)) {
        creel__attempt_park(attempt, NULL);
        creel__job_act(job, send_request);
    } else {
        creel__attempt_park(attempt, &host->waiting);
        review(host);
    }
}

void creel__hosts_pump(creel_crawl *crawl)
{
    creel__hosts *hosts = &crawl->hosts;

    while (hosts->turns.first && hosts->active < crawl->limits.concurrency) {
        creel__host *host = CREEL__CONTAINER(creel__list_pop(&hosts->turns), creel__host, turn);

        if (host->waiting.first && has_slot(host)) {
            creel__attempt *attempt = CREEL__CONTAINER(host->waiting.first, creel__attempt, parked);

            creel__attempt_park(attempt, NULL);
            if (host->waiting.first)
                creel__list_add(&hosts->turns, &host->turn);
            creel__job_act(creel__job_of(attempt), send_request);
        }
    }
}

void creel__hosts_cancel_transfer(creel__attempt *attempt)
{
    if (attempt->transfer) {
        creel__transfer_cancel(attempt->transfer);
        release_slot(attempt);
    }
}

static void free_host(void *data)
{
    creel__host *host = data;

    for (creel__host_share *share = host->shares, *next; share; share = next) {
        next = share->next;
        if (share->stage->kind == CREEL_KIND_MIDDLEWARE &&
            share->stage->as.middleware.clear_host_data)
            share->stage->as.middleware.clear_host_data(share->data);
        free(share);
    }
    if (host->timer)
        event_free(host->timer);
    free(host);
}

void creel__hosts_clear(creel__hosts *hosts)
{
    creel__outages_clear(hosts);
    creel__table_clear(&hosts->table, free_host);
    *hosts = (creel__hosts){0};
}

static creel__host_share *share_of(const creel_stage *stage, creel__host *host)
{
    creel__host_share **link = &host->shares;

    while (*link && (*link)->stage != stage)
        link = &(*link)->next;
    if (!*link) {
        *link = creel__calloc(sizeof **link + (stage->kind == CREEL_KIND_MIDDLEWARE
                                                   ? stage->as.middleware.host_data_size
                                                   : 0));
        (*link)->stage = stage;
    }
    return *link;
}

static creel__host *host_for(const creel_stage *stage, const creel_request *req,
                             const char *function)
{
    return stage && req && creel__on_loop(function)
               ? creel__host_named(stage->crawl, creel_request_host(req))
               : NULL;
}

void *creel_host_data(creel_stage *self, const creel_request *req)
{
    creel__host *host = host_for(self, req, __func__);

    return host ? share_of(self, host)->data : NULL;
}

void creel_host_limit(creel_stage *self, const creel_request *req, double delay, int concurrency)
{
    creel__host *host = host_for(self, req, __func__);

    if (!host)
        return;

    creel__host_share *own = share_of(self, host);
    own->delay = delay;
    own->concurrency = concurrency;
    host->least_delay = 0;
    host->concurrency = host->set_concurrency;
    for (const creel__host_share *share = host->shares; share; share = share->next) {
        host->least_delay = fmax(host->least_delay, share->delay);
        if (share->concurrency > 0 && (uint32_t)share->concurrency < host->concurrency)
            host->concurrency = (uint32_t)share->concurrency;
    }
    review(host);
}

void creel_host_pause(creel_stage *self, const creel_request *req, double seconds)
{
    creel__host *host = host_for(self, req, __func__);

    if (host)
        host->paused_until = fmax(host->paused_until, creel__now() + seconds);
}

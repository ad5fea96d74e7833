/* outage.c: a host that has answered before, and now takes no connection.
 *
 * Its requests wait behind one probe, and spend no retries. Past outage_limit they fail if the
 * trouble is the host's; if it may be ours, the crawl ends with all of them pending. */
#include "engine/crawl.h"

#include "base/clock.h"
#include "engine/timer.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

static const double first_probe_seconds = 0.25, longest_probe_seconds = 10;
/* A host that was given up on gets a new chance this often. */
static const double dead_probe_seconds = 60;

typedef struct creel__outage {
    creel_crawl *crawl;
    const char *key;
    struct event *timer;
    creel__list waiting;
    creel__attempt *probe;
    double since, interval;
    bool probe_due, dead;
} creel__outage;

static char *key_of(const creel__host *host, uint16_t port)
{
    return creel__asprintf("%s:%u", host->name, port);
}

static creel__fingerprint fingerprint_of(const char *key)
{
    XXH128_hash_t hash = XXH3_128bits(key, strlen(key));

    return (creel__fingerprint){hash.low64, hash.high64};
}

void creel__outages_remember(creel__hosts *hosts, const char *key)
{
    creel__seen_raise(&hosts->answered, fingerprint_of(key), CREEL__SEEN);
}

static creel__outage *outage_at(const creel__host *host, uint16_t port)
{
    const creel__table *outages = &host->crawl->hosts.outages;

    if (!outages->count)
        return NULL;

    char *key = key_of(host, port);
    creel__outage *outage = creel__table_get(outages, key, strlen(key));
    free(key);
    return outage;
}

static creel__attempt *first_waiting(const creel__outage *outage)
{
    return outage->waiting.first ? CREEL__CONTAINER(outage->waiting.first, creel__attempt, parked)
                                 : NULL;
}

static void on_probe_due(evutil_socket_t fd, short what, void *data)
{
    creel__outage *outage = data;

    outage->probe_due = true;
    if (outage->waiting.first)
        creel__hosts_request(first_waiting(outage));
}

static void give_up(const creel__outage *outage, creel__attempt *attempt)
{
    creel__attempt_park(attempt, NULL);
    creel__attempt_give_up(
        attempt, CREEL_NO_CONNECTION,
        creel__arena_printf(attempt->request->arena, "%s has stopped answering", outage->key));
}

bool creel__outage_holds(creel__attempt *attempt)
{
    creel__outage *outage = outage_at(attempt->host, attempt->request->url.port);

    if (!outage)
        return false;
    if (outage->probe_due) {
        outage->probe_due = false;
        outage->probe = attempt;
        attempt->probing = outage;
        return false;
    }
    if (outage->dead)
        give_up(outage, attempt);
    else
        creel__attempt_park(attempt, &outage->waiting);
    creel__crawl_wake(outage->crawl);
    return true;
}

void creel__outage_lose_probe(creel__attempt *attempt)
{
    creel__outage *outage = attempt->probing;

    if (outage) {
        attempt->probing = NULL;
        outage->probe = NULL;
        creel__timer_set(outage->timer, outage->interval);
    }
}

static void free_outage(void *data)
{
    creel__outage *outage = data;

    if (outage->probe)
        outage->probe->probing = NULL;
    event_free(outage->timer);
    free(outage);
}

static void end_outage(creel__outage *outage)
{
    creel_log(CREEL_INFO, "%s is back", outage->key);
    creel__table_remove(&outage->crawl->hosts.outages, outage->key, strlen(outage->key));
    while (outage->waiting.first)
        creel__hosts_request(first_waiting(outage));
    free_outage(outage);
}

static void note_answer(creel__host *host, uint16_t port)
{
    creel__hosts *hosts = &host->crawl->hosts;

    hosts->last_answered = host;
    hosts->last_answer_at = creel__now();
    if (host->answered_port == port)
        return;

    char *key = key_of(host, port);
    host->answered_port = port;
    if (creel__seen_raise(&hosts->answered, fingerprint_of(key), CREEL__SEEN) == CREEL__UNSEEN)
        creel__keys_put(host->crawl, CREEL__ANSWERED_SPACE, key,
                        &(creel_value){.type = CREEL_BOOL, .integer = true});
    free(key);
}

/* NULL if the host has never answered, and so gets no such patience. */
static creel__outage *begin_outage(const creel__host *host, uint16_t port, const char *cause)
{
    creel_crawl *crawl = host->crawl;
    char *key = key_of(host, port);
    creel__outage *outage = NULL;

    if (creel__seen_get(&crawl->hosts.answered, fingerprint_of(key)) != CREEL__UNSEEN) {
        creel__table_entry *slot = creel__table_put(&crawl->hosts.outages, key, strlen(key));

        slot->value = outage = creel__malloc(sizeof *outage);
        *outage = (creel__outage){crawl, slot->key, evtimer_new(crawl->base, on_probe_due, outage),
                                  .since = creel__now(), .interval = first_probe_seconds};
        creel__timer_set(outage->timer, outage->interval);
        creel_log(CREEL_WARNING, "%s has stopped answering (%s); its requests are waiting", key,
                  cause);
    }
    free(key);
    return outage;
}

static void pass_limit(creel__outage *outage, double limit)
{
    const creel__hosts *hosts = &outage->crawl->hosts;

    if (hosts->last_answer_at <= outage->since ||
        outage_at(hosts->last_answered, hosts->last_answered->answered_port)) {
        creel__crawl_end(outage->crawl, CREEL__ABORTED,
                         "%s has not answered for %g s, and nor has any other host; its requests "
                         "are still pending (-s outage_limit=0 lets them fail)",
                         outage->key, limit);
        return;
    }
    creel_log(CREEL_WARNING, "%s has not answered for %g s, while others have; its requests fail",
              outage->key, limit);
    outage->dead = true;
    outage->interval = dead_probe_seconds;
    while (outage->waiting.first)
        give_up(outage, first_waiting(outage));
}

bool creel__outage_absorbs(creel__attempt *attempt, const creel__transfer_end *end)
{
    creel__host *host = attempt->host;
    uint16_t port = attempt->request->url.port;
    creel__outage *outage = outage_at(host, port);

    if (!end->unreachable) {
        if (end->answered)
            note_answer(host, port);
        /* An answer on an old connection does not show that new ones can be made. */
        if (attempt->probing)
            end_outage(attempt->probing);
        return false;
    }

    double limit = creel_value_real(creel_setting(host->crawl, "outage_limit"), 0);
    if (!outage && (limit <= 0 || !(outage = begin_outage(host, port, end->message))))
        return false;
    if (attempt->probing && !outage->dead) {
        double left = outage->since + limit - creel__now();

        outage->interval = fmin(fmin(2 * outage->interval, longest_probe_seconds), fmax(left, 0));
        if (left <= 0)
            pass_limit(outage, limit);
    }
    creel__outage_lose_probe(attempt);
    creel__attempt_repeat(attempt);
    return true;
}

void creel__outages_clear(creel__hosts *hosts)
{
    creel__table_clear(&hosts->outages, free_outage);
    creel__seen_clear(&hosts->answered);
}

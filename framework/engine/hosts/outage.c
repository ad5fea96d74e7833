/* outage.c: a host that has answered before, and now does not.
 *
 * Its requests wait behind one probe, and spend no retries. Past outage_limit they fail if the
 * trouble is the host's; if it may be ours, the crawl ends with all of them pending.
 *
 * A connection that cannot be made says something about the host. Silence, which is a reset or a
 * timeout before any header, may be true of just one URL. So the request waits while a stand-in
 * asks for another URL, and if that is answered, the failure is the request's own after all. */
#include "engine/crawl/crawl.h"

#include "async/timer.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

static const double first_probe_seconds = 0.25, longest_probe_seconds = 10;
/* A host that was given up on gets a new chance this often. */
static const double dead_probe_seconds = 60;

/* While probes meet silence, they take turns at what they ask for. */
enum {
    ASK_OWN_URL,
    ASK_ROBOTS_TXT,
    ASK_KNOWN_PAGE,
    WAYS_TO_ASK
};

typedef struct creel__outage {
    creel_crawl *crawl;
    const char *key;
    struct event *timer;
    creel__list waiting;
    creel__attempt *probe;
    double since, interval;
    unsigned silences; /* in a row */
    bool confirmed;    /* it is not just one URL */
    bool probe_due, dead;
} creel__outage;

static char *key_of(const creel__host *host, uint16_t port)
{
    return creel__asprintf("%s:%u", host->name, port);
}

/* NULL if the host has never answered; or else the path of a page that did, which may be "". */
static const char *known_page(const creel__hosts *hosts, const char *key)
{
    return creel__table_get(&hosts->answered, key, strlen(key));
}

void creel__outages_remember(creel__hosts *hosts, const char *key, const char *path)
{
    creel__table_entry *slot = creel__table_put(&hosts->answered, key, strlen(key));

    free(slot->value);
    slot->value = creel__strdup(path && *path == '/' ? path : "");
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

/* A GET with the request's own headers, whose body is not wanted. */
static const creel_request *stand_in_for(const creel_request *req, const char *path)
{
    creel_request *other = creel__request_copy(req->arena, req);

    creel__request_aim(
        other, &req->url,
        creel__arena_printf(req->arena, "%.*s%s", (int)req->url.path_start, req->url.text, path));
    other->method = "GET";
    other->body = (creel__span){0};
    other->save_to = NULL;
    other->inner = true;
    creel_request_override(other, "timeout", NULL);
    creel_request_override(other, "stall_timeout", NULL);
    creel_request_override(other, "max_body", "64kB");
    return other;
}

static void make_probe(creel__outage *outage, creel__attempt *attempt)
{
    const char *page = known_page(&outage->crawl->hosts, outage->key);
    unsigned way = outage->silences % WAYS_TO_ASK;

    /* The request that met silence may be what brought the server down. */
    if (!outage->silences && attempt->silence)
        way = ASK_ROBOTS_TXT;
    outage->probe_due = false;
    outage->probe = attempt;
    attempt->probing = outage;
    if (way != ASK_OWN_URL)
        attempt->stand_in =
            stand_in_for(attempt->request, way == ASK_KNOWN_PAGE && *page ? page : "/robots.txt");
}

bool creel__outage_holds(creel__attempt *attempt)
{
    creel__outage *outage = outage_at(attempt->host, attempt->request->url.port);

    if (!outage)
        return false;
    if (outage->probe_due) {
        make_probe(outage, attempt);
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
        attempt->stand_in = NULL;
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

/* A request is excused once, or a URL that brings its server down would be tried for ever. */
static void release(const creel__outage *outage, creel__attempt *attempt)
{
    creel_code silence = attempt->silence;

    attempt->silence = CREEL_OK;
    if (silence && (!outage->confirmed || attempt->excused)) {
        creel__attempt_park(attempt, NULL);
        creel__attempt_downloaded(attempt, NULL, silence, attempt->silence_message);
    } else {
        attempt->excused |= silence != CREEL_OK;
        creel__hosts_request(attempt);
    }
}

static void end_outage(creel__outage *outage)
{
    if (outage->confirmed)
        creel_log(CREEL_INFO, "%s is back", outage->key);
    creel__table_remove(&outage->crawl->hosts.outages, outage->key, strlen(outage->key));
    creel__outage_lose_probe(outage->probe);
    while (outage->waiting.first)
        release(outage, first_waiting(outage));
    free_outage(outage);
}

static bool is_method(const creel_request *req, const char *method)
{
    return strcmp(req->method, method) == 0;
}

static void note_answer(const creel__attempt *attempt)
{
    creel__host *host = attempt->host;
    creel__hosts *hosts = &host->crawl->hosts;
    const creel_request *req = attempt->request;
    /* An inner fetch may be a login, which a probe should not repeat. */
    bool is_page = !attempt->stand_in && !req->inner && !req->body.data;

    hosts->last_answered = host;
    hosts->last_answer_at = creel__now();
    if (host->answered_port == req->url.port && (host->has_known_page || !is_page))
        return;

    char *key = key_of(host, req->url.port);
    const char *known = known_page(hosts, key), *path = "";

    if (is_page && is_method(req, "GET"))
        path = creel__arena_copy(req->arena, req->url.text + req->url.path_start,
                                 req->url.fragment_start - req->url.path_start);
    host->answered_port = req->url.port;
    host->has_known_page = *path || (known && *known);
    if (!known || (!*known && *path)) {
        creel__outages_remember(hosts, key, path);
        creel__keys_put(host->crawl, CREEL__ANSWERED_SPACE, key,
                        &(creel_value){.type = CREEL_TEXT, .bytes = creel__span_of(path)});
    }
    free(key);
}

/* NULL if the host has never answered, and so gets no such patience. */
static creel__outage *begin_outage(const creel__host *host, uint16_t port, bool silent)
{
    creel_crawl *crawl = host->crawl;
    char *key = key_of(host, port);
    creel__outage *outage = NULL;

    if (known_page(&crawl->hosts, key)) {
        creel__table_entry *slot = creel__table_put(&crawl->hosts.outages, key, strlen(key));

        slot->value = outage = creel__malloc(sizeof *outage);
        *outage = (creel__outage){.crawl = crawl,
                                  .key = slot->key,
                                  .timer = evtimer_new(crawl->base, on_probe_due, outage),
                                  .interval = first_probe_seconds,
                                  .silences = silent};
        creel__timer_set(outage->timer, silent ? 0 : outage->interval);
    }
    free(key);
    return outage;
}

static bool others_have_answered(const creel__outage *outage)
{
    const creel__hosts *hosts = &outage->crawl->hosts;

    if (hosts->last_answer_at <= outage->since)
        return false;

    const creel__outage *theirs =
        outage_at(hosts->last_answered, hosts->last_answered->answered_port);
    return !theirs || !theirs->confirmed;
}

static void pass_limit(creel__outage *outage, double limit)
{
    if (!others_have_answered(outage)) {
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

static void note_failed_probe(creel__outage *outage, bool silent, double limit)
{
    double left = outage->since + limit - creel__now();

    outage->silences = silent ? outage->silences + 1 : 0;
    if (outage->dead)
        return;
    outage->interval = fmin(fmin(2 * outage->interval, longest_probe_seconds), fmax(left, 0));
    if (left <= 0 && (!silent || outage->silences > WAYS_TO_ASK))
        pass_limit(outage, limit);
}

static bool absorb_failure(creel__attempt *attempt, const creel__transfer_end *end)
{
    const creel_request *req = attempt->request;
    creel__outage *outage = outage_at(attempt->host, req->url.port);
    double limit = creel_value_real(creel_setting(attempt->host->crawl, "outage_limit"), 0);
    bool own_silence = end->silent && !attempt->stand_in;

    if (!outage &&
        (limit <= 0 || !(outage = begin_outage(attempt->host, req->url.port, end->silent))))
        return false;
    if (!outage->confirmed && (end->unreachable || attempt->probing)) {
        outage->confirmed = true;
        outage->since = creel__now();
        creel_log(CREEL_WARNING, "%s has stopped answering (%s); its requests are waiting",
                  outage->key, end->message);
    }
    if (attempt->probing)
        note_failed_probe(outage, end->silent, limit);
    creel__outage_lose_probe(attempt);
    if (own_silence) {
        /* The server may have acted on it, so only `retries` can have it sent again. */
        if (!is_method(req, "GET") && !is_method(req, "HEAD"))
            return false;
        attempt->silence = end->code;
        attempt->silence_message = end->message;
    }
    if (end->unreachable)
        creel__attempt_repeat(attempt); /* the hooks may choose another proxy */
    else
        creel__hosts_request(attempt);
    return true;
}

bool creel__outage_absorbs(creel__attempt *attempt, const creel__transfer_end *end)
{
    bool stood_in = attempt->stand_in != NULL;

    if (end->unreachable || end->silent)
        return absorb_failure(attempt, end);
    if (end->answered)
        note_answer(attempt);
    if (stood_in) {
        creel__response_free(end->response);
        creel__attempt_park(attempt, &attempt->probing->waiting);
    } else {
        attempt->silence = CREEL_OK;
    }
    /* Only a probe counts: an answer on an old connection does not show that new ones work. */
    if (attempt->probing)
        end_outage(attempt->probing);
    return stood_in;
}

void creel__outages_clear(creel__hosts *hosts)
{
    creel__table_clear(&hosts->outages, free_outage);
    creel__table_clear(&hosts->answered, free);
}

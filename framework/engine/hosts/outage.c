/* outage.c: a host that has answered before, and now does not.
 *
 * Its requests wait behind one probe, and spend no retries. Past outage_limit they fail if the
 * trouble is the host's; if it may be ours, the crawl ends with all of them pending.
 *
 * A connection that cannot be made says something about the host. Silence, which is a reset or a
 * timeout before any header, may be true of just one URL. So the request waits while a stand-in
 * asks for another URL, and if that is answered, the failure is the request's own after all. */
#include "engine/hosts/private.h"

#include "async/timer.h"
#include "engine/hosts/breaker.h"

#include <stdlib.h>

#define ANSWERED_SPACE "pass/answered"

typedef struct creel__outage {
    creel__hosts *hosts;
    const char *key;
    struct event *timer;
    creel__list waiting;
    creel__download *probe;
    creel__breaker breaker;
    bool probe_due;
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

static void remember(creel__hosts *hosts, const char *key, const char *path)
{
    creel__table_entry *slot = creel__table_put(&hosts->answered, key, strlen(key));

    free(slot->value);
    slot->value = creel__strdup(path && *path == '/' ? path : "");
}

static creel_deferred *remember_all(const creel_result *result, void *hosts)
{
    CREEL_EACH(host, creel_value_members(creel_result_value(result)))
        remember(hosts, host->key, creel_value_text(host));
    return creel_pass();
}

creel_deferred *creel__hosts_open(creel__hosts *hosts, creel__ledger *ledger)
{
    hosts->ledger = ledger;
    return creel_then(creel__ledger_read(ledger, ANSWERED_SPACE, NULL), remember_all, hosts, NULL);
}

static creel__outage *outage_at(const creel__host *host, uint16_t port)
{
    const creel__table *outages = &host->hosts->outages;

    if (!outages->count)
        return NULL;

    char *key = key_of(host, port);
    creel__outage *outage = creel__table_get(outages, key, strlen(key));
    free(key);
    return outage;
}

static creel__download *first_waiting(const creel__outage *outage)
{
    return outage->waiting.first ? CREEL__CONTAINER(outage->waiting.first, creel__download, link)
                                 : NULL;
}

static void on_probe_due(evutil_socket_t fd, short what, void *data)
{
    creel__outage *outage = data;

    outage->probe_due = true;
    if (outage->waiting.first)
        creel__outage_request(first_waiting(outage));
}

static void give_up(const creel__outage *outage, creel__download *download)
{
    creel__slots_wait_in(download, NULL);
    download->events->ended(
        download->data, CREEL__GIVEN_UP, NULL, CREEL_NO_CONNECTION,
        creel__arena_printf(download->request->arena, "%s has stopped answering", outage->key));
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

static void make_probe(creel__outage *outage, creel__download *download)
{
    const char *page = known_page(outage->hosts, outage->key);
    creel__probe kind = creel__breaker_probe(&outage->breaker, download->silence != CREEL_OK);

    outage->probe_due = false;
    outage->probe = download;
    download->probing = outage;
    if (kind != CREEL__PROBE_OWN_URL)
        download->stand_in = stand_in_for(
            download->request, kind == CREEL__PROBE_KNOWN_PAGE && *page ? page : "/robots.txt");
}

void creel__outage_request(creel__download *download)
{
    creel__outage *outage =
        download->probing ? NULL : outage_at(download->host, download->request->url.port);

    if (outage && outage->probe_due)
        make_probe(outage, download);
    if (!outage || download->probing) {
        creel__slots_request(download);
        return;
    }
    creel__wake(outage->hosts->options.control);
    if (outage->breaker.gave_up)
        give_up(outage, download);
    else
        creel__slots_wait_in(download, &outage->waiting);
}

void creel__outage_end_probe(creel__download *download)
{
    creel__outage *outage = download->probing;

    if (outage) {
        download->probing = NULL;
        download->stand_in = NULL;
        outage->probe = NULL;
        creel__timer_set(outage->timer, outage->breaker.back_off);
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

/* An outage gives a request one free retry, or a URL that brings its server down would be tried for
 * ever. */
static void release(const creel__outage *outage, creel__download *download)
{
    creel_code silence = download->silence;

    download->silence = CREEL_OK;
    if (silence && (!outage->breaker.confirmed || download->outage_retry_used)) {
        creel__slots_wait_in(download, NULL);
        download->events->ended(download->data, CREEL__DOWNLOADED, NULL, silence,
                                download->silence_message);
    } else {
        download->outage_retry_used |= silence != CREEL_OK;
        creel__outage_request(download);
    }
}

static void end_outage(creel__outage *outage)
{
    if (outage->breaker.confirmed)
        creel_log(CREEL_INFO, "%s is back", outage->key);
    creel__table_remove(&outage->hosts->outages, outage->key, strlen(outage->key));
    creel__outage_end_probe(outage->probe);
    while (outage->waiting.first)
        release(outage, first_waiting(outage));
    free_outage(outage);
}

static bool is_method(const creel_request *req, const char *method)
{
    return strcmp(req->method, method) == 0;
}

static void note_answer(const creel__download *download)
{
    creel__host *host = download->host;
    creel__hosts *hosts = host->hosts;
    const creel_request *req = download->request;
    /* An inner fetch may be a login, which a probe should not repeat. */
    bool is_page = !download->stand_in && !req->inner && !req->body.data;

    creel__host_ref(host);
    if (hosts->last_answered)
        creel__host_unref(hosts->last_answered);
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
        remember(hosts, key, path);
        creel__ledger_put(hosts->ledger, ANSWERED_SPACE, key,
                          &(creel_value){.type = CREEL_TEXT, .bytes = creel__span_of(path)});
    }
    free(key);
}

/* NULL if the host has never answered, and so gets no such patience. */
static creel__outage *begin_outage(const creel__host *host, uint16_t port, bool silent)
{
    creel__hosts *hosts = host->hosts;
    char *key = key_of(host, port);
    creel__outage *outage = NULL;

    if (known_page(hosts, key)) {
        creel__table_entry *slot = creel__table_put(&hosts->outages, key, strlen(key));

        slot->value = outage = creel__malloc(sizeof *outage);
        *outage = (creel__outage){
            .hosts = hosts,
            .key = slot->key,
            .timer = evtimer_new(hosts->options.control->base, on_probe_due, outage),
            .breaker = creel__breaker_open(silent)};
        creel__timer_set(outage->timer, silent ? 0 : outage->breaker.back_off);
    }
    free(key);
    return outage;
}

static bool others_have_answered(const creel__outage *outage)
{
    const creel__hosts *hosts = outage->hosts;

    if (hosts->last_answer_at <= outage->breaker.since)
        return false;

    const creel__outage *theirs =
        outage_at(hosts->last_answered, hosts->last_answered->answered_port);
    return !theirs || !theirs->breaker.confirmed;
}

static void pass_limit(creel__outage *outage, double limit)
{
    const creel__control *control = outage->hosts->options.control;

    if (!others_have_answered(outage)) {
        control->end(control->crawl, CREEL__ABORTED,
                     "%s has not answered for %g s, and nor has any other host; its requests "
                     "are still pending (-s outage_limit=0 lets them fail)",
                     outage->key, limit);
        return;
    }
    creel_log(CREEL_WARNING, "%s has not answered for %g s, while others have; its requests fail",
              outage->key, limit);
    creel__breaker_give_up(&outage->breaker);
    while (outage->waiting.first)
        give_up(outage, first_waiting(outage));
}

static bool absorb_failure(creel__download *download, const creel__transfer_end *end)
{
    const creel_request *req = download->request;
    creel__outage *outage = outage_at(download->host, req->url.port);
    double limit = creel_value_real(
        creel__control_setting(download->hosts->options.control, "outage_limit"), 0);
    bool own_silence = end->silent && !download->stand_in;

    if (!outage &&
        (limit <= 0 || !(outage = begin_outage(download->host, req->url.port, end->silent))))
        return false;
    if (!outage->breaker.confirmed && (end->unreachable || download->probing)) {
        outage->breaker.confirmed = true;
        outage->breaker.since = creel__now();
        creel_log(CREEL_WARNING, "%s has stopped answering (%s); its requests are waiting",
                  outage->key, end->message);
    }
    if (download->probing &&
        creel__breaker_probe_failed(&outage->breaker, creel__now(), end->silent, limit))
        pass_limit(outage, limit);
    creel__outage_end_probe(download);
    if (own_silence) {
        /* The server may have acted on it, so only `retries` can have it sent again. */
        if (!is_method(req, "GET") && !is_method(req, "HEAD"))
            return false;
        download->silence = end->code;
        download->silence_message = end->message;
    }
    if (end->unreachable) /* the hooks may choose another proxy */
        download->events->ended(download->data, CREEL__SEND_AGAIN, NULL, CREEL_OK, NULL);
    else
        creel__outage_request(download);
    return true;
}

bool creel__outage_absorbs(creel__download *download, const creel__transfer_end *end)
{
    bool stood_in = download->stand_in != NULL;

    if (end->unreachable || end->silent)
        return absorb_failure(download, end);
    if (end->answered)
        note_answer(download);
    if (stood_in) {
        creel__response_free(end->response);
        creel__slots_wait_in(download, &download->probing->waiting);
    } else {
        download->silence = CREEL_OK;
    }
    /* Only a probe counts: an answer on an old connection does not show that new ones work. */
    if (download->probing)
        end_outage(download->probing);
    return stood_in;
}

void creel__outages_clear(creel__hosts *hosts)
{
    creel__table_clear(&hosts->outages, free_outage);
    creel__table_clear(&hosts->answered, free);
}

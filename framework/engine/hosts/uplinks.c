/* uplinks.c: the breakers of what many sites share: our network, the resolver, and each proxy.
 *
 * A failure that may be an uplink's is held in doubt until something that started after it is
 * answered: another request, or else a check of a site that has answered before. If checks fail
 * too, the breaker opens and the failures cost nothing. An uplink is never given up: when a request
 * has been stuck for outage_limit, the crawl ends with everything pending. */
#include "engine/hosts/private.h"

#include "async/timer.h"

#include <stdlib.h>

/* In seconds. Other traffic gets this long to settle a doubt, which also spaces the checks out. */
static const double doubt_seconds = 0.25;
/* A request that starts just after an outage may join a lookup that began during it. */
static const double shared_lookup_seconds = 2;
/* A proxy that has not yet answered takes only a few requests for this long. */
static const double trial_seconds = 1;
/* The patience when no proxy has ever answered, which is most likely a mistake in the settings. */
static const double untested_limit = 5;

enum {
    MOST_TRIALS = 8,
    MOST_PROXIES = 16384,
    /* With no site to check, so many failures that look like our own must be. */
    GENERAL_FAILURES = 8
};

typedef struct creel__uplink {
    creel__hosts *hosts;
    const char *proxy; /* "" for the network and the resolver */
    char *name;
    creel__link by_use, awaited;
    creel__breaker breaker;
    creel__flapping flapping;
    struct event *timer;
    creel__check *check;
    creel__list doubted; /* in the order in which they failed */
    creel__list waiting;
    unsigned failed_checks; /* in a row */
    unsigned trials;
    double first_trial_at, answered_at, recovered_at;
    int64_t answers, failures;
    char *cause; /* of the last failure */
} creel__uplink;

static creel__outages *outages_of(const creel__uplink *uplink)
{
    return &uplink->hosts->outages;
}

static bool is_resolver(const creel__uplink *uplink)
{
    return uplink == outages_of(uplink)->resolver;
}

static double due_at(const creel__uplink *uplink)
{
    return creel__breaker_due(&uplink->breaker, uplink->waiting.first != NULL,
                              outages_of(uplink)->limit);
}

static void set_cause(creel__uplink *uplink, const char *cause)
{
    free(uplink->cause);
    uplink->cause = creel__strdup(cause ? cause : "no answer");
}

static void park(creel__uplink *uplink, creel__download *download)
{
    bool is_open = creel__breaker_is_open(&uplink->breaker);
    double now = creel__now();

    if (is_open && download->facts.stuck_since <= outages_of(uplink)->recovered_at)
        download->facts.stuck_since = now;
    creel__hold(download, &uplink->waiting,
                *uplink->proxy ? CREEL__WAITS_FOR_PROXY : CREEL__WAITS_FOR_NETWORK, uplink->name,
                &uplink->breaker);
    if (*uplink->proxy)
        creel__list_add(&outages_of(uplink)->awaited_proxies, &uplink->awaited);
    creel__timer_set(uplink->timer,
                     (is_open ? due_at(uplink) : uplink->first_trial_at + trial_seconds) - now);
}

static bool has_waited_too_long(const creel__uplink *uplink, const creel__download *download,
                                bool is_parked)
{
    const creel__outages *outages = outages_of(uplink);
    const creel__control *control = uplink->hosts->options.control;
    bool all_bad = *uplink->proxy && outages->resting_proxies == outages->proxies.count;
    double since = download->facts.stuck_since, limit = outages->limit;

    if (is_parked && all_bad && !outages->any_proxy_answered)
        limit = fmin(limit, untested_limit);
    if (limit <= 0 || since <= outages->recovered_at || creel__now() < since + limit)
        return false;
    if (*uplink->proxy)
        control->end(control->crawl, CREEL__ABORTED,
                     "%s has not worked for %g s (%s)%s; the requests are still pending",
                     uplink->name, limit, uplink->cause,
                     all_bad && outages->proxies.count > 1 ? ", and nor has any other" : "");
    else
        control->end(control->crawl, CREEL__ABORTED,
                     "%s has not %s for %g s (%s), and nor has any other host, so %s may be down; "
                     "the requests are still pending (-s outage_limit=0 lets them fail)",
                     creel_request_host(download->request),
                     is_resolver(uplink) ? "been found" : "answered", limit, uplink->cause,
                     uplink->name);
    return true;
}

/* The download failed while the uplink was down. Behind a proxy, the stages may choose another. */
static void park_or_reroute(creel__uplink *uplink, creel__download *download)
{
    if (!*uplink->proxy) {
        park(uplink, download);
    } else if (!has_waited_too_long(uplink, download, false)) {
        if (download->facts.stuck_since <= outages_of(uplink)->recovered_at)
            download->facts.stuck_since = creel__now();
        creel__resend_after_outage(download, uplink->answered_at);
    } else {
        park(uplink, download);
    }
}

static void trip(creel__uplink *uplink)
{
    if (!creel__breaker_trip(&uplink->breaker, creel__now()))
        return;
    if (*uplink->proxy) {
        outages_of(uplink)->resting_proxies++;
        creel__log_down(uplink->hosts, &uplink->flapping, "%s is not working (%s); it is resting",
                        uplink->name, uplink->cause);
    } else {
        creel_log(CREEL_WARNING, "%s (%s), so %s may be down; the crawl is waiting",
                  is_resolver(uplink) ? "no name can be looked up" : "no host is answering",
                  uplink->cause, uplink->name);
    }
    creel__release_all(&uplink->waiting, CREEL__RESEND);
    while (uplink->doubted.first)
        park_or_reroute(uplink, creel__first_in(&uplink->doubted));
}

static void resend_all_after_outage(creel__list *list, double worked_at)
{
    while (list->first)
        creel__resend_after_outage(creel__first_in(list), worked_at);
}

/* What waits for any proxy can now take this one. */
static void wake_awaited(creel__outages *outages)
{
    for (creel__link *link; (link = creel__list_pop(&outages->awaited_proxies));)
        creel__release_all(&CREEL__CONTAINER(link, creel__uplink, awaited)->waiting, CREEL__RESEND);
}

static void settle_doubts(creel__uplink *uplink, double before, creel__uplink_verdict verdict)
{
    for (creel__download *download;
         (download = creel__first_in(&uplink->doubted)) && download->facts.failed_at <= before;) {
        download->facts.uplink_verdict = verdict;
        creel__release(download, CREEL__REJUDGE);
    }
    if (!uplink->doubted.first && uplink->breaker.failed_at <= before)
        creel__breaker_close(&uplink->breaker);
}

static void note_answer(creel__uplink *uplink, double started_at)
{
    creel__outages *outages = outages_of(uplink);
    bool was_open = creel__breaker_is_open(&uplink->breaker), is_first = !uplink->answered_at;

    /* What was already on its way shows nothing about the time after a failure. */
    if (was_open && started_at < uplink->breaker.opened_at)
        return;
    uplink->answered_at = creel__now();
    uplink->failed_checks = 0;
    if (*uplink->proxy && (was_open || is_first)) {
        outages->any_proxy_answered = true;
        outages->resting_proxies -= was_open;
        outages->recovered_at = uplink->answered_at;
        wake_awaited(outages);
    }
    if (was_open) {
        if (*uplink->proxy)
            creel__log_back(uplink->hosts, &uplink->flapping, uplink->name);
        else
            creel_log(CREEL_INFO, "%s is back", uplink->name);
        outages->recovered_at = uplink->recovered_at = uplink->answered_at;
        creel__breaker_close(&uplink->breaker);
        resend_all_after_outage(&uplink->waiting, uplink->answered_at);
    } else if (uplink->breaker.state == CREEL__BREAKER_DOUBTED) {
        settle_doubts(uplink, started_at, CREEL__UPLINK_SOUND);
    }
}

static bool check_passed(const creel__uplink *uplink, const creel__transfer_end *end)
{
    if (end->fault > CREEL__HOST_FAULT || end->code == CREEL_NO_SUCH_HOST)
        return false;
    if (is_resolver(uplink))
        return true;
    return (end->answered || end->code == CREEL_BAD_TLS) &&
           !(*uplink->proxy && creel__is_gateway_error(creel_response_status(end->response)));
}

static void on_checked(void *data, const creel__transfer_end *end, double started_at)
{
    creel__uplink *uplink = data;
    size_t witnesses = creel__witnesses_for(uplink->hosts, uplink->proxy)->count;
    double now = creel__now(), wait = doubt_seconds;

    uplink->check = NULL;
    if (check_passed(uplink, end)) {
        if (now - started_at > CREEL__SLOW_CHECK_SECONDS && uplink->answered_at < started_at)
            resend_all_after_outage(&uplink->doubted, now);
        note_answer(uplink, started_at);
    } else if (uplink->breaker.state == CREEL__BREAKER_DOUBTED &&
               uplink->answered_at < started_at) {
        set_cause(uplink, end->response ? "its answers are errors" : end->message);
        /* One witness may have died of its own accord. */
        if (++uplink->failed_checks > 1 || witnesses < 2)
            trip(uplink);
        wait = 0;
    }
    if (uplink->breaker.state != CREEL__BREAKER_CLOSED)
        creel__timer_set(uplink->timer, wait);
}

static void start_check(creel__uplink *uplink, unsigned round, double *wait)
{
    if (!uplink->check)
        uplink->check = creel__check_start(uplink->hosts, uplink->proxy, round % 4 == 3, on_checked,
                                           uplink, wait);
}

static void examine(creel__uplink *uplink, double now)
{
    double wait = uplink->answered_at + doubt_seconds - now;

    if (!creel__witnesses_for(uplink->hosts, uplink->proxy)->count) {
        if (creel__list_length(&uplink->doubted, GENERAL_FAILURES) == GENERAL_FAILURES)
            trip(uplink);
        else
            settle_doubts(uplink, now, CREEL__UPLINK_UNKNOWN);
        return;
    }
    if (wait <= 0)
        start_check(uplink, uplink->failed_checks, &wait);
    if (!uplink->check)
        creel__timer_set(uplink->timer, wait);
}

/* The witnesses may all be dead, so a waiting request is tried as well. */
static void probe(creel__uplink *uplink, double now)
{
    creel__download *first = creel__first_in(&uplink->waiting);
    double wait;

    if (now >= due_at(uplink)) {
        if (has_waited_too_long(uplink, first, true))
            return;
        start_check(uplink, uplink->breaker.failed_probes, &wait);
        creel__breaker_probe_failed(&uplink->breaker, now); /* until it is seen to succeed */
        first->facts.probes_uplink = true;
        creel__resend_after_outage(first, 0);
        if (first->facts.fate == CREEL__RESEND)
            first->facts.fate = CREEL__PROBE;
    }
    creel__timer_set(uplink->timer, due_at(uplink) - now);
}

static void on_timer(evutil_socket_t fd, short what, void *data)
{
    creel__uplink *uplink = data;

    if (!creel__running(uplink->hosts->options.control))
        return;
    if (!creel__breaker_is_open(&uplink->breaker))
        creel__release_all(&uplink->waiting, CREEL__RESEND); /* its trial is over */
    if (uplink->breaker.state == CREEL__BREAKER_DOUBTED)
        examine(uplink, creel__now());
    else if (uplink->waiting.first)
        probe(uplink, creel__now());
}

static creel__uplink *new_uplink(creel__hosts *hosts, const char *proxy, char *name)
{
    creel__uplink *uplink = creel__malloc(sizeof *uplink);

    *uplink = (creel__uplink){.hosts = hosts,
                              .proxy = proxy,
                              .name = name,
                              .timer = evtimer_new(hosts->options.control->base, on_timer, uplink)};
    return uplink;
}

void creel__uplinks_new(creel__hosts *hosts)
{
    hosts->outages.network = new_uplink(hosts, "", creel__strdup("our network"));
    hosts->outages.resolver = new_uplink(hosts, "", creel__strdup("the resolver"));
}

char *creel__proxy_label(const char *proxy)
{
    const char *scheme_end = strstr(proxy, "://"), *login_end = strrchr(proxy, '@');
    int scheme_len = scheme_end && scheme_end < login_end ? (int)(scheme_end + 3 - proxy) : 0;

    return login_end ? creel__asprintf("%.*s%s", scheme_len, proxy, login_end + 1)
                     : creel__strdup(proxy);
}

static creel__uplink *way_of(const creel__download *download)
{
    creel__outages *outages = &download->hosts->outages;
    const char *proxy = download->facts.proxy;

    if (!*proxy)
        return outages->network;

    creel__table_entry *slot = creel__table_put(&outages->proxies, proxy, strlen(proxy));
    if (!slot->value) {
        char *label = creel__proxy_label(proxy);

        slot->value =
            new_uplink(download->hosts, slot->key, creel__asprintf("the proxy %s", label));
        free(label);
    }

    creel__uplink *uplink = slot->value;
    creel__list_remove(&outages->proxies_by_use, &uplink->by_use);
    creel__list_add(&outages->proxies_by_use, &uplink->by_use);
    return uplink;
}

static double wait_for(const creel__uplink *uplink, double now)
{
    if (creel__breaker_is_open(&uplink->breaker))
        return due_at(uplink) - now;
    return uplink->trials >= MOST_TRIALS && !uplink->answered_at
               ? uplink->first_trial_at + trial_seconds - now
               : 0;
}

double creel__proxy_wait(creel__hosts *hosts, const char *proxy, bool *trusted)
{
    const creel__uplink *uplink = creel__table_get(&hosts->outages.proxies, proxy, strlen(proxy));

    *trusted = uplink && uplink->answered_at && uplink->breaker.state == CREEL__BREAKER_CLOSED;
    return uplink ? fmax(wait_for(uplink, creel__now()), 0) : 0;
}

bool creel__uplink_admits(creel__download *download)
{
    creel__uplink *uplink = way_of(download);
    double now = download->facts.started_at;

    if (download->facts.probes_uplink)
        return true;
    if (wait_for(uplink, now) > 0 && outages_of(uplink)->limit > 0) {
        park(uplink, download);
        return false;
    }
    if (creel__breaker_is_open(&uplink->breaker))
        creel__breaker_probe_failed(&uplink->breaker, now); /* until it is seen to succeed */
    else if (*uplink->proxy && !uplink->answered_at && !uplink->trials++)
        uplink->first_trial_at = now;
    return true;
}

void creel__uplink_answered(creel__download *download)
{
    creel__uplink *uplink = way_of(download);

    uplink->answers++;
    note_answer(uplink, download->facts.started_at);
    /* Other requests may have had their names from a cache. */
    if (!*uplink->proxy && download->facts.lookup_failed)
        note_answer(outages_of(uplink)->resolver, download->facts.started_at);
}

static void doubt(creel__uplink *uplink, const char *cause)
{
    if (uplink->breaker.state != CREEL__BREAKER_CLOSED)
        return;
    set_cause(uplink, cause);
    creel__breaker_doubt(&uplink->breaker, creel__now());
    creel__timer_set(uplink->timer, doubt_seconds);
}

void creel__uplink_doubt(const creel__download *download)
{
    if (creel__has_other_witness(download))
        doubt(way_of(download), download->facts.cause);
}

bool creel__uplink_failed(const creel__download *download)
{
    const creel__uplink *uplink = way_of(download);

    return creel__breaker_is_open(&uplink->breaker) ||
           uplink->recovered_at > download->facts.started_at;
}

void creel__uplink_judge(creel__download *download)
{
    creel__case *facts = &download->facts;
    creel__outages *outages = &download->hosts->outages;
    bool is_lookup = facts->fault == CREEL__RESOLVER_FAULT && !*facts->proxy;
    creel__uplink *uplink = is_lookup ? outages->resolver : way_of(download);
    bool was_open = creel__breaker_is_open(&uplink->breaker);
    bool has_witnesses = creel__witnesses_for(download->hosts, facts->proxy)->count > 0;

    facts->lookup_failed |= is_lookup;
    if (*facts->proxy && facts->fault > CREEL__HOST_FAULT) {
        set_cause(uplink, facts->cause);
        trip(uplink);
    }
    if (outages->limit <= 0 && (was_open || !creel__breaker_is_open(&uplink->breaker))) {
        creel__release(download, CREEL__BLAME);
    } else if (creel__breaker_is_open(&uplink->breaker)) {
        uplink->failures++;
        park_or_reroute(uplink, download);
    } else if (uplink->recovered_at + (is_lookup ? shared_lookup_seconds : 0) > facts->started_at) {
        creel__resend_after_outage(download, uplink->answered_at);
    } else if (has_witnesses ? creel__has_other_witness(download)
                             : facts->fault > CREEL__HOST_FAULT) {
        doubt(uplink, facts->cause);
        facts->failed_at = creel__now();
        creel__hold(download, &uplink->doubted, CREEL__WAITS_FOR_CHECK, NULL, NULL);
    } else {
        facts->uplink_verdict = CREEL__UPLINK_UNKNOWN;
        creel__release(download, CREEL__REJUDGE);
    }
}

void creel__hosts_each_proxy(const creel__hosts *hosts,
                             void (*visit)(const creel__proxy_health *proxy, void *data),
                             void *data)
{
    for (const creel__table_entry *at = NULL;
         (at = creel__table_next(&hosts->outages.proxies, at));) {
        const creel__uplink *uplink = at->value;
        bool is_resting = creel__breaker_is_open(&uplink->breaker);

        visit(&(creel__proxy_health){uplink->name + strlen("the proxy "), uplink->answers,
                                     uplink->failures, is_resting ? due_at(uplink) : 0,
                                     uplink->failures ? uplink->cause : NULL},
              data);
    }
}

static void free_uplink(void *data)
{
    creel__uplink *uplink = data;

    creel__check_cancel(uplink->check);
    event_free(uplink->timer);
    free(uplink->name);
    free(uplink->cause);
    free(uplink);
}

/* A spider may make up a new proxy URL for each request. */
void creel__uplinks_trim(creel__hosts *hosts)
{
    creel__outages *outages = &hosts->outages;

    while (outages->proxies.count > MOST_PROXIES) {
        creel__uplink *uplink =
            CREEL__CONTAINER(creel__list_pop(&outages->proxies_by_use), creel__uplink, by_use);

        if (uplink->waiting.first || uplink->doubted.first) {
            creel__list_add(&outages->proxies_by_use, &uplink->by_use);
            return;
        }
        outages->resting_proxies -= creel__breaker_is_open(&uplink->breaker);
        creel__list_remove(&outages->awaited_proxies, &uplink->awaited);
        free_uplink(creel__table_remove(&outages->proxies, uplink->proxy, strlen(uplink->proxy)));
    }
}

void creel__uplinks_clear(creel__hosts *hosts)
{
    creel__table_clear(&hosts->outages.proxies, free_uplink);
    free_uplink(hosts->outages.network);
    free_uplink(hosts->outages.resolver);
}

/* routes.c: the breaker of each route: a site, and the proxy that leads to it.
 *
 * A connection that cannot be made says something about the host. Silence or a 5xx may be true of
 * just one URL, so the request waits while a stand-in asks for another; if that is answered, the
 * failure is the request's own after all. A site that has never answered gets no such patience,
 * unless it is there and answers everything with errors.
 *
 * When no page of a site has worked, a few gateway errors may be an outage or just those URLs. The
 * wait is then tentative: if it runs out, the site is not given up, and each failure is its own. */
#include "engine/hosts/private.h"

#include "async/timer.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* Silence is asked in each way before patience ends: robots.txt, a known page, its own URL. */
    PROBE_KINDS = 3,
    BLOCKS_IN_A_ROW = 3,
    /* So many different URLs must fail before a site that was never well counts as down. */
    STRANGER_ERRORS = 5,
    /* In a crawl of no more sites than this, each is too large a part to be let go lightly. */
    FEW_SITES = 32,
    /* A site that is broken for good should not be asked through every proxy of a long list. */
    TENTATIVE_ROUTES = 4
};

typedef struct creel__route {
    struct creel__route *next;
    creel__site *site;
    char *proxy, *name;
    creel__breaker breaker;
    creel__trouble trouble;
    creel__error_streak errors;
    unsigned failed_urls; /* whose first try met a server error */
    bool tentative;
    unsigned blocks;  /* in a row */
    bool covers_site; /* it was given up, and no other route to the site works either */
    char cause[120];  /* of the last failure */
    struct event *timer;
    creel__list waiting;
    creel__download *probe;
} creel__route;

static creel__outages *outages_of(const creel__route *route)
{
    return &route->site->hosts->outages;
}

static creel__route *find(const creel__site *site, const char *proxy)
{
    creel__route *route = site ? site->routes : NULL;

    while (route && !route->covers_site && strcmp(route->proxy, proxy) != 0)
        route = route->next;
    return route;
}

static double limit_of(const creel__route *route)
{
    const creel__outages *outages = outages_of(route);

    return route->tentative && outages->sites.count > FEW_SITES ? outages->brief_limit
                                                                : outages->limit;
}

static double due_at(const creel__route *route)
{
    return creel__breaker_due(&route->breaker, route->waiting.first != NULL, limit_of(route));
}

static void set_timer(const creel__route *route)
{
    if (route->waiting.first && !route->probe)
        creel__timer_set(route->timer, due_at(route) - creel__now());
}

static creel__wait_reason reason_of(const creel__route *route)
{
    if (route->trouble == CREEL__BLOCKED)
        return CREEL__WAITS_FOR_BLOCK;
    return creel__breaker_is_open(&route->breaker) ? CREEL__WAITS_FOR_HOST : CREEL__WAITS_FOR_CHECK;
}

static void park(creel__route *route, creel__download *download)
{
    creel__hold(download, &route->waiting, reason_of(route), route->name, &route->breaker);
    set_timer(route);
}

void creel__route_explain(const creel__route *route, creel__wait_visitor *visit, void *data)
{
    visit(data, reason_of(route), route->name, 0);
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

/* What a probe asks for; NULL for the download's own URL. */
static const char *probe_path(const creel__route *route, const creel__download *download)
{
    const char *robots = "/robots.txt", *page = route->site->page ? route->site->page : robots;
    unsigned round = route->breaker.failed_probes + creel__breaker_is_open(&route->breaker);
    const char *method = download->request->method;
    bool own_turn = strcmp(method, "GET") == 0 && !download->facts.holds_own;

    switch (route->trouble) {
    case CREEL__SILENCE:
        return round % PROBE_KINDS == 0                ? robots
               : round % PROBE_KINDS == 1 || !own_turn ? page
                                                       : NULL;
    case CREEL__SERVER_ERROR: /* robots.txt is often a plain file, which outlives the program */
        if (route->tentative && route->site->known && !route->site->page)
            return NULL;
        return round % 2 == 0 || !own_turn ? page : NULL;
    default: /* the request that met silence may be what brought the server down */
        return download->facts.holds_own ? robots : NULL;
    }
}

static void make_probe(creel__route *route, creel__download *download)
{
    const char *path = probe_path(route, download);

    route->probe = download;
    download->facts.probing = route;
    download->stand_in = path ? stand_in_for(download->request, path) : NULL;
}

static void on_timer(evutil_socket_t fd, short what, void *data)
{
    creel__route *route = data;
    creel__download *first = creel__first_in(&route->waiting);

    if (first && !route->probe) {
        make_probe(route, first);
        creel__release(first, CREEL__PROBE);
    }
}

static creel__route *route_for(creel__site *site, const char *proxy)
{
    creel__route *route = find(site, proxy);

    if (route)
        return route;

    char *label = creel__proxy_label(proxy);
    route = creel__malloc(sizeof *route);
    *route = (creel__route){
        .next = site->routes,
        .site = site,
        .proxy = creel__strdup(proxy),
        .name = creel__asprintf("%s%s%s", site->key, *proxy ? " through " : "", label),
        .timer = evtimer_new(site->hosts->options.control->base, on_timer, route)};
    free(label);
    site->hosts->outages.routes++;
    return site->routes = route;
}

static void unlink_route(const creel__route *route)
{
    creel__route **link = &route->site->routes;

    while (*link != route)
        link = &(*link)->next;
    *link = route->next;
}

static void free_route(creel__route *route)
{
    unlink_route(route);
    outages_of(route)->routes--;
    event_free(route->timer);
    free(route->proxy);
    free(route->name);
    free(route);
}

void creel__route_end_probe(creel__download *download)
{
    creel__route *route = download->facts.probing;

    download->stand_in = NULL;
    download->facts.probing = NULL;
    if (route) {
        route->probe = NULL;
        set_timer(route);
    }
}

static void abandon(const creel__route *route, creel__download *download)
{
    download->facts.trouble = route->trouble;
    download->facts.cause = creel__arena_printf(
        download->request->arena, "%s has stopped answering (%s)", route->name, route->cause);
    creel__release(download, CREEL__ABANDON);
}

bool creel__route_admits(creel__download *download)
{
    creel__hosts *hosts = download->hosts;
    creel__route *route =
        hosts->outages.routes && !download->facts.probing
            ? find(creel__site_of(hosts, download->request), download->facts.proxy)
            : NULL;

    if (!route || route->breaker.state == CREEL__BREAKER_CLOSED)
        return true;
    if (!route->probe && download->facts.started_at >= due_at(route)) {
        make_probe(route, download);
        return true;
    }
    if (route->breaker.state != CREEL__BREAKER_GIVEN_UP)
        park(route, download);
    else if (route->trouble == CREEL__BLOCKED)
        return true; /* a block spends retries, so each request ends by itself */
    else
        abandon(route, download);
    return false;
}

bool creel__route_doubts_silence(const creel__download *download)
{
    const creel__route *route = download->facts.probing;

    return route && route->breaker.state == CREEL__BREAKER_DOUBTED &&
           route->trouble == CREEL__SILENCE && !*route->proxy;
}

static void close_route(creel__route *route)
{
    bool was_open = creel__breaker_is_open(&route->breaker);
    creel__site *site = route->site;

    if (was_open)
        creel__log_back(site->hosts, &site->flapping, route->name);
    for (creel__download *download; (download = creel__first_in(&route->waiting));) {
        if (was_open || !download->facts.holds_own)
            creel__resend_after_outage(download, site->answered_at);
        else
            creel__release(download, CREEL__BLAME);
    }
    /* What waits for another route to this site can now take this one. */
    for (creel__route *other = site->routes; other && was_open; other = other->next) {
        while (creel__breaker_is_open(&other->breaker) && other->waiting.first)
            creel__resend_after_outage(creel__first_in(&other->waiting), 0);
    }
    if (route->probe)
        route->probe->facts.probing = NULL;
    route->probe = NULL;
    if (!was_open && route->trouble == CREEL__SERVER_ERROR) {
        route->tentative = false;
        creel__streak_check_passed(&route->errors);
        creel__breaker_close(&route->breaker);
    } else {
        free_route(route);
    }
}

static void end_block_probe(creel__route *route)
{
    double now = creel__now();

    creel__breaker_probe_failed(&route->breaker, now); /* until a stage reports otherwise */
    creel__route_end_probe(route->probe);
    if (creel__breaker_overdue(&route->breaker, now, outages_of(route)->limit, 0)) {
        creel__breaker_give_up(&route->breaker);
        creel__release_all(&route->waiting, CREEL__RESEND);
    }
}

void creel__route_answered(creel__download *download, const creel__transfer_end *end)
{
    creel__route *route = download->facts.probing;
    const creel__site *site = end->answered ? creel__site_answered(download, end) : NULL;

    if (route && route->trouble == CREEL__BLOCKED) {
        end_block_probe(route);
    } else if (route) {
        if (download->stand_in)
            park(route, download);
        download->stand_in = NULL;
        close_route(route);
    } else if (download->stand_in) { /* the route was closed while it was away */
        download->stand_in = NULL;
        creel__resend_after_outage(download, 0);
    } else if ((route = find(site, download->facts.proxy)) &&
               route->breaker.state == CREEL__BREAKER_CLOSED) {
        /* Only a probe closes one: an old connection does not show that new ones work. */
        route->errors = (creel__error_streak){0};
        route->failed_urls = 0;
        if (!route->blocks)
            free_route(route);
    }
}

static void note_failure(creel__route *route, const creel__download *download)
{
    const creel__case *facts = &download->facts;

    route->trouble = facts->trouble;
    snprintf(route->cause, sizeof route->cause, "%s", facts->cause);
    if (facts->retry_after)
        route->breaker.not_before = creel__now() + facts->retry_after;
}

static void announce(const creel__route *route, const creel__download *download)
{
    creel__log_down(route->site->hosts, &route->site->flapping,
                    "%s has stopped answering (%s); its requests are waiting", route->name,
                    route->cause);
    if (route->trouble != CREEL__SERVER_ERROR)
        creel__uplink_doubt(download);
}

static bool may_try_another_proxy(const creel__route *route)
{
    int routes = 0;

    for (const creel__route *each = route->site->routes; each; each = each->next)
        routes += creel__breaker_is_open(&each->breaker);
    return *route->proxy && (!route->tentative || routes < TENTATIVE_ROUTES);
}

/* The download has failed on a route that is open or in doubt. */
static void absorb(creel__route *route, creel__download *download)
{
    const creel__case *facts = &download->facts;
    bool is_open = creel__breaker_is_open(&route->breaker);

    if (facts->holds_own && facts->own.unreachable)
        creel__drop_own_failure(download); /* the server never saw it */
    if (facts->holds_own && !creel__is_safe_to_repeat(download))
        creel__release(download, CREEL__BLAME);
    else if (route->breaker.state == CREEL__BREAKER_GIVEN_UP)
        abandon(route, download);
    else if (is_open && may_try_another_proxy(route))
        creel__resend_after_outage(download, route->site->answered_at);
    else
        park(route, download);
}

static void give_up(creel__route *route)
{
    creel__outage_log(route->site->hosts, CREEL_WARNING,
                      "%s has not answered for %g s, while others have; its requests fail",
                      route->name, outages_of(route)->limit);
    creel__breaker_give_up(&route->breaker);
    if (route->site->answered_at < route->breaker.opened_at) {
        route->covers_site = true;
        unlink_route(route);
        route->next = route->site->routes;
        route->site->routes = route;
    }
    for (creel__route *each = route; each && (each == route || route->covers_site);
         each = each->next) {
        while (each->waiting.first)
            abandon(route, creel__first_in(&each->waiting));
    }
}

static void end_tentative_wait(creel__route *route)
{
    creel__outage_log(route->site->hosts, CREEL_WARNING,
                      "%s has given no page for %g s; its requests wait no longer", route->name,
                      limit_of(route));
    route->site->had_its_chance = true;
    creel__release(route->probe, CREEL__BLAME);
    creel__route_end_probe(route->probe);
    creel__release_all(&route->waiting, CREEL__BLAME);
    free_route(route);
}

static void judge_probe(creel__route *route, creel__download *download)
{
    const creel__control *control = download->hosts->options.control;
    const creel__case *facts = &download->facts;
    double now = creel__now(), limit = limit_of(route);
    unsigned least_probes = facts->trouble == CREEL__UNREACHABLE ? 0 : PROBE_KINDS - 1;
    bool overdue = creel__breaker_overdue(&route->breaker, now, limit, least_probes);
    /* An error shows that the host was reached, and so does an answer by another route. */
    bool was_reached = (facts->trouble == CREEL__SERVER_ERROR && !*facts->proxy &&
                        creel__has_other_witness(download)) ||
                       route->site->answered_at > route->breaker.opened_at;

    if (overdue && route->tentative) {
        end_tentative_wait(route);
        return;
    }
    if (overdue && !was_reached && facts->uplink_verdict == CREEL__UPLINK_UNASKED) {
        creel__uplink_judge(download);
        return;
    }
    /* A probe's failure is expected, and does not count toward the limit on resends. */
    if (!download->stand_in && creel__is_safe_to_repeat(download))
        creel__drop_own_failure(download);
    note_failure(route, download);
    if (creel__breaker_probe_failed(&route->breaker, now)) {
        announce(route, download);
        for (size_t left = creel__list_length(&route->waiting, SIZE_MAX); left; left--)
            absorb(route, creel__first_in(&route->waiting));
    }
    if (overdue && (was_reached || facts->uplink_verdict == CREEL__UPLINK_SOUND))
        give_up(route);
    else if (overdue)
        control->end(control->crawl, CREEL__ABORTED,
                     "%s has not answered for %g s (%s), and nor has any other host; its requests "
                     "are still pending (-s outage_limit=0 lets them fail)",
                     route->name, limit, route->cause);
    creel__route_end_probe(download);
    if (route->breaker.state == CREEL__BREAKER_GIVEN_UP && *facts->proxy && !route->covers_site)
        creel__resend_after_outage(download, 0); /* another proxy still reaches the site */
    else
        absorb(route, download);
}

/* How many URLs have failed because the robots.txt that this asks for has; -1 for other requests.
 */
static int64_t turned_away(const creel_request *req)
{
    return creel_meta_int(req, "creel_turned_away", -1);
}

/* With so many URLs lost and nothing answered, the site is down. */
static bool fails_everything(const creel__route *route, const creel_request *req)
{
    return !route->site->known &&
           (route->failed_urls >= STRANGER_ERRORS || turned_away(req) >= STRANGER_ERRORS);
}

static void count_url(creel__route *route, const creel__download *download)
{
    const creel_request *req = download->request;

    route->failed_urls += !req->inner && !req->retries;
    if (fails_everything(route, req))
        route->tentative = false;
}

/* Whether the route's server errors now call for a check. */
static bool count_error(creel__route *route, const creel__download *download)
{
    const creel_request *req = download->request;
    const creel__site *site = route->site;
    int64_t retries = creel_value_int(creel_request_setting(req, "retries"), 0);
    /* The requests that wait for a robots.txt spend their own retries on its failures. */
    bool is_repeat = req->inner ? creel_meta_int(req, "creel_holds_up_retry", 0) : req->retries;
    bool is_due = creel__streak_add(&route->errors, !is_repeat,
                                    req->inner ? is_repeat : req->retries >= retries);
    bool is_gateway = creel__is_gateway_error(creel_response_status(download->facts.own.response));
    bool may_be_away = is_gateway && !site->page && !site->had_its_chance;

    /* With no retries, the first page of an outage would be lost before any streak began. */
    is_due |= is_gateway && site->page && !req->inner && !retries && !route->errors.checks;
    if (site->known) {
        /* The checks that have passed were of robots.txt, which says nothing about the pages. */
        route->tentative =
            may_be_away && route->errors.checks && route->failed_urls >= STRANGER_ERRORS;
        return is_due || route->tentative;
    }
    if (fails_everything(route, req))
        return true;
    if (!creel__has_other_witness(download))
        return is_due && may_be_away;
    /* A page is not held up for a fetch that is not worth a retry, such as another site's script.
     */
    route->tentative = is_due && may_be_away && (!req->inner || is_repeat || retries > 0);
    return route->tentative;
}

void creel__route_judge(creel__download *download)
{
    const creel__case *facts = &download->facts;
    creel__site *site = creel__site_of(download->hosts, download->request);
    creel__route *route = facts->probing ? facts->probing : find(site, facts->proxy);
    bool is_error = facts->trouble == CREEL__SERVER_ERROR;
    bool is_closed = !route || route->breaker.state == CREEL__BREAKER_CLOSED;

    if (!is_error)
        site->failed_at = creel__now();
    if (!creel__site_recall(site, download))
        return;
    if (is_error && !facts->probing && !download->stand_in) {
        route = route_for(site, facts->proxy);
        count_url(route, download);
    }
    if (facts->probing) {
        judge_probe(route, download);
    } else if (download->stand_in) { /* the route was closed while it was away */
        creel__resend_after_outage(download, 0);
    } else if (!is_closed && route->trouble != CREEL__BLOCKED) {
        absorb(route, download);
    } else if (is_error ? count_error(route, download) : site->known) {
        route = route_for(site, facts->proxy);
        note_failure(route, download);
        if (facts->trouble != CREEL__UNREACHABLE)
            creel__breaker_doubt(&route->breaker, creel__now());
        else if (creel__breaker_trip(&route->breaker, creel__now()))
            announce(route, download);
        absorb(route, download);
    } else if (!is_error && facts->uplink_verdict == CREEL__UPLINK_UNASKED &&
               facts->own.code != CREEL_NO_SUCH_HOST) {
        creel__uplink_judge(download);
    } else {
        creel__release(download, CREEL__BLAME);
    }
}

double creel__hosts_route_wait(creel__hosts *hosts, const creel_request *req, const char *proxy,
                               bool is_repeat)
{
    const creel__route *route =
        hosts->outages.routes ? find(creel__site_find(hosts, req), proxy) : NULL;
    bool trusted = true;
    double wait = *proxy ? creel__proxy_wait(hosts, proxy, &trusted) : 0;

    if (route && route->breaker.state != CREEL__BREAKER_CLOSED) {
        double own = route->probe ? 1 : due_at(route) - creel__now();

        trusted = false;
        wait =
            own > 0 && route->breaker.state == CREEL__BREAKER_GIVEN_UP ? INFINITY : fmax(wait, own);
    }
    /* A request that has failed once should not be the one to find out. */
    return is_repeat && !trusted ? fmax(wait, 1e-3) : wait;
}

void creel__hosts_route_report(creel__hosts *hosts, const creel_request *req, bool blocked)
{
    const char *proxy = creel__proxy_of(req);
    creel__route *route = blocked                 ? route_for(creel__site_of(hosts, req), proxy)
                          : hosts->outages.routes ? find(creel__site_find(hosts, req), proxy)
                                                  : NULL;

    if (!route)
        return;
    route->blocks = blocked ? route->blocks + 1 : 0;
    if (route->breaker.state != CREEL__BREAKER_CLOSED) {
        if (!blocked && route->trouble == CREEL__BLOCKED)
            close_route(route);
    } else if (route->blocks >= BLOCKS_IN_A_ROW && hosts->outages.limit > 0) {
        route->trouble = CREEL__BLOCKED;
        creel__breaker_trip(&route->breaker, creel__now());
        creel__log_down(hosts, &route->site->flapping, "%s is blocking requests; it is resting",
                        route->name);
    }
}

static bool is_busy(const creel__site *site)
{
    for (const creel__route *route = site->routes; route; route = route->next) {
        if (route->probe || route->waiting.first)
            return true;
    }
    return site->recalling;
}

void creel__routes_trim(creel__hosts *hosts, size_t most)
{
    creel__outages *outages = &hosts->outages;

    /* Busy sites are few, and each call passes over only a few of them. */
    for (int passed = 0; outages->sites.count > most && passed < 4;) {
        creel__site *site = CREEL__CONTAINER(outages->sites_by_use.first, creel__site, link);

        if (most && is_busy(site)) {
            creel__list_add(&outages->sites_by_use, creel__list_pop(&outages->sites_by_use));
            passed++;
            continue;
        }
        for (creel__route *route = site->routes, *next; route; route = next) {
            next = route->next;
            free_route(route);
        }
        creel__site_forget(site);
    }
}

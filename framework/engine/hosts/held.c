/* held.c: downloads that wait for a verdict or for a breaker. They hold no slot. */
#include "engine/hosts/private.h"

#include "base/clock.h"

#include <stdlib.h>

creel__download *creel__first_in(const creel__list *list)
{
    return list->first ? CREEL__CONTAINER(list->first, creel__download, link) : NULL;
}

size_t creel__list_length(const creel__list *list, size_t most)
{
    size_t length = 0;

    for (const creel__link *link = list->first; link && length < most; link = link->next)
        length++;
    return length;
}

void creel__unhold(creel__download *download)
{
    creel__outages *outages = &download->hosts->outages;
    creel__case *facts = &download->facts;

    outages->held_fetches -= facts->held && download->request->inner;
    outages->stopped -= facts->stops_crawl;
    facts->held = facts->stops_crawl = false;
    facts->awaits = NULL;
    facts->awaits_name = NULL;
}

void creel__hold(creel__download *download, creel__list *list, creel__wait_reason reason,
                 const char *name, const creel__breaker *breaker)
{
    creel__outages *outages = &download->hosts->outages;
    creel__case *facts = &download->facts;

    creel__unhold(download);
    facts->held = true;
    facts->stops_crawl = reason == CREEL__WAITS_FOR_NETWORK || reason == CREEL__WAITS_FOR_PROXY;
    facts->reason = reason;
    facts->awaits = breaker;
    facts->awaits_name = name;
    outages->held_fetches += download->request->inner;
    outages->stopped += facts->stops_crawl;
    creel__slots_wait_in(download, list);
    creel__wake(download->hosts->options.control);
}

void creel__release(creel__download *download, creel__fate fate)
{
    download->facts.fate = fate;
    creel__hold(download, &download->hosts->outages.released, CREEL__WAITS_FOR_CHECK, NULL, NULL);
}

void creel__release_all(creel__list *list, creel__fate fate)
{
    while (list->first)
        creel__release(creel__first_in(list), fate);
}

void creel__drop_own_failure(creel__download *download)
{
    if (download->facts.holds_own)
        creel__response_free(download->facts.own.response);
    download->facts.holds_own = false;
}

bool creel__is_safe_to_repeat(const creel__download *download)
{
    const creel__transfer_end *own = &download->facts.own;
    const char *method = download->request->method;

    return own->unreachable || own->fault > CREEL__HOST_FAULT || strcmp(method, "GET") == 0 ||
           strcmp(method, "HEAD") == 0;
}

/* A request that fails in an outage is sent again without using a retry. Those resends are limited,
 * or a URL that brings its server or its proxy down would be tried for ever. Failures within one
 * outage count once. */
void creel__resend_after_outage(creel__download *download, double worked_at)
{
    creel__case *facts = &download->facts;
    unsigned most = *facts->proxy || facts->fault > CREEL__HOST_FAULT ? 3 : 1;

    if (!facts->holds_own) {
        creel__release(download, CREEL__RESEND);
        return;
    }
    facts->outages_met += worked_at > facts->met_outage_at;
    facts->met_outage_at = creel__now();
    creel__release(download, facts->outages_met <= most && creel__is_safe_to_repeat(download)
                                 ? CREEL__RESEND
                                 : CREEL__BLAME);
}

void creel__outage_log(creel__hosts *hosts, creel_level level, const char *format, ...)
{
    enum {
        MOST_LINES = 20,
        IN_SECONDS = 10
    };
    creel__outages *outages = &hosts->outages;
    double now = creel__now();
    va_list args;

    if (now > outages->logged_at + IN_SECONDS) {
        outages->logged_at = now;
        outages->lines = 0;
    }
    va_start(args, format);
    char *line = creel__vasprintf(format, args);
    va_end(args);
    creel_log(outages->lines++ < MOST_LINES ? level : CREEL_DEBUG, "%s", line);
    free(line);
}

/* A change that lasts this long is news again. */
static const double steady_seconds = 60;

void creel__log_down(creel__hosts *hosts, creel__flapping *flapping, const char *format, ...)
{
    va_list args;

    flapping->down_at = creel__now();
    if (flapping->back_at && flapping->down_at < flapping->back_at + steady_seconds)
        flapping->relapses++;
    else
        flapping->relapses = 0;
    va_start(args, format);
    char *line = creel__vasprintf(format, args);
    va_end(args);
    if (flapping->relapses > 1)
        creel_log(CREEL_DEBUG, "%s", line);
    else
        creel__outage_log(hosts, CREEL_WARNING, "%s%s", line,
                          flapping->relapses ? " again, and while it comes and goes the log will "
                                               "not say so each time"
                                             : "");
    free(line);
}

void creel__log_back(creel__hosts *hosts, creel__flapping *flapping, const char *name)
{
    flapping->back_at = creel__now();
    if (flapping->relapses && flapping->back_at < flapping->down_at + steady_seconds)
        creel_log(CREEL_DEBUG, "%s is back", name);
    else
        creel__outage_log(hosts, CREEL_INFO, "%s is back", name);
}

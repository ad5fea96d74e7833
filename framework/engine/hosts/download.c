/* download.c: a download's way past the breakers to a slot, and back with a verdict. */
#include "engine/hosts/private.h"

#include "base/clock.h"

#include <stdlib.h>

/* A longer Retry-After is left to the stages, which pause the whole host. */
static const double longest_retry_after = 60;

static void send_download(creel__download *download)
{
    download->facts.started_at = creel__now();
    if (creel__route_admits(download) && creel__uplink_admits(download))
        creel__slots_request(download);
}

/* 0 without the header, and infinite for a date. */
static double retry_after(const creel_response *res)
{
    const char *text = creel_response_header(res, "Retry-After");

    return !text ? 0 : text[strspn(text, "0123456789.")] ? INFINITY : strtod(text, NULL);
}

static creel__trouble trouble_of(const creel__download *download, const creel__transfer_end *end)
{
    int status = creel_response_status(end->response);

    if (end->code == CREEL_FORBIDDEN || end->code == CREEL_FAILED)
        return CREEL__NO_TROUBLE;
    if (end->unreachable || end->fault > CREEL__HOST_FAULT ||
        creel__is_gateway_error(end->proxy_status))
        return CREEL__UNREACHABLE;
    if (end->code == CREEL_TIMEOUT || end->code == CREEL_BROKEN_CONNECTION ||
        end->code == CREEL_TRUNCATED || end->silent)
        return !end->answered            ? CREEL__SILENCE
               : download->facts.probing ? CREEL__NO_TROUBLE
                                         : CREEL__CUT_SHORT;
    /* 501 and 505 are about the request. Any answer at all ends a doubt about silence. */
    if (status < 500 || status == 501 || status == 505 ||
        retry_after(end->response) > longest_retry_after || creel__route_doubts_silence(download))
        return CREEL__NO_TROUBLE;
    return CREEL__SERVER_ERROR;
}

/* A proxy's refusal is never handed on as if the site had answered it. */
static creel__transfer_end as_judged(const creel__download *download, creel__transfer_end end)
{
    if (*download->facts.proxy && creel_response_status(end.response) == 407) {
        creel__response_free(end.response);
        return (creel__transfer_end){.code = CREEL_NO_CONNECTION,
                                     .message =
                                         "the proxy answered HTTP 407: it wants a valid login",
                                     .fault = CREEL__PROXY_FAULT,
                                     .unreachable = true};
    }
    /* One that refuses a tunnel may refuse only this host, which a check of another will show. */
    if (end.fault == CREEL__PROXY_FAULT && end.proxy_status && end.proxy_status != 407) {
        end.fault = CREEL__HOST_FAULT;
        end.unreachable = true;
    }
    return end;
}

static void judge(creel__download *download)
{
    creel__case *facts = &download->facts;
    bool may_be_proxys = *facts->proxy && !facts->probing && facts->holds_own &&
                         creel__is_gateway_error(creel_response_status(facts->own.response));
    bool was_reached = facts->trouble == CREEL__SERVER_ERROR && !*facts->proxy;

    if (facts->uplink_verdict == CREEL__UPLINK_UNASKED &&
        (facts->fault > CREEL__HOST_FAULT || facts->trouble == CREEL__CUT_SHORT || may_be_proxys ||
         (!was_reached && creel__uplink_failed(download)))) {
        creel__uplink_judge(download);
        return;
    }
    facts->stuck_since = 0;
    if (facts->trouble == CREEL__CUT_SHORT || download->hosts->outages.limit <= 0)
        creel__release(download, CREEL__BLAME);
    else
        creel__route_judge(download);
}

static void note_failure(creel__download *download, const creel__transfer_end *end)
{
    creel__case *facts = &download->facts;
    const creel_response *res = end->response;

    facts->fault = end->fault;
    facts->cause =
        res ? creel__arena_printf(download->request->arena, "HTTP %d", res->status) : end->message;
    facts->retry_after = res ? retry_after(res) : 0;
    facts->uplink_verdict = CREEL__UPLINK_UNASKED;
    if (download->stand_in) {
        creel__response_free(end->response);
        return;
    }
    creel__drop_own_failure(download);
    facts->own = *end;
    facts->holds_own = true;
}

static void after_transfer(creel__download *download, const creel__transfer_end *raw)
{
    creel__case *facts = &download->facts;
    bool stood_in = download->stand_in != NULL;

    download->events->transferred(download->data, raw->response, raw->code, raw->public_server);

    const creel__transfer_end end = as_judged(download, *raw);

    facts->probes_uplink = false;
    facts->trouble = trouble_of(download, &end);
    if (end.answered && facts->trouble != CREEL__CUT_SHORT &&
        !(*facts->proxy && creel__is_gateway_error(creel_response_status(end.response))))
        creel__uplink_answered(download);
    if (facts->trouble != CREEL__NO_TROUBLE) {
        if (facts->trouble == CREEL__CUT_SHORT)
            creel__site_answered(download, &end);
        note_failure(download, &end);
        judge(download);
        return;
    }
    facts->stuck_since = 0;
    creel__route_answered(download, &end);
    if (stood_in) {
        creel__response_free(end.response);
        return;
    }
    creel__drop_own_failure(download);
    download->events->ended(download->data, CREEL__DOWNLOADED, end.response, end.code, end.message);
}

static void meet_fate(creel__download *download)
{
    creel__case *facts = &download->facts;
    const creel__download_events *events = download->events;

    creel__unhold(download);
    if (facts->fate == CREEL__REJUDGE) {
        judge(download);
        return;
    }
    if (facts->fate == CREEL__PROBE) {
        send_download(download);
        return;
    }
    creel__route_end_probe(download);
    facts->probes_uplink = false;
    if (facts->fate == CREEL__BLAME && facts->holds_own) {
        facts->holds_own = false;
        creel__slots_wait_in(download, NULL);
        events->ended(download->data, CREEL__DOWNLOADED, facts->own.response, facts->own.code,
                      facts->own.message);
        return;
    }
    creel__drop_own_failure(download);
    if (facts->fate == CREEL__ABANDON) {
        creel__slots_wait_in(download, NULL);
        events->ended(download->data, CREEL__GIVEN_UP, NULL,
                      facts->trouble == CREEL__SERVER_ERROR ? CREEL_BAD_STATUS
                                                            : CREEL_NO_CONNECTION,
                      facts->cause);
    } else if (*facts->proxy) {
        creel__slots_wait_in(download, NULL);
        events->ended(download->data, CREEL__SEND_AGAIN, NULL, CREEL_OK, NULL);
    } else {
        send_download(download);
    }
}

void creel__downloads_pump(creel__hosts *hosts)
{
    for (creel__download *download; (download = creel__first_in(&hosts->outages.released));)
        meet_fate(download);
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
    download->facts.proxy = req->overrides ? creel__proxy_of(req) : download->hosts->outages.proxy;
    send_download(download);
}

bool creel__download_cancel(creel__download *download)
{
    if (!download->transfer && !download->waiting_in)
        return false;
    creel__unhold(download);
    creel__slots_cancel(download);
    creel__route_end_probe(download);
    creel__drop_own_failure(download);
    return true;
}

void creel__download_explain(const creel__download *download, creel__wait_visitor *visit,
                             void *data)
{
    const creel__case *facts = &download->facts;
    double now = creel__now();

    if (!download->waiting_in) {
        /* A lone request that is out as a probe is still held up by its breaker. */
        if (facts->probing && download->transfer)
            creel__route_explain(facts->probing, visit, data);
        return;
    }

    const creel__host *host = download->host;
    const creel__pace *pace =
        download->waiting_in == &host->waiting || !host->server ? &host->pace : &host->server->pace;

    if (facts->held)
        visit(data, facts->reason, facts->awaits_name ? facts->awaits_name : host->name,
              facts->awaits
                  ? creel__breaker_due(facts->awaits, true, download->hosts->outages.limit)
                  : 0);
    else if (pace->paused_until > now)
        visit(data, CREEL__WAITS_FOR_PAUSE, host->name, pace->paused_until);
    else if (creel__pace_wait(pace, now) > 0)
        visit(data, CREEL__WAITS_FOR_DELAY, host->name, now + creel__pace_wait(pace, now));
}

/* transfer.c: one request on the wire, from its start to what became of it.
 *
 * The timeouts are ours, not libcurl's, so that time spent waiting for the budget does not count.
 */
#include "engine/hosts/transfer.h"

#include "async/timer.h"
#include "base/clock.h"
#include "base/meter.h"
#include "engine/hosts/address.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

static void set_timer(const creel__transfer *transfer, double now)
{
    const struct creel__transfer_run *run = &transfer->run;
    double due = run->options.stall_timeout > 0
                     ? fmin(run->deadline, run->last_byte + run->options.stall_timeout)
                     : run->deadline;

    if (isfinite(due))
        creel__timer_set(transfer->timer, due - now);
}

static void on_timer(evutil_socket_t fd, short what, void *data)
{
    creel__transfer *transfer = data;
    const struct creel__transfer_run *run = &transfer->run;
    double now = creel__now();

    if (run->paused_at && !run->code)
        return;
    if (now >= run->deadline)
        creel__transfer_refuse(transfer, CREEL_TIMEOUT, "timed out after %g s",
                               run->options.timeout);
    else if (run->options.stall_timeout > 0 && now >= run->last_byte + run->options.stall_timeout)
        creel__transfer_refuse(transfer, CREEL_TIMEOUT, "nothing came for %g s",
                               run->options.stall_timeout);
    if (run->code || (run->refused_address && run->options.proxy))
        creel__transfer_finish(transfer, CURLE_ABORTED_BY_CALLBACK);
    else
        set_timer(transfer, now);
}

static creel__transfer *spare_transfer(creel__downloader *downloader)
{
    creel__link *link = downloader->spare.last; /* the warmest */

    if (link) {
        creel__list_remove(&downloader->spare, link);
        return CREEL__CONTAINER(link, creel__transfer, link);
    }

    creel__transfer *transfer = creel__calloc(sizeof *transfer);
    transfer->downloader = downloader;
    transfer->easy = curl_easy_init();
    transfer->timer = evtimer_new(downloader->base, on_timer, transfer);
    creel__transfer_configure_handle(transfer);
    return transfer;
}

void creel__transfer_free(creel__transfer *transfer)
{
    curl_easy_cleanup(transfer->easy);
    event_free(transfer->timer);
    free(transfer);
}

creel__transfer *creel__transfer_start(creel__downloader *downloader, const creel_request *req,
                                       const creel__transfer_events *events, void *data)
{
    CREEL__METER(&creel__meters.network);
    creel__transfer *transfer = spare_transfer(downloader);
    struct creel__transfer_run *run = &transfer->run;
    double now = creel__now();

    *run = (struct creel__transfer_run){.request = req,
                                        .events = events,
                                        .data = data,
                                        .options = req->overrides ? creel__transfer_options_of(req)
                                                                  : downloader->options,
                                        .started = now,
                                        .last_byte = now};
    run->deadline = run->options.timeout > 0 ? now + run->options.timeout : INFINITY;
    transfer->curl_error[0] = '\0';
    creel__list_add(&downloader->running, &transfer->link);

    /* Behind a proxy we never learn the address, so only the URL can tell. */
    if (run->options.proxy &&
        !creel__transfer_may_reach(transfer, creel__host_is_private(creel__url_host(&req->url)))) {
        creel__timer_set(transfer->timer, 0);
        return transfer;
    }
    creel__transfer_configure_request(transfer);
    curl_multi_add_handle(downloader->multi, transfer->easy);
    set_timer(transfer, now);
    return transfer;
}

void creel__downloader_review_budget(creel__downloader *downloader)
{
    for (creel__link *link = downloader->running.first; link && downloader->paused;
         link = link->next) {
        creel__transfer *transfer = CREEL__CONTAINER(link, creel__transfer, link);
        struct creel__transfer_run *run = &transfer->run;

        if (!run->paused_at || !creel__transfer_has_budget(transfer))
            continue;

        double now = creel__now();
        run->deadline += now - run->paused_at;
        run->last_byte = now;
        run->paused_at = 0;
        downloader->paused--;
        set_timer(transfer, now);
        if (curl_easy_pause(transfer->easy, CURLPAUSE_CONT) != CURLE_OK) {
            creel__transfer_refuse(transfer, CREEL_BROKEN_CONNECTION,
                                   "the transfer could not be resumed");
            creel__timer_set(transfer->timer, 0);
        }
    }
}

static void detach(creel__transfer *transfer)
{
    creel__downloader *downloader = transfer->downloader;
    struct creel__transfer_run *run = &transfer->run;

    curl_multi_remove_handle(downloader->multi, transfer->easy);
    event_del(transfer->timer);
    if (run->file && fclose(run->file) != 0)
        creel__transfer_refuse(transfer, CREEL_FAILED, "cannot write %s: %s", run->request->save_to,
                               strerror(errno));
    downloader->paused -= run->paused_at != 0;
    downloader->budget->downloading -= run->charged_bytes;
    downloader->budget->promised -= run->promised_bytes;
    creel__list_remove(&downloader->running, &transfer->link);
    creel__list_add(&downloader->spare, &transfer->link);
}

void creel__transfer_cancel(creel__transfer *transfer)
{
    detach(transfer);
    creel__response_free(transfer->run.response);
}

static creel_code code_of(CURLcode result)
{
    switch (result) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
        return CREEL_NO_SUCH_HOST;
    case CURLE_COULDNT_CONNECT:
    case CURLE_PROXY:
        return CREEL_NO_CONNECTION;
    case CURLE_OPERATION_TIMEDOUT:
        return CREEL_TIMEOUT;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        return CREEL_BAD_TLS;
    case CURLE_PARTIAL_FILE:
        return CREEL_TRUNCATED;
    case CURLE_OUT_OF_MEMORY: /* how libcurl reports a huge header line */
        return CREEL_TOO_LARGE;
    case CURLE_URL_MALFORMAT:
        return CREEL_FAILED;
    default:
        return CREEL_BROKEN_CONNECTION;
    }
}

static void explain(creel__transfer *transfer, CURLcode result)
{
    const struct creel__transfer_run *run = &transfer->run;

    if (result != CURLE_OK && run->refused_address && !run->connected) {
        creel__transfer_refuse(
            transfer, CREEL_FORBIDDEN,
            "a public page led to a private address; -s allow_private=true allows it");
    } else if (result == CURLE_OUT_OF_MEMORY) {
        creel__transfer_refuse(transfer, code_of(result), "a header line is too long");
    } else if (result != CURLE_OK) {
        creel__transfer_refuse(transfer, code_of(result), "%s",
                               transfer->curl_error[0] ? transfer->curl_error
                                                       : curl_easy_strerror(result));
    } else if (!run->headers_done) {
        creel__transfer_refuse(transfer, CREEL_TRUNCATED,
                               "the connection ended inside the headers");
    }
}

void creel__transfer_finish(creel__transfer *transfer, CURLcode result)
{
    detach(transfer);
    explain(transfer, result);

    /* A copy: the receiver may start another transfer on this handle. */
    const struct creel__transfer_run run = transfer->run;
    creel__transfer_end end = {
        .response = run.code ? NULL : run.response,
        .code = run.code,
        .message = run.message,
        .unreachable = run.code == CREEL_NO_SUCH_HOST || run.code == CREEL_NO_CONNECTION ||
                       (run.code == CREEL_TIMEOUT && !run.connected),
        .answered = run.response != NULL,
        .public_server = run.public_server && run.response,
    };

    /* libcurl connects again when a kept connection dies unanswered, and reports only that. */
    end.silent =
        (!end.unreachable || run.connected) && !end.answered && !run.options.proxy &&
        (end.unreachable || run.code == CREEL_TIMEOUT || run.code == CREEL_BROKEN_CONNECTION ||
         run.code == CREEL_TRUNCATED || result == CURLE_SSL_CONNECT_ERROR);
    end.unreachable &= !end.silent;
    if (run.code)
        creel__response_free(run.response);
    if (creel__metering())
        creel__meters.network.waiting += creel__now() - run.started;

    CREEL__METER(&creel__meters.engine);
    run.events->ended(run.data, &end);
}

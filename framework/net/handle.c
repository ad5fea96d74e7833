/* handle.c: one transfer on the wire, from its start to what became of it.
 *
 * The timeouts are ours, not libcurl's, so that time spent paused does not count.
 */
#include "net/handle.h"

#include "async/timer.h"
#include "base/clock.h"
#include "http/request.h"
#include "net/address.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

static void set_timer(const creel__handle *handle, double now)
{
    const struct creel__handle_run *run = &handle->run;
    double stall_timeout = handle->transfer->options.stall_timeout;
    double due =
        stall_timeout > 0 ? fmin(run->deadline, run->last_byte + stall_timeout) : run->deadline;

    if (isfinite(due))
        creel__timer_set(handle->timer, due - now);
}

static void on_timer(evutil_socket_t fd, short what, void *data)
{
    creel__handle *handle = data;
    creel__transfer *transfer = handle->transfer;
    const creel__transfer_options *options = &transfer->options;
    const struct creel__handle_run *run = &handle->run;
    double now = creel__now();

    if (run->paused_at && !transfer->code)
        return;
    if (now >= run->deadline)
        creel__transfer_refuse(transfer, CREEL_TIMEOUT, "timed out after %g s", options->timeout);
    else if (options->stall_timeout > 0 && now >= run->last_byte + options->stall_timeout)
        creel__transfer_refuse(transfer, CREEL_TIMEOUT, "nothing came for %g s",
                               options->stall_timeout);
    if (transfer->code || (run->refused_address && options->proxy))
        creel__handle_finish(handle, CURLE_ABORTED_BY_CALLBACK);
    else
        set_timer(handle, now);
}

static creel__handle *spare_handle(creel__client *client)
{
    creel__link *link = client->spare.last; /* the warmest */

    if (link) {
        creel__list_remove(&client->spare, link);
        return CREEL__CONTAINER(link, creel__handle, link);
    }

    creel__handle *handle = creel__calloc(sizeof *handle);
    handle->client = client;
    handle->easy = curl_easy_init();
    handle->timer = evtimer_new(client->base, on_timer, handle);
    creel__handle_configure(handle);
    return handle;
}

void creel__handle_free(creel__handle *handle)
{
    curl_easy_cleanup(handle->easy);
    event_free(handle->timer);
    free(handle);
}

void creel__client_send(creel__client *client, creel__transfer *transfer)
{
    creel__handle *handle = spare_handle(client);
    double now = creel__now(), timeout = transfer->options.timeout;

    transfer->handle = handle;
    handle->transfer = transfer;
    handle->run = (struct creel__handle_run){
        .started = now, .last_byte = now, .deadline = timeout > 0 ? now + timeout : INFINITY};
    handle->curl_error[0] = '\0';
    creel__list_add(&client->running, &handle->link);
    if (transfer->options.record_wire)
        transfer->wire.started_ms = creel__wall_ms();

    /* Behind a proxy we never learn the address, so only the URL can tell. */
    if (transfer->options.proxy &&
        !creel__handle_may_reach(handle, creel__host_is_private(creel__url_host(&transfer->url)))) {
        creel__timer_set(handle->timer, 0);
        return;
    }
    creel__handle_configure_transfer(handle);
    curl_multi_add_handle(client->multi, handle->easy);
    set_timer(handle, now);
}

void creel__client_resume(creel__client *client)
{
    for (creel__link *link = client->running.first; link && client->paused; link = link->next) {
        creel__handle *handle = CREEL__CONTAINER(link, creel__handle, link);
        struct creel__handle_run *run = &handle->run;

        if (!run->paused_at || !creel__handle_has_room(handle))
            continue;

        double now = creel__now();
        run->deadline += now - run->paused_at;
        run->last_byte = now;
        run->paused_at = 0;
        client->paused--;
        set_timer(handle, now);
        if (curl_easy_pause(handle->easy, CURLPAUSE_CONT) != CURLE_OK) {
            creel__transfer_refuse(handle->transfer, CREEL_BROKEN_CONNECTION,
                                   "the transfer could not be resumed");
            creel__timer_set(handle->timer, 0);
        }
    }
}

static void detach(creel__handle *handle)
{
    creel__client *client = handle->client;
    creel__transfer *transfer = handle->transfer;
    const struct creel__handle_run *run = &handle->run;

    curl_multi_remove_handle(client->multi, handle->easy);
    /* libcurl may trace an idle handle, whose transfer is gone. */
    if (transfer->options.record_wire)
        curl_easy_setopt(handle->easy, CURLOPT_VERBOSE, 0L);
    event_del(handle->timer);
    if (run->file && fclose(run->file) != 0)
        creel__transfer_refuse(transfer, CREEL_FAILED, "cannot write %s: %s",
                               transfer->options.save_to, strerror(errno));
    client->paused -= run->paused_at != 0;
    client->promised_bytes -= run->promised_bytes;
    client->buffered_bytes -= transfer->answer.body.len;
    client->config.buffered(client->config.owner, client->buffered_bytes);
    creel__list_remove(&client->running, &handle->link);
    creel__list_add(&client->spare, &handle->link);
    transfer->handle = NULL;
}

void creel__client_cancel(creel__client *client, creel__transfer *transfer)
{
    if (!transfer->handle)
        return;
    transfer->code = CREEL_CANCELLED;
    transfer->error = "cancelled";
    creel__handle_finish(transfer->handle, CURLE_ABORTED_BY_CALLBACK);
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

static void explain(const creel__handle *handle, CURLcode result)
{
    creel__transfer *transfer = handle->transfer;
    const struct creel__handle_run *run = &handle->run;

    if (result != CURLE_OK && run->refused_address && !run->connected) {
        creel__transfer_refuse(
            transfer, CREEL_FORBIDDEN,
            "a public page led to a private address; -s allow_private=true allows it");
    } else if (result == CURLE_OUT_OF_MEMORY) {
        creel__transfer_refuse(transfer, code_of(result), "a header line is too long");
    } else if (result != CURLE_OK) {
        creel__transfer_refuse(transfer, code_of(result), "%s",
                               handle->curl_error[0] ? handle->curl_error
                                                     : curl_easy_strerror(result));
    } else if (!run->headers_done) {
        creel__transfer_refuse(transfer, CREEL_TRUNCATED,
                               "the connection ended inside the headers");
    }
}

static creel__fault fault_of(const creel__handle *handle)
{
    creel__transfer *transfer = handle->transfer;
    long os_error = 0, status = 0;

    if (!transfer->code)
        return CREEL__NO_FAULT;
    if (transfer->answered || transfer->code == CREEL_FORBIDDEN || transfer->code == CREEL_FAILED)
        return CREEL__REQUEST_FAULT;
    curl_easy_getinfo(handle->easy, CURLINFO_OS_ERRNO, &os_error);
    if (transfer->code == CREEL_NO_CONNECTION && (os_error == ENETUNREACH || os_error == ENETDOWN))
        return CREEL__LOCAL_FAULT;
    if (!transfer->options.proxy || handle->run.connected)
        return CREEL__HOST_FAULT;
    curl_easy_getinfo(handle->easy, CURLINFO_HTTP_CONNECTCODE, &status);
    transfer->proxy_status = status >= 300 ? (int)status : 0;
    return status == 200 || (status >= 502 && status <= 504) ? CREEL__HOST_FAULT
                                                             : CREEL__PROXY_FAULT;
}

void creel__handle_finish(creel__handle *handle, CURLcode result)
{
    detach(handle);
    explain(handle, result);

    creel__transfer *transfer = handle->transfer;
    const struct creel__handle_run *run = &handle->run;
    creel_code code = transfer->code;
    bool unreachable = code == CREEL_NO_SUCH_HOST || code == CREEL_NO_CONNECTION ||
                       (code == CREEL_TIMEOUT && !run->connected);

    /* libcurl connects again when a kept connection dies unanswered, and reports only that. */
    transfer->silent = (!unreachable || run->connected) && !transfer->answered &&
                       !transfer->options.proxy &&
                       (unreachable || code == CREEL_TIMEOUT || code == CREEL_BROKEN_CONNECTION ||
                        code == CREEL_TRUNCATED || result == CURLE_SSL_CONNECT_ERROR);
    transfer->unreachable = unreachable && !transfer->silent;
    transfer->fault = fault_of(handle);
    transfer->public_server = run->public_server && transfer->answered;
    transfer->duration = creel__now() - run->started;
    handle->client->config.ended(handle->client->config.owner, transfer);
}

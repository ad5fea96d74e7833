/* handle.c: one transfer on the wire, from its start to what became of it.
 *
 * The timeouts are ours, not libcurl's, so that time spent paused does not count.
 */
#include "net/handle.h"

#include "async/timer.h"
#include "base/clock.h"
#include "http/request.h"
#include "net/address.h"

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

static void join_multi(creel__handle *handle, double now)
{
    handle->curl_error[0] = '\0';
    if (!creel__connections_queue(handle)) {
        /* libcurl forgets the option once it has read it. */
        curl_easy_setopt(handle->easy, CURLOPT_RESOLVE, handle->transfer->addresses);
        curl_multi_add_handle(handle->client->multi, handle->easy);
        handle->run.in_multi = true;
    }
    set_timer(handle, now);
}

static void leave_multi(creel__handle *handle)
{
    if (handle->run.in_multi)
        curl_multi_remove_handle(handle->client->multi, handle->easy);
    handle->run.in_multi = false;
    creel__connections_leave(handle);
}

static void run_again(creel__handle *handle)
{
    leave_multi(handle);
    handle->run.released = handle->run.deferred = false;
    join_multi(handle, creel__now());
}

static void finish(creel__handle *handle, CURLcode result)
{
    creel__client *client = handle->client;
    creel__transfer *transfer = handle->transfer;

    leave_multi(handle);
    creel__body_end(handle);
    creel__handle_explain(handle, result);
    transfer->duration = creel__now() - handle->run.started + transfer->lookup_time;
    transfer->handle = NULL;
    curl_easy_setopt(handle->easy, CURLOPT_SHARE, NULL);
    /* libcurl may trace an idle handle, whose transfer is gone. */
    if (transfer->options.record_wire)
        curl_easy_setopt(handle->easy, CURLOPT_VERBOSE, 0L);
    event_del(handle->timer);
    creel__list_remove(&client->running, &handle->link);
    client->running_count--;
    /* libcurl sends again only five times in the whole life of a handle. */
    if (handle->run.sends > 1)
        creel__handle_free(handle);
    else
        creel__list_add(&client->spare, &handle->link);
    client->returned(client->owner, transfer);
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
    if (run->complete) {
        finish(handle, CURLE_OK);
        return;
    }
    if (now >= run->deadline)
        creel__transfer_refuse(transfer, CREEL_TIMEOUT, "timed out after %g s", options->timeout);
    else if (options->stall_timeout > 0 && now >= run->last_byte + options->stall_timeout)
        creel__transfer_refuse(transfer, CREEL_TIMEOUT, "nothing came for %g s",
                               options->stall_timeout);
    if (transfer->code || (run->refused_address && options->proxy))
        finish(handle, CURLE_ABORTED_BY_CALLBACK);
    else if (run->released)
        run_again(handle);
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
        .started = now,
        .last_byte = now,
        .deadline = timeout > 0 ? now + timeout - transfer->lookup_time : INFINITY};
    creel__list_add(&client->running, &handle->link);
    client->running_count++;
    if (transfer->options.record_wire)
        transfer->wire.started_ms = creel__wall_ms();

    /* Behind a proxy we never learn the address, so only the URL can tell. */
    if (transfer->options.proxy &&
        !creel__handle_may_reach(handle, creel__host_is_private(creel__url_host(&transfer->url)))) {
        creel__timer_set(handle->timer, 0);
        return;
    }
    creel__handle_configure_transfer(handle);
    curl_easy_setopt(handle->easy, CURLOPT_SHARE, creel__connections_share(transfer->connections));
    join_multi(handle, now);
}

static void resume(creel__handle *handle)
{
    struct creel__handle_run *run = &handle->run;
    double now = creel__now();

    run->deadline += now - run->paused_at;
    run->last_byte = now;
    creel__body_resume(handle);
    set_timer(handle, now);
    if (!run->complete && curl_easy_pause(handle->easy, CURLPAUSE_CONT) != CURLE_OK)
        creel__transfer_refuse(handle->transfer, CREEL_BROKEN_CONNECTION,
                               "the transfer could not be resumed");
    if (run->complete || handle->transfer->code)
        creel__timer_set(handle->timer, 0);
}

void creel__client_resume(creel__client *client)
{
    for (creel__link *link = client->running.first; link && client->paused; link = link->next) {
        creel__handle *handle = CREEL__CONTAINER(link, creel__handle, link);

        if (handle->run.paused_at && creel__body_claim_room(handle))
            resume(handle);
    }
}

void creel__client_cancel(creel__transfer *transfer)
{
    if (!transfer->handle)
        return;
    transfer->code = CREEL_CANCELLED;
    transfer->error = "cancelled";
    finish(transfer->handle, CURLE_ABORTED_BY_CALLBACK);
}

void creel__handle_done(creel__handle *handle, CURLcode result)
{
    if (creel__connections_try_again(handle, result)) {
        run_again(handle);
    } else if (result == CURLE_OK && handle->run.spilling) {
        leave_multi(handle);
        handle->run.complete = true;
        creel__body_pause(handle);
        if (creel__body_claim_room(handle))
            resume(handle);
    } else {
        finish(handle, result);
    }
}

/* downloader.c: turns a request into a transfer, and its answer into a response. */
#include "engine/hosts/downloader.h"

#include "base/meter.h"
#include "engine/hosts/recording.h"
#include "net/network.h"

#include <stdlib.h>

struct creel__downloader {
    creel__network *network;
    creel__budget *budget;
    creel__transfer_options options; /* of a request that overrides nothing */
    bool records;
};

/* What the engine remembers of a transfer that is away. */
typedef struct sender {
    const creel_request *request;
    const creel__transfer_events *events; /* NULL once it is cancelled */
    void *data;
} sender;

static creel__transfer_options options_of(const creel_request *req)
{
    const char *proxy = creel_value_text(creel_request_setting(req, "proxy"));
    creel__body_limit limit = creel__request_body_limit(req);

    return (creel__transfer_options){
        .timeout = creel_value_real(creel_request_setting(req, "timeout"), 0),
        .connect_timeout = creel_value_real(creel_request_setting(req, "connect_timeout"), 0),
        .stall_timeout = creel_value_real(creel_request_setting(req, "stall_timeout"), 0),
        .max_body = limit.bytes,
        .max_body_name = limit.name,
        .proxy = proxy && *proxy && strcmp(proxy, "none") != 0 ? proxy : NULL,
        .http2 = creel_value_bool(creel_request_setting(req, "http2"), true),
        .verify_tls = creel_value_bool(creel_request_setting(req, "verify_tls"), true),
        .follows_redirects = creel_value_bool(creel_request_setting(req, "follow_redirects"), true),
        .public_only = !creel_value_bool(creel_request_setting(req, "allow_private"), false),
    };
}

static void send_allowance(const creel__downloader *downloader)
{
    creel__budget *budget = downloader->budget;
    /* No page will free any memory, or an inner fetch may need a paused transfer's slot. */
    bool one_must_finish = !budget->held || budget->waiting_fetches;

    creel__network_allow(downloader->network, budget->limit, budget->held, one_must_finish);
    budget->downloading = creel__network_buffered(downloader->network);
}

static creel_response *take_response(const creel_request *req, creel__answer *answer)
{
    creel_response *res = creel__response_new(req, answer->status);

    res->arena = answer->arena;
    res->headers = answer->headers;
    res->body = answer->body;
    res->wire_bytes = answer->wire_bytes;
    res->latency = answer->latency;
    *answer = (creel__answer){0};
    return res;
}

static void on_ended(void *owner, creel__transfer *transfer)
{
    const creel__downloader *downloader = owner;
    size_t bytes = transfer->answer.body.len;
    const sender from = *(const sender *)transfer->data;

    if (!from.events) {
        creel__transfer_free(transfer);
        return;
    }

    creel__exchange *exchange = transfer->options.record_wire ? creel__exchange_of(transfer) : NULL;

    if (exchange)
        from.events->recorded(from.data, exchange);

    const creel__transfer_end end = {
        .response = transfer->code ? NULL : take_response(from.request, &transfer->answer),
        .code = transfer->code,
        .message = creel__arena_strdup(from.request->arena, transfer->error),
        .fault = transfer->fault,
        .proxy_status = transfer->proxy_status,
        .unreachable = transfer->unreachable,
        .silent = transfer->silent,
        .answered = transfer->answered,
        .public_server = transfer->public_server,
        .sent_at = transfer->sent_at,
    };

    if (creel__metering())
        creel__meters.network.waiting += transfer->duration;
    creel__transfer_free(transfer);

    CREEL__METER(&creel__meters.engine);
    from.events->ended(from.data, &end);
    send_allowance(downloader); /* the engine now holds the body */
    downloader->budget->downloading -= bytes;
}

creel__downloader *creel__downloader_new(struct event_base *base, const creel__settings *settings,
                                         creel__budget *budget, char **error)
{
    creel__downloader *downloader = creel__malloc(sizeof *downloader);
    creel__network_config config = {
        .max_connections =
            (size_t)creel_value_int(creel__settings_get(settings, "max_connections"), 0),
        .threads = creel_value_int(creel__settings_get(settings, "network_threads"), -1),
        .dns_cache_seconds = creel_value_real(creel__settings_get(settings, "dns_cache_time"), 0),
        .ca_file = creel__settings_text(settings, "ca_file"),
        .client_cert = creel__settings_text(settings, "client_cert"),
        .client_key = creel__settings_text(settings, "client_key"),
        .client_key_password = creel__settings_text(settings, "client_key_password"),
        .owner = downloader,
        .ended = on_ended,
    };

    if (!config.max_connections)
        config.max_connections =
            3 * (size_t)creel_value_int(creel__settings_get(settings, "concurrency"), 1);
    *downloader = (creel__downloader){creel__network_new(base, &config), budget,
                                      options_of(&(creel_request){.settings = settings}),
                                      creel__settings_text(settings, "warc") != NULL};
    *error = NULL;
    CREEL_EACH(entry, creel_value_members(creel__settings_get(settings, "resolve"))) {
        if (!creel__resolver_fix(creel__network_resolver(downloader->network),
                                 creel_value_text(entry))) {
            *error =
                creel__asprintf("resolve: \"%s\" is not HOST=ADDRESS, as in example.com=127.0.0.1",
                                creel_value_text(entry));
            creel__downloader_free(downloader);
            return NULL;
        }
    }
    return downloader;
}

void creel__downloader_free(creel__downloader *downloader)
{
    if (downloader)
        creel__network_free(downloader->network);
    free(downloader);
}

void creel__downloader_review_budget(creel__downloader *downloader)
{
    send_allowance(downloader);
    creel__network_resume(downloader->network);
}

bool creel__downloader_is_behind(const creel__downloader *downloader)
{
    return creel__network_is_behind(downloader->network);
}

bool creel__downloader_lacked_descriptors(const creel__downloader *downloader)
{
    return creel__network_lacked_descriptors(downloader->network);
}

void creel__downloader_shed(creel__downloader *downloader)
{
    creel__network_shed(downloader->network);
}

void creel__downloader_close_host(creel__downloader *downloader, const char *host)
{
    creel__network_close_host(downloader->network, host);
}

creel__name creel__downloader_look_up(creel__downloader *downloader, const char *host)
{
    return creel__resolver_look_up(creel__network_resolver(downloader->network),
                                   creel__span_of(host), NULL);
}

size_t creel__downloader_slow_lookups(const creel__downloader *downloader)
{
    return creel__resolver_slow_lookups(creel__network_resolver(downloader->network));
}

void creel__downloader_watch_names(creel__downloader *downloader, creel__looked_up_fn *looked_up,
                                   void *data)
{
    creel__resolver_watch(creel__network_resolver(downloader->network), looked_up, data);
}

creel__transfer *creel__transfer_start(creel__downloader *downloader, const creel_request *req,
                                       const creel__transfer_events *events, void *data)
{
    CREEL__METER(&creel__meters.network);
    creel__transfer_options options = req->overrides ? options_of(req) : downloader->options;

    options.save_to = req->save_to;
    options.fresh = req->fresh;
    options.record_wire = downloader->records && events->recorded;
    options.public_only &= req->from_public;
    options.never_paused = req->inner; /* a page that holds memory may be waiting for it */

    creel__transfer *transfer =
        creel__transfer_new(req->method, &req->url, &req->headers, req->body, &options);
    sender *from = creel__arena_alloc(&transfer->arena, sizeof *from);

    *from = (sender){req, events, data};
    transfer->data = from;
    send_allowance(downloader);
    creel__network_send(downloader->network, transfer);
    return transfer;
}

double creel__transfer_sent_at(const creel__transfer *transfer)
{
    return transfer->sent_at;
}

void creel__transfer_cancel(creel__transfer *transfer)
{
    sender *from = transfer->data;

    from->events = NULL;
    creel__network_cancel(transfer);
}

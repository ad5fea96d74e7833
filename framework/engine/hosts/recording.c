#include "engine/hosts/recording.h"

#include <strings.h>

static bool ends_with(const creel__buffer *text, const char *end)
{
    return text->len >= strlen(end) &&
           memcmp(text->data + text->len - strlen(end), end, strlen(end)) == 0;
}

static bool was_answered(const creel__transfer *transfer)
{
    const creel__buffer *head = &transfer->wire.response_headers;

    return transfer->answer.status >= 200 && transfer->fault <= CREEL__HOST_FAULT &&
           transfer->wire.request_headers.len &&
           (ends_with(head, "\n\r\n") || ends_with(head, "\n\n"));
}

static const char *cut_by(const creel__transfer *transfer)
{
    const creel__answer *answer = &transfer->answer;
    const char *length = creel__headers_get(&answer->headers, "Content-Length");

    if (transfer->code)
        return transfer->code == CREEL_TOO_LARGE ? "length"
               : transfer->code == CREEL_TIMEOUT ? "time"
                                                 : "disconnect";
    /* A redirect is followed even if its body breaks off. */
    return answer->status / 100 == 3 && answer->status != 304 && length &&
                   !creel__transfer_is(transfer, "HEAD") &&
                   strtoull(length, NULL, 10) > answer->body.len
               ? "unspecified"
               : NULL;
}

static const char *codings_of(creel__arena *arena, const creel__headers *headers)
{
    creel__buffer codings = {0};

    for (uint32_t i = 0; i < headers->count; i++) {
        if (strcasecmp(headers->list[i].name, "Content-Encoding") == 0)
            creel__buffer_printf(&codings, "%s%s", codings.len ? ", " : "", headers->list[i].value);
    }
    return codings.data ? creel__buffer_move(&codings, arena) : NULL;
}

static creel__span copy_of(creel__arena *arena, const char *bytes, size_t len)
{
    return (creel__span){creel__arena_copy(arena, len ? bytes : "", len), len};
}

creel__exchange *creel__exchange_of(const creel__transfer *transfer)
{
    if (!was_answered(transfer))
        return NULL;

    const creel__answer *answer = &transfer->answer;
    const creel__wire *wire = &transfer->wire;
    creel__exchange *made = creel__calloc(sizeof *made);
    creel__arena *arena = &made->arena;

    made->url = creel__arena_copy(arena, transfer->url.text, transfer->url.fragment_start);
    made->method = creel__arena_strdup(arena, transfer->method);
    made->address = transfer->options.proxy ? NULL : creel__arena_strdup(arena, wire->peer_address);
    made->content_type =
        creel__arena_strdup(arena, creel__headers_get(&answer->headers, "Content-Type"));
    made->codings = codings_of(arena, &answer->headers);
    made->started_ms = wire->started_ms;
    made->status = answer->status;
    made->request_head = copy_of(arena, wire->request_headers.data, wire->request_headers.len);
    made->request_body = copy_of(arena, transfer->body.data, transfer->body.len);
    made->response_head = copy_of(arena, wire->response_headers.data, wire->response_headers.len);
    made->cut_by = cut_by(transfer);
    creel__buffer_add(&made->payload, answer->body.data, answer->body.len);
    /* The file of a failed transfer may be written again at once, so its bytes are left out. */
    if (transfer->options.save_to && answer->status < 300 && !transfer->code)
        made->payload_path = creel__arena_strdup(arena, transfer->options.save_to);
    return made;
}

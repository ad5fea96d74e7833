/* transfer.c: copies a request into a message, with its headers as libcurl takes them. */
#include "net/transfer.h"

#include <curl/curl.h>
#include <stdlib.h>

void creel__transfer_refuse(creel__transfer *transfer, creel_code code, const char *format, ...)
{
    va_list args;

    if (transfer->code)
        return;
    va_start(args, format);
    transfer->error = creel__arena_vprintf(&transfer->arena, format, args);
    va_end(args);
    transfer->code = code;
}

void creel__transfer_prepend(creel__transfer *transfer, struct curl_slist **list, const char *line)
{
    struct curl_slist *node = creel__arena_alloc(&transfer->arena, sizeof *node);

    *node = (struct curl_slist){(char *)line, *list};
    *list = node;
}

static void copy_headers(creel__transfer *transfer, const creel__headers *headers)
{
    /* A bare "Name:" keeps libcurl from adding its own. */
    if (transfer->body.data && !creel__headers_get(headers, "Content-Type"))
        creel__transfer_prepend(transfer, &transfer->header_lines, "Content-Type:");
    if (transfer->body.data)
        creel__transfer_prepend(transfer, &transfer->header_lines, "Expect:");
    for (uint32_t i = headers->count; i-- > 0;) {
        const creel__header *header = &headers->list[i];
        char *line =
            creel__arena_alloc(&transfer->arena, strlen(header->name) + strlen(header->value) + 3);

        stpcpy(stpcpy(stpcpy(line, header->name), *header->value ? ": " : ";"), header->value);
        creel__transfer_prepend(transfer, &transfer->header_lines, line);
    }
}

creel__transfer *creel__transfer_new(const char *method, const creel__url *url,
                                     const creel__headers *headers, creel__span body,
                                     const creel__transfer_options *options)
{
    creel__transfer *transfer = creel__malloc(sizeof *transfer);
    creel__arena *arena = &transfer->arena;

    *transfer = (creel__transfer){.url = *url, .options = *options};
    transfer->url.text = creel__arena_strdup(arena, url->text);
    transfer->method = creel__arena_strdup(arena, method);
    transfer->options.proxy = creel__arena_strdup(arena, options->proxy);
    transfer->options.save_to = creel__arena_strdup(arena, options->save_to);
    if (body.data || creel__transfer_is(transfer, "POST") ||
        creel__transfer_is(transfer, "PATCH") || creel__transfer_is(transfer, "PUT"))
        transfer->body = (creel__span){creel__arena_copy(arena, body.data, body.len), body.len};
    copy_headers(transfer, headers);
    return transfer;
}

void creel__transfer_free(creel__transfer *transfer)
{
    creel__buffer_free(&transfer->wire.request_headers);
    creel__buffer_free(&transfer->wire.response_headers);
    creel__buffer_free(&transfer->answer.body);
    creel__arena_clear(&transfer->answer.arena);
    creel__arena_clear(&transfer->arena);
    free(transfer);
}

/* receive.c: what libcurl tells a transfer: addresses, header lines and body bytes, all capped. */
#include "base/clock.h"
#include "net/address.h"
#include "net/handle.h"

#include <errno.h>
#include <stdlib.h>

enum {
    MOST_HEADER_BYTES = 256 * 1024,
    MOST_RESERVED_BYTES = 4 * 1024 * 1024, /* on the word of Content-Length alone */
    SMALL_BODIES_PER_BUDGET = 128,
    USUAL_HEADERS = 12
};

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

bool creel__handle_may_reach(creel__handle *handle, bool private_address)
{
    handle->run.public_server = !private_address;
    if (!private_address || !handle->transfer->options.public_only)
        return true;
    handle->run.refused_address = true;
    return false;
}

static void report_resolved(const creel__handle *handle)
{
    handle->client->config.resolved(handle->client->config.owner, handle->transfer->data);
}

static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *address)
{
    creel__handle *handle = data;

    report_resolved(handle);
    if (!handle->transfer->options.proxy &&
        !creel__handle_may_reach(handle, creel__address_is_private(&address->addr)))
        return CURL_SOCKET_BAD;
    return creel__sockets_open(&handle->client->sockets, address->family, address->socktype,
                               address->protocol);
}

static int close_socket(void *sockets, curl_socket_t fd)
{
    return creel__sockets_close(sockets, fd);
}

/* Also runs for a connection that is reused, which another request may have been allowed to open.
 */
static int on_connected(void *data, char *remote_ip, char *local_ip, int remote_port,
                        int local_port)
{
    creel__handle *handle = data;
    creel__transfer *transfer = handle->transfer;

    report_resolved(handle);
    if (!transfer->options.proxy &&
        !creel__handle_may_reach(handle, creel__host_is_private(creel__span_of(remote_ip))))
        return CURL_PREREQFUNC_ABORT;
    handle->run.connected = true;
    if (transfer->options.record_wire) {
        transfer->wire.request_headers.len = 0; /* of a CONNECT, or a try on a dead connection */
        transfer->wire.peer_address = creel__arena_strdup(&transfer->arena, remote_ip);
        transfer->wire.peer_port = remote_port;
        transfer->wire.connect_time = creel__now() - handle->run.started;
    }
    return CURL_PREREQFUNC_OK;
}

static int on_trace(CURL *easy, curl_infotype kind, char *bytes, size_t len, void *data)
{
    const creel__handle *handle = data;

    if (kind == CURLINFO_HEADER_OUT && handle->run.connected)
        creel__buffer_add(&handle->transfer->wire.request_headers, bytes, len);
    return 0;
}

static creel__span trimmed(const char *start, const char *end)
{
    while (start < end && (*start == ' ' || *start == '\t'))
        start++;
    while (end > start && (unsigned char)end[-1] <= ' ')
        end--;
    return (creel__span){start, (size_t)(end - start)};
}

static void refuse_size(creel__transfer *transfer)
{
    creel__transfer_refuse(transfer, CREEL_TOO_LARGE,
                           "the body is larger than max_body (%zu bytes)",
                           transfer->options.max_body);
}

static void refuse_file(creel__transfer *transfer)
{
    creel__transfer_refuse(transfer, CREEL_FAILED, "cannot write %s: %s", transfer->options.save_to,
                           strerror(errno));
}

static void begin_body(creel__handle *handle)
{
    creel__transfer *transfer = handle->transfer;
    struct creel__handle_run *run = &handle->run;
    const char *length = creel__headers_get(&transfer->answer.headers, "Content-Length");
    bool has_body = transfer->answer.status != 304 && !creel__transfer_is(transfer, "HEAD");
    unsigned long long expected = length && has_body ? strtoull(length, NULL, 10) : 0;

    run->headers_done = true;
    if (expected > transfer->options.max_body) {
        refuse_size(transfer);
    } else if (transfer->options.save_to && transfer->answer.status < 300) {
        run->file = fopen(transfer->options.save_to, "wbe");
        if (!run->file)
            refuse_file(transfer);
    } else {
        run->expected_bytes = expected;
    }
}

static void read_header_line(creel__handle *handle, const char *line, const char *end)
{
    creel__transfer *transfer = handle->transfer;
    creel__answer *answer = &transfer->answer;
    creel__span text = trimmed(line, end);
    const char *split;

    if (answer->status == 0) {
        split = memchr(text.data, ' ', text.len);
        answer->status = split ? (int)strtol(split, NULL, 10) : 0;
        answer->headers.count = 0;
        transfer->wire.response_headers.len = 0;
    } else if (*line == '\r' || *line == '\n') {
        if (answer->status >= 200)
            begin_body(handle);
        else
            answer->status = 0; /* an interim response; the real one follows */
    } else if (text.data != line && answer->headers.count) {
        creel__header folded = answer->headers.list[--answer->headers.count];
        char *joined = creel__asprintf("%s %.*s", folded.value, (int)text.len, text.data);

        handle->run.header_bytes += strlen(joined);
        creel__headers_add(&answer->headers, &answer->arena, creel__span_of(folded.name),
                           trimmed(joined, joined + strlen(joined)));
        free(joined);
    } else if ((split = memchr(text.data, ':', text.len))) {
        creel__headers_add(&answer->headers, &answer->arena, trimmed(line, split),
                           trimmed(split + 1, end));
    }
    if (transfer->options.record_wire)
        creel__buffer_add(&transfer->wire.response_headers, line, (size_t)(end - line));
}

static void note_byte(creel__handle *handle)
{
    if (handle->transfer->options.stall_timeout > 0)
        handle->run.last_byte = creel__now();
}

static size_t on_header(char *line, size_t size, size_t len, void *data)
{
    creel__handle *handle = data;
    creel__transfer *transfer = handle->transfer;
    struct creel__handle_run *run = &handle->run;

    if (!transfer->answered) {
        transfer->answered = true;
        transfer->answer.latency = creel__now() - run->started;
        creel__headers_reserve(&transfer->answer.headers, &transfer->answer.arena, USUAL_HEADERS);
    }
    note_byte(handle);
    run->header_bytes += len;
    if (run->header_bytes > MOST_HEADER_BYTES)
        creel__transfer_refuse(transfer, CREEL_TOO_LARGE, "the headers are larger than %d kB",
                               MOST_HEADER_BYTES / 1024);
    else if (!run->headers_done && len) /* what comes later is trailers */
        read_header_line(handle, line, line + len);
    return transfer->code ? 0 : len;
}

/* What a large body that has not begun will need. It waits until there is room for all of that, or
 * the budget would fill with the beginnings of bodies, which could then only end one at a time. */
static size_t room_to_begin(const creel__handle *handle)
{
    size_t expected = handle->run.expected_bytes, limit = handle->client->allowance.limit;

    if (handle->transfer->answer.body.len || expected <= limit / SMALL_BODIES_PER_BUDGET)
        return 0;
    return expected < limit / 4 ? expected : limit / 4;
}

bool creel__handle_has_room(const creel__handle *handle)
{
    const creel__client *client = handle->client;
    size_t room = room_to_begin(handle);
    size_t used = client->buffered_bytes + client->allowance.held +
                  (room ? room + client->promised_bytes : 0);

    return used <= client->allowance.limit || handle->transfer->options.never_paused ||
           (client->allowance.oldest_must_finish && client->running.first == &handle->link);
}

static void keep_bytes(creel__handle *handle, const char *bytes, size_t len)
{
    struct creel__handle_run *run = &handle->run;
    creel__client *client = handle->client;
    creel__buffer *body = &handle->transfer->answer.body;

    if (!body->len) {
        size_t expected = run->expected_bytes;

        run->promised_bytes = room_to_begin(handle);
        client->promised_bytes += run->promised_bytes;
        creel__buffer_reserve(body,
                              expected < MOST_RESERVED_BYTES ? expected : MOST_RESERVED_BYTES);
    }

    size_t redeemed = len < run->promised_bytes ? len : run->promised_bytes;
    run->promised_bytes -= redeemed;
    client->promised_bytes -= redeemed;
    client->buffered_bytes += len;
    creel__buffer_add(body, bytes, len);
    client->config.buffered(client->config.owner, client->buffered_bytes);
}

static size_t on_body(char *bytes, size_t size, size_t len, void *data)
{
    creel__handle *handle = data;
    creel__transfer *transfer = handle->transfer;
    struct creel__handle_run *run = &handle->run;
    creel__answer *answer = &transfer->answer;

    if (!transfer->answered)
        return 0;
    note_byte(handle);
    if (len > transfer->options.max_body - answer->wire_bytes) {
        refuse_size(transfer);
    } else if (run->file) {
        if (fwrite(bytes, 1, len, run->file) != len)
            refuse_file(transfer);
    } else if (creel__handle_has_room(handle)) {
        keep_bytes(handle, bytes, len);
    } else {
        if (!run->paused_at) {
            run->paused_at = creel__now();
            handle->client->paused++;
        }
        return CURL_WRITEFUNC_PAUSE;
    }
    answer->wire_bytes += len;
    return transfer->code ? 0 : len;
}

void creel__handle_listen(creel__handle *handle)
{
    curl_easy_setopt(handle->easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(handle->easy, CURLOPT_OPENSOCKETDATA, handle);
    curl_easy_setopt(handle->easy, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    curl_easy_setopt(handle->easy, CURLOPT_CLOSESOCKETDATA, &handle->client->sockets);
    curl_easy_setopt(handle->easy, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(handle->easy, CURLOPT_PREREQDATA, handle);
    curl_easy_setopt(handle->easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle->easy, CURLOPT_HEADERDATA, handle);
    curl_easy_setopt(handle->easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle->easy, CURLOPT_WRITEDATA, handle);
    curl_easy_setopt(handle->easy, CURLOPT_DEBUGFUNCTION, on_trace);
    curl_easy_setopt(handle->easy, CURLOPT_DEBUGDATA, handle);
}

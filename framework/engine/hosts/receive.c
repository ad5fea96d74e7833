/* receive.c: what libcurl tells a transfer: addresses, header lines and body bytes, all capped. */
#include "base/clock.h"
#include "engine/hosts/address.h"
#include "engine/hosts/transfer.h"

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

    if (transfer->run.code)
        return;
    va_start(args, format);
    transfer->run.message = creel__arena_vprintf(transfer->run.request->arena, format, args);
    va_end(args);
    transfer->run.code = code;
}

bool creel__transfer_may_reach(creel__transfer *transfer, bool private_address)
{
    struct creel__transfer_run *run = &transfer->run;

    run->public_server = !private_address;
    if (!private_address || !run->request->from_public || run->options.allow_private)
        return true;
    run->refused_address = true;
    return false;
}

static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *address)
{
    creel__transfer *transfer = data;

    transfer->run.events->resolved(transfer->run.data);
    if (!transfer->run.options.proxy &&
        !creel__transfer_may_reach(transfer, creel__address_is_private(&address->addr)))
        return CURL_SOCKET_BAD;
    return creel__sockets_open(&transfer->downloader->sockets, address->family, address->socktype,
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
    creel__transfer *transfer = data;

    transfer->run.events->resolved(transfer->run.data);
    if (!transfer->run.options.proxy &&
        !creel__transfer_may_reach(transfer, creel__host_is_private(creel__span_of(remote_ip))))
        return CURL_PREREQFUNC_ABORT;
    transfer->run.connected = true;
    return CURL_PREREQFUNC_OK;
}

static creel__span trimmed(const char *start, const char *end)
{
    while (start < end && (*start == ' ' || *start == '\t'))
        start++;
    while (end > start && (unsigned char)end[-1] <= ' ')
        end--;
    return (creel__span){start, (size_t)(end - start)};
}

static bool is_success(const creel_response *res)
{
    return res->status >= 200 && res->status < 300;
}

static void refuse_size(creel__transfer *transfer)
{
    creel__transfer_refuse(transfer, CREEL_TOO_LARGE,
                           "the body is larger than max_body (%zu bytes)",
                           transfer->run.options.max_body);
}

static void refuse_file(creel__transfer *transfer)
{
    creel__transfer_refuse(transfer, CREEL_FAILED, "cannot write %s: %s",
                           transfer->run.request->save_to, strerror(errno));
}

static void begin_body(creel__transfer *transfer)
{
    struct creel__transfer_run *run = &transfer->run;
    const char *length = creel_response_header(run->response, "Content-Length");
    bool has_body = run->response->status != 304 && strcmp(run->request->method, "HEAD") != 0;
    unsigned long long expected = length && has_body ? strtoull(length, NULL, 10) : 0;

    run->headers_done = true;
    if (expected > run->options.max_body) {
        refuse_size(transfer);
    } else if (run->request->save_to && is_success(run->response)) {
        run->file = fopen(run->request->save_to, "wbe");
        if (!run->file)
            refuse_file(transfer);
    } else {
        run->expected_bytes = expected;
    }
}

static void read_header_line(creel__transfer *transfer, const char *line, const char *end)
{
    creel_response *res = transfer->run.response;
    creel__span text = trimmed(line, end);
    const char *split;

    if (res->status == 0) {
        split = memchr(text.data, ' ', text.len);
        res->status = split ? (int)strtol(split, NULL, 10) : 0;
        res->headers.count = 0;
    } else if (*line == '\r' || *line == '\n') {
        if (res->status >= 200)
            begin_body(transfer);
        else
            res->status = 0; /* an interim response; the real one follows */
    } else if (text.data != line && res->headers.count) {
        creel__header folded = res->headers.list[--res->headers.count];
        char *joined = creel__asprintf("%s %.*s", folded.value, (int)text.len, text.data);

        transfer->run.header_bytes += strlen(joined);
        creel__headers_add(&res->headers, &res->arena, creel__span_of(folded.name),
                           trimmed(joined, joined + strlen(joined)));
        free(joined);
    } else if ((split = memchr(text.data, ':', text.len))) {
        creel__headers_add(&res->headers, &res->arena, trimmed(line, split),
                           trimmed(split + 1, end));
    }
}

static void note_byte(struct creel__transfer_run *run)
{
    if (run->options.stall_timeout > 0)
        run->last_byte = creel__now();
}

static size_t on_header(char *line, size_t size, size_t len, void *data)
{
    creel__transfer *transfer = data;
    struct creel__transfer_run *run = &transfer->run;

    if (!run->response) {
        run->response = creel__response_new(run->request, 0);
        run->response->latency = creel__now() - run->started;
        creel__headers_reserve(&run->response->headers, &run->response->arena, USUAL_HEADERS);
    }
    note_byte(run);
    run->header_bytes += len;
    if (run->header_bytes > MOST_HEADER_BYTES)
        creel__transfer_refuse(transfer, CREEL_TOO_LARGE, "the headers are larger than %d kB",
                               MOST_HEADER_BYTES / 1024);
    else if (!run->headers_done && len) /* what comes later is trailers */
        read_header_line(transfer, line, line + len);
    return run->code ? 0 : len;
}

/* What a large body that has not begun will need. It waits until there is room for all of that, or
 * the budget would fill with the beginnings of bodies, which could then only end one at a time. */
static size_t room_to_begin(const creel__transfer *transfer)
{
    size_t expected = transfer->run.expected_bytes, limit = transfer->downloader->budget->limit;

    if (transfer->run.charged_bytes || expected <= limit / SMALL_BODIES_PER_BUDGET)
        return 0;
    return expected < limit / 4 ? expected : limit / 4;
}

bool creel__transfer_has_budget(const creel__transfer *transfer)
{
    const creel__downloader *downloader = transfer->downloader;
    const creel__budget *budget = downloader->budget;
    size_t room = room_to_begin(transfer);
    size_t used = budget->downloading + budget->held + (room ? room + budget->promised : 0);

    /* A page that holds memory may be waiting for an inner fetch. And the oldest transfer must
     * finish when no page will free any, or when such a fetch may need its slot. */
    return used <= budget->limit || transfer->run.request->inner ||
           ((!budget->held || budget->parked_fetches) &&
            downloader->running.first == &transfer->link);
}

static void keep_bytes(creel__transfer *transfer, const char *bytes, size_t len)
{
    struct creel__transfer_run *run = &transfer->run;
    creel__budget *budget = transfer->downloader->budget;

    if (!run->charged_bytes) {
        size_t expected = run->expected_bytes;

        run->promised_bytes = room_to_begin(transfer);
        budget->promised += run->promised_bytes;
        creel__buffer_reserve(&run->response->body,
                              expected < MOST_RESERVED_BYTES ? expected : MOST_RESERVED_BYTES);
    }

    size_t redeemed = len < run->promised_bytes ? len : run->promised_bytes;
    run->promised_bytes -= redeemed;
    budget->promised -= redeemed;
    run->charged_bytes += len;
    budget->downloading += len;
    creel__buffer_add(&run->response->body, bytes, len);
}

static size_t on_body(char *bytes, size_t size, size_t len, void *data)
{
    creel__transfer *transfer = data;
    struct creel__transfer_run *run = &transfer->run;
    creel_response *res = run->response;

    if (!res)
        return 0;
    note_byte(run);
    if (len > run->options.max_body - res->wire_bytes) {
        refuse_size(transfer);
    } else if (run->file) {
        if (fwrite(bytes, 1, len, run->file) != len)
            refuse_file(transfer);
    } else if (creel__transfer_has_budget(transfer)) {
        keep_bytes(transfer, bytes, len);
    } else {
        if (!run->paused_at) {
            run->paused_at = creel__now();
            transfer->downloader->paused++;
        }
        return CURL_WRITEFUNC_PAUSE;
    }
    res->wire_bytes += len;
    return run->code ? 0 : len;
}

void creel__transfer_listen(creel__transfer *transfer)
{
    curl_easy_setopt(transfer->easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(transfer->easy, CURLOPT_OPENSOCKETDATA, transfer);
    curl_easy_setopt(transfer->easy, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    curl_easy_setopt(transfer->easy, CURLOPT_CLOSESOCKETDATA, &transfer->downloader->sockets);
    curl_easy_setopt(transfer->easy, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(transfer->easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(transfer->easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(transfer->easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(transfer->easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(transfer->easy, CURLOPT_WRITEDATA, transfer);
}

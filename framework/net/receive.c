/* receive.c: what libcurl tells a transfer: header lines and body bytes, all capped. */
#include "base/clock.h"
#include "base/plural.h"
#include "net/handle.h"

#include <stdlib.h>

enum {
    MOST_HEADER_BYTES = 256 * 1024,
    USUAL_HEADERS = 12
};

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
    const char *name = transfer->options.max_body_name;

    creel__transfer_refuse(transfer, CREEL_TOO_LARGE, "the body is larger than %s (%zu byte%s)",
                           name ? name : "max_body", transfer->options.max_body,
                           creel__plural((int64_t)transfer->options.max_body));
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
        creel__body_save(handle);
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
        transfer->connections->answers++;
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

static size_t on_body(char *bytes, size_t size, size_t len, void *data)
{
    creel__handle *handle = data;
    creel__transfer *transfer = handle->transfer;
    creel__answer *answer = &transfer->answer;

    if (!transfer->answered)
        return 0;
    note_byte(handle);
    if (len > transfer->options.max_body - answer->wire_bytes)
        refuse_size(transfer);
    else if (!creel__body_add(handle, bytes, len))
        return CURL_WRITEFUNC_PAUSE;
    answer->wire_bytes += len;
    return transfer->code ? 0 : len;
}

void creel__handle_listen(creel__handle *handle)
{
    curl_easy_setopt(handle->easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle->easy, CURLOPT_HEADERDATA, handle);
    curl_easy_setopt(handle->easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle->easy, CURLOPT_WRITEDATA, handle);
    curl_easy_setopt(handle->easy, CURLOPT_DEBUGFUNCTION, on_trace);
    curl_easy_setopt(handle->easy, CURLOPT_DEBUGDATA, handle);
}

/* capture_read.c: turns a capture's records back into the answer that the server gave. */
#include "base/plural.h"
#include "storage/warc/captures.h"

#include "http/decode.h"

#include <inttypes.h>

enum {
    MOST_HEAD_BYTES = 1024 * 1024
};

/* Returns whether the record is there. Close `records` in either case. */
static bool load(creel__collection *collection, const creel__capture *capture,
                 creel__records *records, creel__archived_answer *answer)
{
    creel__file_range *range = &records->input.range;
    creel__record_place place = capture->place;

    if ((answer->error =
             creel__collection_read(collection, capture->file, records, &answer->arena)))
        return false;
    if (place.length)
        range->end = place.offset + place.length;
    creel__records_seek(records, place);
    if (creel__records_next(records) == CREEL__RECORD_READ)
        return true;
    answer->error = creel__arena_printf(
        &answer->arena, "%s: %s",
        creel__collection_where(collection, capture->file, place.offset, &answer->arena),
        records->fault ? records->fault : "the record is gone");
    return false;
}

static creel__message http_head(const creel__records *records, creel__archived_answer *answer,
                                int *status)
{
    return creel__message_parse_response(
        &answer->arena, (creel__span){records->block.data, records->block.len}, status);
}

/* The crawl would refuse a compressed body that is cut off. Other faults are left to it. */
static void decode_start(creel__archived_answer *answer, int64_t max_body)
{
    creel__buffer decoded = {0};
    const char *error;

    creel__decode_start((creel__span){answer->body.data, answer->body.len},
                        creel__headers_get(&answer->headers, "Content-Encoding"), (size_t)max_body,
                        &decoded, &error);
    if (!decoded.data)
        return;
    creel__buffer_free(&answer->body);
    answer->body = decoded;
    creel__headers_remove(&answer->headers, "Content-Encoding");
}

static void take_payload(creel__records *records, int64_t max_body, creel__archived_answer *answer)
{
    bool is_whole = (int64_t)records->block.len == records->block_len;
    creel__message http = {0};

    if (creel__record_is(records, "resource")) {
        answer->status = 200;
        creel__headers_set(&http.headers, &answer->arena, "Content-Type",
                           creel__record_field(records, "Content-Type"));
    } else {
        http = http_head(records, answer, &answer->status);
    }
    creel__message_keep_payload(&http, &records->block);
    if (!answer->status) {
        answer->code = CREEL_BAD_CONTENT;
        answer->error = "its record holds no HTTP response";
        return;
    }
    if (!is_whole || (max_body && (int64_t)records->block.len > max_body)) {
        answer->code = CREEL_TOO_LARGE;
        answer->error = creel__arena_printf(&answer->arena,
                                            "the body is larger than max_body (%" PRId64 " byte%s)",
                                            max_body, creel__plural(max_body));
        return;
    }
    answer->body = records->block;
    records->block = (creel__buffer){0};
    answer->truncated = creel__record_field(records, "WARC-Truncated") ||
                        creel__record_field(records, "WARC-Segment-Number");
    /* Common Crawl's older files hold unpacked bodies under the original header. */
    if (creel__message_says(&http, "Content-Encoding", "gzip") &&
        !creel__message_says(&http, "Content-Encoding", ",") &&
        strncmp(answer->body.data, CREEL__GZIP_MAGIC, 2) != 0)
        creel__headers_remove(&http.headers, "Content-Encoding");
    answer->headers = http.headers;
    if (answer->truncated)
        decode_start(answer, max_body);
}

/* A revisit may have no headers, or those of a 304. Then the original's stand. */
static void take_newer_head(const creel__records *records, creel__archived_answer *answer)
{
    int status;
    creel__message http = http_head(records, answer, &status);

    if (!status || status == 304)
        return;
    creel__headers_set(&http.headers, &answer->arena, "Content-Encoding",
                       creel__headers_get(&answer->headers, "Content-Encoding"));
    answer->status = status;
    answer->headers = http.headers;
}

void creel__capture_read(creel__collection *collection, const creel__capture *capture,
                         const creel__capture *payload, int64_t max_body,
                         creel__archived_answer *answer)
{
    /* Headers and chunk framing do not count as body. */
    creel__records original = {.most_kept = max_body && max_body < INT64_MAX / 2
                                                ? max_body + max_body / 8 + MOST_HEAD_BYTES
                                                : INT64_MAX};
    creel__records revisit = {.most_kept = MOST_HEAD_BYTES};

    if (load(collection, payload, &original, answer))
        take_payload(&original, max_body, answer);
    creel__collection_close(&original);
    if (!answer->error && capture != payload) {
        if (load(collection, capture, &revisit, answer))
            take_newer_head(&revisit, answer);
        creel__collection_close(&revisit);
    }
    if (answer->error && !answer->code)
        answer->code = CREEL_FAILED;
}

void creel__archived_answer_free(creel__archived_answer *answer)
{
    creel__arena_clear(&answer->arena);
    creel__buffer_free(&answer->body);
}

/* decode.c: each decompressor writes straight into the result, which never grows more than one
 * byte past the limit. Bytes after the last whole stream are ignored, as browsers ignore them. */
#include "http/decode.h"

#include "text/ascii.h"

#include <brotli/decode.h>
#include <endian.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    MAX_CODINGS = 5,
    USUAL_RATIO = 6,
    HIGHEST_DEFLATE_RATIO = 1032,
    SMALLEST_GZIP_BYTES = 18,
    /* Flags in a z_stream's data_type. */
    IN_LAST_BLOCK = 64,
    AT_END_OF_BLOCK = 128,
    SMALLEST_OUTPUT_BYTES = 4096,
    RAW_DEFLATE = -MAX_WBITS,
    GZIP_OR_ZLIB = MAX_WBITS + 32
};

typedef struct decoding {
    creel__span input; /* what is left */
    creel__buffer output;
    size_t max_bytes;
} decoding;

typedef struct coding {
    const char *name;
    creel_code (*undo)(decoding *job);
    const char *cut_off, *damaged;
} coding;

/* How many bytes may be written at the end of the output; 0 once that is over the limit. */
static size_t make_room(decoding *job)
{
    creel__buffer *out = &job->output;

    if (out->len > job->max_bytes)
        return 0;
    if (out->len + 1 >= out->capacity) {
        size_t wanted =
            out->len ? 2 * out->len : USUAL_RATIO * job->input.len + SMALLEST_OUTPUT_BYTES;

        out->capacity = (wanted < job->max_bytes ? wanted : job->max_bytes) + 2;
        out->data = creel__realloc(out->data, out->capacity);
    }
    return out->capacity - out->len - 1;
}

static void advance(decoding *job, size_t read, size_t written)
{
    job->input = (creel__span){job->input.data + read, job->input.len - read};
    job->output.len += written;
}

static bool begins_with(creel__span bytes, const char *magic)
{
    return bytes.len >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

static uInt zlib_size(size_t size)
{
    return size < UINT_MAX ? (uInt)size : UINT_MAX;
}

/* Browsers read a stream whose data is whole, even if the checksum after it is missing. */
static creel_code inflate_all(decoding *job, int format)
{
    z_stream stream = {0};
    creel_code code = CREEL_TOO_LARGE;
    bool data_whole = false;

    if (inflateInit2(&stream, format) != Z_OK)
        abort();
    for (size_t room; (room = zlib_size(make_room(job)));) {
        size_t offered = zlib_size(job->input.len);

        stream.next_in = (const Bytef *)job->input.data;
        stream.avail_in = (uInt)offered;
        stream.next_out = (Bytef *)job->output.data + job->output.len;
        stream.avail_out = (uInt)room;

        int status = inflate(&stream, Z_BLOCK);
        advance(job, offered - stream.avail_in, room - stream.avail_out);
        if (status == Z_STREAM_END && format != RAW_DEFLATE &&
            begins_with(job->input, "\x1f\x8b")) {
            inflateReset(&stream);
            data_whole = false;
        } else if ((status == Z_OK || status == Z_BUF_ERROR) &&
                   stream.data_type & AT_END_OF_BLOCK) {
            data_whole = stream.data_type & IN_LAST_BLOCK;
        } else if (status != Z_OK) {
            code = status == Z_STREAM_END  ? CREEL_OK
                   : status == Z_BUF_ERROR ? (data_whole ? CREEL_OK : CREEL_TRUNCATED)
                                           : CREEL_BAD_CONTENT;
            break;
        }
    }
    inflateEnd(&stream);
    return code;
}

/* libdeflate is faster, but needs the size beforehand and cannot say what is wrong. So it takes the
 * usual body, which is one member that ends with its size, and leaves any other to zlib. */
static bool inflate_at_once(decoding *job)
{
    creel__span input = job->input;
    uint32_t size;
    size_t read = 0;

    if (input.len < SMALLEST_GZIP_BYTES)
        return false;
    memcpy(&size, input.data + input.len - sizeof size, sizeof size);
    size = le32toh(size);
    if (size > job->max_bytes || size / HIGHEST_DEFLATE_RATIO > input.len)
        return false;

    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    char *output = malloc((size_t)size + 1); /* junk at the end may ask for more than there is */
    bool whole = decompressor && output &&
                 libdeflate_gzip_decompress_ex(decompressor, input.data, input.len, output, size,
                                               &read, NULL) == LIBDEFLATE_SUCCESS &&
                 read == input.len;

    libdeflate_free_decompressor(decompressor);
    if (whole)
        job->output = (creel__buffer){output, size, (size_t)size + 1};
    else
        free(output);
    return whole;
}

static creel_code undo_gzip(decoding *job)
{
    return inflate_at_once(job) ? CREEL_OK : inflate_all(job, GZIP_OR_ZLIB);
}

/* The standard asks for a zlib header, which many servers leave out. */
static creel_code undo_deflate(decoding *job)
{
    const uint8_t *head = (const uint8_t *)job->input.data;
    bool is_zlib =
        job->input.len >= 2 && (head[0] & 0x8f) == Z_DEFLATED && (head[0] << 8 | head[1]) % 31 == 0;

    return inflate_all(job,
                       is_zlib || begins_with(job->input, "\x1f\x8b") ? GZIP_OR_ZLIB : RAW_DEFLATE);
}

static creel_code undo_brotli(decoding *job)
{
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    creel_code code = CREEL_TOO_LARGE;

    if (!state)
        abort();
    for (size_t room; (room = make_room(job));) {
        const uint8_t *from = (const uint8_t *)job->input.data;
        uint8_t *to = (uint8_t *)job->output.data + job->output.len;
        size_t unread = job->input.len, unused = room;
        BrotliDecoderResult status =
            BrotliDecoderDecompressStream(state, &unread, &from, &unused, &to, NULL);

        advance(job, job->input.len - unread, room - unused);
        if (status != BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT) {
            code = status == BROTLI_DECODER_RESULT_SUCCESS ? CREEL_OK
                   : status == BROTLI_DECODER_RESULT_ERROR ? CREEL_BAD_CONTENT
                                                           : CREEL_TRUNCATED;
            break;
        }
    }
    BrotliDecoderDestroyInstance(state);
    return code;
}

/* A frame of data, or one of the sixteen kinds that are skipped. */
static bool begins_zstd_frame(creel__span bytes)
{
    return begins_with(bytes, "\x28\xb5\x2f\xfd") ||
           (bytes.len >= 4 && (bytes.data[0] & 0xf0) == 0x50 &&
            memcmp(bytes.data + 1, "\x2a\x4d\x18", 3) == 0);
}

static creel_code undo_zstd(decoding *job)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    creel_code code = CREEL_TOO_LARGE;

    if (!stream)
        abort();
    for (size_t room; (room = make_room(job));) {
        ZSTD_inBuffer from = {job->input.data, job->input.len, 0};
        ZSTD_outBuffer to = {job->output.data + job->output.len, room, 0};
        size_t status = ZSTD_decompressStream(stream, &to, &from);

        advance(job, from.pos, to.pos);
        if (ZSTD_isError(status))
            code = CREEL_BAD_CONTENT;
        else if (status == 0 && !begins_zstd_frame(job->input))
            code = CREEL_OK;
        else if (status != 0 && !job->input.len && to.pos < room)
            code = CREEL_TRUNCATED;
        else
            continue;
        break;
    }
    ZSTD_freeDStream(stream);
    return code;
}

#define CODING(name, undo)                                                        \
    {                                                                             \
        name, undo, "the " name " body is cut off", "the body is not valid " name \
    }

static const coding codings[] = {
    CODING("gzip", undo_gzip), CODING("x-gzip", undo_gzip), CODING("deflate", undo_deflate),
    CODING("br", undo_brotli), CODING("zstd", undo_zstd),
};

/* Takes the last coding off the list. NULL when none is left, or that one is unknown. */
static const coding *take_last_coding(creel__span *list)
{
    creel__span name = {0};

    while (list->len && (!name.len || creel__ascii_equals(name, "identity"))) {
        const char *comma = memrchr(list->data, ',', list->len);
        size_t start = comma ? (size_t)(comma - list->data) + 1 : 0;

        name = creel__ascii_trim((creel__span){list->data + start, list->len - start});
        list->len = comma ? start - 1 : 0;
    }
    for (size_t i = 0; i < CREEL__COUNT(codings); i++) {
        if (creel__ascii_equals(name, codings[i].name))
            return &codings[i];
    }
    return NULL;
}

static creel_code decode(creel__span body, const char *content_encoding, size_t max_bytes,
                         bool may_be_cut, creel__buffer *out, const char **error)
{
    creel__span list = creel__span_of(content_encoding);
    unsigned undone = 0;

    for (const coding *next; body.len && (next = take_last_coding(&list));) {
        decoding job = {.input = body, .max_bytes = max_bytes ? max_bytes : SIZE_MAX};

        if (++undone > MAX_CODINGS) {
            creel__buffer_free(out);
            *error = "the body has more than five content codings";
            return CREEL_BAD_CONTENT;
        }

        creel_code code = next->undo(&job);
        creel__buffer_free(out);
        if (job.output.len > job.max_bytes)
            code = CREEL_TOO_LARGE;
        if (code != CREEL_OK && !(code == CREEL_TRUNCATED && may_be_cut)) {
            creel__buffer_free(&job.output);
            *error = code == CREEL_TOO_LARGE   ? "the body is over the size limit once decompressed"
                     : code == CREEL_TRUNCATED ? next->cut_off
                                               : next->damaged;
            return code;
        }
        *out = job.output;
        body.data = creel__buffer_text(out);
        body.len = out->len;
    }
    return CREEL_OK;
}

creel_code creel__decode_content(creel__span body, const char *content_encoding, size_t max_bytes,
                                 creel__buffer *out, const char **error)
{
    return decode(body, content_encoding, max_bytes, false, out, error);
}

creel_code creel__decode_start(creel__span body, const char *content_encoding, size_t max_bytes,
                               creel__buffer *out, const char **error)
{
    return decode(body, content_encoding, max_bytes, true, out, error);
}

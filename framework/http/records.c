/* records.c: opens a body as a feed, as XML records or as CSV. */
#include "extract/records.h"

#include "base/scope.h"
#include "http/decode.h"
#include "http/response.h"

enum {
    MAX_GZIP_LAYERS = 3 /* servers compress a .gz file again, and do not always say so */
};

static bool is_gzip(creel__span bytes)
{
    return bytes.len >= 2 && memcmp(bytes.data, "\x1f\x8b", 2) == 0;
}

static void free_buffer(void *buffer)
{
    creel__buffer_free(buffer);
}

/* The body as UTF-8, unpacked if it is a gzip file. A failure fails the scope and gives no text. */
static creel__span text_of(const creel_response *res)
{
    creel__arena *arena = creel__response_arena(res);
    creel__span bytes = {res->body.data, res->body.len};

    if (!is_gzip(bytes))
        return creel__response_text(res);

    size_t limit = creel__request_body_limit(res->request).bytes;
    creel__buffer *unpacked = creel__arena_zalloc(arena, sizeof *unpacked);

    creel__arena_defer(arena, free_buffer, unpacked);
    for (int layer = 0; is_gzip(bytes); layer++) {
        creel__buffer inner = {0};
        const char *error = "it is compressed more than three times";
        creel_code code = layer < MAX_GZIP_LAYERS
                              ? creel__decode_content(bytes, "gzip", limit, &inner, &error)
                              : CREEL_BAD_CONTENT;

        creel__buffer_free(unpacked);
        if (code != CREEL_OK) {
            creel__scope_fail(code, "cannot unpack %s: %s", creel_response_url(res), error);
            return creel__span_of(NULL);
        }
        *unpacked = inner;
        bytes = (creel__span){creel__buffer_text(unpacked), unpacked->len};
    }
    /* The Content-Type is that of the archive, and says nothing of the text in it. */
    return creel__response_decode(res, bytes);
}

static creel__record_file file_of(const creel_response *res)
{
    return (creel__record_file){creel__response_arena(res), &res->request->url, text_of(res)};
}

creel_feed *creel_feed_open(const creel_response *res)
{
    return res ? creel__feed_new(file_of(res)) : NULL;
}

creel_xml_records *creel_xml_open(const creel_response *res, const char *name)
{
    return res && name ? creel__xml_records_new(file_of(res), name) : NULL;
}

creel_csv *creel_csv_open(const creel_response *res, const creel_csv_options *options)
{
    return res ? creel__csv_new(file_of(res), options) : NULL;
}

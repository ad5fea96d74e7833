/* records.c: the text of a body that is a file of records, and XML read record by record. */
#include "http/records.h"

#include "base/scope.h"
#include "http/decode.h"
#include "text/charset.h"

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

static const char *charset_setting(const creel_response *res, const char *name)
{
    const char *label = creel_value_text(creel_request_setting(res->request, name));

    return label ? creel__charset_for_label(creel__span_of(label)) : NULL;
}

creel__span creel__records_text(const creel_response *res)
{
    creel__arena *arena = creel__response_arena(res);
    creel__span bytes = {res->body.data, res->body.len};

    if (!is_gzip(bytes))
        return creel__response_page_text(res)->text;

    size_t limit = (size_t)creel_value_int(creel_request_setting(res->request, "max_body"), 0);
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
    return creel__page_decode(arena, bytes, NULL, charset_setting(res, "force_encoding"),
                              charset_setting(res, "encoding"))
        .text;
}

static void clear_arena(void *arena)
{
    creel__arena_clear(arena);
}

creel__arena *creel__record_arena(const creel_response *res)
{
    creel__arena *arena = creel__arena_zalloc(creel__response_arena(res), sizeof *arena);

    creel__arena_defer(creel__response_arena(res), clear_arena, arena);
    return arena;
}

creel_xml_records *creel__xml_records_new(const creel_response *res, creel__span text,
                                          const char *names)
{
    creel__arena *arena = creel__response_arena(res);
    creel_xml_records *records = creel__arena_alloc(arena, sizeof *records);

    *records = (creel_xml_records){res, creel__xml_reader_new(arena, text),
                                   creel__arena_strdup(arena, names), creel__record_arena(res)};
    return records;
}

creel_xml_records *creel_xml_open(const creel_response *res, const char *name)
{
    return res && name ? creel__xml_records_new(res, creel__records_text(res), name) : NULL;
}

creel_node *creel_xml_next(creel_xml_records *records)
{
    if (!records)
        return NULL;
    creel__arena_clear(records->record_arena);

    creel_node *record =
        creel__xml_next_record(records->reader, records->record_arena, records->names);
    if (records->reader->cut_short)
        creel_warn("%s ends in the middle of a record, which was left out",
                   creel_response_url(records->res));
    records->reader->cut_short = false;
    return record;
}

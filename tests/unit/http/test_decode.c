#include "support/unit.h"

#include "base/scope.h"
#include "http/decode.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define BYTES(literal) ((creel__span){(literal), sizeof(literal) - 1})

enum {
    RAW = -MAX_WBITS,
    ZLIB = MAX_WBITS,
    GZIP = MAX_WBITS + 16,
    LIMIT = 1024 * 1024
};

static creel__span deflated(creel__span text, int format)
{
    size_t room = compressBound(text.len) + 32;
    char *bytes = creel_alloc(room);
    z_stream stream = {.next_in = (const Bytef *)text.data,
                       .avail_in = (uInt)text.len,
                       .next_out = (Bytef *)bytes,
                       .avail_out = (uInt)room};

    deflateInit2(&stream, 1, Z_DEFLATED, format, 8, Z_DEFAULT_STRATEGY);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return (creel__span){bytes, stream.total_out};
}

static creel__span zstd(creel__span text)
{
    size_t room = ZSTD_compressBound(text.len);
    char *bytes = creel_alloc(room);

    return (creel__span){bytes, ZSTD_compress(bytes, room, text.data, text.len, 1)};
}

/* One block that is stored as it is, of 1 to 65,536 bytes, and an empty last one. */
static creel__span brotli(creel__span text)
{
    char *bytes = creel_alloc(text.len + 4);
    size_t header = (text.len - 1) << 4 | 1 << 20;

    for (int i = 0; i < 3; i++)
        bytes[i] = (char)(header >> 8 * i);
    memcpy(bytes + 3, text.data, text.len);
    bytes[3 + text.len] = 3;
    return (creel__span){bytes, text.len + 4};
}

static creel__span joined(creel__span head, creel__span tail)
{
    char *bytes = creel_alloc(head.len + tail.len);

    memcpy(mempcpy(bytes, head.data, head.len), tail.data, tail.len);
    return (creel__span){bytes, head.len + tail.len};
}

static void assert_decodes(creel__span body, const char *codings, creel__span expected)
{
    creel__buffer out = {0};
    const char *error = NULL;

    /* A body of exactly the limit passes. In a stack, the limit holds for each layer. */
    size_t max_bytes = strchr(codings, ',') ? LIMIT : expected.len;

    assert_int_equal(creel__decode_content(body, codings, max_bytes, &out, &error), CREEL_OK);
    assert_non_null(out.data);
    assert_int_equal(out.len, expected.len);
    assert_memory_equal(out.data, expected.data, expected.len);
    creel__buffer_free(&out);
}

static creel_code code_without_output(creel__span body, const char *codings, size_t max_bytes)
{
    creel__buffer out = {0};
    const char *error = NULL;
    creel_code code = creel__decode_content(body, codings, max_bytes, &out, &error);

    assert_null(out.data);
    assert_int_equal(error != NULL, code != CREEL_OK);
    return code;
}

static void random_bodies_decode_whole_or_not_at_all(void **state)
{
    uint64_t seed = 8;

    for (size_t round = 0; round < 60; round++) {
        size_t len = 2 + next_random(&seed) % (round % 3 ? 300 : 60000);
        char *bytes = creel_alloc(len);

        for (size_t i = 0; i < len; i += round % 2 ? 1 : 500)
            bytes[i] = (char)next_random(&seed);

        creel__span text = {bytes, len};
        const struct {
            const char *coding;
            creel__span body;
            size_t trailer;
        } cases[] = {{"gzip", deflated(text, GZIP), 8},
                     {"deflate", deflated(text, ZLIB), 4},
                     {"deflate", deflated(text, RAW), 0},
                     {"br", brotli(text), 0},
                     {"zstd", zstd(text), 0}};
        for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
            creel__span body = cases[i].body;
            size_t data_end = body.len - cases[i].trailer;
            creel__span cut = {body.data,
                               round % 4 ? 2 + next_random(&seed) % (data_end - 2) : data_end - 1};

            for (size_t end = data_end; end <= body.len; end++)
                assert_decodes((creel__span){body.data, end}, cases[i].coding, text);
            assert_decodes(joined(body, BYTES("\r\njunk")), cases[i].coding, text);
            assert_int_equal(code_without_output(body, cases[i].coding, len - 1), CREEL_TOO_LARGE);
            assert_int_equal(code_without_output(cut, cases[i].coding, 0), CREEL_TRUNCATED);
        }
    }
}

static void members_and_frames_are_joined(void **state)
{
    assert_decodes(joined(deflated(BYTES("ab"), GZIP), deflated(BYTES("c"), GZIP)), "X-Gzip",
                   BYTES("abc"));
    assert_decodes(joined(zstd(BYTES("ab")), zstd(BYTES("c"))), "zstd", BYTES("abc"));
    assert_decodes(deflated(BYTES(""), GZIP), "gzip", BYTES(""));
}

static void stacked_codings_are_undone_up_to_an_unknown_one(void **state)
{
    creel__span text = BYTES("hello"), once = deflated(text, GZIP), body = text;

    assert_decodes(zstd(brotli(once)), " gzip,identity, BR ,,zstd", text);
    assert_decodes(brotli(once), "gzip, rot13, br", once);
    for (int i = 0; i < 6; i++)
        body = brotli(body);
    assert_decodes(body, "br,br,br,br,br", brotli(text));
    assert_int_equal(code_without_output(body, "br,br,br,br,br,br", LIMIT), CREEL_BAD_CONTENT);
}

static void a_body_with_no_known_coding_is_left_alone(void **state)
{
    static const char *const codings[] = {NULL, "", "identity", "UTF-8", "gzip, rot13"};

    for (size_t i = 0; i < CREEL__COUNT(codings); i++)
        assert_int_equal(code_without_output(BYTES("hello"), codings[i], LIMIT), CREEL_OK);
    assert_int_equal(code_without_output((creel__span){0}, "gzip", LIMIT), CREEL_OK);
}

static void damage_is_bad_content(void **state)
{
    static const char *const codings[] = {"gzip", "deflate", "br", "zstd"};
    creel__span body = deflated(BYTES("hello"), GZIP);
    creel__span wrong_checksum =
        joined((creel__span){body.data, body.len - 8}, BYTES("abcd\5\0\0\0"));

    for (size_t i = 0; i < CREEL__COUNT(codings); i++)
        assert_int_equal(code_without_output(BYTES("\xff\xff\xff\xff\xff\xff"), codings[i], LIMIT),
                         CREEL_BAD_CONTENT);
    assert_int_equal(code_without_output(wrong_checksum, "gzip", LIMIT), CREEL_BAD_CONTENT);
}

static void a_bomb_stops_at_the_limit(void **state)
{
    creel__span zeros = {creel_alloc(4 * LIMIT), 4 * LIMIT};
    /* 16 MiB of one letter. */
    creel__span letters = BYTES("\xcb\xff\xff\x3f\x00\x24\xc2\xe2\xb1\x40\x72\xef\xff\xf2\xff\xff"
                                "\x0f\x80\x04\x40\x1c\x16\x80\xee\xfd\x1f");

    assert_int_equal(code_without_output(zstd(deflated(zeros, GZIP)), "gzip, zstd", LIMIT),
                     CREEL_TOO_LARGE);
    assert_int_equal(code_without_output(zstd(zeros), "zstd", LIMIT), CREEL_TOO_LARGE);
    assert_int_equal(code_without_output(letters, "br", LIMIT), CREEL_TOO_LARGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_bodies_decode_whole_or_not_at_all),
        cmocka_unit_test(members_and_frames_are_joined),
        cmocka_unit_test(stacked_codings_are_undone_up_to_an_unknown_one),
        cmocka_unit_test(a_body_with_no_known_coding_is_left_alone),
        cmocka_unit_test(damage_is_bad_content),
        cmocka_unit_test(a_bomb_stops_at_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

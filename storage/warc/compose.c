/* compose.c: a record's header comes first but holds its block's digests, so a payload is read
 * twice. A large one is streamed both times, and is never in memory a second time. */
#include "storage/warc/compose.h"

#include "base/clock.h"
#include "storage/file/logins.h"
#include "storage/warc/heads.h"
#include "text/ascii.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    LEVEL = 3,
    LARGE_BYTES = 4 << 20,
    PIECE_BYTES = 64 << 10
};

static const char record_end[] = "\r\n\r\n";

/* A record's block: a head, and a payload that is in memory or else in a file. */
typedef struct block {
    creel__span head;
    const char *payload;
    int fd;
    size_t payload_len;
    int failure;
} block;

typedef struct digests {
    const char *block, *payload;
} digests;

typedef struct hashing {
    EVP_MD_CTX *block, *payload;
} hashing;

const char *creel__warc_date_text(creel__arena *arena, int64_t ms)
{
    return creel__arena_strdup(arena, creel__utc_of(ms, true).text);
}

static const char *new_id(creel__arena *arena)
{
    uint16_t words[8];

    sqlite3_randomness(sizeof words, words);
    return creel__arena_printf(arena, "<urn:uuid:%04x%04x-%04x-4%03x-%04x-%04x%04x%04x>", words[0],
                               words[1], words[2], words[3] & 0xfff, (words[4] & 0x3fff) | 0x8000,
                               words[5], words[6], words[7]);
}

static void each_piece(block *from, void (*take)(void *data, const char *bytes, size_t len),
                       void *data)
{
    char piece[PIECE_BYTES];

    for (size_t at = 0; at < from->payload_len && !from->failure;) {
        size_t left = from->payload_len - at, wanted = left < sizeof piece ? left : sizeof piece;
        ssize_t got = from->payload ? (ssize_t)wanted : pread(from->fd, piece, wanted, (off_t)at);

        if (got <= 0) {
            from->failure = got ? errno : EIO;
        } else {
            take(data, from->payload ? from->payload + at : piece, (size_t)got);
            at += (size_t)got;
        }
    }
}

static void hash_piece(void *data, const char *bytes, size_t len)
{
    const hashing *both = data;

    EVP_DigestUpdate(both->block, bytes, len);
    EVP_DigestUpdate(both->payload, bytes, len);
}

/* SHA-1 in base 32, as Heritrix, wget and Common Crawl write it, so that indexes can be joined. */
static const char *finish_digest(creel__arena *arena, EVP_MD_CTX *context)
{
    unsigned char sum[SHA_DIGEST_LENGTH + 1] = {0};
    char text[SHA_DIGEST_LENGTH * 8 / 5 + 1] = {0};

    EVP_DigestFinal_ex(context, sum, NULL);
    EVP_MD_CTX_free(context);
    for (size_t i = 0; i + 1 < sizeof text; i++) {
        size_t bit = i * 5;
        unsigned pair = (unsigned)sum[bit / 8] << 8 | sum[bit / 8 + 1];

        text[i] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[pair >> (11 - bit % 8) & 31];
    }
    return creel__arena_printf(arena, "sha1:%s", text);
}

static digests digest(creel__arena *arena, block *of)
{
    hashing both = {EVP_MD_CTX_new(), EVP_MD_CTX_new()};

    if (!both.block || !both.payload || !EVP_DigestInit_ex(both.block, EVP_sha1(), NULL) ||
        !EVP_MD_CTX_copy_ex(both.payload, both.block))
        abort();
    EVP_DigestUpdate(both.block, of->head.data, of->head.len);
    each_piece(of, hash_piece, &both);

    const char *whole = finish_digest(arena, both.block);
    return (digests){whole, finish_digest(arena, both.payload)};
}

static void add_piece(void *buffer, const char *bytes, size_t len)
{
    creel__buffer_add(buffer, bytes, len);
}

static creel__member compress_in_memory(creel__arena *arena, creel__buffer *record, block *from)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);

    if (!compressor)
        abort();
    creel__buffer_reserve(record, from->payload_len + sizeof record_end);
    each_piece(from, add_piece, record);
    creel__buffer_add_text(record, record_end);

    size_t room = libdeflate_gzip_compress_bound(compressor, record->len);
    char *packed = creel__malloc(room);
    size_t length = libdeflate_gzip_compress(compressor, record->data, record->len, packed, room);
    creel__member member = {.bytes = creel__arena_copy(arena, packed, length), .length = length};

    free(packed);
    libdeflate_free_compressor(compressor);
    return member;
}

static void close_descriptor(void *fd)
{
    close(*(const int *)fd);
}

static void compress_piece(void *stream, const char *bytes, size_t len)
{
    gzfwrite(bytes, 1, len, stream);
}

static creel__member compress_aside(creel__arena *arena, const creel__buffer *start, block *from,
                                    const char *folder)
{
    char *path = creel__arena_printf(arena, "%s/.creel-XXXXXX", folder);
    int *fd = creel__arena_alloc(arena, sizeof *fd), status;

    if ((*fd = mkostemp(path, O_CLOEXEC)) < 0) {
        from->failure = errno;
        return (creel__member){0};
    }
    unlink(path);
    creel__arena_defer(arena, close_descriptor, fd);

    gzFile stream = gzdopen(fcntl(*fd, F_DUPFD_CLOEXEC, 0), "w");
    if (!stream) {
        from->failure = errno;
        return (creel__member){0};
    }
    gzsetparams(stream, LEVEL, Z_DEFAULT_STRATEGY);
    compress_piece(stream, start->data, start->len);
    each_piece(from, compress_piece, stream);
    compress_piece(stream, record_end, strlen(record_end));
    gzerror(stream, &status);
    if (gzclose(stream) != Z_OK || status != Z_OK)
        from->failure = errno ? errno : EIO;
    return (creel__member){.fd = *fd, .length = (size_t)lseek(*fd, 0, SEEK_END)};
}

/* `folder` is where a large record may wait; with NULL it stays in memory. */
static creel__member compose(creel__arena *arena, const char *type, const char *fields,
                             const char *block_digest, block *from, const char *folder)
{
    creel__buffer record = {0};

    creel__buffer_printf(
        &record,
        "WARC/1.1\r\nWARC-Type: %s\r\n%sWARC-Block-Digest: %s\r\nContent-Length: %zu\r\n\r\n", type,
        fields, block_digest, from->head.len + from->payload_len);
    creel__buffer_add(&record, from->head.data, from->head.len);

    creel__member member = folder && from->payload_len > LARGE_BYTES
                               ? compress_aside(arena, &record, from, folder)
                               : compress_in_memory(arena, &record, from);
    creel__buffer_free(&record);
    return member;
}

static const char *field(creel__arena *arena, const char *name, const char *value)
{
    return value ? creel__arena_printf(arena, "%s: %s\r\n", name, value) : "";
}

static const char *http_fields(creel__arena *arena, const char *kind, const char *id,
                               const char *other_id, const char *common)
{
    return creel__arena_printf(arena,
                               "WARC-Record-ID: %s\r\nWARC-Concurrent-To: %s\r\n%s"
                               "Content-Type: application/http; msgtype=%s\r\n",
                               id, other_id, common, kind);
}

static creel__member compose_request(creel__exchange *exchange, const char *fields)
{
    creel__arena *arena = &exchange->arena;
    block sent = {exchange->request_head, exchange->request_body.data,
                  .payload_len = exchange->request_body.len};
    digests sums = digest(arena, &sent);

    fields = creel__arena_printf(arena, "%sWARC-Payload-Digest: %s\r\n", fields, sums.payload);
    return compose(arena, "request", fields, sums.block, &sent, NULL);
}

static block response_block(const creel__exchange *exchange)
{
    block got = {exchange->response_head, exchange->payload.data, -1, exchange->payload.len, 0};
    struct stat status;

    if (!exchange->payload_path)
        return got;
    got.payload = NULL;
    got.fd = open(exchange->payload_path, O_RDONLY | O_CLOEXEC);
    if (got.fd >= 0 && fstat(got.fd, &status) == 0)
        got.payload_len = (size_t)status.st_size;
    else
        got.failure = errno;
    return got;
}

static const char *mime_of(creel__arena *arena, const char *content_type)
{
    creel__span mime =
        creel__ascii_trim(content_type ? (creel__span){content_type, strcspn(content_type, ";")}
                                       : creel__span_of(""));

    return mime.len ? creel__arena_copy(arena, mime.data, mime.len) : NULL;
}

const creel__capture *creel__compose_capture(creel__exchange *exchange,
                                             const creel__archive_options *options)
{
    creel__arena *arena = &exchange->arena;
    creel__capture *made = creel__arena_zalloc(arena, sizeof *made);
    creel__edits edits = creel__exchange_edit(exchange, options);
    const char *url = creel__without_logins(arena, exchange->url), *request_id = new_id(arena);
    block got = response_block(exchange);
    digests sums = digest(arena, &got);

    made->url = creel__mask_text(options->secrets, CREEL__HIDE, arena, url);
    made->target = options->keeps_secrets ? url : made->url;
    made->mime = mime_of(arena, exchange->content_type);
    made->id = new_id(arena);
    made->date = creel__warc_date_text(arena, exchange->started_ms);
    made->digest = sums.payload;
    made->has_payload = got.payload_len > 0;

    const char *masked = edits.payload_masked ? "payload" : edits.headers_masked ? "headers" : NULL;
    const char *common =
        creel__arena_printf(arena, "WARC-Date: %s\r\nWARC-Target-URI: %s\r\n%s%s", made->date,
                            made->target, field(arena, "WARC-IP-Address", exchange->address),
                            field(arena, "WARC-Protocol", edits.was_http2 ? "h2" : NULL));

    made->request =
        compose_request(exchange, http_fields(arena, "request", request_id, made->id, common));
    made->fields = creel__arena_printf(
        arena, "%sWARC-Payload-Digest: %s\r\n%s%s",
        http_fields(arena, "response", made->id, request_id, common), made->digest,
        field(arena, "WARC-Truncated", exchange->cut_by), field(arena, "Creel-Masked", masked));
    made->response = compose(arena, "response", made->fields, sums.block, &got, options->folder);
    made->failure = got.failure;
    if (got.fd >= 0)
        close(got.fd);
    return made;
}

creel__member creel__compose_revisit(creel__arena *arena, const creel__exchange *exchange,
                                     creel__original original)
{
    const creel__capture *capture = exchange->packed;
    block head = {.head = exchange->response_head};
    const char *fields = creel__arena_printf(
        arena,
        "%sWARC-Profile: http://netpreserve.org/warc/1.1/revisit/identical-payload-digest\r\n"
        "WARC-Refers-To: %s\r\nWARC-Refers-To-Target-URI: %s\r\nWARC-Refers-To-Date: %s\r\n",
        capture->fields, original.id, capture->target, original.date);

    return compose(arena, "revisit", fields, digest(arena, &head).block, &head, NULL);
}

creel__member creel__compose_warcinfo(creel__arena *arena, const char *file_name,
                                      const creel__archive_run *run)
{
    block about = {.head = creel__span_of(
                       creel__arena_printf(arena,
                                           "software: Creel/%s\r\nformat: WARC File Format 1.1\r\n"
                                           "isPartOf: %s\r\ndescription: pass %lld\r\n",
                                           CREEL_VERSION, run->spider, (long long)run->pass))};
    const char *fields = creel__arena_printf(
        arena,
        "WARC-Record-ID: %s\r\nWARC-Date: %s\r\nWARC-Filename: %s\r\n"
        "Content-Type: application/warc-fields\r\n",
        new_id(arena), creel__warc_date_text(arena, creel__wall_ms()), file_name);

    return compose(arena, "warcinfo", fields, digest(arena, &about).block, &about, NULL);
}

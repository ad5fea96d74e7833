/* body.c: response bodies, compressed. Crawl files hold this form, so it never changes. */
#include "storage/file/body.h"

#include <endian.h>
#include <pthread.h>
#include <stdlib.h>
#include <zstd.h>

enum {
    CHARSET_MAGIC = ZSTD_MAGIC_SKIPPABLE_START + 0xc,
    HEADER_BYTES = 8, /* the magic number and the charset's length */
    LEVEL = 1,
    /* A block of 128 KB takes at least four bytes, so a header that claims more is lying. */
    MAX_RATIO = 32768
};

static pthread_key_t context_key;

static void free_context(void *context)
{
    ZSTD_freeCCtx(context);
}

static void make_context_key(void)
{
    if (pthread_key_create(&context_key, free_context) != 0)
        abort();
}

/* Setting a compressor up costs more than a small page does, so each thread keeps one. */
static ZSTD_CCtx *thread_context(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_context_key);
    ZSTD_CCtx *context = pthread_getspecific(context_key);
    if (!context) {
        context = ZSTD_createCCtx();
        if (!context || pthread_setspecific(context_key, context) != 0)
            abort();
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    }
    return context;
}

static uint32_t read_u32(const char *bytes)
{
    uint32_t number;

    memcpy(&number, bytes, sizeof number);
    return le32toh(number);
}

creel__span creel__body_pack(creel__arena *arena, creel__span body, const char *charset)
{
    creel__span name = creel__span_of(charset);
    const uint32_t header[] = {htole32(CHARSET_MAGIC), htole32((uint32_t)name.len)};
    size_t room = ZSTD_compressBound(body.len);
    creel__buffer out = {0};

    creel__buffer_add(&out, header, sizeof header);
    creel__buffer_add(&out, name.data, name.len);
    size_t len = ZSTD_compress2(thread_context(), creel__buffer_reserve(&out, room), room,
                                body.data, body.len);
    if (ZSTD_isError(len))
        abort(); /* with that much room, only memory can have run out */
    len += out.len;

    /* A copy, so that what waits for the writer is only as large as the result. */
    creel__span packed = {creel__arena_copy(arena, out.data, len), len};
    creel__buffer_free(&out);
    return packed;
}

bool creel__body_is_packed(creel__span stored)
{
    return stored.len >= HEADER_BYTES && read_u32(stored.data) == CHARSET_MAGIC;
}

bool creel__body_unpack(creel__arena *arena, creel__span stored, creel__span *body,
                        const char **charset)
{
    if (!creel__body_is_packed(stored))
        return false;

    size_t name_len = read_u32(stored.data + 4);
    if (name_len > stored.len - HEADER_BYTES)
        return false;

    const char *frame = stored.data + HEADER_BYTES + name_len;
    size_t frame_len = stored.len - HEADER_BYTES - name_len;
    unsigned long long len = ZSTD_getFrameContentSize(frame, frame_len);
    if (len >= ZSTD_CONTENTSIZE_ERROR || len / MAX_RATIO > frame_len || len > UINT32_MAX)
        return false;

    char *plain = creel__arena_alloc(arena, len + 1);
    if (ZSTD_decompress(plain, len, frame, frame_len) != len)
        return false;
    plain[len] = '\0';
    *body = (creel__span){plain, len};
    if (charset)
        *charset = name_len ? creel__arena_copy(arena, stored.data + HEADER_BYTES, name_len) : NULL;
    return true;
}

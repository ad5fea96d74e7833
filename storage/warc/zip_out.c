#include "storage/warc/zip_out.h"

#include "text/hex.h"

#include <libdeflate.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    LOCAL_HEADER = 0x04034b50,
    DIRECTORY_ENTRY = 0x02014b50,
    DIRECTORY_END = 0x06054b50,
    ZIP64_END = 0x06064b50,
    ZIP64_LOCATOR = 0x07064b50,
    ZIP64_FIELD = 1,
    ZIP64_END_BYTES = 44, /* after its own length */
    PLAIN_VERSION = 10,
    ZIP64_VERSION = 45,
    MADE_ON_UNIX = 3 << 8,
    READABLE_FILE = 0100644
};

static void put(creel__buffer *out, uint64_t number, int bytes)
{
    for (int i = 0; i < bytes; i++)
        creel__buffer_add_char(out, (char)(number >> 8 * i));
}

/* A field of all ones sends the reader to the ZIP64 one. */
static uint64_t capped(uint64_t number, uint64_t most)
{
    return number < most ? number : most;
}

void creel__zip_out_write(creel__zip_out *zip, creel__span bytes)
{
    if (!bytes.len)
        return;
    if (zip->hash) {
        EVP_DigestUpdate(zip->hash, bytes.data, bytes.len);
        zip->crc = libdeflate_crc32(zip->crc, bytes.data, bytes.len);
        zip->size += bytes.len;
    } else {
        creel__target_write(zip->target, bytes);
        zip->written += bytes.len;
    }
}

static void write_and_free(creel__zip_out *zip, creel__buffer *bytes)
{
    creel__zip_out_write(zip, (creel__span){bytes->data, bytes->len});
    creel__buffer_free(bytes);
}

static creel__zip_sum measure(creel__zip_out *zip, void (*produce)(creel__zip_out *zip, void *data),
                              void *data)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];

    zip->size = zip->crc = 0;
    if (!(zip->hash = EVP_MD_CTX_new()) || !EVP_DigestInit_ex(zip->hash, EVP_sha256(), NULL))
        abort();
    produce(zip, data);
    EVP_DigestFinal_ex(zip->hash, digest, NULL);
    EVP_MD_CTX_free(zip->hash);
    zip->hash = NULL;

    creel__zip_sum sum = {.size = zip->size};
    creel__put_hex(sum.sha256, digest, sizeof digest);
    return sum;
}

/* What the local header and the directory have in common, up to the name's length. */
static void describe(creel__buffer *out, const creel__zip_out *zip, const char *name, bool large,
                     const struct tm *now)
{
    put(out, large ? ZIP64_VERSION : PLAIN_VERSION, 2);
    put(out, 0, 4); /* no flags, and no compression */
    put(out, (uint64_t)(now->tm_hour << 11 | now->tm_min << 5 | now->tm_sec / 2), 2);
    put(out, (uint64_t)(now->tm_year - 80) << 9 | (uint64_t)((now->tm_mon + 1) << 5 | now->tm_mday),
        2);
    put(out, zip->crc, 4);
    put(out, large ? UINT32_MAX : zip->size, 4);
    put(out, large ? UINT32_MAX : zip->size, 4);
    put(out, strlen(name), 2);
}

static void put_large_numbers(creel__buffer *out, const uint64_t *numbers, size_t count)
{
    put(out, ZIP64_FIELD, 2);
    put(out, 8 * count, 2);
    for (size_t i = 0; i < count; i++)
        put(out, numbers[i], 8);
}

creel__zip_sum creel__zip_out_add(creel__zip_out *zip, const char *name,
                                  void (*produce)(creel__zip_out *zip, void *data), void *data)
{
    creel__zip_sum sum = measure(zip, produce, data);
    const uint64_t numbers[] = {sum.size, sum.size, zip->written};
    bool large = sum.size >= UINT32_MAX || zip->written >= UINT32_MAX;
    creel__buffer header = {0}, *directory = &zip->directory;
    time_t seconds = time(NULL);
    struct tm now;

    localtime_r(&seconds, &now);
    put(&header, LOCAL_HEADER, 4);
    describe(&header, zip, name, large, &now);
    put(&header, large ? 4 + 2 * 8 : 0, 2);
    creel__buffer_add_text(&header, name);

    put(directory, DIRECTORY_ENTRY, 4);
    put(directory, MADE_ON_UNIX | ZIP64_VERSION, 2);
    describe(directory, zip, name, large, &now);
    put(directory, large ? 4 + 3 * 8 : 0, 2);
    put(directory, 0, 6); /* no comment, the first disk, and not text */
    put(directory, (uint64_t)READABLE_FILE << 16, 4);
    put(directory, large ? UINT32_MAX : zip->written, 4);
    creel__buffer_add_text(directory, name);
    if (large) {
        put_large_numbers(&header, numbers, 2);
        put_large_numbers(directory, numbers, 3);
    }
    zip->entries++;
    write_and_free(zip, &header);
    produce(zip, data);
    return sum;
}

void creel__zip_out_finish(creel__zip_out *zip)
{
    creel__buffer *out = &zip->directory;
    uint64_t start = zip->written, size = out->len;

    if (start >= UINT32_MAX || zip->entries >= UINT16_MAX) {
        put(out, ZIP64_END, 4);
        put(out, ZIP64_END_BYTES, 8);
        put(out, MADE_ON_UNIX | ZIP64_VERSION, 2);
        put(out, ZIP64_VERSION, 2);
        put(out, 0, 8); /* all is on the first disk */
        put(out, zip->entries, 8);
        put(out, zip->entries, 8);
        put(out, size, 8);
        put(out, start, 8);
        put(out, ZIP64_LOCATOR, 4);
        put(out, 0, 4);
        put(out, start + size, 8);
        put(out, 1, 4); /* disks in all */
    }
    put(out, DIRECTORY_END, 4);
    put(out, 0, 4);
    put(out, capped(zip->entries, UINT16_MAX), 2);
    put(out, capped(zip->entries, UINT16_MAX), 2);
    put(out, size, 4);
    put(out, capped(start, UINT32_MAX), 4);
    put(out, 0, 2); /* no comment */
    write_and_free(zip, out);
}

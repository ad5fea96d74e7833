/* sha256.h: checksums as sha256sum prints them. */
#ifndef CREEL_PIPELINES_SHA256_H
#define CREEL_PIPELINES_SHA256_H

#include <openssl/sha.h>
#include <stddef.h>

typedef struct creel__sha256 {
    char hex[2 * SHA256_DIGEST_LENGTH + 1];
} creel__sha256;

static inline creel__sha256 creel__sha256_of(const unsigned char digest[SHA256_DIGEST_LENGTH])
{
    creel__sha256 sum = {0};

    for (size_t i = 0; i < SHA256_DIGEST_LENGTH; i++) {
        sum.hex[2 * i] = "0123456789abcdef"[digest[i] >> 4];
        sum.hex[2 * i + 1] = "0123456789abcdef"[digest[i] & 15];
    }
    return sum;
}

#endif

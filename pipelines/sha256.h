/* sha256.h: checksums as sha256sum prints them. */
#ifndef CREEL_PIPELINES_SHA256_H
#define CREEL_PIPELINES_SHA256_H

#include "text/hex.h"

#include <openssl/sha.h>

typedef struct creel__sha256 {
    char hex[2 * SHA256_DIGEST_LENGTH + 1];
} creel__sha256;

static inline creel__sha256 creel__sha256_of(const unsigned char digest[SHA256_DIGEST_LENGTH])
{
    creel__sha256 sum = {0};

    creel__put_hex(sum.hex, digest, SHA256_DIGEST_LENGTH);
    return sum;
}

#endif

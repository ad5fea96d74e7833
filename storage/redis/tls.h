/* tls.h: TLS to Redis, on a socket that does not block. */
#ifndef CREEL_STORAGE_REDIS_TLS_H
#define CREEL_STORAGE_REDIS_TLS_H

#include "storage/redis/fleet.h"

#include <openssl/ssl.h>

/* Reads the files, once for all connections. The context lives as long as the arena. Returns NULL,
 * or what is wrong. */
const char *creel__redis_tls_prepare(creel__arena *arena, const creel__redis_tls_files *files,
                                     SSL_CTX **context);
/* A session that will accept only a certificate for the address's host. */
SSL *creel__redis_tls_new(const creel__redis_address *address, int fd);
/* Why the last call on the session failed with SSL_ERROR_SSL. */
const char *creel__redis_tls_error(const SSL *session);

#endif

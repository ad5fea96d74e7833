/* client.h: one connection to Redis, used from a coroutine, one command at a time.
 *
 * hiredis formats and parses. The socket is ours, since hiredis's would block on DNS, has no TLS,
 * and would wait for ever on a frozen server. */
#ifndef CREEL_STORAGE_REDIS_CLIENT_H
#define CREEL_STORAGE_REDIS_CLIENT_H

#include "storage/redis/fleet.h"

#include <hiredis/hiredis.h>

typedef struct creel__redis {
    const creel__redis_address *address;
    const char *script;
    double connect_seconds, silence_seconds;
    /* Asked several times a second during a wait, which fails if it says so. May be NULL. */
    bool (*gives_up)(struct creel__redis *redis);

    redisReader *reader; /* NULL while there is no socket */
    int fd;
    struct ssl_st *tls; /* NULL for none */
    char script_hash[41];
    char error[256];
    bool refused; /* the error will not pass with time */
} creel__redis;

/* A call that fails sets `error` and closes the connection. */
bool creel__redis_connect(creel__redis *redis);
/* Runs the script. The caller frees the reply with freeReplyObject. */
redisReply *creel__redis_run(creel__redis *redis, const creel__span *args, size_t count);
void creel__redis_close(creel__redis *redis);
CREEL_PRINTF(2, 3) bool creel__redis_fail(creel__redis *redis, const char *format, ...);

/* The JSON in a reply that is a string, or NULL. */
const creel_value *creel__reply_json(creel__arena *arena, const redisReply *reply);

#endif

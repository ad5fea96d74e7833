#include "storage/redis/client.h"

#include "base/clock.h"
#include "storage/redis/tls.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024
};

static const double slice_seconds = 0.2;

void creel__redis_close(creel__redis *redis)
{
    if (!redis->reader)
        return;
    redisReaderFree(redis->reader);
    redis->reader = NULL;
    SSL_free(redis->tls);
    redis->tls = NULL;
    close(redis->fd);
}

bool creel__redis_fail(creel__redis *redis, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(redis->error, sizeof redis->error, format, args);
    va_end(args);
    creel__redis_close(redis);
    return false;
}

static bool wait_until_ready(creel__redis *redis, creel_deferred *(*ready)(int fd), double seconds)
{
    for (double deadline = creel__now() + seconds;;) {
        const creel_result *result = creel_await(creel_timeout(ready(redis->fd), slice_seconds));
        creel_code code = creel_result_code(result);

        creel_result_release(result);
        if (code == CREEL_OK)
            return true;
        if (code != CREEL_TIMEOUT || creel__now() >= deadline ||
            (redis->gives_up && redis->gives_up(redis)))
            return creel__redis_fail(redis, "it does not answer");
    }
}

/* After a TLS call that gave `result`: waits until it is worth repeating, or fails. */
static bool wait_for_tls(creel__redis *redis, int result, double seconds)
{
    int cause = errno, kind = SSL_get_error(redis->tls, result);

    if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE)
        return wait_until_ready(
            redis, kind == SSL_ERROR_WANT_READ ? creel_readable : creel_writable, seconds);
    if (kind != SSL_ERROR_SSL)
        return creel__redis_fail(redis, "%s",
                                 kind == SSL_ERROR_SYSCALL && cause ? strerror(cause)
                                                                    : "it closed the connection");
    redis->refused = SSL_get_verify_result(redis->tls) != X509_V_OK ||
                     ERR_GET_REASON(ERR_peek_error()) == SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED ||
                     ERR_GET_REASON(ERR_peek_error()) == SSL_R_TLSV1_ALERT_UNKNOWN_CA;
    return creel__redis_fail(redis, "TLS failed: %s", creel__redis_tls_error(redis->tls));
}

static bool shake_hands(creel__redis *redis)
{
    redis->tls = creel__redis_tls_new(redis->address, redis->fd);
    for (;;) {
        ERR_clear_error();

        int result = SSL_do_handshake(redis->tls);
        if (result == 1)
            return true;
        if (!wait_for_tls(redis, result, redis->connect_seconds))
            return false;
    }
}

static bool send_over_tls(creel__redis *redis, const char *bytes, size_t len)
{
    for (size_t sent;;) {
        ERR_clear_error();
        if (SSL_write_ex(redis->tls, bytes, len, &sent))
            return true;
        /* A server that turns our certificate down says why, and then closes. */
        if (SSL_get_error(redis->tls, 0) == SSL_ERROR_SYSCALL)
            SSL_read_ex(redis->tls, &(char){0}, 1, &sent);
        if (!wait_for_tls(redis, 0, redis->silence_seconds))
            return false;
    }
}

static bool send_all(creel__redis *redis, const char *bytes, size_t len)
{
    if (redis->tls)
        return send_over_tls(redis, bytes, len);
    while (len) {
        ssize_t sent = send(redis->fd, bytes, len, MSG_NOSIGNAL);

        if (sent >= 0) {
            bytes += sent;
            len -= (size_t)sent;
        } else if (errno != EAGAIN) {
            return creel__redis_fail(redis, "%s", strerror(errno));
        } else if (!wait_until_ready(redis, creel_writable, redis->silence_seconds)) {
            return false;
        }
    }
    return true;
}

/* Waits for some bytes, and returns how many came; 0 on failure. */
static size_t receive_some(creel__redis *redis, char bytes[static READ_BYTES])
{
    for (size_t len; redis->tls; wait_for_tls(redis, 0, redis->silence_seconds)) {
        ERR_clear_error();
        if (SSL_read_ex(redis->tls, bytes, READ_BYTES, &len))
            return len;
    }
    while (redis->reader && wait_until_ready(redis, creel_readable, redis->silence_seconds)) {
        ssize_t len = recv(redis->fd, bytes, READ_BYTES, 0);

        if (len > 0)
            return (size_t)len;
        if (len == 0)
            creel__redis_fail(redis, "it closed the connection");
        else if (errno != EAGAIN)
            creel__redis_fail(redis, "%s", strerror(errno));
    }
    return 0;
}

static redisReply *receive(creel__redis *redis)
{
    char *bytes = creel__malloc(READ_BYTES);
    void *reply = NULL;

    for (size_t len; !reply && (len = receive_some(redis, bytes));) {
        if (redisReaderFeed(redis->reader, bytes, len) != REDIS_OK ||
            redisReaderGetReply(redis->reader, &reply) != REDIS_OK)
            creel__redis_fail(redis, "what answers there is not Redis");
    }
    free(bytes);
    return reply;
}

/* The reply may be an error. */
static redisReply *ask(creel__redis *redis, const char *const *words, const creel__span *args,
                       size_t count)
{
    size_t used = 0;

    while (words[used])
        used++;

    const char **texts = creel__malloc((used + count) * sizeof *texts);
    size_t *lens = creel__malloc((used + count) * sizeof *lens);
    char *command = NULL;

    for (size_t i = 0; i < used + count; i++) {
        creel__span arg = i < used ? creel__span_of(words[i]) : args[i - used];

        texts[i] = arg.data ? arg.data : "";
        lens[i] = arg.len;
    }

    long long len = redisFormatCommandArgv(&command, (int)(used + count), texts, lens);
    bool sent = len > 0 ? send_all(redis, command, (size_t)len)
                        : creel__redis_fail(redis, "a command is too large");

    redisFreeCommand(command);
    free(texts);
    free(lens);
    return sent ? receive(redis) : NULL;
}

static bool passes_with_time(const char *error)
{
    static const char *const marks[] = {"LOADING ",    "BUSY ",     "OOM ",
                                        "READONLY ",   "MISCONF ",  "MASTERDOWN ",
                                        "NOREPLICAS ", "NOSCRIPT ", "max number of clients"};

    for (size_t i = 0; i < CREEL__COUNT(marks); i++) {
        if (strstr(error, marks[i]))
            return true;
    }
    return false;
}

static redisReply *unless_error(creel__redis *redis, redisReply *reply)
{
    if (!reply || reply->type != REDIS_REPLY_ERROR)
        return reply;
    redis->refused = !passes_with_time(reply->str);
    creel__redis_fail(redis, "%s", reply->str);
    freeReplyObject(reply);
    return NULL;
}

static bool tell(creel__redis *redis, const char *const *words)
{
    redisReply *reply = unless_error(redis, ask(redis, words, NULL, 0));

    freeReplyObject(reply);
    return redis->reader != NULL;
}

static bool load_script(creel__redis *redis)
{
    redisReply *reply = unless_error(
        redis, ask(redis, (const char *[]){"SCRIPT", "LOAD", redis->script, NULL}, NULL, 0));

    if (reply && reply->type == REDIS_REPLY_STRING)
        snprintf(redis->script_hash, sizeof redis->script_hash, "%s", reply->str);
    freeReplyObject(reply);
    return redis->reader != NULL;
}

redisReply *creel__redis_run(creel__redis *redis, const creel__span *args, size_t count)
{
    redisReply *reply =
        ask(redis, (const char *[]){"EVALSHA", redis->script_hash, "0", NULL}, args, count);

    if (reply && reply->type == REDIS_REPLY_ERROR && strstr(reply->str, "NOSCRIPT")) {
        freeReplyObject(reply);
        reply = ask(redis, (const char *[]){"EVAL", redis->script, "0", NULL}, args, count);
    }
    return unless_error(redis, reply);
}

static bool connect_to(creel__redis *redis, const struct sockaddr *address, socklen_t len)
{
    int cause = 0;

    redis->fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (redis->fd < 0)
        return creel__redis_fail(redis, "%s", strerror(errno));
    redis->reader = redisReaderCreate();
    if (address->sa_family != AF_UNIX)
        setsockopt(redis->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(redis->fd, address, len) != 0 && errno != EINPROGRESS)
        return creel__redis_fail(redis, "%s", strerror(errno));
    if (!wait_until_ready(redis, creel_writable, redis->connect_seconds))
        return false;
    getsockopt(redis->fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    return !cause || creel__redis_fail(redis, "%s", strerror(cause));
}

/* It has its own copies, since a lookup that is given up on carries on. */
typedef struct lookup {
    char *host, *port;
    struct addrinfo *found;
} lookup;

static const char *look_up(void *data)
{
    lookup *self = data;
    int code = getaddrinfo(self->host, self->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM},
                           &self->found);

    return code ? gai_strerror(code) : NULL;
}

static void free_lookup(void *data)
{
    lookup *self = data;

    if (self->found)
        freeaddrinfo(self->found);
    free(self->host);
    free(self->port);
    free(self);
}

static bool connect_to_host(creel__redis *redis)
{
    lookup *self = creel__malloc(sizeof *self);

    *self =
        (lookup){creel__strdup(redis->address->host), creel__strdup(redis->address->port), NULL};

    const creel_result *result = creel_await(
        creel_timeout(creel_in_thread(look_up, self, free_lookup), redis->connect_seconds));

    if (creel_result_ok(result)) {
        for (const struct addrinfo *next = self->found; next && !redis->reader;
             next = next->ai_next)
            connect_to(redis, next->ai_addr, next->ai_addrlen);
    } else {
        creel__redis_fail(redis, "%s", creel_result_message(result));
    }
    creel_result_release(result);
    return redis->reader != NULL;
}

static bool connect_to_socket(creel__redis *redis)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof address.sun_path, "%s", redis->address->socket_path);
    return connect_to(redis, (struct sockaddr *)&address, sizeof address);
}

bool creel__redis_connect(creel__redis *redis)
{
    const creel__redis_address *address = redis->address;
    const char *login[] = {"AUTH", address->user ? address->user : "default", address->password,
                           NULL};

    return (address->socket_path ? connect_to_socket(redis) : connect_to_host(redis)) &&
           (!address->tls || shake_hands(redis)) && (!address->password || tell(redis, login)) &&
           (strcmp(address->database, "0") == 0 ||
            tell(redis, (const char *[]){"SELECT", address->database, NULL})) &&
           load_script(redis);
}

const creel_value *creel__reply_json(creel__arena *arena, const redisReply *reply)
{
    const char *error;

    return reply->type == REDIS_REPLY_STRING
               ? creel__json_parse(arena, (creel__span){reply->str, reply->len}, NULL, &error)
               : NULL;
}

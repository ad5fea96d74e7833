#include "storage/redis/client.h"

#include "base/clock.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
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

static bool send_all(creel__redis *redis, const char *bytes, size_t len)
{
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

static redisReply *receive(creel__redis *redis)
{
    char *bytes = creel__malloc(READ_BYTES);
    void *reply = NULL;

    while (!reply && redis->reader &&
           wait_until_ready(redis, creel_readable, redis->silence_seconds)) {
        ssize_t len = recv(redis->fd, bytes, READ_BYTES, 0);

        if (len == 0)
            creel__redis_fail(redis, "it closed the connection");
        else if (len < 0 && errno != EAGAIN)
            creel__redis_fail(redis, "%s", strerror(errno));
        else if (len > 0 && (redisReaderFeed(redis->reader, bytes, (size_t)len) != REDIS_OK ||
                             redisReaderGetReply(redis->reader, &reply) != REDIS_OK))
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
           (!address->password || tell(redis, login)) &&
           tell(redis, (const char *[]){"SELECT", address->database, NULL}) && load_script(redis);
}

const creel_value *creel__reply_json(creel__arena *arena, const redisReply *reply)
{
    const char *error;

    return reply->type == REDIS_REPLY_STRING
               ? creel__json_parse(arena, (creel__span){reply->str, reply->len}, NULL, &error)
               : NULL;
}

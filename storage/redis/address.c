/* address.c: redis://[[USER]:PASSWORD@]HOST[:PORT][/DB], the same with rediss:// and ?NAME=FILE
 * options, and unix://[[USER]:PASSWORD@]/PATH[?db=DB]. */
#include "storage/redis/tls.h"

#include "text/url.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/un.h>

static const char *unescaped(creel__arena *arena, const char *start, const char *end)
{
    return creel__url_unescaped(arena, (creel__span){start, (size_t)(end - start)});
}

static bool is_number(const char *text, long least, long most)
{
    long number = strtol(text, NULL, 10);

    return *text && !text[strspn(text, "0123456789")] && number >= least && number <= most;
}

static const char *past(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *parse_socket(creel__arena *arena, const char *rest,
                                creel__redis_address *address)
{
    const char *query = strchrnul(rest, '?');

    address->shown = address->socket_path = unescaped(arena, rest, query);
    if (*rest != '/')
        return "a socket's path must be absolute, as in unix:///run/redis.sock";
    if (strlen(address->socket_path) >= sizeof((struct sockaddr_un *)NULL)->sun_path)
        return "the socket's path is too long";
    if (*query && !(address->database = past(query, "?db=")))
        return "the only option is ?db=N";
    return NULL;
}

static const char *parse_host(creel__arena *arena, const char *rest, creel__redis_address *address)
{
    const char *path = strchrnul(rest, '/');
    bool bracketed = *rest == '[';
    size_t len = strcspn(rest + bracketed, bracketed ? "]/" : ":/?# ");
    const char *after = rest + bracketed + len;

    if (bracketed && *after == ']')
        after++;
    if (!len || (after < path && *after != ':') || (bracketed && after[-1] != ']'))
        return "its host is not valid";
    address->host = creel__arena_copy(arena, rest + bracketed, len);
    address->port = after < path ? unescaped(arena, after + 1, path) : "6379";
    address->shown =
        creel__arena_printf(arena, "%.*s:%s", (int)(after - rest), rest, address->port);
    if (*path && path[1])
        address->database = creel__arena_strdup(arena, path + 1);
    return is_number(address->port, 1, UINT16_MAX) ? NULL : "its port is not valid";
}

static const char *parse_tls_options(creel__arena *arena, const char *query,
                                     creel__redis_tls_files *files)
{
    creel__redis_tls_files given = {0};

    for (const char *end, *value; *query; query = end) {
        end = strchrnul(++query, '&');
        if ((value = past(query, "ca_file=")))
            given.ca_file = unescaped(arena, value, end);
        else if ((value = past(query, "client_cert=")))
            given.client_cert = unescaped(arena, value, end);
        else if ((value = past(query, "client_key=")))
            given.client_key = unescaped(arena, value, end);
        else
            return "the only options are ca_file, client_cert and client_key";
    }
    if (given.ca_file)
        files->ca_file = given.ca_file;
    if (given.client_cert)
        files->client_cert = given.client_cert;
    if (given.client_cert || given.client_key)
        files->client_key = given.client_key;
    return NULL;
}

static const char *parse_tls_host(creel__arena *arena, const char *rest,
                                  creel__redis_tls_files files, creel__redis_address *address)
{
    const char *query = strchrnul(rest, '?');
    const char *error =
        parse_host(arena, creel__arena_copy(arena, rest, (size_t)(query - rest)), address);

    if (!error)
        error = parse_tls_options(arena, query, &files);
    return error ? error : creel__redis_tls_prepare(arena, &files, &address->tls);
}

const char *creel__redis_address_parse(creel__arena *arena, const char *url, const char *password,
                                       creel__redis_tls_files files, creel__redis_address *address)
{
    const char *host = past(url, "redis://"), *tls_host = past(url, "rediss://");
    const char *rest = host ? host : tls_host ? tls_host : past(url, "unix://");

    *address = (creel__redis_address){.password = password, .database = "0"};
    if (!rest)
        return "it must be redis://HOST:PORT/DB, rediss://HOST:PORT/DB or unix:///PATH";

    const char *at = strrchr(rest, '@');
    if (at) {
        const char *colon = memchr(rest, ':', (size_t)(at - rest));

        /* Some clients take it for a user and some for a password, which must not be stored. */
        if (!colon)
            return "a login is written USER:PASSWORD@ or :PASSWORD@";
        address->user = colon > rest ? unescaped(arena, rest, colon) : NULL;
        if (colon + 1 < at)
            address->password = unescaped(arena, colon + 1, at);
        rest = at + 1;
    }

    const char *error = tls_host ? parse_tls_host(arena, rest, files, address)
                                 : (host ? parse_host : parse_socket)(arena, rest, address);
    if (!error && !is_number(address->database, 0, INT32_MAX))
        return "its database must be a number";
    return error;
}

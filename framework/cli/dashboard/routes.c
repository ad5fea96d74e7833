/* routes.c: who may ask, and what there is to ask for.
 *
 * The page's own files hold nothing of the crawl. All else needs the key, which the page takes from
 * its address and sends in a header: a cookie would also go to other users' ports on this host.
 * A download has a ticket instead, which only the key can get. */
#include "cli/dashboard/dashboard.h"

#include <event2/buffer.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum {
    FORBIDDEN = 403
};

void creel__dashboard_add_headers(struct evhttp_request *request, const char *type)
{
    static const char *const always[][2] = {
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
         "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
         "require-trusted-types-for 'script'; trusted-types 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Cross-Origin-Opener-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
    };
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

    for (size_t i = 0; i < CREEL__COUNT(always); i++)
        evhttp_add_header(headers, always[i][0], always[i][1]);
    evhttp_add_header(headers, "Content-Type", type);
}

static void send_bytes(struct evhttp_request *request, int status, const char *type,
                       creel__span body)
{
    creel__dashboard_add_headers(request, type);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), body.data, body.len);
    evhttp_send_reply(request, status, NULL, NULL);
}

void creel__dashboard_send_json(struct evhttp_request *request, int status, creel__span json)
{
    send_bytes(request, status, "application/json", json);
}

void creel__dashboard_refuse(struct evhttp_request *request, int status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *message = creel__vasprintf(format, args);
    va_end(args);
    send_bytes(request, status, "text/plain; charset=utf-8", creel__span_of(message));
    free(message);
}

static const char *header(struct evhttp_request *request, const char *name)
{
    const char *value = evhttp_find_header(evhttp_request_get_input_headers(request), name);

    return value ? value : "";
}

static bool header_is(struct evhttp_request *request, const char *name, const char *value)
{
    return strcmp(header(request, name), value) == 0;
}

/* Any other name could be a site's own, pointed at loopback. Any port will do, for SSH tunnels. */
static bool names_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};

    for (size_t i = 0; i < CREEL__COUNT(names); i++) {
        size_t len = strlen(names[i]);

        if (strncasecmp(host, names[i], len) == 0)
            return !host[len] ||
                   (host[len] == ':' && !host[len + 1 + strspn(host + len + 1, "0123456789")]);
    }
    return false;
}

static bool is_cross_site(struct evhttp_request *request, const char *path)
{
    static const char scheme[] = "http://";
    const char *origin = header(request, "Origin"), *site = header(request, "Sec-Fetch-Site");

    if (*origin && (strncmp(origin, scheme, strlen(scheme)) != 0 ||
                    strcasecmp(origin + strlen(scheme), header(request, "Host")) != 0))
        return true;
    /* The address may be clicked in a terminal that is itself a web page. */
    if (strcmp(path, "/") == 0 && header_is(request, "Sec-Fetch-Dest", "document"))
        return false;
    return *site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0;
}

bool creel__dashboard_make_key(char *key)
{
    unsigned char random[CREEL__KEY_DIGITS / 2];

    if (getentropy(random, sizeof random) != 0)
        return false;
    for (size_t i = 0; i < sizeof random; i++)
        snprintf(key + 2 * i, 3, "%02x", random[i]);
    return true;
}

bool creel__dashboard_key_is(const char *key, const char *given)
{
    return strlen(given) == CREEL__KEY_DIGITS && CRYPTO_memcmp(given, key, CREEL__KEY_DIGITS) == 0;
}

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {{".css", "text/css; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};

    for (size_t i = 0; i < CREEL__COUNT(types); i++)
        if (strstr(name, types[i][0]))
            return types[i][1];
    return "text/html; charset=utf-8";
}

static const char *path_of(struct evhttp_request *request)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));

    return path ? path : "";
}

static void send_file(creel__dashboard *dashboard, struct evhttp_request *request)
{
    const char *path = path_of(request);
    const char *name = strcmp(path, "/") == 0 ? "/index.html" : path;
    const creel__page_file *file = creel__page_files;

    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (file->name)
        send_bytes(request, HTTP_OK, type_of(name),
                   (creel__span){(const char *)file->bytes, file->len});
    else
        creel__dashboard_refuse(request, HTTP_NOTFOUND, "there is nothing at this address");
}

typedef struct route {
    const char *path; /* NULL for any other */
    const char *allowed;
    unsigned methods;
    bool needs_key;
    void (*serve)(creel__dashboard *dashboard, struct evhttp_request *request);
} route;

/* If no route of that path takes the method, it gives one that does not. */
static const route *route_for(const char *path, enum evhttp_cmd_type method)
{
    static const route routes[] = {
        {"/api/overview", "GET, HEAD", EVHTTP_REQ_GET | EVHTTP_REQ_HEAD, true,
         creel__dashboard_overview},
        {"/api/rows", "POST", EVHTTP_REQ_POST, true, creel__dashboard_query},
        {"/api/download", "GET, POST", EVHTTP_REQ_POST, true, creel__dashboard_prepare_download},
        {"/api/download", "GET, POST", EVHTTP_REQ_GET, false, creel__dashboard_download},
        {NULL, "GET, HEAD", EVHTTP_REQ_GET | EVHTTP_REQ_HEAD, false, send_file},
    };
    const route *each = routes, *found = NULL;

    for (; each->path; each++)
        if (strcmp(each->path, path) == 0 && (!found || each->methods & method))
            found = each;
    return found ? found : each;
}

void creel__dashboard_route(struct evhttp_request *request, void *data)
{
    creel__dashboard *dashboard = data;
    enum evhttp_cmd_type method = evhttp_request_get_command(request);
    const route *chosen = route_for(path_of(request), method);

    if (!names_loopback(header(request, "Host"))) {
        creel__dashboard_refuse(request, FORBIDDEN, "the host must be 127.0.0.1 or localhost");
    } else if (is_cross_site(request, path_of(request))) {
        creel__dashboard_refuse(request, FORBIDDEN, "requests from other sites are refused");
    } else if (!(chosen->methods & method)) {
        evhttp_add_header(evhttp_request_get_output_headers(request), "Allow", chosen->allowed);
        creel__dashboard_refuse(request, HTTP_BADMETHOD, "this address takes another method");
    } else if (chosen->needs_key &&
               !creel__dashboard_key_is(dashboard->key, header(request, "Creel-Key"))) {
        creel__dashboard_refuse(request, FORBIDDEN,
                                "the key is missing or out of date: open the whole address that "
                                "`creel serve` printed");
    } else {
        chosen->serve(dashboard, request);
    }
}

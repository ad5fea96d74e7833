/* serve.c: `creel serve`. */
#include "cli/command.h"
#include "cli/dashboard/dashboard.h"

#include <errno.h>
#include <event2/event.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>

enum {
    DEFAULT_QUERY_SECONDS = 10,
    MOST_QUERY_SECONDS = 3600,
    MOST_HEADER_BYTES = 64 << 10,
    MOST_BODY_BYTES = 256 << 10,
    IDLE_SECONDS = 60
};

typedef struct stopper {
    struct event_base *base;
    int signal;
} stopper;

static void on_signal(evutil_socket_t number, short what, void *data)
{
    stopper *stop = data;

    stop->signal = number;
    event_base_loopbreak(stop->base);
}

/* Gives the port, or 0 with errno set. */
static int listen_on_loopback(struct evhttp *http, uint16_t port)
{
    struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", port);
    struct sockaddr_in address = {0};

    if (bound)
        getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address,
                    &(socklen_t){sizeof address});
    return ntohs(address.sin_port);
}

static int serve_until_signal(creel__dashboard *dashboard, int port)
{
    stopper stop = {.base = dashboard->base};
    struct event *signals[] = {evsignal_new(stop.base, SIGINT, on_signal, &stop),
                               evsignal_new(stop.base, SIGTERM, on_signal, &stop)};

    for (size_t i = 0; i < CREEL__COUNT(signals); i++)
        event_add(signals[i], NULL);
    fputs("The dashboard is at this address until you press Ctrl-C:\n", stderr);
    printf("http://127.0.0.1:%d/#key=%s\n", port, dashboard->key);
    fflush(stdout);
    event_base_dispatch(stop.base);
    creel__dashboard_end_queries(dashboard);
    creel__dashboard_end_downloads(dashboard);
    for (size_t i = 0; i < CREEL__COUNT(signals); i++)
        event_free(signals[i]);
    return stop.signal ? 128 + stop.signal : creel__failure("the server's event loop failed");
}

static int serve_on(creel__dashboard *dashboard, uint16_t wanted_port)
{
    struct evhttp *http = evhttp_new(dashboard->base);

    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(http, MOST_HEADER_BYTES);
    evhttp_set_max_body_size(http, MOST_BODY_BYTES);
    evhttp_set_timeout(http, IDLE_SECONDS + dashboard->query_seconds);
    evhttp_set_gencb(http, creel__dashboard_route, dashboard);

    int port = listen_on_loopback(http, wanted_port);
    int status = port ? serve_until_signal(dashboard, port)
                      : creel__failure("cannot listen on port %d: %s; --port 0 takes a free one",
                                       wanted_port, strerror(errno));
    evhttp_free(http);
    return status;
}

static int serve(creel__args *args)
{
    int64_t port = 0, seconds = DEFAULT_QUERY_SECONDS;

    if (!creel__option_int(args, "port", 0, UINT16_MAX, &port) ||
        !creel__option_int(args, "query-time", 1, MOST_QUERY_SECONDS, &seconds))
        return CREEL__EXIT_USAGE;

    creel__dashboard dashboard = {.path = args->operands[0], .query_seconds = (int)seconds};
    char *error = NULL;

    creel__reader_close(creel__reader_open(dashboard.path, &error));
    if (error) {
        creel__arena_defer(&args->arena, free, error);
        return creel__failure("%s", error);
    }
    if (!creel__dashboard_make_key(dashboard.key) || !(dashboard.base = event_base_new()))
        return creel__failure("cannot start the server: %s", strerror(errno));
    dashboard.activity = creel__activity_new();

    int status = serve_on(&dashboard, (uint16_t)port);
    creel__activity_free(dashboard.activity);
    creel__buffer_free(&dashboard.overview);
    free(dashboard.overview_stamp);
    event_base_free(dashboard.base);
    return status;
}

static const creel__option options[] = {
    {.name = "port",
     .value = "N",
     .help = "The port on 127.0.0.1; 0, the default, takes a free one"},
    {.name = "query-time", .value = "SECONDS", .help = "How long a query may run; 10 by default"},
    {0},
};

const creel__command creel__serve_command = {
    .name = "serve",
    .operands = "DB",
    .summary = "Show a running or finished crawl in a browser",
    .description = "Prints the address of a dashboard. It shows how the crawl is going and what it "
                   "is waiting for. There you can also browse and download every table, compare "
                   "passes, search stored pages and run read-only SQL. Only this machine can "
                   "reach it, and only with the key in that address.",
    .examples = "creel serve shop.db\n"
                "creel serve shop.db --port 8080",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options},
    .run = serve,
};

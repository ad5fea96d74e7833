/* servers.c: which hosts count as one, and when a host may join the scheduler's working set.
 *
 * Hosts that count as one share the slots and the pace of a server, which is an entry in the table
 * of hosts with a name that no real host has. A host joins the working set once its name has been
 * looked up and its server has a seat for it, so until then it holds no slot. */
#include "engine/hosts/private.h"

#include <libpsl.h>
#include <stdlib.h>

enum {
    LONGEST_FORESIGHT = 256,
    MOST_SLOW_LOOKUPS = 4096
};

static void join_server(creel__host *host, const char *prefix, const char *name)
{
    char *key = creel__asprintf("%s%s", prefix, name);

    host->server = creel__host_ref(creel__host_named(host->hosts, key));
    host->server->server = host->server;
    free(key);
}

static bool is_address(const char *name)
{
    return *name == '[' || name[strspn(name, "0123456789.")] == '\0';
}

static void join_domain(creel__host *host)
{
    size_t len = strlen(host->name);
    char *name =
        creel__asprintf("%.*s", (int)len - (len && host->name[len - 1] == '.'), host->name);
    const char *domain = is_address(name) ? NULL : psl_registrable_domain(psl_builtin(), name);

    join_server(host, "*.", domain ? domain : name);
    free(name);
}

/* A name that has no address counts by itself. */
static void join_address(creel__host *host, const creel__name *name)
{
    if (name->state == CREEL__NAME_FOUND)
        join_server(host, "@", name->lowest_address);
    else
        host->server = host;
}

static void look_up(creel__host *host)
{
    creel__hosts *hosts = host->hosts;

    if (host->looking_up)
        return;

    creel__name name = creel__downloader_look_up(hosts->downloader, host->name);

    if (name.state == CREEL__NAME_PENDING) {
        creel__host_ref(host)->looking_up = true;
        hosts->lookups++;
    } else if (!host->server) {
        join_address(host, &name);
    }
}

creel__host *creel__server_of(creel__host *host)
{
    if (host->server)
        return host->server;
    if (host->hosts->grouping == CREEL__BY_ADDRESS)
        look_up(host);
    else if (host->hosts->grouping == CREEL__BY_DOMAIN)
        join_domain(host);
    else
        host->server = host;
    return host->server;
}

/* Behind a proxy, a lookup of ours would be useless, and would give the name away. */
static bool may_look_ahead(const creel__hosts *hosts)
{
    return hosts->went_direct && !hosts->has_proxy;
}

bool creel__host_awaits_name(creel__host *host)
{
    if (may_look_ahead(host->hosts))
        look_up(host);
    return host->looking_up;
}

static bool has_seat(const creel__host *host)
{
    return host->server == host || host->server->seated < host->set_concurrency;
}

static void wait_in(creel__stay *stay, creel__list *list)
{
    if (stay->waiting_in)
        creel__list_remove(stay->waiting_in, &stay->link);
    if (list)
        creel__list_add(list, &stay->link);
    stay->waiting_in = list;
}

static void seat(creel__stay *stay)
{
    creel__host *server = stay->host->server;

    wait_in(stay, has_seat(stay->host) ? NULL : &server->parked);
    if (!stay->waiting_in) {
        server->seated++;
        stay->admitted(stay);
    }
}

static creel__stay *first_of(const creel__list *list)
{
    return CREEL__CONTAINER(list->first, creel__stay, link);
}

/* A name that counted by itself while its lookups failed joins its server, with all that it has
 * under way, once one succeeds. */
static void join_address_late(creel__host *host)
{
    creel__name name = creel__downloader_look_up(host->hosts->downloader, host->name);

    if (name.state != CREEL__NAME_FOUND)
        return;
    join_address(host, &name);
    for (creel__link *link; (link = creel__list_pop(&host->running));)
        creel__list_add(&host->server->running, link);
    host->server->active += host->active;
    host->server->seated += host->seated;
    host->active = host->seated = 0;
    creel__host_review(host);
}

static void on_looked_up(void *data, const char *name)
{
    creel__hosts *hosts = data;
    creel__host *host = creel__table_get(&hosts->table, name, strlen(name));

    if (host && host->server == host && hosts->grouping == CREEL__BY_ADDRESS)
        join_address_late(host);
    if (!host || !host->looking_up)
        return;
    host->looking_up = false;
    hosts->lookups--;
    if (!host->server) {
        creel__name answer = creel__downloader_look_up(hosts->downloader, host->name);

        join_address(host, &answer);
    }
    while (host->unnamed.first)
        seat(first_of(&host->unnamed));
    creel__host_review(host);
    creel__host_unref(host);
}

/* The caller frees it. */
static char *without_port(const char *authority)
{
    const char *end = *authority == '[' ? strchrnul(authority, ']') : authority;

    return creel__asprintf("%.*s", (int)(strchrnul(end, ':') - authority), authority);
}

static void expect(creel__hosts *hosts, const char *authority)
{
    /* Most names of a large domain would wait for a seat until their answers had expired. */
    if (!may_look_ahead(hosts) || hosts->grouping == CREEL__BY_DOMAIN)
        return;

    char *name = without_port(authority);

    creel__downloader_look_up(hosts->downloader, name);
    free(name);
}

/* Slow names do not count, or those of one dead domain would keep all other hosts out. */
static bool may_enter(const creel__hosts *hosts)
{
    size_t slow = creel__downloader_slow_lookups(hosts->downloader);

    return hosts->lookups < hosts->concurrency + LONGEST_FORESIGHT +
                                (slow < MOST_SLOW_LOOKUPS ? slow : MOST_SLOW_LOOKUPS);
}

static void enter(creel__hosts *hosts, const char *authority, creel__stay *stay)
{
    char *name = without_port(authority);
    creel__host *host = stay->host = creel__host_ref(creel__host_named(hosts, name));

    free(name);
    if (creel__server_of(host) && has_seat(host) && may_look_ahead(hosts))
        look_up(host);
    if (host->looking_up)
        wait_in(stay, &host->unnamed);
    else
        seat(stay);
}

static void leave(creel__hosts *hosts, creel__stay *stay)
{
    creel__host *server = stay->host->server;

    if (stay->waiting_in) {
        wait_in(stay, NULL);
    } else {
        server->seated--;
        while (server->parked.first && has_seat(first_of(&server->parked)->host))
            seat(first_of(&server->parked));
    }
    creel__host_unref(stay->host);
}

creel__host_gate creel__hosts_gate(creel__hosts *hosts)
{
    size_t foresight =
        hosts->concurrency < LONGEST_FORESIGHT ? hosts->concurrency : LONGEST_FORESIGHT;

    creel__downloader_watch_names(hosts->downloader, on_looked_up, hosts);
    return (creel__host_gate){hosts, foresight, expect, may_enter, enter, leave};
}

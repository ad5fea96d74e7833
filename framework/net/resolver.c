/* resolver.c: each name is looked up once however many wait for it, and the oldest answers make way
 * for new ones. Answers are handed out from an event of ours, never from inside c-ares.
 *
 * c-ares waits for both families, and for seconds before it repeats a query. So a lookup that is
 * overdue is joined by a second, for one family, which counts if it comes clearly sooner. */
#include "net/resolver.h"

#include "async/timer.h"
#include "base/meter.h"
#include "base/table.h"
#include "http/request.h"
#include "net/query_line.h"
#include "net/sockets.h"

#include <ares.h>
#include <arpa/inet.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MOST_CACHED = 16384,
    MOST_ADDRESSES = 16,
    ADDRESS_BYTES = INET6_ADDRSTRLEN + 2,
    RECEIVE_BYTES = 1024 * 1024 /* the answers to a burst of lookups share one socket */
};

static const double tick_seconds = 0.1;
static const double shortest_seconds = 1; /* an answer lasts until those who asked have read it */
static const double missing_seconds = 10;
static const double head_start_seconds = 0.05; /* the Resolution Delay of RFC 8305 */

/* One call of c-ares, which cannot be cancelled. */
typedef struct call {
    creel__resolver *resolver;
    struct entry *entry; /* NULL once its answer is not wanted */
    int family;
} call;

typedef struct entry {
    creel__resolver *resolver;
    const char *host;
    creel__name_state state;
    int status; /* of c-ares */
    int family; /* that was last asked for */
    char *addresses, *lowest_address;
    call *first, *second; /* that are under way */
    double asked_at, settled_at, expires;
    double overtaken_at; /* when the second call was answered before the first, or 0 */
    double silence;      /* seconds for which its latest lookups went unanswered */
    bool sent;
    bool doubted; /* its addresses could not be reached, so both families are worth a wait */
    creel__query query;
    creel__list waiters;
    creel__link link; /* in `overtaken`, `finished` or `cached`, or in none */
} entry;

struct creel__resolver {
    double cache_seconds;
    creel__table fixed, entries;
    creel__list overtaken, finished, cached; /* oldest first */
    creel__looked_up_fn *looked_up;
    void *data;
    char literal[ADDRESS_BYTES];

    ares_channel channel; /* NULL until it is needed */
    struct stat configuration;
    creel__query_line line;
    creel__sockets sockets;
    struct event *tick, *announce;
};

static void free_entry(void *data)
{
    entry *self = data;

    free(self->addresses);
    free(self->lowest_address);
    free(self);
}

/* For any failure that a name server reports, c-ares says that it could not be contacted. */
static const char *error_of(int status)
{
    return status == ARES_ECONNREFUSED ? "the name server reported a failure, or cannot be reached"
                                       : ares_strerror(status);
}

static creel__name name_of(const entry *self)
{
    return (creel__name){self->state, self->addresses, self->lowest_address,
                         self->state == CREEL__NAME_FAILED ? error_of(self->status) : NULL};
}

static void write_address(char text[static ADDRESS_BYTES], int family, const void *bytes)
{
    char bare[INET6_ADDRSTRLEN];

    inet_ntop(family, bytes, bare, sizeof bare);
    snprintf(text, ADDRESS_BYTES, family == AF_INET6 ? "[%s]" : "%s", bare);
}

static void keep_addresses(entry *self, const struct ares_addrinfo_node *node)
{
    char all[MOST_ADDRESSES * ADDRESS_BYTES], lowest[ADDRESS_BYTES] = "", *end = all;
    int of_family[2] = {0};

    for (; node; node = node->ai_next) {
        bool v6 = node->ai_family == AF_INET6;
        char text[ADDRESS_BYTES];

        write_address(text, node->ai_family,
                      v6 ? (const void *)&((const struct sockaddr_in6 *)node->ai_addr)->sin6_addr
                         : (const void *)&((const struct sockaddr_in *)node->ai_addr)->sin_addr);
        if (!*lowest || strcmp(text, lowest) < 0)
            memcpy(lowest, text, sizeof lowest);
        if (of_family[v6]++ < MOST_ADDRESSES / 2)
            end = stpcpy(stpcpy(end, end == all ? "" : ","), text);
    }
    free(self->addresses);
    free(self->lowest_address);
    self->addresses = creel__strdup(all);
    self->lowest_address = creel__strdup(lowest);
}

static bool is_missing(int status)
{
    return status == ARES_ENOTFOUND || status == ARES_ENODATA;
}

static bool is_answer(int status)
{
    return status == ARES_SUCCESS || is_missing(status);
}

/* c-ares gives a busy name server's refusal the same status as any other failure. */
static bool may_be_refusal(int status)
{
    return status == ARES_ECONNREFUSED || status == ARES_EREFUSED || status == ARES_ESERVFAIL;
}

static void abandon(call **place)
{
    if (*place) {
        (*place)->entry = NULL;
        (*place)->resolver->line.abandoned_count++;
    }
    *place = NULL;
}

static void finish(entry *self)
{
    creel__resolver *resolver = self->resolver;

    abandon(&self->first);
    abandon(&self->second);
    creel__list_remove(&resolver->overtaken, &self->link);
    creel__list_add(&resolver->finished, &self->link);
    event_active(resolver->announce, EV_TIMEOUT, 0);
}

static void take_answer(const call *from, int status, const struct ares_addrinfo *answer)
{
    entry *self = from->entry;
    bool is_first = from == self->first;

    if (status == ARES_SUCCESS || (is_first ? !self->overtaken_at : is_missing(status))) {
        self->status = status;
        self->family = from->family;
    }
    if (status == ARES_SUCCESS)
        keep_addresses(self, answer->nodes);
    if (is_first) {
        self->first = NULL;
        self->overtaken_at = 0;
        finish(self);
        return;
    }
    self->second = NULL;
    if (is_answer(status)) {
        self->overtaken_at = creel__now();
        creel__list_add(&self->resolver->overtaken, &self->link);
    } else if (may_be_refusal(status)) {
        creel__query_line_second_refused(&self->resolver->line, &self->query, creel__now());
    }
}

static void on_answer(void *data, int status, int timeouts, struct ares_addrinfo *answer)
{
    call *from = data;

    if (from->entry)
        take_answer(from, status == ARES_SUCCESS && !answer->nodes ? ARES_ENODATA : status, answer);
    else
        from->resolver->line.abandoned_count--;
    if (answer)
        ares_freeaddrinfo(answer);
    free(from);
}

static void settle(entry *self)
{
    double seconds = self->resolver->cache_seconds;

    self->settled_at = creel__now();
    self->doubted &= !is_answer(self->status);
    self->silence =
        self->status == ARES_ETIMEOUT ? self->silence + self->settled_at - self->asked_at : 0;
    if (self->status == ARES_SUCCESS) {
        self->state = CREEL__NAME_FOUND;
    } else if (is_missing(self->status) || self->status == ARES_EBADNAME) {
        self->state = CREEL__NAME_MISSING;
        seconds = fmin(seconds, missing_seconds);
    } else {
        self->state = CREEL__NAME_FAILED;
        seconds = 0;
    }
    self->expires = self->settled_at + fmax(seconds, shortest_seconds);
}

static void ask(entry *self, call **place, int family);

static void ask_next(creel__resolver *resolver)
{
    for (creel__query *query; (query = creel__query_line_next(&resolver->line, creel__now()));) {
        entry *self = CREEL__CONTAINER(query, entry, query);

        if (query->overdue) {
            if (self->first && !self->doubted)
                ask(self, &self->second, self->first->family == AF_INET6 ? AF_INET6 : AF_INET);
            continue;
        }
        self->asked_at = query->since;
        ask(self, &self->first, self->family);
        for (creel__link *link = self->waiters.first; link && !self->sent; link = link->next) {
            creel__name_waiter *waiter = CREEL__CONTAINER(link, creel__name_waiter, link);

            waiter->asked(waiter, self->silence);
        }
        self->sent = true;
    }
    if (!creel__query_line_is_empty(&resolver->line) && !evtimer_pending(resolver->tick, NULL))
        creel__timer_set(resolver->tick, tick_seconds);
}

static creel__query_end end_of(const entry *self)
{
    if (is_answer(self->status))
        return self->overtaken_at ? CREEL__QUERY_OVERTAKEN : CREEL__QUERY_ANSWERED;
    return may_be_refusal(self->status) ? CREEL__QUERY_REFUSED : CREEL__QUERY_UNANSWERED;
}

static void on_announce(evutil_socket_t fd, short what, void *data)
{
    creel__resolver *resolver = data;

    for (creel__link *link; (link = creel__list_pop(&resolver->finished));) {
        entry *self = CREEL__CONTAINER(link, entry, link);

        if (self->status == ARES_EDESTRUCTION) { /* the name servers have changed */
            creel__query_line_ended(&resolver->line, &self->query, end_of(self), creel__now());
            creel__query_line_join(&resolver->line, &self->query, true);
            self->family = AF_UNSPEC;
            continue;
        }
        /* Asked for both families, c-ares reports only the later answer, and an empty one hides the
         * other's failure. "No such name" is final, so each family must say it alone. */
        if (is_missing(self->status) && self->family != AF_INET6) {
            ask(self, &self->first, self->family == AF_UNSPEC ? AF_INET : AF_INET6);
            continue;
        }
        if (creel__query_line_ended(&resolver->line, &self->query, end_of(self), creel__now()))
            continue;
        settle(self);
        creel__list_add(&resolver->cached, &self->link);
        /* A waiter may ask again, and those behind it then wait for that lookup. */
        while (self->state != CREEL__NAME_PENDING && self->waiters.first) {
            creel__name_waiter *waiter =
                CREEL__CONTAINER(self->waiters.first, creel__name_waiter, link);
            const creel__name name = name_of(self);

            creel__resolver_stop_waiting(waiter);
            waiter->answered(waiter, &name);
        }
        if (resolver->looked_up && self->state != CREEL__NAME_PENDING)
            resolver->looked_up(resolver->data, self->host);
    }
    ask_next(resolver);
    while (resolver->entries.count > MOST_CACHED && resolver->cached.first) {
        entry *oldest = CREEL__CONTAINER(creel__list_pop(&resolver->cached), entry, link);

        creel__table_remove(&resolver->entries, oldest->host, strlen(oldest->host));
        free_entry(oldest);
    }
}

static void on_ready(evutil_socket_t fd, short what, void *data)
{
    CREEL__METER(&creel__meters.network);
    const creel__resolver *resolver = data;

    ares_process_fd(resolver->channel, what & EV_READ ? fd : ARES_SOCKET_BAD,
                    what & EV_WRITE ? fd : ARES_SOCKET_BAD);
}

static void watch_socket(void *data, ares_socket_t fd, int readable, int writable)
{
    creel__resolver *resolver = data;

    creel__sockets_watch(&resolver->sockets, fd,
                         (short)((readable ? EV_READ : 0) | (writable ? EV_WRITE : 0)));
}

static struct stat configuration_now(void)
{
    struct stat file = {0};

    (void)stat("/etc/resolv.conf", &file);
    return file;
}

/* c-ares reads resolv.conf once, but a laptop changes networks in the middle of a crawl. */
static bool configuration_changed(const creel__resolver *resolver)
{
    struct stat now = configuration_now();

    return now.st_ino != resolver->configuration.st_ino ||
           memcmp(&now.st_mtim, &resolver->configuration.st_mtim, sizeof now.st_mtim) != 0;
}

/* Asking c-ares for its next timeout would scan every lookup, so it is polled. */
static void on_tick(evutil_socket_t fd, short what, void *data)
{
    creel__resolver *resolver = data;

    if (resolver->channel && configuration_changed(resolver)) {
        ares_destroy(resolver->channel);
        resolver->channel = NULL;
    } else if (resolver->channel) {
        on_ready(ARES_SOCKET_BAD, 0, resolver);
    }
    while (resolver->overtaken.first) {
        entry *self = CREEL__CONTAINER(resolver->overtaken.first, entry, link);

        if (creel__now() < self->overtaken_at + head_start_seconds)
            break;
        finish(self);
    }
    ask_next(resolver);
}

/* Of each name server. The C library makes two, and waits seconds for each. From version 1.32,
 * c-ares begins with as little as 250 ms if other names were quick, and doubles that each time. */
static int tries(void)
{
    int version;

    ares_version(&version);
    return version >= 0x012000 ? 6 : 2;
}

static int open_channel(creel__resolver *resolver)
{
    struct ares_options options = {.tries = tries(),
                                   .socket_receive_buffer_size = RECEIVE_BYTES,
                                   .sock_state_cb = watch_socket,
                                   .sock_state_cb_data = resolver};
    int given = ARES_OPT_TRIES | ARES_OPT_SOCK_RCVBUF | ARES_OPT_SOCK_STATE_CB;

#ifdef ARES_OPT_QUERY_CACHE
    given |= ARES_OPT_QUERY_CACHE; /* as 0, since that cache has no bound */
#endif
    resolver->configuration = configuration_now();
    return ares_init_options(&resolver->channel, &options, given);
}

static void ask(entry *self, call **place, int family)
{
    creel__resolver *resolver = self->resolver;
    const struct ares_addrinfo_hints hints = {.ai_family = family, .ai_socktype = SOCK_STREAM};
    int status = resolver->channel ? ARES_SUCCESS : open_channel(resolver);
    call *made = *place = creel__malloc(sizeof *made);

    *made = (call){resolver, self, family};
    self->overtaken_at = 0;
    if (status == ARES_SUCCESS)
        ares_getaddrinfo(resolver->channel, self->host, NULL, &hints, on_answer, made);
    else
        on_answer(made, status, 0, NULL);
}

static void begin_lookup(creel__resolver *resolver, entry *self)
{
    creel__list_remove(&resolver->cached, &self->link);
    free(self->addresses);
    free(self->lowest_address);
    self->addresses = self->lowest_address = NULL;
    self->state = CREEL__NAME_PENDING;
    self->family = AF_UNSPEC;
    self->sent = false;
    /* A name that has failed before is more likely broken than crowded out. */
    creel__query_line_join(&resolver->line, &self->query, !may_be_refusal(self->status));
    ask_next(resolver);
}

static bool read_literal(creel__resolver *resolver, creel__span host)
{
    struct in_addr ignored;

    if (!host.len || host.len >= sizeof resolver->literal)
        return false;
    memcpy(resolver->literal, host.data, host.len);
    resolver->literal[host.len] = '\0';
    return host.data[0] == '[' || inet_pton(AF_INET, resolver->literal, &ignored) == 1;
}

creel__name creel__resolver_look_up(creel__resolver *resolver, creel__span host,
                                    creel__name_waiter *waiter)
{
    const char *known = creel__resolver_fixed(resolver, host);

    if (!known && read_literal(resolver, host))
        known = resolver->literal;
    if (known)
        return (creel__name){CREEL__NAME_FOUND, known, known, NULL};
    if (creel__host_in_domain(host, creel__span_of("localhost")))
        return (creel__name){CREEL__NAME_FOUND, "127.0.0.1,[::1]", "127.0.0.1", NULL};

    creel__table_entry *slot = creel__table_put(&resolver->entries, host.data, host.len);
    entry *self = slot->value;

    if (!self) {
        slot->value = self = creel__malloc(sizeof *self);
        *self = (entry){.resolver = resolver, .host = slot->key, .state = CREEL__NAME_FAILED};
    }
    if (self->state != CREEL__NAME_PENDING &&
        (creel__now() >= self->expires ||
         (waiter && (waiter->distrusts_cache || self->state == CREEL__NAME_FAILED))))
        begin_lookup(resolver, self);
    if (waiter && self->state == CREEL__NAME_PENDING) {
        waiter->list = &self->waiters;
        creel__list_add(waiter->list, &waiter->link);
        if (self->sent)
            waiter->asked(waiter, self->silence);
    }
    return name_of(self);
}

void creel__resolver_doubt(creel__resolver *resolver, creel__span host)
{
    entry *self = creel__table_get(&resolver->entries, host.data, host.len);

    if (self && self->state == CREEL__NAME_FOUND) {
        self->expires = self->settled_at + shortest_seconds;
        self->doubted = true;
    }
}

size_t creel__resolver_slow_lookups(const creel__resolver *resolver)
{
    return resolver->line.sent_count - resolver->line.recent_count;
}

void creel__resolver_stop_waiting(creel__name_waiter *waiter)
{
    if (waiter->list)
        creel__list_remove(waiter->list, &waiter->link);
    waiter->list = NULL;
}

bool creel__resolver_fix(creel__resolver *resolver, const char *entry_text)
{
    const char *equals = strchr(entry_text, '=');
    int family = equals && strchr(equals, ':') ? AF_INET6 : AF_INET;
    struct in6_addr bytes;

    if (!equals || equals == entry_text || inet_pton(family, equals + 1, &bytes) != 1)
        return false;

    size_t len = (size_t)(equals - entry_text);
    char *host = creel__strdup(entry_text), address[ADDRESS_BYTES];

    for (size_t i = 0; i < len; i++)
        host[i] = (char)tolower((unsigned char)host[i]);

    creel__table_entry *slot = creel__table_put(&resolver->fixed, host, len);
    write_address(address, family, &bytes);
    if (!slot->value)
        slot->value = creel__strdup(address);
    free(host);
    return true;
}

const char *creel__resolver_fixed(const creel__resolver *resolver, creel__span host)
{
    return resolver->fixed.count ? creel__table_get(&resolver->fixed, host.data, host.len) : NULL;
}

void creel__resolver_watch(creel__resolver *resolver, creel__looked_up_fn *looked_up, void *data)
{
    resolver->looked_up = looked_up;
    resolver->data = data;
}

creel__resolver *creel__resolver_new(struct event_base *base, double cache_seconds)
{
    creel__resolver *resolver = creel__malloc(sizeof *resolver);

    *resolver = (creel__resolver){.cache_seconds = cache_seconds,
                                  .sockets = {.base = base, .ready = on_ready, .data = resolver},
                                  .tick = evtimer_new(base, on_tick, resolver),
                                  .announce = evtimer_new(base, on_announce, resolver)};
    return resolver;
}

void creel__resolver_free(creel__resolver *resolver)
{
    if (resolver->channel)
        ares_destroy(resolver->channel);
    creel__sockets_clear(&resolver->sockets);
    event_free(resolver->tick);
    event_free(resolver->announce);
    creel__table_clear(&resolver->entries, free_entry);
    creel__table_clear(&resolver->fixed, free);
    free(resolver);
}

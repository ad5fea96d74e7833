/* hosts.h: when a request may go out, and the download that follows.
 *
 * No host gets more requests at once, or gets them sooner, than the settings and the stages allow.
 * While a host, a proxy or our own network is down, requests wait behind one probe. The bodies in
 * flight share a budget. */
#ifndef CREEL_ENGINE_HOSTS_HOSTS_H
#define CREEL_ENGINE_HOSTS_HOSTS_H

#include "engine/commit/commit.h"
#include "engine/control.h"
#include "engine/hosts/gate.h"

typedef struct creel__hosts_options {
    const creel__control *control;
    size_t body_budget;
    /* Has the last word on a transfer that the crawl's own limits allow. 0 starts it; otherwise it
     * is asked again in that many seconds, or after creel__hosts_review. May be NULL. */
    double (*admit)(void *data, const char *host);
    void *admit_data;
    const char *scratch_path; /* as the store's */
} creel__hosts_options;

/* On NULL, `*error` names the bad setting, in the arena. */
creel__hosts *creel__hosts_new(const creel__hosts_options *options, creel__arena *arena,
                               const char **error);
/* Reads what earlier runs of the pass learnt of hosts. From then on it is kept in the ledger. */
CREEL_MUST_USE creel_deferred *creel__hosts_open(creel__hosts *hosts, creel__ledger *ledger);
creel__host_gate creel__hosts_gate(creel__hosts *hosts);
/* No download may be under way. */
void creel__hosts_free(creel__hosts *hosts);
/* Starts what can start, and resumes the bodies that the budget now has room for. */
void creel__hosts_pump(creel__hosts *hosts);
/* Memory is short: gives back what is idle. */
void creel__hosts_shed(creel__hosts *hosts);
/* How many inner fetches, such as for robots.txt, wait for a breaker. */
size_t creel__hosts_outages(const creel__hosts *hosts);
/* Whether so many requests wait for our network or for a proxy that no page should start. */
bool creel__hosts_cut_off(const creel__hosts *hosts);

/* As creel_route_wait and creel_route_report. `proxy` is "" for none. */
double creel__hosts_route_wait(creel__hosts *hosts, const creel_request *req, const char *proxy,
                               bool is_repeat);
void creel__hosts_route_report(creel__hosts *hosts, const creel_request *req, bool blocked);

typedef struct creel__proxy_health {
    const char *url;           /* without its login */
    int64_t answers, failures; /* in this run */
    double resting_until;      /* 0 unless its breaker is open */
    const char *error;         /* the last, or NULL */
} creel__proxy_health;

/* Each proxy that has been used, in no order. */
void creel__hosts_each_proxy(const creel__hosts *hosts,
                             void (*visit)(const creel__proxy_health *proxy, void *data),
                             void *data);

/* Why work is not going on, with what best explains a standstill first. */
typedef enum creel__wait_reason {
    CREEL__WAITS_FOR_MEMORY,
    CREEL__WAITS_FOR_DISK,
    CREEL__WAITS_FOR_NETWORK,
    CREEL__WAITS_FOR_PROXY,
    CREEL__WAITS_FOR_HOST,
    CREEL__WAITS_FOR_BLOCK,
    CREEL__WAITS_FOR_PAUSE,
    CREEL__WAITS_FOR_DELAY,
    CREEL__WAITS_FOR_CHECK, /* of whose fault a failure is */
    CREEL__WAITS_FOR_STAGE,
    CREEL__WAITS_FOR_RETRY,
    CREEL__WAIT_REASONS
} creel__wait_reason;

/* The network's threads cannot keep up. Nothing wakes the crawl when they have. */
bool creel__hosts_behind(const creel__hosts *hosts);
/* Whether any request has had to wait for a file descriptor. */
bool creel__hosts_lacked_descriptors(const creel__hosts *hosts);

/* `name` is lent, and `until` is 0 if that is not known. */
typedef void creel__wait_visitor(void *data, creel__wait_reason reason, const char *name,
                                 double until);

/* When the host's pause ends; 0 if it has had none, or is not in memory. */
double creel__hosts_paused_until(const creel__hosts *hosts, const char *name);

/* Inner fetches that are waiting for their host. */
size_t creel__hosts_waiting_fetches(const creel__hosts *hosts);

/* The body budget also counts bodies that are downloaded and will be let go. */
void creel__hosts_hold(creel__hosts *hosts, size_t before, size_t after);
bool creel__hosts_can_hold_more(const creel__hosts *hosts);
bool creel__hosts_over_budget(const creel__hosts *hosts);

/* A stage that keeps data, or sets limits, for each host. It is known by its address. */
typedef struct creel__host_user {
    size_t data_size;
    creel_free_fn *clear_data; /* may be NULL */
    /* As in creel_middleware. */
    bool data_may_leave;
    void (*save_data)(const void *data, creel_value *saved);
    void (*load_data)(void *data, const creel_value *saved);
} creel__host_user;

/* A host stays in memory, with every stage's data for it, while something refers to it. */
typedef struct creel__host creel__host;

creel__host *creel__hosts_ref(creel__hosts *hosts, const char *name);
void creel__host_unref(creel__host *host);

/* As creel_host_data, creel_host_limit and creel_host_pause. */
void *creel__hosts_data(creel__hosts *hosts, const char *name, const creel__host_user *user);
void creel__hosts_limit(creel__hosts *hosts, const char *name, const creel__host_user *user,
                        double delay, int concurrency);
void creel__hosts_pause(creel__hosts *hosts, const char *name, double seconds);

/* One job's downloads, one after another. Each may wait, and may take several transfers. */
typedef struct creel__download creel__download;

typedef enum creel__download_verdict {
    CREEL__DOWNLOADED, /* with a response, or with a failure that is the request's own */
    CREEL__SEND_AGAIN, /* it never reached the server, so it starts over and uses no retry */
    CREEL__GIVEN_UP    /* its host is down for good, so a retry would not help */
} creel__download_verdict;

typedef struct creel__download_events {
    /* It has begun, or ceased, to wait for its host. */
    void (*waiting)(void *data, bool waiting);
    void (*sent)(void *data);
    /* Any of its transfers has ended, even a probe. `res` is lent, and NULL on failure. */
    void (*transferred)(void *data, const creel_response *res, creel_code code, bool public_server);
    void (*ended)(void *data, creel__download_verdict verdict, CREEL_TAKES creel_response *res,
                  creel_code code, const char *message);
    /* A transfer of its own request was answered, and `warc` is set. May be NULL. */
    void (*recorded)(void *data, CREEL_TAKES creel__exchange *exchange);
} creel__download_events;

creel__download *creel__download_new(creel__hosts *hosts, creel__arena *arena,
                                     const creel__download_events *events, void *data);
/* The request must stay as it is until `ended`, which may come before this returns. */
void creel__download_start(creel__download *download, const creel_request *req);
/* Says what it waits for, unless that is nothing or just a free slot. */
void creel__download_explain(const creel__download *download, creel__wait_visitor *visit,
                             void *data);
/* Ends it with no `ended`. False if it was not under way. */
bool creel__download_cancel(creel__download *download);

#endif

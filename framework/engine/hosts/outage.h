/* outage.h: whose fault a failure is, and who waits for what.
 *
 * A site is a host and a port. An uplink is what many sites are reached through: our own network,
 * the resolver, or a proxy. A route is a site and the proxy, if any, that leads to it. Each route
 * and each uplink has a circuit breaker.
 *
 * The files below never call back into a job. They release a download with a fate, and hosts.c acts
 * on that in the next tick; records are forgotten only then too. */
#ifndef CREEL_ENGINE_HOSTS_OUTAGE_H
#define CREEL_ENGINE_HOSTS_OUTAGE_H

#include "base/table.h"
#include "engine/hosts/breaker.h"
#include "engine/hosts/downloader.h"
#include "engine/hosts/hosts.h"

typedef enum creel__trouble {
    CREEL__NO_TROUBLE,
    CREEL__CUT_SHORT,   /* the answer began, so the host is there */
    CREEL__UNREACHABLE, /* no connection was made */
    CREEL__SILENCE,     /* a reset or a timeout before any header */
    CREEL__SERVER_ERROR,
    CREEL__BLOCKED /* as a stage has reported */
} creel__trouble;

typedef enum creel__fate {
    CREEL__RESEND,  /* it uses no retry */
    CREEL__PROBE,   /* it is sent as it is, to see whether a breaker may close */
    CREEL__REJUDGE, /* more is now known of its failure */
    CREEL__BLAME,   /* the failure that it holds is its own */
    CREEL__ABANDON  /* its route is down for good */
} creel__fate;

typedef enum creel__uplink_verdict {
    CREEL__UPLINK_UNASKED,
    CREEL__UPLINK_SOUND,
    CREEL__UPLINK_UNKNOWN /* no other host could be asked */
} creel__uplink_verdict;

/* What a download remembers of its failures. */
typedef struct creel__case {
    const char *proxy; /* "" for none */
    double started_at;

    /* Of its last transfer, which may have been a stand-in's. */
    creel__trouble trouble;
    creel__fault fault;
    const char *cause;
    double failed_at, retry_after;
    creel__uplink_verdict uplink_verdict;

    creel__transfer_end own; /* its own failure, until it is reported or the request is resent */
    bool holds_own;
    unsigned outages_met; /* in which it has failed, without using a retry */
    double met_outage_at; /* the last time that it failed in one */
    double stuck_since;   /* at uplinks that are down; 0 if it is not */

    struct creel__route *probing;
    bool probes_uplink, lookup_failed;
    creel__fate fate;

    /* While it is in one of our lists. */
    bool held, stops_crawl;
    const creel__breaker *awaits; /* may be NULL */
    const char *awaits_name;
    creel__wait_reason reason;
} creel__case;

/* What the log has said of a site or a proxy going down and coming back. */
typedef struct creel__flapping {
    double down_at, back_at; /* the last time of each; 0 for never */
    unsigned relapses;       /* in a row, each soon after it was back */
} creel__flapping;

typedef struct creel__site {
    const char *key; /* "host:port" */
    uint16_t port;
    creel__link link;
    struct creel__route *routes; /* only those that have had trouble */
    char *page;                  /* the path that answered last, or NULL */
    size_t page_size;
    double answered_at;    /* 0 if not while it has been in memory */
    double failed_at;      /* when it last gave no answer */
    bool known;            /* it has answered in this pass */
    bool stored, recalled; /* the ledger says so; the ledger has been asked */
    bool recalling;
    bool had_its_chance; /* a tentative wait for it has run out */
    creel__list awaiting_recall;
    creel__flapping flapping;
    creel__hosts *hosts;
} creel__site;

/* A site that has answered, and so can show whether an uplink works. */
typedef struct creel__witness {
    char *origin; /* NULL in an empty place */
    char *host, *key;
    bool is_public;
    double asked_at;
    double avoided_until; /* after a check of it was slow, or had no answer */
} creel__witness;

enum {
    CREEL__WITNESSES = 16,
    /* The first witnesses stay, so that one server with many names cannot supply them all. */
    CREEL__LASTING_WITNESSES = 4,
    /* A check that took this long may have waited out the very outage that it was to find. */
    CREEL__SLOW_CHECK_SECONDS = 2
};

typedef struct creel__witnesses {
    creel__witness list[CREEL__WITNESSES];
    size_t count, added, next;
    double wary_until; /* after a slow check */
} creel__witnesses;

typedef struct creel__outages {
    const char *proxy;  /* of a request that overrides nothing */
    double limit;       /* the setting outage_limit; 0 for no patience */
    double brief_limit; /* for a tentative wait among many sites */
    creel__ledger *ledger;

    /* held.c */
    creel__list released;
    size_t held_fetches, stopped;
    double logged_at;
    unsigned lines; /* since then */

    /* sites.c */
    creel__table sites;
    creel__list sites_by_use;
    creel__site *recent;
    /* Apart, since a site that was reached through a proxy must never be asked without one. */
    creel__witnesses direct, proxied;

    /* uplinks.c */
    struct creel__uplink *network, *resolver;
    creel__table proxies;
    creel__list proxies_by_use, awaited_proxies;
    size_t resting_proxies;
    bool any_proxy_answered;
    double recovered_at; /* of any uplink */

    /* routes.c */
    size_t routes;
} creel__outages;

/* What a front end or a proxy answers when the server behind it is away. */
static inline bool creel__is_gateway_error(int status)
{
    return (status >= 502 && status <= 504) || (status >= 520 && status <= 530);
}

/* "" for none. */
static inline const char *creel__proxy_of(const creel_request *req)
{
    const char *proxy = creel_value_text(creel_request_setting(req, "proxy"));

    return proxy && strcmp(proxy, "none") != 0 ? proxy : "";
}

/* Each file below uses only those before it. */

/* held.c */
/* Makes the download wait in `list`. `name` and `breaker` must last as long as it does. */
void creel__hold(creel__download *download, creel__list *list, creel__wait_reason reason,
                 const char *name, const creel__breaker *breaker);
/* Takes it out of the counts, and leaves it in its list. */
void creel__unhold(creel__download *download);
void creel__release(creel__download *download, creel__fate fate);
void creel__release_all(creel__list *list, creel__fate fate);
/* Releases one that failed in an outage of something which last worked at `worked_at`. It is sent
 * again, unless that is unsafe or it has met too many outages; then the failure is its own. */
void creel__resend_after_outage(creel__download *download, double worked_at);
void creel__drop_own_failure(creel__download *download);
/* Whether the server cannot have acted on the request, whose failure it holds, or may do so twice.
 */
bool creel__is_safe_to_repeat(const creel__download *download);
creel__download *creel__first_in(const creel__list *list);
/* Counts no further than `most`. */
size_t creel__list_length(const creel__list *list, size_t most);
/* As creel_log, but many hosts that fail at once do not flood the log. */
CREEL_PRINTF(3, 4)
void creel__outage_log(creel__hosts *hosts, creel_level level, const char *format, ...);
/* These log that a site or a proxy is down, or is back. Of one that keeps changing between the two,
 * they say so once, and log the rest only for debugging. */
CREEL_PRINTF(3, 4)
void creel__log_down(creel__hosts *hosts, creel__flapping *flapping, const char *format, ...);
void creel__log_back(creel__hosts *hosts, creel__flapping *flapping, const char *name);

/* sites.c */
CREEL_MUST_USE creel_deferred *creel__sites_open(creel__hosts *hosts);
/* The request's site, which is made if need be. */
creel__site *creel__site_of(creel__hosts *hosts, const creel_request *req);
/* NULL unless it is in memory. */
creel__site *creel__site_find(const creel__hosts *hosts, const creel_request *req);
creel__site *creel__witness_site(const creel__hosts *hosts, const creel__witness *witness);
creel__site *creel__site_answered(const creel__download *download, const creel__transfer_end *end);
/* False, having held the download, if the ledger must first say whether the site has answered. */
bool creel__site_recall(creel__site *site, creel__download *download);
creel__witnesses *creel__witnesses_for(creel__hosts *hosts, const char *proxy);
/* Whether a site other than the download's has answered, by its kind of way. */
bool creel__has_other_witness(const creel__download *download);
/* It must have no routes. */
void creel__site_forget(creel__site *site);
void creel__witnesses_clear(creel__hosts *hosts);

/* check.c: one request to a witness, which belongs to no job and takes no slot. */
typedef struct creel__check creel__check;
typedef void creel__checked_fn(void *data, const creel__transfer_end *end, double started_at);
/* NULL if no witness may be asked yet; `*wait` then says how many seconds remain. */
creel__check *creel__check_start(creel__hosts *hosts, const char *proxy, bool asks_for_page,
                                 creel__checked_fn *checked, void *data, double *wait);
/* Only before `checked` has been called. NULL is harmless. */
void creel__check_cancel(creel__check *check);

/* uplinks.c */
void creel__uplinks_new(creel__hosts *hosts);
/* False, having held the download, if its uplink is down. */
bool creel__uplink_admits(creel__download *download);
void creel__uplink_answered(creel__download *download);
/* Takes over a download that has failed, until it is clear whether its uplink works. */
void creel__uplink_judge(creel__download *download);
/* Has the download's uplink checked, and leaves the download alone. */
void creel__uplink_doubt(const creel__download *download);
/* Whether the download's uplink is down, or has been since the download started. */
bool creel__uplink_failed(const creel__download *download);
/* Seconds until the proxy may be tried, and in `*trusted` whether it is known to work. */
double creel__proxy_wait(creel__hosts *hosts, const char *proxy, bool *trusted);
/* The proxy's URL without its login, which the caller frees. */
char *creel__proxy_label(const char *proxy);
void creel__uplinks_trim(creel__hosts *hosts);
void creel__uplinks_clear(creel__hosts *hosts);

/* routes.c */
/* False, having held or released the download, if its route is down. It may make it a probe. */
bool creel__route_admits(creel__download *download);
/* Whether the download is asking if silence was true of just one URL. */
bool creel__route_doubts_silence(const creel__download *download);
/* After a transfer that had no trouble. */
void creel__route_answered(creel__download *download, const creel__transfer_end *end);
/* Takes over a download that has failed, and sooner or later releases it. */
void creel__route_judge(creel__download *download);
/* If the download was a probe, another will be sent. */
void creel__route_end_probe(creel__download *download);
/* Says what its probe is for. */
void creel__route_explain(const struct creel__route *route, creel__wait_visitor *visit, void *data);
/* Forgets the sites that were used longest ago, down to `most`. */
void creel__routes_trim(creel__hosts *hosts, size_t most);

#endif

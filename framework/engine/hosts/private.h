/* private.h: what the files of the hosts module share. */
#ifndef CREEL_ENGINE_HOSTS_PRIVATE_H
#define CREEL_ENGINE_HOSTS_PRIVATE_H

#include "base/list.h"
#include "base/table.h"
#include "engine/hosts/downloader.h"
#include "engine/hosts/hosts.h"
#include "engine/hosts/outage.h"
#include "engine/hosts/pace.h"
#include "engine/hosts/scratch.h"

struct creel__host {
    const char *name;
    creel__hosts *hosts;
    struct creel__host_share *shares;
    creel__pace pace;
    uint32_t set_concurrency; /* by the settings */
    uint32_t concurrency;     /* the strictest of all */
    uint32_t active;
    creel__list running; /* the `active` downloads */
    creel__list waiting;
    creel__link turn;
    struct event *timer;

    uint32_t refs;
    bool connected;     /* it may have a connection open */
    creel__link unused; /* with no reference, it is lingering if connected, or else idle */
    double unused_since;

    /* servers.c */
    creel__host *server; /* whose slots it uses: often its own. NULL until that is known */
    bool looking_up;
    bool cut_off;        /* from its domain: its last request reached no server */
    creel__list unnamed; /* stays that wait for that */
    uint32_t seated;     /* of a server: the stays that it has admitted */
    creel__list parked;  /* and those that wait for a seat */
};

typedef enum creel__grouping {
    CREEL__BY_NAME,
    CREEL__BY_DOMAIN,
    CREEL__BY_ADDRESS
} creel__grouping;

typedef struct creel__host_rule {
    creel__span domain;
    const creel_value *value;
} creel__host_rule;

typedef CREEL__ARRAY(creel__host_rule) creel__host_rules;

struct creel__hosts {
    creel__hosts_options options;
    creel__downloader *downloader;
    creel__budget budget;

    /* table.c */
    creel__table table;
    creel__host *recent;
    creel__host_rules delays, concurrencies;
    double delay, delay_spread;
    int64_t per_host;
    creel__list lingering, idle;
    size_t lingering_count, idle_count, most_idle;

    /* shares.c */
    creel__scratch scratch;
    bool scratch_failed;
    creel__table pinned; /* by the name of a host that has left, the shares that could not */

    /* servers.c */
    creel__grouping grouping;
    size_t lookups;
    bool went_direct, has_proxy; /* of any request so far */

    /* slots.c */
    creel__list turns;
    size_t active, concurrency;
    uint64_t random;

    creel__outages outages;
};

struct creel__download {
    creel__hosts *hosts;
    const creel__download_events *events;
    void *data;
    const creel_request *request;
    creel__host *host;

    /* slots.c */
    void (*transferred)(creel__download *download, const creel__transfer_end *end);
    creel__transfer *transfer;
    double started_at; /* of the transfer */
    creel__list *waiting_in;
    creel__link link, running;

    creel__case facts;
    const creel_request *stand_in; /* what a probe sends, if not the request itself */
};

/* shares.c */
void *creel__share_data(creel__host *host, const creel__host_user *user);
void creel__share_limit(creel__host *host, const creel__host_user *user, double delay,
                        int concurrency);
/* Writes out a host that is about to be removed. On false errno says why, and it must stay. */
bool creel__shares_save(creel__host *host);
/* Gives a new host what was saved of it, if anything. */
void creel__shares_load(creel__host *host);
void creel__shares_free(void *first);

/* table.c */
/* Reads the settings. Returns NULL, or what is wrong with them. */
const char *creel__host_table_configure(creel__hosts *hosts, creel__arena *arena);
/* Made or read back if it is not in memory. With no reference it lasts until the next pump. */
creel__host *creel__host_named(creel__hosts *hosts, const char *name);
creel__host *creel__host_ref(creel__host *host);
/* Frees an idle host. */
void creel__host_remove(creel__host *host);
void creel__host_review(creel__host *host);
void creel__host_table_clear(creel__hosts *hosts);

/* idle.c: these close connections and write hosts out: past the usual bounds, or all. */
void creel__idle_trim(creel__hosts *hosts);
void creel__idle_shed(creel__hosts *hosts);

/* servers.c */
/* NULL while the host's address is being looked up; it is reviewed after that. */
creel__host *creel__server_of(creel__host *host);
/* Begins a lookup if need be, unless the crawl may use a proxy. The host is reviewed after it. */
bool creel__host_awaits_name(creel__host *host);

/* slots.c */
/* Sends the request, or its stand-in, once its host and the crawl have room. */
void creel__slots_request(creel__download *download);
/* Puts the download in a list of those that wait, or with NULL takes it out. */
void creel__slots_wait_in(creel__download *download, creel__list *list);
void creel__slots_cancel(creel__download *download);
void creel__slots_pump(creel__hosts *hosts);

/* download.c */
/* Acts on the fates of the downloads that breakers have released. */
void creel__downloads_pump(creel__hosts *hosts);

#endif

/* hosts.h: when a request may go out: each host's slots and delay, and outages. */
#ifndef CREEL_ENGINE_HOSTS_HOSTS_H
#define CREEL_ENGINE_HOSTS_HOSTS_H

#include "engine/hosts/downloader.h"
#include "engine/job/job.h"

/* One stage's limits and data for a host. */
typedef struct creel__host_share {
    struct creel__host_share *next;
    const creel_stage *stage;
    double delay;
    int concurrency;
    max_align_t data[];
} creel__host_share;

typedef struct creel__host {
    const char *name;
    creel_crawl *crawl;
    creel__host_share *shares;
    double set_delay; /* by the settings */
    uint32_t set_concurrency;
    uint32_t concurrency; /* the strictest of all */
    double least_delay;   /* the strictest of the stages' */
    double drawn_delay;   /* set_delay, spread at random for the next request */
    double last_start, paused_until;
    uint32_t active;
    uint16_t answered_port; /* the last that did */
    bool has_known_page;    /* on that port */
    bool resolved;
    creel__list waiting;
    creel__link turn;
    struct event *timer;
    struct creel__permit *permit; /* a shared frontier's */
} creel__host;

typedef struct creel__host_rule {
    creel__span domain;
    const creel_value *value;
} creel__host_rule;

typedef CREEL__ARRAY(creel__host_rule) creel__host_rules;

typedef struct creel__hosts {
    creel__table table;
    creel__host *recent;
    creel__list turns;
    creel__host_rules delays, concurrencies;
    size_t active;
    uint64_t random;

    creel__table outages;
    creel__table answered; /* each host and port that has in this pass, with a page that did */
    const creel__host *last_answered;
    double last_answer_at;
} creel__hosts;

/* hosts.c */
/* Reads the settings. Returns NULL, or what is wrong with them. */
const char *creel__hosts_configure(creel_crawl *crawl);
creel__host *creel__host_named(creel_crawl *crawl, const char *name);
/* Downloads the attempt's request once its host and the crawl have room. */
void creel__hosts_request(creel__attempt *attempt);
/* Has the host's waiting requests looked at again, soon. */
void creel__host_review(creel__host *host);
/* Starts what can start. */
void creel__hosts_pump(creel_crawl *crawl);
void creel__hosts_cancel_transfer(creel__attempt *attempt);
void creel__hosts_clear(creel__hosts *hosts);

/* outage.c */
#define CREEL__ANSWERED_SPACE "pass/answered"
/* Notes a key of that space, and its value. */
void creel__outages_remember(creel__hosts *hosts, const char *key, const char *path);
/* These two say whether an outage has taken the attempt over: before a transfer, and after one. */
bool creel__outage_holds(creel__attempt *attempt);
bool creel__outage_absorbs(creel__attempt *attempt, const creel__transfer_end *end);
/* The attempt was cancelled while it was a probe. */
void creel__outage_lose_probe(creel__attempt *attempt);
void creel__outages_clear(creel__hosts *hosts);

#endif

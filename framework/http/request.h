/* request.h: a request from the inside. All of it lives in its arena. */
#ifndef CREEL_HTTP_REQUEST_H
#define CREEL_HTTP_REQUEST_H

#include "base/settings.h"
#include "http/headers.h"
#include "text/url.h"

struct creel_request {
    creel__arena *arena;
    creel_crawl *crawl; /* may be NULL, as may the settings */
    const creel__settings *settings;
    creel__url url;
    const char *host; /* made when first asked for */
    const char *method;
    creel__headers headers;
    creel__span body;
    creel_value *meta, *overrides; /* maps, or NULL */
    /* Names from the spider's list. A callback of "" is none: the page is fetched for its rules. */
    const char *callback, *errback;
    const char *save_to;
    struct creel__form *form; /* the fields behind the body or query, while it is being built */
    struct creel__attempt *attempt; /* the engine's, on the copy that downloader middlewares see */
    const creel_request *original;  /* NULL on the original itself */
    creel__fingerprint fingerprint;
    int32_t priority;
    uint32_t depth, retries, redirects;
    uint32_t position;    /* among the requests that its page scheduled */
    bool has_fingerprint; /* clear it after changing the URL, method or body */
    bool dont_filter;
    bool follow_rules; /* apply the spider's rules to its response */
    bool from_public;  /* a public server led to it, so it may not reach a private address */
    bool inner;
    bool fresh; /* it makes a lookup and a connection of its own, to show that they work */
    bool scheduled;
};

/* A GET. It borrows the URL's text, which must live as long as the arena. */
creel_request *creel__request_new(creel__arena *arena, const creel__url *url);
creel_request *creel__request_copy(creel__arena *arena, const creel_request *req);
creel__fingerprint creel__request_fingerprint(const creel_request *req);
/* Points the request at `link`, as seen from `base`. False unless that is an http(s) URL. */
bool creel__request_aim(creel_request *req, const creel__url *base, const char *link);

static inline creel__span creel__url_host(const creel__url *url)
{
    return (creel__span){url->text + url->host_start, url->host_end - url->host_start};
}

bool creel__host_in_domain(creel__span host, creel__span domain);

/* The most that a body may have in memory, and the words that name that limit. */
typedef struct creel__body_limit {
    size_t bytes;
    const char *name;
} creel__body_limit;

creel__body_limit creel__request_body_limit(const creel_request *req);

/* What has no column of its own in the queue: flags, headers, body, meta and overrides.
 * Appends nothing when all are plain. It is part of the crawl file's format. */
void creel__request_pack(creel__buffer *out, const creel_request *req);
/* False if the bytes are damaged. */
bool creel__request_unpack(creel_request *req, creel__span packed);

#endif

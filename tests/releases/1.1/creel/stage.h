/* stage.h: what middlewares, filters and processors can do.
 *
 * Every hook returns a Deferred: creel_pass() to carry on, creel_drop() to turn the request or item
 * away, creel_fail() to fail it, or anything that ends in one of those later. */
#ifndef CREEL_STAGE_H
#define CREEL_STAGE_H

#include <creel/deferred.h>

CREEL_API creel_crawl *creel_stage_crawl(const creel_stage *self);
/* The stage's `data_size` bytes, zeroed at first. */
CREEL_API void *creel_stage_data(const creel_stage *self);
/* From the open hook: there is nothing to do in this crawl, so only the close hook will run. */
CREEL_API void creel_stage_disable(creel_stage *self);

/* Three more things that a downloader middleware's hook can return. */

/* Carries on with this response: in place of a download, of another response, or of an error. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_answer(creel_response *res);
/* Starts over at the first middleware with `next`, as a redirect does. It stays the same page. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_replace(creel_request *next);
/* Tries the original request again after `seconds`, holding no slot and bypassing the cache. Once
 * it has been retried `retries` times, it fails with `reason`. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_retry(double seconds, const char *reason);

/* For creel_replace: a copy of the request in hand, without what middlewares added to this
 * attempt, aimed at `link`. NULL unless that is a valid http or https URL. */
CREEL_API creel_request *creel_request_redirect(const creel_request *req, const char *link);
/* Undoes Content-Encoding on the thread pool, within `max_body`. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_response_decompress(creel_response *res);
/* The response that an earlier pass stored for this request, or that the file being replayed holds.
 * Read it with creel_result_response, which gives NULL if there is none. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_stored_response(const creel_request *req);

/* The stage's `host_data_size` bytes for the request's host, zeroed at first. */
CREEL_API void *creel_host_data(creel_stage *self, const creel_request *req);
/* This stage's limits for the request's host: the least seconds between two starts, and the most
 * requests at once; 0 sets none. The strictest of all stages and the settings applies. */
CREEL_API void creel_host_limit(creel_stage *self, const creel_request *req, double delay,
                                int concurrency);
/* Starts nothing on the request's host for that long. */
CREEL_API void creel_host_pause(creel_stage *self, const creel_request *req, double seconds);

/* A route is a host and the proxy that leads to it. Since 1.1. */

/* For choosing a proxy: 0 if the request should be sent through this one (NULL for none), or else
 * about how many seconds that route will rest. Of several that rest, take the least. */
CREEL_API double creel_route_wait(creel_stage *self, const creel_request *req, const char *proxy);
/* From a response hook: whether the answer was a block, such as a "please wait" page. After three
 * in a row the route rests, and lets one request through at a time until one is not blocked. */
CREEL_API void creel_route_report(creel_stage *self, const creel_request *req, bool blocked);

/* For spider middlewares and callbacks: the page counts as the one at `link`. If a page of this
 * pass has ended there or claimed it before, this one is skipped as "already stored"; otherwise
 * `link` is not queued from now on. It does nothing to a POST or a dont-filter request.
 * Since 1.1. */
CREEL_API void creel_response_claim(const creel_response *res, const char *link);

/* For item hooks: a new, empty item that goes on from the next stage. NULL keeps the type. */
CREEL_API creel_item *creel_item_split(const creel_item *item, const char *type);
/* For item hooks: the page that emitted the item. */
CREEL_API const creel_response *creel_item_response(const creel_item *item);
/* For item hooks: false if an item of the same type already holds this key in this pass. Of two
 * that claim a key at the same time, the later is dropped as a "duplicate" when its page ends. */
CREEL_API bool creel_item_claim(const creel_item *item, const creel_value *key);

/* The stage's own keys in the crawl file, kept across passes. A put is queued for writing at once,
 * apart from any page, and later gets see it; a NULL value deletes. Read what a get found with
 * creel_result_value: the value or NULL, and for creel_store_all a map. */
CREEL_API void creel_store_put(creel_stage *self, const char *key, const creel_value *value);
CREEL_API CREEL_MUST_USE creel_deferred *creel_store_get(creel_stage *self, const char *key);
CREEL_API CREEL_MUST_USE creel_deferred *creel_store_all(creel_stage *self);

#endif

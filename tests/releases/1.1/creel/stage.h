/* stage.h: what middlewares, filters and processors can do.
 *
 * Every hook of a stage returns a Deferred. creel_pass() carries on, creel_drop() turns the request
 * or item away, and creel_fail() fails it. A hook may also return a Deferred that ends in one of
 * those later. docs/middlewares.md and docs/pipelines.md have examples.
 *
 * The functions for hosts, routes, stored keys and items' keys work only on the loop thread.
 * Calling one fails a parallel callback. */
#ifndef CREEL_STAGE_H
#define CREEL_STAGE_H

#include <creel/deferred.h>

/* Returns the crawl that the stage belongs to. */
CREEL_API creel_crawl *creel_stage_crawl(const creel_stage *self);

/* Returns the stage's own memory, which is as large as its `data_size` and zeroed at first. It
 * lasts for this run, and is not stored in the crawl file. */
CREEL_API void *creel_stage_data(const creel_stage *self);

/* Switches the stage off for this run, so that only its close hook is called. Call it from the open
 * hook when the stage has nothing to do. */
CREEL_API void creel_stage_disable(creel_stage *self);

/* A downloader middleware's hook returns this to carry on with `res`. That response takes the place
 * of the download, of another response, or of an error. One from creel_fetch is copied. NULL counts
 * as creel_pass(). Outside such a hook, it fails with CREEL_MISUSE. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_answer(creel_response *res);

/* A downloader middleware's hook returns this to start over at the first middleware with `next`, as
 * a redirect does. It is still the same page, and it fails if it is replaced more than 100 times.
 * NULL counts as creel_pass(). Outside such a hook, it fails with CREEL_MISUSE. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_replace(creel_request *next);

/* A downloader middleware's hook returns this to try the original request again after `seconds`.
 * The request holds no download slot while it waits, and the retry goes past the cache. A request
 * that has used up the setting `retries` fails with `reason`, which may be NULL. Outside such a
 * hook, it fails with CREEL_MISUSE. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_retry(double seconds, const char *reason);

/* Returns a request to give to creel_replace. It is a copy of the hook's request, aimed at `link`,
 * without what middlewares added to this attempt. It returns NULL unless the link is a valid http
 * or https URL. */
CREEL_API creel_request *creel_request_redirect(const creel_request *req, const char *link);

/* Undoes the response's Content-Encoding on the thread pool. It replaces the body, and removes
 * Content-Encoding and Content-Length. The Deferred fails if the body is damaged, or would be
 * larger than `max_body`. With no such header, it succeeds at once. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_response_decompress(creel_response *res);

/* Looks for the response that an earlier pass stored for this request, or that the file being
 * replayed holds. Read the result with creel_result_response, which gives NULL if there is none.
 * `req` must be the request that a downloader middleware's hook was given, or else the Deferred
 * fails with CREEL_MISUSE. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_stored_response(const creel_request *req);

/* Returns the stage's own memory for the request's host, which is as large as its `host_data_size`
 * and zeroed at first. If the stage declares `host_data_may_leave`, the memory can move while the
 * host has no request in progress. A NULL argument gives NULL. */
CREEL_API void *creel_host_data(creel_stage *self, const creel_request *req);

/* Sets this stage's limits for the request's host. `delay` is the least number of seconds between
 * two starts, and `concurrency` is the most requests at once. 0 sets no limit. Of the limits from
 * all stages and from the settings, the strictest applies. */
CREEL_API void creel_host_limit(creel_stage *self, const creel_request *req, double delay,
                                int concurrency);

/* Starts no request to the request's host for that many seconds. It never shortens a pause that is
 * under way. */
CREEL_API void creel_host_pause(creel_stage *self, const creel_request *req, double seconds);

/* Helps a middleware to choose a proxy. A route is a host together with the proxy that leads to it,
 * and a route that keeps failing rests for a while. This returns 0 if the request should be sent
 * through `proxy`, or else about how many seconds that route will rest. A route that has been given
 * up gives infinity. If every route rests, take the one with the least.
 *
 * A NULL proxy means the direct route. Since 1.1. */
CREEL_API double creel_route_wait(creel_stage *self, const creel_request *req, const char *proxy);

/* Says, from a response hook, whether the answer was a block, such as a "please wait" page. After
 * three blocks in a row, the request's route rests. It then lets one request through at a time,
 * until one is not blocked. Since 1.1. */
CREEL_API void creel_route_report(creel_stage *self, const creel_request *req, bool blocked);

/* Makes the current page count as the page at `link`, as a canonical URL does. If a page of this
 * pass has already ended there or claimed it, the current page is skipped as "already stored".
 * Otherwise `link` is not queued from now on.
 *
 * `res` must be the page that a callback or a spider middleware was given, or else the running
 * callback fails. It does nothing for a POST, a dont-filter request, or a link that is NULL or not
 * valid. Since 1.1. */
CREEL_API void creel_response_claim(const creel_response *res, const char *link);

/* Returns a new, empty item, for an item hook to fill. The new item enters the chain at the next
 * stage, and the old one carries on unless you drop it. A NULL type means the type of `item`. */
CREEL_API creel_item *creel_item_split(const creel_item *item, const char *type);

/* Returns the page that emitted the item, for an item hook to read. It returns NULL if the item
 * came from no page. */
CREEL_API const creel_response *creel_item_response(const creel_item *item);

/* Claims a key for an item, so that an item hook can drop repeats. It returns false if an item of
 * the same type already holds the key in this pass. Two items that claim a key at the same time
 * both get true, and the later is dropped as a "duplicate" when its page ends. */
CREEL_API bool creel_item_claim(const creel_item *item, const creel_value *key);

/* Stores a copy of `value` under one of the stage's own keys in the crawl file. A NULL value
 * deletes the key. These keys are kept across runs and passes. The write is queued at once,
 * whatever becomes of the current page, and a later creel_store_get sees it. */
CREEL_API void creel_store_put(creel_stage *self, const char *key, const creel_value *value);

/* Reads one of the stage's stored keys. Read the result with creel_result_value, which gives NULL
 * if there is no such key. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_store_get(creel_stage *self, const char *key);

/* Reads all of the stage's stored keys. creel_result_value gives them as a map. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_store_all(creel_stage *self);

#endif

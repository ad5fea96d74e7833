/* spider.h: what a callback does with its page.
 *
 * All that a callback emits, follows and counts is committed together, after it returns, or not at
 * all. Callbacks run as coroutines on the loop thread, unless the spider is `.parallel`. */
#ifndef CREEL_SPIDER_H
#define CREEL_SPIDER_H

#include <creel/deferred.h>
#include <creel/request.h>

/* A new row for the table `type`. It can be changed until the callback returns. */
CREEL_API creel_item *creel_emit(creel_response *res, const char *type);

/* Schedules a GET for `link`, which can be changed until the callback returns. A link that is NULL
 * or not http(s) gives NULL. `callback` must be in the spider's list; NULL means the first. */
CREEL_API creel_request *creel_follow(creel_response *res, const char *link,
                                      creel_callback *callback);
/* Follows each match: an element's href, or the value of an attribute or text. Returns how many. */
CREEL_API size_t creel_follow_css(creel_response *res, const char *selector,
                                  creel_callback *callback);
/* Schedules a request made by creel_request_new or from a form, and returns it. */
CREEL_API creel_request *creel_schedule(creel_request *req, creel_callback *callback);

/* For start and idle hooks: schedules a start request, which can be changed until the next call or
 * await. It waits whenever the crawl is behind, so a hook can call it millions of times. A URL
 * that is not valid gives NULL and a recorded warning. */
CREEL_API creel_request *creel_start(creel_crawl *crawl, const char *url, creel_callback *callback);

/* Fetches a request now, through the downloader middlewares, whatever has been seen or queued.
 * It succeeds with a response of any status. A NULL request succeeds with none. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_fetch(const creel_request *req);
/* The response in the result of a fetch, or NULL. */
CREEL_API creel_response *creel_result_response(const creel_result *result);
/* Awaits a fetch. On a failure or a status outside 2xx it gives NULL, and the running callback's
 * own request fails, with no rows. */
CREEL_API creel_response *creel_await_response(CREEL_TAKES creel_deferred *fetch);
/* The same for an optional page: it gives NULL, and the callback carries on. */
CREEL_API creel_response *creel_try_response(CREEL_TAKES creel_deferred *fetch);
/* Frees an awaited response, and all that came from it, before the callback returns. */
CREEL_API void creel_response_release(CREEL_TAKES creel_response *res);

#endif

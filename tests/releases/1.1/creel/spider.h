/* spider.h: what a callback does with its page.
 *
 * All that a callback emits, follows and counts is committed together after it returns. If the
 * callback fails, none of it is. Callbacks run as coroutines on the loop thread, unless the spider
 * is `.parallel`. docs/spiders.md has examples.
 *
 * Work that a callback started and did not await cannot emit or follow once the page is over. Such
 * a call returns NULL, and fails that work. */
#ifndef CREEL_SPIDER_H
#define CREEL_SPIDER_H

#include <creel/deferred.h>
#include <creel/request.h>

/* Returns a new, empty item for the table `type`. Fill it in before the callback returns; no
 * further call is needed to store it. A NULL response gives NULL. A NULL or empty type gives NULL,
 * and fails the running callback. */
CREEL_API creel_item *creel_emit(creel_response *res, const char *type);

/* Schedules a GET for `link`, resolved as a click on the page would be. It returns the request,
 * which you can change until the callback returns. A link that is NULL, or is not http or https,
 * gives NULL and is no error.
 *
 * `callback` will handle the response, and NULL means the spider's first callback. One that is not
 * in the spider's CREEL_CALLBACKS fails the running callback. */
CREEL_API creel_request *creel_follow(creel_response *res, const char *link,
                                      creel_callback *callback);

/* Calls creel_follow for each match of a CSS selector, and returns how many requests it scheduled.
 * The link of an element is its `href`. The link of an attribute or of text is its value. */
CREEL_API size_t creel_follow_css(creel_response *res, const char *selector,
                                  creel_callback *callback);

/* Schedules a request from creel_request_new or creel_form, and treats `callback` as creel_follow
 * does. It returns the scheduled request, which may be a copy, so make any further changes to that
 * one. A NULL request gives NULL. */
CREEL_API creel_request *creel_schedule(creel_request *req, creel_callback *callback);

/* Schedules a start request, from a start or idle hook. It returns the request, which you can
 * change until the next creel_start or await. It treats `callback` as creel_follow does. The call
 * waits whenever the crawl is behind, so a hook can make millions of requests.
 *
 * A URL that is not valid gives NULL and a recorded warning. A NULL URL, or a crawl that is
 * stopping, just gives NULL. In a page's callback, it follows the URL as one more link. */
CREEL_API creel_request *creel_start(creel_crawl *crawl, const char *url, creel_callback *callback);

/* Fetches a copy of the request now, without the queue, even if it has been seen before. This is an
 * inner fetch: it passes through the downloader middlewares and keeps to the host's limits, but is
 * not counted as a page.
 *
 * The Deferred succeeds with a response of any status; read it with creel_result_response. It fails
 * if the download fails, or if a middleware drops or fails the request. A NULL request succeeds
 * with no response. Calling this fails a parallel callback. */
CREEL_API CREEL_MUST_USE creel_deferred *creel_fetch(const creel_request *req);

/* Returns the response in a result of creel_fetch or creel_stored_response. A failure or any other
 * result gives NULL. */
CREEL_API creel_response *creel_result_response(const creel_result *result);

/* Awaits a fetch, and returns its response if the status is 2xx. For another status or a failure,
 * it returns NULL and fails the running callback, whose page then stores no rows. The fetch of a
 * NULL request gives NULL and no failure. */
CREEL_API creel_response *creel_await_response(CREEL_TAKES creel_deferred *fetch);

/* Awaits a fetch of a page that you can do without, and returns its response if the status is 2xx.
 * For another status or a failure, it returns NULL and the callback carries on. Only a CREEL_MISUSE
 * failure fails the callback. */
CREEL_API creel_response *creel_try_response(CREEL_TAKES creel_deferred *fetch);

/* Frees a response that this coroutine awaited, and all the text, nodes and values that came from
 * it. Call it in a loop that fetches many pages. It does nothing to the callback's own response, or
 * to NULL. */
CREEL_API void creel_response_release(CREEL_TAKES creel_response *res);

#endif

/* request.h: what to fetch. All of a scheduled request survives a restart.
 *
 * A request belongs to the callback or hook that made it or was given it, whether or not it is ever
 * sent, and so does what its getters lend. */
#ifndef CREEL_REQUEST_H
#define CREEL_REQUEST_H

#include <creel/value.h>

/* Handles a page. As an errback it is given a response whose creel_response_error is set. */
typedef void creel_callback(creel_response *res);

/* A GET for `link` as seen from `res`, to give to creel_fetch or creel_schedule. `res` may be NULL
 * when the link is absolute. NULL unless the link is a valid http or https URL. */
CREEL_API creel_request *creel_request_new(const creel_response *res, const char *link);

CREEL_API const char *creel_request_url(const creel_request *req);
/* The URL's host name, without the port. */
CREEL_API const char *creel_request_host(const creel_request *req);
/* Whether the host is `domain` or below it. */
CREEL_API bool creel_request_in_domain(const creel_request *req, const char *domain);
CREEL_API const char *creel_request_method(const creel_request *req);
CREEL_API const char *creel_request_header(const creel_request *req, const char *name);
/* Every header of that name that has been set; for NULL, every header as "Name: value".
 * For CREEL_EACH. Since 1.1. */
CREEL_API const char **creel_request_headers(const creel_request *req, const char *name);
CREEL_API const void *creel_request_body(const creel_request *req, size_t *len);
CREEL_API int creel_request_priority(const creel_request *req);
/* 0 for a start request, and one more than its page for any other. */
CREEL_API int creel_request_depth(const creel_request *req);
/* How often it has been retried, and how many redirects this attempt has followed. */
CREEL_API int creel_request_retries(const creel_request *req);
CREEL_API int creel_request_redirects(const creel_request *req);
/* For downloader middlewares: whether they have seen it before, and it is back after a retry or
 * after waiting for a host that had stopped answering. */
CREEL_API bool creel_request_is_repeat(const creel_request *req);
/* For spider middlewares: how many requests its page scheduled before it. */
CREEL_API size_t creel_request_position(const creel_request *req);
/* The request as it was before any redirect or downloader middleware. */
CREEL_API const creel_request *creel_request_original(const creel_request *req);
/* Whether it was given to creel_fetch, and so is not one of the crawl's pages. */
CREEL_API bool creel_request_is_inner(const creel_request *req);
/* The path given to creel_request_set_save_path, or NULL. */
CREEL_API const char *creel_request_save_path(const creel_request *req);
/* 32 hex digits that equal requests share: of the method, the canonical URL and the body. */
CREEL_API const char *creel_request_fingerprint(const creel_request *req);

/* `link` is resolved against the present URL. An invalid one fails the running callback. */
CREEL_API void creel_request_set_url(creel_request *req, const char *link);
CREEL_API void creel_request_set_method(creel_request *req, const char *method);
/* A NULL value removes the header. Line breaks in the value become spaces. */
CREEL_API void creel_request_set_header(creel_request *req, const char *name, const char *value);
/* These turn a GET into a POST. NULL bytes remove the body and leave the method. */
CREEL_API void creel_request_set_body(creel_request *req, const char *content_type,
                                      const void *bytes, size_t len);
CREEL_API void creel_request_set_json(creel_request *req, const creel_value *value);
/* Higher goes first, among the requests to one host. */
CREEL_API void creel_request_set_priority(creel_request *req, int priority);
/* Fetch it even if an equal request has been seen. */
CREEL_API void creel_request_set_dont_filter(creel_request *req, bool dont_filter);
/* Runs in place of the callback if the request fails. It must be in the spider's list. */
CREEL_API void creel_request_set_errback(creel_request *req, creel_callback *errback);
/* For creel_fetch: streams a 2xx body, as it is sent, into this file rather than into memory. */
CREEL_API void creel_request_set_save_path(creel_request *req, const char *path);

/* Overrides a setting for this request, in the words of `-s NAME=VALUE`. An unknown name, a bad
 * value or a setting that holds for the whole crawl fails the running callback. */
CREEL_API void creel_request_override(creel_request *req, const char *setting, const char *value);
/* The request's override, or else the crawl's setting. */
CREEL_API const creel_value *creel_request_setting(const creel_request *req, const char *setting);

/* Meta is a map that travels with the request to its callback. */
CREEL_API const creel_value *creel_meta(const creel_request *req);
CREEL_API const char *creel_meta_text(const creel_request *req, const char *key);
CREEL_API int64_t creel_meta_int(const creel_request *req, const char *key, int64_t fallback);
CREEL_API void creel_meta_set_text(creel_request *req, const char *key, const char *text);
CREEL_API void creel_meta_set_int(creel_request *req, const char *key, int64_t number);
CREEL_API void creel_meta_set_value(creel_request *req, const char *key, const creel_value *value);

#endif

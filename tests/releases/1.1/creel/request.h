/* request.h: making, reading and changing requests.
 *
 * A request belongs to the callback or hook that made it or was given it, whether or not it is ever
 * sent. So does all that its getters lend. A scheduled request is saved whole in the crawl file, so
 * its headers, body, meta and overrides survive a restart. */
#ifndef CREEL_REQUEST_H
#define CREEL_REQUEST_H

#include <creel/value.h>

/* Handles a page. An errback has the same type, and learns why the request failed from
 * creel_response_error. */
typedef void creel_callback(creel_response *res);

/* Returns a GET request for `link`, resolved as a click on the page `res` would be. Nothing is sent
 * until you give it to creel_fetch or creel_schedule. `res` may be NULL when the link is absolute.
 * It returns NULL unless the link is a valid http or https URL. */
CREEL_API creel_request *creel_request_new(const creel_response *res, const char *link);

/* Returns the request's absolute URL, which has no fragment. */
CREEL_API const char *creel_request_url(const creel_request *req);

/* Returns the host name in the request's URL, without the port. */
CREEL_API const char *creel_request_host(const creel_request *req);

/* Returns whether the request's host is `domain` or one of its subdomains. Case does not matter. */
CREEL_API bool creel_request_in_domain(const creel_request *req, const char *domain);

/* Returns the request's method in capitals, such as "GET". */
CREEL_API const char *creel_request_method(const creel_request *req);

/* Returns the first header of that name that has been set, or NULL. The name's case does not
 * matter. */
CREEL_API const char *creel_request_header(const creel_request *req, const char *name);

/* Returns an array of the values of every header of that name that has been set. With a NULL name,
 * it holds every header, each as "Name: value". Since 1.1. */
CREEL_API const char **creel_request_headers(const creel_request *req, const char *name);

/* Returns the request's body, or NULL if it has none. It stores the length in `*len`, unless `len`
 * is NULL. */
CREEL_API const void *creel_request_body(const creel_request *req, size_t *len);

/* Returns the request's priority, which is 0 unless something has set it. */
CREEL_API int creel_request_priority(const creel_request *req);

/* Returns how many links lie between a start request and this one. A start request has depth 0. */
CREEL_API int creel_request_depth(const creel_request *req);

/* Returns how many times the request has been retried. */
CREEL_API int creel_request_retries(const creel_request *req);

/* Returns how many redirects the present attempt has followed. */
CREEL_API int creel_request_redirects(const creel_request *req);

/* Tells a downloader middleware whether it has seen this request before. That is so after a retry,
 * and after the request has waited for a host that had stopped answering. */
CREEL_API bool creel_request_is_repeat(const creel_request *req);

/* Tells a spider middleware how many requests the page scheduled before this one. */
CREEL_API size_t creel_request_position(const creel_request *req);

/* Returns the request as it was before any redirect or downloader middleware changed it. For a
 * request that has not been through those, it returns the request itself. */
CREEL_API const creel_request *creel_request_original(const creel_request *req);

/* Returns whether the request is being fetched by creel_fetch, and so is not one of the crawl's
 * pages. */
CREEL_API bool creel_request_is_inner(const creel_request *req);

/* Returns the path that was given to creel_request_set_save_path, or NULL. */
CREEL_API const char *creel_request_save_path(const creel_request *req);

/* Returns 32 hex digits made from the method, the canonical URL and the body. Requests with the
 * same fingerprint count as duplicates. */
CREEL_API const char *creel_request_fingerprint(const creel_request *req);

/* Aims the request at `link`, which is resolved against its present URL. A NULL link changes
 * nothing. One that is not a valid http or https URL fails the running callback. */
CREEL_API void creel_request_set_url(creel_request *req, const char *link);

/* Sets the method, which is put in capitals. NULL changes nothing. Text that cannot be an HTTP
 * method fails the running callback. */
CREEL_API void creel_request_set_method(creel_request *req, const char *method);

/* Sets a header, in place of any of that name. A NULL value removes the header, and line breaks in
 * a value become spaces. A name that HTTP does not allow fails the running callback. */
CREEL_API void creel_request_set_header(creel_request *req, const char *name, const char *value);

/* Sets the body to a copy of `len` bytes, and turns a GET into a POST. A NULL type leaves
 * Content-Type as it is. NULL bytes remove the body and its Content-Type, and leave the method as
 * it is. */
CREEL_API void creel_request_set_body(creel_request *req, const char *content_type,
                                      const void *bytes, size_t len);

/* Sets the body to `value` as JSON, with the type "application/json", and turns a GET into a POST.
 * A NULL value is sent as `null`. */
CREEL_API void creel_request_set_json(creel_request *req, const creel_value *value);

/* Sets the priority. Among the requests to one host, those with a higher priority go first. */
CREEL_API void creel_request_set_priority(creel_request *req, int priority);

/* Sets whether to fetch the request even if a duplicate of it has been seen in this pass. */
CREEL_API void creel_request_set_dont_filter(creel_request *req, bool dont_filter);

/* Sets a function to run in place of the callback if the request fails or is dropped. NULL removes
 * it. A function that is not in the spider's CREEL_CALLBACKS fails the running callback. */
CREEL_API void creel_request_set_errback(creel_request *req, creel_callback *errback);

/* Has creel_fetch stream a 2xx body into this file, and not into memory. The body is written as the
 * server sent it, and replaces what the file held. The fetch fails if the file cannot be written. A
 * NULL path switches this off. */
CREEL_API void creel_request_set_save_path(creel_request *req, const char *path);

/* Gives a setting another value for this request alone, written as for `-s NAME=VALUE`. A NULL
 * value removes the override. The running callback fails if the name is unknown, if the value is
 * bad, or if the setting holds for the whole crawl. */
CREEL_API void creel_request_override(creel_request *req, const char *setting, const char *value);

/* Returns the request's override of a setting, or else what creel_setting returns. */
CREEL_API const creel_value *creel_request_setting(const creel_request *req, const char *setting);

/* Returns the request's meta, or NULL if none has been set. Meta is a map of your own data, which
 * travels with the request to its callback. The callback reads it with
 * `creel_meta(creel_response_request(res))`. */
CREEL_API const creel_value *creel_meta(const creel_request *req);

/* Returns a key of the meta as text, as creel_value_text does. A missing key gives NULL. */
CREEL_API const char *creel_meta_text(const creel_request *req, const char *key);

/* Returns a key of the meta as an integer, as creel_value_int does. A key that is missing or holds
 * text gives `fallback`. */
CREEL_API int64_t creel_meta_int(const creel_request *req, const char *key, int64_t fallback);

/* Sets a key of the meta to a copy of `text`. NULL text is stored as null. */
CREEL_API void creel_meta_set_text(creel_request *req, const char *key, const char *text);

/* Sets a key of the meta to an integer. */
CREEL_API void creel_meta_set_int(creel_request *req, const char *key, int64_t number);

/* Sets a key of the meta to a copy of `value`. A NULL value is stored as null. */
CREEL_API void creel_meta_set_value(creel_request *req, const char *key, const creel_value *value);

#endif

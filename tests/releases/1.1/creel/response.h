/* response.h: reading responses.
 *
 * A response lives until the callback that was given it, or that awaited it, returns.
 * creel_response_release ends it sooner. Its text, trees and values are made when you first ask for
 * them, and live as long as it does. */
#ifndef CREEL_RESPONSE_H
#define CREEL_RESPONSE_H

#include <creel/base.h>

/* Returns the crawl that the response belongs to. */
CREEL_API creel_crawl *creel_response_crawl(const creel_response *res);

/* Returns the request as it was sent, after any redirects. */
CREEL_API const creel_request *creel_response_request(const creel_response *res);

/* Returns the URL that the response came from, after any redirects. */
CREEL_API const char *creel_response_url(const creel_response *res);

/* Returns the HTTP status. In an errback it is 0 if nothing came back. */
CREEL_API int creel_response_status(const creel_response *res);

/* In an errback, returns a message that says why the request failed. Elsewhere it returns NULL. */
CREEL_API const char *creel_response_error(const creel_response *res);

/* In an errback, returns the code of the failure, such as CREEL_TIMEOUT. Elsewhere it returns
 * CREEL_OK. */
CREEL_API creel_code creel_response_error_code(const creel_response *res);

/* Returns the seconds from sending the request to the first byte of the answer. It is 0 for a
 * response that did not come from the network. */
CREEL_API double creel_response_latency(const creel_response *res);

/* Returns the first header of that name, or NULL. The name's case does not matter. */
CREEL_API const char *creel_response_header(const creel_response *res, const char *name);

/* Returns an array of the values of every header of that name. With a NULL name, it holds every
 * header, each as "Name: value". */
CREEL_API const char **creel_response_headers(const creel_response *res, const char *name);

/* Returns the Content-Type in lower case and without parameters, such as "text/html". It is "" if
 * there is none. If there are several, the last valid one counts. */
CREEL_API const char *creel_response_type(const creel_response *res);

/* Returns whether the response is HTML or XHTML. One that names no type is HTML if it begins with a
 * tag. */
CREEL_API bool creel_response_is_html(const creel_response *res);

/* Returns the body's bytes, and stores their number in `*len`, unless `len` is NULL. A NUL follows
 * them, and an empty body is "". */
CREEL_API const void *creel_response_body(const creel_response *res, size_t *len);

/* Returns a hash of the body, as 32 hex digits. Equal bodies have the same hash. */
CREEL_API const char *creel_response_hash(const creel_response *res);

/* Returns the body as UTF-8, converted from the charset that the response declares. */
CREEL_API const char *creel_response_text(const creel_response *res);

/* Returns the page's title with its white space collapsed. It returns NULL if there is none, or if
 * the response is not HTML. It builds no tree, so it is quick. */
CREEL_API const char *creel_response_title(const creel_response *res);

/* Returns the absolute URL that a click on `link` would lead to, or NULL if that is not a valid
 * http or https URL. It obeys the page's `<base>`. */
CREEL_API const char *creel_response_resolve(const creel_response *res, const char *link);

/* Returns the body as an HTML tree, for creel_css and creel_xpath. Any body gives a tree, as it
 * does in a browser. A NULL response gives NULL. */
CREEL_API creel_node *creel_html(const creel_response *res);

/* Returns the body as an XML tree. Flawed XML is read as far as it makes sense. A body with no
 * element in it gives NULL and a recorded warning. */
CREEL_API creel_node *creel_xml(const creel_response *res);

/* Returns the body parsed as JSON. A body that is not JSON gives NULL and a recorded warning. */
CREEL_API const creel_value *creel_json(const creel_response *res);

/* Returns a response with no headers and no body, which a downloader middleware can fill and give
 * to creel_answer. `req` must be the request that the hook was given. Any other gives NULL and
 * fails the hook, and NULL just gives NULL. */
CREEL_API creel_response *creel_response_new(const creel_request *req, int status);

/* Adds a header, and keeps any others of that name. A NULL name or value adds nothing. */
CREEL_API void creel_response_add_header(creel_response *res, const char *name, const char *value);

/* Removes every header of that name. */
CREEL_API void creel_response_remove_header(creel_response *res, const char *name);

/* Replaces the body with a copy of `len` bytes. NULL bytes empty it. The text and the trees are
 * made anew when they are next asked for. */
CREEL_API void creel_response_set_body(creel_response *res, const void *bytes, size_t len);

#endif

/* response.h: what came back. Text and trees are made when first asked for.
 *
 * A response, with its text, trees and values, lives until the callback that was given it or that
 * awaited it returns, or until creel_response_release. */
#ifndef CREEL_RESPONSE_H
#define CREEL_RESPONSE_H

#include <creel/base.h>

CREEL_API creel_crawl *creel_response_crawl(const creel_response *res);
/* The request as it was sent, after any redirects. */
CREEL_API const creel_request *creel_response_request(const creel_response *res);
/* After any redirects. */
CREEL_API const char *creel_response_url(const creel_response *res);
/* 0 in an errback when nothing came back. */
CREEL_API int creel_response_status(const creel_response *res);
/* In an errback, why the request failed; elsewhere NULL and CREEL_OK. */
CREEL_API const char *creel_response_error(const creel_response *res);
CREEL_API creel_code creel_response_error_code(const creel_response *res);
/* Seconds from sending to the first byte; 0 if it did not come from the network. */
CREEL_API double creel_response_latency(const creel_response *res);

/* The first header of that name, or NULL. */
CREEL_API const char *creel_response_header(const creel_response *res, const char *name);
/* Every header of that name; for NULL, every header as "Name: value". For CREEL_EACH. */
CREEL_API const char **creel_response_headers(const creel_response *res, const char *name);
/* Content-Type in lower case without parameters, such as "text/html"; "" if there is none.
 * Of several, the last valid one counts. */
CREEL_API const char *creel_response_type(const creel_response *res);
/* Whether it is HTML or XHTML. One that names no type is HTML if it begins with a tag. */
CREEL_API bool creel_response_is_html(const creel_response *res);

CREEL_API const void *creel_response_body(const creel_response *res, size_t *len);
/* 32 hex digits that equal bodies share. */
CREEL_API const char *creel_response_hash(const creel_response *res);
/* The body as UTF-8, read in the charset that it declares. */
CREEL_API const char *creel_response_text(const creel_response *res);
/* The page's title with white space collapsed, or NULL; it builds no tree. */
CREEL_API const char *creel_response_title(const creel_response *res);
/* Where a click on `link` would go, or NULL if that is not an http or https URL. */
CREEL_API const char *creel_response_resolve(const creel_response *res, const char *link);

/* The body as a tree or as a value. The last two give NULL, and record a warning, if it is not one.
 */
CREEL_API creel_node *creel_html(const creel_response *res);
CREEL_API creel_node *creel_xml(const creel_response *res);
CREEL_API const creel_value *creel_json(const creel_response *res);

/* For downloader middlewares: an empty response to the request in hand, and ways to fill one. */
CREEL_API creel_response *creel_response_new(const creel_request *req, int status);
CREEL_API void creel_response_add_header(creel_response *res, const char *name, const char *value);
CREEL_API void creel_response_remove_header(creel_response *res, const char *name);
CREEL_API void creel_response_set_body(creel_response *res, const void *bytes, size_t len);

#endif

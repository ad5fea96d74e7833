/* form.h: requests that submit forms. Give one to creel_schedule or creel_fetch. */
#ifndef CREEL_FORM_H
#define CREEL_FORM_H

#include <creel/request.h>

/* The request that a browser would send for a form of the page, with its hidden fields and in its
 * charset. The CSS selector names the form or anything in it, and NULL means the first form. If it
 * names a submit button, that one is pressed; otherwise the form's first is. When there is no such
 * form, the running callback fails and this gives NULL. */
CREEL_API creel_request *creel_form(const creel_response *res, const char *selector);
/* The same for a node of creel_html(res). A NULL node gives NULL. */
CREEL_API creel_request *creel_form_of(const creel_response *res, const creel_node *node);

/* These work on any request. One that is not from a form gets a form body, and a GET becomes a
 * POST. The first replaces every field of that name, and a NULL value removes them. */
CREEL_API void creel_form_set(creel_request *req, const char *name, const char *value);
CREEL_API void creel_form_add(creel_request *req, const char *name, const char *value);
/* Attaches a file, which makes the form multipart. A NULL type is application/octet-stream. */
CREEL_API void creel_form_add_file(creel_request *req, const char *name, const char *file_name,
                                   const char *content_type, const void *bytes, size_t len);

#endif

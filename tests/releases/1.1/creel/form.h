/* form.h: submitting forms.
 *
 * Make a request with creel_form, fill it in with creel_form_set, and give it to creel_schedule or
 * creel_fetch.
 *
 * The setters also work on a request that is not from a form. It gets a form body, and a GET
 * becomes a POST. If it has another kind of body already, the running callback fails. */
#ifndef CREEL_FORM_H
#define CREEL_FORM_H

#include <creel/request.h>

/* Returns the request that a browser would send for a form of the page, with the form's hidden
 * fields and in its charset. The CSS selector may name the form or anything in it, and NULL means
 * the first form. If the selector names a submit button, that button is pressed; otherwise the
 * form's first one is.
 *
 * If there is no such form, it returns NULL and fails the running callback. */
CREEL_API creel_request *creel_form(const creel_response *res, const char *selector);

/* Does what creel_form does, for a node of `creel_html(res)`. A NULL node gives NULL. A node that
 * is neither a form nor in one gives NULL, and fails the running callback. */
CREEL_API creel_request *creel_form_of(const creel_response *res, const creel_node *node);

/* Sets a field, in place of every field of that name. A NULL value removes them. */
CREEL_API void creel_form_set(creel_request *req, const char *name, const char *value);

/* Adds a field, and keeps any others of that name. A NULL value adds nothing. */
CREEL_API void creel_form_add(creel_request *req, const char *name, const char *value);

/* Attaches a copy of `bytes` as a file, which makes the form multipart. A NULL file name is "blob",
 * a NULL type is "application/octet-stream", and NULL bytes attach nothing. On a page's form whose
 * method is GET, it fails the running callback. */
CREEL_API void creel_form_add_file(creel_request *req, const char *name, const char *file_name,
                                   const char *content_type, const void *bytes, size_t len);

#endif

/* form.h: the fields behind a request's body or query. They live in the request's arena. */
#ifndef CREEL_HTTP_FORM_H
#define CREEL_HTTP_FORM_H

#include "http/request.h"

#include <creel/form.h>

typedef enum creel__form_encoding {
    CREEL__FORM_URLENCODED,
    CREEL__FORM_MULTIPART,
    CREEL__FORM_PLAIN
} creel__form_encoding;

typedef struct creel__form_field {
    const char *name;
    creel__span value;
    const char *file_name, *file_type; /* NULL unless it is a file */
} creel__form_field;

typedef struct creel__form {
    creel__form_field *fields;
    size_t count;
    creel__form_encoding encoding;
    const char *charset; /* NULL for UTF-8 */
    bool in_query;       /* for as long as the request is a GET */
} creel__form;

/* Adds a copy of the field to req->form, and leaves the request as it was. */
void creel__form_append(creel_request *req, creel__form_field field);
/* Writes req->form into the request's body or query. */
void creel__form_encode(creel_request *req);

#endif

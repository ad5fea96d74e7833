/* response.c: a response's status, headers and bytes. page_views.c derives the rest. */
#include "http/response.h"

#include "base/scope.h"
#include "text/ascii.h"

#include <stdlib.h>
#include <strings.h>

creel_response *creel__response_new(const creel_request *req, int status)
{
    creel_response *res = creel__malloc(sizeof *res);

    *res = (creel_response){.request = req, .status = status};
    return res;
}

void creel__response_free(creel_response *res)
{
    if (!res)
        return;
    creel__arena_clear(&res->arena);
    creel__buffer_free(&res->body);
    free(res);
}

void creel__response_take_body(creel_response *res, creel__buffer *body)
{
    if (res->derived.made || res->derived.scanned)
        creel__arena_defer(&res->arena, free,
                           res->body.data); /* text that was lent may point into it */
    else
        free(res->body.data);
    res->body = *body;
    *body = (creel__buffer){0};
    res->derived = (creel__derived){0};
}

creel__arena *creel__response_arena(const creel_response *res)
{
    return (creel__arena *)&res->arena;
}

creel_crawl *creel_response_crawl(const creel_response *res)
{
    return res ? res->request->crawl : NULL;
}

const creel_request *creel_response_request(const creel_response *res)
{
    return res ? res->request : NULL;
}

const char *creel_response_url(const creel_response *res)
{
    return res ? res->request->url.text : NULL;
}

int creel_response_status(const creel_response *res)
{
    return res ? res->status : 0;
}

const char *creel_response_error(const creel_response *res)
{
    return res ? res->error : NULL;
}

creel_code creel_response_error_code(const creel_response *res)
{
    return res ? res->error_code : CREEL_OK;
}

double creel_response_latency(const creel_response *res)
{
    return res ? res->latency : 0;
}

const char *creel_response_header(const creel_response *res, const char *name)
{
    return res && name ? creel__headers_get(&res->headers, name) : NULL;
}

const char **creel_response_headers(const creel_response *res, const char *name)
{
    static const char *none[1];

    if (!res || (name && !creel__headers_get(&res->headers, name)))
        return none;
    return creel__headers_all(&res->headers, creel__response_arena(res), name);
}

static creel__mime mime_of(const creel_response *res)
{
    creel__mime mime = {0};

    CREEL_EACH(header, creel_response_headers(res, "Content-Type"))
        creel__mime_add(&mime, header);
    return mime;
}

const char *creel_response_type(const creel_response *res)
{
    if (res && !res->derived.type) {
        creel__derived *derived = (creel__derived *)&res->derived;
        creel__mime mime = mime_of(res);
        char *type =
            creel__arena_copy(creel__response_arena(res), mime.essence.data, mime.essence.len);

        for (char *at = type; *at; at++)
            *at = creel__ascii_lower(*at);

        const char *options = creel__mime_is_unknown(type)
                                  ? creel_response_header(res, "X-Content-Type-Options")
                                  : NULL;
        derived->type = type;
        derived->charset = mime.charset;
        derived->markup =
            creel__mime_markup(type, (creel__span){res->body.data, res->body.len},
                               !creel__ascii_begins(creel__span_of(options), "nosniff"));
    }
    return res ? res->derived.type : NULL;
}

creel__markup creel__response_markup(const creel_response *res)
{
    return creel_response_type(res) ? res->derived.markup : CREEL__NOT_MARKUP;
}

bool creel_response_is_html(const creel_response *res)
{
    creel__markup markup = creel__response_markup(res);

    return markup == CREEL__HTML_MARKUP || markup == CREEL__XHTML_MARKUP;
}

const void *creel_response_body(const creel_response *res, size_t *len)
{
    if (len)
        *len = res ? res->body.len : 0;
    if (!res)
        return NULL;
    return res->body.data ? creel__buffer_text((creel__buffer *)&res->body) : "";
}

void creel_response_add_header(creel_response *res, const char *name, const char *value)
{
    if (!res || !name || !value)
        return;
    creel__headers_add(&res->headers, &res->arena, creel__span_of(name), creel__span_of(value));
    res->derived.type = NULL;
}

void creel_response_remove_header(creel_response *res, const char *name)
{
    if (!res || !name)
        return;
    creel__headers_remove(&res->headers, name);
    res->derived.type = NULL;
}

void creel_response_set_body(creel_response *res, const void *bytes, size_t len)
{
    creel__buffer body = {0};

    if (!res)
        return;
    creel__buffer_add(&body, bytes, bytes ? len : 0);
    creel__response_take_body(res, &body);
}

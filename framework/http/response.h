/* response.h: a response from the inside. One thread at a time owns it and its arena.
 *
 * What is derived from the body is made on demand and kept, even through a const pointer. */
#ifndef CREEL_HTTP_RESPONSE_H
#define CREEL_HTTP_RESPONSE_H

#include "extract/links.h"
#include "html/document.h"
#include "http/request.h"
#include "text/mime.h"

#include <creel/response.h>

/* The derived forms, so that the engine can have the pool prepare what a callback used last time.
 */
enum {
    CREEL__USES_TEXT = 1,
    CREEL__USES_HTML = 2,
    CREEL__USES_XML = 4,
    CREEL__USES_JSON = 8,
    CREEL__USES_LINKS = 16
};

/* What is asked of nearly every body, and takes a pass over its bytes. */
typedef struct creel__body_facts {
    bool searched, may_refresh;
    char hash[33]; /* empty until it is known */
} creel__body_facts;

typedef struct creel__derived {
    unsigned made, used;
    creel__page_text text;
    creel_node *html, *xml;
    const creel_value *json;
    const char *json_error;
    creel__link_scan scan;
    bool scanned, scanned_anchor_text;
    creel__page_links links;
    creel__link_resolver resolver;
    bool cut_reported;
    creel__url base;
    const char *type;
    /* These two are known once `type` is. */
    creel__markup markup;
    const char *charset; /* that the headers name, or NULL */
    creel__span html_source;
    creel__body_facts facts;
    const char *hash;
} creel__derived;

struct creel_response {
    creel__arena arena;
    const creel_request *request; /* never NULL */
    int status;
    creel__headers headers;
    creel__buffer body;
    size_t wire_bytes;
    double latency;
    const char *error;
    creel_code error_code;
    creel__derived derived;
};

/* The request must outlive the response. */
creel_response *creel__response_new(const creel_request *req, int status);
void creel__response_free(creel_response *res);
/* Takes the buffer as the body, and forgets what was derived from the old one. */
void creel__response_take_body(creel_response *res, creel__buffer *body);
/* For a body that is still in the cache, and will become a response's. Any thread may ask. */
creel__body_facts creel__body_facts_of(creel__span body);
creel__arena *creel__response_arena(const creel_response *res);
/* Makes those derived forms now. It reports nothing, and needs no scope. */
void creel__response_prepare(creel_response *res, unsigned uses);

creel__markup creel__response_markup(const creel_response *res);
/* The charset that the body is read in. */
const char *creel__response_charset(const creel_response *res);
creel__span creel__response_text(const creel_response *res);
/* Text from other bytes, by what they declare and the request's encoding settings. */
creel__span creel__response_decode(const creel_response *res, creel__span bytes);
/* The URL that links are resolved against, with <base> honoured. */
const creel__url *creel__response_base(const creel_response *res);
creel__link_resolver *creel__response_resolver(const creel_response *res);
/* As a click would, with the query in the page's charset. The URL's text goes into `arena`. */
bool creel__response_resolve(const creel_response *res, creel__arena *arena, creel__span link,
                             creel__url *url);
/* The distinct http(s) targets of anchors and frames in source order, from the link scan; none
 * unless the response is HTML. They live in the response's arena. */
creel__page_links creel__response_links(const creel_response *res, bool with_anchor_text);
/* Warns, once, if links were left out. */
void creel__response_report_cut(const creel_response *res);

#endif

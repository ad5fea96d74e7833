/* url.h: WHATWG URLs, for http and https. A resolved URL is ASCII, in the standard's own form. */
#ifndef CREEL_TEXT_URL_H
#define CREEL_TEXT_URL_H

#include "base/value.h"

enum {
    CREEL__MAX_URL_BYTES = 2 * 1024 * 1024 /* a longer link or result is not valid */
};

/* Offsets into a resolved URL. */
typedef struct creel__url {
    const char *text;
    uint32_t len;
    uint32_t host_start, host_end;
    uint32_t path_start;
    uint32_t query_start;    /* at the "?", or equal to fragment_start */
    uint32_t fragment_start; /* at the "#", or equal to len */
    uint16_t port;           /* the scheme's default when the URL names none */
    bool secure;
} creel__url;

/* Resolves `link` against `base` (which may be NULL) into `url`, whose text is put in the arena.
 * The query is encoded in `charset`, a name from creel__charset_for_label, or NULL for UTF-8.
 * False unless the result is a valid http or https URL. */
bool creel__url_resolve(creel__arena *arena, const creel__url *base, creel__span link,
                        const char *charset, creel__url *url);
/* Finds the offsets in text that was resolved earlier, and borrows it. False if it is no such text.
 */
bool creel__url_split(const char *resolved, creel__url *url);
/* Appends the form in which equivalent URLs are equal: query sorted, escapes even, no fragment. */
void creel__url_canonical(creel__buffer *out, const creel__url *url);
/* Of the method, the canonical URL and the body. Part of the crawl file's format. */
creel__fingerprint creel__url_fingerprint(const creel__url *url, const char *method,
                                          creel__span body);
/* Appends UTF-8 `text` as a form or a query sends it, in `charset` (NULL for UTF-8). */
void creel__url_form_encode(creel__buffer *out, creel__span text, const char *charset);
/* Appends `text` with its percent escapes undone. The bytes need not be UTF-8. */
void creel__url_unescape(creel__buffer *out, creel__span text, bool plus_is_space);
/* The same as a string in the arena, with each "+" kept. */
const char *creel__url_unescaped(creel__arena *arena, creel__span text);

#endif

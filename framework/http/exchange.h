/* exchange.h: a request and its answer as they crossed the wire, on their way to an archive.
 *
 * It owns all that it points to, and one thread uses it at a time. */
#ifndef CREEL_HTTP_EXCHANGE_H
#define CREEL_HTTP_EXCHANGE_H

#include "base/buffer.h"

#include <stdlib.h>

typedef struct creel__exchange {
    creel__arena arena;
    const char *url, *method;
    const char *address;      /* the server's; NULL behind a proxy */
    const char *content_type; /* of the answer, or NULL */
    const char *codings;      /* its Content-Encoding, or NULL */
    int64_t started_ms;       /* since 1970 */
    int status;
    creel__span request_head, request_body, response_head;
    /* The answer's body, with its Content-Encoding and without chunk framing: here, or in a file.
     */
    creel__buffer payload;
    const char *payload_path;
    const char *cut_by; /* "length", "time", "disconnect" or "unspecified"; NULL if it is whole */

    int64_t request; /* the page that it is part of, or was fetched for; or 0 */
    bool inner;
    bool repeats_page; /* another request has ended on this page already */

    /* What the store has made of it, in the arena, and how large that is. */
    const void *packed;
    size_t packed_bytes;
} creel__exchange;

static inline void creel__exchange_free(void *data)
{
    creel__exchange *exchange = data;

    creel__buffer_free(&exchange->payload);
    creel__arena_clear(&exchange->arena);
    free(exchange);
}

#endif

/* decode.h: undoing a response's Content-Encoding. */
#ifndef CREEL_HTTP_DECODE_H
#define CREEL_HTTP_DECODE_H

#include "base/buffer.h"

/* Undoes gzip, deflate, br and zstd, last listed first, up to the first coding that is unknown.
 * `content_encoding` may be NULL. `out` starts empty, and its data stays NULL when no coding
 * applied (an empty body included) and after a failure; otherwise a NUL follows the data.
 * Fails with CREEL_TRUNCATED, CREEL_TOO_LARGE (over `max_bytes`; 0 is no limit) or
 * CREEL_BAD_CONTENT, and `*error` is then static text. */
creel_code creel__decode_content(creel__span body, const char *content_encoding, size_t max_bytes,
                                 creel__buffer *out, const char **error);
/* The same for a body that may have been cut off: it gives as much as can be decoded. */
creel_code creel__decode_start(creel__span body, const char *content_encoding, size_t max_bytes,
                               creel__buffer *out, const char **error);

#endif

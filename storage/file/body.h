/* body.h: a response body as the crawl file holds it. It needs only base and zstd.
 *
 * A skippable frame names the charset that the crawl read the body in, and an ordinary zstd frame
 * follows, so any zstd decoder gives the plain bytes. */
#ifndef CREEL_STORAGE_FILE_BODY_H
#define CREEL_STORAGE_FILE_BODY_H

#include "base/buffer.h"

/* `charset` may be NULL. Any thread may call it. */
creel__span creel__body_pack(creel__arena *arena, creel__span body, const char *charset);
/* Whether the bytes begin as creel__body_pack's do. */
bool creel__body_is_packed(creel__span stored);
/* False if the bytes are damaged. The results are in the arena, and a NUL follows the body.
 * `*charset` is NULL if none was recorded; `charset` itself may be NULL. */
bool creel__body_unpack(creel__arena *arena, creel__span stored, creel__span *body,
                        const char **charset);

#endif

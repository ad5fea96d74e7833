/* heads.h: an exchange as it may be archived: HTTP/1 text that fits its body, with no secrets. */
#ifndef CREEL_STORAGE_WARC_HEADS_H
#define CREEL_STORAGE_WARC_HEADS_H

#include "storage/warc/archive.h"

typedef struct creel__edits {
    bool was_http2;
    bool headers_masked; /* of the response */
    bool payload_masked; /* it repeated a secret */
} creel__edits;

/* Rewrites the exchange's heads and bodies in place. */
creel__edits creel__exchange_edit(creel__exchange *exchange, const creel__archive_options *options);

#endif

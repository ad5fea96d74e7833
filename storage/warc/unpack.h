/* unpack.h: the bytes of a WARC file, one gzip member at a time. A plain file is one member. */
#ifndef CREEL_STORAGE_WARC_UNPACK_H
#define CREEL_STORAGE_WARC_UNPACK_H

#include "base/buffer.h"

#include <zlib.h>

/* A whole file, or a WARC inside a WACZ. Offsets count from the start of the file. */
typedef struct creel__file_range {
    int fd;
    int64_t start, end;
} creel__file_range;

/* Fill in the first three fields, and leave the rest zeroed. */
typedef struct creel__unpacker {
    creel__file_range range;
    bool gzipped;
    int64_t shift; /* added to each offset, where several files share one descriptor */

    const char *fault; /* why the member ended early, or NULL */
    int64_t member;    /* the offset at which it begins */
    int64_t consumed;  /* of its unpacked bytes */
    int64_t next;      /* the offset of the first byte that has not been unpacked */
    bool ended;        /* all of the member has been unpacked */

    creel__buffer window, unpacked;
    int64_t window_offset;
    size_t unread; /* where the unconsumed bytes of `unpacked` begin */
    struct libdeflate_decompressor *whole;
    z_stream stream;
    bool has_stream;
} creel__unpacker;

void creel__unpacker_begin(creel__unpacker *self, int64_t offset);
/* The member's next bytes: at least `least` of them, unless it ends sooner. */
creel__span creel__unpacker_peek(creel__unpacker *self, size_t least);
/* Consumes `count` bytes, and appends them to `copy` unless that is NULL. False if there are fewer.
 */
bool creel__unpacker_take(creel__unpacker *self, int64_t count, creel__buffer *copy);
/* The first offset from `offset` on at which the file itself has these bytes, or the range's end.
 */
int64_t creel__unpacker_find(creel__unpacker *self, int64_t offset, const char *bytes);
void creel__unpacker_free(creel__unpacker *self);

#define CREEL__GZIP_MAGIC "\x1f\x8b\x08"

#endif

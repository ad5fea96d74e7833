/* captures.h: the answers that an archive holds, found by request and read back. */
#ifndef CREEL_STORAGE_WARC_CAPTURES_H
#define CREEL_STORAGE_WARC_CAPTURES_H

#include "base/value.h"
#include "storage/warc/collection.h"

#include <stdatomic.h>

/* A response, resource or revisit record. */
typedef struct creel__capture {
    creel__fingerprint request;
    creel__record_place place;
    /* Hashes of a payload digest, a record ID and a URL, or 0. A revisit has its original's. */
    uint64_t digest, id, target;
    union {
        const char *url; /* in a list of pages */
        size_t original; /* in an index, for a revisit */
    };
    uint32_t file;
    bool is_revisit;
    bool is_poor; /* cut short, or a passing failure: any other capture is preferred */
} creel__capture;

/* A zeroed one is empty. */
typedef struct creel__captures {
    creel__capture *list;
    size_t count, capacity;
    creel__arena arena;
    CREEL__ARRAY(const char *) warnings;
    size_t damaged; /* stretches; only the first few have a warning */
    const char *error;
} creel__captures;

/* Lists a file's captures, unless `*stop` is set meanwhile. With `pages_only`, that is the best
 * capture of each HTML page, in the file's order. */
void creel__captures_scan(creel__captures *self, creel__collection *collection, size_t file,
                          bool pages_only, const atomic_bool *stop);
/* Moves the captures of `more` to the end of the list. */
void creel__captures_join(creel__captures *self, creel__captures *more);
/* Makes an index of a list of all the files' captures. */
void creel__captures_index(creel__captures *self);
/* The best capture in an index, or NULL. `*payload` is the one that has its body. */
const creel__capture *creel__captures_find(const creel__captures *self, creel__fingerprint request,
                                           const creel__capture **payload);
void creel__captures_free(creel__captures *self);

typedef struct creel__archived_answer {
    creel__arena arena;
    int status;
    creel__headers headers;
    creel__buffer body; /* with its Content-Encoding */
    bool truncated;
    creel_code code;
    const char *error;
} creel__archived_answer;

/* Fills in a zeroed answer. It uses only the captures' files and places. A `max_body` of 0 is none.
 */
void creel__capture_read(creel__collection *collection, const creel__capture *capture,
                         const creel__capture *payload, int64_t max_body,
                         creel__archived_answer *answer);
void creel__archived_answer_free(creel__archived_answer *answer);

#endif

/* records.h: reads the records of one WARC file, and finds its way past damage. */
#ifndef CREEL_STORAGE_WARC_RECORDS_H
#define CREEL_STORAGE_WARC_RECORDS_H

#include "storage/warc/message.h"
#include "storage/warc/unpack.h"

typedef struct creel__record_place {
    int64_t offset; /* of the record, or of its gzip member */
    int64_t within; /* the unpacked bytes of that member that come before it */
    int64_t length; /* in the file; 0 if the member goes on after it */
} creel__record_place;

typedef enum creel__record_verdict {
    CREEL__RECORD_READ,
    CREEL__RECORD_DAMAGED, /* told once for each stretch of damage */
    CREEL__NO_MORE_RECORDS
} creel__record_verdict;

/* Fill in `input` and `most_kept`, and leave the rest zeroed. */
typedef struct creel__records {
    creel__unpacker input;
    int64_t most_kept;    /* of each block; the rest is passed over */
    int64_t search_limit; /* if set, no record is looked for past this offset */

    /* About the last record, until the next is read. */
    creel__record_place place;
    const char *fault;
    creel__arena arena;
    creel__message head;
    creel__buffer block;
    int64_t block_len;

    bool begun, lost;
} creel__records;

/* Makes that the next record. */
void creel__records_seek(creel__records *self, creel__record_place place);
creel__record_verdict creel__records_next(creel__records *self);
/* A field of the last record without any <> round it, or NULL. */
const char *creel__record_field(creel__records *self, const char *name);
bool creel__record_is(const creel__records *self, const char *type);
void creel__records_free(creel__records *self);

#endif

/* compose.h: WARC 1.1 records, each as one gzip member. Any thread may make them. */
#ifndef CREEL_STORAGE_WARC_COMPOSE_H
#define CREEL_STORAGE_WARC_COMPOSE_H

#include "storage/warc/archive.h"

/* It lasts as long as the arena that it was made in. */
typedef struct creel__member {
    const char *bytes; /* NULL for a large one, which is in a file with no name */
    int fd;
    size_t length;
} creel__member;

/* An exchange's two records, and what its row and a revisit need. */
typedef struct creel__capture {
    creel__member request, response;
    const char *url;    /* for the crawl file, so always without secrets */
    const char *target; /* as the records have it */
    const char *mime;   /* or NULL */
    const char *id, *date, *digest;
    const char *fields; /* those that the response shares with a revisit in its place */
    bool has_payload;
    int failure; /* an errno, if a large payload could not be read or set aside */
} creel__capture;

/* The record that a revisit refers to. */
typedef struct creel__original {
    const char *id, *date;
} creel__original;

/* In the arena of the exchange, which it edits. */
const creel__capture *creel__compose_capture(creel__exchange *exchange,
                                             const creel__archive_options *options);
creel__member creel__compose_revisit(creel__arena *arena, const creel__exchange *exchange,
                                     creel__original original);
creel__member creel__compose_warcinfo(creel__arena *arena, const char *file_name,
                                      const creel__archive_run *run);
/* As in 2024-05-01T12:00:00.000Z. */
const char *creel__warc_date_text(creel__arena *arena, int64_t ms);

#endif

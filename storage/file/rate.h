/* rate.h: how fast a running crawl is going, for those who see it only through its file.
 *
 * Counting the requests of the last few seconds would mean reading them all. So the first commit of
 * each second notes how many had settled before it, and a reader subtracts. */
#ifndef CREEL_STORAGE_FILE_RATE_H
#define CREEL_STORAGE_FILE_RATE_H

#include "storage/file/db.h"

/* Call it in a run's first commit of each second, before the tally is saved. */
void creel__rate_mark(creel__db *db, int64_t now_ms);
/* Requests settled a second, in about the last ten seconds of the latest run. It is negative if the
 * run has made no marks, as those of release 1.0 do not. */
double creel__rate_read(creel__db *db, int64_t now_ms);

#endif

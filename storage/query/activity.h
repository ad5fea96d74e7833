/* activity.h: how the latest pass is going: over time, by status and by host.
 *
 * The file keeps no such totals, so they are added up in memory, each request once, a slice of time
 * at a call. Nothing is held open between calls. */
#ifndef CREEL_STORAGE_QUERY_ACTIVITY_H
#define CREEL_STORAGE_QUERY_ACTIVITY_H

#include "storage/query/reader.h"

typedef struct creel__activity creel__activity;

creel__activity *creel__activity_new(void);
void creel__activity_free(creel__activity *activity);
/* Reads for about `seconds` at most, and sets members of the map `report`: "partial" (there is more
 * to read), "counted", "timeline", "median", "p95", "statuses", "hosts", "host_count",
 * "problems" and "passes". On false, the reader has the error. */
bool creel__activity_report(creel__activity *activity, creel__reader *reader, double seconds,
                            bool running, creel_value *report);

/* Text that changes when the file does, and when a crawl takes or leaves it. It opens no database.
 */
const char *creel__file_stamp(creel__arena *arena, const char *path);

#endif

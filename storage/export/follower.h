/* follower.h: the items of a growing crawl file, as lines of JSON.
 *
 * Each line has a `_position`. A follower that starts after it gives every row that this one had
 * not yet given, and a row that it had given only if a later item has updated that row. */
#ifndef CREEL_STORAGE_EXPORT_FOLLOWER_H
#define CREEL_STORAGE_EXPORT_FOLLOWER_H

#include "base/buffer.h"

typedef struct creel__follower creel__follower;

typedef struct creel__follow_options {
    const char *db_path;
    const char *table; /* NULL for the tables that `-o` exports */
    const char *after; /* a position; NULL for the beginning of the latest pass */
    bool latest_only;  /* a position that is not in the latest pass counts as none */
    bool for_terminal;
} creel__follow_options;

/* The options' text must outlive it. It opens nothing yet. */
creel__follower *creel__follower_new(creel__follow_options options);
void creel__follower_free(creel__follower *self);
/* Appends some whole lines, or none if it has given all that is committed. Returns NULL, or an
 * error that lasts as long as the follower. It never leaves a transaction open. */
const char *creel__follower_read(creel__follower *self, creel__buffer *lines);
/* Closes the file until the next read. The last connection to close tidies up, and only the crawl's
 * own is allowed to. */
void creel__follower_rest(creel__follower *self);

bool creel__is_position(const char *text);
/* The position of the last line in `lines`, which ends with a newline; it points into them. */
creel__span creel__last_position(creel__span lines);

#endif

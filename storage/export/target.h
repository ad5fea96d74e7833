/* target.h: where an export goes. A file or folder is built aside, and takes its name when whole.
 * Failures are errno values; 0 is success. */
#ifndef CREEL_STORAGE_EXPORT_TARGET_H
#define CREEL_STORAGE_EXPORT_TARGET_H

#include "base/buffer.h"

#include <zlib.h>

typedef struct creel__target {
    char *path;  /* to be replaced; NULL when writing straight to a stream or device */
    char *draft; /* its name until then; NULL while it has none */
    int fd;
    gzFile stream; /* NULL for a folder */
    int64_t files;
    int failure; /* the first */
} creel__target;

bool creel__target_is_folder(const char *name);
bool creel__target_is_stdout(const char *name);
/* What opening would fail with. ENOTEMPTY is a folder that holds more than an earlier export. */
int creel__target_check(const char *name);
/* Must be closed even if it fails. */
void creel__target_open(creel__target *target, const char *name, bool gzip);
/* In a folder, each call makes one file. */
void creel__target_write(creel__target *target, creel__span bytes);
/* Unless `keep` and all went well, what was there before stays. */
int creel__target_close(creel__target *target, bool keep);

#endif

/* zip_in.h: the directory of a ZIP file, which is all that reading a WACZ needs. */
#ifndef CREEL_STORAGE_WARC_ZIP_IN_H
#define CREEL_STORAGE_WARC_ZIP_IN_H

#include "storage/warc/unpack.h"

typedef struct creel__zipped_file {
    const char *name;
    int64_t start, end;
    bool stored; /* neither compressed nor encrypted */
} creel__zipped_file;

typedef CREEL__ARRAY(creel__zipped_file) creel__zip_directory;

/* False if the directory is missing or damaged. */
bool creel__zip_list(int fd, int64_t size, creel__arena *arena, creel__zip_directory *files);

#endif

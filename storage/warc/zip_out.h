/* zip_out.h: writes a ZIP file whose entries are stored as they are, of any size.
 *
 * The target cannot seek and an entry's header holds its size and checksum, so each entry is
 * produced twice: once to be measured, and once to be written. */
#ifndef CREEL_STORAGE_WARC_ZIP_OUT_H
#define CREEL_STORAGE_WARC_ZIP_OUT_H

#include "storage/export/target.h"

/* Zeroed, but for the target. */
typedef struct creel__zip_out {
    creel__target *target;
    uint64_t written, entries;
    creel__buffer directory;

    /* Of the entry that is being measured; `hash` is NULL at other times. */
    struct evp_md_ctx_st *hash;
    uint64_t size;
    uint32_t crc;
} creel__zip_out;

typedef struct creel__zip_sum {
    uint64_t size;
    char sha256[65]; /* in hex */
} creel__zip_sum;

/* `produce` must give the same bytes to creel__zip_out_write each time. */
creel__zip_sum creel__zip_out_add(creel__zip_out *zip, const char *name,
                                  void (*produce)(creel__zip_out *zip, void *data), void *data);
void creel__zip_out_write(creel__zip_out *zip, creel__span bytes);
/* Writes the directory, and frees it. */
void creel__zip_out_finish(creel__zip_out *zip);

#endif

/* fills.h: how many of a pass's rows have something in each field. */
#ifndef CREEL_STORAGE_QUERY_FILLS_H
#define CREEL_STORAGE_QUERY_FILLS_H

#include "storage/file/db.h"

typedef struct creel__fill {
    const char *field, *column;
    int64_t filled; /* rows where it is not NULL, "", [] or {} */
} creel__fill;

typedef struct creel__table_fill {
    const char *type, *table;
    int64_t rows;
    CREEL__ARRAY(creel__fill) fields;
} creel__table_fill;

/* Every item table, by name, with every field that it has had in any pass; ends with a NULL table.
 * It reads the pass's rows. For a reader, call it between creel__reader_begin and _end. */
const creel__table_fill *creel__fills_read(creel__db *db, creel__arena *arena, int64_t pass);

#endif

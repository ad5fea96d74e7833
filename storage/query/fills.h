/* fills.h: how many of a pass's rows have something in each field. */
#ifndef CREEL_STORAGE_QUERY_FILLS_H
#define CREEL_STORAGE_QUERY_FILLS_H

#include "storage/file/db.h"
#include "storage/query/reader.h"

/* For sqlite3_mprintf, with a column's name four times. */
#define CREEL__IS_FILLED "\"%w\" != '' AND \"%w\" != '[]' AND \"%w\" != '{}' AND \"%w\" != x''"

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
/* Reads those of the latest pass, and of the pass before it, in the same order. `*before` is NULL
 * if there is no such pass. */
bool creel__reader_fills(creel__reader *reader, creel__arena *arena, const creel__table_fill **now,
                         const creel__table_fill **before);

#endif

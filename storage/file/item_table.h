/* item_table.h: the shape of one item type's table, and the statements that fit it. */
#ifndef CREEL_STORAGE_FILE_ITEM_TABLE_H
#define CREEL_STORAGE_FILE_ITEM_TABLE_H

#include "engine/commit/outcome.h"
#include "storage/file/db.h"

#include <creel/plugin.h>

/* Short of SQLite's 2,000, to leave room for Creel's own columns and a join. */
#define CREEL__MAX_COLUMNS 1900

/* The parameters of `insert` and `update`, and the columns of `find` counted from 1. */
enum {
    CREEL__PARAM_ID = 1,
    CREEL__PARAM_REQUEST,
    CREEL__PARAM_PASS,
    CREEL__PARAM_AT,
    CREEL__PARAM_EXTRA,
    CREEL__PARAM_FIELDS
};

typedef struct creel__column {
    int64_t id; /* in creel_fields */
    const char *field, *name;
    const creel_value *value; /* in the item that is being stored, or NULL */
    unsigned types;           /* bits by creel_type, and those of cell_marks.h */
    bool is_changed;          /* some item has set it since the last flush */
    bool has_had_value;       /* and to more than an empty value */
} creel__column;

typedef struct creel__item_table {
    int64_t id; /* in creel_types */
    const char *name;
    const creel_table *declared; /* or NULL */
    bool exists, has_extra, indexed;
    CREEL__ARRAY(creel__column *) columns, key;
    creel__table by_field;
    creel__table names;                   /* of all its columns, in lower case */
    sqlite3_stmt *insert, *find, *update; /* the last two only with a key */
    int64_t new_rows;                     /* since the last flush */
    bool is_changed;
    struct creel__item_table *next_changed;
} creel__item_table;

/* Whether the file has had items of that type. */
bool creel__item_table_is_known(creel__db *db, const char *type);
/* Reads the type's table, or chooses a name for it. */
creel__item_table *creel__item_table_load(creel__db *db, creel__arena *arena, const char *type,
                                          const creel_table *declared);
/* Makes the table, its indexes, its statements and, as far as there is room, a column for each of
 * the fields, which may be NULL. */
void creel__item_table_fit(creel__db *db, creel__arena *arena, creel__item_table *table,
                           const creel_value *fields);
void creel__item_table_free(void *table);

#endif

/* cell_marks.h: what it takes to give each cell back the type that it had in its item.
 *
 * SQLite holds a boolean as 0 or 1, and a list or a map as text. A column's types nearly always say
 * which a cell was. The few cells that they would get wrong have a mark in creel_cell_marks: text
 * in brackets, and booleans in a column that began with integers or the other way round. A mark
 * holds a digest of its cell, so it lapses if a user changes that. */
#ifndef CREEL_STORAGE_FILE_CELL_MARKS_H
#define CREEL_STORAGE_FILE_CELL_MARKS_H

#include "storage/file/db.h"

/* Further bits of creel_fields.types, above those of each creel_type. */
enum {
    CREEL__HAS_MARKS = 1 << 16,
    CREEL__BEGAN_WITH_BOOLEANS = 1 << 17
};

typedef struct creel__cell {
    int64_t field; /* in creel_fields */
    int64_t item;  /* its row's _id; 0 stands for any row */
    const creel_value *value;
} creel__cell;

/* Whether 0 and 1 are booleans, in the cells that have no mark. */
bool creel__holds_booleans(unsigned types);
/* Adds the value to a column's types, and says whether its cell needs a mark. */
bool creel__cell_note(unsigned *types, const creel_value *value);
void creel__cell_mark(creel__db *db, creel__cell cell, int64_t pass);
void creel__cell_unmark(creel__db *db, creel__cell cell);
bool creel__cell_is_marked(creel__db *db, creel__cell cell);
/* Forgets the marks of what a user has removed. `table` is NULL if that is the whole table. */
void creel__cell_marks_tidy(creel__db *db, int64_t type, const char *table);

#endif

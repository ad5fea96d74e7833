#include "storage/file/cell_marks.h"

#include <xxhash.h>

bool creel__holds_booleans(unsigned types)
{
    return types & CREEL__BEGAN_WITH_BOOLEANS ||
           (types & (1U << CREEL_BOOL | 1U << CREEL_INT)) == 1U << CREEL_BOOL;
}

static bool is_bracketed(creel__span text)
{
    return text.len >= 2 && ((text.data[0] == '[' && text.data[text.len - 1] == ']') ||
                             (text.data[0] == '{' && text.data[text.len - 1] == '}'));
}

bool creel__cell_note(unsigned *types, const creel_value *value)
{
    bool needs_mark = value->type == CREEL_TEXT && is_bracketed(value->bytes);

    if (value->type == CREEL_INT && creel__holds_booleans(*types)) {
        *types |= CREEL__BEGAN_WITH_BOOLEANS;
        needs_mark = value->integer == 0 || value->integer == 1;
    }
    *types |= 1U << value->type;
    needs_mark |= value->type == CREEL_BOOL && !creel__holds_booleans(*types);
    if (needs_mark)
        *types |= CREEL__HAS_MARKS;
    return needs_mark;
}

/* It is part of the crawl file's format. */
static creel_value digest_of(const creel_value *value)
{
    return sql_int(value->type == CREEL_TEXT
                       ? (int64_t)XXH3_64bits(value->bytes.data, value->bytes.len)
                       : value->integer != 0);
}

void creel__cell_mark(creel__db *db, creel__cell cell, int64_t pass)
{
    CREEL__RUN(db, "REPLACE INTO creel_cell_marks VALUES (?, ?, ?, ?)", sql_int(cell.field),
               sql_int(cell.item), digest_of(cell.value), sql_int(pass));
}

void creel__cell_unmark(creel__db *db, creel__cell cell)
{
    CREEL__RUN(db, "DELETE FROM creel_cell_marks WHERE field = ? AND item = ?", sql_int(cell.field),
               sql_int(cell.item));
}

bool creel__cell_is_marked(creel__db *db, creel__cell cell)
{
    if (!cell.item)
        return creel__db_int(
            db,
            CREEL__SQL(db, "SELECT 1 FROM creel_cell_marks WHERE field = ? AND digest = ? LIMIT 1",
                       sql_int(cell.field), digest_of(cell.value)));
    return creel__db_int(
        db,
        CREEL__SQL(db, "SELECT 1 FROM creel_cell_marks WHERE field = ? AND item = ? AND digest = ?",
                   sql_int(cell.field), sql_int(cell.item), digest_of(cell.value)));
}

void creel__cell_marks_tidy(creel__db *db, int64_t type, const char *table)
{
    /* The ids of the last fields and rows are given out again. */
    creel__db_exec(db,
                   "DELETE FROM creel_cell_marks WHERE field NOT IN (SELECT id FROM creel_fields)");
    if (table)
        creel__db_exec(db,
                       "DELETE FROM creel_cell_marks"
                       " WHERE field IN (SELECT id FROM creel_fields WHERE type = %lld)"
                       " AND item > (SELECT coalesce(max(_id), 0) FROM \"%w\")",
                       (long long)type, table);
}

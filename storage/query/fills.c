#include "storage/query/fills.h"

#include "storage/query/connection.h"

#include <stdlib.h>

static void list_fields(creel__db *db, creel__arena *arena, creel__table_fill *table, int64_t type)
{
    sqlite3_stmt *row = CREEL__SQL(db,
                                   "SELECT field, column_name FROM creel_fields WHERE type = ? AND"
                                   " column_name IN (SELECT name FROM pragma_table_info(?))"
                                   " ORDER BY id",
                                   sql_int(type), sql_text(table->table));

    while (creel__db_row(db, row))
        *CREEL__APPEND(arena, table->fields) =
            (creel__fill){creel__arena_strdup(arena, creel__column_text(row, 0)),
                          creel__arena_strdup(arena, creel__column_text(row, 1)), 0};
}

/* From the end, and only as far as the pass's known number of rows, so that a long history is not
 * read. */
static void count_filled(creel__db *db, creel__table_fill *table, int64_t pass)
{
    sqlite3_str *text = sqlite3_str_new(NULL);

    sqlite3_str_appendall(text, "SELECT 0");
    for (size_t i = 0; i < table->fields.count; i++) {
        const char *column = table->fields.list[i].column;

        sqlite3_str_appendf(text, ", " CREEL__IS_FILLED, column, column, column, column);
    }
    sqlite3_str_appendf(text, " FROM \"%w\" WHERE +_pass = %lld ORDER BY _id DESC LIMIT %lld",
                        table->table, (long long)pass, (long long)table->rows);

    char *sql = sqlite3_str_finish(text);
    if (!sql)
        abort();

    sqlite3_stmt *row = creel__db_prepare(db, sql);
    for (table->rows = 0; creel__db_row(db, row); table->rows++)
        for (size_t i = 0; i < table->fields.count; i++)
            table->fields.list[i].filled += sqlite3_column_int(row, (int)i + 1);
    sqlite3_finalize(row);
    sqlite3_free(sql);
}

const creel__table_fill *creel__fills_read(creel__db *db, creel__arena *arena, int64_t pass)
{
    CREEL__ARRAY(creel__table_fill) tables = {0};
    sqlite3_stmt *row = CREEL__SQL(db,
                                   "SELECT t.type, table_name, row_count, id FROM creel_types t"
                                   " LEFT JOIN creel_type_rows r ON r.type = id AND pass = ?"
                                   " WHERE table_name IN (SELECT name FROM sqlite_schema)"
                                   " ORDER BY table_name",
                                   sql_int(pass));

    while (creel__db_row(db, row)) {
        creel__table_fill table = {.type = creel__arena_strdup(arena, creel__column_text(row, 0)),
                                   .table = creel__arena_strdup(arena, creel__column_text(row, 1)),
                                   .rows = sqlite3_column_int64(row, 2)};

        list_fields(db, arena, &table, sqlite3_column_int64(row, 3));
        count_filled(db, &table, pass);
        *CREEL__APPEND(arena, tables) = table;
    }
    *CREEL__APPEND(arena, tables) = (creel__table_fill){0};
    return tables.list;
}

bool creel__reader_fills(creel__reader *reader, creel__arena *arena, const creel__table_fill **now,
                         const creel__table_fill **before)
{
    creel__db *db = creel__reader_begin(reader);
    int64_t pass = creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT max(pass) FROM creel_tallies"));
    int64_t earlier = creel__db_int(
        db, CREEL__SQL(db, "SELECT max(pass) FROM creel_tallies WHERE pass < ?", sql_int(pass)));

    *now = creel__fills_read(db, arena, pass);
    *before = earlier ? creel__fills_read(db, arena, earlier) : NULL;
    return creel__reader_end(reader);
}

/* items.c: items as rows. An item whose key is already in the pass updates that row: the fields
 * that it sets replace the row's, and the others stay. */
#include "storage/file/items.h"

#include "storage/file/cell_marks.h"
#include "storage/file/item_table.h"

#include <time.h>

static creel__item_table *table_for(creel__items *items, const char *type)
{
    size_t len = strlen(type);
    creel__table_entry *entry = creel__table_put(&items->tables, type, len);

    if (!entry->value)
        entry->value = creel__item_table_load(items->db, &items->arena, type,
                                              creel__table_get(&items->declared, type, len));
    return entry->value;
}

static const char *const *copy_names(creel__arena *arena, const char *const *names)
{
    CREEL__ARRAY(const char *) copy = {0};

    CREEL_EACH(name, names)
        *CREEL__APPEND(arena, copy) = creel__arena_strdup(arena, name);
    *CREEL__APPEND(arena, copy) = NULL;
    return copy.list;
}

void creel__items_declare(creel__items *items, creel_tables tables)
{
    for (size_t i = 0; i < tables.count; i++) {
        creel_table *table = creel__arena_zalloc(&items->arena, sizeof *table);

        memcpy(table, (const char *)tables.rows + i * tables.row_size,
               tables.row_size < sizeof *table ? tables.row_size : sizeof *table);
        if (!table->name)
            continue;

        creel__table_entry *entry =
            creel__table_put(&items->declared, table->name, strlen(table->name));
        *table = (creel_table){entry->key, copy_names(&items->arena, table->key),
                               copy_names(&items->arena, table->indexes)};
        entry->value = table;
        /* A new table waits for its first item, which gives the order of its columns. */
        if (creel__item_table_is_known(items->db, table->name))
            creel__item_table_fit(items->db, &items->arena, table_for(items, table->name), NULL);
    }
}

void creel__items_create_declared(creel__items *items)
{
    for (creel__table_entry *entry = NULL; (entry = creel__table_next(&items->declared, entry));) {
        creel__item_table *table = table_for(items, entry->key);

        if (!table->exists)
            creel__item_table_fit(items->db, &items->arena, table, NULL);
    }
}

static bool is_empty(const creel_value *value)
{
    if (value->type == CREEL_TEXT || value->type == CREEL_BLOB)
        return !value->bytes.len;
    if (value->type == CREEL_LIST || value->type == CREEL_MAP)
        return !value->count;
    return value->type == CREEL_NULL;
}

static creel__column *column_of(const creel__item_table *table, const char *field, size_t guess)
{
    /* Items of one type nearly always set the same fields in the same order. */
    if (guess < table->columns.count && strcmp(table->columns.list[guess]->field, field) == 0)
        return table->columns.list[guess];
    return creel__table_get(&table->by_field, field, strlen(field));
}

/* Puts each value in its column, and says whether all had one. */
static bool place_values(creel__item_table *table, const creel_value *fields)
{
    bool all = true;

    for (size_t i = 0; i < table->columns.count; i++)
        table->columns.list[i]->value = NULL;
    for (size_t i = 0; i < fields->count; i++) {
        const creel_value *value = fields->members[i];
        creel__column *column = column_of(table, value->key, i);

        all &= column != NULL;
        if (column) {
            column->value = value;
            column->has_had_value |= !is_empty(value);
        }
    }
    return all;
}

/* The fields that have no column, laid over those that `old_row` has; NULL if there are none. */
static const creel_value *extra_fields(creel__arena *arena, const creel__item_table *table,
                                       const creel_value *fields, sqlite3_stmt *old_row)
{
    const char *error;
    creel_value *extra =
        old_row ? creel__json_parse(arena, creel__column_bytes(old_row, CREEL__PARAM_EXTRA - 1),
                                    NULL, &error)
                : NULL;

    if (!extra || extra->type != CREEL_MAP)
        extra = creel__container_new(arena, CREEL_MAP);
    for (size_t i = 0; i < fields->count; i++)
        if (!column_of(table, fields->members[i]->key, i))
            creel_value_set_value(extra, fields->members[i]->key, fields->members[i]);
    return extra->count ? extra : NULL;
}

static creel_value time_text(creel__items *items, int64_t at_ms)
{
    const size_t len = sizeof items->time - 1;
    time_t second = at_ms / 1000;
    struct tm parts;

    if (second != items->second || !items->time[0]) {
        strftime(items->time, sizeof items->time, "%Y-%m-%dT%H:%M:%S.000Z",
                 gmtime_r(&second, &parts));
        items->second = second;
    }
    for (size_t digit = len - 2; digit > len - 5; digit--, at_ms /= 10)
        items->time[digit] = (char)('0' + at_ms % 10);
    return (creel_value){.type = CREEL_TEXT, .bytes = {items->time, len}};
}

/* The row of this pass with the placed item's key, or NULL. A NULL in the key matches nothing. */
static sqlite3_stmt *find_row(creel__items *items, const creel__item_table *table)
{
    creel_value pass = sql_int(items->pass);

    if (!table->key.count)
        return NULL;
    creel__db_bind_value(items->db, table->find, 1, &pass);
    for (size_t i = 0; i < table->key.count; i++)
        creel__db_bind_value(items->db, table->find, (int)i + 2, table->key.list[i]->value);
    return creel__db_row(items->db, table->find) ? table->find : NULL;
}

static void bind_fields(creel__db *db, const creel__item_table *table, const creel_value *fields,
                        sqlite3_stmt *statement, sqlite3_stmt *old_row)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        const creel_value *value = table->columns.list[i]->value;
        int index = CREEL__PARAM_FIELDS + (int)i;

        if (value || !old_row)
            creel__db_bind_value(db, statement, index, value);
        else if (sqlite3_bind_value(statement, index, sqlite3_column_value(old_row, index - 1)))
            creel__db_fail_sqlite(db);
    }
    if (table->has_extra) {
        creel__arena arena = {0};

        creel__db_bind_value(db, statement, CREEL__PARAM_EXTRA,
                             extra_fields(&arena, table, fields, old_row));
        creel__arena_clear(&arena);
    }
}

static void note_types(creel__items *items, creel__item_table *table, int64_t id, bool is_update)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        creel__column *column = table->columns.list[i];
        creel__cell cell = {column->id, id, column->value};

        if (!column->value)
            continue;
        if (creel__cell_note(&column->types, column->value))
            creel__cell_mark(items->db, cell, items->pass);
        else if (is_update && column->types & CREEL__HAS_MARKS)
            creel__cell_unmark(items->db, cell);
        column->is_changed = true;
    }
}

int64_t creel__items_add(creel__items *items, const char *type, const creel_value *fields,
                         int64_t request, int64_t at_ms)
{
    creel__item_table *table = table_for(items, type);
    creel__db *db = items->db;

    if ((!place_values(table, fields) && table->columns.count < CREEL__MAX_COLUMNS) ||
        !table->insert) {
        creel__item_table_fit(db, &items->arena, table, fields);
        place_values(table, fields);
    }
    if (db->error)
        return 0;

    sqlite3_stmt *old_row = find_row(items, table);
    sqlite3_stmt *statement = old_row ? table->update : table->insert;
    int64_t id = old_row ? sqlite3_column_int64(old_row, 0) : 0;
    const creel_value own[] = {sql_id(id), sql_id(request), sql_int(items->pass),
                               time_text(items, at_ms)};

    for (size_t i = 0; i < CREEL__COUNT(own); i++)
        creel__db_bind_value(db, statement, CREEL__PARAM_ID + (int)i, &own[i]);
    bind_fields(db, table, fields, statement, old_row);
    sqlite3_reset(old_row);
    creel__db_run(db, statement);

    if (old_row)
        CREEL__RUN(
            db,
            "REPLACE INTO creel_updates VALUES (?1,"
            " coalesce((SELECT max(number) FROM creel_updates WHERE pass = ?1), 0) + 1, ?, ?)",
            sql_int(items->pass), sql_int(table->id), sql_int(id));
    else
        id = sqlite3_last_insert_rowid(db->handle);
    note_types(items, table, id, old_row != NULL);
    table->new_rows += !old_row;
    if (!table->is_changed) {
        table->is_changed = true;
        table->next_changed = items->changed;
        items->changed = table;
    }
    return id;
}

static void flush_table(creel__items *items, creel__item_table *table)
{
    creel_value pass = sql_int(items->pass);

    CREEL__RUN(items->db,
               "INSERT INTO creel_type_rows VALUES (?, ?, ?)"
               " ON CONFLICT (pass, type) DO UPDATE SET row_count = row_count + excluded.row_count",
               pass, sql_int(table->id), sql_int(table->new_rows));
    for (size_t i = 0; i < table->columns.count; i++) {
        creel__column *column = table->columns.list[i];

        if (column->is_changed)
            CREEL__RUN(items->db,
                       "UPDATE creel_fields SET types = types | ?, seen_pass = max(seen_pass, ?),"
                       " filled_pass = max(filled_pass, ?) WHERE id = ?",
                       sql_int(column->types), pass, column->has_had_value ? pass : sql_int(0),
                       sql_int(column->id));
        column->is_changed = false;
        column->has_had_value = false;
    }
    table->new_rows = 0;
    table->is_changed = false;
}

void creel__items_flush(creel__items *items)
{
    for (; items->changed; items->changed = items->changed->next_changed)
        flush_table(items, items->changed);
}

void creel__items_forget_tables(creel__items *items)
{
    creel__table_clear(&items->tables, creel__item_table_free);
}

void creel__items_free(creel__items *items)
{
    creel__items_forget_tables(items);
    creel__table_clear(&items->declared, NULL);
    creel__arena_clear(&items->arena);
}

/* item_table.c: tables and columns for any type and field.
 *
 * A name is used as it is, quoted, unless SQLite or Creel has taken it; SQLite ignores case, so the
 * second of "Price" and "price" becomes "price_2". Columns have no type, or "007" would become 7.
 */
#include "storage/file/item_table.h"

#include "storage/file/cell_marks.h"

#include <stdlib.h>

static const char *const own_columns[] = {"_id", "_request", "_pass", "_at", "_extra"};

/* False if it was taken already. */
static bool take_name(creel__item_table *table, const char *name)
{
    size_t before = table->names.count;
    char *lower = creel__asprintf("%s", name);

    for (char *at = lower; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    creel__table_put(&table->names, lower, strlen(lower));
    free(lower);
    return table->names.count > before;
}

static const char *choose_table_name(creel__db *db, creel__arena *arena, const char *type)
{
    bool reserved = !*type || sqlite3_strlike("sqlite\\_%", type, '\\') == 0 ||
                    sqlite3_strlike("creel\\_%", type, '\\') == 0;
    const char *stem = creel__arena_printf(arena, "%s%s", reserved ? "item_" : "", type);
    const char *name = stem;

    /* "sqlite" and "creel" are free, but not with an underscore after them. */
    if (sqlite3_stricmp(stem, "sqlite") == 0 || sqlite3_stricmp(stem, "creel") == 0)
        stem = creel__arena_printf(arena, "item_%s", stem);
    for (unsigned n = 2; creel__db_int(
             db, CREEL__SQL(db,
                            "SELECT 1 FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE UNION ALL"
                            " SELECT 1 FROM creel_types WHERE table_name = ?1 COLLATE NOCASE",
                            sql_text(name)));
         n++)
        name = creel__arena_printf(arena, "%s_%u", stem, n);
    return name;
}

static creel__column *list_column(creel__arena *arena, creel__item_table *table, int64_t id,
                                  const char *field, const char *name)
{
    creel__column *column = creel__arena_alloc(arena, sizeof *column);

    *column = (creel__column){.id = id,
                              .field = creel__arena_strdup(arena, field),
                              .name = creel__arena_strdup(arena, name)};
    *CREEL__APPEND(arena, table->columns) = column;
    creel__table_put(&table->by_field, field, strlen(field))->value = column;
    return column;
}

/* Between runs the user may have dropped the table or a column, or added columns. */
static void load_columns(creel__db *db, creel__arena *arena, creel__item_table *table)
{
    sqlite3_stmt *row =
        CREEL__SQL(db, "SELECT name FROM pragma_table_xinfo(?)", sql_text(table->name));

    while (creel__db_row(db, row)) {
        table->exists = true;
        table->has_extra |= strcmp(creel__column_text(row, 0), "_extra") == 0;
        take_name(table, creel__column_text(row, 0));
    }
    CREEL__RUN(db,
               "DELETE FROM creel_fields WHERE type = ? AND column_name NOT IN"
               " (SELECT name FROM pragma_table_info(?))",
               sql_int(table->id), sql_text(table->name));
    if (!table->exists)
        CREEL__RUN(db, "DELETE FROM creel_type_rows WHERE type = ?", sql_int(table->id));
    creel__cell_marks_tidy(db, table->id, table->exists ? table->name : NULL);
    row = CREEL__SQL(
        db, "SELECT id, field, column_name, types FROM creel_fields WHERE type = ? ORDER BY id",
        sql_int(table->id));
    while (creel__db_row(db, row))
        list_column(arena, table, sqlite3_column_int64(row, 0), creel__column_text(row, 1),
                    creel__column_text(row, 2))
            ->types = (unsigned)sqlite3_column_int(row, 3);
}

static sqlite3_stmt *type_row(creel__db *db, const char *type)
{
    return CREEL__SQL(db, "SELECT id, table_name FROM creel_types WHERE type = ?", sql_text(type));
}

bool creel__item_table_is_known(creel__db *db, const char *type)
{
    return creel__db_int(db, type_row(db, type)) != 0;
}

creel__item_table *creel__item_table_load(creel__db *db, creel__arena *arena, const char *type,
                                          const creel_table *declared)
{
    creel__item_table *table = creel__arena_zalloc(arena, sizeof *table);
    sqlite3_stmt *row = type_row(db, type);

    table->declared = declared;
    for (size_t i = 0; i < CREEL__COUNT(own_columns); i++)
        take_name(table, own_columns[i]);
    if (creel__db_row(db, row)) {
        table->id = sqlite3_column_int64(row, 0);
        table->name = creel__arena_strdup(arena, creel__column_text(row, 1));
        sqlite3_reset(row);
        load_columns(db, arena, table);
    } else {
        table->name = choose_table_name(db, arena, type);
        CREEL__RUN(db, "INSERT INTO creel_types VALUES (NULL, ?, ?)", sql_text(type),
                   sql_text(table->name));
        table->id = sqlite3_last_insert_rowid(db->handle);
    }
    return table;
}

/* NULL if the field has no column and there is no room for one. */
static creel__column *column_for(creel__db *db, creel__arena *arena, creel__item_table *table,
                                 const char *field)
{
    creel__column *column = creel__table_get(&table->by_field, field, strlen(field));
    const char *name = field;

    if (column || table->columns.count >= CREEL__MAX_COLUMNS)
        return column;
    for (unsigned n = 2; !take_name(table, name); n++)
        name = creel__arena_printf(arena, "%s_%u", field, n);
    CREEL__RUN(db, "INSERT INTO creel_fields(type, field, column_name) VALUES (?, ?, ?)",
               sql_int(table->id), sql_text(field), sql_text(name));
    return list_column(arena, table, sqlite3_last_insert_rowid(db->handle), field, name);
}

static void add_name(creel__buffer *sql, const char *before, const char *name)
{
    creel__buffer_printf(sql, "%s\"", before);
    for (; *name; name++) {
        if (*name == '"')
            creel__buffer_add_char(sql, '"');
        creel__buffer_add_char(sql, *name);
    }
    creel__buffer_add_char(sql, '"');
}

static void add_column_names(creel__buffer *sql, const creel__item_table *table)
{
    for (size_t i = 0; i < table->columns.count; i++)
        add_name(sql, ", ", table->columns.list[i]->name);
}

static bool is_name_of_rowid(const char *name)
{
    return sqlite3_stricmp(name, "rowid") == 0 || sqlite3_stricmp(name, "oid") == 0 ||
           sqlite3_stricmp(name, "_rowid_") == 0;
}

/* ADD COLUMN only appends to the table's definition, but it reads the whole schema again for each
 * column, and newer versions refuse the names of the rowid. So one column is added in that way,
 * which also tells other connections of the change, and its name is replaced by all the names. */
static void add_columns_at_once(creel__db *db, const creel__item_table *table, size_t first_new)
{
    creel__buffer names = {0};
    uint64_t random;

    sqlite3_randomness(sizeof random, &random);

    char *stand_in = creel__asprintf("creel_%016llx", (unsigned long long)random);

    for (size_t i = first_new; i < table->columns.count; i++)
        add_name(&names, names.len ? ", " : "", table->columns.list[i]->name);
    creel__db_exec(db,
                   "ALTER TABLE \"%w\" ADD COLUMN %s; PRAGMA writable_schema = ON;"
                   "UPDATE sqlite_schema SET sql = replace(sql, %Q, %Q)"
                   " WHERE type = 'table' AND name = %Q COLLATE NOCASE",
                   table->name, stand_in, stand_in, creel__buffer_text(&names), table->name);
    sqlite3_exec(db->handle, "PRAGMA writable_schema = RESET", NULL, NULL, NULL);
    creel__buffer_free(&names);
    free(stand_in);
}

static void create_columns(creel__db *db, creel__item_table *table, size_t first_new)
{
    size_t count = table->columns.count - first_new;
    bool names_rowid = false;

    for (size_t i = first_new; i < table->columns.count; i++)
        names_rowid |= is_name_of_rowid(table->columns.list[i]->name);
    if (!table->exists) {
        creel__buffer names = {0};

        if (!names_rowid)
            add_column_names(&names, table);
        table->exists = creel__db_exec(db,
                                       "CREATE TABLE \"%w\"(_id INTEGER PRIMARY KEY,"
                                       " _request INTEGER, _pass INTEGER, _at TEXT%s)",
                                       table->name, creel__buffer_text(&names));
        creel__buffer_free(&names);
        count = 0;
    }
    /* SQLite must refuse what it could not read back, as when a user has added many columns. */
    if ((names_rowid || count > 1) &&
        table->names.count <= (size_t)sqlite3_limit(db->handle, SQLITE_LIMIT_COLUMN, -1))
        add_columns_at_once(db, table, first_new);
    else
        for (size_t i = table->columns.count - count; i < table->columns.count; i++)
            creel__db_exec(db, "ALTER TABLE \"%w\" ADD COLUMN \"%w\"", table->name,
                           table->columns.list[i]->name);
    if (table->columns.count >= CREEL__MAX_COLUMNS && !table->has_extra)
        table->has_extra = creel__db_exec(db, "ALTER TABLE \"%w\" ADD COLUMN _extra", table->name);
}

/* Not unique, so that a key can be declared for a table that already breaks it. With the pass last,
 * the key's index also joins one pass to another. */
static void create_index(creel__db *db, const creel__item_table *table,
                         creel__column *const *columns, size_t count, const char *last)
{
    creel__buffer sql = {0};

    creel__buffer_printf(&sql, "CREATE INDEX IF NOT EXISTS creel_%s", *last ? "key" : "index");
    for (size_t i = 0; i < count; i++)
        creel__buffer_printf(&sql, "_%lld", (long long)columns[i]->id);
    add_name(&sql, " ON ", table->name);
    for (size_t i = 0; i < count; i++)
        add_name(&sql, i ? ", " : "(", columns[i]->name);
    creel__db_exec(db, "%s%s)", creel__buffer_text(&sql), last);
    creel__buffer_free(&sql);
}

static void create_indexes(creel__db *db, creel__arena *arena, creel__item_table *table)
{
    CREEL_EACH(field, table->declared->key)
        *CREEL__APPEND(arena, table->key) = column_for(db, arena, table, field);
    if (table->key.count)
        create_index(db, table, table->key.list, table->key.count, ", _pass");
    CREEL_EACH(field, table->declared->indexes) {
        creel__column *column = column_for(db, arena, table, field);

        create_index(db, table, &column, 1, "");
    }
    table->indexed = true;
}

static void replace_statement(creel__db *db, sqlite3_stmt **statement, creel__buffer *sql)
{
    sqlite3_finalize(*statement);
    *statement = creel__db_prepare(db, creel__buffer_text(sql));
    creel__buffer_free(sql);
}

/* SQLite searches a list for each numbered parameter, so only the first field's has a number. */
static void add_parameter(creel__buffer *sql, const char *before, size_t column)
{
    creel__buffer_printf(sql, "%s?", before);
    if (!column)
        creel__buffer_printf(sql, "%d", CREEL__PARAM_FIELDS);
}

static void prepare_insert(creel__db *db, creel__item_table *table)
{
    creel__buffer sql = {0};

    add_name(&sql, "INSERT INTO ", table->name);
    creel__buffer_printf(&sql, "(_request, _pass, _at%s", table->has_extra ? ", _extra" : "");
    add_column_names(&sql, table);
    creel__buffer_printf(&sql, ") VALUES (?%d, ?, ?%s", CREEL__PARAM_REQUEST,
                         table->has_extra ? ", ?" : "");
    for (size_t i = 0; i < table->columns.count; i++)
        add_parameter(&sql, ", ", i);
    creel__buffer_add_char(&sql, ')');
    replace_statement(db, &table->insert, &sql);
}

static void prepare_key_statements(creel__db *db, creel__item_table *table)
{
    creel__buffer sql = {0};

    creel__buffer_printf(&sql, "SELECT _id, _request, _pass, _at, %s",
                         table->has_extra ? "_extra" : "NULL");
    add_column_names(&sql, table);
    add_name(&sql, " FROM ", table->name);
    creel__buffer_add_text(&sql, " WHERE _pass = ?");
    for (size_t i = 0; i < table->key.count; i++) {
        add_name(&sql, " AND ", table->key.list[i]->name);
        creel__buffer_add_text(&sql, " = ?");
    }
    replace_statement(db, &table->find, &sql);

    add_name(&sql, "UPDATE ", table->name);
    creel__buffer_printf(&sql, " SET _request = ?%d, _pass = ?, _at = ?%s", CREEL__PARAM_REQUEST,
                         table->has_extra ? ", _extra = ?" : "");
    for (size_t i = 0; i < table->columns.count; i++) {
        add_name(&sql, ", ", table->columns.list[i]->name);
        add_parameter(&sql, " = ", i);
    }
    creel__buffer_printf(&sql, " WHERE _id = ?%d", CREEL__PARAM_ID);
    replace_statement(db, &table->update, &sql);
}

static void add_declared_columns(creel__db *db, creel__arena *arena, creel__item_table *table,
                                 const char *const *fields)
{
    CREEL_EACH(field, fields)
        if (!column_for(db, arena, table, field))
            creel__db_fail(db, "has no room in table \"%s\" for the declared field \"%s\"",
                           table->name, field);
}

void creel__item_table_fit(creel__db *db, creel__arena *arena, creel__item_table *table,
                           const creel_value *fields)
{
    const creel_table *declared = table->indexed ? NULL : table->declared;
    size_t first_new = table->columns.count;

    /* Columns come in the item's order, unless its fields might leave the declared ones no room. */
    if (creel_value_count(fields) < CREEL__MAX_COLUMNS / 2)
        CREEL_EACH(value, creel_value_members(fields))
            column_for(db, arena, table, value->key);
    if (declared) {
        add_declared_columns(db, arena, table, declared->key);
        add_declared_columns(db, arena, table, declared->indexes);
    }
    CREEL_EACH(value, creel_value_members(fields))
        column_for(db, arena, table, value->key);
    create_columns(db, table, first_new);
    if (declared && !db->error)
        create_indexes(db, arena, table);
    prepare_insert(db, table);
    if (table->key.count)
        prepare_key_statements(db, table);
}

void creel__item_table_free(void *table)
{
    creel__item_table *self = table;

    sqlite3_finalize(self->insert);
    sqlite3_finalize(self->find);
    sqlite3_finalize(self->update);
    creel__table_clear(&self->by_field, NULL);
    creel__table_clear(&self->names, NULL);
}

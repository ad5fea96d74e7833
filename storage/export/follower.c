/* follower.c: within a pass, a table's new rows come in the order of their _id, and its updated
 * rows in the order of creel_updates. So a position is a pass, and those two numbers for each
 * table:
 *
 *     STAMP-PASS-TYPE.ROW.UPDATE-TYPE.ROW.UPDATE...
 *
 * The stamp is when the pass began, which tells it from a pass of another crawl. */
#include "storage/export/follower.h"

#include "storage/export/stream.h"
#include "storage/query/connection.h"

#include <stdlib.h>

typedef struct cursor {
    long long type, row, update;
    long long searched; /* the pass has no more rows up to this _id */
} cursor;

typedef struct position {
    long long stamp, pass; /* the pass is 0 before the first read */
    CREEL__ARRAY(cursor) cursors;
} position;

struct creel__follower {
    creel__follow_options options;
    creel__arena arena;
    creel__reader *reader;
    position at;
    bool has_begun;
};

static bool read_number(const char **text, char before, long long *number)
{
    const char *digits = *text + (before != '\0');

    if (before && **text != before)
        return false;

    size_t len = strspn(digits, "0123456789");

    *number = strtoll(digits, NULL, 10);
    *text = digits + len;
    return len > 0 && len < 19;
}

static cursor *cursor_for(creel__arena *arena, position *at, long long type)
{
    for (size_t i = 0; i < at->cursors.count; i++)
        if (at->cursors.list[i].type == type)
            return &at->cursors.list[i];
    *CREEL__APPEND(arena, at->cursors) = (cursor){.type = type};
    return &at->cursors.list[at->cursors.count - 1];
}

/* Returns where the position ends, or NULL if it is malformed. */
static const char *read_position(creel__arena *arena, const char *text, position *at)
{
    if (!read_number(&text, '\0', &at->stamp) || !read_number(&text, '-', &at->pass) || !at->pass)
        return NULL;
    for (long long type; *text == '-';) {
        if (!read_number(&text, '-', &type))
            return NULL;

        cursor *table = cursor_for(arena, at, type);

        if (!read_number(&text, '.', &table->row) || !read_number(&text, '.', &table->update))
            return NULL;
    }
    return at->cursors.count ? text : NULL;
}

bool creel__is_position(const char *text)
{
    creel__arena arena = {0};
    const char *end = read_position(&arena, text, &(position){0});

    creel__arena_clear(&arena);
    return end && !*end;
}

creel__span creel__last_position(creel__span lines)
{
    static const char key[] = ",\"_position\":\"";
    const char *end = lines.data + lines.len, *before = memrchr(lines.data, '\n', lines.len - 1);
    const char *line = before ? before + 1 : lines.data;
    const char *start =
        (const char *)memmem(line, (size_t)(end - line), key, strlen(key)) + strlen(key);

    return (creel__span){start, strcspn(start, "\"")};
}

static long long stamp_of(creel__db *db, long long pass)
{
    return creel__db_int(
        db,
        CREEL__SQL(db, "SELECT min(started_ms) FROM creel_run_log WHERE pass = ?", sql_int(pass)));
}

static void enter_pass(creel__follower *self, long long pass)
{
    self->at.pass = pass;
    self->at.stamp = stamp_of(&self->reader->db, pass);
    self->at.cursors.count = 0;
}

static long long next_pass(creel__db *db, long long pass)
{
    return creel__db_int(
        db, CREEL__SQL(db, "SELECT min(pass) FROM creel_tallies WHERE pass > ?", sql_int(pass)));
}

static void find_place(creel__follower *self)
{
    creel__db *db = &self->reader->db;
    position *at = &self->at;
    long long latest =
        creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT max(pass) FROM creel_tallies"));
    long long oldest = next_pass(db, 0);
    bool is_ours = at->pass <= latest && stamp_of(db, at->pass) == at->stamp;

    if (!at->pass ||
        (self->options.latest_only && !self->has_begun && (!is_ours || at->pass != latest))) {
        enter_pass(self, latest);
    } else if (at->pass < oldest && at->stamp <= stamp_of(db, oldest)) {
        creel_log(CREEL_WARNING, "pass %lld has been pruned, so this goes on from pass %lld",
                  at->pass, oldest);
        enter_pass(self, oldest);
    } else if (!is_ours) {
        creel__db_fail(db, "holds another crawl than the one that the position came from");
    }
    self->has_begun = true;
}

/* The position up to this table's two numbers, which a query adds for each row. */
static const char *position_stem(creel__arena *arena, const position *at, const cursor *table)
{
    creel__buffer text = {0};

    creel__buffer_printf(&text, "%lld-%lld", at->stamp, at->pass);
    for (const cursor *other = at->cursors.list; other < at->cursors.list + at->cursors.count;
         other++)
        if (other != table && other->row)
            creel__buffer_printf(&text, "-%lld.%lld.%lld", other->type, other->row, other->update);
    creel__buffer_printf(&text, "-%lld.", table->type);
    return creel__buffer_move(&text, arena);
}

/* Takes `sql`, from sqlite3_mprintf. Returns whether it gave a row. */
static bool add_lines(creel__follower *self, creel__buffer *lines, char *sql)
{
    size_t before = lines->len;

    if (!sql)
        abort();
    if (!self->reader->db.error)
        creel__export_lines(lines, creel__reader_query(self->reader, sql, NULL),
                            self->options.for_terminal);
    sqlite3_free(sql);
    if (lines->len > before)
        read_position(&self->arena,
                      creel__last_position((creel__span){lines->data, lines->len}).data, &self->at);
    return lines->len > before;
}

static long long last_id(creel__db *db, const char *table)
{
    char *sql = sqlite3_mprintf("SELECT max(_id) FROM \"%w\"", table);
    sqlite3_stmt *query = sql ? creel__db_prepare(db, sql) : NULL;
    long long id = creel__db_int(db, query);

    sqlite3_finalize(query);
    sqlite3_free(sql);
    return id;
}

/* Updates go first. A row that is yet to be given will be read with all of its updates so far, so
 * only then may the position pass them by. */
static void read_table(creel__follower *self, creel__buffer *lines, long long type,
                       const char *name)
{
    creel__db *db = &self->reader->db;
    creel__arena scratch = {0};
    cursor *table = cursor_for(&self->arena, &self->at, type);
    const char *stem = position_stem(&scratch, &self->at, table);
    long long pass = self->at.pass;
    long long last_update = creel__db_int(
        db, CREEL__SQL(db, "SELECT max(number) FROM creel_updates WHERE pass = ?", sql_int(pass)));

    if (last_update <= table->update ||
        !add_lines(self, lines,
                   sqlite3_mprintf("SELECT %Q AS _table, '%s%lld.' || u.number AS _position, t.*"
                                   " FROM creel_updates u CROSS JOIN \"%w\" t ON t._id = u.item"
                                   " WHERE u.pass = %lld AND u.number > %lld AND +u.type = %lld"
                                   " AND +u.item <= %lld ORDER BY u.number",
                                   name, stem, table->row, name, pass, table->update, type,
                                   table->row))) {
        table->update = last_update;
        if (!add_lines(self, lines,
                       sqlite3_mprintf("SELECT %Q AS _table, %Q || _id || '.%lld' AS _position, *"
                                       " FROM \"%w\" WHERE _id > max(%lld, %lld) AND +_pass = %lld"
                                       " ORDER BY _id",
                                       name, stem, last_update, name, table->row, table->searched,
                                       pass)))
            table->searched = last_id(db, name);
    }
    creel__arena_clear(&scratch);
}

/* A little of each table, so that a busy one starves no other. */
static void read_tables(creel__follower *self, creel__buffer *lines)
{
    creel__db *db = &self->reader->db;
    const char *only = self->options.table;
    sqlite3_stmt *row = CREEL__SQL(db,
                                   "SELECT id, table_name, count(*) OVER () FROM creel_types"
                                   " WHERE table_name IN (SELECT name FROM sqlite_schema)"
                                   " AND table_name = coalesce(?, table_name) COLLATE NOCASE"
                                   " ORDER BY id",
                                   sql_text(only));

    while (creel__db_row(db, row)) {
        const char *name = creel__column_text(row, 1);

        if (only || strcmp(name, "page") != 0 ||
            !creel__pages_are_auxiliary(self->reader, (size_t)sqlite3_column_int64(row, 2)))
            read_table(self, lines, sqlite3_column_int64(row, 0), name);
    }
}

const char *creel__follower_read(creel__follower *self, creel__buffer *lines)
{
    char *refusal = NULL;

    if (!self->reader && !(self->reader = creel__reader_open(self->options.db_path, &refusal))) {
        const char *error = creel__arena_strdup(&self->arena, refusal);

        free(refusal);
        return error;
    }

    creel__db *db = creel__reader_begin(self->reader);
    size_t before = lines->len;

    find_place(self);
    read_tables(self, lines);
    for (long long pass; lines->len == before && (pass = next_pass(db, self->at.pass));) {
        enter_pass(self, pass);
        read_tables(self, lines);
    }
    return creel__reader_end(self->reader) ? NULL : creel__arena_strdup(&self->arena, db->error);
}

void creel__follower_rest(creel__follower *self)
{
    creel__reader_close(self->reader);
    self->reader = NULL;
}

creel__follower *creel__follower_new(creel__follow_options options)
{
    creel__follower *self = creel__calloc(sizeof *self);

    self->options = options;
    if (options.after && creel__is_position(options.after))
        read_position(&self->arena, options.after, &self->at);
    return self;
}

void creel__follower_free(creel__follower *self)
{
    creel__follower_rest(self);
    creel__arena_clear(&self->arena);
    free(self);
}

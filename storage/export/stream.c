/* stream.c: chooses the format, gives values back the types that they had as items, and writes. */
#include "storage/export/stream.h"

#include "storage/export/format.h"
#include "storage/export/target.h"
#include "storage/file/cell_marks.h"
#include "storage/query/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WRITTEN_AT_BYTES = 64 << 10
};

typedef struct source {
    creel__rows *rows;
    bool has_row;
    size_t width;
    size_t *places; /* of its columns among the sheet's */
    creel__item_column *columns;
} source;

typedef struct stream {
    creel__arena arena;
    const creel__format *format;
    creel__sheet sheet;
    creel__target target;
    bool file_per_row;
    bool has_no_target; /* it stops where it would have written */
    const char *list_column;
} stream;

static bool take_suffix(creel__span *name, const char *suffix)
{
    size_t len = strlen(suffix);
    bool found = name->len >= len && strncasecmp(name->data + name->len - len, suffix, len) == 0;

    name->len -= found ? len : 0;
    return found;
}

/* NULL if neither the export nor its target's name gives one. */
static const creel__format *format_of(const creel__export *export, bool *gzip)
{
    static const creel__format *const formats[] = {&creel__csv_format, &creel__json_format,
                                                   &creel__jsonl_format, &creel__xml_format,
                                                   &creel__table_format};
    creel__span name = creel__span_of(export->target);

    *gzip = take_suffix(&name, ".gz") || export->gzip;
    if (creel__target_is_folder(export->target))
        return &creel__jsonl_format;
    for (size_t i = 0; i < CREEL__COUNT(formats); i++) {
        creel__span rest = name;

        if (export->format ? strcmp(export->format, formats[i]->name) == 0
                           : take_suffix(&rest, formats[i]->name) && take_suffix(&rest, "."))
            return formats[i];
    }
    if (!export->format && (creel__target_is_stdout(export->target) ||
                            take_suffix(&name, ".ndjson") || take_suffix(&name, ".jl")))
        return &creel__jsonl_format;
    return NULL;
}

static bool is_crawl_file(const char *target, const char *db_path)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    bool same = strcmp(target, db_path) == 0;
    struct stat theirs, ours;

    for (size_t i = 0; !same && i < CREEL__COUNT(suffixes) && stat(target, &theirs) == 0; i++) {
        char *side = creel__side_path(db_path, suffixes[i]);

        same =
            stat(side, &ours) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
        free(side);
    }
    return same;
}

static const char *cannot_write(creel__arena *arena, const char *target, int failure)
{
    const char *cause = failure == ENOTEMPTY ? "the folder holds other files than an export's"
                        : failure == EISDIR
                            ? "it is a folder; for a file per row, end its name with \"/\""
                            : strerror(failure);

    return creel__arena_printf(arena, "cannot write to %s: %s",
                               creel__target_is_stdout(target) ? "standard output" : target, cause);
}

const char *creel__export_check(creel__arena *arena, const creel__export *export,
                                const char *db_path)
{
    const char *target = export->target;
    int failure = creel__target_check(target);
    bool gzip;

    if (!*target)
        return "the name of the file to export to is empty";
    if (db_path && is_crawl_file(target, db_path))
        return creel__arena_printf(arena, "%s is the crawl file; export to another", target);
    if (failure)
        return cannot_write(arena, target, failure);
    if (!format_of(export, &gzip))
        return creel__arena_printf(arena,
                                   "cannot tell the format of %s: end its name in .csv, .json, "
                                   ".jsonl or .xml, and then .gz to compress it",
                                   target);
    if (creel__target_is_folder(target) &&
        (gzip || (export->format && strcmp(export->format, "json") != 0)))
        return creel__arena_printf(arena, "the folder %s can only take plain JSON files", target);
    if (gzip && creel__target_is_stdout(target) && isatty(STDOUT_FILENO))
        return "compressed data is not written to a terminal";
    return NULL;
}

/* Sources share a column by its name. Within one, a repeated name gets a number. */
static void lay_out(stream *self, source *sources, size_t count)
{
    typedef struct place {
        size_t index;
        const source *user;
    } place;
    creel__arena *arena = &self->arena;
    creel__table places = {0};
    const char **names = NULL;
    size_t width = 0;

    for (source *from = sources; from < sources + count; from++) {
        from->width = creel__rows_width(from->rows);
        from->places = creel__arena_zalloc(arena, from->width * sizeof *from->places);
        from->columns = creel__arena_zalloc(arena, from->width * sizeof *from->columns);
        for (size_t i = 0; i < from->width; i++) {
            const char *given = creel__rows_name(from->rows, i), *name = given;
            place *found;

            for (unsigned repeat = 2;
                 (found = creel__table_get(&places, name, strlen(name))) && found->user == from;)
                name = creel__arena_printf(arena, "%s_%u", given, repeat++);
            if (!found) {
                found = creel__arena_alloc(arena, sizeof *found);
                creel__table_put(&places, name, strlen(name))->value = found;
                names = creel__arena_extend(arena, names, width, sizeof *names);
                names[found->index = width++] = creel__arena_strdup(arena, name);
            }
            found->user = from;
            from->places[i] = found->index;
            from->columns[i] = creel__rows_item_column(from->rows, i);
            if (self->list_column && strcmp(name, self->list_column) == 0)
                from->columns[i].types = 1U << CREEL_LIST;
        }
    }
    creel__table_clear(&places, NULL);
    self->sheet.names = names;
    self->sheet.width = width;
}

/* Whether `text` is what would have been stored for `value`. */
static bool is_stored_form(creel__span text, const creel_value *value)
{
    creel__buffer json = {0};

    creel__json_write(&json, value);

    bool same = json.len == text.len && memcmp(json.data, text.data, text.len) == 0;
    creel__buffer_free(&json);
    return same;
}

static bool is_boolean(const creel__rows *rows, const creel__item_column *column,
                       const creel_value *bit)
{
    if (!(column->types & 1U << CREEL_BOOL))
        return false;
    if (!(column->types & 1U << CREEL_INT))
        return true;
    /* Where the row is not known, a mark on any equal cell leaves it in doubt, and a number. */
    if (column->id_column < 0)
        return creel__holds_booleans(column->types) && !creel__rows_is_marked(rows, column, bit);
    return creel__holds_booleans(column->types) != creel__rows_is_marked(rows, column, bit);
}

/* SQLite holds a boolean as a number, and a list or map as text. A flat format would only turn a
 * parsed list back into the same text. */
static const creel_value *as_item_value(creel__arena *arena, const creel__rows *rows,
                                        const creel__item_column *column, creel_value *value,
                                        bool is_flat)
{
    unsigned types = column->types;

    if (value->type == CREEL_INT && (value->integer == 0 || value->integer == 1)) {
        if (is_boolean(rows, column, value))
            value->type = CREEL_BOOL;
    } else if (value->type == CREEL_TEXT && !is_flat &&
               ((*value->bytes.data == '[' && types & 1U << CREEL_LIST) ||
                (*value->bytes.data == '{' && types & 1U << CREEL_MAP)) &&
               !creel__rows_is_marked(rows, column, value)) {
        const char *error;
        const creel_value *parsed = creel__json_parse(arena, value->bytes, NULL, &error);

        /* Rows that were written in format 1 have no marks. */
        if (parsed && (!(types & 1U << CREEL_TEXT) || is_stored_form(value->bytes, parsed)))
            return parsed;
    }
    return value;
}

static void flush(stream *self)
{
    creel__buffer *out = &self->sheet.out;

    creel__target_write(&self->target, (creel__span){out->data, out->len});
    out->len = 0;
}

static void write_source(stream *self, source *from)
{
    creel_value *values = creel__arena_zalloc(&self->arena, from->width * sizeof *values);
    const creel_value **cells =
        creel__arena_zalloc(&self->arena, self->sheet.width * sizeof(creel_value *));
    bool is_flat = self->format == &creel__csv_format || self->format == &creel__table_format;
    creel__arena row = {0};

    for (; from->has_row && !self->target.failure; from->has_row = creel__rows_next(from->rows)) {
        for (size_t i = 0; i < from->width; i++) {
            values[i] = creel__rows_value(from->rows, i);
            cells[from->places[i]] =
                as_item_value(&row, from->rows, &from->columns[i], &values[i], is_flat);
        }
        self->format->row(&self->sheet, cells);
        self->sheet.rows++;
        creel__arena_clear(&row);
        if (!self->file_per_row && self->sheet.out.len < WRITTEN_AT_BYTES)
            continue;
        if (self->has_no_target)
            break;
        flush(self);
    }
}

static void open_stream(stream *self, const creel__export *export)
{
    creel__sheet *sheet = &self->sheet;
    struct winsize size = {0};
    bool gzip;

    self->format = format_of(export, &gzip);
    self->file_per_row = creel__target_is_folder(export->target);
    creel__target_open(&self->target, export->target, gzip);
    sheet->raw = export->raw;
    sheet->for_spreadsheet = (self->target.path || export->as_file) && !export->raw;
    sheet->for_terminal = isatty(self->target.fd);
    if (sheet->for_terminal && !export->raw && ioctl(self->target.fd, TIOCGWINSZ, &size) == 0)
        sheet->line_width = size.ws_col;
}

static const char *write_all(creel__arena *arena, creel__export *export, creel__reader *reader,
                             source *sources, size_t count)
{
    stream self = {.list_column = export->list_column};

    lay_out(&self, sources, count);
    /* A file that is not a crawl's has no item types, and that is no error. */
    creel__reader_clear_error(reader);
    open_stream(&self, export);
    if (self.format->begin)
        self.format->begin(&self.sheet);
    for (size_t i = 0; i < count && !creel__reader_error(reader); i++)
        write_source(&self, &sources[i]);

    const char *error = creel__arena_strdup(arena, creel__reader_error(reader));
    size_t written = self.sheet.out.len;

    if (self.format->end)
        self.format->end(&self.sheet);
    /* What broke off must not pass for a whole document. */
    if (error && self.format != &creel__table_format)
        self.sheet.out.len = written;
    flush(&self);

    int failure = creel__target_close(&self.target, !error);

    export->rows += self.sheet.rows;
    creel__buffer_free(&self.sheet.out);
    creel__buffer_free(&self.sheet.scratch);
    creel__arena_clear(&self.arena);
    /* A reader that has had enough, such as `head`, is no failure. */
    if (error || !failure || (failure == EPIPE && creel__target_is_stdout(export->target)))
        return error;
    return cannot_write(arena, export->target, failure);
}

const char *creel__export_rows(creel__arena *arena, creel__export *export, creel__reader *reader,
                               creel__rows *const *queries, size_t count)
{
    const char *error = creel__export_check(arena, export, reader->db.path);
    source *sources = creel__arena_zalloc(arena, count * sizeof *sources);

    /* Only after its first step are a query's columns settled. */
    for (size_t i = 0; !error && i < count; i++) {
        if (queries[i])
            sources[i] = (source){queries[i], .has_row = creel__rows_next(queries[i])};
        error = creel__arena_strdup(arena, creel__reader_error(reader));
    }
    if (!error)
        error = write_all(arena, export, reader, sources, count);
    for (size_t i = 0; i < count; i++)
        creel__rows_close(queries[i]);
    return error;
}

void creel__export_lines(creel__buffer *lines, creel__rows *rows, bool for_terminal)
{
    stream self = {
        .format = &creel__jsonl_format, .sheet.for_terminal = for_terminal, .has_no_target = true};
    source from = {rows, .has_row = rows && creel__rows_next(rows)};

    if (from.has_row) {
        lay_out(&self, &from, 1);
        write_source(&self, &from);
    }
    creel__rows_close(rows);
    creel__buffer_add(lines, self.sheet.out.data, self.sheet.out.len);
    creel__buffer_free(&self.sheet.out);
    creel__arena_clear(&self.arena);
}

/* wacz.c: the index comes from the crawl file's rows, and SQLite sorts it, so memory stays level.
 */
#include "storage/warc/wacz.h"

#include "base/clock.h"
#include "storage/query/connection.h"
#include "storage/warc/cdxj.h"
#include "storage/warc/compose.h"
#include "storage/warc/zip_out.h"
#include "text/ascii.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 64 << 10,
    MOST_REQUEST_BYTES = 16 << 20 /* that are read for its key */
};

typedef struct package {
    creel__db *db;
    creel__arena *arena;
    creel__zip_out zip;
    creel_value *resources;
    int64_t pages;
    const char *first_url, *first_date;
} package;

typedef struct warc_file {
    creel__db *db;
    const char *path;
    int64_t size;
} warc_file;

/* A folder that was moved together with its crawl file is found beside it. */
static const char *locate(creel__arena *arena, const creel__db *db, const char *folder,
                          const char *name)
{
    const char *known = creel__arena_printf(arena, "%s/%s", folder, name);
    const char *beside =
        creel__arena_printf(arena, "%s/%s/%s", dirname(creel__arena_strdup(arena, db->path)),
                            basename(creel__arena_strdup(arena, folder)), name);

    return access(known, F_OK) != 0 && access(beside, F_OK) == 0 ? beside : known;
}

static void produce_file(creel__zip_out *zip, void *data)
{
    const warc_file *file = data;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    char piece[PIECE_BYTES];

    for (int64_t left = file->size; left > 0 && !file->db->error && !zip->target->failure;) {
        ssize_t got =
            fd < 0 ? -1 : read(fd, piece, left < PIECE_BYTES ? (size_t)left : sizeof piece);

        if (got <= 0) {
            creel__db_fail(file->db, "needs its archive %s, which cannot be read: %s", file->path,
                           strerror(got ? errno : EIO));
            break;
        }
        creel__zip_out_write(zip, (creel__span){piece, (size_t)got});
        left -= got;
    }
    if (fd >= 0)
        close(fd);
}

static void produce_text(creel__zip_out *zip, void *text)
{
    creel__zip_out_write(zip, creel__span_of(text));
}

static void write_line(creel__zip_out *zip, creel__buffer *line)
{
    creel__buffer_add_char(line, '\n');
    creel__zip_out_write(zip, (creel__span){line->data, line->len});
    creel__buffer_free(line);
}

/* Moves `rest` past a head, and gives the value of one field in it. `field` is "\nname:". */
static creel__span take_head(creel__span *rest, const char *field)
{
    const char *end = memmem(rest->data, rest->len, "\r\n\r\n", 4);
    size_t len = end ? (size_t)(end - rest->data) + 4 : rest->len;
    creel__span value = creel__span_of(NULL);

    for (size_t at = 0; at < len && !value.len; at++) {
        if (creel__ascii_begins((creel__span){rest->data + at, len - at}, field))
            value = creel__ascii_trim(
                (creel__span){rest->data + at + strlen(field), len - at - strlen(field)});
    }
    *rest = (creel__span){rest->data + len, rest->len - len};
    return value;
}

/* Bodies are kept out of the crawl file, so a request's is read back from its record. */
static const char *read_body_query(creel__arena *arena, const char *path, int64_t offset)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    gzFile stream = fd >= 0 && lseek(fd, offset, SEEK_SET) == offset ? gzdopen(fd, "r") : NULL;
    char line[256];
    size_t length = 0;

    if (!stream) {
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    for (bool at_start = true; gzgets(stream, line, sizeof line);
         at_start = strchr(line, '\n') != NULL) {
        if (at_start && strcmp(line, "\r\n") == 0)
            break;
        if (at_start && creel__ascii_begins(creel__span_of(line), "content-length:"))
            length = strtoull(strchr(line, ':') + 1, NULL, 10);
    }
    length = length < MOST_REQUEST_BYTES ? length : MOST_REQUEST_BYTES;

    char *block = creel__arena_alloc(arena, length + 1);
    bool whole = length && gzfread(block, 1, length, stream) == length;
    creel__span body = {block, length};

    gzclose(stream);
    if (!whole)
        return NULL;
    block[length] = '\0';

    creel__span content_type = take_head(&body, "\ncontent-type:");
    return creel__cdxj_body_query(arena, content_type, body);
}

/* index_line(url, method, date, folder, name, request_offset, fields as JSON) */
static void index_line(sqlite3_context *context, int count, sqlite3_value **values)
{
    creel__db *db = sqlite3_user_data(context);
    const char *texts[7], *query = NULL;
    creel__arena arena = {0};
    creel__buffer line = {0};

    for (size_t i = 0; i < CREEL__COUNT(texts); i++) {
        const char *text = (const char *)sqlite3_value_text(values[i]);

        texts[i] = text ? text : "";
    }

    const char *url = texts[0], *method = texts[1], *date = texts[2], *fields = texts[6];
    if (strcmp(method, "GET") != 0) {
        const char *path = locate(&arena, db, texts[3], texts[4]);

        if (!(query = read_body_query(&arena, path, sqlite3_value_int64(values[5]))))
            creel__db_fail(db, "needs its archive %s, which is damaged at offset %s", path,
                           texts[5]);
    }
    creel__buffer_printf(&line, "%s ", creel__cdxj_key(&arena, url, method, query));
    for (const char *at = date; *at && *at != '.'; at++) {
        if (creel__ascii_digit(*at))
            creel__buffer_add_char(&line, *at);
    }
    creel__buffer_printf(&line, " %.*s", (int)strlen(fields) - 1, fields);
    if (query) {
        creel__buffer_add_text(&line, ",\"method\":");
        creel__json_write_text(&line, method, strlen(method));
    }
    if (query && *query) {
        creel__buffer_add_text(&line, ",\"requestBody\":");
        creel__json_write_text(&line, query, strlen(query));
    }
    creel__buffer_add_text(&line, "}\n");
    creel__arena_clear(&arena);
    sqlite3_result_text(context, creel__buffer_take(&line), -1, free);
}

static void produce_index(creel__zip_out *zip, void *data)
{
    creel__db *db = ((const package *)data)->db;
    /* A patch drops the members that are null. */
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, "SELECT index_line(url, method, date, folder, name, request_offset, json_patch('{}',"
            " json_object('url', url, 'mime', iif(original, 'warc/revisit', mime),"
            " 'status', status || '', 'digest', substr(digest, instr(digest, ':') + 1),"
            " 'length', length || '', 'offset', offset || '', 'filename', name)))"
            " FROM creel_captures JOIN creel_warc_files USING (file)"
            " GROUP BY file, offset ORDER BY 1");

    while (creel__db_row(db, row))
        creel__zip_out_write(zip, creel__column_bytes(row, 0));
}

#define PAGES(title, join)                                                                     \
    "SELECT c.url, date, " title ", trim(substr(record, 11), '>') FROM creel_captures c " join \
    " WHERE c.id IN (SELECT max(id) FROM creel_captures WHERE NOT is_inner AND method = 'GET'" \
    " AND status / 100 = 2 AND lower(mime) IN ('text/html', 'application/xhtml+xml')"          \
    " AND truncated IS NULL GROUP BY url) GROUP BY c.id ORDER BY c.pass DESC, c.request, c.id"

static void produce_pages(creel__zip_out *zip, void *data)
{
    static const char *const names[] = {"url", "ts", "title", "id"};
    package *self = data;
    creel__db *db = self->db;
    bool has_titles =
        creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT count(*) = 2 FROM pragma_table_info('page')"
                                               " WHERE name IN ('title', '_request')"));
    sqlite3_stmt *row = CREEL__PLAIN_SQL(
        db, has_titles ? PAGES("max(p.title)", "LEFT JOIN page p ON p._request = c.request")
                       : PAGES("NULL", ""));

    produce_text(zip, "{\"format\":\"json-pages-1.0\",\"id\":\"pages\",\"title\":\"All Pages\"}\n");
    for (self->pages = 0; creel__db_row(db, row); self->pages++) {
        creel__buffer line = {0};

        if (!self->first_url) {
            self->first_url = creel__arena_strdup(self->arena, creel__column_text(row, 0));
            self->first_date = creel__arena_strdup(self->arena, creel__column_text(row, 1));
        }
        for (int i = 0; i < (int)CREEL__COUNT(names); i++) {
            creel__span text = creel__column_bytes(row, i);

            if (!text.len)
                continue;
            creel__buffer_printf(&line, "%c\"%s\":", line.len ? ',' : '{', names[i]);
            creel__json_write_text(&line, text.data, text.len);
        }
        creel__buffer_add_char(&line, '}');
        write_line(zip, &line);
    }
}

static void add_resource(package *self, const char *folder, const char *name,
                         void (*produce)(creel__zip_out *zip, void *data), void *data)
{
    const char *path = creel__arena_printf(self->arena, "%s/%s", folder, name);
    creel__zip_sum sum = creel__zip_out_add(&self->zip, path, produce, data);
    creel_value *resource = creel_value_set_map(self->resources, NULL);

    creel_value_set_text(resource, "name", name);
    creel_value_set_text(resource, "path", path);
    creel_value_set_text(resource, "hash",
                         creel__arena_printf(self->arena, "sha256:%s", sum.sha256));
    creel_value_set_int(resource, "bytes", (int64_t)sum.size);
}

/* With `copies` false it only checks them, so that a missing one is found before the long work. */
static void visit_files(package *self, bool copies)
{
    creel__db *db = self->db;
    sqlite3_stmt *row =
        CREEL__PLAIN_SQL(db, "SELECT folder, name, size FROM creel_warc_files ORDER BY pass, name");

    while (creel__db_row(db, row)) {
        const char *name = creel__column_bytes(row, 1).data;
        warc_file file = {db, locate(self->arena, db, creel__column_bytes(row, 0).data, name),
                          sqlite3_column_int64(row, 2)};

        if (copies)
            add_resource(self, "archive", name, produce_file, &file);
        else
            creel__archive_check_file(db, file.path, file.size);
    }
}

static creel__zip_sum add_json(package *self, const char *name, const creel_value *value)
{
    creel__buffer text = {0};

    creel__json_write(&text, value);
    return creel__zip_out_add(&self->zip, name, produce_text,
                              creel__buffer_move(&text, self->arena));
}

static void write_package(package *self)
{
    creel_value *about = creel__container_new(self->arena, CREEL_MAP);
    creel_value *digest = creel__container_new(self->arena, CREEL_MAP);

    creel_value_set_text(about, "profile", "data-package");
    creel_value_set_text(about, "wacz_version", "1.1.1");
    creel_value_set_text(about, "software", "Creel " CREEL_VERSION);
    creel_value_set_text(about, "created", creel__warc_date_text(self->arena, creel__wall_ms()));
    self->resources = creel_value_set_list(about, "resources");
    visit_files(self, true);
    add_resource(self, "indexes", "index.cdxj", produce_index, self);
    add_resource(self, "pages", "pages.jsonl", produce_pages, self);
    if (self->first_url) {
        creel_value_set_text(about, "mainPageUrl", self->first_url);
        creel_value_set_text(about, "mainPageDate", self->first_date);
    }

    const creel__zip_sum sum = add_json(self, "datapackage.json", about);
    creel_value_set_text(digest, "path", "datapackage.json");
    creel_value_set_text(digest, "hash", creel__arena_printf(self->arena, "sha256:%s", sum.sha256));
    add_json(self, "datapackage-digest.json", digest);
    creel__zip_out_finish(&self->zip);
}

const char *creel__export_wacz(creel__arena *arena, const char *db_path, const char *target,
                               int64_t *pages)
{
    char *refusal = NULL;
    creel__reader *reader = creel__reader_open(db_path, &refusal);
    const char *error = creel__arena_strdup(arena, refusal);

    free(refusal);
    if (!reader)
        return error;

    creel__db *db = &reader->db;
    creel__target out;
    package self = {.db = db, .arena = arena, .zip.target = &out};
    int failure = 0;

    sqlite3_create_function(db->handle, "index_line", 7, SQLITE_UTF8, db, index_line, NULL, NULL);
    creel__reader_begin(reader);
    if (!creel__db_int(db, CREEL__PLAIN_SQL(db, "SELECT count(*) FROM creel_warc_files")))
        creel__db_fail(db, "has no archive to pack; crawl with -s warc=FOLDER");
    visit_files(&self, false);
    if (!db->error) {
        creel__target_open(&out, target, false);
        if (!out.failure)
            write_package(&self);
        failure = creel__target_close(&out, !db->error);
    }
    if (db->error)
        error = creel__arena_strdup(arena, db->error);
    else if (failure)
        error = creel__arena_printf(arena, "cannot write %s: %s", target, strerror(failure));
    creel__reader_end(reader);
    creel__reader_close(reader);
    *pages = self.pages;
    return error;
}

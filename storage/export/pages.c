/* pages.c: gives every page a file's name, and then writes each with its links to the others.
 *
 * The names are kept in a temporary database, so that memory does not grow with the crawl. */
#include "storage/export/pages.h"

#include "extract/auto/reading.h"
#include "extract/markdown/markdown.h"
#include "storage/export/page_files.h"
#include "storage/file/body.h"
#include "storage/query/connection.h"

#include <creel/text.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unicode/utf8.h>
#include <unistd.h>

typedef struct exporter {
    creel__arena *arena;
    creel__db *crawl;
    creel__db names;
    const char *folder_name;
    int folder;
    const char *path; /* of the page that is being written */
    const char *error;
    int64_t written, damaged;
} exporter;

typedef void row_fn(exporter *self, sqlite3_stmt *row);

#define LATEST_PASS "(SELECT max(pass) FROM creel_tallies)"
#define FETCHED "state = 'done' AND r.status BETWEEN 200 AND 299 AND r.pass = " LATEST_PASS

static const char tables[] = "PRAGMA journal_mode = OFF; BEGIN;"
                             "CREATE TABLE files(body INTEGER PRIMARY KEY, folded_path TEXT UNIQUE,"
                             " path TEXT);"
                             "CREATE TABLE urls(url TEXT PRIMARY KEY, path TEXT) WITHOUT ROWID";

/* In the order of the URLs, so that timing does not decide which page gets the plain name. */
static const char pages_query[] =
    "SELECT b.id, b.url FROM creel_responses b JOIN creel_requests r ON r.id = b.request"
    " WHERE " FETCHED " AND coalesce(json_extract(headers, '$.\"content-type\"'), 'html')"
    " LIKE '%html%' ORDER BY length(b.url), b.url, b.id DESC";
static const char detours_query[] =
    "SELECT from_url, final_url FROM creel_redirects d JOIN creel_requests r ON r.id = d.request"
    " WHERE r.pass = " LATEST_PASS;
static const char unstored_query[] =
    "SELECT count(*) FROM creel_requests r WHERE " FETCHED
    " AND NOT EXISTS (SELECT 1 FROM creel_bodies WHERE request = r.id)";

static char *parent_of(creel__arena *arena, const char *path)
{
    return dirname(creel__arena_strdup(arena, path));
}

const char *creel__export_pages_check(creel__arena *arena, const char *folder)
{
    const char *existing = folder;
    struct stat status;

    if (!*folder)
        return "--markdown needs the name of a folder";
    while (stat(existing, &status) != 0 && errno == ENOENT && strcmp(existing, ".") != 0)
        existing = parent_of(arena, existing);
    if (access(creel__arena_printf(arena, "%s/.", existing), W_OK | X_OK) == 0)
        return NULL;
    return creel__arena_printf(arena, "cannot write to the folder %s: %s", folder, strerror(errno));
}

static int open_folder(creel__arena *arena, const char *path)
{
    if (mkdir(path, 0777) != 0 && errno == ENOENT && strchr(path, '/')) {
        int parent = open_folder(arena, parent_of(arena, path));

        if (parent >= 0)
            close(parent);
        mkdir(path, 0777);
    }
    return open(path, O_DIRECTORY | O_CLOEXEC);
}

/* Quoted for YAML, which takes no control characters and has line breaks beyond ASCII. */
static void add_field(creel__buffer *out, const char *name, const char *text)
{
    if (!text)
        return;
    creel__buffer_printf(out, "%s: \"", name);
    for (int32_t at = 0, len = (int32_t)strlen(text); at < len;) {
        int32_t first = at;
        UChar32 c;

        U8_NEXT_OR_FFFD(text, at, len, c);
        if (c < ' ' || (c >= 0x7f && c <= 0x9f) || c == 0x2028 || c == 0x2029 || c == 0xfeff ||
            (c >= 0xfffd && c <= 0xffff))
            creel__buffer_printf(out, "\\u%04X", (unsigned)c);
        else
            creel__buffer_printf(out, "%s%.*s", c == '"' || c == '\\' ? "\\" : "", at - first,
                                 text + first);
    }
    creel__buffer_add_text(out, "\"\n");
}

static void begin_file(creel__buffer *out, const char *url)
{
    creel__buffer_add_text(out, "---\n");
    add_field(out, "url", url);
}

/* The form in which equivalent URLs are equal; NULL for text that is no URL. */
static creel_value url_key(const char *text)
{
    creel__buffer key = {0};
    creel__url url;

    if (!text || !creel__url_split(text, &url))
        return sql_text(NULL);
    creel__url_canonical(&key, &url);
    return sql_text(creel__buffer_move(&key, creel__scope_arena()));
}

static const char *path_of(exporter *self, const char *url)
{
    sqlite3_stmt *row =
        CREEL__SQL(&self->names, "SELECT path FROM urls WHERE url = ?", url_key(url));
    const char *path = creel__db_row(&self->names, row)
                           ? creel__arena_strdup(creel__scope_arena(), creel__column_text(row, 0))
                           : NULL;

    sqlite3_reset(row);
    return path;
}

/* Names that differ only in case are one file on macOS and Windows. */
static bool claim(exporter *self, int64_t body, const char *path, const char *opening)
{
    return creel__page_file_is_free(self->folder, path, opening) &&
           CREEL__RUN(&self->names, "INSERT OR IGNORE INTO files VALUES (?, lower(?2), ?2)",
                      sql_int(body), sql_text(path)) &&
           sqlite3_changes(self->names.handle);
}

/* Many sites serve one page both as /docs/ and as /docs/index.html. Gives the file of the first,
 * which has been named already, if this page is the second. */
static const char *path_of_twin(exporter *self, int64_t body, const char *url, const char *stem)
{
    const char *path =
        strcmp(strrchr(stem, '/'), "/index") == 0 ? path_of(self, creel_url_join(url, "./")) : NULL;

    if (!path)
        return NULL;

    int64_t twin = creel__db_int(&self->names,
                                 CREEL__SQL(&self->names,
                                            "SELECT body FROM files WHERE folded_path = lower(?)",
                                            sql_text(path)));
    sqlite3_stmt *same = CREEL__SQL(self->crawl,
                                    "SELECT a.body = b.body FROM creel_bodies a, creel_bodies b"
                                    " WHERE a.id = ? AND b.id = ?",
                                    sql_int(body), sql_int(twin));

    return creel__db_int(self->crawl, same) ? path : NULL;
}

static void name_page(exporter *self, sqlite3_stmt *row)
{
    creel__arena *arena = creel__scope_arena();
    const char *text = creel__column_text(row, 1);
    creel__buffer opening = {0};
    creel__url url;

    if (!creel__url_split(text, &url) || path_of(self, text))
        return;
    begin_file(&opening, text);

    const char *stem = creel__page_stem(arena, &url), *path = creel_format("%s.md", stem);
    uint32_t suffix = (uint32_t)creel__url_fingerprint(&url, "GET", creel__span_of(NULL)).low;
    int64_t body = sqlite3_column_int64(row, 0);
    const char *twin = path_of_twin(self, body, text, stem);

    for (int tries = 0; !twin && !claim(self, body, path, creel__buffer_text(&opening)); tries++) {
        if (tries == 100) {
            self->error = creel__arena_printf(self->arena, "cannot read %s/%s, to see whose it is",
                                              self->folder_name, path);
            break;
        }
        path = creel_format("%s-%08" PRIx32 ".md", stem, suffix++);
    }
    CREEL__RUN(&self->names, "INSERT INTO urls VALUES (?, ?)", url_key(text),
               sql_text(twin ? twin : path));
    creel__buffer_free(&opening);
}

static void name_detour(exporter *self, sqlite3_stmt *row)
{
    CREEL__RUN(&self->names, "INSERT OR IGNORE INTO urls SELECT ?, path FROM urls WHERE url = ?",
               url_key(creel__column_text(row, 0)), url_key(creel__column_text(row, 1)));
}

static const char *relative_link(void *data, const char *url)
{
    exporter *self = data;
    const char *path = path_of(self, url), *fragment = url + strcspn(url, "#");

    if (!path)
        return url;
    if (*fragment && strcmp(path, self->path) == 0)
        return fragment;
    return creel_format("%s%s", creel__page_link(creel__scope_arena(), self->path, path), fragment);
}

static void add_page(exporter *self, creel__buffer *out, const char *url, creel__span text)
{
    static const creel__page_methods no_methods = {0};
    creel__page page = {.methods = &no_methods,
                        .url = url,
                        .tree = creel__html_parse(creel__scope_arena(), text),
                        .has_tree = true};
    creel__reading *reading = creel__reading_of(&page);
    const char *markdown = NULL;

    begin_file(out, url);
    if (reading) {
        const creel_node *content = creel__copy_content(creel__reading_outline(reading),
                                                        creel__reading_content(reading), true);

        add_field(out, "title", creel__auto_title(reading));
        add_field(out, "date", creel__auto_date(reading));
        markdown = creel__markdown(content, &(creel__markdown_links){url, relative_link, self});
    }
    self->damaged += !reading;
    creel__buffer_add_text(out, "---\n");
    if (markdown && *markdown)
        creel__buffer_printf(out, "\n%s\n", markdown);
}

static void write_page(exporter *self, sqlite3_stmt *file)
{
    creel__arena *arena = creel__scope_arena();
    sqlite3_stmt *row = CREEL__SQL(self->crawl, "SELECT url, body FROM creel_bodies WHERE id = ?",
                                   sql_int(sqlite3_column_int64(file, 0)));
    creel__buffer out = {0};
    creel__span body;
    const char *charset;

    self->path = creel__column_text(file, 1);
    if (creel__db_row(self->crawl, row) &&
        creel__body_unpack(arena, creel__column_bytes(row, 1), &body, &charset))
        add_page(self, &out, creel__column_text(row, 0),
                 creel__page_decode(arena, body, NULL, charset, NULL).text);
    else
        self->damaged++;
    sqlite3_reset(row);

    int failure =
        out.len ? creel__page_file_write(self->folder, self->path, (creel__span){out.data, out.len})
                : 0;
    if (failure)
        self->error = creel__arena_printf(self->arena, "cannot write %s/%s: %s", self->folder_name,
                                          self->path, strerror(failure));
    self->written += out.len && !failure;
    creel__buffer_free(&out);
}

/* A page's faults, such as malformed JSON-LD, would not name the page and stop nothing here. */
static void ignore_warning(creel__owner *owner, const char *message)
{
}

static void for_each_row(exporter *self, creel__db *db, const char *query, row_fn *visit)
{
    creel__owner owner = {.warn = ignore_warning};
    sqlite3_stmt *row = CREEL__PLAIN_SQL(db, query);

    while (!self->error && !self->names.error && !self->crawl->error && creel__db_row(db, row)) {
        creel__scope *scope = creel__scope_new(NULL), *outer = creel__scope_enter(scope);

        scope->owner = &owner;
        visit(self, row);
        creel__scope_enter(outer);
        creel__scope_unref(scope);
    }
    sqlite3_reset(row);
}

static const char *export_all(exporter *self)
{
    creel__db *crawl = self->crawl;
    int64_t unstored = creel__db_int(crawl, CREEL__PLAIN_SQL(crawl, unstored_query));

    if (unstored && !creel__db_int(crawl, CREEL__PLAIN_SQL(crawl, "SELECT 1 FROM creel_bodies"
                                                                  " WHERE pass = " LATEST_PASS)))
        return creel__arena_printf(self->arena,
                                   "%s has no stored pages to export; crawl with --again, and with "
                                   "--markdown or -s store_bodies=true",
                                   crawl->path);
    if ((self->folder = open_folder(self->arena, self->folder_name)) < 0)
        return creel__arena_printf(self->arena, "cannot write to the folder %s: %s",
                                   self->folder_name, strerror(errno));
    self->names.path = creel__strdup("the temporary list of pages");
    if (sqlite3_open("", &self->names.handle) != SQLITE_OK)
        creel__db_fail_sqlite(&self->names);
    creel__db_exec(&self->names, "%s", tables);
    for_each_row(self, crawl, pages_query, name_page);
    for_each_row(self, crawl, detours_query, name_detour);
    for_each_row(self, &self->names, "SELECT body, path FROM files", write_page);
    close(self->folder);
    if (self->error || crawl->error || self->names.error)
        return self->error ? self->error
                           : creel__arena_strdup(self->arena,
                                                 crawl->error ? crawl->error : self->names.error);
    if (self->damaged)
        return creel__arena_printf(self->arena,
                                   "%s lacks %" PRId64 " of the pages, whose stored bodies are "
                                   "damaged or too large",
                                   self->folder_name, self->damaged);
    if (unstored)
        return creel__arena_printf(self->arena,
                                   "%s lacks %" PRId64 " of the pages, whose bodies were not "
                                   "stored; crawl with --again and --markdown",
                                   self->folder_name, unstored);
    return NULL;
}

const char *creel__export_pages(creel__arena *arena, const char *db_path, const char *folder,
                                int64_t *written)
{
    char *refusal = NULL;
    creel__reader *reader = creel__reader_open(db_path, &refusal);
    exporter self = {.arena = arena, .crawl = reader ? &reader->db : NULL, .folder_name = folder};
    const char *error = reader ? export_all(&self) : creel__arena_strdup(arena, refusal);

    *written = self.written;
    creel__db_close(&self.names);
    creel__reader_close(reader);
    free(refusal);
    return error;
}

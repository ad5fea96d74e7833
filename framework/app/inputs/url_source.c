/* url_source.c: a thread reads and checks one batch at a time, and the coroutine starts its URLs.
 *
 * A file's position commits with its requests. A stream or a query has no position to go back to,
 * so it is read from the top, and the seen set drops what was started before. */
#include "app/inputs/url_source.h"

#include "app/inputs/repeated_rows.h"
#include "app/inputs/url_list.h"
#include "async/deferred.h"
#include "base/clock.h"
#include "engine/job/blueprint.h"
#include "storage/query/reader.h"
#include "text/url_params.h"

#include <creel/creel.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BATCH_BYTES = 64 * 1024,
    BATCH_ROWS = 1000,
    PAUSE_MS = 500,
    MOST_REPEATS_NAMED = 10
};

/* Counted, because a cancelled coroutine ends before the thread that is filling its batch. */
typedef struct feed {
    unsigned references;
    creel__url_batch batch;
    bool ended;
    int64_t urls; /* so far */
    creel__repeated_rows repeats;

    int fd;
    bool may_block;
    creel__url_list list;
    creel__buffer unread;
    int64_t offset; /* in the file, of the first unread byte */

    char *db_path, *query;
    creel__reader *reader;
    creel__rows *rows;
} feed;

static void feed_unref(void *data)
{
    feed *self = data;

    if (--self->references)
        return;
    if (self->fd >= 0)
        close(self->fd);
    creel__rows_close(self->rows);
    creel__reader_close(self->reader);
    creel__arena_clear(&self->batch.arena);
    creel__arena_clear(&self->list.arena);
    creel__buffer_free(&self->unread);
    creel__repeated_rows_clear(&self->repeats);
    free(self->db_path);
    free(self->query);
    free(self);
}

static feed *feed_new(const creel__url_input *input)
{
    feed *self = creel__calloc(sizeof *self);

    self->references = 1;
    self->fd = -1;
    self->db_path = creel__strdup(input->path);
    self->query = creel__strdup(input->query);
    self->list.wanted_column = creel__arena_strdup(&self->list.arena, input->column);
    return self;
}

static void fill_from_list(feed *self)
{
    creel__buffer *unread = &self->unread;
    ssize_t got = self->list.has_paused
                      ? 0
                      : read(self->fd, creel__buffer_reserve(unread, BATCH_BYTES), BATCH_BYTES);

    if (got < 0) {
        if (errno != EAGAIN && errno != EINTR)
            self->batch.failure = creel__arena_printf(&self->batch.arena, "%s", strerror(errno));
        return;
    }
    unread->len += (size_t)got;
    self->ended = got == 0 && !self->list.has_paused;

    size_t used = creel__url_list_read(&self->list, (creel__span){unread->data, unread->len},
                                       self->ended, &self->batch);

    unread->len -= used;
    memmove(unread->data, unread->data + used, unread->len);
    self->offset += (int64_t)used;
}

static bool open_query(feed *self)
{
    char *error = NULL;

    if (!(self->reader = creel__reader_open_any(self->db_path, &error)))
        self->batch.failure = creel__arena_strdup(&self->batch.arena, error);
    else if (!(self->rows = creel__reader_query(self->reader, self->query, NULL)))
        self->batch.failure = creel__reader_error(self->reader);
    free(error);
    return self->rows != NULL;
}

/* The wanted column, or the one named "url", or else the first. Past the last if there is none. */
static size_t find_url_column(const feed *self)
{
    const char *wanted = self->list.wanted_column;
    size_t width = creel__rows_width(self->rows);

    for (size_t i = 0; i < width; i++) {
        if (strcasecmp(creel__rows_name(self->rows, i), wanted ? wanted : "url") == 0)
            return i;
    }
    return wanted ? strtoul(wanted, NULL, 10) - 1 : 0;
}

static void take_row(feed *self)
{
    creel__arena *arena = &self->batch.arena;
    size_t width = creel__rows_width(self->rows), url_column = find_url_column(self);
    creel_value *meta = creel__container_new(arena, CREEL_MAP);

    for (size_t i = 0; i < width; i++) {
        if (i != url_column)
            creel__container_add(meta, creel__span_of(creel__rows_name(self->rows, i)),
                                 creel__value_new(arena, creel__rows_value(self->rows, i)));
    }

    creel_value url = creel__rows_value(self->rows, url_column);
    creel__listed *entry = creel__url_batch_add(
        &self->batch, url.type == CREEL_TEXT ? url.bytes : creel__span_of(NULL),
        ++self->list.lines);

    entry->meta = meta;
    if (url.type != CREEL_TEXT)
        entry->problem = "its URL is not text";
}

static void fill_from_query(feed *self)
{
    if (!self->reader && !open_query(self))
        return;
    if (find_url_column(self) >= creel__rows_width(self->rows)) {
        self->batch.failure = creel__arena_printf(&self->batch.arena, "it has no column \"%s\"",
                                                  self->list.wanted_column);
        return;
    }
    while (self->batch.entries.count < BATCH_ROWS) {
        if (!creel__rows_next(self->rows)) {
            if (!creel__rows_close(self->rows))
                self->batch.failure = creel__reader_error(self->reader);
            self->rows = NULL;
            self->ended = true;
            return;
        }
        take_row(self);
    }
}

static const char *fill(void *data)
{
    feed *self = data;

    creel__arena_clear(&self->batch.arena);
    self->batch = (creel__url_batch){0};
    if (self->query)
        fill_from_query(self);
    else
        fill_from_list(self);
    return NULL;
}

/* Keeps no result, so memory stays flat. On false the source has failed, or was cancelled. */
static bool wait_for(creel_deferred *deferred)
{
    const creel_result *result = creel_await(deferred);
    bool ok = creel_result_ok(result);

    if (!ok)
        creel__scope_fail(creel_result_code(result), "%s", creel_result_message(result));
    creel_result_release(result);
    return ok;
}

/* Lines whose format is in doubt wait only a moment for more. */
static bool wait_for_input(feed *self)
{
    bool may_pause = !self->list.format_known && self->unread.len && !self->list.has_paused;

    self->list.has_paused = false;
    if (may_pause) {
        const creel_result *result =
            creel_await(creel_timeout(creel_readable(self->fd), PAUSE_MS / 1000.0));

        self->list.has_paused = creel_result_code(result) == CREEL_TIMEOUT;
        creel_result_release(result);
    }
    return self->list.has_paused || wait_for(creel_readable(self->fd));
}

static bool next_batch(feed *self)
{
    if (self->may_block && !wait_for_input(self))
        return false;
    self->references++;
    return wait_for(creel_in_thread(fill, self, feed_unref));
}

static const char *input_name(const creel__url_input *input)
{
    return input->query ? "the query" : input->is_stream ? "the piped list" : input->path;
}

static const char *line_word(const creel__url_input *input)
{
    return input->query ? "row" : "line";
}

/* The earlier line that has the entry's URL, as the seen set compares them, with other values; or
 * else 0. */
static int64_t note_row(const creel_crawl *crawl, feed *self, const creel__listed *entry)
{
    creel__url url;

    if (!entry->url || !creel_value_count(entry->meta) || !creel__url_split(entry->url, &url))
        return 0;

    creel__param_rules rules = {creel_setting(crawl, "strip_params"),
                                creel_setting(crawl, "keep_params")};
    const char *stripped = rules.strip || rules.keep
                               ? creel__url_without_params(&self->batch.arena, &url, rules)
                               : NULL;

    if (stripped && !creel__url_split(stripped, &url))
        return 0;
    return creel__repeated_rows_add(&self->repeats,
                                    creel__url_fingerprint(&url, NULL, (creel__span){0}),
                                    entry->meta, entry->line);
}

static void warn_if_repeated(const creel_crawl *crawl, const creel__url_input *input, feed *self,
                             const creel__listed *entry)
{
    int64_t first = note_row(crawl, self, entry);

    if (first && self->repeats.count <= MOST_REPEATS_NAMED)
        creel_warn("%s, %s %" PRId64 ": it has the URL of %s %" PRId64
                   " with other values, which are left out",
                   input_name(input), line_word(input), entry->line, line_word(input), first);
}

static void report_repeats(const creel__url_input *input, const creel__repeated_rows *repeats)
{
    if (repeats->count)
        creel_warn("%s: %s%" PRId64 " %s left out for repeating a URL with other values; a URL is "
                   "fetched once, with the values of its first row",
                   input_name(input), repeats->has_forgotten ? "at least " : "", repeats->count,
                   repeats->count == 1 ? "row was" : "rows were");
    if (repeats->has_forgotten)
        creel_log(CREEL_INFO,
                  "%s is so long that rows far apart were not all checked for a repeated URL",
                  input_name(input));
}

static bool start_batch(creel_crawl *crawl, const creel__url_input *input, feed *self)
{
    for (size_t i = 0; i < self->batch.entries.count; i++) {
        const creel__listed *entry = &self->batch.entries.list[i];

        if (!entry->url) {
            creel_warn("%s, %s %" PRId64 ": %s", input_name(input), line_word(input), entry->line,
                       entry->problem);
            continue;
        }
        warn_if_repeated(crawl, input, self, entry);

        creel_request *req = creel_start(crawl, entry->url, NULL);

        if (creel__coroutine_cancelled())
            return false;
        CREEL_EACH(cell, creel_value_members(entry->meta))
            creel_meta_set_value(req, cell->key, cell);
        creel__start_shape(req);
        self->urls++;
    }
    return true;
}

static bool open_list(const creel__url_input *input, feed *self)
{
    struct stat status;

    if (input->is_stream && input->remembered) {
        creel_error("the piped list of URLs was not read to its end; give it again with --urls -");
        return false;
    }
    /* Opening a named pipe must not wait for its writer. */
    self->fd = strcmp(input->path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                             : open(input->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (self->fd < 0 || fstat(self->fd, &status) != 0) {
        creel_error("cannot read %s: %s", input_name(input), strerror(errno));
        return false;
    }
    self->may_block = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(self->fd);
    return true;
}

/* A file's place is a list: the offset, the lines before it, and the URLs and the doubtful lines
 * among them. */
static void save_place(creel_crawl *crawl, const char *key, feed *self)
{
    creel_value *place = creel__container_new(&self->batch.arena, CREEL_LIST);

    creel_value_set_int(place, NULL, self->offset);
    creel_value_set_int(place, NULL, self->list.lines);
    creel_value_set_int(place, NULL, self->urls);
    creel_value_set_int(place, NULL, self->list.doubtful_lines);
    creel_state_set_value(crawl, key, place);
}

/* Reads as far as the header, which the rest depends on, and goes on from the saved place. A
 * table is read all the way there, since later rows may repeat its URLs. */
static bool return_to_place(creel_crawl *crawl, const char *key, feed *self)
{
    const creel_value *place = creel__value_copy(&self->list.arena, creel_state(crawl, key));
    int64_t offset = creel_value_int(creel_value_at(place, "/0"), 0);
    int64_t lines = creel_value_int(creel_value_at(place, "/1"), 0);

    if (!offset)
        return true;
    while ((!self->list.format_known || (self->list.delimiter && self->offset < offset)) &&
           !self->ended && !self->batch.failure) {
        if (!next_batch(self))
            return false;
        for (size_t i = 0; i < self->batch.entries.count; i++) {
            if (self->batch.entries.list[i].line <= lines)
                note_row(crawl, self, &self->batch.entries.list[i]);
        }
    }
    self->ended = false;
    self->unread.len = 0;
    self->offset = lseek(self->fd, offset, SEEK_SET);
    self->list.lines = lines;
    self->list.in_long_line = false;
    self->urls = creel_value_int(creel_value_at(place, "/2"), 0);
    self->list.doubtful_lines = creel_value_int(creel_value_at(place, "/3"), 0);
    return true;
}

static void read_all(creel_crawl *crawl, const creel__url_input *input, feed *self)
{
    bool has_place = !input->query && !input->is_stream;

    if ((!input->query && !open_list(input, self)) ||
        (has_place && !return_to_place(crawl, input->version, self)))
        return;
    while (!self->ended) {
        if (!next_batch(self))
            return;
        /* Ctrl-C also ends the program that writes to the pipe. Its last line may be cut short, and
         * its end is not the list's; so give the interrupt a turn of the loop to arrive in. */
        if ((self->ended && self->may_block && !wait_for(creel_sleep(0.02))) ||
            !start_batch(crawl, input, self))
            return;
        if (self->batch.failure) {
            creel_error("cannot read %s: %s", input_name(input), self->batch.failure);
            return;
        }
        if (has_place && self->list.format_known && !self->list.in_long_line)
            save_place(crawl, input->version, self);
    }
    report_repeats(input, &self->repeats);
    if (self->list.doubtful_lines > CREEL__MOST_DOUBTS_NAMED)
        creel_warn("%s: %" PRId64
                   " lines in all are fetched whole, though they may hold another column",
                   input_name(input), self->list.doubtful_lines);
    if (!self->urls && input->query && !self->list.lines)
        creel_warn("the query gave no rows");
    else if (!self->urls && !input->may_be_empty)
        creel_error("%s holds no URL", input_name(input));
}

void creel__url_source_run(creel_crawl *crawl, void *data)
{
    feed *self = feed_new(data);

    read_all(crawl, data, self);
    feed_unref(self);
}

static const char *check_query(const creel__url_input *input, creel__arena *arena)
{
    feed *self = feed_new(input);
    const char *error = open_query(self) ? NULL
                                         : creel__arena_printf(arena, "cannot run the query: %s",
                                                               self->batch.failure);

    feed_unref(self);
    return error;
}

const char *creel__url_input_prepare(creel__url_input *input, creel__arena *arena)
{
    struct stat status = {0};
    bool is_list = !input->query && strcmp(input->path, "-") != 0;
    bool found = is_list && stat(input->path, &status) == 0 && access(input->path, R_OK) == 0;

    if (found && S_ISREG(status.st_mode) && !input->is_stream) {
        /* Unlike the time of modification, the time of change cannot be put back. */
        input->version = creel__arena_printf(
            arena, "urls/%jd/%ju/%jd.%09ld%s%s", (intmax_t)status.st_size, (uintmax_t)status.st_ino,
            (intmax_t)status.st_ctime, status.st_ctim.tv_nsec, input->column ? "/" : "",
            input->column ? input->column : "");
        return NULL;
    }
    if (input->remembered)
        return NULL;
    if (is_list && (!found || S_ISDIR(status.st_mode)))
        return creel__arena_printf(arena, "cannot read %s: %s", input->path,
                                   strerror(found ? EISDIR : errno));
    input->is_stream = !input->query;
    input->version = creel__arena_printf(arena, "urls/%" PRId64, creel__wall_ms());
    return input->query ? check_query(input, arena) : NULL;
}

/* scans.c: reads through an archive's files on other threads, for its index or for its pages. */
#include "app/archives/from_warc.h"

#include "async/deferred.h"
#include "base/scope.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_SCANS = 8
};

/* A list: the collection's version, the file's number, and the record's place. */
static const char place_key[] = "creel/warc";

/* Counted, because a cancelled coroutine ends before its thread. */
typedef struct scan {
    unsigned references;
    creel__warc_input *input;
    size_t file;
    bool pages_only;
    atomic_bool stop;
    creel__captures found;
    creel_deferred *done;
} scan;

static void scan_unref(void *data)
{
    scan *self = data;

    if (--self->references)
        return;
    creel__captures_free(&self->found);
    creel__warc_input_unref(self->input);
    free(self);
}

static const char *run_scan(void *data)
{
    scan *self = data;

    creel__captures_scan(&self->found, self->input->collection, self->file, self->pages_only,
                         &self->stop);
    return NULL;
}

static scan *begin_scan(creel__warc_input *input, size_t file, bool pages_only)
{
    scan *self = creel__malloc(sizeof *self);

    input->references++;
    *self = (scan){.references = 2, .input = input, .file = file, .pages_only = pages_only};
    self->done = creel_in_thread(run_scan, self, scan_unref);
    return self;
}

static void end_scan(scan *self)
{
    self->stop = true;
    if (self->done) {
        creel_cancel(self->done);
        creel_deferred_unref(self->done);
    }
    scan_unref(self);
}

static bool await_scan(scan *self, bool tells_damage)
{
    creel_deferred *done = self->done;

    self->done = NULL;

    const creel_result *result = creel_await(done);
    bool ok = creel_result_ok(result) && !self->found.error;

    if (!creel_result_ok(result))
        creel__scope_fail(creel_result_code(result), "%s", creel_result_message(result));
    else if (!ok)
        creel_error("%s", self->found.error);
    creel_result_release(result);
    if (!ok || !tells_damage)
        return ok;
    for (size_t i = 0; i < self->found.warnings.count; i++)
        creel_warn("%s", self->found.warnings.list[i]);
    if (self->found.damaged)
        creel__scope_count("warc/damaged", (int64_t)self->found.damaged);
    return true;
}

/* Returns whether to go on. */
typedef bool take_scan(scan *done, void *data);

/* Scans the first `count` files, several at a time, and hands them over from the last one down. */
static bool scan_files(creel__warc_input *input, size_t count, bool pages_only, take_scan *take,
                       void *data)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    size_t width = cores < 1 ? 1 : cores < MOST_SCANS ? (size_t)cores : MOST_SCANS;
    scan *running[MOST_SCANS] = {0};
    size_t unbegun = count;
    bool ok = true;

    for (size_t file = count; file > unbegun || (ok && file > 0);) {
        for (; ok && unbegun && file - unbegun < width; unbegun--)
            running[(unbegun - 1) % width] = begin_scan(input, unbegun - 1, pages_only);

        scan *oldest = running[--file % width];

        /* Where there is a source, the index would only repeat its warnings. */
        ok = ok && await_scan(oldest, pages_only || !input->gives_starts) && take(oldest, data);
        end_scan(oldest);
    }
    return ok;
}

static bool add_to_index(scan *done, void *index)
{
    creel__captures_join(index, &done->found);
    return true;
}

bool creel__warc_input_index(creel__warc_input *input)
{
    creel__captures index = {0};

    if (!scan_files(input, creel__collection_count(input->collection), false, add_to_index,
                    &index)) {
        creel__captures_free(&index);
        return false;
    }
    creel__captures_index(&index);
    input->index = index;
    return true;
}

static void note_place(const creel__warc_input *input, creel_request *req,
                       const creel__capture *page)
{
    const int64_t numbers[] = {creel__collection_version(input->collection), page->file,
                               page->place.offset, page->place.within, page->place.length};
    creel__arena scratch = {0};
    creel_value *place = creel__container_new(&scratch, CREEL_LIST);

    for (size_t i = 0; i < CREEL__COUNT(numbers); i++)
        creel_value_set_int(place, NULL, numbers[i]);
    creel_meta_set_value(req, place_key, place);
    creel__arena_clear(&scratch);
}

bool creel__warc_source_place(const creel__warc_input *input, const creel_request *req,
                              creel__capture *capture)
{
    const creel_value *place = creel_value_get(creel_meta(req), place_key);
    int64_t numbers[5];

    /* Other requests may have copied the meta. */
    if (creel_value_count(place) != CREEL__COUNT(numbers) || creel_request_depth(req) ||
        creel_request_redirects(req) || creel_request_is_inner(req))
        return false;
    for (size_t i = 0; i < CREEL__COUNT(numbers); i++)
        numbers[i] = creel_value_int(place->members[i], 0);
    *capture = (creel__capture){.file = (uint32_t)numbers[1],
                                .place = {numbers[2], numbers[3], numbers[4]}};
    return numbers[0] == creel__collection_version(input->collection) &&
           capture->file < creel__collection_count(input->collection);
}

static const char *state_key(const creel__warc_input *input, const char *name)
{
    return creel_format("%s/%s", input->version, name);
}

/* A file's pages commit with the note that it is done. One that was interrupted is read again, and
 * the seen set drops what it had started. */
static bool start_pages(scan *done, void *crawl)
{
    for (size_t i = 0; i < done->found.count; i++) {
        const creel__capture *page = &done->found.list[i];
        creel_request *req = creel_start(crawl, page->url, NULL);

        if (creel__coroutine_cancelled() || creel_stopping(crawl))
            return false;
        if (req && !page->is_revisit)
            note_place(done->input, req, page);
        creel__start_shape(req);
    }
    creel_state_add(crawl, state_key(done->input, "pages"), (int64_t)done->found.count);
    creel_state_set_int(crawl, state_key(done->input, "files_left"), (int64_t)done->file);
    return true;
}

/* The last file goes first: it is the newest, and the seen set keeps a URL's first request. */
void creel__warc_source_run(creel_crawl *crawl, void *data)
{
    creel__warc_input *input = data;
    size_t count = creel__collection_count(input->collection);
    size_t left =
        (size_t)creel_value_int(creel_state(crawl, state_key(input, "files_left")), (int64_t)count);

    if (scan_files(input, left < count ? left : count, true, start_pages, crawl) &&
        !creel_value_int(creel_state(crawl, state_key(input, "pages")), 0))
        creel_error("%s holds no HTML page; give the URLs to start from", input->path);
}

#include "storage/warc/captures.h"

#include "base/table.h"
#include "text/url.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    SCANNED_BLOCK_BYTES = 64 * 1024, /* enough for the headers */
    MOST_WARNINGS = 100
};

static const size_t no_original = SIZE_MAX;

/* A request or a capture. Writers put the two side by side in either order, and one names the
 * other. */
typedef struct half {
    bool present, is_request, is_get, listed;
    uint64_t id, partner, url;
    creel__fingerprint request;
} half;

typedef struct scan {
    creel__captures *found;
    creel__records records;
    uint32_t file;
    bool pages_only;
    half previous;
} scan;

static uint64_t hash_of(const char *text)
{
    return text && *text ? XXH3_64bits(text, strlen(text)) : 0;
}

static uint64_t field_hash(creel__records *records, const char *name)
{
    return hash_of(creel__record_field(records, name));
}

static bool field_url(creel__records *records, const char *name, creel__url *url)
{
    return creel__url_resolve(&records->arena, NULL,
                              creel__span_of(creel__record_field(records, name)), NULL, url);
}

static creel__fingerprint get_of(const creel__url *url)
{
    return creel__url_fingerprint(url, "GET", creel__span_of(NULL));
}

static creel__capture *append(creel__captures *self, size_t count)
{
    if (self->count + count > self->capacity) {
        self->capacity = (self->count + count) * 3 / 2;
        self->list = creel__realloc(self->list, self->capacity * sizeof *self->list);
    }
    self->count += count;
    return self->list + self->count - count;
}

static void read_request(creel__records *records, const creel__url *url, half *request)
{
    creel__buffer *block = &records->block;

    request->is_request = true;
    request->is_get = !block->len || strncmp(block->data, "GET ", 4) == 0;
    if (request->is_get)
        return;

    creel__message http =
        creel__message_parse(&records->arena, (creel__span){block->data, block->len});
    const char *method =
        creel__arena_copy(&records->arena, http.first_line, strcspn(http.first_line, " "));

    creel__message_keep_payload(&http, block);
    request->request = creel__url_fingerprint(url, method, (creel__span){block->data, block->len});
}

static bool is_html(const creel__message *message, const creel__url *url)
{
    if (creel__headers_get(&message->headers, "Content-Type"))
        return creel__message_says(message, "Content-Type", "html");
    return strcmp(url->text + url->path_start, "/robots.txt") != 0;
}

/* Returns whether it was listed. */
static bool add_capture(scan *self, const creel__url *url)
{
    creel__records *records = &self->records;
    bool is_revisit = creel__record_is(records, "revisit");
    creel__message message = records->head;
    int status = 200;

    if (!creel__record_is(records, "resource"))
        message = creel__message_parse_response(
            &records->arena, (creel__span){records->block.data, records->block.len}, &status);
    if (self->pages_only && (status / 100 != 2 || status == 206 || !is_html(&message, url)))
        return false;

    creel__capture *capture = append(self->found, 1);
    creel__url target;

    *capture = (creel__capture){.request = get_of(url),
                                .place = records->place,
                                .file = self->file,
                                .is_revisit = is_revisit || status == 304,
                                .is_poor = (!status && !is_revisit) || status >= 500 ||
                                           status == 206 || status == 408 || status == 429 ||
                                           (!is_revisit && field_hash(records, "WARC-Truncated"))};
    if (self->pages_only) {
        capture->url = creel__arena_strdup(&self->found->arena, url->text);
        return true;
    }
    /* A 304's own digest may be that of its empty body. */
    capture->digest = status == 304 ? 0 : field_hash(records, "WARC-Payload-Digest");
    capture->id = field_hash(records, capture->is_revisit ? "WARC-Refers-To" : "WARC-Record-ID");
    capture->target = is_revisit && field_url(records, "WARC-Refers-To-Target-URI", &target)
                          ? get_of(&target).low
                          : capture->request.low;
    return true;
}

static bool belong_together(const half *one, const half *other)
{
    if (!one->present || one->is_request == other->is_request || one->url != other->url)
        return false;
    if (one->partner)
        return one->partner == other->id || (other->partner && other->partner == one->id);
    return !other->partner || other->partner == one->id;
}

static void take_record(scan *self)
{
    creel__records *records = &self->records;
    bool is_request = creel__record_is(records, "request");
    creel__url url;

    if (!(is_request || creel__record_is(records, "response") ||
          creel__record_is(records, "revisit") || creel__record_is(records, "resource")) ||
        !field_url(records, "WARC-Target-URI", &url))
        return;

    half own = {.present = true,
                .id = field_hash(records, "WARC-Record-ID"),
                .partner = field_hash(records, "WARC-Concurrent-To"),
                .url = hash_of(url.text)};

    if (is_request)
        read_request(records, &url, &own);
    else
        own.listed = add_capture(self, &url);
    if (belong_together(&self->previous, &own)) {
        const half *request = is_request ? &own : &self->previous;

        if (!request->is_get && (own.listed || self->previous.listed)) {
            if (self->pages_only)
                self->found->count--;
            else
                self->found->list[self->found->count - 1].request = request->request;
        }
        own.present = false;
    }
    self->previous = own;
}

#define ORDER_BY(one, other) \
    if ((one) != (other))    \
    return (one) < (other) ? -1 : 1

static int by_place(const void *left, const void *right)
{
    const creel__capture *one = left, *other = right;

    ORDER_BY(one->file, other->file);
    ORDER_BY(one->place.offset, other->place.offset);
    ORDER_BY(one->place.within, other->place.within);
    return 0;
}

static int compare_requests(creel__fingerprint one, creel__fingerprint other)
{
    ORDER_BY(one.high, other.high);
    ORDER_BY(one.low, other.low);
    return 0;
}

/* Among the captures of one request, the best comes last. */
static int by_request(const void *left, const void *right)
{
    const creel__capture *one = left, *other = right;

    ORDER_BY(compare_requests(one->request, other->request), 0);
    ORDER_BY(other->is_poor, one->is_poor);
    return by_place(one, other);
}

static void keep_best(creel__captures *self)
{
    size_t kept = 0;

    qsort(self->list, self->count, sizeof *self->list, by_request);
    for (size_t i = 0; i < self->count; i++) {
        if (i + 1 == self->count ||
            compare_requests(self->list[i].request, self->list[i + 1].request))
            self->list[kept++] = self->list[i];
    }
    self->count = kept;
    qsort(self->list, self->count, sizeof *self->list, by_place);
}

void creel__captures_scan(creel__captures *self, creel__collection *collection, size_t file,
                          bool pages_only, const atomic_bool *stop)
{
    scan reading = {.found = self,
                    .records = {.most_kept = SCANNED_BLOCK_BYTES},
                    .file = (uint32_t)file,
                    .pages_only = pages_only};
    creel__records *records = &reading.records;
    creel__arena *arena = &self->arena;

    self->error = creel__collection_read(collection, file, records, arena);
    for (creel__record_verdict verdict;
         !self->error && !*stop &&
         (verdict = creel__records_next(records)) != CREEL__NO_MORE_RECORDS;) {
        if (verdict == CREEL__RECORD_READ)
            take_record(&reading);
        else if (++self->damaged <= MOST_WARNINGS)
            *CREEL__APPEND(arena, self->warnings) = creel__arena_printf(
                arena, "%s: %s%s",
                creel__collection_where(collection, file, records->place.offset, arena),
                records->fault,
                self->damaged == MOST_WARNINGS ? "; more damage in it is only counted" : "");
    }
    creel__collection_close(records);
    if (!self->error && creel__collection_warning(collection, file))
        *CREEL__APPEND(arena, self->warnings) = creel__collection_warning(collection, file);
    if (pages_only && self->count)
        keep_best(self);
}

void creel__captures_join(creel__captures *self, creel__captures *more)
{
    if (more->count)
        memcpy(append(self, more->count), more->list, more->count * sizeof *more->list);
    free(more->list);
    more->list = NULL;
    more->count = more->capacity = 0;
}

/* Each key that a revisit names comes to stand for the best original that has it. */
static void offer_original(creel__table *named, uint64_t key, creel__capture *original)
{
    const creel__capture *held = key ? creel__table_get(named, &key, sizeof key) : NULL;

    if (held &&
        (held->is_revisit ||
         (held->is_poor == original->is_poor ? by_place(held, original) < 0 : held->is_poor)))
        creel__table_put(named, &key, sizeof key)->value = original;
}

static void find_originals(creel__captures *self)
{
    creel__capture *end = self->list + self->count;
    creel__table named = {0};

    for (creel__capture *each = self->list; each < end; each++) {
        const uint64_t keys[] = {each->id, each->digest, each->target};

        for (size_t i = 0; each->is_revisit && i < CREEL__COUNT(keys); i++)
            creel__table_put(&named, &keys[i], sizeof *keys)->value = each;
    }
    for (creel__capture *each = self->list; named.count && each < end; each++) {
        const uint64_t keys[] = {each->id, each->digest, each->request.low};

        for (size_t i = 0; !each->is_revisit && i < CREEL__COUNT(keys); i++)
            offer_original(&named, keys[i], each);
    }
    for (creel__capture *each = self->list; each < end; each++) {
        const uint64_t keys[] = {each->id, each->digest, each->target};

        each->original = each->is_revisit ? no_original : (size_t)(each - self->list);
        for (size_t i = 0; each->original == no_original && i < CREEL__COUNT(keys); i++) {
            const creel__capture *found = creel__table_get(&named, &keys[i], sizeof *keys);
            /* The URL alone is not enough where the digests show another payload. */
            bool differs = i == 2 && each->digest && found->digest && each->digest != found->digest;

            if (!found->is_revisit && !differs)
                each->original = (size_t)(found - self->list);
        }
    }
    creel__table_clear(&named, NULL);
}

void creel__captures_index(creel__captures *self)
{
    if (!self->count)
        return;
    qsort(self->list, self->count, sizeof *self->list, by_request);
    find_originals(self);
}

const creel__capture *creel__captures_find(const creel__captures *self, creel__fingerprint request,
                                           const creel__capture **payload)
{
    size_t past = 0;

    for (size_t high = self->count; past < high;) {
        size_t middle = past + (high - past) / 2;

        if (compare_requests(self->list[middle].request, request) <= 0)
            past = middle + 1;
        else
            high = middle;
    }
    while (past-- > 0 && compare_requests(self->list[past].request, request) == 0) {
        if (self->list[past].original != no_original) {
            *payload = &self->list[self->list[past].original];
            return &self->list[past];
        }
    }
    return NULL;
}

void creel__captures_free(creel__captures *self)
{
    free(self->list);
    creel__arena_clear(&self->arena);
    *self = (creel__captures){0};
}

/* files.c: downloads the files that an item links to, and puts their paths and checksums in it.
 *
 * A URL is fetched once: items that want it meanwhile wait for the same download, and later ones
 * find it among the stage's stored keys. A failure is remembered only until the run ends. */
#include "base/clock.h"
#include "pipelines/fields.h"
#include "pipelines/file_folder.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    DOWNLOADS_PER_ITEM = 8
};

static const creel__setting_spec settings[] = {
    {"files", CREEL_SETTING_LIST, NULL, "Fields that hold a link, or a list of links, to download",
     .scope = CREEL__PER_CRAWL},
    {"files_dir", CREEL_SETTING_TEXT, "files", "Folder for downloaded files",
     .scope = CREEL__PER_CRAWL, .form = CREEL__PATH},
    {"files_max_size", CREEL_SETTING_SIZE, "1GB", "Largest file to download",
     .scope = CREEL__PER_CRAWL},
    {"files_timeout", CREEL_SETTING_SECONDS, "10m",
     "Longest time to download one file; 0 for no limit", .scope = CREEL__PER_CRAWL},
    {"files_max_age", CREEL_SETTING_SECONDS, "0",
     "Fetch a file again once it is this old; 0 for never", .scope = CREEL__PER_CRAWL},
    {"files_required", CREEL_SETTING_BOOL, "false",
     "Fail an item if one of its files cannot be downloaded", .scope = CREEL__PER_CRAWL},
    {0},
};

static const creel__field_syntax syntax = {.setting = "files", .example = "photo or product.photo"};

typedef struct files {
    creel__fields fields;
    creel__file_folder folder;
    void *under_way; /* a search tree of transfers */
    uint64_t draft_count;
} files;

/* How a download ended. With neither a file nor an error, it was cancelled. */
typedef struct download {
    creel__kept_file file;
    char error[300];
} download;

typedef struct waiter {
    struct waiter *next;
    creel_deferred *deferred;
} waiter;

typedef struct transfer {
    const char *key;
    waiter *waiters;
} transfer;

/* The links in one field, shared by the coroutines that fetch them. */
typedef struct batch {
    creel_stage *stage;
    const char **urls; /* NULL where there is nothing to fetch */
    download *downloads;
    size_t count, next;
} batch;

static const creel_value *setting(const creel_stage *self, const char *name)
{
    return creel_setting(creel_stage_crawl(self), name);
}

static bool has_ended(const download *got)
{
    return got->file.name[0] || got->error[0];
}

static const char *extension_of(const creel_response *res)
{
    static const char *const known[][2] = {
        {"image/jpeg", "jpg"},      {"image/png", "png"},         {"image/gif", "gif"},
        {"image/webp", "webp"},     {"image/avif", "avif"},       {"image/svg+xml", "svg"},
        {"application/pdf", "pdf"}, {"application/json", "json"}, {"text/csv", "csv"},
        {"text/html", "html"},      {"video/mp4", "mp4"},         {"audio/mpeg", "mp3"},
    };

    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcmp(creel_response_type(res), known[i][0]) == 0)
            return known[i][1];
    }

    const char *path = creel_url_part(creel_response_url(res), CREEL_URL_PATH);
    const char *extension = creel_regex(path, "\\.([A-Za-z0-9]{1,8})$");

    return extension ? extension : "";
}

static bool is_encoded(const creel_response *res)
{
    const char *coding = creel_response_header(res, "Content-Encoding");

    return coding && strcasecmp(coding, "identity") != 0;
}

/* With no `draft`, the body is decoded in memory. */
static const creel_result *fetch(creel_stage *self, const char *url, const char *draft)
{
    creel_request *req = creel_request_new(NULL, url);

    creel_request_set_header(req, "Accept", "*/*");
    creel_request_set_header(req, "Accept-Encoding", "identity");
    creel_request_override(req, "timeout", creel_value_text(setting(self, "files_timeout")));
    if (draft) {
        creel_request_override(req, "max_body", creel_value_text(setting(self, "files_max_size")));
        creel_request_set_save_path(req, draft);
    }
    return creel_await(creel_fetch(req));
}

/* A full disk is not the file's fault: the page stays pending, for a resume. */
static void stop_for_the_disk(creel_stage *self, const creel_result *failure)
{
    if (creel_result_code(failure) != CREEL_CANCELLED)
        creel_abort(creel_stage_crawl(self), "%s", creel_result_message(failure));
}

static void keep_draft(creel_stage *self, const creel_response *res, const char *draft,
                       download *got)
{
    const files *state = creel_stage_data(self);
    size_t size = 0;
    const void *body = creel_response_body(res, &size); /* empty if it was streamed */
    const creel_result *kept =
        creel_await(creel__file_folder_keep(&state->folder, draft, extension_of(res), body, size));

    if (creel_result_ok(kept))
        got->file = *(const creel__kept_file *)creel_result_data(kept);
    else
        stop_for_the_disk(self, kept);
}

static void fetch_file(creel_stage *self, const char *url, download *got)
{
    files *state = creel_stage_data(self);
    const char *draft =
        creel_format("%s/%llu", state->folder.drafts, (unsigned long long)state->draft_count++);
    const creel_result *result = fetch(self, url, draft);
    bool streamed = !is_encoded(creel_result_response(result));

    /* Object stores send what was uploaded compressed that way, whatever is asked for. */
    if (!streamed) {
        unlink(draft);
        result = fetch(self, url, NULL);
    }

    creel_response *res = creel_result_response(result);
    const char *failure = creel_result_message(result);

    if (creel_response_status(res) / 100 == 2)
        keep_draft(self, res, draft, got);
    else if (!failure)
        snprintf(got->error, sizeof got->error, "status %d", creel_response_status(res));
    else if (strstr(failure, draft))
        stop_for_the_disk(self, result);
    else if (streamed && creel_result_code(result) == CREEL_TOO_LARGE)
        snprintf(got->error, sizeof got->error, "it is larger than files_max_size");
    else if (creel_result_code(result) != CREEL_CANCELLED)
        snprintf(got->error, sizeof got->error, "%s", failure);
    if (!got->file.name[0])
        unlink(draft);
    creel_response_release(res);
}

static void remember(creel_stage *self, const char *key, const download *got)
{
    const files *state = creel_stage_data(self);
    creel_value *record = creel_map_new();

    if (got->error[0]) {
        creel_value_set_text(record, "error", got->error);
        creel_value_set_text(record, "run", state->folder.drafts);
    } else {
        creel_value_set_text(record, "path", got->file.name);
        creel_value_set_text(record, "sha256", got->file.sum.hex);
        creel_value_set_real(record, "at", creel__wall_seconds());
    }
    creel_store_put(self, key, record);
}

static const char *text_in(const creel_value *record, const char *key)
{
    const char *text = creel_value_text(creel_value_get(record, key));

    return text ? text : "";
}

/* Fills `got` if the record still holds. */
static void recall(creel_stage *self, const creel_value *record, download *got)
{
    const files *state = creel_stage_data(self);
    const char *name = text_in(record, "path");
    double age = creel__wall_seconds() - creel_value_real(creel_value_get(record, "at"), 0);
    bool can_fetch = !creel_value_bool(setting(self, "replay"), false);
    double max_age = can_fetch ? creel_value_real(setting(self, "files_max_age"), 0) : 0;

    /* Each run's drafts folder has a name of its own. */
    if (strcmp(text_in(record, "run"), state->folder.drafts) == 0) {
        snprintf(got->error, sizeof got->error, "%s", text_in(record, "error"));
    } else if (*name && (max_age == 0 || age < max_age) &&
               access(creel_format("%s/%s", state->folder.path, name), F_OK) == 0) {
        snprintf(got->file.name, sizeof got->file.name, "%s", name);
        snprintf(got->file.sum.hex, sizeof got->file.sum.hex, "%s", text_in(record, "sha256"));
    }
}

static void recall_or_fetch(creel_stage *self, const char *url, const char *key, download *got)
{
    creel_crawl *crawl = creel_stage_crawl(self);
    const creel_result *stored = creel_await(creel_store_get(self, key));

    if (!creel_result_ok(stored))
        return;
    recall(self, creel_result_value(stored), got);
    if (has_ended(got))
        return;
    fetch_file(self, url, got);
    if (has_ended(got)) {
        remember(self, key, got);
        creel_stats_add(crawl, got->error[0] ? "files/failed" : "files/downloaded", 1);
    }
}

static int by_key(const void *left, const void *right)
{
    return strcmp(((const transfer *)left)->key, ((const transfer *)right)->key);
}

static void *copy_of(const void *bytes, size_t size)
{
    void *copy = malloc(size);

    if (!copy)
        abort();
    return memcpy(copy, bytes, size);
}

/* False if the wait was cancelled. */
static bool wait_for(transfer *other, download *got)
{
    waiter us = {other->waiters, creel_deferred_new(NULL, NULL, NULL)};

    other->waiters = copy_of(&us, sizeof us);

    const creel_result *result = creel_await(creel_deferred_ref(us.deferred));

    if (creel_result_ok(result))
        *got = *(const download *)creel_result_data(result);
    return creel_result_ok(result);
}

/* False if it was cancelled. */
static bool obtain(creel_stage *self, const char *url, download *got)
{
    files *state = creel_stage_data(self);
    transfer ours = {.key = creel_request_fingerprint(creel_request_new(NULL, url))};

    /* When the page that began a transfer is cancelled, one that waited takes over. */
    for (transfer **other; (other = tfind(&ours, &state->under_way, by_key));) {
        if (!wait_for(*other, got) || has_ended(got))
            return has_ended(got);
    }
    if (!tsearch(&ours, &state->under_way, by_key))
        abort();
    recall_or_fetch(self, url, ours.key, got);
    tdelete(&ours, &state->under_way, by_key);
    for (waiter *next; ours.waiters; ours.waiters = next) {
        next = ours.waiters->next;
        creel_resolve(ours.waiters->deferred, copy_of(got, sizeof *got), free);
        creel_deferred_unref(ours.waiters->deferred);
        free(ours.waiters);
    }
    return has_ended(got);
}

static creel_deferred *work_through(void *data)
{
    batch *links = data;

    while (links->next < links->count) {
        size_t at = links->next++;

        if (links->urls[at] && !obtain(links->stage, links->urls[at], &links->downloads[at]))
            return creel_fail_with(CREEL_CANCELLED, "cancelled");
    }
    return creel_pass();
}

static const creel_result *obtain_all(batch *links)
{
    creel_deferred *workers[DOWNLOADS_PER_ITEM];
    size_t count = 0;

    while (count < DOWNLOADS_PER_ITEM && links->next < links->count)
        workers[count++] = creel_spawn(work_through, links, NULL);
    return creel_await(creel_all(workers, count));
}

static batch *batch_of(creel_stage *self, const creel_item *item, const creel_value *const *links,
                       size_t count)
{
    batch *made = creel_alloc(sizeof *made);

    *made = (batch){.stage = self,
                    .urls = creel_alloc(count * sizeof *made->urls),
                    .downloads = creel_alloc(count * sizeof *made->downloads),
                    .count = count};
    for (size_t i = 0; i < count; i++) {
        const char *link =
            creel_value_type(links[i]) == CREEL_TEXT ? creel_value_text(links[i]) : NULL;

        if (creel_value_type(links[i]) == CREEL_NULL || (link && !link[strspn(link, " \t\r\n")]))
            continue;
        made->urls[i] = creel_response_resolve(creel_item_response(item), link);
        if (!made->urls[i])
            snprintf(made->downloads[i].error, sizeof made->downloads[i].error,
                     "it is not an http or https link");
    }
    return made;
}

/* NULL, or how the item fails. */
static creel_deferred *download_field(creel_stage *self, creel_item *item, const creel_value *value)
{
    bool is_list = creel_value_type(value) == CREEL_LIST;
    const creel_value *const *links = is_list ? creel_value_members(value) : &value;
    batch *all = batch_of(self, item, links, is_list ? creel_value_count(value) : 1);
    const creel_result *result = obtain_all(all);
    creel_value *paths = creel_list_new(), *sums = creel_list_new();

    if (!creel_result_ok(result))
        return creel_forward(result);
    for (size_t i = 0; i < all->count; i++) {
        const download *got = &all->downloads[i];

        creel_value_set_text(paths, NULL, got->file.name[0] ? got->file.name : NULL);
        creel_value_set_text(sums, NULL, got->file.name[0] ? got->file.sum.hex : NULL);
        if (!got->error[0])
            continue;

        const char *complaint =
            creel_format("cannot download %.300s: %s",
                         all->urls[i] ? all->urls[i] : creel_value_json(links[i]), got->error);

        if (creel_value_bool(setting(self, "files_required"), false))
            return creel_fail("%s", complaint);
        creel_warn("%s", complaint);
    }
    creel_item_set_value(item, creel_format("%s_path", creel_value_key(value)),
                         is_list ? paths : creel_value_at(paths, "/0"));
    creel_item_set_value(item, creel_format("%s_sha256", creel_value_key(value)),
                         is_list ? sums : creel_value_at(sums, "/0"));
    return NULL;
}

static creel_deferred *download_files(creel_stage *self, creel_item *item)
{
    CREEL__EACH_FIELD(field, self, item) {
        const creel_value *value = creel_item_value(item, field->name);
        creel_deferred *failure = value ? download_field(self, item, value) : NULL;

        if (failure)
            return failure;
    }
    return creel_pass();
}

static creel_deferred *close_stage(creel_stage *self)
{
    files *state = creel_stage_data(self);

    creel__file_folder_close(&state->folder);
    return creel__fields_close(self);
}

static creel_deferred *open_stage(creel_stage *self)
{
    files *state = creel_stage_data(self);
    const char *path = creel_value_text(setting(self, "files_dir"));
    creel_deferred *opened = creel__fields_open(self, &syntax);

    if (!state->fields.count || creel__file_folder_open(&state->folder, path))
        return opened;
    creel_deferred_unref(opened);
    opened = creel_fail("cannot write in files_dir, \"%s\": %s", path, strerror(errno));
    creel_deferred_unref(close_stage(self));
    return opened;
}

CREEL_PROCESSOR(.name = "files", .order = 800, .coroutine = true,
                .declares = CREEL__SETTINGS_IN(settings), .data_size = sizeof(files),
                .open = open_stage, .close = close_stage, .item = download_files);

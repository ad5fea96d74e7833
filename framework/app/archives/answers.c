/* answers.c: the stage that answers from an archive. It stands where the network would, so the
 * other stages follow redirects and undo Content-Encoding just as they do in a live crawl. */
#include "app/archives/from_warc.h"

#include "base/scope.h"
#include "base/setting_spec.h"
#include "http/response.h"
#include "storage/file/logins.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const creel__setting_spec settings[] = {
    {"from_warc", CREEL_SETTING_TEXT, NULL,
     "Read every response from this WARC file, WACZ file or folder instead of the network",
     .scope = CREEL__PER_CRAWL, .form = CREEL__PATH},
    {0},
};

const creel_setting_row *const creel__from_warc_settings = CREEL__SETTINGS_IN(settings);

creel__warc_input *creel__warc_input_open(const char *path, creel__arena *arena, const char **error)
{
    creel__collection *collection = creel__collection_open(path, arena, error);

    if (!collection)
        return NULL;

    creel__warc_input *input = creel__malloc(sizeof *input);

    *input = (creel__warc_input){.references = 1, .collection = collection};
    input->path = creel__arena_strdup(&input->arena, path);
    input->version =
        creel__arena_printf(&input->arena, "warc/%" PRIx64, creel__collection_version(collection));
    return input;
}

void creel__warc_input_unref(creel__warc_input *input)
{
    if (!input || --input->references)
        return;
    creel__captures_free(&input->index);
    creel__collection_free(input->collection);
    creel__arena_clear(&input->arena);
    free(input);
}

bool creel__warc_input_replaces(const creel__warc_input *input, const char *stage)
{
    CREEL_EACH(name, CREEL_LIST("robots", "retry", "autothrottle", "cache", "revalidate",
                                "sessions", "proxies")) {
        if (strcmp(stage, name) == 0)
            return true;
    }
    /* Where every page is wanted, one that refreshes must not give way to its target. */
    return input->gives_starts && strcmp(stage, "meta_refresh") == 0;
}

/* The thread that reads does not touch `request`, which a cancelled page may have freed. */
typedef struct reading {
    creel__warc_input *input;
    const creel_request *request;
    creel__capture capture, payload;
    bool is_revisit, is_head;
    int64_t max_body;
    char *save_path;
    creel__archived_answer answer;
} reading;

static void free_reading(void *data)
{
    reading *self = data;

    creel__archived_answer_free(&self->answer);
    creel__warc_input_unref(self->input);
    free(self->save_path);
    free(self);
}

static const char *save_body(reading *self)
{
    creel__buffer *body = &self->answer.body;
    FILE *file = fopen(self->save_path, "wbe");
    bool written = file && fwrite(creel__buffer_text(body), 1, body->len, file) == body->len;

    creel__buffer_free(body);
    if (file && fclose(file) == 0 && written)
        return NULL;
    return creel_format("cannot write %s: %s", self->save_path, strerror(errno));
}

static const char *read_answer(void *data)
{
    reading *self = data;
    creel__archived_answer *answer = &self->answer;

    creel__capture_read(self->input->collection, self->is_revisit ? &self->capture : &self->payload,
                        &self->payload, self->max_body, answer);
    if (self->is_head)
        creel__buffer_free(&answer->body);
    return !answer->error && self->save_path && answer->status / 100 == 2 ? save_body(self) : NULL;
}

static creel_deferred *give_answer(const creel_result *result, void *unused)
{
    reading *self = creel_result_data(result);
    creel__archived_answer *answer = &self->answer;

    if (answer->error)
        return creel_fail_with(answer->code, "%s", answer->error);
    if (answer->truncated && self->save_path)
        return creel_fail_with(CREEL_TRUNCATED, "the archive holds only the start of the file");
    if (answer->truncated)
        creel_warn("the archive holds only the start of the body");

    creel_response *res = creel_response_new(self->request, answer->status);

    for (uint32_t i = 0; i < answer->headers.count; i++)
        creel_response_add_header(res, answer->headers.list[i].name, answer->headers.list[i].value);
    if (res)
        creel__response_take_body(res, &answer->body);
    return creel_answer(res);
}

static creel_deferred *answer_from(creel__warc_input *input, const creel_request *req,
                                   const creel__capture *capture, const creel__capture *payload)
{
    reading *self = creel__malloc(sizeof *self);

    input->references++;
    *self = (reading){.input = input,
                      .request = req,
                      .capture = *capture,
                      .payload = *payload,
                      .is_revisit = capture != payload,
                      .is_head = strcmp(req->method, "HEAD") == 0,
                      .max_body = creel_value_int(creel_request_setting(req, "max_body"), 0),
                      .save_path = creel__strdup(req->save_to)};
    return creel_then(creel_in_thread(read_answer, self, free_reading), give_answer, NULL, NULL);
}

typedef struct lookup {
    creel__warc_input *input;
    const creel_request *request;
} lookup;

/* The request as Creel archives it: with no login in its URL, and with its secrets masked. */
static creel__fingerprint as_archived(const creel__secrets *secrets, const creel_request *req,
                                      const char *method)
{
    creel__arena *arena = creel__scope_arena();
    const char *text = creel__without_logins(arena, req->url.text);
    creel__url url;

    if (!creel__url_split(creel__mask_text(secrets, CREEL__HIDE, arena, text), &url))
        url = req->url;
    return creel__url_fingerprint(&url, method,
                                  creel__mask(secrets, CREEL__HIDE_IN_MESSAGE, arena, req->body));
}

static const creel__capture *find(const lookup *asked, const char *method,
                                  const creel__capture **payload)
{
    const creel__warc_input *input = asked->input;
    const creel_request *req = asked->request;
    const creel__capture *exact = creel__captures_find(
        &input->index, creel__url_fingerprint(&req->url, method, req->body), payload);

    return exact ? exact
                 : creel__captures_find(&input->index, as_archived(input->secrets, req, method),
                                        payload);
}

static creel_deferred *look_in_index(const creel_result *result, void *data)
{
    const lookup *asked = data;
    const creel_request *req = asked->request;
    const creel__capture *payload = NULL;
    const creel__capture *capture = find(asked, req->method, &payload);

    if (!capture && strcmp(req->method, "HEAD") == 0)
        capture = find(asked, "GET", &payload);
    return capture ? answer_from(asked->input, req, capture, payload)
                   : creel_drop("not in the archive");
}

static creel_deferred *look_up(creel_stage *stage, creel_request *req)
{
    creel__warc_input *input = creel_stage_data(stage);
    creel__capture capture;

    if (creel__warc_source_place(input, req, &capture))
        return answer_from(input, req, &capture, &capture);

    lookup *asked = creel_alloc(sizeof *asked);

    *asked = (lookup){input, req};
    return creel_then(creel_once_get(input->indexing), look_in_index, asked, NULL);
}

static creel_deferred *make_index(void *input)
{
    return creel__warc_input_index(input) ? creel_pass() : NULL;
}

/* The source's requests say where their pages are, so such a crawl may never need the index. */
static creel_deferred *open_stage(creel_stage *stage)
{
    creel__warc_input *input = creel_stage_data(stage);

    input->indexing = creel_once_new(make_index, input, NULL);
    return input->gives_starts ? creel_pass() : creel_once_get(input->indexing);
}

static creel_deferred *close_stage(creel_stage *stage)
{
    creel__warc_input *input = creel_stage_data(stage);

    creel_once_free(input->indexing);
    input->indexing = NULL;
    return creel_pass();
}

void creel__warc_input_add_stage(creel__warc_input *input, creel__blueprint *blueprint)
{
    static const creel_middleware stage = {.size = sizeof stage,
                                           .name = "from_warc",
                                           .order = INT_MAX,
                                           .open = open_stage,
                                           .close = close_stage,
                                           .request = look_up};

    creel__blueprint_add_stage(blueprint, CREEL_KIND_MIDDLEWARE, &stage,
                               (creel__stage_options){.built_in = true, .data = input});
}

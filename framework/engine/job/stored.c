/* stored.c: responses and links that are kept in the crawl file, and reading responses back. */
#include "engine/job/private.h"

#include <stdlib.h>

const creel__tag creel__response_tag = {"response"};

static bool wants_links(const creel__job *job)
{
    return job->jobs->store_links && job->kind == CREEL__PAGE && job->response->status / 100 == 2;
}

bool creel__storing_wanted(const creel__job *job)
{
    return !job->attempt.failure &&
           ((job->jobs->store_bodies && !job->request->save_to) || wants_links(job));
}

static const char *charset_of(const creel_response *res)
{
    const char *type = creel_response_type(res);
    bool is_text =
        !*type || strncmp(type, "text/", 5) == 0 || strstr(type, "xml") || strstr(type, "json");

    if (!is_text)
        return NULL;

    /* Asked on the side: it must not count as the callback's reading of the page. */
    creel_response look = {.request = res->request, .headers = res->headers, .body = res->body};
    const char *charset = creel__response_charset(&look);

    creel__arena_clear(&look.arena);
    return charset;
}

static void keep_response(const creel__job *job)
{
    const creel_response *res = job->response;
    creel__arena *arena = &job->outcome->arena;
    creel__stored_response *stored = CREEL__APPEND(arena, job->outcome->responses);
    creel__span body;

    body.data = creel_response_body(res, &body.len);
    body = creel__mask(job->jobs->context.secrets, CREEL__HIDE, creel__response_arena(res), body);
    *stored = (creel__stored_response){
        .asked = creel__request_fingerprint(job->request),
        .ended = creel__request_fingerprint(job->attempt.hop),
        .url = creel__arena_strdup(arena, job->attempt.hop->url.text),
        .status = res->status,
        .body = job->jobs->context.store->results->pack_body(arena, body, charset_of(res)),
        .inner = job->kind == CREEL__FETCH,
        .caller = job->kind == CREEL__FETCH ? job->page_id : 0,
    };
    for (uint32_t i = 0; i < res->headers.count; i++)
        creel__headers_add(&stored->headers, arena, creel__span_of(res->headers.list[i].name),
                           creel__span_of(res->headers.list[i].value));
}

static void keep_links(const creel__job *job)
{
    creel__page_links links = creel__response_links(job->response, true);
    creel__arena *arena = &job->outcome->arena;

    for (size_t i = 0; i < links.count && creel__arena_may_grow(arena, "its links"); i++) {
        const creel__page_link *link = &links.list[i];

        if (link->kind != CREEL__ANCHOR_LINK)
            continue;
        *CREEL__APPEND(arena, job->outcome->links) =
            (creel__stored_link){creel__arena_copy(arena, link->url.text, link->url.len),
                                 creel__arena_strdup(arena, link->text), link->nofollow};
    }
    job->response->derived.used = 0;
}

void creel__storing_run(creel__work *work)
{
    CREEL__METER(&creel__meters.storage);
    creel__job *job = CREEL__CONTAINER(work, creel__job, work);
    /* The job's own scope belongs to the loop. */
    creel__scope scope = {.lineage.memory_limit =
                              job->kind == CREEL__PAGE ? job->jobs->memory_limit : 0};
    creel__scope *previous = creel__scope_enter(&scope);

    /* A body that does not compress is held once more here, and twice by SQLite. */
    if (job->jobs->store_bodies && creel__may_take(3 * job->response->body.len, "storing its body"))
        keep_response(job);
    if (wants_links(job))
        keep_links(job);
    job->storing_failure = creel__arena_strdup(&job->response->arena, scope.failure);
    creel__scope_enter(previous);
    creel__arena_clear(&scope.arena);
}

typedef struct lookup {
    creel__fingerprint fingerprint;
    creel__arena arena;
    creel__stored_response found;
} lookup;

static bool find_response(creel__store *store, void *data)
{
    lookup *self = data;

    return store->results->find_response(store, self->fingerprint, &self->arena, &self->found);
}

static void free_lookup(void *data)
{
    creel__arena_clear(&((lookup *)data)->arena);
    free(data);
}

static creel_deferred *make_response(const creel_result *result, void *data)
{
    const creel__stored_response *found = &((const lookup *)creel_result_data(result))->found;
    const creel_request *req = data;

    if (!found->status || req->attempt->request != req || creel__job_of(req->attempt)->downloaded)
        return creel_pass();

    /* Not by the URL, which is stored without its login. */
    creel__fingerprint here = creel__request_fingerprint(req->attempt->hop);
    if (memcmp(&found->ended, &here, sizeof here) != 0 &&
        strcmp(found->url, req->attempt->hop->url.text) != 0) {
        creel_request *ended = creel_request_redirect(req, found->url);

        if (!ended)
            return creel_pass();
        ended->attempt = req->attempt;
        ended->original = req->original;
        ended->redirects++;
        creel_request_host(ended);
        req = ended;
    }

    creel_response *res =
        creel__job_adopt(creel__job_of(req->attempt), creel__response_new(req, found->status));
    for (uint32_t i = 0; i < found->headers.count; i++)
        creel_response_add_header(res, found->headers.list[i].name, found->headers.list[i].value);
    creel_response_set_body(res, found->body.data, found->body.len);
    return creel__succeed_tagged(&creel__response_tag, res, NULL);
}

creel_deferred *creel_stored_response(const creel_request *req)
{
    const creel__job *job = creel__job_running();

    if (!req || !job || req->attempt != &job->attempt || job->downloaded)
        return creel_fail_with(CREEL_MISUSE, "creel_stored_response takes the request that a "
                                             "downloader middleware's hook was given");

    lookup *self = creel__malloc(sizeof *self);
    *self = (lookup){.fingerprint = creel__request_fingerprint(req->attempt->hop)};
    return creel_then(
        creel__writer_ask(job->jobs->context.writer, find_response, self, free_lookup),
        make_response, job->attempt.request, NULL);
}

creel_response *creel_result_response(const creel_result *result)
{
    return result ? creel__result_tagged(result, &creel__response_tag) : NULL;
}

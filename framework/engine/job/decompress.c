/* decompress.c: undoes Content-Encoding on the pool, within the body budget.
 *
 * A body's size is known only afterwards. So each first gets a small allowance, and the few that
 * need more then go one at a time, when the budget has room.
 *
 * While the pool is full, bodies wait as they are. Unpacked, they would wait for their callbacks in
 * several times the memory, and be out of the cache by then. */
#include "base/plural.h"
#include "engine/job/private.h"

#include "http/decode.h"

#include <stdlib.h>

enum {
    FIRST_ALLOWANCE = 2 * 1024 * 1024
};

typedef struct decoding {
    creel__work work;
    creel__link link;
    creel__job *job;
    creel_response *response;
    creel_deferred *done;
    const char *codings;
    creel__buffer encoded, decoded;
    creel__body_facts facts;
    size_t allowance, max_body;
    creel_code code;
    const char *error;
    bool large;
} decoding;

static void decode(creel__work *work)
{
    CREEL__METER(&creel__meters.parsing);
    decoding *self = (decoding *)work;

    self->code =
        creel__decode_content((creel__span){self->encoded.data, self->encoded.len}, self->codings,
                              self->allowance, &self->decoded, &self->error);
    if (self->code == CREEL_OK)
        self->facts = creel__body_facts_of((creel__span){self->decoded.data, self->decoded.len});
}

static void finish(decoding *self)
{
    creel__job *job = self->job;
    bool changed = self->code == CREEL_OK && self->decoded.data;

    job->jobs->decoding--;
    creel__wake(creel__job_control(job));
    creel__response_take_body(self->response, changed ? &self->decoded : &self->encoded);
    if (changed) {
        self->response->derived.facts = self->facts;
        creel_response_remove_header(self->response, "Content-Encoding");
        creel_response_remove_header(self->response, "Content-Length");
    }
    if (job->outcome && job->kind == CREEL__PAGE)
        creel__job_hold(job, self->response->body.len);
    creel__buffer_free(&self->encoded);
    creel__buffer_free(&self->decoded);
    if (self->code == CREEL_TOO_LARGE)
        creel_reject(self->done, self->code, "the body decompresses to more than %s (%zu byte%s)",
                     creel__request_body_limit(self->response->request).name, self->max_body,
                     creel__plural((int64_t)self->max_body));
    else if (self->code)
        creel_reject(self->done, self->code, "%s", self->error);
    else
        creel_resolve(self->done, NULL, NULL);
    creel_deferred_unref(self->done);
    creel__scope_unref(job->scope);
    free(self);
}

static void after_decoding(creel__work *work)
{
    decoding *self = (decoding *)work;
    creel__jobs *jobs = self->job->jobs;

    if (self->large)
        jobs->decoding_large = false;
    if (self->code != CREEL_TOO_LARGE || self->allowance == self->max_body) {
        finish(self);
        return;
    }
    creel__buffer_free(&self->decoded);
    self->allowance = self->max_body;
    self->large = true;
    creel__list_add(&jobs->large_bodies, &self->link);
    creel__wake(jobs->context.control);
}

static void submit_waiting(creel__jobs *jobs)
{
    while (jobs->packed_bodies.first && !creel__pool_is_full(jobs->pool))
        creel__pool_submit(
            jobs->pool,
            &CREEL__CONTAINER(creel__list_pop(&jobs->packed_bodies), decoding, link)->work);
}

void creel__decompress_pump(creel__jobs *jobs)
{
    submit_waiting(jobs);
    /* Only a page that is being processed is sure to give memory back. */
    while (jobs->large_bodies.first && !jobs->decoding_large &&
           (creel__hosts_can_hold_more(jobs->context.hosts) || !jobs->load.processing)) {
        decoding *self = CREEL__CONTAINER(creel__list_pop(&jobs->large_bodies), decoding, link);

        if (!self->job->outcome) {
            finish(self);
        } else {
            jobs->decoding_large = true;
            creel__pool_submit(jobs->pool, &self->work);
        }
    }
}

creel_deferred *creel_response_decompress(creel_response *res)
{
    const char *codings = NULL;

    CREEL_EACH(header, creel_response_headers(res, "Content-Encoding"))
        codings = codings ? creel__arena_printf(&res->arena, "%s, %s", codings, header) : header;
    if (!codings || !res->body.len || !res->request->attempt || !creel__on_loop(__func__))
        return creel_pass();

    creel__job *job = creel__job_of(res->request->attempt);
    size_t max_body = creel__request_body_limit(res->request).bytes;
    decoding *self = creel__malloc(sizeof *self);

    *self = (decoding){
        .work = {.run = decode, .done = after_decoding},
        .job = job,
        .response = res,
        .done = creel_deferred_new(NULL, NULL, NULL),
        .codings = codings,
        .encoded = res->body,
        .allowance =
            job->kind == CREEL__PAGE && max_body > FIRST_ALLOWANCE ? FIRST_ALLOWANCE : max_body,
        .max_body = max_body,
    };
    res->body = (creel__buffer){0};
    creel__scope_ref(job->scope);
    job->jobs->decoding++;

    creel_deferred *done = creel_deferred_ref(self->done);
    creel__list_add(&job->jobs->packed_bodies, &self->link);
    submit_waiting(job->jobs);
    return done;
}

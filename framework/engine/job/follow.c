/* follow.c: how a callback adds items and requests to its page's outcome. */
#include "engine/job/private.h"

#include <libxml/tree.h>

enum {
    REQUESTS_PER_ASKING = 4096,
    SUBMISSION_BYTES = 450 /* for a request, in the outcome, the seen set and the scheduler */
};

/* The job that can still take items and requests; or else NULL, and the caller has failed. */
static creel__job *collecting_job(const char *function)
{
    creel__job *job = creel__job_running();

    if (job && job->kind != CREEL__FETCH && !job->draft.submitting)
        return job;
    creel__scope_fail(CREEL_MISUSE,
                      "%s was called when its page was over; await the work in the callback, or "
                      "start it with creel_background",
                      function);
    return NULL;
}

creel_item *creel_emit(creel_response *res, const char *type)
{
    creel__job *job = res ? collecting_job(__func__) : NULL;

    if (job && (!type || !*type)) {
        creel__scope_fail(CREEL_MISUSE, "creel_emit needs the name of a table");
        return NULL;
    }
    if (!job || !creel__arena_may_grow(job->kind == CREEL__PAGE ? &job->outcome->arena : job->arena,
                                       "its items"))
        return NULL;
    return creel__job_add_item(job, type, 0);
}

static creel_request *request_for(const creel__job *job, creel__arena *arena, const creel__url *url)
{
    creel_request *req = creel__request_new(arena, url);

    if (job) {
        req->crawl = creel__job_control(job)->crawl;
        req->settings = creel__job_control(job)->settings;
        req->depth = job->request ? job->request->depth + (job->kind == CREEL__PAGE) : 0;
        req->from_public = job->from_public;
    }
    return req;
}

creel_request *creel_request_new(const creel_response *res, const char *link)
{
    const creel__job *job = creel__job_running();
    creel__arena *arena = job ? job->arena : creel__scope_arena();
    creel__url url;

    if (!link || !(res ? creel__response_resolve(res, arena, creel__span_of(link), &url)
                       : creel__url_resolve(arena, NULL, creel__span_of(link), NULL, &url)))
        return NULL;

    /* A task that others wait for can outlive the job that began it. */
    creel_request *req = request_for(job ? job : creel__job_behind(), arena, &url);
    if (res && res->request->attempt) {
        const creel__job *source = creel__job_of(res->request->attempt);

        req->crawl = res->request->crawl;
        req->settings = res->request->settings;
        req->from_public |= source->from_public;
    }
    return req;
}

static creel_request *schedule(creel__job *job, creel_request *req, creel_callback *callback)
{
    if (!(req->callback = creel__callback_name(job->jobs->context.blueprint, callback)))
        return NULL;
    if (!req->scheduled) {
        size_t count = job->output.requests.count;

        if (count % REQUESTS_PER_ASKING == 0 &&
            !creel__may_take(count * (SUBMISSION_BYTES + req->url.len), "its links"))
            return NULL;
        req->position = (uint32_t)count;
        *CREEL__APPEND(job->arena, job->output.requests) = req;
    }
    req->scheduled = true;
    return req;
}

creel_request *creel_schedule(creel_request *req, creel_callback *callback)
{
    creel__job *job = req ? collecting_job(__func__) : NULL;

    if (job && req->arena != job->arena)
        req = creel__request_copy(job->arena, req);
    return job ? schedule(job, req, callback) : NULL;
}

creel_request *creel_follow(creel_response *res, const char *link, creel_callback *callback)
{
    creel_request *req = creel_request_new(res, link);
    creel__job *job = req ? collecting_job(__func__) : NULL;

    return job ? schedule(job, req, callback) : NULL;
}

creel_request *creel__follow_again(creel_response *res, const char *link)
{
    const creel_request *old = creel_request_original(res->request);
    creel_request *req = creel_follow(res, link, NULL);

    if (!req)
        return NULL;
    creel_request_set_body(req, NULL, old->body.len ? old->body.data : NULL, old->body.len);
    creel_request_set_method(req, old->method);
    for (uint32_t i = 0; i < old->headers.count; i++)
        creel_request_set_header(req, old->headers.list[i].name, old->headers.list[i].value);
    req->meta = creel__value_copy(req->arena, old->meta);
    req->overrides = creel__value_copy(req->arena, old->overrides);
    req->priority = old->priority;
    return req;
}

creel_request *creel__follow_url(creel_response *res, const creel__url *url,
                                 creel_callback *callback)
{
    creel__job *job = collecting_job("creel_follow");

    if (!job || !creel__arena_may_grow(job->arena, "its links"))
        return NULL;
    /* Only the page's own response, and its callback's scope, are sure to last until submission. */
    if (res != job->response || creel__scope_current() != job->callback_scope)
        return creel_follow(res, url->text, callback);
    return schedule(job, request_for(job, job->arena, url), callback);
}

size_t creel_follow_css(creel_response *res, const char *selector, creel_callback *callback)
{
    size_t count = 0;

    CREEL_EACH(node, creel_css(creel_html(res), selector)) {
        bool is_element = ((const xmlNode *)node)->type == XML_ELEMENT_NODE;

        count +=
            creel_follow(res, is_element ? creel_node_attr(node, "href") : creel_node_text(node),
                         callback) != NULL;
    }
    return count;
}

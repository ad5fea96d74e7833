/* identity.c: which URLs count as one page, beyond what a fingerprint evens out. */
#include "engine/job/private.h"

void creel__strip_params(const creel__jobs *jobs, creel_request *req)
{
    const char *url = jobs->params.strip || jobs->params.keep
                          ? creel__url_without_params(req->arena, &req->url, jobs->params)
                          : NULL;

    if (url)
        creel__request_aim(req, NULL, url);
}

void creel__job_claim(creel__job *job, const creel_request *req)
{
    if (job->jobs->params.strip || job->jobs->params.keep) {
        creel_request *copy = creel__request_copy(job->arena, req);

        creel__strip_params(job->jobs, copy);
        req = copy;
    }
    job->outcome->claim = creel__request_fingerprint(req);
}

void creel_response_claim(const creel_response *res, const char *link)
{
    creel__job *job = creel__job_running();

    if (!res || !link)
        return;
    if (!job || job->kind != CREEL__PAGE || job->response != res || job->draft.submitting) {
        creel__scope_fail(CREEL_MISUSE, "creel_response_claim takes the page that a callback or a "
                                        "spider middleware was given");
        return;
    }

    creel_request *claimed = creel__request_copy(job->arena, job->attempt.hop);
    if (job->outcome->claims_url && creel__request_aim(claimed, &res->request->url, link))
        creel__job_claim(job, claimed);
}

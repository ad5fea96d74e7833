/* stage_services.c: what a stage can ask of its crawl: its data, its hosts and its stored keys. */
#include "base/own_text.h"
#include "engine/job/private.h"

creel_crawl *creel_stage_crawl(const creel_stage *self)
{
    return self ? self->crawl : NULL;
}

void *creel_stage_data(const creel_stage *self)
{
    return self ? self->data : NULL;
}

void creel_stage_disable(creel_stage *self)
{
    if (self)
        self->disabled = true;
}

creel_stage *creel_crawl_stage(const creel_crawl *crawl, const char *name)
{
    const creel__chain *stages = crawl ? &creel__jobs_of(crawl)->context.blueprint->stages : NULL;
    creel_stage *built_in = NULL;

    /* If a plugin's stage has the name of one of ours, neither may get the other's data. */
    for (size_t i = 0; stages && name && i < stages->count; i++) {
        creel_stage *stage = stages->list[i];

        if (strcmp(stage->as.head.name, name) != 0)
            continue;
        if (creel__is_own_text(stage->as.head.name))
            built_in = stage->disabled ? built_in : stage;
        else if (!stage->disabled && !creel__is_own_text(name))
            return stage;
    }
    return built_in;
}

/* NULL if the stage cannot use them now. */
static const creel__job_context *services(const creel_stage *self, const char *function)
{
    const creel__jobs *jobs = self ? creel__jobs_of(self->crawl) : NULL;

    return jobs && jobs->catch_all && creel__on_loop(function) ? &jobs->context : NULL;
}

void *creel_host_data(creel_stage *self, const creel_request *req)
{
    const creel__job_context *context = req ? services(self, __func__) : NULL;

    return context ? creel__hosts_data(context->hosts, creel_request_host(req), &self->host_user)
                   : NULL;
}

void creel_host_limit(creel_stage *self, const creel_request *req, double delay, int concurrency)
{
    const creel__job_context *context = req ? services(self, __func__) : NULL;

    if (context)
        creel__hosts_limit(context->hosts, creel_request_host(req), &self->host_user, delay,
                           concurrency);
}

void creel_host_pause(creel_stage *self, const creel_request *req, double seconds)
{
    const creel__job_context *context = req ? services(self, __func__) : NULL;

    if (context)
        creel__hosts_pause(context->hosts, creel_request_host(req), seconds);
}

double creel_route_wait(creel_stage *self, const creel_request *req, const char *proxy)
{
    const creel__job_context *context = req ? services(self, __func__) : NULL;

    if (!proxy || strcmp(proxy, "none") == 0)
        proxy = "";
    return context
               ? creel__hosts_route_wait(context->hosts, req, proxy, creel_request_is_repeat(req))
               : 0;
}

void creel_route_report(creel_stage *self, const creel_request *req, bool blocked)
{
    const creel__job_context *context = req ? services(self, __func__) : NULL;

    if (context)
        creel__hosts_route_report(context->hosts, req, blocked);
}

void creel_store_put(creel_stage *self, const char *key, const creel_value *value)
{
    const creel__job_context *context = key ? services(self, __func__) : NULL;

    if (context)
        creel__ledger_put(context->ledger, self->as.head.name, key, value);
}

creel_deferred *creel_store_get(creel_stage *self, const char *key)
{
    const creel__job_context *context = key ? services(self, __func__) : NULL;

    return context ? creel__ledger_read(context->ledger, self->as.head.name, key) : creel_pass();
}

creel_deferred *creel_store_all(creel_stage *self)
{
    const creel__job_context *context = services(self, __func__);

    return context ? creel__ledger_read(context->ledger, self->as.head.name, NULL) : creel_pass();
}

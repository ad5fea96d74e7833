#include "engine/crawl/crawl.h"

#include <stdlib.h>

enum {
    DEFAULT_ORDER = 500,
    MOST_MIDDLEWARES = 64
};

void creel__copy_declaration(void *ours, size_t our_size, const void *theirs)
{
    size_t their_size = *(const size_t *)theirs;

    memset(ours, 0, our_size);
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
}

static void add_stage(creel_crawl *crawl, creel_kind kind, const void *declaration, int order,
                      creel__tier tier)
{
    creel_stage *stage = creel__arena_zalloc(&crawl->arena, sizeof *stage);

    stage->crawl = crawl;
    stage->kind = kind;
    stage->tier = kind == CREEL_KIND_MIDDLEWARE ? tier : CREEL__OTHER_STAGES;
    creel__copy_declaration(&stage->as, sizeof stage->as, declaration);
    if (order || !stage->as.head.order)
        stage->as.head.order = order ? order : DEFAULT_ORDER;
    stage->data = creel__calloc(stage->as.head.data_size);
    creel__arena_defer(&crawl->arena, free, stage->data);

    creel_stage **at = CREEL__APPEND(&crawl->arena, crawl->stages);
    for (; at > crawl->stages.list && at[-1]->as.head.order > stage->as.head.order; at--)
        at[0] = at[-1];
    *at = stage;
}

void creel__crawl_add_stage(creel_crawl *crawl, creel_kind kind, const void *declaration, int order)
{
    add_stage(crawl, kind, declaration, order, CREEL__PLUGIN_MIDDLEWARES);
}

void creel__crawl_add_built_in(creel_crawl *crawl, creel_kind kind, const void *declaration,
                               int order)
{
    add_stage(crawl, kind, declaration, order, CREEL__BUILT_IN_MIDDLEWARES);
}

static void add_if(bool has_hook, creel_stage *stage, creel__hook hook)
{
    if (has_hook)
        *CREEL__APPEND(&stage->crawl->arena, stage->crawl->chains[hook]) = stage;
}

static void add_falling_hooks(creel_stage *stage)
{
    bool downloader = stage->kind == CREEL_KIND_MIDDLEWARE;
    bool spider = stage->kind == CREEL_KIND_SPIDER_MIDDLEWARE;

    add_if(downloader && stage->as.middleware.response, stage, CREEL__ON_RESPONSE);
    add_if(downloader && stage->as.middleware.error, stage, CREEL__ON_ERROR);
    add_if(spider && stage->as.spider_middleware.request, stage, CREEL__ON_FOLLOW);
    add_if(spider && stage->as.spider_middleware.error, stage, CREEL__ON_SPIDER_ERROR);
    add_if(spider && stage->as.spider_middleware.item, stage, CREEL__ON_ITEM);
    add_if(stage->as.head.close, stage, CREEL__ON_CLOSE);
}

static void add_rising_hooks(creel_stage *stage)
{
    creel_kind kind = stage->kind;

    add_if(kind == CREEL_KIND_MIDDLEWARE && stage->as.middleware.request, stage, CREEL__ON_REQUEST);
    add_if(kind == CREEL_KIND_SPIDER_MIDDLEWARE && stage->as.spider_middleware.response, stage,
           CREEL__ON_INPUT);
    add_if(kind == CREEL_KIND_FILTER && stage->as.filter.item, stage, CREEL__ON_ITEM);
    add_if(kind == CREEL_KIND_PROCESSOR && stage->as.processor.item, stage, CREEL__ON_ITEM);
    add_if(stage->as.head.idle, stage, CREEL__ON_IDLE);
}

const char *creel__chains_build(creel_crawl *crawl)
{
    size_t middlewares = 0;

    for (size_t i = crawl->stages.count; i-- > 0;)
        add_falling_hooks(crawl->stages.list[i]);
    for (size_t i = 0; i < crawl->stages.count; i++) {
        creel_stage *stage = crawl->stages.list[i];

        add_rising_hooks(stage);
        if (!stage->as.head.name)
            return "a stage has no .name";
        if (stage->kind == CREEL_KIND_MIDDLEWARE && middlewares == MOST_MIDDLEWARES)
            return "a crawl can have at most 64 downloader middlewares";
        if (stage->kind == CREEL_KIND_MIDDLEWARE)
            stage->bit = (uint64_t)1 << middlewares++;
    }
    return NULL;
}

static creel_deferred *call_item_hook(creel_stage *stage, creel_item *item)
{
    if (stage->kind == CREEL_KIND_FILTER)
        return stage->as.filter.item(stage, item);
    if (stage->kind == CREEL_KIND_PROCESSOR)
        return stage->as.processor.item(stage, item);
    return stage->as.spider_middleware.item(stage, item);
}

static creel_deferred *call_hook(const creel__call *call)
{
    creel_stage *stage = call->stage;

    switch (call->hook) {
    case CREEL__ON_OPEN:
        return stage->as.head.open(stage);
    case CREEL__ON_IDLE:
        return stage->as.head.idle(stage);
    case CREEL__ON_CLOSE:
        return stage->as.head.close(stage);
    case CREEL__ON_REQUEST:
        return stage->as.middleware.request(stage, call->request);
    case CREEL__ON_RESPONSE:
        return stage->as.middleware.response(stage, call->response);
    case CREEL__ON_ERROR:
        return stage->as.middleware.error(stage, call->request, call->failure);
    case CREEL__ON_INPUT:
        return stage->as.spider_middleware.response(stage, call->response);
    case CREEL__ON_FOLLOW:
        return stage->as.spider_middleware.request(stage, call->response, call->request);
    case CREEL__ON_SPIDER_ERROR:
        return stage->as.spider_middleware.error(stage, call->response, call->failure);
    default:
        return call_item_hook(stage, call->item);
    }
}

static creel_deferred *call_in_coroutine(void *data)
{
    const creel__call call = *(const creel__call *)data; /* the caller's is gone after one await */

    return call_hook(&call);
}

static creel_deferred *start_hook(const creel__call *call)
{
    return call->stage->as.head.coroutine ? creel_spawn(call_in_coroutine, (void *)call, NULL)
                                          : call_hook(call);
}

static creel_deferred *start_metered_hook(const creel__call *call)
{
    CREEL__METER(&call->stage->meter);

    return creel__profile_time_wait(&call->stage->meter, start_hook(call));
}

creel_deferred *creel__stage_call(const creel__call *call)
{
    return creel__metering() ? start_metered_hook(call) : start_hook(call);
}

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
    for (size_t i = 0; crawl && name && i < crawl->stages.count; i++) {
        creel_stage *stage = crawl->stages.list[i];

        if (!stage->disabled && strcmp(stage->as.head.name, name) == 0)
            return stage;
    }
    return NULL;
}

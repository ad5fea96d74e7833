/* stage.c: puts stages into chains, and calls their hooks. */
#include "engine/job/stage.h"

#include <stdlib.h>

enum {
    DEFAULT_ORDER = 500,
    MOST_MIDDLEWARES = 64
};

static creel__host_user host_user_of(const creel_middleware *middleware)
{
    /* A copy of the bytes would point to what has been freed. */
    bool can_leave = middleware->save_host_data ? middleware->load_host_data != NULL
                                                : !middleware->clear_host_data;

    return (creel__host_user){middleware->host_data_size, middleware->clear_host_data,
                              middleware->host_data_may_leave && can_leave,
                              middleware->host_data_size ? middleware->save_host_data : NULL,
                              middleware->load_host_data};
}

void creel__blueprint_add_stage(creel__blueprint *blueprint, creel_kind kind,
                                const void *declaration, creel__stage_options options)
{
    creel_stage *stage = creel__arena_zalloc(&blueprint->arena, sizeof *stage);

    stage->kind = kind;
    stage->tier = CREEL__OTHER_STAGES;
    creel__copy_declaration(&stage->as, sizeof stage->as, declaration);
    if (kind == CREEL_KIND_MIDDLEWARE) {
        stage->tier = options.built_in ? CREEL__BUILT_IN_MIDDLEWARES : CREEL__PLUGIN_MIDDLEWARES;
        stage->host_user = host_user_of(&stage->as.middleware);
    }
    if (options.order || !stage->as.head.order)
        stage->as.head.order = options.order ? options.order : DEFAULT_ORDER;
    if (!(stage->data = options.data)) {
        stage->data = creel__calloc(stage->as.head.data_size);
        creel__arena_defer(&blueprint->arena, free, stage->data);
    }

    creel_stage **at = CREEL__APPEND(&blueprint->arena, blueprint->stages);
    for (; at > blueprint->stages.list && at[-1]->as.head.order > stage->as.head.order; at--)
        at[0] = at[-1];
    *at = stage;
}

static void add_if(creel__blueprint *blueprint, bool has_hook, creel_stage *stage, creel__hook hook)
{
    if (has_hook)
        *CREEL__APPEND(&blueprint->arena, blueprint->chains[hook]) = stage;
}

static void add_falling_hooks(creel__blueprint *blueprint, creel_stage *stage)
{
    bool downloader = stage->kind == CREEL_KIND_MIDDLEWARE;
    bool spider = stage->kind == CREEL_KIND_SPIDER_MIDDLEWARE;

    add_if(blueprint, downloader && stage->as.middleware.response, stage, CREEL__ON_RESPONSE);
    add_if(blueprint, downloader && stage->as.middleware.error, stage, CREEL__ON_ERROR);
    add_if(blueprint, spider && stage->as.spider_middleware.request, stage, CREEL__ON_FOLLOW);
    add_if(blueprint, spider && stage->as.spider_middleware.error, stage, CREEL__ON_SPIDER_ERROR);
    add_if(blueprint, spider && stage->as.spider_middleware.item, stage, CREEL__ON_ITEM);
    add_if(blueprint, stage->as.head.close, stage, CREEL__ON_CLOSE);
}

static void add_rising_hooks(creel__blueprint *blueprint, creel_stage *stage)
{
    creel_kind kind = stage->kind;

    add_if(blueprint, kind == CREEL_KIND_MIDDLEWARE && stage->as.middleware.request, stage,
           CREEL__ON_REQUEST);
    add_if(blueprint, kind == CREEL_KIND_SPIDER_MIDDLEWARE && stage->as.spider_middleware.response,
           stage, CREEL__ON_INPUT);
    add_if(blueprint, kind == CREEL_KIND_FILTER && stage->as.filter.item, stage, CREEL__ON_ITEM);
    add_if(blueprint, kind == CREEL_KIND_PROCESSOR && stage->as.processor.item, stage,
           CREEL__ON_ITEM);
    add_if(blueprint, stage->as.head.idle, stage, CREEL__ON_IDLE);
}

const char *creel__chains_build(creel__blueprint *blueprint)
{
    size_t middlewares = 0;

    for (size_t i = blueprint->stages.count; i-- > 0;)
        add_falling_hooks(blueprint, blueprint->stages.list[i]);
    for (size_t i = 0; i < blueprint->stages.count; i++) {
        creel_stage *stage = blueprint->stages.list[i];

        add_rising_hooks(blueprint, stage);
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

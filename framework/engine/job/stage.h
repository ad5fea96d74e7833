/* stage.h: the crawl's stages, and the chains that their hooks form. */
#ifndef CREEL_ENGINE_JOB_STAGE_H
#define CREEL_ENGINE_JOB_STAGE_H

#include "engine/crawl/engine.h"
#include "engine/job/profile.h"

typedef enum creel__hook {
    CREEL__ON_OPEN,
    CREEL__ON_IDLE,
    CREEL__ON_CLOSE,
    CREEL__ON_REQUEST, /* downloader middlewares */
    CREEL__ON_RESPONSE,
    CREEL__ON_ERROR,
    CREEL__ON_INPUT, /* spider middlewares */
    CREEL__ON_FOLLOW,
    CREEL__ON_SPIDER_ERROR,
    CREEL__ON_ITEM, /* spider middlewares, and then filters and processors */
    CREEL__HOOK_COUNT
} creel__hook;

/* Stages open tier by tier and close in reverse, so a hook's fetch finds the middlewares at work.
 */
typedef enum creel__tier {
    CREEL__BUILT_IN_MIDDLEWARES,
    CREEL__PLUGIN_MIDDLEWARES,
    CREEL__OTHER_STAGES,
    CREEL__TIER_COUNT
} creel__tier;

struct creel_stage {
    creel_crawl *crawl;
    creel_kind kind;
    creel__tier tier;
    union {
        struct {
            CREEL_STAGE_HEAD_;
        } head;
        creel_middleware middleware;
        creel_spider_middleware spider_middleware;
        creel_filter filter;
        creel_processor processor;
    } as;
    void *data;
    uint64_t bit; /* of a downloader middleware, in the set that an inner fetch skips */
    bool opened, disabled;
    creel__meter meter;
};

typedef CREEL__ARRAY(creel_stage *) creel__chain;

/* A hook's arguments; those that it does not take are NULL. */
typedef struct creel__call {
    creel_stage *stage;
    creel__hook hook;
    creel_request *request;
    creel_response *response;
    creel_item *item;
    const creel_result *failure;
} creel__call;

/* Copies a plugin's struct, which begins with its size; fields that it predates read as zero. */
void creel__copy_declaration(void *ours, size_t our_size, const void *theirs);
/* Puts the crawl's stages into chains. Returns NULL, or what is wrong. */
const char *creel__chains_build(creel_crawl *crawl);
creel_deferred *creel__stage_call(const creel__call *call);

/* The stage at `*index` or the first working one after it, or NULL. Moves `*index` past it. */
static inline creel_stage *creel__chain_next(const creel__chain *chain, size_t *index)
{
    while (*index < chain->count) {
        creel_stage *stage = chain->list[(*index)++];

        if (stage->opened && !stage->disabled)
            return stage;
    }
    return NULL;
}

#endif

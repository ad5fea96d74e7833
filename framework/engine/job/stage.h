/* stage.h: a blueprint from the inside: callbacks, stages, and the chains that their hooks form. */
#ifndef CREEL_ENGINE_JOB_STAGE_H
#define CREEL_ENGINE_JOB_STAGE_H

#include "engine/job/job.h"
#include "engine/job/timed_wait.h"
#include "http/links.h"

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
    creel__host_user host_user;
    uint64_t bit; /* of a downloader middleware, in the set that an inner fetch skips */
    bool opened, disabled;
    creel__meter meter;
};

typedef CREEL__ARRAY(creel_stage *) creel__chain;

/* It has one of the two functions, but for the one named "", which only applies the rules. */
typedef struct creel__callback {
    const char *name;
    creel_callback *function;
    creel__bound_callback *bound;
    void *data;
    unsigned uses; /* the derived forms that it last used */
    creel__meter meter;
} creel__callback;

typedef struct creel__joined_patterns {
    const char *joined;
    const char *const *patterns;
} creel__joined_patterns;

struct creel__blueprint {
    creel__arena arena;
    creel_spider spider; /* once it is finished, its rules are at full size */
    void *data;
    CREEL__ARRAY(creel__callback) callbacks;
    CREEL__ARRAY(creel__joined_patterns) joined_patterns;
    creel__start_shaper *shape_start; /* may be NULL */
    void *shape_start_data;
    creel__chain stages, chains[CREEL__HOOK_COUNT];
};

/* Copies a plugin's struct, which begins with its size; fields that it predates read as zero. */
static inline void creel__copy_declaration(void *ours, size_t our_size, const void *theirs)
{
    size_t their_size = *(const size_t *)theirs;

    memset(ours, 0, our_size);
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
}

/* blueprint.c */
creel__callback *creel__callback_named(const creel__blueprint *blueprint, const char *name);
/* The name of `function`, or of the first callback for NULL. If it is not listed, fails the running
 * callback and gives NULL. */
const char *creel__callback_name(const creel__blueprint *blueprint, creel_callback *function);

/* A hook's arguments; those that it does not take are NULL. */
typedef struct creel__call {
    creel_stage *stage;
    creel__hook hook;
    creel_request *request;
    creel_response *response;
    creel_item *item;
    const creel_result *failure;
} creel__call;

/* The options that a rule's links are taken with. */
static inline creel_link_options creel__rule_options(const creel_rule *rule)
{
    creel_link_options options = creel__link_options(rule->links);

    if (rule->allow)
        options.allow = rule->allow;
    if (rule->deny)
        options.deny = rule->deny;
    return options;
}

/* stage.c */
/* Puts the stages into chains. Returns NULL, or what is wrong. */
const char *creel__chains_build(creel__blueprint *blueprint);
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

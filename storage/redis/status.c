/* status.c: asks Redis, once, about its crawls. */
#include "storage/redis/client.h"

#include "async/deferred.h"

#include <event2/event.h>

static const char script[] = {
#include "status.lua.inc"
};

static const double patience_seconds = 10;

typedef struct inquiry {
    creel__redis redis;
    creel__arena *arena;
    const creel_value *crawls;
    bool ended;
} inquiry;

static creel_deferred *inquire(void *data)
{
    inquiry *self = data;
    redisReply *reply =
        creel__redis_connect(&self->redis) ? creel__redis_run(&self->redis, NULL, 0) : NULL;

    if (reply && !(self->crawls = creel__reply_json(self->arena, reply)))
        creel__redis_fail(&self->redis, "its answer cannot be read");
    freeReplyObject(reply);
    creel__redis_close(&self->redis);
    self->ended = true;
    return NULL;
}

const creel_value *creel__fleet_status(creel__arena *arena, const creel__redis_address *address,
                                       const char **error)
{
    inquiry self = {.redis = {.address = address,
                              .script = script,
                              .connect_seconds = patience_seconds,
                              .silence_seconds = patience_seconds,
                              .error = "no event loop could be made"},
                    .arena = arena};
    struct event_base *base = event_base_new();

    if (base && creel__loop_attach(base)) {
        creel_deferred_unref(creel_spawn(inquire, &self, NULL));
        while (!self.ended)
            event_base_loop(base, EVLOOP_ONCE);
        creel__loop_detach();
    }
    if (base)
        event_base_free(base);
    if (!self.crawls)
        *error = creel__arena_printf(arena, "cannot use Redis at %s: %s", address->shown,
                                     self.redis.error);
    return self.crawls;
}

/* embed.c: a launch behind one Deferred. */
#include "app/launch/launch.h"
#include "async/deferred.h"
#include "storage/query/reader.h"

#include <stdlib.h>

typedef struct embedded {
    creel__launch *launch;
    creel_deferred *ended;
    bool cancelled;
} embedded;

static creel_deferred *result_of(creel__launch *launch)
{
    const creel__progress *outcome = &launch->outcome;
    creel_value *map = creel__container_new(&launch->arena, CREEL_MAP);

    if (launch->error)
        return creel_fail_with(launch->misused ? CREEL_MISUSE : CREEL_FAILED, "%s", launch->error);
    creel_value_set_text(map, "db", launch->db);
    creel_value_set_bool(map, "finished", outcome->ending == CREEL__FINISHED);
    creel_value_set_int(map, "done", outcome->done);
    creel_value_set_int(map, "failed", outcome->failed);
    creel_value_set_int(map, "skipped", outcome->skipped);
    creel_value_set_int(map, "pending", outcome->pending);
    creel_value_set_int(map, "items", outcome->items);
    return creel_succeed_value(map);
}

static void read_finished(creel__launch *launch)
{
    const creel__summary *summary = launch->summary;

    launch->outcome = (creel__progress){.ending = CREEL__FINISHED,
                                        .done = summary->done,
                                        .failed = summary->failed,
                                        .skipped = summary->skipped,
                                        .items = summary->items};
    launch->error = creel__launch_judge_finished(launch);
}

static void interrupt(creel_deferred *deferred, void *data)
{
    embedded *self = data;

    self->cancelled = true;
    creel__crawl_interrupt(self->launch->crawl);
}

/* The launch is freed first, so that the program's own step may begin the next crawl. */
static creel_deferred *report(const creel_result *ended, void *data)
{
    embedded self = *(embedded *)data;
    const creel_result *result = creel__deferred_take(result_of(self.launch));

    free(data);
    creel__launch_free(self.launch);
    if (!self.cancelled)
        creel__fire_with(self.ended, result);
    creel__result_unref(result);
    creel_deferred_unref(self.ended);
    return NULL;
}

creel_deferred *creel_run(struct event_base *base, const creel_plan *plan)
{
    creel__whole_plan whole = {0};

    if (!base || !plan || plan->size < offsetof(creel_plan, again))
        return creel_fail_with(CREEL_MISUSE, "creel_run needs an event base, and a plan whose "
                                             ".size is sizeof(creel_plan)");
    if (!creel__loop_attach(base))
        return creel_fail_with(CREEL_MISUSE,
                               "this thread is running a crawl on another event base");
    memcpy(&whole.common, plan, plan->size < sizeof *plan ? plan->size : sizeof *plan);

    creel__launch *launch = creel__launch_new(&whole);
    creel_deferred *ended;

    if (creel__launch_open(launch) && launch->crawl) {
        embedded *self = creel__calloc(sizeof *self);

        self->launch = launch;
        self->ended = creel_deferred_new(interrupt, self, NULL);
        ended = creel_deferred_ref(self->ended);
        creel_deferred_unref(creel_both(creel__launch_run(launch, base), report, self, NULL));
    } else {
        if (!launch->error)
            read_finished(launch);
        ended = result_of(launch);
        creel__launch_free(launch);
    }
    creel__loop_detach();
    return ended;
}

/* slow_stage.c: a pipeline that takes a tenth of a second over each item. */
#include <creel/creel.h>

static creel_deferred *dawdle(creel_stage *self, creel_item *item)
{
    return creel_sleep(0.1);
}

CREEL_PROCESSOR(.name = "slow", .item = dawdle);

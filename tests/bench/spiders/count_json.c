/* count_json.c: reads a whole JSON response, and stores how many members it has. */
#include <creel/creel.h>

static void page(creel_response *res)
{
    creel_item_set_int(creel_emit(res, "json"), "members",
                       (int64_t)creel_value_count(creel_json(res)));
}

CREEL_SPIDER(.name = "count_json", .callbacks = CREEL_CALLBACKS(page));

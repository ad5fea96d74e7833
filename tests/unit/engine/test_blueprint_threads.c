#include "support/unit.h"

#include "app/launch/launch.h"

#include <event2/event.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

CREEL_SPIDER(.name = "bare");

typedef struct run {
    const char *body;
    creel__launch *launch;
    char db[64];
    int details;
} run;

static creel_deferred *answer(creel_stage *self, creel_request *req)
{
    const run *own = creel_stage_data(self);
    creel_response *res = creel_response_new(req, 200);

    creel_response_set_body(res, own->body, strlen(own->body));
    return creel_answer(res);
}

static void list(creel_response *res, void *data)
{
    creel__request_set_callback(creel_follow(res, "/detail", NULL), "detail");
}

static void detail(creel_response *res, void *data)
{
    run *own = data;

    own->details += strcmp(creel_response_body(res, NULL), own->body) == 0 ? 1 : 100;
}

static void start(run *self, const char *folder, struct event_base *base)
{
    static const creel_middleware stand_in = {
        .size = sizeof stand_in, .name = "stand_in", .order = 1, .request = answer};

    snprintf(self->db, sizeof self->db, "%s/%s.db", folder, self->body);
    self->launch = creel__launch_new(&(creel__whole_plan){
        .common = {
            .spider = "bare", .db = self->db, .start_urls = CREEL_LIST("http://site.invalid/")}});
    assert_true(creel__launch_open(self->launch));
    creel__blueprint_add_callback(self->launch->blueprint, "list", list, self);
    creel__blueprint_add_callback(self->launch->blueprint, "detail", detail, self);
    creel__blueprint_add_stage(self->launch->blueprint, CREEL_KIND_MIDDLEWARE, &stand_in,
                               (creel__stage_options){.data = self});
    creel_deferred_unref(creel__launch_run(self->launch, base));
}

static void two_crawls_built_at_run_time_do_not_meet(void **state)
{
    char folder[] = "/tmp/creel-blueprint-XXXXXX";
    struct event_base *base = event_base_new();
    run runs[] = {{.body = "one"}, {.body = "two"}};

    assert_non_null(mkdtemp(folder));
    start(&runs[0], folder, base);
    start(&runs[1], folder, base);
    event_base_dispatch(base);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(runs[i].launch->outcome.ending, CREEL__FINISHED);
        assert_int_equal(runs[i].launch->outcome.done, 2);
        assert_int_equal(runs[i].details, 1);
        creel__launch_free(runs[i].launch);
        unlink(runs[i].db);
    }
    event_base_free(base);
    assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_crawls_built_at_run_time_do_not_meet),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

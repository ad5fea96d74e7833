/* session.c: the coroutine that talks to Redis: join, exchange, and join again after any doubt.
 *
 * Joining is all the recovery there is. It gives back the leases that are not begun, and learns how
 * much of the journal Redis has heard. So a lost answer, a freeze and an empty Redis are one case.
 */
#include "storage/redis/worker.h"

#include "async/timer.h"
#include "storage/file/schema.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char script[] = {
#include "sync.lua.inc"
};

/* Of what Redis holds and journals say. It is apart from the file's format, so that a crawl which
 * an earlier release began can be carried on. */
enum {
    SHARED_FORMAT = 1
};

static const double poll_seconds = 0.025, idle_poll_seconds = 0.1;
static const double first_pause_seconds = 0.05, longest_pause_seconds = 1;
static const double leave_seconds = 1.5;

void creel__session_nudge(creel__worker *worker)
{
    if (!worker->nudged && worker->nap && (worker->joined || worker->leaving))
        creel__timer_set(worker->alarm, 0);
    worker->nudged = true;
}

static void on_alarm(evutil_socket_t fd, short what, void *data)
{
    creel__worker *worker = data;
    creel_deferred *nap = worker->nap;

    worker->nap = NULL;
    creel_resolve(nap, NULL, NULL);
    creel_deferred_unref(nap);
}

static void take_nap(creel__worker *worker, double seconds)
{
    worker->nap = creel_deferred_new(NULL, NULL, NULL);
    worker->nudged = false;
    creel__timer_set(worker->alarm, seconds);
    creel_result_release(creel_await(creel_deferred_ref(worker->nap)));
}

static bool gives_up(creel__redis *redis)
{
    const creel__worker *worker = CREEL__CONTAINER(redis, creel__worker, redis);

    if (worker->leaving)
        return creel__now() >= worker->give_up_at;
    return !worker->base.control->loaded && !creel__running(worker->base.control);
}

static void begin_call(const creel__worker *worker, creel__redis_exchange *exchange)
{
    const creel__control *control = worker->base.control;
    creel_value *call = exchange->call = creel__container_new(&exchange->arena, CREEL_MAP);

    exchange->sent_at = creel__now();
    creel_value_set_text(call, "crawl", worker->options.crawl);
    creel_value_set_text(call, "id", worker->id);
    creel_value_set_text(call, "session", worker->token);
    creel_value_set_int(call, "format", SHARED_FORMAT);
    creel_value_set_text(call, "spider", worker->options.spider);
    if (control->depth_limit != UINT32_MAX)
        creel_value_set_int(call, "depth_limit", control->depth_limit);
    creel_value_set_int(call, "lease_ms", (int64_t)(worker->options.lease_seconds * 1000));
    creel_value_set_int(call, "clock_ms", creel__wall_ms());
    creel_value_set_int(call, "replay_to", worker->replay_to);
}

/* To the others it is starting until Redis has heard its start requests. */
static bool is_starting(creel__worker *worker, int64_t heard)
{
    if (!worker->base.control->opened || worker->base.control->starting)
        worker->last_start_entry = -1;
    else if (worker->last_start_entry < 0)
        worker->last_start_entry = worker->last_entry;
    return worker->last_start_entry < 0 || worker->last_start_entry > heard;
}

static bool has_shape(const redisReply *reply)
{
    return reply->type == REDIS_REPLY_ARRAY && reply->elements == 3 &&
           reply->element[1]->type == REDIS_REPLY_ARRAY &&
           reply->element[2]->type == REDIS_REPLY_ARRAY;
}

static bool check_answer(creel__worker *worker, const creel_value *answer)
{
    const char *refusal = creel_value_text(creel_value_get(answer, "refusal"));

    if (!answer)
        refusal = "its answer cannot be read";
    else if (creel__answered(answer, "heard") > worker->shippable)
        refusal = "it has heard more of this worker's journal than the file holds, so the file is "
                  "a copy; give this worker a new one";
    worker->redis.refused = refusal != NULL;
    return !refusal || creel__redis_fail(&worker->redis, "%s", refusal);
}

/* NULL if the connection has failed. */
static redisReply *send_call(creel__worker *worker, creel__redis_exchange *exchange)
{
    creel__span *args =
        creel__arena_alloc(&exchange->arena, (2 + exchange->urls_sent) * sizeof *args);
    creel__buffer json = {0};

    creel__json_write(&json, exchange->call);
    args[0] = (creel__span){json.data, json.len};
    args[1] = exchange->bytes;
    for (size_t i = 0; i < exchange->urls_sent; i++)
        args[2 + i] = worker->inbox.list[i];

    redisReply *reply = creel__redis_run(&worker->redis, args, 2 + exchange->urls_sent);

    creel__buffer_free(&json);
    if (reply && has_shape(reply))
        exchange->answer = creel__reply_json(&exchange->arena, reply->element[0]);
    if (reply && check_answer(worker, exchange->answer))
        return reply;
    freeReplyObject(reply);
    return NULL;
}

static void take_news(creel__worker *worker, const creel_value *answer)
{
    const creel_value *roster = creel_value_get(answer, "roster");

    worker->heard = creel__answered(answer, "heard");
    worker->pending = creel__answered(answer, "pending");
    worker->base.done_elsewhere = creel__answered(answer, "done") > 0;
    creel__shipping_take(worker);
    if (roster) {
        worker->roster_version = creel__answered(answer, "roster_version");
        creel__roster_save(worker, roster);
    }
}

static void report_joining(const creel__worker *worker, const creel_value *answer)
{
    const char *shown = worker->options.address.shown;
    int64_t forgotten = worker->heard - creel__answered(answer, "heard");

    if (worker->warned)
        creel_log(CREEL_INFO, "Redis at %s is back", shown);
    if (forgotten > 0)
        creel_log(CREEL_WARNING,
                  "Redis at %s has forgotten %" PRId64 " of this worker's entries; replaying them",
                  shown, forgotten);
    if (!worker->base.control->loaded && !worker->last_entry && creel__answered(answer, "begun") &&
        !creel__answered(answer, "pending") && !worker->options.waits)
        creel_log(CREEL_INFO,
                  "the crawl \"%s\" in Redis has nothing queued, and its URLs are not fetched "
                  "again; -s redis_crawl=NAME begins another",
                  worker->options.crawl);
}

static bool join(creel__worker *worker)
{
    creel__redis_exchange exchange = {0};

    /* A new token each time, so that a call from a broken connection can lease nothing. */
    snprintf(worker->token, sizeof worker->token, "%" PRId64 ".%u", creel__wall_ms(),
             ++worker->joins);
    worker->replay_to = worker->last_entry;
    begin_call(worker, &exchange);
    creel_value_set_bool(exchange.call, "joins", true);
    creel_value_set_bool(exchange.call, "starting", is_starting(worker, worker->heard));
    creel_value_set_text(exchange.call, "name", worker->name);
    creel_value_set_value(exchange.call, "secrets", worker->options.secrets);
    creel_value_set_int(exchange.call, "heard", worker->heard);
    creel_value_set_value(exchange.call, "roster",
                          worker->roster ? worker->roster
                                         : creel__container_new(&exchange.arena, CREEL_MAP));
    exchange.bytes = creel__leases_keep_begun(worker, &exchange.arena);

    redisReply *reply = send_call(worker, &exchange);
    if (reply) {
        report_joining(worker, exchange.answer);
        take_news(worker, exchange.answer);
        worker->joined = true;
        worker->warned = false;
    }
    freeReplyObject(reply);
    creel__arena_clear(&exchange.arena);
    return worker->joined;
}

static void doubt_everything(creel__worker *worker)
{
    worker->joined = false;
    creel__permits_revoke(worker);
    if (creel__running(worker->base.control))
        worker->finished = false;
}

static void judge_end(creel__worker *worker, const creel_value *answer)
{
    const char *missing = creel_value_text(creel_value_get(answer, "missing"));

    if (!creel__running(worker->base.control))
        return;
    worker->finished = creel__answered(answer, "finished") && worker->heard == worker->last_entry &&
                       !worker->options.waits &&
                       (worker->options.has_start || creel__answered(answer, "begun"));
    if (worker->finished && missing)
        worker->base.control->end(
            worker->base.control->crawl, CREEL__ABORTED,
            "nothing is queued, but Redis has lost start requests that only the "
            "worker %s had; resume that worker, or merge all the files and resume "
            "the merged one",
            missing);
}

static void exchange_news(creel__worker *worker)
{
    creel__redis_exchange exchange = {0};

    begin_call(worker, &exchange);
    creel_value_set_int(exchange.call, "roster_version", worker->roster_version);
    creel__shipping_ask(worker, &exchange);
    creel__leases_ask(worker, &exchange);
    creel__permits_ask(worker, &exchange);
    creel__inbox_ask(worker, &exchange);

    bool all_sent = exchange.last_sent == worker->last_entry;
    bool leaves = worker->leaving && (all_sent || creel__writer_error(worker->base.writer));

    creel_value_set_bool(exchange.call, "starting", is_starting(worker, exchange.last_sent));
    creel_value_set_bool(exchange.call, "leaves", leaves);

    redisReply *reply = send_call(worker, &exchange);
    if (!reply || creel__answered(exchange.answer, "must_join")) {
        doubt_everything(worker);
    } else {
        take_news(worker, exchange.answer);
        creel__leases_take(worker, &exchange, reply->element[1]);
        creel__permits_take(worker, &exchange);
        creel__inbox_take(worker, &exchange, reply->element[2]);
        judge_end(worker, exchange.answer);
        worker->ended = leaves;
        worker->give_up_at = creel__now() + leave_seconds;
        creel__wake(worker->base.control);
    }
    freeReplyObject(reply);
    creel__arena_clear(&exchange.arena);
}

static void rest(creel__worker *worker)
{
    const creel__control *control = worker->base.control;
    bool is_idle = !worker->pending && worker->options.waits && !control->starting;

    creel__shipping_prepare(worker);
    take_nap(worker, worker->nudged
                         ? 0
                         : fmin(fmin(creel__shipping_due(worker), creel__permits_due(worker)),
                                is_idle ? idle_poll_seconds : poll_seconds));
    creel__shipping_prepare(worker);
}

static bool connect_and_join(creel__worker *worker)
{
    return (worker->redis.reader || creel__redis_connect(&worker->redis)) && join(worker);
}

static char *describe_failure(const creel__worker *worker)
{
    return creel__asprintf("cannot share the crawl \"%s\" through Redis at %s: %s",
                           worker->options.crawl, worker->options.address.shown,
                           worker->redis.error);
}

static void wait_for_redis(creel__worker *worker, double pause)
{
    if (worker->redis.refused) {
        char *failure = describe_failure(worker);

        worker->base.control->end(worker->base.control->crawl, CREEL__ABORTED, "%s", failure);
        free(failure);
    }
    worker->ended = worker->redis.refused || worker->leaving;
    if (worker->ended)
        return;
    if (!worker->warned)
        creel_log(CREEL_WARNING, "Redis at %s is away (%s); waiting for it",
                  worker->options.address.shown, worker->redis.error);
    worker->warned = true;
    take_nap(worker, pause);
}

static creel_deferred *keep_session(void *data)
{
    creel__worker *worker = data;
    double pause = first_pause_seconds;

    while (!worker->ended) {
        if (worker->joined || connect_and_join(worker))
            exchange_news(worker);
        if (!worker->redis.reader) {
            wait_for_redis(worker, pause);
            pause = fmin(2 * pause, fmin(longest_pause_seconds, worker->options.lease_seconds / 4));
        } else if (!worker->ended) {
            pause = first_pause_seconds;
            rest(worker);
        }
    }
    creel__redis_close(&worker->redis);
    return NULL;
}

creel_deferred *creel__session_open(creel__worker *worker)
{
    const creel__control *control = worker->base.control;
    double patience = creel_value_real(creel__control_setting(control, "connect_timeout"), 0);
    double deadline = creel__now() + patience;

    worker->redis = (creel__redis){.address = &worker->options.address,
                                   .script = script,
                                   .connect_seconds = fmax(patience, 1),
                                   .silence_seconds = fmax(patience, 1),
                                   .gives_up = gives_up};
    worker->alarm = evtimer_new(control->base, on_alarm, worker);
    worker->last_start_entry = -1;
    /* A Redis that has never answered is more likely a wrong address than an outage. */
    while (!connect_and_join(worker)) {
        if (worker->redis.refused || gives_up(&worker->redis) || creel__now() >= deadline) {
            char *text = describe_failure(worker);
            creel_deferred *failure = creel_fail("%s", text);

            free(text);
            return failure;
        }
        take_nap(worker, 2 * first_pause_seconds);
    }
    worker->session = creel_spawn(keep_session, worker, NULL);
    return NULL;
}

static creel_deferred *finish_closing(const creel_result *result, void *data)
{
    creel__worker *worker = data;

    if (worker->session && worker->heard < worker->last_entry)
        creel_log(CREEL_WARNING, "Redis has not heard this worker's last results; a resume tells "
                                 "it, or else others fetch those pages again");
    worker->session = NULL;
    creel__permits_clear(worker);
    if (worker->alarm)
        event_free(worker->alarm);
    return NULL;
}

creel_deferred *creel__session_close(creel__worker *worker)
{
    worker->leaving = true;
    worker->give_up_at = creel__now() + leave_seconds;
    worker->nudged = false;
    creel__session_nudge(worker);
    return creel_both(worker->session, finish_closing, worker, NULL);
}

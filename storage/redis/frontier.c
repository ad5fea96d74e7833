/* frontier.c: the frontier in Redis. Outcomes become journal entries, and reach Redis only from the
 * file, so Redis never knows what a crash could lose. */
#include "storage/redis/worker.h"

#include "storage/file/journal.h"

#include <stdlib.h>
#include <unistd.h>

static bool read_journal(creel__store *store, void *data)
{
    creel__worker *worker = data;
    creel__file *file = creel__file_of(store);
    creel__worker_row row = {0};

    if (!creel__worker_read(&file->db, &worker->arena, &row))
        creel__db_fail(&file->db, "is not a worker's file");
    worker->id = row.id;
    worker->roster = row.roster;
    worker->last_entry = worker->shippable = row.last_entry;
    worker->last_id = creel__journal_recall(file, &worker->base.seen);
    return creel__file_sound(file);
}

static creel_deferred *load_and_join(void *data)
{
    creel__worker *worker = data;
    const creel_result *result =
        creel_await(creel__writer_ask(worker->base.writer, read_journal, worker, NULL));

    return creel_result_ok(result) ? creel__session_open(worker) : creel_forward(result);
}

static creel_deferred *open_frontier(creel__frontier *frontier)
{
    const creel__control *control = frontier->control;
    creel__worker *worker = (creel__worker *)frontier;
    char machine[256] = "";

    gethostname(machine, sizeof machine - 1);
    worker->name = creel__arena_printf(&worker->arena, "%s:%s", machine, worker->options.file_name);
    worker->window = (size_t)creel_value_int(creel__control_setting(control, "queue_window"), 1);
    worker->slots = (size_t)creel_value_int(creel__control_setting(control, "concurrency"), 0);
    worker->per_host =
        (size_t)creel_value_int(creel__control_setting(control, "concurrency_per_host"), 0);
    return creel_spawn(load_and_join, worker, NULL);
}

static void add_to_journal(creel__worker *worker, creel__outcome *outcome,
                           const creel__entry *entry)
{
    creel__buffer bytes = {0};

    creel__entry_write(&bytes, outcome);
    outcome->journal_entry.len = bytes.len;
    outcome->journal_entry.data = creel__buffer_move(&bytes, &outcome->arena);
    outcome->journal_number = ++worker->last_entry;
    outcome->children.count = 0;
    if (outcome->state == CREEL__PENDING) {
        outcome->request.id = 0; /* the retry may be another worker's */
    } else if (outcome->state == CREEL__FAILED && creel__entry_request(entry)->packed.len) {
        creel__span packed =
            creel__entry_request(entry)->packed; /* for `creel retry`, after the merge */

        outcome->request.packed =
            (creel__span){creel__arena_copy(&outcome->arena, packed.data, packed.len), packed.len};
    }
}

static void submit(creel__frontier *frontier, creel__outcome *outcome, creel__entry *entry)
{
    creel__worker *worker = (creel__worker *)frontier;
    bool is_news = entry || outcome->children.count || outcome->items.count;

    if (entry || outcome->children.count)
        worker->finished = false;
    if (is_news)
        add_to_journal(worker, outcome, entry);
    creel__writer_submit(worker->base.writer, outcome);
    if (entry)
        creel__leases_settle(worker, entry);
    if (is_news && worker->starved && worker->last_entry == worker->heard + 1)
        creel__session_nudge(worker);
}

static void feed(creel__frontier *frontier)
{
    creel__worker *worker = (creel__worker *)frontier;

    if (creel__scheduler_count(worker->base.scheduler) < worker->refill_below) {
        worker->refill_below = 0;
        creel__session_nudge(worker);
    }
}

static bool exhausted(const creel__frontier *frontier)
{
    const creel__worker *worker = (const creel__worker *)frontier;

    return worker->finished && !creel__scheduler_count(worker->base.scheduler);
}

static int64_t pending(const creel__frontier *frontier)
{
    return ((const creel__worker *)frontier)->pending;
}

static creel_deferred *close_frontier(creel__frontier *frontier)
{
    return creel__session_close((creel__worker *)frontier);
}

static void free_frontier(creel__frontier *frontier)
{
    creel__worker *worker = (creel__worker *)frontier;

    creel__shipping_clear(worker);
    creel__table_clear(&worker->rates, NULL);
    creel__table_clear(&worker->kept_open, NULL);
    creel__arena_clear(&worker->inbox_arena);
    creel__arena_clear(&worker->roster_arena);
    creel__arena_clear(&worker->arena);
    free(worker);
}

creel__frontier *creel__redis_frontier_new(const creel__fleet_options *options)
{
    static const creel__frontier_ops ops = {.open = open_frontier,
                                            .submit = submit,
                                            .feed = feed,
                                            .exhausted = exhausted,
                                            .pending = pending,
                                            .admit = creel__permits_admit,
                                            .close = close_frontier,
                                            .free = free_frontier};
    creel__worker *worker = creel__calloc(sizeof *worker);

    worker->base.ops = &ops;
    worker->base.shared = true;
    worker->options = *options;
    return &worker->base;
}

/* writer.c: the one thread that touches the store. */
#include "engine/commit/commit.h"

#include "async/deferred.h"
#include "async/pool.h"
#include "async/timer.h"
#include "base/clock.h"
#include "base/meter.h"

#include <pthread.h>
#include <stdlib.h>

/* The most that a kill can cost is the work of one transaction. */
static const double commit_seconds = 0.1;
/* With a transaction open the writer looks for more this often, so nobody has to wake it. */
static const double gather_seconds = 0.02;

enum {
    BEHIND_BYTES = 8 << 20
};

/* An outcome, which holds its own task, or a question. */
typedef struct task {
    creel__work work;
    creel__outcome *outcome;
    size_t bytes;
    creel__question_fn *question;
    creel__writer *writer;
    creel_deferred *answer;
    void *data;
    creel_free_fn *free_data;
    bool answered;
} task;

struct creel__writer {
    creel__store *store;
    creel__mailbox *mailbox;
    pthread_t thread;
    void (*changed)(void *data);
    void *changed_data;
    creel__work notice;
    atomic_bool notice_posted, failed, loop_waits;
    atomic_size_t queued_bytes;

    pthread_mutex_t lock;
    pthread_cond_t wake;
    creel__work *first, **end;
    bool asleep, quit;

    double commit_due; /* the writer's own; 0 with nothing to commit */
};

static void deliver_notice(creel__work *work)
{
    creel__writer *writer = CREEL__CONTAINER(work, creel__writer, notice);

    writer->notice_posted = false;
    writer->changed(writer->changed_data);
}

static void notify(creel__writer *writer)
{
    if (!atomic_exchange(&writer->notice_posted, true))
        creel__mailbox_post(writer->mailbox, &writer->notice);
}

static bool check(creel__writer *writer, bool succeeded)
{
    if (!succeeded) {
        writer->failed = true;
        writer->commit_due = 0;
        notify(writer);
    }
    return succeeded;
}

static bool commit(creel__store *store, void *writer)
{
    ((creel__writer *)writer)->commit_due = 0;
    return store->results->commit(store);
}

static void write_outcome(creel__writer *writer, const task *job)
{
    size_t bytes = job->bytes;

    if (!writer->failed &&
        check(writer, writer->store->results->write(writer->store, job->outcome)) &&
        !writer->commit_due)
        writer->commit_due = creel__now() + commit_seconds;
    creel__outcome_free(job->outcome);
    if (atomic_fetch_sub(&writer->queued_bytes, bytes) - bytes < BEHIND_BYTES / 2 &&
        writer->loop_waits && atomic_exchange(&writer->loop_waits, false))
        notify(writer);
}

static void commit_if_due(creel__writer *writer)
{
    if (writer->commit_due && creel__now() >= writer->commit_due)
        check(writer, commit(writer->store, writer));
}

/* Gives what is queued, which after a short wait may be nothing. False when it is time to end. */
static bool take_batch(creel__writer *writer, creel__work **batch)
{
    pthread_mutex_lock(&writer->lock);
    if (!writer->first && writer->commit_due)
        creel__cond_wait_for(&writer->wake, &writer->lock, gather_seconds);
    while (!writer->first && !writer->commit_due && !writer->quit) {
        writer->asleep = true;
        pthread_cond_wait(&writer->wake, &writer->lock);
    }
    writer->asleep = false;
    *batch = writer->first;
    writer->first = NULL;
    writer->end = &writer->first;

    bool carry_on = *batch || !writer->quit;
    pthread_mutex_unlock(&writer->lock);
    return carry_on;
}

static void *run(void *data)
{
    creel__writer *writer = data;

    for (creel__work *work, *next; take_batch(writer, &work);) {
        CREEL__METER(&creel__meters.storage);

        for (; work; work = next) {
            task *job = (task *)work;

            next = work->next;
            if (job->outcome) {
                write_outcome(writer, job);
                commit_if_due(writer);
            } else {
                job->answered =
                    !writer->failed && check(writer, job->question(writer->store, job->data));
                creel__mailbox_post(writer->mailbox, work);
            }
        }
        commit_if_due(writer);
    }
    return NULL;
}

creel__writer *creel__writer_new(struct event_base *base, creel__store *store,
                                 void (*changed)(void *data), void *data)
{
    creel__writer *writer = creel__calloc(sizeof *writer);

    writer->store = store;
    writer->changed = changed;
    writer->changed_data = data;
    writer->notice.done = deliver_notice;
    writer->end = &writer->first;
    writer->mailbox = creel__mailbox_new(base);
    pthread_mutex_init(&writer->lock, NULL);
    creel__cond_init(&writer->wake);
    if (!creel__thread_start(&writer->thread, run, writer, "creel-writer")) {
        creel_log(CREEL_ERROR, "cannot start the writer thread");
        abort();
    }
    return writer;
}

void creel__writer_free(creel__writer *writer)
{
    if (!writer)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->quit = true;
    pthread_cond_signal(&writer->wake);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    creel__mailbox_free(writer->mailbox);
    pthread_cond_destroy(&writer->wake);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
}

static void enqueue(creel__writer *writer, task *job, bool urgent)
{
    pthread_mutex_lock(&writer->lock);
    *writer->end = &job->work;
    writer->end = &job->work.next;
    urgent |= writer->asleep;
    writer->asleep = false;
    pthread_mutex_unlock(&writer->lock);
    if (urgent)
        pthread_cond_signal(&writer->wake);
}

void creel__writer_submit(creel__writer *writer, creel__outcome *outcome)
{
    task *job = creel__arena_alloc(&outcome->arena, sizeof *job);

    *job = (task){.outcome = outcome, .bytes = sizeof *outcome + outcome->arena.bytes};
    for (size_t i = 0; i < outcome->responses.count; i++)
        job->bytes += outcome->responses.list[i].body.len;
    for (size_t i = 0; i < outcome->puts.count; i++)
        job->bytes += outcome->puts.list[i].value.len;
    for (size_t i = 0; i < outcome->exchanges.count; i++)
        job->bytes += outcome->exchanges.list[i]->packed_bytes;
    enqueue(writer, job,
            atomic_fetch_add(&writer->queued_bytes, job->bytes) + job->bytes > BEHIND_BYTES / 2);
}

bool creel__writer_behind(creel__writer *writer)
{
    if (writer->queued_bytes < BEHIND_BYTES)
        return false;
    writer->loop_waits = true;
    return writer->queued_bytes >= BEHIND_BYTES; /* it may have caught up before it saw the flag */
}

const char *creel__writer_error(creel__writer *writer)
{
    if (!writer->failed)
        return NULL;
    return writer->store->error ? writer->store->error : "the crawl file cannot be written";
}

static void deliver_answer(creel__work *work)
{
    task *job = (task *)work;

    if (job->answered) {
        creel_resolve(job->answer, job->data, job->free_data);
    } else {
        if (job->free_data)
            job->free_data(job->data);
        creel_reject(job->answer, CREEL_CANCELLED, "%s", creel__writer_error(job->writer));
    }
    creel_deferred_unref(job->answer);
    free(job);
}

creel_deferred *creel__writer_ask(creel__writer *writer, creel__question_fn *question, void *data,
                                  creel_free_fn *free_data)
{
    task *job = creel__malloc(sizeof *job);
    creel_deferred *answer = creel_deferred_new(NULL, NULL, NULL);

    *job = (task){.work.done = deliver_answer,
                  .question = question,
                  .writer = writer,
                  .answer = creel_deferred_ref(answer),
                  .data = data,
                  .free_data = free_data};
    enqueue(writer, job, true);
    return answer;
}

creel_deferred *creel__writer_commit(creel__writer *writer)
{
    return creel__writer_ask(writer, commit, writer, NULL);
}

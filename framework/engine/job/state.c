/* state.c: the spider's durable state. A job keeps a list of its changes until it is submitted. */
#include "engine/job/private.h"

static creel_value *changed(creel__arena *arena, const creel_value *value,
                            const creel__change *change)
{
    if (change->packed.data)
        return creel__value_unpack(arena, &(creel__span){change->packed.data, change->packed.len});

    creel_value *sum = creel__arena_alloc(arena, sizeof *sum);
    *sum = (creel_value){
        .type = CREEL_INT,
        .integer = (int64_t)((uint64_t)creel_value_int(value, 0) + (uint64_t)change->amount)};
    return sum;
}

const creel_value *creel_state(const creel_crawl *crawl, const char *key)
{
    if (!crawl || !key)
        return NULL;

    const creel__job *job = creel__job_current(crawl);
    creel__arena *arena = creel__scope_arena();
    const creel_value *value =
        creel__ledger_state(creel__jobs_of(crawl)->context.ledger, arena, key);

    for (size_t i = 0; job && i < job->draft.changes.count; i++) {
        if (strcmp(job->draft.changes.list[i].key, key) == 0)
            value = changed(arena, value, &job->draft.changes.list[i]);
    }
    return creel_value_type(value) == CREEL_NULL ? NULL : value;
}

void creel__state_apply(creel__job *job)
{
    creel__ledger *ledger = job->jobs->context.ledger;
    creel__outcome *outcome = job->outcome;

    for (size_t i = 0; i < job->draft.changes.count; i++) {
        const creel__change *change = &job->draft.changes.list[i];
        creel__span packed = change->packed;

        if (!packed.data)
            packed = creel__packed(
                &outcome->arena,
                changed(&outcome->arena, creel__ledger_state(ledger, &outcome->arena, change->key),
                        change));
        creel__ledger_set_state(ledger, outcome, change->key, packed);
    }
}

/* A set replaces the job's last change to the key, and an add joins an add, so a loop stays small.
 */
static void add_change(creel_crawl *crawl, const char *key, const creel_value *value,
                       int64_t amount)
{
    enum {
        LOOK_BACK = 16
    };
    creel__job *job = key ? creel__job_current(crawl) : NULL;

    if (!job)
        return;

    creel__arena *arena = &job->outcome->arena;
    creel__change *change = NULL;

    for (size_t i = job->draft.changes.count;
         !change && i > job->draft.kept_changes && job->draft.changes.count - i < LOOK_BACK; i--) {
        if (strcmp(job->draft.changes.list[i - 1].key, key) == 0)
            change = &job->draft.changes.list[i - 1];
    }
    if (!change || (!value && change->packed.data)) {
        change = CREEL__APPEND(arena, job->draft.changes);
        *change = (creel__change){.key = creel__arena_strdup(arena, key)};
    }
    if (value)
        change->packed = creel__packed(arena, value);
    change->amount = (int64_t)((uint64_t)change->amount + (uint64_t)amount);
    creel__job_flush_soon(job);
}

void creel_state_set_value(creel_crawl *crawl, const char *key, const creel_value *value)
{
    add_change(crawl, key, value ? value : &(creel_value){.type = CREEL_NULL}, 0);
}

void creel_state_set_text(creel_crawl *crawl, const char *key, const char *text)
{
    creel_state_set_value(crawl, key,
                          text ? &(creel_value){.type = CREEL_TEXT, .bytes = creel__span_of(text)}
                               : NULL);
}

void creel_state_set_int(creel_crawl *crawl, const char *key, int64_t number)
{
    creel_state_set_value(crawl, key, &(creel_value){.type = CREEL_INT, .integer = number});
}

void creel_state_add(creel_crawl *crawl, const char *key, int64_t amount)
{
    add_change(crawl, key, NULL, amount);
}

/* draft.c: adding to, and taking back, what a job has not yet submitted. */
#include "engine/job/private.h"

enum {
    LOOK_BACK = 16,
    LONGEST_SUFFIX = 80
};

static creel__count *recent_count(const creel__job *job, const char *name)
{
    const creel__outcome *outcome = job->outcome;

    for (size_t i = outcome->counts.count;
         i > job->draft.kept_counts && outcome->counts.count - i < LOOK_BACK; i--) {
        if (strcmp(outcome->counts.list[i - 1].name, name) == 0)
            return &outcome->counts.list[i - 1];
    }
    return NULL;
}

void creel__job_add_count(creel__job *job, const char *name, bool copy, int64_t amount)
{
    creel__outcome *outcome = job->outcome;
    creel__count *count = recent_count(job, name);

    if (count)
        count->amount += amount;
    else
        *CREEL__APPEND(&outcome->arena, outcome->counts) =
            (creel__count){copy ? creel__arena_strdup(&outcome->arena, name) : name, amount};
}

void creel__job_count(creel__job *job, const char *name, int64_t amount)
{
    creel__job_add_count(job, name, false, amount);
}

void creel__job_count_by(creel__job *job, const char *prefix, const char *suffix)
{
    char name[2 * LONGEST_SUFFIX];
    size_t len = strnlen(suffix, LONGEST_SUFFIX);

    while (len && (suffix[len] & 0xc0) == 0x80)
        len--; /* not in the middle of a character */
    *(char *)mempcpy(stpcpy(name, prefix), suffix, len) = '\0';
    creel__job_add_count(job, name, true, 1);
}

void creel__job_take_back(creel__job *job)
{
    creel__outcome *outcome = job->outcome;
    size_t kept = job->draft.kept_counts;

    for (size_t i = kept; i < outcome->counts.count; i++) {
        if (strcmp(outcome->counts.list[i].name, "warnings") == 0)
            outcome->counts.list[kept++] = outcome->counts.list[i]; /* their rows stay */
    }
    outcome->counts.count = kept;
    job->draft.changes.count = job->draft.kept_changes;
    job->output.requests.count = job->output.next_request = 0;
    job->output.items.count = job->output.next_item = 0;
}

void creel__job_flush_soon(creel__job *job)
{
    if ((job->kind == CREEL__TASK || job->kind == CREEL__CATCH_ALL) && !job->draft.needs_flush) {
        job->draft.needs_flush = job->jobs->needs_flush = true;
        creel__wake(creel__job_control(job));
    }
}

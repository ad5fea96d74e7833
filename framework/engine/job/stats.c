/* stats.c: counters, and which queries have ever matched. A job keeps its own until it is
 * submitted. */
#include "engine/job/private.h"

#include <stdlib.h>

enum {
    MOST_QUERIES = 1000
};

void creel_stats_add(creel_crawl *crawl, const char *name, int64_t amount)
{
    creel__job *job = name ? creel__job_current(crawl) : NULL;

    if (job) {
        creel__job_add_count(job, name, true, amount);
        creel__job_flush_soon(job);
    }
}

int64_t creel_stats_get(const creel_crawl *crawl, const char *name)
{
    if (!creel__jobs_of(crawl) || !name)
        return 0;

    const creel__job *job = creel__job_current(crawl);
    int64_t total = creel__ledger_count(creel__jobs_of(crawl)->context.ledger, name);

    for (size_t i = 0; job && i < job->outcome->counts.count; i++) {
        if (strcmp(job->outcome->counts.list[i].name, name) == 0)
            total += job->outcome->counts.list[i].amount;
    }
    return total;
}

/* A query's value in the table is NULL until it has matched. */
void creel__queries_apply(creel__job *job)
{
    creel__table *queries = &job->jobs->queries;

    for (size_t i = 0; i < job->draft.queries.count && queries->count < MOST_QUERIES; i++) {
        const creel__query_use *use = &job->draft.queries.list[i];
        creel__table_entry *slot = creel__table_put(queries, use->query, strlen(use->query));

        if (use->matched)
            slot->value = queries;
    }
}

static int compare_texts(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

typedef CREEL__ARRAY(const char *) texts;

/* Patterns that were joined are listed as they were written. */
static void add_query(texts *list, creel__arena *arena, const creel__blueprint *blueprint,
                      const char *query)
{
    const char *const *written = CREEL_LIST(query);

    for (size_t i = 0; i < blueprint->joined_patterns.count; i++) {
        if (strcmp(blueprint->joined_patterns.list[i].joined, query) == 0)
            written = blueprint->joined_patterns.list[i].patterns;
    }
    CREEL_EACH(text, written)
        *CREEL__APPEND(arena, *list) = text;
}

const char **creel__jobs_unmatched_queries(const creel__jobs *jobs, creel__arena *arena)
{
    texts unmatched = {0};

    for (const creel__table_entry *at = NULL; (at = creel__table_next(&jobs->queries, at));) {
        if (!at->value)
            add_query(&unmatched, arena, jobs->context.blueprint, at->key);
    }
    *CREEL__APPEND(arena, unmatched) = NULL;
    qsort(unmatched.list, unmatched.count - 1, sizeof *unmatched.list, compare_texts);
    return unmatched.list;
}

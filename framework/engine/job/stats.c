/* stats.c: counters, and which queries have ever matched. A job keeps its own until it is
 * submitted. */
#include "engine/crawl/crawl.h"

#include <stdlib.h>

enum {
    MOST_QUERIES = 1000,
    LOOK_BACK = 16,
    LONGEST_SUFFIX = 80
};

static creel__count *recent_count(const creel__job *job, const char *name)
{
    const creel__outcome *outcome = job->outcome;

    for (size_t i = outcome->counts.count;
         i > job->kept_counts && outcome->counts.count - i < LOOK_BACK; i--) {
        if (strcmp(outcome->counts.list[i - 1].name, name) == 0)
            return &outcome->counts.list[i - 1];
    }
    return NULL;
}

static void add_count(creel__job *job, const char *name, bool copy, int64_t amount)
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
    add_count(job, name, false, amount);
}

void creel__job_count_by(creel__job *job, const char *prefix, const char *suffix)
{
    char name[2 * LONGEST_SUFFIX];
    size_t len = strnlen(suffix, LONGEST_SUFFIX);

    while (len && (suffix[len] & 0xc0) == 0x80)
        len--; /* not in the middle of a character */
    *(char *)mempcpy(stpcpy(name, prefix), suffix, len) = '\0';
    add_count(job, name, true, 1);
}

void creel_stats_add(creel_crawl *crawl, const char *name, int64_t amount)
{
    creel__job *job = name ? creel__job_current(crawl) : NULL;

    if (job) {
        add_count(job, name, true, amount);
        creel__job_flush_soon(job);
    }
}

static int64_t submitted_count(const creel_crawl *crawl, const char *name)
{
    pthread_mutex_t *lock = (pthread_mutex_t *)&crawl->lock;

    pthread_mutex_lock(lock);
    const int64_t *found = creel__table_get(&crawl->counts, name, strlen(name));
    int64_t total = found ? *found : 0;
    pthread_mutex_unlock(lock);
    return total;
}

int64_t creel_stats_get(const creel_crawl *crawl, const char *name)
{
    if (!crawl || !name)
        return 0;

    const creel__job *job = creel__job_current(crawl);
    int64_t total = submitted_count(crawl, name);

    for (size_t i = 0; job && i < job->outcome->counts.count; i++) {
        if (strcmp(job->outcome->counts.list[i].name, name) == 0)
            total += job->outcome->counts.list[i].amount;
    }
    return total;
}

static void add_to_total(const creel__count *count, void *data)
{
    creel_crawl *crawl = data;
    creel__table_entry *slot = creel__table_put(&crawl->counts, count->name, strlen(count->name));

    if (!slot->value)
        slot->value = creel__calloc(sizeof(int64_t));
    *(int64_t *)slot->value += count->amount;
}

void creel__counts_apply(creel_crawl *crawl, const creel__outcome *outcome)
{
    pthread_mutex_lock(&crawl->lock);
    for (size_t i = 0; i < outcome->counts.count; i++)
        add_to_total(&outcome->counts.list[i], crawl);
    pthread_mutex_unlock(&crawl->lock);
}

static bool read_counts(creel__store *store, void *data)
{
    creel_crawl *crawl = data;

    pthread_mutex_lock(&crawl->lock);
    bool read = store->results->each_count(store, add_to_total, crawl);
    pthread_mutex_unlock(&crawl->lock);
    return read;
}

static creel_deferred *set_totals(const creel_result *result, void *data)
{
    creel_crawl *crawl = data;

    crawl->totals = (creel__totals){
        .done = submitted_count(crawl, "requests/done"),
        .failed = submitted_count(crawl, "requests/failed"),
        .skipped = submitted_count(crawl, "requests/skipped"),
        .items = submitted_count(crawl, "items/scraped"),
        .failed_items = submitted_count(crawl, "items/failed"),
    };
    return NULL;
}

creel_deferred *creel__counts_load(creel_crawl *crawl)
{
    return creel_then(creel__writer_ask(crawl->writer, read_counts, crawl, NULL), set_totals, crawl,
                      NULL);
}

void creel__crawl_each_count(const creel_crawl *crawl,
                             void (*visit)(const creel__count *count, void *data), void *data)
{
    if (!crawl->loaded)
        return;
    for (const creel__table_entry *at = NULL; (at = creel__table_next(&crawl->counts, at));)
        visit(&(creel__count){at->key, *(const int64_t *)at->value}, data);
}

/* A query's value in the table is NULL until it has matched. */
void creel__queries_apply(creel__job *job)
{
    creel__table *queries = &job->crawl->queries;

    for (size_t i = 0; i < job->queries.count && queries->count < MOST_QUERIES; i++) {
        const creel__query_use *use = &job->queries.list[i];
        creel__table_entry *slot = creel__table_put(queries, use->query, strlen(use->query));

        if (use->matched)
            slot->value = queries;
    }
}

static int compare_texts(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

const char **creel__crawl_unmatched_queries(creel_crawl *crawl)
{
    const char **unmatched =
        creel__arena_zalloc(&crawl->arena, (crawl->queries.count + 1) * sizeof *unmatched);
    size_t count = 0;

    for (const creel__table_entry *at = NULL; (at = creel__table_next(&crawl->queries, at));) {
        if (!at->value)
            unmatched[count++] = at->key;
    }
    qsort(unmatched, count, sizeof *unmatched, compare_texts);
    return unmatched;
}

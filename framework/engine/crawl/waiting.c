/* waiting.c: twice a second, a survey of why the crawl is waiting and of how its proxies fare.
 *
 * It looks only at what is in memory, and writes to the file only when something has changed. */
#include "engine/crawl/private.h"

#include "base/clock.h"
#include "base/table.h"

#include <math.h>
#include <stdlib.h>

static const double survey_seconds = 0.5, proxy_seconds = 2;

enum {
    MOST_NAMED = 10, /* for each reason */
    MOST_RETRIES_SEEN = 2000,
    MOST_PROXIES = 1000
};

static const char *const reason_names[CREEL__WAIT_REASONS] = {
    [CREEL__WAITS_FOR_MEMORY] = "memory",   [CREEL__WAITS_FOR_DISK] = "disk",
    [CREEL__WAITS_FOR_NETWORK] = "network", [CREEL__WAITS_FOR_PROXY] = "proxy",
    [CREEL__WAITS_FOR_HOST] = "outage",     [CREEL__WAITS_FOR_BLOCK] = "block",
    [CREEL__WAITS_FOR_PAUSE] = "pause",     [CREEL__WAITS_FOR_DELAY] = "delay",
    [CREEL__WAITS_FOR_CHECK] = "check",     [CREEL__WAITS_FOR_STAGE] = "stage",
    [CREEL__WAITS_FOR_RETRY] = "retry"};

typedef struct tally {
    creel__arena *arena;
    creel__table seen[CREEL__WAIT_REASONS];
    creel_value *named[CREEL__WAIT_REASONS];
} tally;

/* NULL for a time that has passed. */
static const char *as_date(creel__arena *arena, double steady_time)
{
    double left = fmin(steady_time - creel__now(), 1e9);
    int64_t seconds = (int64_t)ceil((double)creel__wall_ms() / 1000 + left);

    return left <= 0 ? NULL : creel__arena_strdup(arena, creel__utc_of(seconds * 1000, false).text);
}

static void note_wait(void *data, creel__wait_reason reason, const char *name, double until)
{
    tally *self = data;
    creel__table_entry *slot = creel__table_put(&self->seen[reason], name, strlen(name));

    if (slot->value)
        return;
    slot->value = self;
    if (!self->named[reason])
        self->named[reason] = creel__container_new(self->arena, CREEL_LIST);
    if (self->seen[reason].count <= MOST_NAMED) {
        creel_value *entry = creel_value_set_map(self->named[reason], NULL);

        creel_value_set_text(entry, "name", name);
        creel_value_set_text(entry, "until", as_date(self->arena, until));
    }
}

static void note_retries(const creel_crawl *crawl, tally *self)
{
    double now = creel__now();
    int64_t now_ms = creel__wall_ms();
    const creel__queued *request;
    creel__url url;

    for (size_t i = 0;
         i < MOST_RETRIES_SEEN && (request = creel__scheduler_delayed(crawl->scheduler, i)); i++) {
        if (!creel__url_split(request->url, &url))
            continue;

        creel__span name = creel__url_host(&url);
        const char *host = creel__arena_copy(self->arena, name.data, name.len);
        double paused_until = creel__hosts_paused_until(crawl->hosts, host);

        if (paused_until > now)
            note_wait(self, CREEL__WAITS_FOR_PAUSE, host, paused_until);
        else
            note_wait(self, CREEL__WAITS_FOR_RETRY, host,
                      now + (double)(request->due_ms - now_ms) / 1000);
    }
}

static const creel_value *list_waits(creel_crawl *crawl)
{
    tally self = {.arena = &crawl->survey.arena};
    creel_value *waiting = creel__container_new(self.arena, CREEL_LIST);
    bool writer_is_behind = creel__writer_behind(crawl->writer);

    if (crawl->control.short_of_memory)
        note_wait(&self, CREEL__WAITS_FOR_MEMORY, "memory_limit", 0);
    if (creel__hosts_over_budget(crawl->hosts))
        note_wait(&self, CREEL__WAITS_FOR_MEMORY, "body_budget", 0);
    if (writer_is_behind && crawl->survey.writer_was_behind)
        note_wait(&self, CREEL__WAITS_FOR_DISK, "the crawl file", 0);
    crawl->survey.writer_was_behind = writer_is_behind;
    creel__jobs_explain(crawl->jobs, note_wait, &self);
    note_retries(crawl, &self);
    for (size_t reason = 0; reason < CREEL__WAIT_REASONS; reason++) {
        if (self.named[reason]) {
            creel_value *group = creel_value_set_map(waiting, NULL);

            creel_value_set_text(group, "reason", reason_names[reason]);
            creel_value_set_int(group, "count", (int64_t)self.seen[reason].count);
            creel_value_set_value(group, "on", self.named[reason]);
        }
        creel__table_clear(&self.seen[reason], NULL);
    }
    return waiting;
}

typedef struct proxy_listing {
    creel__arena *arena;
    creel_value *list;
} proxy_listing;

static void note_proxy(const creel__proxy_health *proxy, void *data)
{
    const proxy_listing *self = data;

    if (creel_value_count(self->list) == MOST_PROXIES)
        return;

    creel_value *entry = creel_value_set_map(self->list, NULL);
    creel_value_set_text(entry, "url", proxy->url);
    creel_value_set_text(entry, "state",
                         proxy->resting_until ? "resting"
                         : proxy->answers     ? "working"
                                              : "untested");
    creel_value_set_text(entry, "until", as_date(self->arena, proxy->resting_until));
    creel_value_set_int(entry, "answers", proxy->answers);
    creel_value_set_int(entry, "failures", proxy->failures);
    creel_value_set_text(entry, "error", proxy->error);
}

/* The first call always writes, since a run that was killed leaves its last survey behind. */
static void store(const creel_crawl *crawl, const char *key, const creel_value *list, char **stored)
{
    creel__buffer json = {0};

    creel__json_write(&json, list);
    if (!*stored || strcmp(*stored, creel__buffer_text(&json)) != 0) {
        free(*stored);
        *stored = creel__strdup(creel__buffer_text(&json));
        creel__ledger_put(crawl->ledger, CREEL__WATCH_SPACE, key,
                          creel_value_count(list) ? list : NULL);
    }
    creel__buffer_free(&json);
}

static void store_proxies(creel_crawl *crawl)
{
    creel__survey *survey = &crawl->survey;
    proxy_listing listing = {&survey->arena, creel__container_new(&survey->arena, CREEL_LIST)};

    survey->proxies_at = survey->taken_at;
    creel__hosts_each_proxy(crawl->hosts, note_proxy, &listing);
    /* A run that has used none leaves the last one's account. */
    if (creel_value_count(listing.list))
        store(crawl, "proxies", listing.list, &survey->stored_proxies);
}

void creel__survey_take(creel_crawl *crawl)
{
    creel__survey *survey = &crawl->survey;
    double now = creel__now();

    if (now < survey->taken_at + survey_seconds)
        return;
    survey->taken_at = now;
    creel__arena_clear(&survey->arena);
    survey->waiting = list_waits(crawl);
    store(crawl, "waiting", survey->waiting, &survey->stored_waiting);
    if (now >= survey->proxies_at + proxy_seconds)
        store_proxies(crawl);
}

void creel__survey_end(creel_crawl *crawl)
{
    creel__survey *survey = &crawl->survey;

    if (creel_value_count(survey->waiting))
        creel__ledger_put(crawl->ledger, CREEL__WATCH_SPACE, "waiting", NULL);
    store_proxies(crawl);
    free(survey->stored_waiting);
    free(survey->stored_proxies);
    creel__arena_clear(&survey->arena);
    *survey = (creel__survey){0};
}

/* status_metrics.c: `creel status --format prometheus`.
 *
 * All are gauges, since a new pass begins them again. Each has the label `db`, because the textfile
 * collector refuses a series that two files both hold. */
#include "cli/commands/status.h"

#include <creel/plugin.h>

#include <inttypes.h>
#include <time.h>

typedef struct metrics {
    creel__buffer *out;
    creel__arena arena;
    const char *db, *spider;
    const char *name; /* of the metric that is being written */
} metrics;

static void add_label(metrics *self, char before, const char *name, const char *value)
{
    /* Through a value, which makes it valid UTF-8. */
    creel_value *holder = creel__container_new(&self->arena, CREEL_MAP);

    creel_value_set_text(holder, "text", value);
    creel__buffer_printf(self->out, "%c%s=\"", before, name);
    for (const char *at = creel_value_text(creel_value_get(holder, "text")); at && *at; at++) {
        if (strchr("\\\"\n", *at))
            creel__buffer_add_char(self->out, '\\');
        creel__buffer_add_char(self->out, (char)(*at == '\n' ? 'n' : *at));
    }
    creel__buffer_add_char(self->out, '"');
}

static void begin(metrics *self, const char *name, const char *help)
{
    self->name = name;
    creel__buffer_printf(self->out, "# HELP creel_%s %s\n# TYPE creel_%s gauge\n", name, help,
                         name);
}

/* `label` may be NULL. */
static void sample(metrics *self, const char *label, const char *value, int64_t number)
{
    creel__buffer_printf(self->out, "creel_%s", self->name);
    add_label(self, '{', "db", self->db);
    add_label(self, ',', "spider", self->spider);
    if (label)
        add_label(self, ',', label, value);
    creel__buffer_printf(self->out, "} %" PRId64 "\n", number);
}

static void single(metrics *self, const char *name, const char *help, int64_t number)
{
    begin(self, name, help);
    sample(self, NULL, NULL, number);
}

static void moment(metrics *self, const char *name, const char *help, const char *time)
{
    struct tm parts = {0};

    if (time && strptime(time, "%Y-%m-%dT%H:%M:%S", &parts))
        single(self, name, help, timegm(&parts));
}

static void add_findings(metrics *self, const creel__summary *summary, const char *state)
{
    creel__findings findings = summary->findings;
    bool failed = strcmp(state, "aborted") == 0 || strcmp(state, "killed") == 0;

    begin(self, "findings", "Reasons to doubt the data, as the last run judged it.");
    for (size_t i = 0; i < findings.count; i++) {
        int64_t alike = 0;
        bool is_first = true;

        for (size_t j = 0; j < findings.count; j++) {
            bool same = strcmp(findings.list[i].kind, findings.list[j].kind) == 0;

            alike += same;
            is_first &= !same || j >= i;
        }
        if (is_first)
            sample(self, "kind", findings.list[i].kind, alike);
        failed |= findings.list[i].fails;
    }
    single(self, "run_failed", "1 if the last run failed or was killed.", failed);
}

void creel__write_metrics(creel__buffer *out, const char *db, const char *state,
                          const creel__summary *summary)
{
    metrics self = {.out = out, .db = db, .spider = summary->spider};

    single(&self, "pass", "The number of the latest pass, which the others describe.",
           summary->pass);
    begin(&self, "state", "1 for the state that the crawl is in.");
    CREEL_EACH(name,
               CREEL_LIST("running", "finished", "stopped", "interrupted", "aborted", "killed"))
        sample(&self, "state", name, strcmp(name, state) == 0);
    add_findings(&self, summary, state);
    moment(&self, "run_start_timestamp_seconds", "When the last run began.", summary->started_at);
    moment(&self, "run_stop_timestamp_seconds", "When the last run ended.", summary->stopped_at);
    begin(&self, "requests", "Requests, by state.");
    sample(&self, "state", "pending", summary->pending);
    sample(&self, "state", "done", summary->done);
    sample(&self, "state", "failed", summary->failed);
    sample(&self, "state", "skipped", summary->skipped);
    begin(&self, "failures", "Failed requests, by cause.");
    for (size_t i = 0; i < summary->failure_count; i++)
        sample(&self, "cause", summary->failures[i].cause, summary->failures[i].count);
    single(&self, "items", "Items stored.", summary->items);
    begin(&self, "rows", "Rows, by item table.");
    for (size_t i = 0; i < summary->table_count; i++)
        sample(&self, "table", summary->tables[i].name, summary->tables[i].rows);
    begin(&self, "problems", "Rows of creel_errors, by level.");
    sample(&self, "level", "warning", summary->warnings);
    sample(&self, "level", "error", summary->errors);
    begin(&self, "stat", "The counters of creel_stats.");
    for (size_t i = 0; i < summary->counter_count; i++)
        sample(&self, "name", summary->counters[i].name, summary->counters[i].value);
    creel__arena_clear(&self.arena);
}

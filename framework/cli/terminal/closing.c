/* closing.c: the summary at the end of a run: what was stored, what went wrong, and what to try. */
#include "cli/commands/status.h"
#include "cli/terminal/watch.h"

#include <ctype.h>

enum {
    MOST_LISTED = 8
};

typedef struct closing {
    creel__launch *launch;
    creel__arena *arena;
    const creel__summary *summary;
    const char *db; /* as a shell reads it */
} closing;

static const struct {
    const char *cause, *cure;
} cures[] = {
    {"robots", "the site's robots.txt forbids them"},
    {"offsite", "they lead to other hosts; allow those with -s allowed_domains=DOMAIN"},
    {"nofollow", "the pages ask that they are not followed"},
    {"not stored", "the replayed crawl holds no response for them; it needs -s store_bodies=true"},
};

static const char *headline(const closing *self, double seconds)
{
    const creel__summary *summary = self->summary;
    const creel__progress *outcome = &self->launch->outcome;
    const char *ending = creel__ending_name(outcome->ending);
    creel__arena *arena = self->arena;
    creel__buffer line = {0};

    creel__buffer_printf(&line, "%c%s", toupper(*ending), ending + 1);
    if (summary->pass > 1)
        creel__buffer_printf(&line, " pass %s", creel__grouped(arena, summary->pass));
    if (outcome->ending == CREEL__STOPPED && outcome->reason)
        creel__buffer_printf(&line, " (%s)", outcome->reason);
    creel__buffer_printf(&line, " %s %s: %s done, %s failed",
                         outcome->ending == CREEL__FINISHED ? "in" : "after",
                         creel__duration(arena, seconds), creel__grouped(arena, summary->done),
                         creel__grouped(arena, summary->failed));
    if (summary->skipped)
        creel__buffer_printf(&line, ", %s skipped", creel__grouped(arena, summary->skipped));
    if (summary->pending)
        creel__buffer_printf(&line, ", %s queued", creel__grouped(arena, summary->pending));
    creel__buffer_printf(&line, "; %s in %s", creel__counted(self->arena, summary->items, "item"),
                         self->launch->db);
    return creel__buffer_move(&line, arena);
}

static const creel_value *as_fields(const closing *self, double seconds)
{
    const creel__summary *summary = self->summary;
    creel_value *fields = creel__container_new(self->arena, CREEL_MAP);

    creel_value_set_text(fields, "event", "summary");
    creel_value_set_text(fields, "ending", creel__ending_name(self->launch->outcome.ending));
    creel_value_set_text(fields, "db", self->launch->db);
    creel_value_set_real(fields, "seconds", (double)(int64_t)(seconds * 1000) / 1000);
    creel_value_set_int(fields, "pass", summary->pass);
    creel_value_set_int(fields, "done", summary->done);
    creel_value_set_int(fields, "pending", summary->pending);
    creel_value_set_int(fields, "failed", summary->failed);
    creel_value_set_int(fields, "skipped", summary->skipped);
    creel_value_set_int(fields, "items", summary->items);

    creel_value *tables = creel_value_set_map(fields, "tables");
    creel_value *failures = creel_value_set_map(fields, "failures");

    for (size_t i = 0; i < summary->table_count; i++)
        creel_value_set_int(tables, summary->tables[i].name, summary->tables[i].rows);
    for (size_t i = 0; i < summary->failure_count; i++)
        creel_value_set_int(failures, summary->failures[i].cause, summary->failures[i].count);
    creel__add_findings(fields, summary->findings);
    return fields;
}

/* "a, b, c and 4 more" */
static const char *listed(const closing *self, const char **words, const char *quote)
{
    creel__buffer out = {0};
    int64_t count = 0;

    CREEL_EACH(word, words) {
        if (count++ < MOST_LISTED)
            creel__buffer_printf(&out, "%s%s%s%s", out.len ? ", " : "", quote, word, quote);
    }
    if (count > MOST_LISTED)
        creel__buffer_printf(&out, " and %s more",
                             creel__grouped(self->arena, count - MOST_LISTED));
    return creel__buffer_move(&out, self->arena);
}

/* Returns whether a field was always empty. */
static bool print_tables(const closing *self)
{
    bool any_empty = false;

    for (size_t i = 0; i < self->summary->table_count; i++) {
        const creel__table_summary *table = &self->summary->tables[i];
        const char *empty =
            listed(self, creel__empty_fields(self->arena, self->summary, table), "");

        creel_log(CREEL_INFO, "  Table %s: %s%s%s", table->name,
                  creel__counted(self->arena, table->rows, "row"), *empty ? "; always empty: " : "",
                  empty);
        any_empty |= *empty != '\0';
    }
    return any_empty;
}

static void print_failures(const closing *self)
{
    const creel__summary *summary = self->summary;

    for (size_t i = 0; i < summary->failure_count && i < MOST_LISTED; i++) {
        const creel__failure_group *group = &summary->failures[i];
        bool explains = group->error_says_more;
        const char *label =
            group->has_exact_cause ? creel__arena_printf(self->arena, " (%s)", group->cause) : "";

        creel_log(CREEL_INFO, "  Failed%s: %s, such as %s%s%s", label,
                  creel__counted(self->arena, group->count, "request"), group->url,
                  explains ? ": " : "", explains ? group->error : "");
    }
    if (summary->failure_count > MOST_LISTED)
        creel_log(CREEL_INFO, "  `creel status %s` lists the other causes", self->db);
}

static const char *cure_for(const closing *self, const char *cause)
{
    for (size_t i = 0; i < CREEL__COUNT(cures) && !self->summary->items; i++) {
        if (strstr(cause, cures[i].cause))
            return creel__arena_printf(self->arena, "; %s", cures[i].cure);
    }
    return "";
}

static const char *past(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static void print_rendered(const closing *self, int64_t rendered)
{
    int64_t all = self->summary->done > rendered ? self->summary->done : rendered;

    creel_log(CREEL_INFO, "  Rendered: %s, %.0f%% of those done",
              creel__counted(self->arena, rendered, "page"),
              100.0 * (double)rendered / (double)all);
}

/* Returns whether any item was dropped or failed. */
static bool print_counters(const closing *self)
{
    bool lost_items = false;

    for (size_t i = 0; i < self->summary->counter_count; i++) {
        const char *name = self->summary->counters[i].name, *cause;
        int64_t count = self->summary->counters[i].value;

        if (!count)
            continue;
        if ((cause = past(name, "requests/dropped/")) && strcmp(cause, "duplicate") != 0) {
            creel_log(CREEL_INFO, "  Left out (%s): %s%s", cause,
                      creel__counted(self->arena, count, "request"),
                      strcmp(cause, "path_repeats") == 0
                          ? "; if they are real pages, raise max_path_repeats"
                          : cure_for(self, cause));
        } else if ((cause = past(name, "items/dropped/"))) {
            creel_log(CREEL_INFO, "  Dropped (%s): %s", cause,
                      creel__counted(self->arena, count, "item"));
            lost_items = true;
        } else if (strcmp(name, "items/failed") == 0) {
            creel_log(CREEL_INFO, "  Failed in a stage: %s",
                      creel__counted(self->arena, count, "item"));
            lost_items = true;
        } else if (strcmp(name, "render/pages") == 0) {
            print_rendered(self, count);
        } else if (strcmp(name, "pages/bad_bytes") == 0) {
            creel_log(CREEL_INFO,
                      "  Bad bytes: %s, now with U+FFFD; if the site names no charset or the wrong "
                      "one, set encoding or force_encoding",
                      creel__counted(self->arena, count, "page"));
        }
    }
    return lost_items;
}

/* Only where this run was the whole crawl, or the code that reads one may rightly not have run.
 * Secrets come after the plain arguments, and one may be given just to be hidden. */
static void warn_of_unread_args(const closing *self)
{
    const creel__launch *launch = self->launch;
    const creel__setup *setup = creel__crawl_setup(launch->crawl);

    if (launch->old_recipe || launch->replay || launch->fleet ||
        launch->outcome.ending != CREEL__FINISHED || !self->summary->done)
        return;
    for (size_t i = 0; i < launch->args->count; i++) {
        if (!setup->args_read[i])
            creel_log(CREEL_WARNING, "the argument \"%s\" was never read; is it spelled right?",
                      setup->args->members[i]->key);
    }
}

static const char *why_nothing(const closing *self, bool lost_items, bool unmatched)
{
    const creel__summary *summary = self->summary;

    if (lost_items)
        return "every item was dropped or failed";
    if (summary->done)
        return unmatched ? "the spider emitted no item, and some of its selectors never matched"
                         : "the spider emitted no item";
    if (summary->failed)
        return "no request succeeded";
    if (summary->skipped)
        return "every request was left out";
    return summary->pending ? "no page has been fetched yet" : "no request was made";
}

static void print_next_step(const closing *self)
{
    const creel__summary *summary = self->summary;
    const creel__table_summary *best = NULL;

    /* The largest; but what was extracted matters more than the pages it came from. */
    for (size_t i = 0; i < summary->table_count; i++) {
        const creel__table_summary *table = &summary->tables[i];

        if (table->rows &&
            (!best || creel__is_built_in_table(summary, best) ||
             (table->rows > best->rows && !creel__is_built_in_table(summary, table))))
            best = table;
    }
    if (summary->warnings || summary->errors > summary->failed)
        creel_log(CREEL_INFO, "  The table creel_errors holds %s and %s",
                  creel__counted(self->arena, summary->warnings, "warning"),
                  creel__counted(self->arena, summary->errors, "error"));
    creel_log(CREEL_INFO, "  Try: creel sql %s %s", self->db,
              creel__shell_quote(self->arena,
                                 creel__sample_query(self->arena, best ? best->name : NULL)));
}

void creel__print_findings(creel__findings findings)
{
    for (size_t i = 0; i < findings.count; i++)
        if (!findings.list[i].fails)
            creel_log(CREEL_WARNING, "%s", findings.list[i].message);
}

void creel__print_closing(creel__launch *launch, double seconds)
{
    const creel__summary *summary = launch->summary;
    const closing self = {launch, &launch->arena, summary,
                          creel__shell_quote(&launch->arena, launch->db)};
    const char *unmatched = listed(&self, launch->unmatched_queries, "\"");

    creel__console_event(CREEL_INFO, as_fields(&self, seconds), headline(&self, seconds));

    bool any_empty = print_tables(&self);

    print_failures(&self);

    bool lost_items = print_counters(&self);

    if (*unmatched && (any_empty || !summary->items || launch->outcome.ending == CREEL__FINISHED))
        creel_log(CREEL_INFO, "  Never matched in this run: %s", unmatched);
    if (launch->outcome.wants_concurrency)
        creel_log(CREEL_INFO, "  The default concurrency held this crawl back; with so many hosts, "
                              "try -s concurrency=500");
    warn_of_unread_args(&self);
    creel__print_findings(launch->findings);
    if (!summary->items && !launch->fleet)
        creel_log(CREEL_WARNING, "no item was stored: %s",
                  why_nothing(&self, lost_items, *unmatched != '\0'));
    if (launch->fleet)
        creel_log(CREEL_INFO,
                  "  This is one worker's part; join them all with: creel merge OUT %s ...",
                  self.db);
    else
        print_next_step(&self);
}

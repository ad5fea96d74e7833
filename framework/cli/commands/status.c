/* status.c: `creel status`. */
#include "cli/commands/status.h"

#include "app/launch/words.h"
#include "base/log.h"
#include "base/plural.h"
#include "cli/command.h"
#include "cli/commands/fleet_status.h"
#include "cli/terminal/waiting.h"
#include "cli/terminal/watch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool creel__is_built_in_table(const creel__summary *summary, const creel__table_summary *table)
{
    return strcmp(table->name, "page") == 0 &&
           (strcmp(summary->spider, "site") == 0 || strcmp(summary->spider, "sitemap") == 0);
}

const char **creel__empty_fields(creel__arena *arena, const creel__summary *summary,
                                 const creel__table_summary *table)
{
    creel__words fields = {0};

    CREEL_EACH(field, table->empty_fields) {
        /* That column is for JSON responses, which most sites have none of. */
        if (!creel__is_built_in_table(summary, table) || strcmp(field, "data") != 0)
            creel__words_add(arena, &fields, field);
    }
    return fields.list;
}

static const char *state_of(const creel__summary *summary)
{
    if (summary->running)
        return "running";
    if (summary->finished)
        return "finished";
    /* A finished pass stops being so when its failures are queued again. */
    if (summary->ending)
        return strcmp(summary->ending, "finished") == 0 ? "stopped" : summary->ending;
    return "killed";
}

static void add_counts(creel_value *report, const creel__summary *summary)
{
    creel_value_set_int(report, "pending", summary->pending);
    creel_value_set_int(report, "done", summary->done);
    creel_value_set_int(report, "failed", summary->failed);
    creel_value_set_int(report, "skipped", summary->skipped);
    creel_value_set_int(report, "items", summary->items);
    creel_value_set_int(report, "held_items", summary->held_items);
    creel_value_set_int(report, "warnings", summary->warnings);
    creel_value_set_int(report, "errors", summary->errors);
}

/* For what is queued now; negative if that cannot be told. */
static double seconds_left(const creel__summary *summary)
{
    return summary->per_second > 0 ? ceil((double)summary->pending / summary->per_second) : -1;
}

static void set_unless_negative(creel_value *report, const char *name, double number)
{
    if (number < 0)
        creel_value_set_text(report, name, NULL);
    else
        creel_value_set_real(report, name, round(number * 100) / 100);
}

void creel__add_findings(creel_value *report, creel__findings findings)
{
    creel_value *list = creel_value_set_list(report, "findings");

    for (size_t i = 0; i < findings.count; i++) {
        creel_value *finding = creel_value_set_map(list, NULL);

        creel_value_set_text(finding, "kind", findings.list[i].kind);
        creel_value_set_bool(finding, "fails", findings.list[i].fails);
        creel_value_set_text(finding, "message", findings.list[i].message);
    }
}

creel_value *creel__status_report(creel__arena *arena, const creel__summary *summary)
{
    creel_value *report = creel__container_new(arena, CREEL_MAP);

    creel_value_set_text(report, "spider", summary->spider);
    creel_value_set_int(report, "pass", summary->pass);
    creel_value_set_text(report, "state", state_of(summary));
    creel_value_set_bool(report, "finished", summary->finished);
    creel_value_set_text(report, "reason", summary->reason);
    creel_value_set_text(report, "started_at", summary->started_at);
    creel_value_set_text(report, "stopped_at", summary->stopped_at);
    add_counts(report, summary);
    set_unless_negative(report, "per_second", summary->per_second);
    set_unless_negative(report, "seconds_left", seconds_left(summary));

    creel_value *tables = creel_value_set_list(report, "tables");
    for (size_t i = 0; i < summary->table_count; i++) {
        creel_value *table = creel_value_set_map(tables, NULL);

        creel_value_set_text(table, "name", summary->tables[i].name);
        creel_value_set_int(table, "rows", summary->tables[i].rows);

        creel_value *empty = creel_value_set_list(table, "empty_fields");
        CREEL_EACH(field, creel__empty_fields(arena, summary, &summary->tables[i]))
            creel_value_set_text(empty, NULL, field);
    }

    creel_value *failures = creel_value_set_list(report, "failures");
    for (size_t i = 0; i < summary->failure_count; i++) {
        creel_value *failure = creel_value_set_map(failures, NULL);

        creel_value_set_text(failure, "cause", summary->failures[i].cause);
        creel_value_set_int(failure, "count", summary->failures[i].count);
        creel_value_set_text(failure, "url", summary->failures[i].url);
        creel_value_set_text(failure, "error", summary->failures[i].error);
    }

    creel__add_findings(report, summary->findings);

    creel_value *none = creel__container_new(arena, CREEL_LIST);
    creel_value_set_value(report, "waiting", summary->waiting ? summary->waiting : none);
    creel_value_set_value(report, "proxies", summary->proxies ? summary->proxies : none);

    creel_value *stats = creel_value_set_map(report, "stats");
    for (size_t i = 0; i < summary->counter_count; i++)
        creel_value_set_int(stats, summary->counters[i].name, summary->counters[i].value);
    return report;
}

static void write_json(creel__buffer *out, creel__arena *arena, const creel__summary *summary)
{
    creel__json_write(out, creel__status_report(arena, summary));
    creel__buffer_add_char(out, '\n');
}

/* Names and messages may come from a page, so a whole line is made safe for the terminal. */
static CREEL_PRINTF(3, 4) void add_line(creel__buffer *out, const char *label, const char *format,
                                        ...)
{
    va_list args;

    va_start(args, format);
    char *text = creel__vasprintf(format, args);
    va_end(args);
    creel__buffer_printf(out, "%-10s", label);
    creel__add_printable(out, text, strlen(text));
    creel__buffer_add_char(out, '\n');
    free(text);
}

static const char *empty_fields(creel__arena *arena, const creel__summary *summary,
                                const creel__table_summary *table)
{
    creel__buffer list = {0};

    CREEL_EACH(field, creel__empty_fields(arena, summary, table))
        creel__buffer_printf(&list, "%s%s", list.len ? ", " : "; always empty: ", field);
    return creel__buffer_move(&list, arena);
}

static void add_lines(creel__buffer *out, const char *label, const char **lines)
{
    for (size_t i = 0; lines[i]; i++)
        add_line(out, i ? "" : label, "%s", lines[i]);
}

static void write_text(creel__buffer *out, creel__args *args, const creel__summary *summary)
{
    const char *db = creel__shell_quote(&args->arena, args->operands[0]);
    const char *state = state_of(summary);
    bool explains = summary->reason && strcmp(summary->reason, summary->ending) != 0;

    add_line(out, "Spider", "%s, pass %" PRId64, summary->spider, summary->pass);
    if (summary->shared_crawl)
        add_line(out, "Shared", "one worker's part of the crawl \"%s\"", summary->shared_crawl);
    add_line(out, "State", "%s%s%s", state, explains ? ": " : "", explains ? summary->reason : "");
    if (summary->started_at)
        add_line(out, "Last run", "from %s%s%s", summary->started_at,
                 summary->stopped_at ? " to " : "", summary->stopped_at ? summary->stopped_at : "");
    add_line(out, "Requests",
             "%" PRId64 " done, %" PRId64 " pending, %" PRId64 " failed, %" PRId64 " skipped",
             summary->done, summary->pending, summary->failed, summary->skipped);
    if (seconds_left(summary) > 0)
        add_line(out, "Rate", "%.1f/s, %s left", summary->per_second,
                 creel__duration(&args->arena, seconds_left(summary)));
    else if (summary->per_second >= 0)
        add_line(out, "Rate", "%.1f/s", summary->per_second);
    add_lines(out, "Waiting", creel__waiting_lines(&args->arena, summary->waiting));
    add_lines(out, "Proxies", creel__proxy_lines(&args->arena, summary->proxies));
    for (size_t i = 0; i < summary->table_count; i++) {
        const creel__table_summary *table = &summary->tables[i];

        add_line(out, i ? "" : "Tables", "%s: %" PRId64 " row%s%s", table->name, table->rows,
                 creel__plural(table->rows), empty_fields(&args->arena, summary, table));
    }
    if (summary->held_items)
        add_line(out, "Held back", "%" PRId64 " past max_items", summary->held_items);
    for (size_t i = 0; i < summary->failure_count; i++) {
        const creel__failure_group *group = &summary->failures[i];
        bool adds = group->error_says_more, is_named = group->has_exact_cause;

        add_line(out, i ? "" : "Failures", "%s%s%" PRId64 ", such as %s%s%s",
                 is_named ? group->cause : "", is_named ? ": " : "", group->count, group->url,
                 adds ? ": " : "", adds ? group->error : "");
    }
    for (size_t i = 0; i < summary->findings.count; i++) {
        const creel__finding *finding = &summary->findings.list[i];

        add_line(out, finding->fails ? "Error" : "Warning", "%s", finding->message);
    }
    if (summary->errors || summary->warnings)
        add_line(out, "Problems", "in creel_errors: errors %" PRId64 ", warnings %" PRId64,
                 summary->errors, summary->warnings);
    if (!summary->running && !summary->finished)
        add_line(out, "Next", "creel resume %s", db);
    else if (!summary->running && summary->shared_crawl)
        add_line(out, "Next", "creel merge OUT %s ...", db);
    else if (!summary->running && summary->failed)
        add_line(out, "Next", "creel retry %s", db);
}

static int status(creel__args *args)
{
    const char *format = creel__option_value(args, "format");

    if (format && creel__flag(args, "json"))
        return creel__usage_error(args, "give --json or --format, not both");
    if (!format)
        format = creel__flag(args, "json") ? "json" : "text";
    if (strstr(args->operands[0], "://"))
        return strcmp(format, "prometheus") == 0
                   ? creel__usage_error(args, "--format prometheus is for a crawl file")
                   : creel__print_fleet_status(args, strcmp(format, "json") == 0);

    char *error = NULL;
    creel__reader *reader = creel__reader_open(args->operands[0], &error);
    const creel__summary *summary = reader ? creel__reader_summary(reader, &args->arena) : NULL;
    creel__buffer out = {0};
    int result = CREEL__EXIT_OK;

    if (!summary)
        result = creel__failure("%s", reader ? creel__reader_error(reader) : error);
    else if (strcmp(format, "json") == 0)
        write_json(&out, &args->arena, summary);
    else if (strcmp(format, "prometheus") == 0)
        creel__write_metrics(&out, args->operands[0], state_of(summary), summary);
    else
        write_text(&out, args, summary);
    creel__reader_close(reader);
    fputs(creel__buffer_text(&out), stdout);
    creel__buffer_free(&out);
    free(error);
    return result;
}

static const creel__option options[] = {
    {.name = "format",
     .value = "text|json|prometheus",
     .help = "How to print the status; text by default"},
    {.name = "json", .help = "Print one JSON object, with every counter"},
    {0},
};

const creel__command creel__status_command = {
    .name = "status",
    .operands = "DB",
    .summary = "Show a crawl's progress, and its failures by cause",
    .description = "Shows the latest pass of the crawl in DB, even while the crawl runs. For a "
                   "running crawl, it also shows the rate and what requests are waiting for.\n"
                   "In place of DB, you can give the URL of a Redis server. Creel then shows the "
                   "queue and the workers of each crawl that is shared there. You can put Redis's "
                   "password in CREEL_REDIS_PASSWORD.",
    .examples = "creel status shop.db\n"
                "creel status shop.db --json\n"
                "creel status shop.db --format prometheus > shop.tmp && mv shop.tmp shop.prom\n"
                "creel status redis://10.0.0.5:6379/0",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options},
    .run = status,
};

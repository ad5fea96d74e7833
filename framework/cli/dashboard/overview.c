/* overview.c: all that the first screen shows, as one JSON object. */
#include "cli/dashboard/dashboard.h"

#include "base/clock.h"
#include "cli/commands/status.h"
#include "cli/terminal/waiting.h"

#include <inttypes.h>
#include <stdlib.h>

static const double slice_seconds = 0.1;

/* As text, because a spider's own counter may be too large for a number in JavaScript. */
static void add_counters(creel_value *report, creel__arena *arena, const creel__summary *summary)
{
    creel_value *stats = creel_value_set_map(report, "stats");

    for (size_t i = 0; i < summary->counter_count; i++)
        creel_value_set_text(stats, summary->counters[i].name,
                             creel__arena_printf(arena, "%" PRId64, summary->counters[i].value));
}

static void add_relations(creel_value *report, creel__arena *arena, const creel__relation *relation)
{
    creel_value *list = creel_value_set_list(report, "relations");

    for (; relation->name; relation++) {
        creel_value *entry = creel_value_set_map(list, NULL);
        creel_value *columns = creel_value_set_list(entry, "columns");

        creel_value_set_text(entry, "name", relation->name);
        creel_value_set_text(entry, "sample", creel__sample_query(arena, relation->name));
        CREEL_EACH(column, relation->columns)
            creel_value_set_text(columns, NULL, column);
    }
}

/* In the words of `creel status`. */
static void add_waits(creel_value *report, const creel_value *waiting)
{
    creel_value *reasons = creel_value_set_map(report, "why");

    CREEL_EACH(group, creel_value_members(waiting))
        creel_value_set_text(reasons, creel_value_text(creel_value_get(group, "reason")),
                             creel__waiting_why(group));
    /* The browser may be on another machine, with another clock. */
    creel_value_set_int(report, "now_ms", creel__wall_ms());
}

static creel_value *read_overview(creel__dashboard *dashboard, creel__reader *reader,
                                  creel__arena *arena)
{
    const creel__summary *summary = creel__reader_summary(reader, arena);
    const creel__relation *relations = summary ? creel__reader_relations(reader, arena) : NULL;

    if (!relations)
        return NULL;

    creel_value *report = creel__status_report(arena, summary);
    creel_value_set_text(report, "file", dashboard->path);
    add_counters(report, arena, summary);
    add_waits(report, summary->waiting);
    add_relations(report, arena, relations);
    if (!creel__activity_report(dashboard->activity, reader, slice_seconds, summary->running,
                                report))
        return NULL;
    creel_value_set_bool(report, "at_rest",
                         !summary->running &&
                             !creel_value_bool(creel_value_get(report, "partial"), true));
    return report;
}

/* Gives NULL, or a message for the caller to free. */
static char *refresh(creel__dashboard *dashboard, creel__arena *arena, const char *stamp)
{
    char *error = NULL;
    creel__reader *reader = creel__reader_open(dashboard->path, &error);
    const creel_value *report = reader ? read_overview(dashboard, reader, arena) : NULL;

    if (reader && !report)
        error = creel__strdup(creel__reader_error(reader));
    creel__reader_close(reader);
    free(dashboard->overview_stamp);
    dashboard->overview_stamp =
        creel_value_bool(creel_value_get(report, "at_rest"), false) ? creel__strdup(stamp) : NULL;
    dashboard->overview.len = 0;
    creel__json_write(&dashboard->overview, report);
    return error;
}

void creel__dashboard_overview(creel__dashboard *dashboard, struct evhttp_request *request)
{
    creel__arena arena = {0};
    const char *stamp = creel__file_stamp(&arena, dashboard->path);
    bool unchanged = dashboard->overview_stamp && strcmp(dashboard->overview_stamp, stamp) == 0;
    char *error = unchanged ? NULL : refresh(dashboard, &arena, stamp);

    if (error)
        creel__dashboard_refuse(request, HTTP_SERVUNAVAIL, "%s", error);
    else
        creel__dashboard_send_json(
            request, HTTP_OK, (creel__span){dashboard->overview.data, dashboard->overview.len});
    free(error);
    creel__arena_clear(&arena);
}

/* status.h: what `creel status --json` prints, which the dashboard builds on. */
#ifndef CREEL_CLI_COMMANDS_STATUS_H
#define CREEL_CLI_COMMANDS_STATUS_H

#include "storage/query/reader.h"

creel_value *creel__status_report(creel__arena *arena, const creel__summary *summary);
/* Whether it is the table `page` of a built-in spider. */
bool creel__is_built_in_table(const creel__summary *summary, const creel__table_summary *table);
/* The fields that were always empty and should not have been; ends with NULL. */
const char **creel__empty_fields(creel__arena *arena, const creel__summary *summary,
                                 const creel__table_summary *table);
/* Sets the list "findings" in the map. */
void creel__add_findings(creel_value *report, creel__findings findings);
/* status_metrics.c: the summary in Prometheus's text format. */
void creel__write_metrics(creel__buffer *out, const char *db, const char *state,
                          const creel__summary *summary);

#endif

/* query_line.h: when each lookup may go to the name server. Nothing here reads a clock.
 *
 * A socket of the default size holds the queries for about 130 names, and a lost query costs
 * seconds. A home router forwards those for 75 at once, and refuses the rest. */
#ifndef CREEL_NET_QUERY_LINE_H
#define CREEL_NET_QUERY_LINE_H

#include "base/list.h"

/* Embedded in a lookup. */
typedef struct creel__query {
    creel__link link;
    double since;
    unsigned repeats_left;
    bool recent, in_crowd;
} creel__query;

typedef struct creel__query_line {
    creel__list waiting, recent, resting;
    size_t recent_count, resting_count;
    size_t sent_count; /* the recent ones, and those that are slow */
} creel__query_line;

void creel__query_line_join(creel__query_line *line, creel__query *query, bool may_repeat);
/* The query to send now, or NULL. */
creel__query *creel__query_line_next(creel__query_line *line, double now);
/* Its answer has come. True if that was a failure that the crowd may have caused, and it will be
 * sent again. */
bool creel__query_line_answered(creel__query_line *line, creel__query *query, bool failed,
                                double now);
bool creel__query_line_is_empty(const creel__query_line *line);

/* How long a transfer waits for a query about a name that has had no answer for `silence` seconds
 * already. It holds a slot meanwhile, so that time counts against its patience. */
double creel__query_wait(double patience, double silence);

#endif

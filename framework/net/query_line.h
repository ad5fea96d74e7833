/* query_line.h: when each lookup may go to the name server. Nothing here reads a clock.
 *
 * A socket of the default size holds the queries for about 130 names, and a home router forwards
 * those for 75 at once and refuses the rest. So few go out at first, and more as answers come. */
#ifndef CREEL_NET_QUERY_LINE_H
#define CREEL_NET_QUERY_LINE_H

#include "base/list.h"

/* Embedded in a lookup. */
typedef struct creel__query {
    creel__link link;
    double since;
    unsigned repeats_left;
    bool recent, in_crowd, was_refused;
    bool overdue; /* it is still out, and has had its turn to be sent a second time */
} creel__query;

/* Zeroed, it is empty. */
typedef struct creel__query_line {
    creel__list waiting, recent, slow, resting;
    size_t recent_count, resting_count;
    size_t sent_count;      /* the recent ones, and those that are slow */
    size_t abandoned_count; /* the owner's count of others that may still occupy the server */
    double growth;          /* of the limit on recent ones */
    double calm_until;      /* it does not grow before */
} creel__query_line;

typedef enum creel__query_end {
    CREEL__QUERY_ANSWERED,
    CREEL__QUERY_OVERTAKEN, /* only its second sending was answered, so the first may be lost */
    CREEL__QUERY_REFUSED,   /* or it failed, which looks the same */
    CREEL__QUERY_UNANSWERED
} creel__query_end;

void creel__query_line_join(creel__query_line *line, creel__query *query, bool may_repeat);
/* The query to send now, or NULL. */
creel__query *creel__query_line_next(creel__query_line *line, double now);
/* True if it was a refusal that the crowd may have caused, and the query will be sent again. */
bool creel__query_line_ended(creel__query_line *line, creel__query *query, creel__query_end end,
                             double now);
/* Its second sending was refused, and the first is still out. It may be overdue again. */
void creel__query_line_second_refused(creel__query_line *line, creel__query *query, double now);
bool creel__query_line_is_empty(const creel__query_line *line);

/* How long a transfer waits for a query about a name that has had no answer for `silence` seconds
 * already. It holds a slot meanwhile, so that time counts against its patience. */
double creel__query_wait(double patience, double silence);

#endif

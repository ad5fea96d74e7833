#include "net/query_line.h"

#include "base/memory.h"

#include <math.h>

enum {
    MOST_AT_ONCE = 64,
    MOST_REPEATS = 8
};

/* After this long a query makes way for another, so that slow names do not hold up the rest. */
static const double recent_seconds = 0.1;
static const double rest_seconds = 0.25;
static const double last_chance_seconds = 1;

static creel__query *first_of(const creel__list *list)
{
    return list->first ? CREEL__CONTAINER(list->first, creel__query, link) : NULL;
}

static bool first_is_older(const creel__list *list, double time)
{
    return list->first && first_of(list)->since <= time;
}

static void make_way(creel__query_line *line, creel__query *query)
{
    if (query->recent) {
        creel__list_remove(&line->recent, &query->link);
        line->recent_count--;
    }
    query->recent = false;
}

void creel__query_line_join(creel__query_line *line, creel__query *query, bool may_repeat)
{
    *query = (creel__query){.repeats_left = may_repeat ? MOST_REPEATS : 0};
    creel__list_add(&line->waiting, &query->link);
}

creel__query *creel__query_line_next(creel__query_line *line, double now)
{
    while (first_is_older(&line->recent, now - recent_seconds))
        make_way(line, first_of(&line->recent));

    bool has_rested = first_is_older(&line->resting, now - rest_seconds);
    creel__list *from = has_rested ? &line->resting : &line->waiting;
    creel__query *query = first_of(from);

    /* While many are being refused, new ones would only be refused too. */
    if (!query || line->recent_count == MOST_AT_ONCE ||
        (!has_rested && line->resting_count >= MOST_AT_ONCE))
        return NULL;
    creel__list_remove(from, &query->link);
    line->resting_count -= has_rested;
    creel__list_add(&line->recent, &query->link);
    line->recent_count++;
    query->recent = true;
    query->in_crowd = ++line->sent_count > MOST_AT_ONCE;
    query->since = now;
    return query;
}

bool creel__query_line_answered(creel__query_line *line, creel__query *query, bool failed,
                                double now)
{
    make_way(line, query);
    line->sent_count--;
    if (!failed || !query->in_crowd || !query->repeats_left)
        return false;
    query->repeats_left--;
    query->since = now;
    creel__list_add(&line->resting, &query->link);
    line->resting_count++;
    return true;
}

bool creel__query_line_is_empty(const creel__query_line *line)
{
    return !line->waiting.first && !line->resting.first && !line->sent_count;
}

double creel__query_wait(double patience, double silence)
{
    return fmax(patience - silence, fmin(patience, last_chance_seconds));
}

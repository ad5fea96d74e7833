#include "net/query_line.h"

#include "base/memory.h"

#include <math.h>

enum {
    SAFE_AT_ONCE = 64,
    PROVEN_AT_ONCE = 96, /* more than a home router takes; the limit grows slowly until here */
    MOST_AT_ONCE = 256,
    MOST_REPEATS = 8
};

/* After this long a query makes way for another, so that slow names do not hold up the rest. */
static const double recent_seconds = 0.1;
static const double overdue_seconds = 0.5;
static const double calm_seconds = 10;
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

static double limit_of(const creel__query_line *line)
{
    return SAFE_AT_ONCE + line->growth;
}

static void take_out(creel__query_line *line, creel__query *query)
{
    creel__list_remove(query->recent ? &line->recent : &line->slow, &query->link);
    line->recent_count -= query->recent;
    query->recent = false;
}

static void make_way(creel__query_line *line, creel__query *query)
{
    take_out(line, query);
    if (!query->overdue)
        creel__list_add(&line->slow, &query->link);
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
    bool is_overdue = !has_rested && first_is_older(&line->slow, now - overdue_seconds);
    creel__list *from = has_rested ? &line->resting : is_overdue ? &line->slow : &line->waiting;
    creel__query *query = first_of(from);

    /* While many are being refused, new ones would only be refused too. */
    if (!query || (double)line->recent_count + 1 > limit_of(line) ||
        (!has_rested && line->resting_count >= SAFE_AT_ONCE))
        return NULL;
    creel__list_remove(from, &query->link);
    line->resting_count -= has_rested;
    creel__list_add(&line->recent, &query->link);
    line->recent_count++;
    query->recent = true;
    query->overdue = is_overdue;
    if (!is_overdue)
        query->in_crowd = ++line->sent_count + line->abandoned_count > SAFE_AT_ONCE;
    query->since = now;
    return query;
}

/* Any list has some broken names, so a failure only halves the limit. It stays down when names
 * that were refused or lost turn out to be sound. */
static void adapt(creel__query_line *line, const creel__query *query, creel__query_end end,
                  double now)
{
    double limit = limit_of(line);
    bool was_crowded_out = end == CREEL__QUERY_OVERTAKEN
                               ? query->in_crowd
                               : end == CREEL__QUERY_ANSWERED && query->was_refused;

    if (was_crowded_out || (end == CREEL__QUERY_REFUSED && query->in_crowd && !query->was_refused))
        limit /= 2;
    else if (end == CREEL__QUERY_ANSWERED && line->waiting.first && now >= line->calm_until)
        limit += limit < PROVEN_AT_ONCE ? 0.25 : 1;
    if (was_crowded_out && limit < SAFE_AT_ONCE)
        line->calm_until = now + calm_seconds;
    line->growth = fmax(fmin(limit, MOST_AT_ONCE) - SAFE_AT_ONCE, 0);
}

bool creel__query_line_ended(creel__query_line *line, creel__query *query, creel__query_end end,
                             double now)
{
    take_out(line, query);
    line->sent_count--;
    adapt(line, query, end, now);
    if (end != CREEL__QUERY_REFUSED || !query->in_crowd || !query->repeats_left)
        return false;
    query->was_refused = true;
    query->repeats_left--;
    query->since = now;
    creel__list_add(&line->resting, &query->link);
    line->resting_count++;
    return true;
}

void creel__query_line_second_refused(creel__query_line *line, creel__query *query, double now)
{
    if (!query->repeats_left)
        return;
    query->repeats_left--;
    query->overdue = false;
    query->since = now;
    make_way(line, query);
}

bool creel__query_line_is_empty(const creel__query_line *line)
{
    return !line->waiting.first && !line->resting.first && !line->sent_count &&
           !line->abandoned_count;
}

double creel__query_wait(double patience, double silence)
{
    return fmax(patience - silence, fmin(patience, last_chance_seconds));
}

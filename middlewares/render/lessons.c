#include "lessons.h"

#include "../support/common.h"

#include <math.h>

enum {
    SHELL_SAMPLES = 2,       /* shells that must stay empty before their kind is left alone */
    FREE_SAMPLES = 4,        /* a host's first groups are sampled whatever their scripts */
    NEW_SCRIPT_SAMPLES = 5,  /* and up to here, a group whose scripts have not been tried */
    SUSPECT_SAMPLES = 30,    /* and up to here, one whose scripts drew something elsewhere */
    PAGES_BEFORE_SAMPLE = 20 /* any group gets a sample at this size, or a multiple of it */
};

/* "/shop/17/blue-mug" and "/shop/4/cup" both have the pattern "/shop/#/". */
static uint32_t pattern_of(const char *path)
{
    const char *last = memrchr(path, '/', strcspn(path, "?"));
    uint32_t hash = 2166136261U;

    if (last > path && (!last[1] || last[1] == '?'))
        last = memrchr(path, '/', (size_t)(last - path));
    for (const char *at = path; at < last;) {
        size_t len = 1 + strcspn(at + 1, "/"), named = strcspn(at, "0123456789") < len ? 1 : len;

        for (size_t i = 0; i < named; i++)
            hash = (hash ^ (uint8_t)at[i]) * 16777619U;
        at += len;
    }
    return hash | 1;
}

static creel__page_group *add_group(creel__lessons *lessons, creel__page_group group)
{
    lessons->groups = allocated(reallocarray(lessons->groups, lessons->count + 1, sizeof group));
    lessons->groups[lessons->count] = group;
    return &lessons->groups[lessons->count++];
}

static creel__page_group *find_group(const creel__lessons *lessons, creel__page_group like)
{
    for (size_t i = 0; i < lessons->count; i++) {
        if (lessons->groups[i].scripts == like.scripts &&
            lessons->groups[i].pattern == like.pattern)
            return &lessons->groups[i];
    }
    return NULL;
}

/* Once a host has too many, the rest of its shells share one group, and its other pages another. */
static creel__page_group *group_of(creel__lessons *lessons, const char *path,
                                   creel__outline outline)
{
    creel__page_group like = {outline.scripts, .pattern = outline.is_shell ? 0 : pattern_of(path)};
    creel__page_group *group = find_group(lessons, like);

    if (!group && lessons->count >= CREEL__MOST_GROUPS)
        group = find_group(lessons, like = (creel__page_group){.pattern = !outline.is_shell});
    return group ? group : add_group(lessons, like);
}

/* Each sample that changed nothing makes the next one four times as rare. */
static bool is_worth_sampling(const creel__lessons *lessons, const creel__page_group *group)
{
    int64_t wasted = lessons->unchanged_samples, allowed = NEW_SCRIPT_SAMPLES;

    if (!group->pattern)
        return group->unchanged_samples < SHELL_SAMPLES;

    /* A group that has had no sample is the likelier to hide something. */
    int64_t delays = wasted - (group->unchanged_samples ? 1 : FREE_SAMPLES);
    if ((double)group->pages >= ldexp(PAGES_BEFORE_SAMPLE, 2 * (int)(delays > 0 ? delays : 0)))
        return true;
    for (size_t i = 0; i < lessons->count; i++) {
        const creel__page_group *other = &lessons->groups[i];

        if (other->scripts == group->scripts && other->needs_browser)
            allowed = SUSPECT_SAMPLES;
        else if (other->scripts == group->scripts && other->unchanged_samples &&
                 allowed == NEW_SCRIPT_SAMPLES)
            allowed = FREE_SAMPLES;
    }
    return !group->unchanged_samples && wasted < allowed;
}

creel__treatment creel__lessons_decide(creel__lessons *lessons, const char *path,
                                       creel__outline outline)
{
    if (!outline.scripts)
        return CREEL__LEAVE_AS_SENT;

    creel__page_group *group = group_of(lessons, path, outline);
    bool samples = !group->needs_browser && is_worth_sampling(lessons, group);

    if (samples && lessons->is_sampling)
        return CREEL__ASK_AGAIN;
    group->pages++;
    lessons->is_sampling |= samples;
    return samples ? CREEL__SAMPLE : group->needs_browser ? CREEL__DRAW : CREEL__LEAVE_AS_SENT;
}

int64_t creel__lessons_learn(creel__lessons *lessons, const char *path, creel__outline outline,
                             bool changed)
{
    creel__page_group *group = group_of(lessons, path, outline);

    lessons->is_sampling = false;
    group->needs_browser |= changed;
    group->unchanged_samples += !changed;
    lessons->unchanged_samples += !changed && !outline.is_shell;
    return changed ? group->pages - 1 - group->unchanged_samples : 0;
}

const creel_value *creel__lessons_save(const creel__lessons *lessons)
{
    creel_value *saved = creel_list_new();

    for (size_t i = 0; i < lessons->count; i++) {
        const creel__page_group *group = &lessons->groups[i];
        creel_value *row = creel_value_set_map(saved, NULL);

        creel_value_set_int(row, "scripts", group->scripts);
        creel_value_set_int(row, "pattern", group->pattern);
        creel_value_set_int(row, "unchanged_samples", group->unchanged_samples);
        creel_value_set_bool(row, "needs_browser", group->needs_browser);
    }
    return saved;
}

static int64_t number_in(const creel_value *row, const char *key)
{
    return creel_value_int(creel_value_get(row, key), 0);
}

void creel__lessons_load(creel__lessons *lessons, const creel_value *saved)
{
    CREEL_EACH(row, creel_value_members(saved)) {
        const creel__page_group *group = add_group(
            lessons, (creel__page_group){.scripts = (uint32_t)number_in(row, "scripts"),
                                         .pattern = (uint32_t)number_in(row, "pattern"),
                                         .unchanged_samples = number_in(row, "unchanged_samples"),
                                         .needs_browser = number_in(row, "needs_browser")});

        lessons->unchanged_samples += group->pattern ? group->unchanged_samples : 0;
    }
}

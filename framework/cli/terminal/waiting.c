#include "cli/terminal/waiting.h"

#include "app/launch/words.h"
#include "base/clock.h"
#include "cli/terminal/watch.h"

#include <math.h>
#include <time.h>

enum {
    MOST_PROXY_LINES = 10
};

/* Each follows the name of what is waited for. */
static const struct {
    const char *reason, *why;
} reasons[] = {
    {"memory", "nearly full"},
    {"disk", "writes are behind"},
    {"network", "not working"},
    {"proxy", "not ready"},
    {"outage", "not answering"},
    {"block", "blocking"},
    {"pause", "Retry-After or errors"},
    {"delay", "delay"},
    {"check", "checking a failure"},
    {"stage", "a slow stage or callback"},
    {"retry", "retry"},
};

static const char *text_at(const creel_value *map, const char *key)
{
    const char *text = creel_value_text(creel_value_get(map, key));

    return text ? text : "";
}

const char *creel__waiting_why(const creel_value *group)
{
    for (size_t i = 0; i < CREEL__COUNT(reasons); i++) {
        if (strcmp(reasons[i].reason, text_at(group, "reason")) == 0)
            return reasons[i].why;
    }
    return text_at(group, "reason");
}

/* NULL unless the entry has a time. */
static const char *time_left(creel__arena *arena, const creel_value *entry)
{
    struct tm parts = {0};

    if (!strptime(text_at(entry, "until"), "%Y-%m-%dT%H:%M:%SZ", &parts))
        return NULL;

    double left = fmax(1, (double)timegm(&parts) - ceil((double)creel__wall_ms() / 1000));
    return left < 10 ? creel__arena_printf(arena, "%.0f s", left) : creel__duration(arena, left);
}

static int64_t count_of(const creel_value *group)
{
    return creel_value_int(creel_value_get(group, "count"), 0);
}

const char *creel__waiting_phrase(creel__arena *arena, const creel_value *waiting, bool is_busy)
{
    const creel_value *group = creel_value_at(waiting, "/0"),
                      *first = creel_value_at(group, "/on/0");
    const char *reason = text_at(group, "reason");

    if (!first || (is_busy && (strcmp(reason, "retry") == 0 || strcmp(reason, "check") == 0)))
        return NULL;

    const char *left = time_left(arena, first);
    char *phrase = creel__arena_printf(
        arena, "waiting %s%sfor %s%s (%s)", left ? left : "", left ? " " : "",
        text_at(first, "name"),
        count_of(group) > 1
            ? creel__arena_printf(arena, " and %s more", creel__grouped(arena, count_of(group) - 1))
            : "",
        creel__waiting_why(group));

    for (char *at = phrase; *at; at++) {
        if (*at < ' ' || *at > '~')
            *at = '?';
    }
    return phrase;
}

static const char *until(creel__arena *arena, const creel_value *entry)
{
    const char *left = time_left(arena, entry);

    return left ? creel__arena_printf(arena, " until %s (%s)", text_at(entry, "until"), left) : "";
}

static const char **ended(creel__arena *arena, const creel__words *lines)
{
    return lines->list ? lines->list : creel__arena_zalloc(arena, sizeof(const char *));
}

const char **creel__waiting_lines(creel__arena *arena, const creel_value *waiting)
{
    creel__words lines = {0};

    CREEL_EACH(group, creel_value_members(waiting)) {
        const creel_value *named = creel_value_get(group, "on");
        int64_t unnamed = count_of(group) - (int64_t)creel_value_count(named);

        CREEL_EACH(entry, creel_value_members(named))
            creel__words_add(arena, &lines,
                             creel__arena_printf(arena, "for %s (%s)%s", text_at(entry, "name"),
                                                 creel__waiting_why(group), until(arena, entry)));
        if (unnamed > 0)
            creel__words_add(arena, &lines,
                             creel__arena_printf(arena, "for %s more (%s)",
                                                 creel__grouped(arena, unnamed),
                                                 creel__waiting_why(group)));
    }
    return ended(arena, &lines);
}

static const char *proxy_line(creel__arena *arena, const creel_value *proxy)
{
    const char *error = text_at(proxy, "error");

    return creel__arena_printf(
        arena, "%s: %s, %s answered, %s failed%s%s", text_at(proxy, "url"), text_at(proxy, "state"),
        creel__grouped(arena, creel_value_int(creel_value_get(proxy, "answers"), 0)),
        creel__grouped(arena, creel_value_int(creel_value_get(proxy, "failures"), 0)),
        *error ? ": " : "", error);
}

const char **creel__proxy_lines(creel__arena *arena, const creel_value *proxies)
{
    creel__words lines = {0};
    int64_t count = 0;

    /* Those in trouble first. */
    for (int working = 0; working < 2; working++) {
        CREEL_EACH(proxy, creel_value_members(proxies)) {
            if ((strcmp(text_at(proxy, "state"), "working") == 0) == working &&
                count++ < MOST_PROXY_LINES)
                creel__words_add(arena, &lines, proxy_line(arena, proxy));
        }
    }
    if (count > MOST_PROXY_LINES)
        creel__words_add(arena, &lines,
                         creel__arena_printf(arena, "and %s more, which --json lists",
                                             creel__grouped(arena, count - MOST_PROXY_LINES)));
    return ended(arena, &lines);
}

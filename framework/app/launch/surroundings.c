/* surroundings.c: settings from a config file and from the environment. */
#include "app/inputs/url_list.h"
#include "app/launch/launch.h"
#include "base/nearest.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SLIP_DISTANCE = 2
};

static const char default_config[] = "creel.conf";
static const char prefix[] = "CREEL_";

static char *trim(char *text)
{
    creel__span kept = creel__trim_typed(creel__span_of(text));

    text += kept.data - text;
    text[kept.len] = '\0';
    return text;
}

/* The width of the quote at `at`, or 0. Word processors turn straight ones into curly ones. */
static size_t quote_width(const char *at)
{
    static const char *const quotes[] = {"\"",     "'",      "\u201c", "\u201d",
                                         "\u201e", "\u2018", "\u2019", NULL};

    CREEL_EACH(quote, quotes)
        if (strncmp(at, quote, strlen(quote)) == 0)
            return strlen(quote);
    return 0;
}

/* The first quote that matches the one at `open` and has the end or one of `followers` after it. */
static char *closing_quote(char *open, const char *followers)
{
    size_t width = quote_width(open);

    for (char *at = open + width; width && *at; at++) {
        if (*at != *open || quote_width(at) != width)
            continue;

        const char *next = at + width + strspn(at + width, " \t");

        if (strchr(followers, *next) ||
            (*followers == ',' && next > at + width && quote_width(next)))
            return at;
    }
    return NULL;
}

/* A list as programming languages write it, in brackets or with each member in quotes, becomes the
 * usual form. NULL for any other text. */
static const char *written_list(creel__arena *arena, char *text)
{
    bool is_bracketed = *text == '[' || *text == '(';
    size_t members = 0, quoted = 0;
    creel__buffer out = {0};
    char *at = text + is_bracketed;

    for (; *(at += strspn(at, " \t,;")) && !strchr(is_bracketed ? "#])" : "#", *at); members++) {
        char *close = closing_quote(at, ",;#])");
        char *start = at + (close ? quote_width(at) : 0);
        char *end = close ? close : at + strcspn(at, is_bracketed ? ",])" : ",");
        char *comment = close ? NULL : strstr(at, " #");

        end = comment && comment < end ? comment : end;
        creel__buffer_add_text(&out, members ? "," : "");
        for (; start < end; start++)
            creel__buffer_printf(&out, "%s%c", *start == ',' ? "\\" : "", *start);
        quoted += close != NULL;
        at = end + (close ? quote_width(close) : 0);
    }

    /* Brackets also begin an IPv6 address or a pattern, and one pair of quotes holds a whole list.
     */
    bool is_closed = *at && *at != '#' && strchr("#", at[1 + strspn(at + 1, " \t")]);
    bool is_list =
        is_bracketed ? is_closed && (quoted || !strpbrk(text, ":^\\|*")) : quoted && members > 1;
    const char *list = creel__buffer_move(&out, arena);

    return is_list ? list : NULL;
}

/* In quotes a value is taken as it is; otherwise a " # comment" may follow it. */
static char *bare_value(char *text)
{
    char *close = closing_quote(text = trim(text), "#");

    if (close) {
        *close = '\0';
        return text + quote_width(text);
    }
    for (char *mark = text; (mark = strchr(mark, '#')); mark++) {
        if (isblank((unsigned char)mark[-1]) && (!mark[1] || isblank((unsigned char)mark[1]))) {
            *mark = '\0';
            break;
        }
    }
    return trim(text);
}

/* With no spider loaded, a name that is neither a setting nor a likely slip may be a spider's. */
static bool is_a_spiders(const creel__launch *launch, const char *name)
{
    creel__nearest nearest = {.typed = name};
    const creel__setting *setting;

    if (launch->spider)
        return false;
    for (size_t i = 0; (setting = creel__settings_at(launch->settings, i)); i++)
        creel__nearest_offer(&nearest, setting->row->name);
    return !nearest.best || nearest.distance > SLIP_DISTANCE;
}

static const char *read_line(creel__launch *launch, char *line)
{
    char *equals = strchr(line = trim(line), '=');

    if (!*line || *line == '#' || *line == ';')
        return NULL;
    if (!equals)
        return "expected NAME = VALUE";
    *equals = '\0';

    const char *name = trim(line);
    const creel__setting *setting = creel__settings_find(launch->settings, name);
    const char *value = setting && setting->row->type == CREEL_SETTING_LIST
                            ? written_list(&launch->arena, trim(equals + 1))
                            : NULL;

    if (!value)
        value = bare_value(equals + 1);
    return is_a_spiders(launch, name)
               ? NULL
               : creel__settings_set(launch->settings, name, value, CREEL__FROM_CONFIG);
}

static bool read_lines(creel__launch *launch, char *text, size_t len)
{
    if (strlen(text) != len)
        return creel__launch_fail(launch, "%s is not UTF-8 text; save it as UTF-8", launch->config);
    for (int number = 1; *text; number++) {
        char *line = text, *end = line + strcspn(line, "\r\n");

        text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';

        const char *error = read_line(launch, line);

        if (error)
            return creel__launch_fail(launch, "%s, line %d: %s", launch->config, number, error);
    }
    return true;
}

static bool read_config(creel__launch *launch)
{
    creel__buffer file = {0};

    if (!launch->config && access(default_config, F_OK) == 0)
        launch->config = default_config;
    if (!launch->config)
        return true;

    bool ok = creel__buffer_read_file(&file, launch->config)
                  ? read_lines(launch, creel__buffer_text(&file), file.len)
                  : creel__launch_fail(launch, "cannot read the config file %s: %s", launch->config,
                                       strerror(errno));

    creel__buffer_free(&file);
    return ok;
}

/* "stage.retry" is CREEL_STAGE_RETRY. */
static const char *variable_name(creel__arena *arena, const char *setting)
{
    char *name = creel__arena_strdup(arena, setting);

    for (char *c = name; *c; c++)
        *c = isalnum((unsigned char)*c) ? (char)toupper((unsigned char)*c) : '_';
    return name;
}

/* A variable that names no setting may be another spider's, so only a likely slip is mentioned. */
static bool read_variable(creel__launch *launch, const char *name, const char *text)
{
    creel__nearest nearest = {.typed = name};
    const creel__setting *setting;

    for (size_t i = 0; (setting = creel__settings_at(launch->settings, i)); i++) {
        const char *known = variable_name(&launch->arena, setting->row->name);

        if (strcmp(known, name) == 0) {
            const char *error = creel__settings_set(launch->settings, setting->row->name, text,
                                                    CREEL__FROM_ENVIRONMENT);

            return !error || creel__launch_fail(launch, "%s%s: %s", prefix, name, error);
        }
        creel__nearest_offer(&nearest, known);
    }
    if (nearest.best && nearest.distance <= SLIP_DISTANCE)
        creel_log(CREEL_WARNING, "%s%s names no setting%s", prefix, name,
                  creel__nearest_hint(&nearest, &launch->arena, prefix));
    return true;
}

bool creel__launch_read_surroundings(creel__launch *launch)
{
    if (!read_config(launch))
        return false;
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');

        if (!equals || !equals[1] || strncmp(*entry, prefix, sizeof prefix - 1) != 0)
            continue;

        const char *name = *entry + sizeof prefix - 1;

        if (!read_variable(launch, creel__arena_copy(&launch->arena, name, (size_t)(equals - name)),
                           equals + 1))
            return false;
    }
    return true;
}

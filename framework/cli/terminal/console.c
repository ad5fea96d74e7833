/* console.c: the log's three forms: for a terminal, plain, and JSON. */
#include "base/clock.h"
#include "base/log.h"
#include "cli/terminal/watch.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char erase_line[] = "\r\033[K";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool json, terminal, colour, begun;
static char status[200];
static _Thread_local const creel_value *event_fields;

static void add_time(creel__buffer *out)
{
    creel__buffer_add_text(out, creel__utc_of(creel__wall_ms(), json).text);
}

static void add_json_line(creel__buffer *out, creel_level level, const char *line, bool timed)
{
    creel__buffer_add_char(out, '{');
    if (timed) {
        creel__buffer_add_text(out, "\"time\":\"");
        add_time(out);
        creel__buffer_add_text(out, "\",");
    }
    creel__buffer_printf(out, "\"level\":\"%s\",\"message\":", creel__level_name(level));
    creel__json_write_text(out, line, strlen(line));
    CREEL_EACH(field, creel_value_members(event_fields)) {
        creel__buffer_printf(out, ",\"%s\":", field->key);
        creel__json_write(out, field);
    }
    creel__buffer_add_text(out, "}\n");
}

static void add_line(creel__buffer *out, creel_level level, const char *line, bool timed)
{
    static const char *const colours[] = {"2", "0", "1;33", "1;31"};

    if (json) {
        add_json_line(out, level, line, timed);
        return;
    }
    if (!begun) {
        creel__buffer_add_text(out, "creel: ");
    } else if (!terminal && timed) {
        add_time(out);
        creel__buffer_add_char(out, ' ');
    }
    if (level != CREEL_INFO && colour)
        creel__buffer_printf(out, "\033[%sm%s:\033[0m ",
                             colours[level <= CREEL_ERROR ? level : CREEL_ERROR],
                             creel__level_name(level));
    else if (level != CREEL_INFO)
        creel__buffer_printf(out, "%s: ", creel__level_name(level));
    creel__buffer_printf(out, "%s\n", line);
}

/* A line that wrapped could not be erased, so whole parts are left off the end until it fits. */
static void add_status(creel__buffer *out)
{
    struct winsize size = {0};
    size_t len = strlen(status);

    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    for (size_t width = size.ws_col ? size.ws_col : 80; len >= width;) {
        const char *comma = memrchr(status, ' ', len);

        while (comma && comma > status && comma[-1] != ',')
            comma = memrchr(status, ' ', (size_t)(comma - status));
        len = comma && comma > status ? (size_t)(comma - status) - 1 : width - 1;
    }
    creel__buffer_add(out, status, len);
}

static void flush(creel__buffer *out)
{
    fputs(creel__buffer_text(out), stderr);
    creel__buffer_free(out);
}

static void write_line(creel_level level, const char *line, void *data)
{
    creel__buffer out = {0};

    pthread_mutex_lock(&lock);
    if (*status)
        creel__buffer_add_text(&out, erase_line);
    add_line(&out, level, line, true);
    if (*status)
        add_status(&out);
    flush(&out);
    pthread_mutex_unlock(&lock);
}

void creel__console_status(const char *line)
{
    creel__buffer out = {0};

    pthread_mutex_lock(&lock);
    if (line || *status)
        creel__buffer_add_text(&out, erase_line);
    snprintf(status, sizeof status, "%s", line ? line : "");
    add_status(&out);
    flush(&out);
    pthread_mutex_unlock(&lock);
}

void creel__console_open(const creel__args *args)
{
    const char *level =
        creel__flag(args, "quiet") ? "error" : creel__option_value(args, "log-level");
    const char *format = creel__option_value(args, "log-format");
    const char *term = getenv("TERM"), *no_colour = getenv("NO_COLOR");

    for (creel_level known = CREEL_DEBUG; level && known <= CREEL_ERROR; known++) {
        if (strcmp(level, creel__level_name(known)) == 0)
            creel__log_set_level(known);
    }
    json = format && strcmp(format, "json") == 0;
    terminal = !json && isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0);
    colour = terminal && !(no_colour && *no_colour);
    creel__log_set_sink(write_line, NULL);
}

void creel__console_begin(void)
{
    pthread_mutex_lock(&lock);
    begun = true;
    pthread_mutex_unlock(&lock);
}

bool creel__console_is_live(void)
{
    return terminal;
}

void creel__console_event(creel_level level, const creel_value *fields, const char *message)
{
    event_fields = fields;
    creel_log(level, "%s", message);
    event_fields = NULL;
}

const char *creel__console_line(creel__arena *arena, creel_level level, const char *message)
{
    creel__buffer out = {0}, printable = {0};

    if (!creel__log_enabled(level))
        return "";
    creel__add_printable(&printable, message, strlen(message));
    if (terminal)
        creel__buffer_add_text(&out, erase_line);
    add_line(&out, level, creel__buffer_text(&printable), false);
    creel__buffer_free(&printable);
    return creel__buffer_move(&out, arena);
}

#include "base/log.h"

#include "base/secret_rule.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/utf8.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic creel_level lowest_level = CREEL_INFO;
static creel__log_sink *current_sink;
static void *sink_data;
static struct hidden {
    char *text;
    bool in_url;
} * secrets;
static size_t secret_count;

void creel__log_set_sink(creel__log_sink *sink, void *data)
{
    pthread_mutex_lock(&lock);
    current_sink = sink;
    sink_data = data;
    pthread_mutex_unlock(&lock);
}

void creel__log_set_level(creel_level lowest)
{
    lowest_level = lowest;
}

bool creel__log_enabled(creel_level level)
{
    return level >= lowest_level;
}

const char *creel__level_name(creel_level level)
{
    static const char *const names[] = {"debug", "info", "warning", "error"};

    return names[level <= CREEL_ERROR ? level : CREEL_ERROR];
}

void creel__log_hide(const char *secret, bool in_url)
{
    if (!secret || !*secret)
        return;
    pthread_mutex_lock(&lock);

    size_t at = 0;

    /* A program that embeds Creel may run many crawls with one secret. */
    while (at < secret_count && strcmp(secrets[at].text, secret) != 0)
        at++;
    if (at == secret_count) {
        secrets = creel__realloc(secrets, (secret_count + 1) * sizeof *secrets);
        secrets[secret_count++] = (struct hidden){creel__strdup(secret), in_url};
    }
    secrets[at].in_url &= in_url;
    pthread_mutex_unlock(&lock);
}

bool creel__is_control(int32_t c)
{
    bool reorders_text = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);

    return c < 0x20 || (c >= 0x7f && c <= 0x9f) || reorders_text;
}

void creel__add_printable(creel__buffer *out, const char *text, size_t len)
{
    for (size_t at = 0; at < len;) {
        size_t start = at;
        UChar32 c;

        U8_NEXT((const uint8_t *)text, at, len, c);
        if (c < 0)
            creel__buffer_add_text(out, "\xef\xbf\xbd");
        else if (c == '\n' || c == '\t' || c == '\r')
            creel__buffer_add_text(out, c == '\n' ? "\\n" : c == '\t' ? "\\t" : "\\r");
        else if (creel__is_control(c))
            creel__buffer_printf(out, c < 0x100 ? "\\x%02x" : "\\u%04x", (unsigned)c);
        else
            creel__buffer_add(out, text + start, at - start);
    }
}

/* Where the secret next stands in `whole`, at or after `from`; or NULL. */
static const char *find_secret(const struct hidden *secret, creel__span whole, const char *from)
{
    const creel__secret_places places = {.in_url = secret->in_url, .alone = true};
    creel__span found = {strstr(from, secret->text), strlen(secret->text)};

    while (found.data && !creel__secret_counts(whole, found, places))
        found.data = strstr(found.data + 1, secret->text);
    return found.data;
}

static void add_without_secrets(creel__buffer *line, creel__span whole)
{
    for (const char *message = whole.data;;) {
        const char *first = NULL;
        size_t len = 0;

        for (size_t i = 0; i < secret_count; i++) {
            const char *found = find_secret(&secrets[i], whole, message);

            if (found &&
                (!first || found < first || (found == first && strlen(secrets[i].text) > len))) {
                first = found;
                len = strlen(secrets[i].text);
            }
        }
        creel__add_printable(line, message, first ? (size_t)(first - message) : strlen(message));
        if (!first)
            return;
        creel__buffer_add_text(line, "***");
        message = first + len;
    }
}

void creel_log(creel_level level, const char *format, ...)
{
    creel__buffer line = {0};
    va_list args;

    if (!creel__log_enabled(level))
        return;
    va_start(args, format);
    char *message = creel__vasprintf(format, args);
    va_end(args);

    pthread_mutex_lock(&lock);
    add_without_secrets(&line, creel__span_of(message));
    if (current_sink)
        current_sink(level, creel__buffer_text(&line), sink_data);
    else
        fprintf(stderr, "creel: %s: %s\n", creel__level_name(level), creel__buffer_text(&line));
    pthread_mutex_unlock(&lock);
    creel__buffer_free(&line);
    free(message);
}

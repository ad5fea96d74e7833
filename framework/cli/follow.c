/* follow.c: `creel export --follow`, which writes a crawl's items for as long as it runs. */
#include "base/clock.h"
#include "cli/item_stream.h"
#include "storage/export/follower.h"
#include "storage/file/lock.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    POLL_MS = 100
};

/* The crawl may have been started in the same moment, or be restarting after a crash. */
#define WAIT_FOR_FILE_SECONDS 5.0
#define WAIT_FOR_RUN_SECONDS 1.0

typedef struct crawl_state {
    bool is_begun, is_finished, has_table;
} crawl_state;

static crawl_state look_at(const char *path, const char *table)
{
    creel__arena arena = {0};
    char *error = NULL;
    creel__reader *reader = creel__reader_open(path, &error);
    const creel__summary *summary = reader ? creel__reader_summary(reader, &arena) : NULL;
    const creel__relation *known = summary ? creel__reader_relations(reader, &arena) : NULL;
    crawl_state state = {summary && summary->pass, summary && summary->finished, !table};

    for (; table && known && known->holds_items; known++)
        state.has_table |= strcasecmp(known->name, table) == 0;
    creel__reader_close(reader);
    creel__arena_clear(&arena);
    free(error);
    return state;
}

static int check_options(creel__args *args)
{
    const char *format = creel__option_value(args, "format");
    const char *after = creel__option_value(args, "after");

    CREEL_EACH(option, CREEL_LIST("output", "markdown", "query", "pass", "gzip"))
        if (creel__flag(args, option))
            return creel__usage_error(args, "--follow does not go with --%s", option);
    if (format && strcmp(format, "jsonl") != 0)
        return creel__usage_error(args, "--follow writes only jsonl");
    if (after && *after && !creel__is_position(after))
        return creel__usage_error(args, "--after takes the _position of a line, not \"%s\"", after);
    return CREEL__EXIT_OK;
}

/* False when there is no going on, with `*status` set if that is a failure. */
static bool catch_up(creel__follower *follower, creel__buffer *lines, int *status)
{
    do {
        lines->len = 0;

        const char *error = creel__follower_read(follower, lines);

        if (error) {
            *status = creel__failure("%s", error);
            return false;
        }
        for (size_t written = 0; written < lines->len;) {
            ssize_t count =
                creel__write_lines((creel__span){lines->data + written, lines->len - written}, -1);

            if (count < 0 && errno != EPIPE)
                *status = creel__failure("cannot write to standard output: %s", strerror(errno));
            if (count < 0)
                return false;
            written += (size_t)count;
        }
    } while (lines->len);
    creel__follower_rest(follower);
    return true;
}

static int follow(creel__args *args, creel__follower *follower, creel__buffer *lines)
{
    const char *path = args->operands[0], *table = args->operands[1];
    int status = CREEL__EXIT_OK;

    for (double last_running = creel__now();;) {
        /* Before the rows are read, or the crawl's last commit could fall in between. */
        bool running = creel__lock_is_held(path);
        crawl_state state = running ? (crawl_state){0} : look_at(path, table);
        bool is_last =
            !running && (state.is_finished || creel__now() - last_running > WAIT_FOR_RUN_SECONDS);

        if (running)
            last_running = creel__now();
        if (!catch_up(follower, lines, &status) || (!is_last && creel__reader_has_left(POLL_MS)))
            return status;
        if (!is_last)
            continue;
        if (!state.has_table)
            return creel__failure("%s has no table of items named \"%s\"", path, table);
        if (!state.is_finished && !creel__flag(args, "quiet"))
            creel_log(CREEL_WARNING,
                      "the crawl in %s has stopped, but is not finished; once it is resumed, give "
                      "the last _position to --after",
                      path);
        return status;
    }
}

int creel__follow_items(creel__args *args)
{
    const char *path = args->operands[0];
    int status = check_options(args);

    if (status != CREEL__EXIT_OK)
        return status;
    for (double until = creel__now() + WAIT_FOR_FILE_SECONDS;
         creel__now() < until && !look_at(path, NULL).is_begun;)
        usleep(POLL_MS * 1000);

    creel__buffer lines = {0};
    creel__follower *follower =
        creel__follower_new((creel__follow_options){.db_path = path,
                                                    .table = args->operands[1],
                                                    .after = creel__option_value(args, "after"),
                                                    .for_terminal = isatty(STDOUT_FILENO)});

    status = follow(args, follower, &lines);
    creel__follower_free(follower);
    creel__buffer_free(&lines);
    return status;
}

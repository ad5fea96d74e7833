#include "cli/terminal/prompt.h"

#include "app/inputs/url_list.h"
#include "base/folders.h"

#include <creel/text.h>

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    REMEMBERED_LINES = 1000
};

struct creel__prompt {
    EditLine *editor; /* NULL without a terminal */
    History *history;
    const char *history_path; /* or NULL */
};

static char *prompt_text(EditLine *editor)
{
    static char text[] = "creel> ";

    return text;
}

/* Makes its folders too. Where that fails, history lasts only for this run. */
static const char *history_path(creel__arena *arena)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    const char *path;

    if (state && *state == '/')
        path = creel__arena_printf(arena, "%s/creel/history", state);
    else if (home && *home)
        path = creel__arena_printf(arena, "%s/.local/state/creel/history", home);
    else
        return NULL;
    creel__make_parents(path, 0700);
    return path;
}

static void close_editor(void *data)
{
    creel__prompt *prompt = data;

    el_end(prompt->editor);
    history_end(prompt->history);
}

creel__prompt *creel__prompt_new(creel__arena *arena)
{
    creel__prompt *prompt = creel__arena_zalloc(arena, sizeof *prompt);
    HistEvent event;

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return prompt;
    /* Queries are UTF-8 whatever the user's locale, and libedit drops what it cannot decode. */
    setlocale(LC_CTYPE, "C.UTF-8");
    if (!(prompt->editor = el_init("creel", stdin, stdout, stderr)))
        return prompt;
    prompt->history = history_init();
    history(prompt->history, &event, H_SETSIZE, REMEMBERED_LINES);
    history(prompt->history, &event, H_SETUNIQUE, 1);
    if ((prompt->history_path = history_path(arena)))
        history(prompt->history, &event, H_LOAD, prompt->history_path);
    el_set(prompt->editor, EL_EDITOR, "emacs");
    el_set(prompt->editor, EL_PROMPT, prompt_text);
    el_set(prompt->editor, EL_SIGNAL, 1);
    el_set(prompt->editor, EL_HIST, history, prompt->history);
    el_set(prompt->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(prompt->editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(prompt->editor, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    el_source(prompt->editor, NULL);
    creel__arena_defer(arena, close_editor, prompt);
    return prompt;
}

bool creel__prompt_is_terminal(const creel__prompt *prompt)
{
    return prompt->editor != NULL;
}

static char *trimmed(creel__arena *arena, const char *line)
{
    creel__span text = creel__trim_typed(creel__span_of(line));

    return creel__arena_copy(arena, text.data, text.len);
}

static void remember(creel__prompt *prompt, const char *line)
{
    HistEvent event;

    if (!*line || creel_regex_test(line, "://[^/\\s]*:[^/\\s]*@")) /* a URL with a password */
        return;
    history(prompt->history, &event, H_ENTER, line);
    if (prompt->history_path)
        history(prompt->history, &event, H_SAVE, prompt->history_path);
}

static void interrupt_reading(int number)
{
}

static char *read_edited(creel__prompt *prompt, creel__arena *arena)
{
    struct sigaction interrupt = {.sa_handler = interrupt_reading}, before;
    int count = 0;

    sigaction(SIGINT, &interrupt, &before);

    const char *typed = el_gets(prompt->editor, &count);
    bool interrupted = !typed && count < 0 && errno == EINTR;

    sigaction(SIGINT, &before, NULL);
    if (!typed) {
        putchar('\n');
        return interrupted ? trimmed(arena, "") : NULL;
    }

    char *line = trimmed(arena, typed);

    remember(prompt, line);
    return line;
}

char *creel__prompt_read(creel__prompt *prompt, creel__arena *arena)
{
    char *raw = NULL;
    size_t size = 0;

    fflush(stdout);
    if (prompt->editor)
        return read_edited(prompt, arena);

    char *line = getline(&raw, &size, stdin) < 0 ? NULL : trimmed(arena, raw);

    free(raw);
    return line;
}

/* crash_report.c: says what crashed, and decides whether the crawl should go on. */
#include "cli/crash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Crashes in a row, with no page done between them, at which the crawl gives up. */
    MOST_ON_PAGES = 40,
    MOST_ELSEWHERE = 2,
    MOST_BACKTRACES = 4
};

/* "function at file.c:12" from addr2line, which comes with the compiler; or NULL. */
static const char *source_line(creel__arena *arena, const char *file, uintptr_t offset)
{
    char *argv[] = {"addr2line", "-fpsCe", (char *)file,
                    creel__arena_printf(arena, "%" PRIxPTR, offset), NULL};
    posix_spawn_file_actions_t actions;
    char line[256] = "";
    int ends[2];
    pid_t child;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawnp(&child, argv[0], &actions, NULL, argv, environ) == 0)
        waitpid(child, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    bool known = read(ends[0], line, sizeof line - 1) > 0 && *line != '?';
    close(ends[0]);
    return known ? creel__arena_copy(arena, line, strcspn(line, "\n")) : NULL;
}

static void log_backtrace(creel__arena *arena, const creel__crash *crash)
{
    for (int i = 0; i < crash->frame_count; i++) {
        const char *file = crash->frames[i].file, *slash = strrchr(file, '/');
        uintptr_t offset = crash->frames[i].offset;

        if (i && offset == crash->frames[i - 1].offset)
            continue; /* a recursion */
        if (!*file)
            file = creel__arena_printf(arena, "/proc/%d/exe", getpid());

        /* Looking into the system's libraries is slow, and says little about a spider. */
        const char *line = strstr(file, ".so.") ? NULL : source_line(arena, file, offset);
        creel_log(CREEL_ERROR, "  #%d %s", i,
                  line ? line
                       : creel__arena_printf(arena, "%s+0x%" PRIxPTR, slash ? slash + 1 : "creel",
                                             offset));
    }
}

static const char *cause_of(creel__arena *arena, const creel__crash *crash)
{
    return creel__arena_printf(arena, "SIG%s%s%s", sigabbrev_np(crash->signal),
                               *crash->where ? " in " : "", crash->where);
}

/* Returns how often the last crash's page has crashed. */
static unsigned name_suspects(creel__arena *arena, creel__crashes crashes, creel__setup *setup)
{
    CREEL__ARRAY(creel__suspect) suspects = {0};
    unsigned times = 0;

    for (size_t i = 0; i < crashes.count; i++) {
        const creel__crash *crash = &crashes.list[i];
        size_t at = 0;

        times = 0;
        if (!*crash->url)
            continue;
        while (at < suspects.count &&
               memcmp(&suspects.list[at].fingerprint, &crash->page, sizeof crash->page) != 0)
            at++;
        if (at == suspects.count)
            *CREEL__APPEND(arena, suspects) = (creel__suspect){.fingerprint = crash->page};
        suspects.list[at].cause = cause_of(arena, crash);
        times = ++suspects.list[at].crashes;
    }
    setup->suspects = suspects.list;
    setup->suspect_count = suspects.count;
    return times;
}

static bool crash_limit_reached(creel__crashes crashes)
{
    size_t on_pages = 0, elsewhere = 0;
    int64_t most_done = -1;

    for (size_t i = 0; i < crashes.count; i++) {
        if (crashes.list[i].done > most_done) {
            most_done = crashes.list[i].done;
            on_pages = elsewhere = 0;
        }
        ++*(*crashes.list[i].url ? &on_pages : &elsewhere);
    }
    return on_pages >= MOST_ON_PAGES || elsewhere >= MOST_ELSEWHERE;
}

bool creel__crashes_review(creel__arena *arena, creel__crashes crashes, creel_crawl *crawl)
{
    if (!crashes.count)
        return true;

    const creel__crash *last = &crashes.list[crashes.count - 1];
    unsigned times =
        name_suspects(arena, crashes, crawl ? creel__crawl_setup(crawl) : &(creel__setup){0});
    bool goes_on = !last->stopping && !crash_limit_reached(crashes);

    creel_log(CREEL_ERROR, "%s%scrashed with %s%s", last->url, *last->url ? ": " : "",
              cause_of(arena, last),
              !goes_on     ? ""
              : times == 1 ? "; starting again, to run that page alone"
              : times      ? " again; starting again without that page"
                           : "; starting again");
    if (times <= 1 && crashes.count <= MOST_BACKTRACES)
        log_backtrace(arena, last);
    return goes_on;
}

#include "cli/crash.h"

#include "async/pool.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define NOTES_VARIABLE "_CREEL_CRASHES"

enum {
    HANDLER_FRAMES = 3, /* add_frames, on_crash and the kernel's trampoline */
    BACKTRACE_SECONDS = 2
};

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
static int notes = -1;
static char **restart_argv, **restart_environment;
static const creel_crawl *watched;
static void *handler_stack;
static creel__crash crash;
static atomic_int crashing_thread;

creel__crashes creel__crashes_inherit(creel__arena *arena)
{
    const char *inherited = getenv(NOTES_VARIABLE);
    creel__crashes crashes = {0};

    if (!inherited)
        return crashes;
    notes = (int)strtol(inherited, NULL, 10);
    unsetenv(NOTES_VARIABLE);
    fcntl(notes, F_SETFD, FD_CLOEXEC);
    for (creel__crash next;
         pread(notes, &next, sizeof next, (off_t)(crashes.count * sizeof next)) == sizeof next;)
        *CREEL__APPEND(arena, crashes) = next;
    return crashes;
}

static void copy_text(char *to, size_t size, const char *text)
{
    if (text)
        memcpy(to, text, strnlen(text, size - 1));
}

/* Not safe in a handler: it can crash or hang in its turn, and the restart then goes on without. */
static __attribute__((noinline)) void add_frames(void)
{
    void *addresses[HANDLER_FRAMES + CREEL__COUNT(crash.frames)];
    int count = backtrace(addresses, CREEL__COUNT(addresses));

    for (int i = HANDLER_FRAMES; i < count; i++) {
        struct link_map *module;
        Dl_info found;

        if (!dladdr1(addresses[i], &found, (void **)&module, RTLD_DL_LINKMAP))
            continue;
        copy_text(crash.frames[crash.frame_count].file, sizeof crash.frames->file, module->l_name);
        /* All but the first are where a call returns to, which may be on the next line. */
        crash.frames[crash.frame_count++].offset =
            (uintptr_t)addresses[i] - module->l_addr - (i > HANDLER_FRAMES);
    }
}

static void restart(void)
{
    static const char failed[] =
        "creel: error: it crashed, and could not start again; `creel resume` carries on\n";
    sigset_t none;

    alarm(0);
    sigemptyset(&none);
    if (write(notes, &crash, sizeof crash) == sizeof crash && fcntl(notes, F_SETFD, 0) == 0) {
        sigprocmask(SIG_SETMASK, &none, NULL);
        execve("/proc/self/exe", restart_argv, restart_environment);
    }

    ssize_t ignored __attribute__((unused)) = write(STDERR_FILENO, failed, sizeof failed - 1);
    _exit(1);
}

static void on_crash(int number)
{
    int thread = gettid(), first = 0;

    if (atomic_compare_exchange_strong(&crashing_thread, &first, thread)) {
        creel__crash_site site = creel__current_site();
        creel__progress progress = creel__crawl_progress(watched);

        crash.signal = number;
        crash.done = progress.done;
        crash.page = site.fingerprint;
        copy_text(crash.url, sizeof crash.url, site.url);
        copy_text(crash.where, sizeof crash.where, site.where);
        crash.stopping = progress.ending == CREEL__INTERRUPTED;
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_crash}, NULL);
        alarm(BACKTRACE_SECONDS);
        add_frames();
    } else if (first != thread && number != SIGALRM) {
        for (;;)
            pause(); /* the first one ends this thread too */
    }
    restart();
}

static void set_handlers(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_NODEFER};

    for (size_t i = 0; i < CREEL__COUNT(faults); i++)
        sigaction(faults[i], &action, NULL);
}

void creel__crashes_catch(creel__arena *arena, char **argv, const creel_crawl *crawl)
{
    size_t count = 0;
    void *frame;

    if (notes < 0 && (notes = memfd_create("creel-crashes", MFD_CLOEXEC)) < 0)
        return;
    while (environ[count])
        count++;
    restart_environment = creel__arena_zalloc(arena, (count + 2) * sizeof *environ);
    memcpy(restart_environment, environ, count * sizeof *environ);
    restart_environment[count] = creel__arena_printf(arena, NOTES_VARIABLE "=%d", notes);
    restart_argv = argv;
    watched = crawl;
    backtrace(&frame, 1); /* its first call loads a library, which a handler must not */
    handler_stack = creel__handler_stack_new();
    set_handlers(on_crash);
}

void creel__crashes_release(void)
{
    if (!watched)
        return;
    set_handlers(SIG_DFL);
    creel__handler_stack_free(handler_stack);
    close(notes);
}

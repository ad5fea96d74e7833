/* debug.c: the address sanitizer's runtime must be the first library in a process, so --debug
 * starts the program over with it preloaded. */
#include "app/plugins/plugin.h"
#include "cli/drive.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Holds the user's own LD_PRELOAD while ours is in its place. */
static const char saved_preload[] = "_CREEL_PRELOAD";

/* A preloaded sanitizer starts at the first allocation. Left to p11-kit, that is inside newlocale,
 * whose lock the start then corrupts, and the next user of a locale waits on it for ever. */
static void allocate_first(int argc, char **argv, char **environment)
{
    void *volatile block = malloc(1);

    free(block);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(int, char **, char **) = allocate_first;

/* The user's options come last, and so win. */
static void prepend(creel__args *args, const char *variable, const char *ours)
{
    const char *theirs = getenv(variable);

    setenv(variable, theirs ? creel__arena_printf(&args->arena, "%s:%s", ours, theirs) : ours, 1);
}

int creel__load_sanitizers(creel__args *args)
{
    const char *saved = getenv(saved_preload), *preload = getenv("LD_PRELOAD");
    bool loaded = dlsym(RTLD_DEFAULT, "__asan_init") || dlsym(RTLD_DEFAULT, "__tsan_init");

    if (saved) {
        /* The compiler, and whatever else this process starts, should run as usual. */
        setenv("LD_PRELOAD", saved, 1);
        unsetenv(saved_preload);
    }
    if (loaded)
        return CREEL__EXIT_OK;

    const char *asan = creel__compiler_library(&args->arena, "libasan.so");
    const char *ubsan = creel__compiler_library(&args->arena, "libubsan.so");

    if (saved || !asan || !ubsan)
        return creel__failure("--debug needs the compiler's libasan and libubsan; install them");
    setenv(saved_preload, preload ? preload : "", 1);
    prepend(args, "LD_PRELOAD", creel__arena_printf(&args->arena, "%s:%s", asan, ubsan));
    prepend(args, "ASAN_OPTIONS", "detect_leaks=0");
    prepend(args, "UBSAN_OPTIONS", "print_stacktrace=1");
    execv("/proc/self/exe", args->argv);
    return creel__failure("cannot start again for --debug: %s", strerror(errno));
}

/* compile.c: builds a .c plugin, and keeps the result under a hash of all that went into it.
 *
 * The compiler writes to a name of its own, which is then renamed, so runs can share the cache. */
#include "app/plugins/plugin.h"
#include "app/plugins/registry.h"
#include "base/clock.h"
#include "base/folders.h"
#include "base/log.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    KEEP_SECONDS = 30 * 24 * 3600
};

/* Hidden visibility keeps a callback named `index` or `link` from binding to the C library's. */
static const char common_flags[] =
    "-std=gnu11 -g -shared -fPIC -fvisibility=hidden -pipe -Wall -Wextra -Wno-unused-parameter "
    "-Wno-missing-field-initializers -Werror=incompatible-pointer-types -Werror=int-conversion "
    "-Werror=implicit-function-declaration -Werror=implicit-int -Werror=return-type";

const char *creel__include_folder(creel__arena *arena)
{
    /* In the build tree; from bin/ or lib/; from a multiarch folder below lib/. */
    static const char *const places[] = {"include", "../include", "../../include"};
    const struct link_map *module = creel__builtin_module();
    char *own = realpath(*module->l_name ? module->l_name : "/proc/self/exe", NULL);
    const char *found = NULL;

    for (size_t i = 0; own && !found && i < CREEL__COUNT(places); i++) {
        const char *folder =
            creel__arena_printf(arena, "%.*s/%s", (int)(strrchr(own, '/') - own), own, places[i]);
        char *real = realpath(folder, NULL);

        if (real && access(creel__arena_printf(arena, "%s/creel/creel.h", real), R_OK) == 0)
            found = creel__arena_strdup(arena, real);
        free(real);
    }
    free(own);
    return found;
}

static creel__words compiler(creel__arena *arena)
{
    creel__words words = {0};

    creel__words_split(arena, &words, creel__span_of(getenv("CC")));
    if (!words.count)
        creel__words_add(arena, &words, "cc");
    return words;
}

/* Runs the command, gathering all that it prints. Returns 0, or why it could not be started. */
static int run(const creel__words *command, creel__buffer *output, bool *succeeded)
{
    posix_spawn_file_actions_t actions;
    int ends[2], status = 0;
    pid_t child = 0;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    /* Our own standard input may be a list of URLs. */
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    int failure = posix_spawnp(&child, command->list[0], &actions, NULL,
                               (char *const *)command->list, environ);

    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    for (ssize_t got; (got = read(ends[0], creel__buffer_reserve(output, 4096), 4096)) != 0;) {
        if (got > 0)
            output->len += (size_t)got;
        else if (errno != EINTR)
            break;
    }
    close(ends[0]);
    /* A program that ignores SIGCHLD is given no status; the output file then has to tell. */
    while (!failure && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    *succeeded = !failure && WIFEXITED(status) && WEXITSTATUS(status) == 0;
    return failure;
}

const char *creel__compiler_library(creel__arena *arena, const char *name)
{
    creel__words command = compiler(arena);
    creel__buffer output = {0};
    bool succeeded = false;

    creel__words_add(arena, &command, creel__arena_printf(arena, "-print-file-name=%s", name));
    run(&command, &output, &succeeded);

    char *path = creel__buffer_move(&output, arena);

    path[strcspn(path, "\n")] = '\0';
    return succeeded && *path == '/' ? path : NULL;
}

/* NULL unless there is one that only this user can write to, since code is loaded from it. */
static const char *cache_folder(creel__arena *arena)
{
    const char *root = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    struct stat status;

    if (!root || *root != '/') {
        if (!home || *home != '/')
            return NULL;
        root = creel__arena_printf(arena, "%s/.cache", home);
    }

    const char *folder = creel__arena_printf(arena, "%s/creel", root);

    mkdir(root, 0700);
    mkdir(folder, 0700);
    if (stat(folder, &status) != 0 || status.st_uid != geteuid() || (status.st_mode & 022))
        return NULL;
    return folder;
}

static void forget_unused(const char *cache)
{
    DIR *folder = opendir(cache);
    time_t oldest = time(NULL) - KEEP_SECONDS;
    struct stat status;

    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, "plugin-", 7) == 0 &&
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && status.st_atime < oldest &&
            status.st_mtime < oldest)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}

/* A new, empty file in the folder, or NULL. */
static const char *new_draft(creel__arena *arena, const char *folder)
{
    char *path = creel__arena_printf(arena, "%s/plugin-XXXXXX.tmp", folder);
    int fd = mkostemps(path, 4, O_CLOEXEC);

    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}

static creel__words base_command(creel__arena *arena, const char *include_folder, bool debug)
{
    creel__words command = compiler(arena);
    bool has_asan = debug && dlsym(RTLD_DEFAULT, "__asan_init");

    creel__words_split(arena, &command, creel__span_of(common_flags));
    creel__words_add(arena, &command, creel__arena_printf(arena, "-I%s", include_folder));
    creel__words_split(
        arena, &command,
        creel__span_of(debug ? "-O0 -fsanitize=undefined -fno-sanitize-recover=all" : "-O2"));
    if (has_asan)
        creel__words_add(arena, &command, "-fsanitize=address");
    return command;
}

static const char *cached_path(creel__arena *arena, const char *cache, const creel__words *command,
                               creel__buffer *digest)
{
    CREEL_EACH(word, command->list)
        creel__buffer_add(digest, word, strlen(word) + 1);

    XXH128_hash_t hash = XXH3_128bits(digest->data, digest->len);

    return creel__arena_printf(arena, "%s/plugin-%016" PRIx64 "%016" PRIx64 ".so", cache,
                               hash.high64, hash.low64);
}

static const char *build(creel__arena *arena, const char *path, creel__words *command,
                         const creel__inputs *inputs, const char *draft)
{
    creel__buffer output = {0};
    bool succeeded = false;
    double started = creel__now();

    CREEL_EACH(word, inputs->words.list)
        creel__words_add(arena, command, word);
    creel__words_split(arena, command, creel__span_of("-lm -o"));
    creel__words_add(arena, command, draft);

    int failure = run(command, &output, &succeeded);

    if (!succeeded || creel__log_enabled(CREEL_WARNING))
        fputs(creel__buffer_text(&output), stderr);
    creel__buffer_free(&output);
    if (succeeded) {
        creel_log(CREEL_DEBUG, "compiled %s in %.2f s", path, creel__now() - started);
        return NULL;
    }
    unlink(draft);
    if (!failure)
        return creel__arena_printf(arena, "%s does not compile", path);
    return creel__arena_printf(
        arena, "cannot compile %s: cannot run %s: %s; install a C compiler, or name one in CC",
        path, command->list[0], strerror(failure));
}

/* A source that was saved while it was being compiled must not be cached under its old hash. */
static bool is_unchanged(creel__arena *arena, const char *path, const char *include_folder,
                         creel__span digest)
{
    creel__inputs now = {0};
    bool same = !creel__inputs_find(arena, path, include_folder, &now) &&
                now.digest.len == digest.len &&
                memcmp(now.digest.data, digest.data, digest.len) == 0;

    creel__buffer_free(&now.digest);
    return same;
}

static const char *find_or_build(creel__arena *arena, const char *path, const char *include_folder,
                                 bool debug, creel__inputs *inputs, creel__compiled *compiled)
{
    creel__words command = base_command(arena, include_folder, debug);
    const char *cache = cache_folder(arena), *kept = NULL, *draft = NULL;
    size_t digest_len = inputs->digest.len;

    if (cache) {
        /* A sanitizer's report names the file that was compiled. */
        if (debug)
            creel__buffer_add_text(&inputs->digest, path);
        if (inputs->has_macro_include)
            creel__buffer_printf(&inputs->digest, "%" PRId64, creel__wall_ms());
        compiled->path = kept = cached_path(arena, cache, &command, &inputs->digest);
        if (access(kept, R_OK) == 0)
            return NULL;
        forget_unused(cache);
        draft = new_draft(arena, cache);
    }
    if (!draft) {
        const char *folder = creel__temporary_folder("/tmp");

        kept = NULL;
        if (!(draft = new_draft(arena, folder)))
            return creel__arena_printf(arena, "cannot compile %s: cannot write in %s: %s", path,
                                       folder, strerror(errno));
    }

    const char *error = build(arena, path, &command, inputs, draft);

    if (error)
        return error;
    if (!kept ||
        !is_unchanged(arena, path, include_folder,
                      (creel__span){inputs->digest.data, digest_len}) ||
        rename(draft, kept) != 0)
        *compiled = (creel__compiled){.path = draft, .temporary = true};
    return NULL;
}

const char *creel__compile(creel__arena *arena, const char *path, bool debug,
                           creel__compiled *compiled)
{
    const char *include_folder = creel__include_folder(arena);
    creel__inputs inputs = {0};

    if (!include_folder)
        return creel__arena_printf(
            arena, "cannot compile %s: include/creel/creel.h is not installed beside Creel", path);

    const char *error = creel__inputs_find(arena, path, include_folder, &inputs);

    if (!error)
        error = find_or_build(arena, path, include_folder, debug, &inputs, compiled);
    creel__buffer_free(&inputs.digest);
    return error;
}

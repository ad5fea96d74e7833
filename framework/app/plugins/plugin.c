/* plugin.c: loads a plugin, once its bytes have shown that it is one and that it fits. */
#include "app/plugins/plugin.h"

#include "app/plugins/registry.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

/* The dynamic loader dies of SIGBUS on a file that was cut short. */
static bool is_whole_library(const creel__buffer *file)
{
    ElfW(Ehdr) header;

    if (file->len < sizeof header || memcmp(file->data, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, file->data, sizeof header);
    return header.e_shoff + (size_t)header.e_shnum * header.e_shentsize <= file->len;
}

/* Each source file of a plugin leaves its own mark, and every one must fit. */
static const char *check_version(creel__arena *arena, const char *name, creel__buffer *file)
{
    static const char mark[] = "creel-plugin-needs:";
    const char *at = creel__buffer_text(file), *end = at + file->len;
    bool marked = false;

    while ((at = memmem(at, (size_t)(end - at), mark, sizeof mark - 1))) {
        char *dot = NULL;

        at += sizeof mark - 1;

        long major = strtol(at, &dot, 10);

        if (dot == at || *dot != '.')
            continue;

        long minor = strtol(dot + 1, NULL, 10);

        if (major != CREEL_VERSION_MAJOR || minor > CREEL_VERSION_MINOR)
            return creel__arena_printf(arena,
                                       "%s needs Creel %ld.%ld, but this is Creel %s; "
                                       "rebuild the plugin or use that version",
                                       name, major, minor, creel_version());
        marked = true;
    }
    if (marked)
        return NULL;
    return creel__arena_printf(
        arena, "%s declares no spider and no stage; it should end with CREEL_SPIDER(...);", name);
}

static const char *check_library(creel__arena *arena, const char *name, const char *path)
{
    creel__buffer file = {0};
    const char *error = NULL;

    if (!creel__buffer_read_file(&file, path))
        error = creel__arena_printf(arena, "cannot read %s: %s", path, strerror(errno));
    else if (!is_whole_library(&file))
        error =
            creel__arena_printf(arena, "%s is neither a .c file nor a whole shared library", name);
    else
        error = check_version(arena, name, &file);
    creel__buffer_free(&file);
    return error;
}

static const void *load_library(creel__arena *arena, const char *name, const char *path,
                                const char **error)
{
    if ((*error = check_library(arena, name, path)))
        return NULL;
    /* Without a slash, dlopen would search the system's folders. */
    if (!strchr(path, '/'))
        path = creel__arena_printf(arena, "./%s", path);

    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);

    if (handle)
        return creel__module_of_handle(handle);

    const char *cause = dlerror();
    size_t len = strlen(path);

    if (strncmp(cause, path, len) == 0 && cause[len] == ':')
        cause += len + 2;
    *error = creel__arena_printf(
        arena, "cannot load %s: %s%s", name, cause,
        name != path && strstr(cause, "undefined symbol")
            ? "; name what defines it in a \"creel-sources:\" or \"creel-flags:\" comment"
            : "");
    return NULL;
}

const void *creel__plugin_load(creel__arena *arena, const char *path, bool debug,
                               const char **error)
{
    const char *extension = strrchr(path, '.');
    creel__compiled compiled = {0};

    if (!extension || strcmp(extension, ".c") != 0)
        return load_library(arena, path, path, error);
    if ((*error = creel__compile(arena, path, debug, &compiled)))
        return NULL;

    const void *module = load_library(arena, path, compiled.path, error);

    if (compiled.temporary)
        unlink(compiled.path);
    return module;
}

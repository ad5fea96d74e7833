#include "app/plugins/registry.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static creel__declared *declared;
static size_t declared_count;

static const void *module_at(const void *address)
{
    void *map = NULL;
    Dl_info info;

    return dladdr1(address, &info, &map, RTLD_DL_LINKMAP) ? map : NULL;
}

void creel_declare(creel_kind kind, const void *declaration, const char *needs)
{
    const char *name = kind == CREEL_KIND_SPIDER ? ((const creel_spider *)declaration)->name
                                                 : ((const creel__stage_head *)declaration)->name;
    creel__declared entry = {kind, declaration, name, needs, module_at(declaration)};

    pthread_mutex_lock(&lock);
    declared = creel__realloc(declared, (declared_count + 1) * sizeof *declared);
    declared[declared_count++] = entry;
    pthread_mutex_unlock(&lock);
}

const void *creel__builtin_module(void)
{
    return module_at(&declared);
}

const void *creel__host_module(void)
{
    void *handle = dlopen(NULL, RTLD_NOW);
    const void *module = creel__module_of_handle(handle);

    dlclose(handle);
    return module;
}

const void *creel__module_of_handle(void *handle)
{
    struct link_map *map = NULL;

    dlinfo(handle, RTLD_DI_LINKMAP, &map);
    return map;
}

static int by_kind_and_name(const void *one, const void *other)
{
    const creel__declared *a = one, *b = other;

    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

const creel__declared *creel__module_declarations(const void *module, creel__arena *arena)
{
    pthread_mutex_lock(&lock);

    creel__declared *list = creel__arena_zalloc(arena, (declared_count + 1) * sizeof *list);
    size_t count = 0;

    for (size_t i = 0; i < declared_count; i++) {
        if (declared[i].module == module)
            list[count++] = declared[i];
    }
    pthread_mutex_unlock(&lock);
    /* Creel's own come from many files, in whatever order those were linked. */
    if (module == creel__builtin_module())
        qsort(list, count, sizeof *list, by_kind_and_name);
    return list;
}

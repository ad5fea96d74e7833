/* registry.h: every spider and stage that has been declared in this process, and by which module.
 *
 * Declarations arrive from constructors, before main and during dlopen. Modules are never unloaded,
 * so what the registry lends lasts as long as the process. */
#ifndef CREEL_APP_PLUGINS_REGISTRY_H
#define CREEL_APP_PLUGINS_REGISTRY_H

#include "base/memory.h"

#include <creel/plugin.h>

/* The fields that every kind of stage begins with. */
typedef struct creel__stage_head {
    CREEL_STAGE_HEAD_;
} creel__stage_head;

typedef struct creel__declared {
    creel_kind kind;
    const void *declaration; /* the struct for that kind */
    const char *name;        /* may be NULL */
    const char *needs;
    const void *module;
} creel__declared;

/* A module is known by its link map. This is the one that holds the built-in declarations. */
const void *creel__builtin_module(void);
/* The program that started the process. When it holds Creel's code, it is the built-in module. */
const void *creel__host_module(void);
/* The module that dlopen gave this handle for. */
const void *creel__module_of_handle(void *handle);
/* The module's declarations in the order made, or by kind and name for the built-in module. They
 * are in the arena, and a NULL `declaration` ends them. */
const creel__declared *creel__module_declarations(const void *module, creel__arena *arena);

#endif

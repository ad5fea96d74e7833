/* plugin.h: from a .so or a .c file to a loaded module. Errors are plain messages in the arena. */
#ifndef CREEL_APP_PLUGINS_PLUGIN_H
#define CREEL_APP_PLUGINS_PLUGIN_H

#include "app/launch/words.h"

/* Loads the file, for good, and returns its module (see registry.h). `debug` compiles a .c file
 * with sanitizers, whose runtime must be loaded already. On NULL, `*error` says why. */
const void *creel__plugin_load(creel__arena *arena, const char *path, bool debug,
                               const char **error);

/* The folder that holds creel/creel.h, found from where this code was loaded; NULL if none does. */
const char *creel__include_folder(creel__arena *arena);
/* The path of one of the compiler's own libraries, such as "libasan.so", or NULL. */
const char *creel__compiler_library(creel__arena *arena, const char *name);

/* The rest is shared by the loader's own files. */

/* What a .c file is built from. */
typedef struct creel__inputs {
    creel__words words;     /* for the compiler: the sources, and then the file's own flags */
    creel__buffer digest;   /* changes when any source or local header does */
    bool has_macro_include; /* an #include names its file by a macro */
} creel__inputs;

/* Returns NULL or an error. The caller frees the digest in either case. */
const char *creel__inputs_find(creel__arena *arena, const char *path, const char *include_folder,
                               creel__inputs *inputs);

typedef struct creel__compiled {
    const char *path;
    bool temporary; /* it could not be cached: delete it once it is loaded */
} creel__compiled;

/* Returns NULL or an error. The compiler's own messages go to standard error. */
const char *creel__compile(creel__arena *arena, const char *path, bool debug,
                           creel__compiled *compiled);

#endif

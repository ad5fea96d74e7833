#include "base/scope.h"

#include <pthread.h>
#include <stdlib.h>

static _Thread_local creel__scope *current;
static _Thread_local creel__arena thread_arena;
static pthread_key_t thread_arena_key;

creel__scope *creel__scope_new(creel__scope *parent)
{
    creel__scope *scope = creel__malloc(sizeof *scope);

    *scope = (creel__scope){.parent = creel__scope_ref(parent),
                            .owner = parent ? parent->owner : NULL,
                            .lineage = parent ? parent->lineage : (creel__lineage){0},
                            .references = 1};
    return scope;
}

creel__scope *creel__scope_ref(creel__scope *scope)
{
    if (scope)
        scope->references++;
    return scope;
}

void creel__scope_unref(creel__scope *scope)
{
    while (scope && --scope->references == 0) {
        creel__scope *parent = scope->parent;

        creel__arena_clear(&scope->arena);
        free(scope);
        scope = parent;
    }
}

creel__scope *creel__scope_current(void)
{
    return current;
}

creel__lineage creel__scope_lineage(void)
{
    return current ? current->lineage : (creel__lineage){0};
}

creel__scope *creel__scope_enter(creel__scope *scope)
{
    creel__scope *previous = current;

    current = scope;
    return previous;
}

static void clear_thread_arena(void *arena)
{
    creel__arena_clear(arena);
}

static void create_thread_arena_key(void)
{
    pthread_key_create(&thread_arena_key, clear_thread_arena);
}

creel__arena *creel__scope_arena(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (current)
        return &current->arena;
    pthread_once(&once, create_thread_arena_key);
    pthread_setspecific(thread_arena_key, &thread_arena);
    return &thread_arena;
}

static void fail(creel_code code, const char *format, va_list args)
{
    if (!current) {
        char *message = creel__vasprintf(format, args);

        creel_log(CREEL_ERROR, "%s", message);
        free(message);
    } else if (!current->failure) {
        current->failure = creel__arena_vprintf(&current->arena, format, args);
        current->failure_code = code;
    }
}

void creel__scope_fail(creel_code code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fail(code, format, args);
    va_end(args);
}

void creel_error(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fail(CREEL_FAILED, format, args);
    va_end(args);
}

void creel_warn(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *message = creel__vasprintf(format, args);
    va_end(args);
    if (current && current->owner)
        current->owner->warn(current->owner, message);
    else
        creel_log(CREEL_WARNING, "%s", message);
    free(message);
}

const char *creel_format(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const char *text = creel__arena_vprintf(creel__scope_arena(), format, args);
    va_end(args);
    return text;
}

void *creel_alloc(size_t size)
{
    const uintptr_t slack = _Alignof(max_align_t) - 1;

    return (void *)(((uintptr_t)creel__arena_zalloc(creel__scope_arena(), size + slack) + slack) &
                    ~slack);
}

void creel__scope_count(const char *name, int64_t amount)
{
    const creel__scope *scope = creel__scope_current();

    if (scope && scope->owner && scope->owner->count)
        scope->owner->count(scope->owner, name, amount);
}

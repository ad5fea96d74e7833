/* memory.h: allocation that aborts when memory runs out, and arenas. */
#ifndef CREEL_BASE_MEMORY_H
#define CREEL_BASE_MEMORY_H

#include <creel/base.h>

#include <stdarg.h>

#define CREEL__COUNT(array) (sizeof(array) / sizeof *(array))
#define CREEL__CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define CREEL__ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

#if defined(__SANITIZE_ADDRESS__)
#define CREEL__ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define CREEL__ASAN 1
#endif
#endif

CREEL__ALLOCATES void *creel__malloc(size_t size);
CREEL__ALLOCATES void *creel__calloc(size_t size);
CREEL__ALLOCATES void *creel__realloc(void *old, size_t size);
/* NULL gives NULL. */
char *creel__strdup(const char *text);
CREEL__ALLOCATES CREEL_PRINTF(1, 2) char *creel__asprintf(const char *format, ...);
CREEL__ALLOCATES char *creel__vasprintf(const char *format, va_list args);

/* Memory that is freed all at once. One thread uses an arena at a time; a zeroed one is empty. */
typedef struct creel__arena {
    char *next, *end;
    struct creel__arena_block *blocks;
    struct creel__arena_cleanup *cleanups;
    size_t bytes;   /* taken from the system */
    size_t granted; /* see headroom.h */
} creel__arena;

CREEL__ALLOCATES void *creel__arena_grow(creel__arena *arena, size_t size);

/* Aligned to 8 bytes, and not zeroed. */
static inline void *creel__arena_alloc(creel__arena *arena, size_t size)
{
    char *start = arena->next;
    size_t rounded = (size + 7) & ~(size_t)7;

    if (rounded >= (size_t)((uintptr_t)arena->end - (uintptr_t)start))
        return creel__arena_grow(arena, size);
    arena->next = start + rounded;
    return start;
}

CREEL__ALLOCATES void *creel__arena_zalloc(creel__arena *arena, size_t size);
/* A copy with a NUL after it. */
CREEL__ALLOCATES char *creel__arena_copy(creel__arena *arena, const void *bytes, size_t len);
/* NULL gives NULL. */
char *creel__arena_strdup(creel__arena *arena, const char *text);
CREEL__ALLOCATES CREEL_PRINTF(2, 3) char *creel__arena_printf(creel__arena *arena,
                                                              const char *format, ...);
CREEL__ALLOCATES char *creel__arena_vprintf(creel__arena *arena, const char *format, va_list args);
/* Makes room for one more member in an array of `count` that only this function has allocated,
 * and returns where the array now is. */
CREEL__ALLOCATES void *creel__arena_extend(creel__arena *arena, void *array, size_t count,
                                           size_t member_size);
/* Runs `cleanup` when the arena is cleared, last added first. */
void creel__arena_defer(creel__arena *arena, creel_free_fn *cleanup, void *data);
/* Frees everything; the arena can be used again. */
void creel__arena_clear(creel__arena *arena);

/* An array that grows in an arena. */
#define CREEL__ARRAY(type)                                   \
    struct {                                                 \
        type *list; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count;                                        \
    }

/* Adds a member to a CREEL__ARRAY, and gives its address. */
#define CREEL__APPEND(arena, array)                                                                \
    ((array).list = creel__arena_extend(arena, (array).list, (array).count, sizeof *(array).list), \
     &(array).list[(array).count++])

#endif

#include "base/memory.h"

#include "base/sanitizer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BLOCK_BYTES = 1000, /* small enough for the allocator's per-thread cache */
    LARGEST_BLOCK_BYTES = 64 * 1024,
    FIRST_ARRAY_MEMBERS = 4
};

struct creel__arena_block {
    struct creel__arena_block *next;
    char bytes[];
};

struct creel__arena_cleanup {
    struct creel__arena_cleanup *next;
    creel_free_fn *run;
    void *data;
};

static void *or_abort(void *memory)
{
    if (!memory) {
        fputs("creel: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *creel__malloc(size_t size)
{
    return or_abort(malloc(size ? size : 1));
}

void *creel__calloc(size_t size)
{
    return or_abort(calloc(1, size ? size : 1));
}

void *creel__realloc(void *old, size_t size)
{
    return or_abort(realloc(old, size ? size : 1));
}

char *creel__strdup(const char *text)
{
    return text ? or_abort(strdup(text)) : NULL;
}

char *creel__vasprintf(const char *format, va_list args)
{
    char *text;

    return or_abort(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *creel__asprintf(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = creel__vasprintf(format, args);
    va_end(args);
    return text;
}

static char *add_block(creel__arena *arena, size_t size)
{
    struct creel__arena_block *block = creel__malloc(sizeof *block + size);

    block->next = arena->blocks;
    arena->blocks = block;
    arena->bytes += size;
    return block->bytes;
}

void *creel__arena_grow(creel__arena *arena, size_t size)
{
    if (creel__asan_is_loaded())
        return add_block(arena, size); /* so that the sanitizer sees each object's bounds */

    size_t block_size = arena->bytes ? arena->bytes * 3 : FIRST_BLOCK_BYTES;

    if (block_size > LARGEST_BLOCK_BYTES)
        block_size = LARGEST_BLOCK_BYTES;
    if (size > block_size / 2)
        return add_block(arena, size);

    char *start = add_block(arena, block_size);
    arena->next = start + ((size + 7) & ~(size_t)7);
    arena->end = start + block_size;
    return start;
}

void *creel__arena_zalloc(creel__arena *arena, size_t size)
{
    return memset(creel__arena_alloc(arena, size), 0, size);
}

char *creel__arena_copy(creel__arena *arena, const void *bytes, size_t len)
{
    char *copy = creel__arena_alloc(arena, len + 1);

    if (len)
        memcpy(copy, bytes, len);
    copy[len] = '\0';
    return copy;
}

char *creel__arena_strdup(creel__arena *arena, const char *text)
{
    return text ? creel__arena_copy(arena, text, strlen(text)) : NULL;
}

char *creel__arena_vprintf(creel__arena *arena, const char *format, va_list args)
{
    char start[256];
    va_list again;

    va_copy(again, args);
    int written = vsnprintf(start, sizeof start, format, args);
    size_t len = written < 0 ? 0 : (size_t)written;
    char *text;

    if (len < sizeof start) {
        text = creel__arena_copy(arena, start, len);
    } else {
        text = creel__arena_alloc(arena, len + 1);
        vsnprintf(text, len + 1, format, again);
    }
    va_end(again);
    return text;
}

char *creel__arena_printf(creel__arena *arena, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = creel__arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

void *creel__arena_extend(creel__arena *arena, void *array, size_t count, size_t member_size)
{
    /* The capacity is implied: the array is full when its count is a power of two. */
    if (count == 0)
        return creel__arena_alloc(arena, FIRST_ARRAY_MEMBERS * member_size);
    if (count < FIRST_ARRAY_MEMBERS || (count & (count - 1)) != 0)
        return array;
    return memcpy(creel__arena_alloc(arena, 2 * count * member_size), array, count * member_size);
}

void creel__arena_defer(creel__arena *arena, creel_free_fn *cleanup, void *data)
{
    struct creel__arena_cleanup *entry = creel__arena_alloc(arena, sizeof *entry);

    *entry = (struct creel__arena_cleanup){arena->cleanups, cleanup, data};
    arena->cleanups = entry;
}

void creel__arena_clear(creel__arena *arena)
{
    for (struct creel__arena_cleanup *entry; (entry = arena->cleanups);) {
        arena->cleanups = entry->next;
        entry->run(entry->data);
    }

    /* Emptied first: the arena may live inside one of its own blocks. */
    struct creel__arena_block *block = arena->blocks;
    *arena = (creel__arena){0};
    for (struct creel__arena_block *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

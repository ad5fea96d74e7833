/* buffer.h: a growing run of bytes on the heap. A zeroed buffer is empty. */
#ifndef CREEL_BASE_BUFFER_H
#define CREEL_BASE_BUFFER_H

#include "base/memory.h"

#include <string.h>

typedef struct creel__buffer {
    char *data; /* NULL until something is added; creel__buffer_text puts a NUL after it */
    size_t len, capacity;
} creel__buffer;

/* Bytes that someone else owns; no NUL need follow them. */
typedef struct creel__span {
    const char *data;
    size_t len;
} creel__span;

/* NULL gives an empty span. */
static inline creel__span creel__span_of(const char *text)
{
    return text ? (creel__span){text, strlen(text)} : (creel__span){"", 0};
}

void creel__buffer_grow(creel__buffer *buffer, size_t extra);

/* Returns room for `extra` bytes and a NUL at the end. The caller adds to `len` what it wrote. */
static inline char *creel__buffer_reserve(creel__buffer *buffer, size_t extra)
{
    if (extra >= buffer->capacity - buffer->len)
        creel__buffer_grow(buffer, extra);
    return buffer->data + buffer->len;
}

static inline void creel__buffer_add(creel__buffer *buffer, const void *bytes, size_t len)
{
    if (len) {
        memcpy(creel__buffer_reserve(buffer, len), bytes, len);
        buffer->len += len;
    }
}

static inline void creel__buffer_add_char(creel__buffer *buffer, char byte)
{
    *creel__buffer_reserve(buffer, 1) = byte;
    buffer->len++;
}

static inline void creel__buffer_add_text(creel__buffer *buffer, const char *text)
{
    creel__buffer_add(buffer, text, strlen(text));
}

CREEL_PRINTF(2, 3) void creel__buffer_printf(creel__buffer *buffer, const char *format, ...);
/* Appends a whole file. On failure errno says why. */
bool creel__buffer_read_file(creel__buffer *buffer, const char *path);
/* The contents as a string, lent until the next change. */
CREEL__ALLOCATES char *creel__buffer_text(creel__buffer *buffer);
/* These leave the buffer empty, and give its contents to the caller or to an arena. */
CREEL__ALLOCATES char *creel__buffer_take(creel__buffer *buffer);
CREEL__ALLOCATES char *creel__buffer_move(creel__buffer *buffer, creel__arena *arena);
void creel__buffer_free(creel__buffer *buffer);

/* As creel__buffer_move, for contents that may hold a NUL. */
static inline creel__span creel__buffer_move_span(creel__buffer *buffer, creel__arena *arena)
{
    size_t len = buffer->len;

    return (creel__span){creel__buffer_move(buffer, arena), len};
}

#endif

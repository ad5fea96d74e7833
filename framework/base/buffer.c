#include "base/buffer.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_CAPACITY = 128,
    READ_BYTES = 64 * 1024,
    WORTH_COPYING_BYTES = 4096
};

void creel__buffer_grow(creel__buffer *buffer, size_t extra)
{
    size_t needed = buffer->len + extra + 1;
    size_t doubled = buffer->capacity ? buffer->capacity * 2 : FIRST_CAPACITY;

    buffer->capacity = needed > doubled ? needed : doubled;
    buffer->data = creel__realloc(buffer->data, buffer->capacity);
}

void creel__buffer_printf(creel__buffer *buffer, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = creel__vasprintf(format, args);
    va_end(args);
    creel__buffer_add_text(buffer, text);
    free(text);
}

bool creel__buffer_read_file(creel__buffer *buffer, const char *path)
{
    FILE *file = fopen(path, "rbe");

    if (!file)
        return false;
    for (size_t got; (got = fread(creel__buffer_reserve(buffer, READ_BYTES), 1, READ_BYTES, file));)
        buffer->len += got;

    int error = ferror(file) ? errno : 0;
    fclose(file);
    errno = error;
    return error == 0;
}

char *creel__buffer_text(creel__buffer *buffer)
{
    *creel__buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

char *creel__buffer_take(creel__buffer *buffer)
{
    char *text = creel__buffer_text(buffer);

    *buffer = (creel__buffer){0};
    return text;
}

char *creel__buffer_move(creel__buffer *buffer, creel__arena *arena)
{
    char *text;

    if (buffer->len < WORTH_COPYING_BYTES) {
        text = creel__arena_copy(arena, buffer->data, buffer->len);
        creel__buffer_free(buffer);
    } else {
        arena->bytes += buffer->capacity;
        text = creel__buffer_take(buffer);
        creel__arena_defer(arena, free, text);
    }
    return text;
}

void creel__buffer_free(creel__buffer *buffer)
{
    free(buffer->data);
    *buffer = (creel__buffer){0};
}

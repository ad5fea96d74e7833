/* headers.h: HTTP headers in the order given. Names ignore case; no value holds a line break. */
#ifndef CREEL_HTTP_HEADERS_H
#define CREEL_HTTP_HEADERS_H

#include "base/buffer.h"

typedef struct creel__header {
    const char *name, *value;
} creel__header;

typedef struct creel__headers {
    creel__header *list;
    uint32_t count, capacity;
} creel__headers;

const char *creel__headers_get(const creel__headers *headers, const char *name);
/* The values of that name, or for NULL every header as "Name: value". It ends with NULL. */
const char **creel__headers_all(const creel__headers *headers, creel__arena *arena,
                                const char *name);
/* These two copy the text into the arena. */
void creel__headers_add(creel__headers *headers, creel__arena *arena, creel__span name,
                        creel__span value);
void creel__headers_set(creel__headers *headers, creel__arena *arena, const char *name,
                        const char *value);
/* Moves the list to a new one of that size. */
void creel__headers_reserve(creel__headers *headers, creel__arena *arena, uint32_t capacity);
void creel__headers_remove(creel__headers *headers, const char *name);
/* Whether text can be a header's name or a method. */
bool creel__is_token(const char *text);

#endif

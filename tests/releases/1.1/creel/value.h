/* value.h: typed data, as in JSON, with exact 64-bit integers and blobs besides.
 *
 * No value is ever freed by hand. One that is parsed or made lives until the running callback or
 * hook returns, and a member as long as its container. */
#ifndef CREEL_VALUE_H
#define CREEL_VALUE_H

#include <creel/base.h>

typedef enum creel_type {
    CREEL_NULL,
    CREEL_BOOL,
    CREEL_INT,
    CREEL_REAL,
    CREEL_TEXT,
    CREEL_BLOB,
    CREEL_LIST, /* not the macro CREEL_LIST(...), which makes an array of strings */
    CREEL_MAP
} creel_type;

/* Parses JSON; gives NULL, and records a warning that names the position, when it is malformed. */
CREEL_API const creel_value *creel_value_parse(const char *json);
/* An empty list or map, to fill with the setters below. */
CREEL_API creel_value *creel_list_new(void);
CREEL_API creel_value *creel_map_new(void);

CREEL_API creel_type creel_value_type(const creel_value *value);
/* Text as it is, a number or a boolean as JSON writes it, and NULL for anything else. */
CREEL_API const char *creel_value_text(const creel_value *value);
/* Numbers and booleans convert to one another; anything else gives the fallback. */
CREEL_API int64_t creel_value_int(const creel_value *value, int64_t fallback);
CREEL_API double creel_value_real(const creel_value *value, double fallback);
CREEL_API bool creel_value_bool(const creel_value *value, bool fallback);
/* The bytes of a blob or of text. */
CREEL_API const void *creel_value_bytes(const creel_value *value, size_t *len);
/* Compact JSON; a blob becomes base64 text. */
CREEL_API const char *creel_value_json(const creel_value *value);

/* The member that a JSON Pointer such as "/results/0/name" names, or NULL. */
CREEL_API const creel_value *creel_value_at(const creel_value *value, const char *pointer);
/* The member of a map with exactly this key, or NULL. */
CREEL_API const creel_value *creel_value_get(const creel_value *map, const char *key);
/* The members of a list or map in order, for CREEL_EACH; a change invalidates the array. */
CREEL_API const creel_value **creel_value_members(const creel_value *container);
CREEL_API size_t creel_value_count(const creel_value *container);
/* The key that a member has in its map. */
CREEL_API const char *creel_value_key(const creel_value *member);

/* On a map these set `key`; on a list they append, and `key` is NULL. A NULL text, blob or value
 * is stored as null. */
CREEL_API void creel_value_set_text(creel_value *container, const char *key, const char *text);
CREEL_API void creel_value_set_int(creel_value *container, const char *key, int64_t number);
CREEL_API void creel_value_set_real(creel_value *container, const char *key, double number);
CREEL_API void creel_value_set_bool(creel_value *container, const char *key, bool truth);
CREEL_API void creel_value_set_blob(creel_value *container, const char *key, const void *bytes,
                                    size_t len);
CREEL_API void creel_value_set_value(creel_value *container, const char *key,
                                     const creel_value *value);
/* These put an empty container there, and lend it for filling. */
CREEL_API creel_value *creel_value_set_list(creel_value *container, const char *key);
CREEL_API creel_value *creel_value_set_map(creel_value *container, const char *key);
CREEL_API void creel_value_remove(creel_value *map, const char *key);

#endif

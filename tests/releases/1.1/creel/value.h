/* value.h: JSON and other typed data.
 *
 * A value holds what JSON can, and also exact 64-bit integers and blobs. You never free one. A
 * value that you parse or make lives until the running callback or hook returns, and a member lives
 * as long as its list or map.
 *
 * The setters work on lists and on maps. On a map they set `key`, in place of any value that it
 * had. On a list they append, and `key` should be NULL. They do nothing to any other value, or to a
 * map with a NULL key. */
#ifndef CREEL_VALUE_H
#define CREEL_VALUE_H

#include <creel/base.h>

/* The types of value. */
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

/* Returns the value of JSON text. Malformed JSON gives NULL, and a recorded warning that names the
 * position. NULL just gives NULL. */
CREEL_API const creel_value *creel_value_parse(const char *json);

/* Returns an empty list, for you to fill with the setters. */
CREEL_API creel_value *creel_list_new(void);

/* Returns an empty map, for you to fill with the setters. */
CREEL_API creel_value *creel_map_new(void);

/* Returns the value's type. A NULL pointer gives CREEL_NULL. */
CREEL_API creel_type creel_value_type(const creel_value *value);

/* Returns text as it is, and a number or a boolean as JSON writes it. Anything else gives NULL. */
CREEL_API const char *creel_value_text(const creel_value *value);

/* Returns a number or a boolean as an integer. A real number loses its fraction. Anything else
 * gives `fallback`, and that includes text such as "7" and a real number that does not fit. */
CREEL_API int64_t creel_value_int(const creel_value *value, int64_t fallback);

/* Returns a number or a boolean as a real number. Anything else gives `fallback`, even text such as
 * "2.5". */
CREEL_API double creel_value_real(const creel_value *value, double fallback);

/* Returns a boolean as it is, and for a number whether it differs from 0. Anything else gives
 * `fallback`. */
CREEL_API bool creel_value_bool(const creel_value *value, bool fallback);

/* Returns the bytes of a blob or of text, and stores their number in `*len`, unless `len` is NULL.
 * Anything else gives NULL and a length of 0. */
CREEL_API const void *creel_value_bytes(const creel_value *value, size_t *len);

/* Returns the value as compact JSON, in which a blob becomes base64 text. A NULL pointer gives
 * NULL. */
CREEL_API const char *creel_value_json(const creel_value *value);

/* Returns the part of a value that a JSON Pointer names, such as "/results/0/name", or NULL if
 * there is no such part. The pointer "" names the whole value. Any other that does not begin with
 * "/" fails the running callback. */
CREEL_API const creel_value *creel_value_at(const creel_value *value, const char *pointer);

/* Returns the member of a map that has exactly this key. It returns NULL if there is none, or if
 * the value is not a map. */
CREEL_API const creel_value *creel_value_get(const creel_value *map, const char *key);

/* Returns an array of the members of a list or a map, in order. Anything else gives an empty array.
 * Do not use the array after you have changed the list or map. */
CREEL_API const creel_value **creel_value_members(const creel_value *container);

/* Returns how many members a list or a map has. Anything else gives 0. */
CREEL_API size_t creel_value_count(const creel_value *container);

/* Returns the key that a member has in its map, or NULL if it is not in a map. */
CREEL_API const char *creel_value_key(const creel_value *member);

/* Puts a copy of `text` in a list or a map. NULL text is stored as null. */
CREEL_API void creel_value_set_text(creel_value *container, const char *key, const char *text);

/* Puts an integer in a list or a map. */
CREEL_API void creel_value_set_int(creel_value *container, const char *key, int64_t number);

/* Puts a real number in a list or a map. */
CREEL_API void creel_value_set_real(creel_value *container, const char *key, double number);

/* Puts a boolean in a list or a map. */
CREEL_API void creel_value_set_bool(creel_value *container, const char *key, bool truth);

/* Puts a copy of `len` bytes in a list or a map. NULL bytes are stored as null. */
CREEL_API void creel_value_set_blob(creel_value *container, const char *key, const void *bytes,
                                    size_t len);

/* Puts a copy of `value`, with all its members, in a list or a map. A NULL value is stored as
 * null. */
CREEL_API void creel_value_set_value(creel_value *container, const char *key,
                                     const creel_value *value);

/* Puts an empty list in a list or a map, and returns it for you to fill. It returns NULL if nothing
 * was put. */
CREEL_API creel_value *creel_value_set_list(creel_value *container, const char *key);

/* Puts an empty map in a list or a map, and returns it for you to fill. It returns NULL if nothing
 * was put. */
CREEL_API creel_value *creel_value_set_map(creel_value *container, const char *key);

/* Removes a key from a map, if the map has it. */
CREEL_API void creel_value_remove(creel_value *map, const char *key);

#endif

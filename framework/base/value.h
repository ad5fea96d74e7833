/* value.h: values and items from the inside. Everything in one lives in its arena. */
#ifndef CREEL_BASE_VALUE_H
#define CREEL_BASE_VALUE_H

#include "base/buffer.h"

#include <creel/item.h>

struct creel_value {
    creel_type type;
    uint32_t count;  /* of a container's members */
    const char *key; /* in its map, or NULL */
    union {
        int64_t integer; /* also a boolean */
        double real;
        creel__span bytes; /* text and blobs; a NUL follows both */
        struct {
            creel__arena *arena;
            creel_value **members; /* NULL when empty; else NULL follows the last */
        };
    };
};

/* 128 bits that stand for a request, a URL or an item's key. */
typedef struct creel__fingerprint {
    uint64_t low, high;
} creel__fingerprint;

struct creel__conventions;

struct creel_item {
    const char *type;
    creel_value fields;
    char decimal_mark; /* 0 for auto */
    /* Finds how the item's page writes numbers and dates; may be NULL. */
    void (*complete_conventions)(struct creel__conventions *how);
    bool auxiliary;
    /* Keys that no other item of the pass may share; checked when the outcome is submitted. */
    creel__fingerprint *claims;
    size_t claim_count;
    void *flow; /* the engine's record of where the item is in the pipeline */
};

/* `type` is CREEL_LIST or CREEL_MAP. */
creel_value *creel__container_new(creel__arena *arena, creel_type type);
/* A null, boolean, number, text or blob like `content`, with its own copy of any bytes. */
creel_value *creel__value_new(creel__arena *arena, creel_value content);
/* Adds `member`, which was made in the container's arena, without copying it. A list ignores `key`.
 */
void creel__container_add(creel_value *container, creel__span key, creel_value *member);
/* For a parser, which knows all the members of an empty container at once. They have their keys.
 * Those of a map must differ, unless there are more than CREEL__LARGEST_UNINDEXED_MAP. */
void creel__container_fill(creel_value *container, creel_value *const *members, size_t count);
#define CREEL__LARGEST_UNINDEXED_MAP 24
/* The same with no copy. The array has a NULL after it and 8 spare bytes before it. */
void creel__list_adopt(creel_value *list, creel_value **members, size_t count);
/* A deep copy. NULL gives NULL. */
creel_value *creel__value_copy(creel__arena *arena, const creel_value *value);
creel_item *creel__item_new(creel__arena *arena, const char *type);

/* NULL when the text is malformed; `*error`, in the arena, then names the cause and position.
 * With `used`, text may follow the value, and `*used` says where that starts. Equal members may
 * be one and the same, so copy one to put it elsewhere. */
creel_value *creel__json_parse(creel__arena *arena, creel__span json, size_t *used,
                               const char **error);
/* Always valid JSON in valid UTF-8. A NULL value is written as null. */
void creel__json_write(creel__buffer *out, const creel_value *value);
void creel__json_write_text(creel__buffer *out, const char *text, size_t len);
/* The shortest text that reads back as the same number. */
void creel__add_real(creel__buffer *out, double number);
void creel__add_base64(creel__buffer *out, creel__span bytes);

/* A compact form that keeps every type exactly. It is part of the crawl file's format. */
void creel__value_pack(creel__buffer *out, const creel_value *value);
/* Reads one value and moves `packed` past it. NULL if the bytes are damaged. */
creel_value *creel__value_unpack(creel__arena *arena, creel__span *packed);

#endif

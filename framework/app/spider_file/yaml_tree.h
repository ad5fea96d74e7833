/* yaml_tree.h: a YAML document as maps, lists and text, each with its line.
 *
 * No scalar is given a type, so `no`, `007` and `1.10` are the text that was written. An alias
 * shares its anchor's node, and the limits count what it would expand to. */
#ifndef CREEL_APP_SPIDER_FILE_YAML_TREE_H
#define CREEL_APP_SPIDER_FILE_YAML_TREE_H

#include "base/buffer.h"

typedef enum creel__yaml_kind {
    CREEL__YAML_NOTHING, /* a key or a dash with no value */
    CREEL__YAML_TEXT,
    CREEL__YAML_LIST,
    CREEL__YAML_MAP
} creel__yaml_kind;

typedef struct creel__yaml_member {
    const char *key; /* NULL in a list */
    size_t line;
    const struct creel__yaml *node;
} creel__yaml_member;

typedef struct creel__yaml {
    creel__yaml_kind kind;
    const char *text;
    bool is_plain; /* written without quotes */
    /* The comment after a plain scalar, if it begins like a selector: "#main p". */
    const char *doubtful_comment;
    CREEL__ARRAY(creel__yaml_member) members; /* a map's keys are distinct, with `<<` merged in */
    size_t weight, height;                    /* with aliases expanded */
} creel__yaml;

typedef struct creel__yaml_fault {
    size_t line;
    const char *message;
} creel__yaml_fault;

/* The file's one document, in the arena; or NULL, with `fault` filled in. */
const creel__yaml *creel__yaml_parse(creel__arena *arena, creel__span bytes,
                                     creel__yaml_fault *fault);

#endif

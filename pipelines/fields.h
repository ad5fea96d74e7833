/* fields.h: settings that list fields, which is how every built-in pipeline is set up.
 *
 * An entry begins with FIELD or TABLE.FIELD, where "*" stands for every table or every field. */
#ifndef CREEL_PIPELINES_FIELDS_H
#define CREEL_PIPELINES_FIELDS_H

#include "base/setting_spec.h"

#include <creel/creel.h>

typedef struct creel__field {
    const char *entry; /* as the user wrote it */
    const char *rest;  /* what follows the field's name there */
    char *table;       /* NULL: every table */
    char *name;        /* NULL: every field */
    bool seen_in_item;
} creel__field;

/* A stage's data is this, or begins with it. */
typedef struct creel__fields {
    const char *setting;
    creel__field *list;
    size_t count;
    bool creates_field, saw_items;
} creel__fields;

typedef struct creel__field_syntax {
    const char *setting;
    const char *example;
    const char *name_ends; /* characters, one of which must follow the name; NULL: nothing does */
    bool allows_wildcard;  /* the name may be "*" */
    bool creates_field;    /* the field need not exist beforehand */
    /* NULL, or what is wrong with the entry's `rest`. May itself be NULL. */
    const char *(*check)(const char *rest);
} creel__field_syntax;

/* Open and close hooks. The first disables the stage if the setting is empty; the second warns of
 * entries that no item met, which are usually typing mistakes. */
creel_deferred *creel__fields_open(creel_stage *self, const creel__field_syntax *syntax);
creel_deferred *creel__fields_close(creel_stage *self);

/* The first entry after `previous` (NULL to begin) that is for the item's table, or NULL. */
const creel__field *creel__fields_next(creel_stage *self, const creel_item *item,
                                       const creel__field *previous);
/* NOLINTBEGIN(bugprone-macro-parentheses): `field` is a declarator. */
#define CREEL__EACH_FIELD(field, self, item) \
    for (const creel__field *field = NULL; ((field) = creel__fields_next(self, item, field));)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Sets `key` in `into` to what should stand in place of `value`. */
typedef void creel__rewrite_fn(creel_value *into, const char *key, const creel_value *value,
                               void *data);
/* Rewrites what the entry names, reaching into lists and maps. */
void creel__field_rewrite(const creel__field *field, creel_item *item, creel__rewrite_fn *rewrite,
                          void *data);

/* The listed fields that are not null, as a map sorted by key at every level, so that it does not
 * depend on the order in which they were set. NULL if there are none. */
const creel_value *creel__fields_gather(creel_stage *self, const creel_item *item);

#endif

/* query.h: the one grammar of queries, and the one table of field types.
 *
 * A prefix is a row of `prefixes` in query.c, and a type is a row of `types` in field_types.c.
 * Their functions run on any thread, and allocate in the current scope. */
#ifndef CREEL_EXTRACT_QUERY_H
#define CREEL_EXTRACT_QUERY_H

#include "base/value.h"
#include "extract/page.h"

#include <creel/query.h>

/* With neither a node nor a value, it is the whole page. With both, the value is what an untyped
 * field stores, and the node is for queries within the match and for types that read markup. */
struct creel_match {
    creel__page *page;
    const creel_node *node;
    const creel_value *value;
    bool is_row;  /* the value is a map, whose members are the columns when no field is named */
    bool is_cell; /* of a table: every type reads the node, and `url` the link in it */
};

typedef struct creel__search {
    const creel_match *within;
    const char *query; /* what follows the prefix; it has passed the prefix's check */
    bool first_only;   /* one match is enough, and a list is one match */
    CREEL__ARRAY(const creel_match *) found;
} creel__search;

typedef struct creel__query_prefix {
    const char *name; /* with its colon */
    /* NULL for a sound query, or else a message that quotes it. It runs before each search, so it
     * must be quick. */
    const char *(*check)(creel__arena *arena, const char *query);
    void (*find)(creel__search *search);
    bool needs_markup;      /* it finds nothing within a match that has no node */
    bool gives_only_values; /* no match has a node */
} creel__query_prefix;

/* The node to look in: that of `within`, or the page's tree. NULL if there is none. */
const creel_node *creel__search_root(const creel__search *search);
/* Adds a match and lends it. Without a node or a value, it adds none and gives NULL. */
creel_match *creel__search_add(creel__search *search, const creel_node *node,
                               const creel_value *value);
/* Adds the value, or the members of a list unless the search is `first_only`. */
void creel__search_add_members(creel__search *search, const creel_value *value);

/* A value in the current scope that borrows `text`. NULL gives NULL. */
const creel_value *creel__text_value(const char *text);
/* The text of the match's value if it has one, and otherwise of its node. NULL for a container. */
const char *creel__match_text(const creel_match *match);
/* The match's node, or else its text parsed as HTML. */
const creel_node *creel__match_markup(const creel_match *match);

typedef struct creel__field_type {
    const char *name;
    /* It is given a node or text; other values are stored as they are, unless `reads_any_value`.
     * On NULL it may set `*problem`, which follows the quoted text in a warning. */
    const creel_value *(*read)(const creel_match *match, const char **problem);
    bool reads_any_value;
} creel__field_type;

/* NULL for a known type, or else a message in the arena. */
const char *creel__field_type_check(creel__arena *arena, const char *name);

/* page_facts.c */
const char *creel__page_fact_check(creel__arena *arena, const char *query);
void creel__page_fact_find(creel__search *search);

#endif

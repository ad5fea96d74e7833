/* structured.h: JSON-LD, microdata, RDFa and OpenGraph, as one model.
 *
 * A thing is a map in the manner of JSON-LD: "@type", perhaps "@id", and properties without their
 * vocabulary's prefix. A property has one value or a list. A map with only an "@id" refers to a
 * thing that is described elsewhere on the page. */
#ifndef CREEL_EXTRACT_STRUCTURED_STRUCTURED_H
#define CREEL_EXTRACT_STRUCTURED_STRUCTURED_H

#include "base/headroom.h"
#include "base/value.h"
#include "extract/addresses.h"

typedef enum creel__syntax {
    SYNTAX_JSON_LD,
    SYNTAX_MICRODATA,
    SYNTAX_RDFA,
    SYNTAX_OPEN_GRAPH
} creel__syntax;

typedef struct creel__thing {
    creel_value *map;
    creel__syntax syntax;
    unsigned depth; /* 0 unless it is a property of another thing */
} creel__thing;

typedef struct creel__structured {
    creel__arena *arena;
    creel__page_base base;
    /* The outermost come first. A thing that the page describes twice is here once. */
    CREEL__ARRAY(creel__thing) things;
    creel__table ids;
    size_t size; /* about the bytes that it all takes as JSON */
} creel__structured;

/* Reads what is inside `root`. `page_url` may be NULL. */
const creel__structured *creel__structured_new(creel__arena *arena, const creel_node *root,
                                               const char *page_url);

/* The thing that `value` refers to, or else `value` itself. */
const creel_value *creel__thing_resolve(const creel__structured *data, const creel_value *value);
/* Whether the thing has this type, or a common kind of it, as a NewsArticle is an Article. */
bool creel__thing_is(const creel_value *thing, creel__span type);
/* A property's values, with references followed. `index` counts from 0; NULL after the last. */
const creel_value *creel__thing_value(const creel__structured *data, const creel_value *thing,
                                      const char *property, size_t index);
/* The text of the property's first value, or NULL if that is blank. */
const char *creel__thing_text(const creel__structured *data, const creel_value *thing,
                              const char *property);

/* False once `memory_limit` leaves no room, and then the page has failed. */
static inline bool creel__structured_may_grow(creel__arena *arena)
{
    return creel__arena_may_grow(arena, "its structured data");
}

/* For the readers of each syntax. They add the outermost things, and set `size`. */
void creel__read_json_ld(creel__structured *data, const xmlNode *script);
void creel__read_marked_items(creel__structured *data, const xmlNode *root);
void creel__read_open_graph(creel__structured *data, const xmlNode *const *metas, size_t count);
void creel__structured_add(creel__structured *data, creel_value *map, creel__syntax syntax);
/* Gives the property one more value. */
void creel__thing_add(creel_value *thing, creel__span property, creel_value *value);
/* A value that borrows `text`. */
creel_value *creel__structured_text(creel__structured *data, const char *text);
/* The same value under another key, which it borrows. The two share their members. */
creel_value *creel__value_under(creel__arena *arena, const creel_value *value, const char *key);
/* "Product" for "https://schema.org/Product" or "schema:Product". */
creel__span creel__term_of(creel__span name);

#endif

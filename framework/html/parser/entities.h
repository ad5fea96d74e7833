/* entities.h: HTML's named character references. */
#ifndef CREEL_HTML_PARSER_ENTITIES_H
#define CREEL_HTML_PARSER_ENTITIES_H

#include <stdint.h>

enum {
    CREEL__LONGEST_ENTITY = 32,    /* with its semicolon */
    CREEL__LONGEST_BARE_ENTITY = 6 /* of those that need none */
};

/* Arrays rather than pointers, so that the loader has nothing to relocate. */
typedef struct creel__html_entity {
    char name[CREEL__LONGEST_ENTITY + 1];
    char text[7];
} creel__html_entity;

/* Sorted by name. */
extern const creel__html_entity creel__html_entities[];
/* Where the names that begin with each byte from 'A' to 'z' start, and then where they end. */
extern const uint16_t creel__html_entity_starts[];

#endif

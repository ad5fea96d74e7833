/* inspect.h: queries as people type them, and page text as it is safe to print. */
#ifndef CREEL_CLI_TERMINAL_INSPECT_H
#define CREEL_CLI_TERMINAL_INSPECT_H

#include "base/value.h"

typedef struct creel__inquiry {
    const char *query;
    const char *type; /* the field type that each match is read as, or NULL */
    const char *attr; /* or this attribute; a match without it is left out */
    bool keeps_types; /* a number, a list or a map stays one, and does not become text */
} creel__inquiry;

/* The matches in the page, read as XML if its type says so, as a list of text in the arena.
 * NULL, having said why, if the query failed. */
const creel_value *creel__inquire(creel__arena *arena, const creel__inquiry *inquiry,
                                  const creel_response *page);

/* These write a line to standard output, with control codes as escapes. The first keeps line breaks
 * and tabs, and the last writes JSON that reads back exactly. */
void creel__print_text(const char *text);
CREEL_PRINTF(1, 2) void creel__print_line(const char *format, ...);
void creel__print_json(const creel_value *value);

#endif

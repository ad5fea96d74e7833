/* auto.h: the prefixes "auto:" and "schema:", as rows of the table in query.c. */
#ifndef CREEL_EXTRACT_AUTO_AUTO_H
#define CREEL_EXTRACT_AUTO_AUTO_H

#include "extract/query.h"

const char *creel__auto_check(creel__arena *arena, const char *query);
void creel__auto_find(creel__search *search);

const char *creel__structured_check(creel__arena *arena, const char *query);
void creel__structured_find(creel__search *search);

#endif

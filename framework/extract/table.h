/* table.h: the queries "table:" and "column:". */
#ifndef CREEL_EXTRACT_TABLE_H
#define CREEL_EXTRACT_TABLE_H

#include "extract/query.h"

const char *creel__table_query_check(creel__arena *arena, const char *selector);
void creel__table_query_find(creel__search *search);
const char *creel__column_query_check(creel__arena *arena, const char *name);
void creel__column_query_find(creel__search *search);
/* The first link or image in a cell, or NULL. */
const creel_node *creel__cell_link(const creel_node *node);

#endif

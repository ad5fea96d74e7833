/* functions.h: SQL functions over stored pages and URLs. This folder is also built as the loadable
 * extension, so it uses only body.c and the layers up to extract. */
#ifndef CREEL_STORAGE_SQL_FUNCTIONS_H
#define CREEL_STORAGE_SQL_FUNCTIONS_H

#ifdef CREEL_SQL_EXTENSION
#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3
#else
#include <sqlite3.h>
#endif

/* Gives SQLite's result code. */
int creel__sql_functions_add(sqlite3 *connection);

#endif

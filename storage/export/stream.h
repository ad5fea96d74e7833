/* stream.h: from the rows of queries, through a format, to a target. */
#ifndef CREEL_STORAGE_EXPORT_STREAM_H
#define CREEL_STORAGE_EXPORT_STREAM_H

#include "storage/export/export.h"

/* Writes the rows of each query in turn, under the columns of them all, and closes them. A NULL
 * query stands for the reader's last error. */
const char *creel__export_rows(creel__arena *arena, creel__export *export, creel__reader *reader,
                               creel__rows *const *queries, size_t count);

/* Appends the query's first rows, about 64 KB of them, as JSON Lines; and closes it. */
void creel__export_lines(creel__buffer *lines, creel__rows *rows, bool for_terminal);
/* choose.c: when a built-in spider extracts items, its pages are not results, even if it has found
 * no item. */
bool creel__pages_are_auxiliary(creel__reader *reader, size_t table_count);

#endif

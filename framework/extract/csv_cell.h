/* csv_cell.h: splits CSV into cells. What a cell means, and how it is trimmed, is the caller's. */
#ifndef CREEL_EXTRACT_CSV_CELL_H
#define CREEL_EXTRACT_CSV_CELL_H

#include "base/buffer.h"

typedef struct creel__csv_cursor {
    const char *at, *end;
    char delimiter, quote;
    bool keeps_crlf; /* inside quotes, where it otherwise becomes a line feed */
} creel__csv_cursor;

typedef struct creel__csv_cell {
    bool is_quoted;
    creel__span unquoted; /* what follows the closing quote, or else the whole cell */
} creel__csv_cell;

static inline bool creel__is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

/* Appends what the cell has in quotes to `quoted`, and stops at the delimiter, the line end or the
 * end of the text. False, stopping at the opening quote, if that is never closed. */
bool creel__csv_read_cell(creel__csv_cursor *cursor, creel__buffer *quoted, creel__csv_cell *cell);

#endif

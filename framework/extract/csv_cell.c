#include "extract/csv_cell.h"

static bool read_quoted(creel__csv_cursor *cursor, creel__buffer *out)
{
    for (const char *at = cursor->at + 1;; at++) {
        const char *close = memchr(at, cursor->quote, (size_t)(cursor->end - at));

        if (!close)
            return false;
        for (; at < close; at++)
            if (*at != '\r' || at[1] != '\n' || cursor->keeps_crlf)
                creel__buffer_add_char(out, *at);
        if (++at == cursor->end || *at != cursor->quote) {
            cursor->at = at;
            return true;
        }
        creel__buffer_add_char(out, cursor->quote);
    }
}

bool creel__csv_read_cell(creel__csv_cursor *cursor, creel__buffer *quoted, creel__csv_cell *cell)
{
    const char *at = cursor->at;

    /* People type `a, "b, c"`. */
    while (at < cursor->end && (*at == ' ' || *at == '\t') && *at != cursor->delimiter)
        at++;
    cursor->at = at;
    cell->is_quoted = at < cursor->end && *at == cursor->quote;
    if (cell->is_quoted && !read_quoted(cursor, quoted))
        return false;
    at = cursor->at;
    while (at < cursor->end && *at != cursor->delimiter && !creel__is_line_end(*at))
        at++;
    cell->unquoted = (creel__span){cursor->at, (size_t)(at - cursor->at)};
    cursor->at = at;
    return true;
}

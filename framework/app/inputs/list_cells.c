#include "app/inputs/list_cells.h"

#include "app/inputs/url_list.h"
#include "extract/csv_cell.h"
#include "text/ascii.h"

creel__record_end creel__record_split(creel__arena *arena, creel__span text, char delimiter,
                                      creel__cells *row, size_t *len)
{
    creel__csv_cursor cursor = {text.data, text.data + text.len, delimiter, '"',
                                .keeps_crlf = true};

    for (;; cursor.at++) {
        creel__span *field = CREEL__APPEND(arena, *row);
        creel__buffer quoted = {0};
        creel__csv_cell cell;

        if (!creel__csv_read_cell(&cursor, &quoted, &cell)) {
            creel__buffer_free(&quoted);
            return CREEL__NEEDS_MORE;
        }
        *field = cell.is_quoted ? creel__buffer_move_span(&quoted, arena)
                                : creel__trim_typed(cell.unquoted);
        *len = (size_t)(cursor.at - text.data);
        if (cell.is_quoted && creel__ascii_trim(cell.unquoted).len)
            return CREEL__BAD_QUOTES;
        if (cursor.at == cursor.end || creel__is_line_end(*cursor.at))
            return CREEL__WHOLE_RECORD;
    }
}

int64_t creel__inner_line_ends(creel__span record)
{
    int64_t count = 0;

    for (size_t i = 0; i < record.len; i++)
        count += creel__is_line_end(record.data[i]) &&
                 !creel__ascii_begins((creel__span){record.data + i, record.len - i}, "\r\n");
    return count;
}

bool creel__has_web_scheme(creel__span cell)
{
    return creel__ascii_begins(cell, "http://") || creel__ascii_begins(cell, "https://");
}

size_t creel__delimiter_place(creel__span line)
{
    size_t at = 0;

    while (at < line.len && !(line.data[at] && strchr(CREEL__DELIMITERS, line.data[at])))
        at++;
    return at;
}

size_t creel__first_cell_length(creel__span line)
{
    size_t at = creel__delimiter_place(line),
           scheme = creel__has_web_scheme(line) ? strlen("https://") : 0;
    const char *space = memchr(line.data, ' ', at);

    /* A typed URL may hold spaces, but not after a slash or before another URL. */
    if (scheme && space &&
        (space[-1] == '/' || creel__has_web_scheme(creel__ascii_trim(
                                 (creel__span){space, line.len - (size_t)(space - line.data)}))))
        return (size_t)(space - line.data);
    if (at == line.len || at <= scheme)
        return line.len;

    creel__span rest = {line.data + at + 1, line.len - at - 1};
    bool ends_at_host = !memchr(line.data + scheme, '/', at - scheme);
    bool is_parameter = memchr(rest.data, '=', rest.len) && !creel__has_web_scheme(rest);
    bool is_second_url = creel__has_web_scheme(rest) && !memchr(line.data, '?', at);
    bool is_clear = is_second_url || line.data[at] == '\t' || !rest.len || *rest.data == '"' ||
                    *rest.data == line.data[at] || memchr(rest.data, ' ', rest.len) ||
                    ((ends_at_host || line.data[at - 1] == '/') && !is_parameter);

    return is_clear ? at : line.len;
}

char creel__doubtful_delimiter(creel__span line)
{
    for (size_t at = creel__delimiter_place(line); at < line.len;) {
        creel__span cell = {line.data + at + 1, line.len - at - 1};

        cell.len = creel__delimiter_place(cell);

        size_t sign = cell.len && *cell.data == '-';
        bool joins_numbers = at && creel__ascii_digit(line.data[at - 1]) && cell.len > sign &&
                             creel__ascii_digit(cell.data[sign]);

        if (!joins_numbers && !memchr(cell.data, '=', cell.len))
            return line.data[at];
        at += 1 + cell.len;
    }
    return '\0';
}

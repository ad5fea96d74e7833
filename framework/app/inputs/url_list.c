#include "app/inputs/url_list.h"

#include "app/inputs/list_cells.h"
#include "app/inputs/list_shape.h"
#include "extract/csv_cell.h"
#include "text/ascii.h"
#include "text/url.h"

#include <ctype.h>
#include <unicode/ustring.h>

enum {
    QUOTED_BYTES = 100
};

static creel__span after(creel__span text, size_t count)
{
    return (creel__span){text.data + count, text.len - count};
}

/* How many bytes come before the first of `stops`. */
static size_t until(creel__span text, const char *stops)
{
    size_t len = text.len;

    for (const char *found; *stops; stops++) {
        if ((found = memchr(text.data, *stops, len)))
            len = (size_t)(found - text.data);
    }
    return len;
}

/* The width of the white space at one end; pasted text brings more kinds than the ASCII ones. */
static size_t space_at(creel__span text, bool at_end)
{
    static const char *const wide[] = {"\u00a0", "\u200b", "\u202f", "\u3000", "\ufeff"};
    unsigned char edge = text.len ? text.data[at_end ? text.len - 1 : 0] : 'x';

    if (edge < 0x80)
        return isspace(edge) || edge == 0x1a;
    for (size_t i = 0; i < CREEL__COUNT(wide); i++) {
        size_t len = strlen(wide[i]);

        if (text.len >= len &&
            creel__ascii_begins(at_end ? after(text, text.len - len) : text, wide[i]))
            return len;
    }
    return 0;
}

creel__span creel__trim_typed(creel__span text)
{
    for (size_t width; (width = space_at(text, false));)
        text = after(text, width);
    for (size_t width; (width = space_at(text, true));)
        text.len -= width;
    return text;
}

/* "http://" for what is likely a local server, "https://" for a site, NULL for neither. */
static const char *missing_scheme(creel__span typed)
{
    creel__span host = {typed.data, until(typed, "/?#")};
    size_t colon = until(host, ":");

    if (creel__ascii_begins(host, "["))
        return "http://";
    if (until(host, "@,;") < host.len || creel__ascii_begins(host, "."))
        return NULL;
    if (colon < host.len) {
        creel__span port = after(host, colon + 1);

        if (!port.len || !isdigit((unsigned char)*port.data))
            return NULL;
        return port.len == 3 && creel__ascii_begins(port, "443") ? "https://" : "http://";
    }
    if (host.len == 9 && creel__ascii_begins(host, "localhost"))
        return "http://";

    size_t dots = 0;

    for (size_t i = 0; i < host.len; i++)
        dots += host.data[i] == '.';
    /* "1.5" is an address to the URL standard, but a stray number to anyone else. */
    if (dots && isdigit((unsigned char)host.data[host.len - 1]))
        return dots == 3 ? "http://" : NULL;
    return dots ? "https://" : NULL;
}

const char *creel__url_as_typed(creel__arena *arena, creel__span typed)
{
    creel__url url;

    typed = creel__trim_typed(typed);
    /* The resolver would drop these, and so join two cells into one wrong URL. */
    if (until(typed, "\t\r\n") < typed.len)
        return NULL;
    if (!creel__ascii_begins(typed, "http:") && !creel__ascii_begins(typed, "https:")) {
        typed = after(typed, creel__ascii_begins(typed, "//") ? 2 : 0);

        const char *scheme = missing_scheme(typed);

        if (!scheme)
            return NULL;
        typed = creel__span_of(
            creel__arena_printf(arena, "%s%.*s", scheme, (int)typed.len, typed.data));
    }
    return creel__url_resolve(arena, NULL, typed, NULL, &url) ? url.text : NULL;
}

static creel__listed *add_problem(creel__url_batch *batch, int64_t line, const char *problem)
{
    creel__listed *entry = CREEL__APPEND(&batch->arena, batch->entries);

    *entry = (creel__listed){.line = line, .problem = problem};
    return entry;
}

creel__listed *creel__url_batch_add(creel__url_batch *batch, creel__span typed, int64_t line)
{
    creel__listed *entry = add_problem(batch, line, NULL);
    size_t shown = typed.len < QUOTED_BYTES ? typed.len : QUOTED_BYTES;

    if ((entry->url = creel__url_as_typed(&batch->arena, typed)))
        return entry;
    while (shown && shown < typed.len && U8_IS_TRAIL(typed.data[shown]))
        shown--;
    entry->problem = creel__arena_printf(&batch->arena, "\"%.*s%s\" is not an http or https URL",
                                         (int)shown, typed.data, shown < typed.len ? "..." : "");
    return entry;
}

static bool is_utf8(creel__span text)
{
    UErrorCode status = U_ZERO_ERROR;

    u_strFromUTF8(NULL, 0, NULL, text.data, (int32_t)text.len, &status);
    return status != U_INVALID_CHAR_FOUND;
}

static size_t line_length(creel__span text)
{
    size_t len = 0;

    while (len < text.len && !creel__is_line_end(text.data[len]))
        len++;
    return len;
}

static void take_row(creel__url_list *list, creel__url_batch *batch, const creel__cells *row)
{
    size_t used = row->count;

    while (used && !row->list[used - 1].len)
        used--;
    if (!used)
        return;
    if (used > list->column_count) {
        add_problem(batch, list->lines,
                    "it has more fields than the header; put quotes round a "
                    "URL that holds the delimiter");
        return;
    }
    if (list->url_column >= used || !row->list[list->url_column].len) {
        add_problem(batch, list->lines, "it has no URL");
        return;
    }

    creel_value *meta = creel__container_new(&batch->arena, CREEL_MAP);

    for (size_t i = 0; i < row->count && i < list->column_count; i++) {
        creel_value cell = {.type = CREEL_TEXT, .bytes = row->list[i]};

        if (i != list->url_column && *list->columns[i])
            creel__container_add(meta, creel__span_of(list->columns[i]),
                                 creel__value_new(&batch->arena, cell));
    }
    creel__url_batch_add(batch, row->list[list->url_column], list->lines)->meta = meta;
}

/* A line of a plain list, without a comment after it and without the quotes of a spreadsheet. */
static creel__span bare_url(creel__arena *arena, creel__span line)
{
    creel__csv_cursor cursor = {line.data, line.data + line.len, '\n', '"', .keeps_crlf = true};
    creel__buffer quoted = {0};
    creel__csv_cell cell;

    if (*line.data == '"' && creel__csv_read_cell(&cursor, &quoted, &cell)) {
        creel__span rest = creel__trim_typed(cell.unquoted);

        if (!rest.len || *rest.data == '#')
            return creel__buffer_move_span(&quoted, arena);
    }
    creel__buffer_free(&quoted);
    for (size_t at = until(line, " \t"); at + 1 < line.len; at++) {
        if (isblank((unsigned char)line.data[at]) && line.data[at + 1] == '#')
            return (creel__span){line.data, at};
    }
    return line;
}

static void doubt_line(creel__url_list *list, creel__url_batch *batch, creel__span url)
{
    char delimiter = creel__doubtful_delimiter(url);

    if (delimiter && creel__url_as_typed(&batch->arena, url) &&
        ++list->doubtful_lines <= CREEL__MOST_DOUBTS_NAMED)
        add_problem(batch, list->lines,
                    creel__arena_printf(&batch->arena,
                                        "it is fetched whole, though its \"%c\" may begin another "
                                        "column; --url-column 1 splits the lines, and a first line "
                                        "\"url\" keeps them whole",
                                        delimiter));
}

static void take_line(creel__url_list *list, creel__url_batch *batch, creel__span whole)
{
    creel__span line = creel__trim_typed(whole), url = bare_url(&batch->arena, line);
    bool is_one_cell = list->columns || *line.data == '"';
    size_t len = is_one_cell ? url.len : creel__first_cell_length(url);

    if (len < url.len && creel__url_as_typed(&batch->arena, (creel__span){url.data, len})) {
        add_problem(batch, list->lines, "more cells follow its URL, and are left out");
        url.len = len;
    } else if (!is_one_cell && !list->doubts_all_lines) {
        doubt_line(list, batch, url);
    }
    creel__url_batch_add(batch, url, list->lines);
}

/* Where the next record starts, given where this one ends; 0 if that is not known yet. */
static size_t past_line_end(creel__span text, size_t len, bool at_end)
{
    if (len == text.len || (len + 1 == text.len && text.data[len] == '\r'))
        return at_end ? text.len : 0;
    return len + (creel__ascii_begins(after(text, len), "\r\n") ? 2 : 1);
}

/* Returns the bytes that the record took, or 0 if it is not whole yet. */
static size_t read_record(creel__url_list *list, creel__span text, bool at_end,
                          creel__url_batch *batch)
{
    creel__span record = {text.data, line_length(text)}, line = creel__trim_typed(record);
    /* In a table, "#12,http://..." is a row and not a comment. */
    bool is_row = list->delimiter && list->url_column && until(line, "/") < line.len &&
                  line.len > 1 && !isblank((unsigned char)line.data[1]) &&
                  memchr(line.data, list->delimiter, line.len);
    bool is_empty = list->lines < list->top_lines || !line.len || (*line.data == '#' && !is_row);
    const char *problem = NULL;
    creel__cells row = {0};

    if (list->in_long_line || record.len > CREEL__LONGEST_RECORD) {
        size_t next = past_line_end(text, record.len, at_end);

        if (!list->in_long_line)
            add_problem(batch, ++list->lines, "it is longer than 1 MB");
        list->in_long_line = !next;
        return next ? next : record.len;
    }
    if (list->delimiter && !is_empty) {
        size_t len = 0;
        creel__record_end end =
            creel__record_split(&batch->arena, text, list->delimiter, &row, &len);

        if (end == CREEL__NEEDS_MORE && !at_end && text.len <= CREEL__LONGEST_RECORD)
            return 0;
        if (end == CREEL__WHOLE_RECORD && len <= CREEL__LONGEST_RECORD)
            record.len = len;
        else
            problem = "its quotes do not match";
    }

    size_t next = past_line_end(text, record.len, at_end);

    if (!next)
        return 0;
    list->lines++;
    if (is_empty)
        return next;
    if (problem || memchr(record.data, '\0', record.len) || !is_utf8(record))
        add_problem(batch, list->lines, problem ? problem : "it is not UTF-8 text");
    else if (list->delimiter)
        take_row(list, batch, &row);
    else
        take_line(list, batch, record);
    if (row.count)
        list->lines += creel__inner_line_ends(record);
    return next;
}

size_t creel__url_list_read(creel__url_list *list, creel__span bytes, bool at_end,
                            creel__url_batch *batch)
{
    size_t used = 0;

    if (!list->format_known)
        creel__list_survey(list, bytes, at_end, batch);
    for (size_t step = list->format_known; step && used < bytes.len && !batch->failure;
         used += step)
        step = read_record(list, after(bytes, used), at_end, batch);
    return used;
}

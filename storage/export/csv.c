/* csv.c: RFC 4180, in which crawled text never becomes a spreadsheet's formula. */
#include "storage/export/format.h"

#include "base/log.h"
#include "text/ascii.h"
#include "text/charset.h"

/* Spreadsheets skip white space and control codes first (LibreOffice runs "\0=1+1"), and East Asian
 * ones accept the full-width signs. */
static bool looks_like_formula(creel__span text)
{
    static const char *const signs[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};

    while (text.len && (unsigned char)*text.data <= ' ')
        text = (creel__span){text.data + 1, text.len - 1};
    for (size_t i = 0; i < CREEL__COUNT(signs); i++)
        if (creel__ascii_begins(text, signs[i]))
            return true;
    return false;
}

/* Where lists are split by semicolons or tabs, an unquoted one would begin a new cell. */
static bool needs_quotes(creel__span text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.data[i];

        if (c < ' ' || c == '"' || c == ',' || c == ';')
            return true;
    }
    return text.len && (*text.data == ' ' || text.data[text.len - 1] == ' ');
}

static void add_field(creel__sheet *sheet, creel__span text, bool is_text)
{
    creel__buffer *out = &sheet->out, printable = {0};
    creel__arena arena = {0};
    bool guarded = is_text && !sheet->raw && looks_like_formula(text), damaged;

    if (sheet->for_terminal) {
        creel__add_printable(&printable, text.data, text.len);
        text = (creel__span){creel__buffer_text(&printable), printable.len};
    } else if (!creel__is_utf8(text)) {
        text = creel__charset_decode(&arena, text, "UTF-8", &damaged);
    }

    /* Quotes tell empty text from a null, and keep a row of one null from being a blank line. */
    bool quoted = text.len ? needs_quotes(text) : is_text || sheet->width == 1;
    if (quoted)
        creel__buffer_add_char(out, '"');
    if (guarded)
        creel__buffer_add_char(out, '\'');
    for (const char *quote; (quote = memchr(text.data, '"', text.len));) {
        size_t len = (size_t)(quote - text.data) + 1;

        creel__buffer_add(out, text.data, len);
        creel__buffer_add_char(out, '"');
        text = (creel__span){text.data + len, text.len - len};
    }
    creel__buffer_add(out, text.data, text.len);
    if (quoted)
        creel__buffer_add_char(out, '"');
    creel__buffer_free(&printable);
    creel__arena_clear(&arena);
}

static void end_field(creel__sheet *sheet, size_t column)
{
    const char *line_end = sheet->for_spreadsheet ? "\r\n" : "\n";

    creel__buffer_add_text(&sheet->out, column + 1 < sheet->width ? "," : line_end);
}

static void add_header(creel__sheet *sheet)
{
    /* Without a byte order mark, Excel reads the file in the computer's old code page. */
    if (sheet->for_spreadsheet && sheet->width)
        creel__buffer_add_text(&sheet->out, "\xef\xbb\xbf");
    for (size_t i = 0; i < sheet->width; i++) {
        add_field(sheet, creel__span_of(sheet->names[i]), true);
        end_field(sheet, i);
    }
}

static void add_row(creel__sheet *sheet, const creel_value *const *cells)
{
    for (size_t i = 0; i < sheet->width; i++) {
        creel_type type = creel_value_type(cells[i]);

        /* Base64 can begin with a plus sign. */
        add_field(sheet, creel__cell_text(sheet, cells[i]),
                  type == CREEL_TEXT || type == CREEL_BLOB);
        end_field(sheet, i);
    }
}

const creel__format creel__csv_format = {.name = "csv", .begin = add_header, .row = add_row};

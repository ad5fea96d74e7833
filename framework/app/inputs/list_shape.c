/* list_shape.c: a URL may hold commas and semicolons, so a line alone cannot always say whether it
 * is a row. A list that begins with a plain URL, or with a header that names the column, is settled
 * at once, so that a pipe is fetched as it comes. Any other is judged by a sample of its lines, or
 * by those that have come when a pipe pauses. */
#include "app/inputs/list_shape.h"

#include "app/inputs/list_cells.h"
#include "extract/csv_cell.h"
#include "text/ascii.h"
#include "text/conventions.h"

#include <creel/plugin.h>

#include <libpsl.h>
#include <stdlib.h>
#include <strings.h>

enum {
    SAMPLE_LINES = 50
};

typedef struct sample_line {
    creel__span text;
    int64_t number;
    creel__cells cells; /* by the delimiter that is being tried; none if its quotes do not match */
} sample_line;

typedef struct survey {
    creel__url_list *list;
    creel__url_batch *batch;
    creel__arena arena;
    sample_line lines[SAMPLE_LINES];
    size_t count;
    size_t first_row; /* the first line that has a URL, or `count` */
} survey;

/* Stricter than what is fetched, since other columns hold names, numbers and prose. */
static bool looks_like_url(survey *self, creel__span cell)
{
    cell = creel__trim_typed(cell);
    if (creel__has_web_scheme(cell))
        return true;

    size_t host = 0;

    while (host < cell.len && cell.data[host] != '/')
        host++;
    return host > 3 && cell.data[host - 1] != '.' &&
           (cell.data[host - 2] != '.' || creel__ascii_digit(cell.data[host - 1])) &&
           (creel__ascii_letter(*cell.data) || memchr(cell.data, '.', host) || *cell.data == '[') &&
           !memchr(cell.data, ' ', cell.len) && creel__url_as_typed(&self->arena, cell);
}

static bool has_url(survey *self, const sample_line *line)
{
    for (size_t i = 0; i < line->cells.count; i++)
        if (looks_like_url(self, line->cells.list[i]))
            return true;
    return false;
}

static size_t filled_cells(const sample_line *line)
{
    size_t count = 0;

    for (size_t i = 0; i < line->cells.count; i++)
        count += line->cells.list[i].len > 0;
    return count;
}

static void split_line(survey *self, sample_line *line, char delimiter)
{
    size_t len;

    line->cells = (creel__cells){0};
    if (creel__record_split(&self->arena, line->text, delimiter, &line->cells, &len) !=
        CREEL__WHOLE_RECORD)
        line->cells.count = 0;
}

static void split_all(survey *self, char delimiter)
{
    for (size_t i = 0; i < self->count; i++)
        split_line(self, &self->lines[i], delimiter);
}

static int64_t last_line_of(const sample_line *line)
{
    return line->number + creel__inner_line_ends(line->text);
}

static void become_table(survey *self, char delimiter, const sample_line *header, size_t width,
                         size_t url_column)
{
    creel__url_list *list = self->list;

    list->columns = creel__arena_alloc(&list->arena, width * sizeof *list->columns);
    for (size_t i = 0; i < width; i++) {
        creel__span name =
            header && i < header->cells.count ? header->cells.list[i] : creel__span_of("");

        list->columns[i] = creel__arena_copy(&list->arena, name.data, name.len);
    }
    list->column_count = width;
    list->url_column = url_column;
    /* Under a lone heading the commas in a line are the URL's own. */
    list->delimiter = width > 1 ? delimiter : '\0';
    list->top_lines = header ? last_line_of(header) : self->lines[self->first_row].number - 1;
    list->format_known = true;
}

/* Takes the line as the header, if it names the wanted column. */
static bool take_named_header(survey *self, sample_line *line)
{
    const char *wanted = self->list->wanted_column ? self->list->wanted_column : "url";

    for (const char *delimiter = CREEL__DELIMITERS;
         *delimiter && !creel__has_web_scheme(line->text); delimiter++) {
        split_line(self, line, *delimiter);
        for (size_t i = 0; i < line->cells.count; i++) {
            creel__span name = creel__trim_typed(line->cells.list[i]);

            if (name.len == strlen(wanted) && strncasecmp(name.data, wanted, name.len) == 0 &&
                !has_url(self, line) && !creel__ascii_digit(*wanted)) {
                become_table(self, *delimiter, line, line->cells.count, i);
                return true;
            }
        }
    }
    return false;
}

static bool is_row(survey *self, sample_line *line)
{
    for (const char *delimiter = CREEL__DELIMITERS; *delimiter; delimiter++) {
        split_line(self, line, *delimiter);
        if (has_url(self, line))
            return true;
    }
    return false;
}

static bool names_addresses(const sample_line *line)
{
    CREEL_EACH(word, CREEL_LIST("url", "link", "site", "web", "domain"))
        for (size_t at = 0; at < line->text.len; at++)
            if (creel__ascii_begins((creel__span){line->text.data + at, line->text.len - at}, word))
                return true;
    return false;
}

/* Above the first URL, the line with the most cells, since titles have few; NULL if none has two.
 * It may be followed by rows whose URL is missing. */
static const sample_line *find_header(const survey *self)
{
    const sample_line *best = NULL;
    size_t best_score = 0;

    for (const sample_line *line = self->lines; line < self->lines + self->first_row; line++) {
        size_t score = 2 * filled_cells(line) + names_addresses(line);

        if (filled_cells(line) >= 2 && score >= best_score) {
            best = line;
            best_score = score;
        }
    }
    return best;
}

/* The one that splits most rows, and best of all a header too; 0 if none splits any. */
static char choose_delimiter(survey *self)
{
    size_t best_score = 0;
    char best = '\0';

    for (const char *delimiter = CREEL__DELIMITERS; *delimiter; delimiter++) {
        size_t score = 0;

        split_all(self, *delimiter);

        const sample_line *header = find_header(self);

        for (const sample_line *row = self->lines + self->first_row;
             row < self->lines + self->count; row++)
            if (row->cells.count > 1 && has_url(self, row))
                score += 1 + (header && header->cells.count == row->cells.count);
        if (score > best_score) {
            best_score = score;
            best = *delimiter;
        }
    }
    return best;
}

typedef struct evidence {
    size_t rows, split_rows, width;
    bool is_clear;  /* some line cannot be one URL */
    bool has_names; /* a capital or a letter outside ASCII follows a delimiter */
} evidence;

static evidence weigh_rows(survey *self)
{
    evidence found = {0};

    for (const sample_line *row = self->lines + self->first_row; row < self->lines + self->count;
         row++) {
        if (!has_url(self, row))
            continue;
        found.rows++;
        if (row->cells.count < 2)
            continue;

        unsigned char next = row->cells.list[1].len ? *row->cells.list[1].data : 0;

        found.split_rows++;
        found.width = row->cells.count > found.width ? row->cells.count : found.width;
        found.is_clear |= *row->text.data == '"' || !looks_like_url(self, row->cells.list[0]) ||
                          creel__first_cell_length(row->text) < row->text.len;
        found.has_names |= (next >= 'A' && next <= 'Z') || next >= 0x80;
    }
    return found;
}

/* "logo.png" and "J.Smith" have the form of a host, but end in no top-level domain. */
static bool is_dotted_name(survey *self, creel__span cell)
{
    const char *name = creel__arena_copy(&self->arena, cell.data, cell.len);
    char *ending = strpbrk(name, "/:") ? NULL : strrchr(name, '.');

    for (char *at = ending; at && *at; at++)
        *at = creel__ascii_lower(*at);
    return ending && creel__ascii_letter(*++ending) && strlen(ending) > 2 &&
           !creel__is_listed("test example localhost local internal", ending) &&
           !psl_is_public_suffix2(psl_builtin(), ending, PSL_TYPE_ANY | PSL_TYPE_NO_STAR_RULE);
}

/* If `is_strict`, dotted names do not count. */
static bool holds_urls(survey *self, size_t column, bool is_strict)
{
    size_t filled = 0, urls = 0;

    for (const sample_line *row = self->lines + self->first_row; row < self->lines + self->count;
         row++) {
        if (column >= row->cells.count || !row->cells.list[column].len)
            continue;
        filled++;
        if (is_strict && is_dotted_name(self, row->cells.list[column]))
            continue;
        /* One with a scheme counts for more: a column of them may have many a "none" or "n/a". */
        urls += looks_like_url(self, row->cells.list[column]) +
                3 * creel__has_web_scheme(row->cells.list[column]);
    }
    return 2 * urls > filled;
}

static void add_column_name(creel__buffer *out, const sample_line *header, size_t column)
{
    creel__span name =
        header && column < header->cells.count ? header->cells.list[column] : creel__span_of("");

    creel__buffer_add_text(out, out->len ? ", " : "");
    if (name.len)
        creel__buffer_printf(out, "\"%.*s\"", name.len < 100 ? (int)name.len : 100, name.data);
    else
        creel__buffer_printf(out, "%zu", column + 1);
}

static void choose_column(survey *self, char delimiter, const sample_line *header, size_t width)
{
    const char *wanted = self->list->wanted_column;
    creel__arena *arena = &self->batch->arena;
    creel__buffer names = {0};
    size_t count = 0, chosen = 0;
    bool is_strict = false;

    for (size_t i = 0; i < width; i++)
        is_strict |= holds_urls(self, i, true);
    for (size_t i = 0; i < width; i++) {
        if (wanted || holds_urls(self, i, is_strict)) {
            add_column_name(&names, header, i);
            chosen = i;
            count++;
        }
    }

    const char *listed = creel__buffer_move(&names, arena);
    char *end = NULL;

    if (wanted && (chosen = strtoul(wanted, &end, 10) - 1) < width && !*end)
        become_table(self, delimiter, header, width, chosen);
    else if (wanted)
        self->batch->failure = creel__arena_printf(
            arena, "it has no column \"%s\"; its columns are %s", wanted, listed);
    else if (count == 1)
        become_table(self, delimiter, header, width, chosen);
    else if (count)
        self->batch->failure = creel__arena_printf(
            arena, "the columns %s all hold URLs; choose one with --url-column", listed);
    else
        self->batch->failure =
            "it is a table, but no column holds mostly URLs; choose one with --url-column";
}

/* What stands above the first URL is a title or a heading, unless it may be a mistyped URL. */
static void become_plain(survey *self)
{
    for (size_t i = 0; self->first_row < self->count && i < self->first_row; i++) {
        creel__span text = self->lines[i].text;

        if (memchr(text.data, '/', text.len) && !memchr(text.data, ' ', text.len))
            break;
        self->list->top_lines = last_line_of(&self->lines[i]);
    }
    self->list->format_known = true;
}

static void note_doubt(survey *self, char delimiter, const char *reading)
{
    *CREEL__APPEND(&self->batch->arena, self->batch->entries) = (creel__listed){
        .line = self->lines[self->first_row].number,
        .problem = creel__arena_printf(&self->batch->arena,
                                       "with no header, the \"%c\" in each line may be part of its "
                                       "URL, or begin another column; %s",
                                       delimiter, reading)};
}

static void judge(survey *self)
{
    char delimiter = choose_delimiter(self);
    bool is_wanted = self->list->wanted_column && self->first_row < self->count;

    split_all(self, delimiter ? delimiter : '\n');

    const sample_line *header = delimiter ? find_header(self) : NULL;
    evidence found = weigh_rows(self);
    bool all_split = found.split_rows && found.split_rows == found.rows;

    if (header && (found.is_clear || 2 * found.split_rows >= found.rows)) {
        choose_column(self, delimiter, header,
                      header->cells.count > found.width || !found.is_clear ? header->cells.count
                                                                           : found.width);
    } else if (is_wanted || (found.is_clear && 2 * found.split_rows >= found.rows)) {
        choose_column(self, delimiter, NULL, found.width ? found.width : 1);
    } else if (all_split && found.has_names) {
        note_doubt(self, delimiter,
                   "it is read as a table; --url-column 1 confirms that, and a first line \"url\" "
                   "keeps each line whole");
        choose_column(self, delimiter, NULL, found.width);
    } else {
        if (all_split)
            note_doubt(self, delimiter,
                       "each line is fetched whole; --url-column 1 splits them, and a first line "
                       "\"url\" confirms this");
        self->list->doubts_all_lines = all_split;
        become_plain(self);
    }
}

static bool is_comment(creel__span line)
{
    bool is_heading =
        line.len > 1 && creel__delimiter_place(line) == 1; /* as in "#,Name,Website" */

    return !line.len || (*line.data == '#' && !is_heading) || creel__ascii_begins(line, "sep=");
}

/* The length of the record that `rest` begins with, whose first line has `line_len` bytes. It is
 * longer if a cell in quotes holds line breaks, and SIZE_MAX if those quotes are not closed. */
static size_t record_length(survey *self, creel__span rest, size_t line_len)
{
    size_t found = line_len, len;

    for (const char *delimiter = CREEL__DELIMITERS; *delimiter && memchr(rest.data, '"', line_len);
         delimiter++) {
        creel__cells cells = {0};

        if (creel__record_split(&self->arena, (creel__span){rest.data, line_len}, *delimiter,
                                &cells, &len) != CREEL__NEEDS_MORE)
            continue;

        creel__record_end end = creel__record_split(&self->arena, rest, *delimiter, &cells, &len);

        if (end == CREEL__WHOLE_RECORD)
            return len;
        found = end == CREEL__NEEDS_MORE ? SIZE_MAX : found;
    }
    return found;
}

/* Returns whether the line settles the matter. */
static bool add_line(survey *self, creel__span whole, int64_t number)
{
    creel__span text = creel__trim_typed(whole);
    sample_line *line = &self->lines[self->count];

    if (memchr(whole.data, '\0', whole.len) && self->first_row == self->count) {
        self->batch->failure =
            "it is not UTF-8 text; save it as UTF-8, and a spreadsheet as \"CSV UTF-8\"";
        return true;
    }
    if (is_comment(text))
        return false;
    /* Tabs at the ends are empty cells. */
    while (text.data > whole.data && text.data[-1] == '\t')
        text = (creel__span){text.data - 1, text.len + 1};
    *line = (sample_line){.text = text, .number = number};
    if (take_named_header(self, line))
        return true;
    if (self->first_row == self->count++ && !is_row(self, line))
        self->first_row++;
    if (self->first_row == 0 && self->count == 1 && !self->list->wanted_column &&
        creel__delimiter_place(text) == text.len) {
        self->list->top_lines = number - 1;
        return self->list->format_known = true;
    }
    return false;
}

void creel__list_survey(creel__url_list *list, creel__span start, bool at_end,
                        creel__url_batch *batch)
{
    survey self = {.list = list, .batch = batch};
    bool is_all = at_end && start.len <= CREEL__LONGEST_RECORD, is_settled = false;
    bool is_last_chance = at_end || start.len > CREEL__LONGEST_RECORD;
    const char *end =
        start.data + (start.len < CREEL__LONGEST_RECORD ? start.len : CREEL__LONGEST_RECORD);
    int64_t number = 0;

    for (const char *at = start.data, *stop; !is_settled && at < end && self.count < SAMPLE_LINES;
         at = stop + 1) {
        for (stop = at; stop < end && !creel__is_line_end(*stop);)
            stop++;

        size_t len =
            record_length(&self, (creel__span){at, (size_t)(end - at)}, (size_t)(stop - at));

        if (len == SIZE_MAX && !is_last_chance)
            break;
        stop = len == SIZE_MAX ? stop : at + len;
        if (stop == end && !is_all)
            break;

        creel__span record = {at, (size_t)(stop - at)};

        is_settled = add_line(&self, record, ++number);
        number += creel__inner_line_ends(record);
        if (end - stop > 1 && stop[0] == '\r' && stop[1] == '\n')
            stop++;
    }
    if (!is_settled && (is_last_chance || self.count == SAMPLE_LINES ||
                        (list->has_paused && self.first_row < self.count)))
        judge(&self);
    creel__arena_clear(&self.arena);
}

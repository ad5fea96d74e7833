/* paragraph.c: escaped text, code spans, links and images.
 *
 * Spans open and close only when the next visible thing comes. So none is empty, white space falls
 * outside them, and two neighbours of one kind become one. */
#include "extract/markdown/paragraph.h"

#include "text/ascii.h"

enum {
    MAX_URL_REPEATS = 8, /* a link round many paragraphs is written in each, up to here */
    MAX_LIST_DIGITS = 9,
    MAX_ENTITY_BYTES = 40
};

static bool is_alphanumeric(char c)
{
    return creel__ascii_letter(c) || creel__ascii_digit(c);
}

static char last_byte(const creel__buffer *text)
{
    return text->len ? text->data[text->len - 1] : '\0';
}

/* Whether the "&" at `at` starts a character reference, or might once more text follows. */
static bool may_start_reference(const char *at)
{
    size_t len = 1 + (at[1] == '#');

    while (len < MAX_ENTITY_BYTES && is_alphanumeric(at[len]))
        len++;
    return !at[len] || at[len] == ';';
}

static bool line_is_a_number(const creel__paragraph *self)
{
    size_t len = self->text.len - self->line_start;

    for (size_t i = 0; i < len; i++)
        if (i == MAX_LIST_DIGITS || !creel__ascii_digit(self->text.data[self->line_start + i]))
            return false;
    return len > 0;
}

static bool needs_escape(const creel__paragraph *self, const char *at)
{
    bool may_start_block = !self->in_cell && !self->in_heading;
    bool starts_line = may_start_block && self->text.len == self->line_start;

    switch (*at) {
    case '\\':
    case '*':
    case '`':
    case '[':
    case ']':
    case '<':
    case '~':
        return true;
    case '_':
        return !is_alphanumeric(last_byte(&self->text)) || !is_alphanumeric(at[1]);
    case '&':
        return may_start_reference(at);
    case '|':
        return starts_line || self->in_cell;
    case '#':
        return starts_line || (self->in_heading && !is_alphanumeric(last_byte(&self->text)));
    case '>':
    case '-':
    case '+':
    case '=':
    case ':':
        return starts_line;
    case '.':
    case ')':
        return may_start_block && !is_alphanumeric(at[1]) && line_is_a_number(self);
    default:
        return false;
    }
}

static void add_escaped(creel__paragraph *self, const char *at, const char *end)
{
    char *to = creel__buffer_reserve(&self->text, 2 * (size_t)(end - at));

    for (; at < end; at++) {
        if (!creel__ascii_letter(*at)) {
            self->text.len = (size_t)(to - self->text.data);
            if (needs_escape(self, at))
                *to++ = '\\';
        }
        *to++ = (uint8_t)*at < ' ' ? ' ' : *at;
    }
    self->text.len = (size_t)(to - self->text.data);
}

static void add_destination(creel__paragraph *self, const char *url)
{
    creel__buffer_add_text(&self->text, "](");
    for (const char *at = url; *at; at++) {
        if ((uint8_t)*at <= ' ' || strchr("<>|`\\\x7f", *at)) {
            creel__buffer_printf(&self->text, "%%%02X", (unsigned)*at);
            continue;
        }
        if (*at == '(' || *at == ')')
            creel__buffer_add_char(&self->text, '\\');
        creel__buffer_add_char(&self->text, *at);
        if (*at == '&' && may_start_reference(at))
            creel__buffer_add_text(&self->text, "amp;");
    }
    creel__buffer_add_char(&self->text, ')');
}

size_t creel__longest_backticks(creel__span text)
{
    size_t longest = 0;

    for (size_t i = 0, run = 0; i < text.len; i++) {
        run = text.data[i] == '`' ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    return longest;
}

static void flush_code(creel__paragraph *self)
{
    creel__span code = {self->code.data, self->code.len};

    if (!code.len)
        return;

    size_t ticks = creel__longest_backticks(code) + 1;
    bool padded = *code.data == '`' || code.data[code.len - 1] == '`';

    for (size_t i = 0; i < ticks + padded; i++)
        creel__buffer_add_char(&self->text, i < ticks ? '`' : ' ');
    for (size_t i = 0; i < code.len; i++) {
        if (code.data[i] == '|' && self->in_cell)
            creel__buffer_add_char(&self->text, '\\');
        creel__buffer_add_char(&self->text, code.data[i]);
    }
    for (size_t i = ticks + padded; i-- > 0;)
        creel__buffer_add_char(&self->text, i < ticks ? '`' : ' ');
    self->code.len = 0;
}

static void close_spans(creel__paragraph *self, size_t kept)
{
    flush_code(self);
    while (self->open.count > kept) {
        creel__span_kind kind = self->open.kinds[--self->open.count];

        if (kind != SPAN_LINK)
            ((creel__emphasis *)self->emphases.data)[self->open_emphases[kind]].end =
                self->text.len;
        else if (self->url_repeats < MAX_URL_REPEATS)
            add_destination(self, self->open.url);
    }
}

static void open_span(creel__paragraph *self, creel__span_kind kind, const char *url)
{
    if (kind != SPAN_LINK) {
        creel__emphasis emphasis = {.start = self->text.len, .kind = kind};

        self->open_emphases[kind] = self->emphases.len / sizeof emphasis;
        creel__buffer_add(&self->emphases, &emphasis, sizeof emphasis);
        return;
    }
    self->url_repeats = url == self->last_url ? self->url_repeats + 1 : 0;
    self->last_url = url;
    if (self->url_repeats >= MAX_URL_REPEATS)
        return;
    creel__buffer_add_char(&self->text, '[');
}

static size_t spans_in_common(const creel__styling *a, const creel__styling *b)
{
    size_t same = 0;

    while (same < a->count && same < b->count && a->kinds[same] == b->kinds[same] &&
           (a->kinds[same] != SPAN_LINK || a->url == b->url))
        same++;
    return same;
}

/* Writes all that goes between the last visible thing and the next. */
static void prepare(creel__paragraph *self, const creel__styling *styling)
{
    size_t same = spans_in_common(&self->open, styling);

    /* Before a link, it would make an image. This comes first, since it moves the text's end. */
    if (last_byte(&self->text) == '!' && !self->code.len && !self->space_pending &&
        memchr(styling->kinds + same, SPAN_LINK, styling->count - same)) {
        self->text.data[self->text.len - 1] = '\\';
        creel__buffer_add_char(&self->text, '!');
    }
    close_spans(self, same);
    if (self->text.len && self->break_pending && !self->in_cell && !self->in_heading) {
        creel__buffer_add_text(&self->text, "\\\n");
        self->line_start = self->text.len;
    } else if (self->text.len && (self->space_pending || self->break_pending)) {
        creel__buffer_add_char(&self->text, ' ');
    }
    self->space_pending = self->break_pending = false;
    for (; same < styling->count; same++)
        open_span(self, styling->kinds[same], styling->url);
    self->open = *styling;
}

/* Two code spans cannot touch, so code that follows code joins it, whatever its emphasis. */
static void add_code(creel__paragraph *self, creel__span word, const creel__styling *styling)
{
    bool touches = self->code.len && !self->break_pending &&
                   (self->open.url == styling->url || self->url_repeats >= MAX_URL_REPEATS);

    if (touches && self->space_pending && styling->count == self->open.count &&
        spans_in_common(&self->open, styling) == styling->count)
        creel__buffer_add_char(&self->code, ' ');
    else if (!touches || self->space_pending)
        prepare(self, styling);
    self->space_pending = false;
    creel__buffer_add(&self->code, word.data, word.len);
}

/* No-break spaces count, since pages use them for layout. */
static size_t space_bytes(const char *at)
{
    return (uint8_t)*at <= ' ' ? *at != '\0' : at[0] == '\xc2' && at[1] == '\xa0' ? 2 : 0;
}

void creel__paragraph_add_text(creel__paragraph *self, const char *text,
                               const creel__styling *styling)
{
    while (*text) {
        const char *word = text;

        if ((text += space_bytes(text)) != word) {
            self->space_pending = true;
            continue;
        }
        while (*text && !space_bytes(text))
            text++;
        if (styling->is_code) {
            add_code(self, (creel__span){word, (size_t)(text - word)}, styling);
        } else {
            prepare(self, styling);
            add_escaped(self, word, text);
        }
    }
}

void creel__paragraph_add_image(creel__paragraph *self, const char *alt, const char *url,
                                const creel__styling *styling)
{
    creel__span words = creel__ascii_trim(creel__span_of(alt));

    prepare(self, styling);
    creel__buffer_add_text(&self->text, "![");
    /* "![^" would be read as a footnote. */
    if (words.len && *words.data == '^')
        creel__buffer_add_char(&self->text, '\\');
    add_escaped(self, words.data, words.data + words.len);
    add_destination(self, url);
}

/* A paragraph that opens with a link whose code holds "]:" would be read as a link's definition. */
static bool reads_as_definition(creel__buffer *text)
{
    const char *at = creel__buffer_text(text);

    if (*at != '[')
        return false;
    while (*at && *at != ']')
        at += *at == '\\' && at[1] ? 2 : 1;
    return *at && at[1] == ':';
}

void creel__paragraph_end(creel__paragraph *self, creel__buffer *out)
{
    close_spans(self, 0);
    if (reads_as_definition(&self->text))
        creel__buffer_add_text(out, "&#32;");
    if (self->text.len)
        creel__add_emphasised(out, (creel__span){self->text.data, self->text.len},
                              (creel__emphasis *)self->emphases.data,
                              self->emphases.len / sizeof(creel__emphasis));
    self->text.len = self->emphases.len = self->line_start = 0;
    self->space_pending = self->break_pending = false;
}

void creel__paragraph_free(creel__paragraph *self)
{
    creel__buffer_free(&self->text);
    creel__buffer_free(&self->code);
    creel__buffer_free(&self->emphases);
}

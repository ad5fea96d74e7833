/* emphasis.c: puts in the marks for emphasis, where CommonMark will read them back.
 *
 * A mark between punctuation and a letter, as in "**Note:**this", is shown as asterisks. Such a
 * span gives up the punctuation at its edge, and one that still cannot be marked is left plain. */
#include "extract/markdown/paragraph.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

typedef enum category {
    SPACE,
    PUNCTUATION,
    SYMBOL, /* punctuation since CommonMark 0.31, and a letter before it */
    LETTER
} category;

static category class_of(UChar32 c)
{
    uint32_t mask = U_GET_GC_MASK(c);

    if (c == '\n' || mask & U_GC_ZS_MASK)
        return SPACE;
    if (mask & U_GC_S_MASK)
        return c < 0x80 ? PUNCTUATION : SYMBOL;
    return mask & U_GC_P_MASK ? PUNCTUATION : LETTER;
}

/* The class of the character after `*at`, or before it if `step` is negative. Moves over it. */
static category step_over(creel__span text, size_t *at, int step)
{
    int64_t offset = (int64_t)*at;
    UChar32 c;

    if (*at == (step < 0 ? 0 : text.len))
        return SPACE;
    do
        offset += step;
    while (offset > 0 && offset < (int64_t)text.len && U8_IS_TRAIL(text.data[offset]));

    const char *bytes = text.data + (step < 0 ? (size_t)offset : *at);
    int32_t used = 0, len = U8_MAX_LENGTH;

    if (text.data + text.len - bytes < len)
        len = (int32_t)(text.data + text.len - bytes);
    U8_NEXT_OR_FFFD(bytes, used, len, c);
    *at = (size_t)offset;
    return class_of(c);
}

static category beside(creel__span text, size_t at, int step)
{
    return step_over(text, &at, step);
}

/* Moves an edge `inward` until a mark can stand there. False if it would pass `limit`, or the
 * syntax of a link or a code span. */
static bool settle_edge(creel__span text, size_t *edge, int inward, size_t limit)
{
    category inner = beside(text, *edge, inward);

    if (inner == LETTER || (inner != SPACE && beside(text, *edge, -inward) <= PUNCTUATION))
        return true;
    for (size_t at = *edge; at != limit; *edge = at) {
        if (strchr(inward > 0 ? "[]`" : ")`", text.data[at - (inward < 0)]))
            return false;
        if (step_over(text, &at, inward) == LETTER)
            return true;
    }
    return false;
}

typedef struct marker {
    creel__buffer *out;
    creel__span text;
    size_t written;
    size_t last_closed; /* the offset after the last closing mark, plus one */
    const creel__emphasis *open[SPAN_KINDS];
    size_t depth;
    bool opened_together; /* the outermost open span began with another, as "***" */
} marker;

static void add_mark(marker *self, size_t at, creel__span_kind kind)
{
    creel__buffer_add(self->out, self->text.data + self->written, at - self->written);
    self->written = at;
    creel__buffer_add_text(self->out, kind == SPAN_STRUCK   ? "~~"
                                      : kind == SPAN_STRONG ? "**"
                                                            : "*");
}

static void close_up_to(marker *self, size_t at)
{
    while (self->depth && self->open[self->depth - 1]->end <= at) {
        const creel__emphasis *span = self->open[--self->depth];

        add_mark(self, span->end, span->kind);
        self->last_closed = span->end + 1;
        self->opened_together &= self->depth > 0;
    }
}

static bool fits(marker *self, creel__emphasis *span)
{
    const creel__emphasis *outer = self->depth ? self->open[self->depth - 1] : NULL;

    if (outer && span->start < outer->start)
        span->start = outer->start;
    if (outer && span->end > outer->end)
        span->end = outer->end;
    if (span->start < self->written || span->start >= span->end ||
        !settle_edge(self->text, &span->start, 1, span->end) ||
        !settle_edge(self->text, &span->end, -1, span->start) ||
        span->start + 1 == self->last_closed)
        return false;
    if (!outer)
        return true;

    category before = beside(self->text, span->start, -1), after = beside(self->text, span->end, 1);
    /* Beside a mark of the other character, a mark is beside punctuation. */
    if ((span->kind == SPAN_STRUCK) != (outer->kind == SPAN_STRUCK) &&
        ((span->start == outer->start && before != SPACE) ||
         (span->end == outer->end && after != SPACE)))
        return false;
    if (span->start == outer->start)
        return self->opened_together = true;
    /* A mark that could also close would close the "***". */
    return !self->opened_together || before == SPACE;
}

void creel__add_emphasised(creel__buffer *out, creel__span text, creel__emphasis *emphases,
                           size_t count)
{
    marker self = {.out = out, .text = text};

    for (size_t i = 0; i < count; i++) {
        creel__emphasis *span = &emphases[i];

        close_up_to(&self, span->start);
        if (fits(&self, span)) {
            add_mark(&self, span->start, span->kind);
            self.open[self.depth++] = span;
        }
    }
    close_up_to(&self, text.len);
    creel__buffer_add(out, text.data + self.written, text.len - self.written);
}

/* scan.c: a page's links, base and title, without a tree.
 *
 * Where a token ends depends on the tree in one way only: inside SVG and MathML, <title>, <style>
 * and <script> hold markup, and CDATA is allowed. So open elements are tracked there and nowhere
 * else. docs/html.md lists the broken markup for which that is not enough. */
#include "html/parser/foreign.h"
#include "text/charset.h"

enum {
    MAX_TRACKED = 128,
    ANCHOR_SOURCE = 0,
    /* Starting a conversion costs as much as converting a few hundred bytes. */
    FREE_CONVERSIONS = 32,
    BYTES_WORTH_A_CONVERSION = 512,
    /* skip.c stops at the tags of these kinds. A scan for any other reads every tag. */
    KINDS_THAT_SKIP = CREEL__ANCHOR_LINK | CREEL__FRAME_LINK
};

typedef struct link_source {
    creel__tag tag;
    creel__link_kind kind;
    const char *attribute;
} link_source;

static const link_source link_sources[] = {
    [ANCHOR_SOURCE] = {TAG_A, CREEL__ANCHOR_LINK, "href"},
    {TAG_AREA, CREEL__ANCHOR_LINK, "href"},
    {TAG_FRAME, CREEL__FRAME_LINK, "src"},
    {TAG_IFRAME, CREEL__FRAME_LINK, "src"},
};

typedef struct open_element {
    creel__span name;
    creel__tag tag;
    creel__namespace space;
} open_element;

typedef struct scanner {
    creel__tokenizer tokenizer;
    creel__link_scan *scan;
    const char *charset;
    size_t conversions_left;
    unsigned kinds;
    size_t link_capacity;
    size_t templates; /* how many are open; a base or title in one does not count */
    bool in_title, wants_text, in_anchor;
    size_t anchor;           /* the link whose text is being gathered */
    size_t blocks_in_anchor; /* open ones */
    creel__buffer text;
    size_t depth; /* from the outermost <svg> or <math> */
    open_element open[MAX_TRACKED];
} scanner;

static creel__span converted(scanner *self, creel__span raw)
{
    bool damaged;
    creel__span text = creel__charset_decode(self->tokenizer.arena, raw, self->charset, &damaged);

    /* The bytes after a broken character decide where it ends. */
    if (damaged || (raw.len && text.data != raw.data && !self->conversions_left--)) {
        self->scan->needs_text = true;
        self->charset = NULL;
    }
    return text;
}

static inline creel__span decoded(scanner *self, creel__span raw, unsigned decoding)
{
    if (self->charset)
        raw = converted(self, raw);
    return decoding ? creel__html_decode(self->tokenizer.arena, raw, decoding) : raw;
}

/* Its `data` is NULL if the tag has no such attribute. */
static inline creel__span address_in(scanner *self, const creel__token *token, const char *name)
{
    const creel__attribute *attribute = find_attribute(token, name);

    return attribute ? decoded(self, attribute->value, attribute->decoding) : (creel__span){0};
}

static const char *collapse_spaces(creel__arena *arena, creel__span text)
{
    char *start = creel__arena_alloc(arena, text.len + 1), *out = start;

    for (size_t i = 0; i < text.len; i++) {
        if (is_html_space(text.data[i])) {
            if (out > start && out[-1] != ' ')
                *out++ = ' ';
        } else if (text.data[i]) {
            *out++ = text.data[i];
        }
    }
    out[out > start && out[-1] == ' ' ? -1 : 0] = '\0';
    return start;
}

static bool has_word(creel__span words, const char *word)
{
    for (size_t start = 0, i = 0; i <= words.len; i++) {
        if (i < words.len && !is_html_space(words.data[i]) && words.data[i] != ',')
            continue;
        if (span_is_any_case((creel__span){words.data + start, i - start}, word))
            return true;
        start = i + 1;
    }
    return false;
}

static void end_anchor(scanner *self)
{
    if (!self->in_anchor)
        return;
    self->scan->links[self->anchor].text =
        collapse_spaces(self->tokenizer.arena, (creel__span){self->text.data, self->text.len});
    self->in_anchor = false;
    self->text.len = 0;
}

__attribute__((always_inline)) static inline void
add_link(scanner *self, const creel__token *token, const link_source *source, bool has_content)
{
    creel__arena *arena = self->tokenizer.arena;
    creel__link_scan *scan = self->scan;
    creel__span href = address_in(self, token, source->attribute);

    /* Only an anchor means the page itself by an empty address. */
    if (!href.data || (!href.len && source->kind != CREEL__ANCHOR_LINK))
        return;
    if (scan->count == self->link_capacity) {
        if (!creel__may_take(4 * scan->count * sizeof *scan->links, "its links"))
            return;
        self->link_capacity = scan->count ? 4 * scan->count : 64;

        creel__scanned_link *links = creel__arena_alloc(arena, self->link_capacity * sizeof *links);
        if (scan->count)
            memcpy(links, scan->links, scan->count * sizeof *links);
        scan->links = links;
    }
    if (self->wants_text && has_content) {
        self->in_anchor = true;
        self->anchor = scan->count;
        self->blocks_in_anchor = 0;
    }

    creel__span rel = attribute_value(arena, token, "rel");
    scan->links[scan->count++] = (creel__scanned_link){
        .href = href,
        .text = self->wants_text ? "" : NULL,
        .nofollow = rel.data && has_word(rel, "nofollow"),
        .kind = source->kind,
    };
}

/* An anchor that is left open ends with the block around it. */
static void track_anchor(scanner *self, const creel__token *token)
{
    if (token->tag == TAG_A) {
        end_anchor(self);
    } else if (token->kind == TOKEN_TEXT) {
        creel__span text = decoded(self, token->text, token->decoding);

        creel__buffer_add(&self->text, text.data, text.len);
    } else if (tag_is(token->tag, IS_SPECIAL) && !tag_is(token->tag, IS_VOID)) {
        if (token->kind == TOKEN_START)
            self->blocks_in_anchor++;
        else if (self->blocks_in_anchor-- == 0)
            end_anchor(self);
    }
}

static void push(scanner *self, const creel__token *token, creel__namespace space)
{
    if (space == CREEL__HTML ? tag_is(token->tag, IS_VOID) : token->self_closing)
        return;
    if (self->depth == MAX_TRACKED)
        self->depth--;
    self->open[self->depth++] = (open_element){
        .name = token->text,
        .tag = space == CREEL__HTML ? token->tag
                                    : creel__foreign_kind(self->tokenizer.arena, space, token),
        .space = space,
    };
}

static void break_out(scanner *self)
{
    while (self->depth && (self->open[self->depth - 1].tag == TAG_FOREIGN ||
                           self->open[self->depth - 1].tag == TAG_MATH_ANNOTATION))
        self->depth--;
}

/* Opens the element if it needs tracking, and returns its namespace. */
static creel__namespace open_element_for(scanner *self, const creel__token *token)
{
    creel__namespace space = token->tag == TAG_SVG    ? CREEL__SVG
                             : token->tag == TAG_MATH ? CREEL__MATHML
                                                      : CREEL__HTML;
    if (self->depth) {
        const open_element *parent = &self->open[self->depth - 1];

        if (parent->space != CREEL__HTML && !creel__foreign_yields(parent->tag, token)) {
            if (creel__foreign_breaks_out(self->tokenizer.arena, token))
                break_out(self);
            else
                space = parent->space;
        }
    }
    if (self->depth || space != CREEL__HTML)
        push(self, token, space);
    return space;
}

static void start_tag(scanner *self, const creel__token *token)
{
    creel__link_scan *scan = self->scan;
    bool is_html = open_element_for(self, token) == CREEL__HTML;

    /* Unrolled, each row's attribute is a constant. */
#pragma GCC unroll 16
    for (size_t i = 0; i < CREEL__COUNT(link_sources); i++)
        if (token->tag == link_sources[i].tag && self->kinds & link_sources[i].kind)
            add_link(self, token, &link_sources[i],
                     token->tag == TAG_A && (is_html || !token->self_closing));
    if (!is_html || token->tag == TAG_A)
        return;
    if (token->tag == TAG_TEMPLATE) {
        self->templates++;
    } else if (token->tag == TAG_BASE && !scan->base_href && !self->templates) {
        creel__span href = address_in(self, token, "href");

        if (href.data)
            scan->base_href = creel__arena_copy(self->tokenizer.arena, href.data, href.len);
    } else if (token->tag == TAG_TITLE && !scan->title && !self->templates) {
        scan->title = "";
        self->in_title = true;
    }
    creel__html_enter(&self->tokenizer, token->tag);
}

/* Returns whether the tag closed a foreign element. */
static bool close_tracked(scanner *self, const creel__token *token)
{
    bool past_html = false, past_scope = false;

    if (creel__foreign_breaks_out(self->tokenizer.arena, token))
        break_out(self);
    for (size_t i = self->depth; i-- > 0;) {
        const open_element *element = &self->open[i];
        bool is_html = element->space == CREEL__HTML;

        if (element->name.len == token->text.len &&
            memcmp(element->name.data, token->text.data, token->text.len) == 0 &&
            (is_html ? !past_scope || token->tag == TAG_TEMPLATE : !past_html)) {
            self->depth = i;
            return !is_html;
        }
        past_html |= is_html && !tag_is(element->tag, IS_IMPLIED_END);
        past_scope |= tag_is(element->tag, IS_SCOPE) && !tag_is(element->tag, IS_TABLE_PART);
    }

    /* An HTML end tag is taken to close an element around the outermost foreign one. */
    if (token->tag == TAG_TEMPLATE
            ? self->templates > 0
            : !past_scope && token->tag != TAG_OTHER && token->tag != TAG_BODY &&
                  token->tag != TAG_HTML && token->tag != TAG_FORM && token->tag != TAG_SVG &&
                  token->tag != TAG_MATH && !tag_is(token->tag, IS_VOID | IS_HEAD_CONTENT))
        self->depth = 0;
    return false;
}

static void end_tag(scanner *self, const creel__token *token)
{
    if (self->depth && close_tracked(self, token))
        return;
    if (token->tag == TAG_TEMPLATE && self->templates)
        self->templates--;
}

/* Goes as far as it can without the tokenizer. An anchor's text needs every token. */
static void skip_ahead(scanner *self, creel__token *token)
{
    creel__tokenizer *tokenizer = &self->tokenizer;

    while (!self->in_anchor) {
        tokenizer->at = creel__html_skip(tokenizer->at, tokenizer->end);
        if (!(self->kinds & CREEL__ANCHOR_LINK) || !creel__html_read_plain_anchor(tokenizer, token))
            return;
        add_link(self, token, &link_sources[ANCHOR_SOURCE], true);
    }
}

void creel__html_scan_for(creel__arena *arena, creel__span page, const char *charset,
                          unsigned kinds, bool with_anchor_text, creel__link_scan *scan)
{
    creel__tokenize_fn *tokenize = creel__html_tokenize_fn();
    creel__token token;
    scanner self;
    creel__tokenizer *tokenizer = &self.tokenizer;

    *scan = (creel__link_scan){0};
    if (!page.len)
        return;
    memset(&self, 0, offsetof(scanner, open));
    *tokenizer = (creel__tokenizer){.at = page.data, .end = page.data + page.len, .arena = arena};
    self.scan = scan;
    self.charset = charset;
    self.conversions_left = FREE_CONVERSIONS + page.len / BYTES_WORTH_A_CONVERSION;
    self.kinds = kinds;
    self.wants_text = with_anchor_text;
    do {
        if (!self.depth && !self.templates && !(kinds & ~KINDS_THAT_SKIP) &&
            tokenizer->content == CONTENT_MARKUP)
            skip_ahead(&self, &token);
        tokenizer->allow_cdata = self.depth && self.open[self.depth - 1].space != CREEL__HTML;
        tokenize(tokenizer, &token);

        if (self.in_title && token.kind == TOKEN_TEXT)
            scan->title = collapse_spaces(arena, decoded(&self, token.text, token.decoding));
        self.in_title = false;
        if (self.in_anchor)
            track_anchor(&self, &token);
        if (token.kind == TOKEN_START)
            start_tag(&self, &token);
        else if (token.kind == TOKEN_END)
            end_tag(&self, &token);
    } while (token.kind != TOKEN_EOF);
    end_anchor(&self);
    creel__buffer_free(&self.text);
}

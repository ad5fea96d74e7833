/* page_text.c: which charset a page declares, and its text in that charset.
 *
 * A browser obeys the first <meta> that it parses as a tag, however late that comes. So the bytes
 * are searched for "<meta", and only what lies before a find is read, to see whether it is inside
 * a comment, a script or an attribute. A page without one costs a single vector pass. */
#include "html/document.h"
#include "text/ascii.h"
#include "text/charset.h"

enum {
    PRESCAN_BYTES = 1024 /* what a browser looks through before it starts to parse */
};

typedef struct cursor {
    const char *at, *end;
} cursor;

typedef struct attribute {
    creel__span name, value;
} attribute;

static creel__span rest_of(cursor c)
{
    return (creel__span){c.at, (size_t)(c.end - c.at)};
}

static creel__span start_of(creel__span bytes)
{
    return (creel__span){bytes.data, bytes.len < PRESCAN_BYTES ? bytes.len : PRESCAN_BYTES};
}

static bool ends_name(char c)
{
    return creel__ascii_space(c) || c == '/' || c == '>';
}

/* Whether a whole tag name comes next. */
static bool at_name(cursor c, const char *name)
{
    size_t len = strlen(name);

    return rest_of(c).len > len && creel__ascii_begins(rest_of(c), name) && ends_name(c.at[len]);
}

static void skip_past(cursor *c, const char *text)
{
    const char *found = memmem(c->at, rest_of(*c).len, text, strlen(text));

    c->at = found ? found + strlen(text) : c->end;
}

static void skip_spaces(cursor *c)
{
    while (c->at < c->end && creel__ascii_space(*c->at))
        c->at++;
}

static const char *find_meta(cursor c)
{
    const size_t lanes = sizeof(creel__lanes);

    while (c.at < c.end) {
        while (rest_of(c).len >= lanes + 2 &&
               !creel__lanes_any((creel__lanes_load(c.at) == '<') &
                                 ((creel__lanes_load(c.at + 1) | 0x20) == 'm') &
                                 ((creel__lanes_load(c.at + 2) | 0x20) == 'e')))
            c.at += lanes;
        for (size_t i = 0; i < lanes && c.at < c.end; i++, c.at++) {
            if (*c.at == '<' && at_name(c, "<meta"))
                return c.at;
        }
    }
    return NULL;
}

static creel__span take_value(cursor *c)
{
    const char *start = c->at;

    if (start < c->end && (*start == '"' || *start == '\'')) {
        const char *close = memchr(start + 1, *start, rest_of(*c).len - 1);

        c->at = close ? close + 1 : c->end;
        return rest_of((cursor){start + 1, close ? close : c->end});
    }
    while (c->at < c->end && !creel__ascii_space(*c->at) && *c->at != '>')
        c->at++;
    return rest_of((cursor){start, c->at});
}

/* False at the ">" that closes the tag, or at the end of the page. */
static bool take_attribute(cursor *c, attribute *taken)
{
    while (c->at < c->end && (creel__ascii_space(*c->at) || *c->at == '/'))
        c->at++;
    if (c->at == c->end || *c->at == '>')
        return false;

    const char *name = c->at++;
    while (c->at < c->end && !ends_name(*c->at) && *c->at != '=')
        c->at++;
    *taken = (attribute){rest_of((cursor){name, c->at}), creel__span_of("")};
    skip_spaces(c);
    if (c->at < c->end && *c->at == '=') {
        c->at++;
        skip_spaces(c);
        taken->value = take_value(c);
    }
    return true;
}

static void skip_tag(cursor *c)
{
    attribute ignored;

    while (c->at < c->end && !ends_name(*c->at))
        c->at++;
    while (take_attribute(c, &ignored))
        continue;
}

/* The cursor is at the "!" of "<!--", whose own dashes may end it, as in "<!-->". */
static void skip_comment(cursor *c)
{
    do {
        skip_past(c, ">");
    } while (c->at < c->end && memcmp(c->at - 3, "-->", 3) != 0 &&
             memcmp(c->at - 4, "--!>", 4) != 0);
}

static void skip_element(cursor *c)
{
    static const char *const holding_text[] = {"script", "style",   "title",    "textarea",
                                               "xmp",    "noembed", "noframes", "iframe"};
    cursor name = *c;

    skip_tag(c);
    for (size_t i = 0; i < CREEL__COUNT(holding_text); i++) {
        if (!at_name(name, holding_text[i]))
            continue;
        do {
            skip_past(c, "</");
        } while (c->at < c->end && !at_name(*c, holding_text[i]));
        skip_tag(c);
        return;
    }
}

/* Moves to `target` if a tag begins there; else past whatever encloses it. */
static void walk_to(cursor *c, const char *target, bool prescan)
{
    while (c->at < target && (c->at = memchr(c->at, '<', (size_t)(target - c->at) + 1)) < target) {
        char first = *++c->at;

        if (creel__ascii_begins(rest_of(*c), "!--"))
            skip_comment(c);
        else if (creel__ascii_letter(first))
            (prescan ? skip_tag : skip_element)(c);
        else if (first == '/' && creel__ascii_letter(*++c->at))
            skip_tag(c);
        else if (first == '!' || first == '?' || first == '/')
            skip_past(c, ">");
    }
}

/* Of two attributes with one name, the first counts. */
static const char *take_meta_charset(cursor *c)
{
    creel__span charset = {0}, content = {0}, http_equiv = {0};

    c->at += strlen("<meta");
    for (attribute next; take_attribute(c, &next);) {
        creel__span *wanted = creel__ascii_equals(next.name, "charset")      ? &charset
                              : creel__ascii_equals(next.name, "content")    ? &content
                              : creel__ascii_equals(next.name, "http-equiv") ? &http_equiv
                                                                             : NULL;
        if (wanted && !wanted->data)
            *wanted = next.value;
    }
    if (c->at == c->end)
        return NULL;

    const char *named = creel__charset_for_label(charset);
    if (named || !creel__ascii_equals(http_equiv, "content-type"))
        return named;
    return creel__charset_of_content_type(content);
}

/* A declaration that could be read as ASCII is not in UTF-16, whatever it says. */
static const char *unless_utf16(const char *charset)
{
    return charset && strncmp(charset, "UTF-16", 6) == 0 ? "UTF-8" : charset;
}

/* The prescan knows tags and comments, but not that scripts and the like hold only text. */
static const char *meta_charset(creel__span bytes, bool prescan)
{
    cursor c = {bytes.data, bytes.data + bytes.len};
    const char *charset = NULL;

    for (const char *meta; !charset && (meta = find_meta(c));) {
        walk_to(&c, meta, prescan);
        if (c.at == meta)
            charset = take_meta_charset(&c);
    }
    return unless_utf16(charset);
}

static const char *xml_charset(creel__span bytes)
{
    if (bytes.len >= 6 && memcmp(bytes.data, "<\0?\0x\0", 6) == 0)
        return "UTF-16LE";
    if (bytes.len >= 6 && memcmp(bytes.data, "\0<\0?\0x", 6) == 0)
        return "UTF-16BE";
    bytes = creel__ascii_trim(start_of(bytes)); /* feeds often begin with a blank line */

    const char *close =
        creel__ascii_begins(bytes, "<?xml") ? memchr(bytes.data, '>', bytes.len) : NULL;
    if (!close)
        return NULL;
    return unless_utf16(
        creel__charset_of_parameter(rest_of((cursor){bytes.data, close}), "encoding"));
}

const char *creel__html_declared_charset(creel__span bytes)
{
    if (!bytes.len)
        return NULL;

    const char *charset = meta_charset(bytes, false);
    if (!charset)
        charset = meta_charset(start_of(bytes), true);
    return charset ? charset : xml_charset(bytes);
}

/* A <meta> quoted in JSON, in plain text or in a feed's entry declares nothing. */
static const char *own_declaration(creel__span bytes, const char *content_type)
{
    const char *type = content_type ? content_type : "";
    creel__span essence = creel__ascii_trim((creel__span){type, strcspn(type, ";,")});

    if (!essence.len || creel__ascii_equals(essence, "text/html") ||
        creel__ascii_equals(essence, "application/xhtml+xml"))
        return creel__html_declared_charset(bytes);
    return xml_charset(bytes);
}

const char *creel__page_charset(creel__span bytes, const char *content_type, const char *forced,
                                const char *fallback)
{
    const char *charset = forced ? creel__charset_for_label(creel__span_of(forced)) : NULL;

    if (!charset)
        charset = creel__charset_of_bom(bytes);
    if (!charset)
        charset = creel__charset_of_content_type(creel__span_of(content_type));
    if (!charset)
        charset = own_declaration(bytes, content_type);
    if (!charset)
        charset = creel__charset_for_label(creel__span_of(fallback));
    return charset ? charset : "UTF-8";
}

creel__page_text creel__page_decode(creel__arena *arena, creel__span bytes,
                                    const char *content_type, const char *forced,
                                    const char *fallback)
{
    creel__page_text page = {.charset = creel__page_charset(bytes, content_type, forced, fallback)};

    page.text = creel__charset_decode(arena, bytes, page.charset, &page.damaged);
    return page;
}

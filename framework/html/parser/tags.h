/* tags.h: the elements that parsing treats in their own way, by number. */
#ifndef CREEL_HTML_PARSER_TAGS_H
#define CREEL_HTML_PARSER_TAGS_H

#include "base/buffer.h"

enum {
    IS_SPECIAL = 1 << 0,
    IS_SCOPE = 1 << 1, /* hides the elements around it from end tags */
    IS_BLOCK = 1 << 2, /* closes a paragraph, and has no other rule */
    IS_FORMATTING = 1 << 3,
    IS_IMPLIED_END = 1 << 4,
    IS_HEADING = 1 << 5,
    IS_TABLE_PART = 1 << 6,
    IS_VOID = 1 << 7,
    IS_HEAD_CONTENT = 1 << 8,
    BREAKS_OUT = 1 << 9, /* of SVG and MathML */
    IS_FOREIGN = 1 << 10
};

#define CREEL__HTML_TAGS(X)                                              \
    X(A, "a", IS_FORMATTING)                                             \
    X(ADDRESS, "address", IS_SPECIAL | IS_BLOCK)                         \
    X(APPLET, "applet", IS_SPECIAL | IS_SCOPE)                           \
    X(AREA, "area", IS_SPECIAL | IS_VOID)                                \
    X(ARTICLE, "article", IS_SPECIAL | IS_BLOCK)                         \
    X(ASIDE, "aside", IS_SPECIAL | IS_BLOCK)                             \
    X(B, "b", IS_FORMATTING | BREAKS_OUT)                                \
    X(BASE, "base", IS_SPECIAL | IS_VOID | IS_HEAD_CONTENT)              \
    X(BASEFONT, "basefont", IS_SPECIAL | IS_VOID | IS_HEAD_CONTENT)      \
    X(BGSOUND, "bgsound", IS_SPECIAL | IS_VOID | IS_HEAD_CONTENT)        \
    X(BIG, "big", IS_FORMATTING | BREAKS_OUT)                            \
    X(BLOCKQUOTE, "blockquote", IS_SPECIAL | IS_BLOCK | BREAKS_OUT)      \
    X(BODY, "body", IS_SPECIAL | BREAKS_OUT)                             \
    X(BR, "br", IS_SPECIAL | IS_VOID | BREAKS_OUT)                       \
    X(BUTTON, "button", IS_SPECIAL)                                      \
    X(CAPTION, "caption", IS_SPECIAL | IS_SCOPE | IS_TABLE_PART)         \
    X(CENTER, "center", IS_SPECIAL | IS_BLOCK | BREAKS_OUT)              \
    X(CODE, "code", IS_FORMATTING | BREAKS_OUT)                          \
    X(COL, "col", IS_SPECIAL | IS_TABLE_PART | IS_VOID)                  \
    X(COLGROUP, "colgroup", IS_SPECIAL | IS_TABLE_PART)                  \
    X(DD, "dd", IS_SPECIAL | IS_IMPLIED_END | BREAKS_OUT)                \
    X(DETAILS, "details", IS_SPECIAL | IS_BLOCK)                         \
    X(DIALOG, "dialog", IS_BLOCK)                                        \
    X(DIR, "dir", IS_SPECIAL | IS_BLOCK)                                 \
    X(DIV, "div", IS_SPECIAL | IS_BLOCK | BREAKS_OUT)                    \
    X(DL, "dl", IS_SPECIAL | IS_BLOCK | BREAKS_OUT)                      \
    X(DT, "dt", IS_SPECIAL | IS_IMPLIED_END | BREAKS_OUT)                \
    X(EM, "em", IS_FORMATTING | BREAKS_OUT)                              \
    X(EMBED, "embed", IS_SPECIAL | IS_VOID | BREAKS_OUT)                 \
    X(FIELDSET, "fieldset", IS_SPECIAL | IS_BLOCK)                       \
    X(FIGCAPTION, "figcaption", IS_SPECIAL | IS_BLOCK)                   \
    X(FIGURE, "figure", IS_SPECIAL | IS_BLOCK)                           \
    X(FONT, "font", IS_FORMATTING)                                       \
    X(FOOTER, "footer", IS_SPECIAL | IS_BLOCK)                           \
    X(FORM, "form", IS_SPECIAL)                                          \
    X(FRAME, "frame", IS_SPECIAL | IS_VOID)                              \
    X(FRAMESET, "frameset", IS_SPECIAL)                                  \
    X(H1, "h1", IS_SPECIAL | IS_HEADING | BREAKS_OUT)                    \
    X(H2, "h2", IS_SPECIAL | IS_HEADING | BREAKS_OUT)                    \
    X(H3, "h3", IS_SPECIAL | IS_HEADING | BREAKS_OUT)                    \
    X(H4, "h4", IS_SPECIAL | IS_HEADING | BREAKS_OUT)                    \
    X(H5, "h5", IS_SPECIAL | IS_HEADING | BREAKS_OUT)                    \
    X(H6, "h6", IS_SPECIAL | IS_HEADING | BREAKS_OUT)                    \
    X(HEAD, "head", IS_SPECIAL | BREAKS_OUT)                             \
    X(HEADER, "header", IS_SPECIAL | IS_BLOCK)                           \
    X(HGROUP, "hgroup", IS_SPECIAL | IS_BLOCK)                           \
    X(HR, "hr", IS_SPECIAL | IS_VOID | BREAKS_OUT)                       \
    X(HTML, "html", IS_SPECIAL | IS_SCOPE)                               \
    X(I, "i", IS_FORMATTING | BREAKS_OUT)                                \
    X(IFRAME, "iframe", IS_SPECIAL)                                      \
    X(IMAGE, "image", IS_VOID)                                           \
    X(IMG, "img", IS_SPECIAL | IS_VOID | BREAKS_OUT)                     \
    X(INPUT, "input", IS_SPECIAL | IS_VOID)                              \
    X(KEYGEN, "keygen", IS_SPECIAL | IS_VOID)                            \
    X(LABEL, "label", 0)                                                 \
    X(LI, "li", IS_SPECIAL | IS_IMPLIED_END | BREAKS_OUT)                \
    X(LINK, "link", IS_SPECIAL | IS_VOID | IS_HEAD_CONTENT)              \
    X(LISTING, "listing", IS_SPECIAL | BREAKS_OUT)                       \
    X(MAIN, "main", IS_SPECIAL | IS_BLOCK)                               \
    X(MARQUEE, "marquee", IS_SPECIAL | IS_SCOPE)                         \
    X(MATH, "math", 0)                                                   \
    X(MENU, "menu", IS_SPECIAL | IS_BLOCK | BREAKS_OUT)                  \
    X(META, "meta", IS_SPECIAL | IS_VOID | BREAKS_OUT | IS_HEAD_CONTENT) \
    X(NAV, "nav", IS_SPECIAL | IS_BLOCK)                                 \
    X(NOBR, "nobr", IS_FORMATTING | BREAKS_OUT)                          \
    X(NOEMBED, "noembed", IS_SPECIAL)                                    \
    X(NOFRAMES, "noframes", IS_SPECIAL | IS_HEAD_CONTENT)                \
    X(NOSCRIPT, "noscript", IS_SPECIAL)                                  \
    X(OBJECT, "object", IS_SPECIAL | IS_SCOPE)                           \
    X(OL, "ol", IS_SPECIAL | IS_BLOCK | BREAKS_OUT)                      \
    X(OPTGROUP, "optgroup", IS_IMPLIED_END)                              \
    X(OPTION, "option", IS_IMPLIED_END)                                  \
    X(P, "p", IS_SPECIAL | IS_BLOCK | IS_IMPLIED_END | BREAKS_OUT)       \
    X(PARAM, "param", IS_SPECIAL | IS_VOID)                              \
    X(PLAINTEXT, "plaintext", IS_SPECIAL)                                \
    X(PRE, "pre", IS_SPECIAL | BREAKS_OUT)                               \
    X(RB, "rb", IS_IMPLIED_END)                                          \
    X(RP, "rp", IS_IMPLIED_END)                                          \
    X(RT, "rt", IS_IMPLIED_END)                                          \
    X(RTC, "rtc", IS_IMPLIED_END)                                        \
    X(RUBY, "ruby", BREAKS_OUT)                                          \
    X(S, "s", IS_FORMATTING | BREAKS_OUT)                                \
    X(SCRIPT, "script", IS_SPECIAL | IS_HEAD_CONTENT)                    \
    X(SEARCH, "search", IS_SPECIAL | IS_BLOCK)                           \
    X(SECTION, "section", IS_SPECIAL | IS_BLOCK)                         \
    X(SELECT, "select", IS_SPECIAL | IS_SCOPE)                           \
    X(SELECTEDCONTENT, "selectedcontent", 0)                             \
    X(SMALL, "small", IS_FORMATTING | BREAKS_OUT)                        \
    X(SOURCE, "source", IS_SPECIAL | IS_VOID)                            \
    X(SPAN, "span", BREAKS_OUT)                                          \
    X(STRIKE, "strike", IS_FORMATTING | BREAKS_OUT)                      \
    X(STRONG, "strong", IS_FORMATTING | BREAKS_OUT)                      \
    X(STYLE, "style", IS_SPECIAL | IS_HEAD_CONTENT)                      \
    X(SUB, "sub", BREAKS_OUT)                                            \
    X(SUMMARY, "summary", IS_SPECIAL | IS_BLOCK)                         \
    X(SUP, "sup", BREAKS_OUT)                                            \
    X(SVG, "svg", 0)                                                     \
    X(TABLE, "table", IS_SPECIAL | IS_SCOPE | BREAKS_OUT)                \
    X(TBODY, "tbody", IS_SPECIAL | IS_TABLE_PART)                        \
    X(TD, "td", IS_SPECIAL | IS_SCOPE | IS_TABLE_PART)                   \
    X(TEMPLATE, "template", IS_SPECIAL | IS_SCOPE | IS_HEAD_CONTENT)     \
    X(TEXTAREA, "textarea", IS_SPECIAL)                                  \
    X(TFOOT, "tfoot", IS_SPECIAL | IS_TABLE_PART)                        \
    X(TH, "th", IS_SPECIAL | IS_SCOPE | IS_TABLE_PART)                   \
    X(THEAD, "thead", IS_SPECIAL | IS_TABLE_PART)                        \
    X(TITLE, "title", IS_SPECIAL | IS_HEAD_CONTENT)                      \
    X(TR, "tr", IS_SPECIAL | IS_TABLE_PART)                              \
    X(TRACK, "track", IS_SPECIAL | IS_VOID)                              \
    X(TT, "tt", IS_FORMATTING | BREAKS_OUT)                              \
    X(U, "u", IS_FORMATTING | BREAKS_OUT)                                \
    X(UL, "ul", IS_SPECIAL | IS_BLOCK | BREAKS_OUT)                      \
    X(VAR, "var", BREAKS_OUT)                                            \
    X(WBR, "wbr", IS_SPECIAL | IS_VOID)                                  \
    X(XMP, "xmp", IS_SPECIAL)

#define CREEL__TAG_ENUMERATOR(id, name, traits) TAG_##id,
typedef enum creel__tag {
    TAG_OTHER,
    CREEL__HTML_TAGS(CREEL__TAG_ENUMERATOR)
    /* No token has these: they sort SVG and MathML elements by what they may hold. */
    TAG_FOREIGN,
    TAG_FOREIGN_WITH_HTML,
    TAG_MATH_TEXT,
    TAG_MATH_ANNOTATION,
    TAG_COUNT
} creel__tag;

enum {
    TAG_SLOT_BITS = 11,
    TAG_NAME_BYTES = 16
};

extern const char creel__tag_names[TAG_COUNT][TAG_NAME_BYTES];
extern const uint16_t creel__tag_traits[TAG_COUNT];
extern uint8_t creel__tag_slots[1 << TAG_SLOT_BITS];

static inline bool tag_is(creel__tag tag, unsigned traits)
{
    return creel__tag_traits[tag] & traits;
}

static inline size_t tag_slot(const uint64_t words[2])
{
    return (words[0] + words[1]) * 0x9e3779b97f4a7c15u >> (64 - TAG_SLOT_BITS);
}

/* `name` is lower case, and TAG_NAME_BYTES can be read there whatever `len` is. */
static inline creel__tag tag_of_padded(const char *name, size_t len)
{
    static const int8_t window[2 * TAG_NAME_BYTES] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                      -1, -1, -1, -1, -1, -1, -1, -1};
    uint64_t words[2], mask[2];

    if (len >= TAG_NAME_BYTES)
        return TAG_OTHER;
    memcpy(words, name, sizeof words);
    memcpy(mask, window + TAG_NAME_BYTES - len, sizeof mask);
    words[0] &= mask[0];
    words[1] &= mask[1];
    for (size_t slot = tag_slot(words);; slot = (slot + 1) % sizeof creel__tag_slots) {
        creel__tag tag = creel__tag_slots[slot];
        uint64_t known[2];

        memcpy(known, creel__tag_names[tag], sizeof known);
        if (((known[0] ^ words[0]) | (known[1] ^ words[1])) == 0 || tag == TAG_OTHER)
            return tag;
    }
}

/* `name` is lower case. */
creel__tag creel__tag_of(creel__span name);

#endif

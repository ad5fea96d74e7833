/* tokenizer.h: the HTML Standard's tokenizer, a token at a time.
 *
 * The whole page is at hand, so a token is found by searching for its end rather than by stepping
 * through states. Tokens point into the page. What must be decoded first is only marked as such,
 * and a consumer pays for just the text that it uses. Parse errors are not reported. */
#ifndef CREEL_HTML_PARSER_TOKENIZER_H
#define CREEL_HTML_PARSER_TOKENIZER_H

#include "html/parser/tags.h"

/* Of a tag's further attributes only `href` is kept. */
enum {
    CREEL__HTML_MAX_ATTRIBUTES = 256
};

/* The instructions that search the page. All give the same tokens. */
typedef enum creel__vectors {
    CREEL__SCALAR,
    CREEL__VECTORS_128, /* SSE2 or NEON */
    CREEL__VECTORS_256, /* AVX2 */
    CREEL__VECTORS_512  /* AVX-512 for the link scan, and AVX2 for the rest */
} creel__vectors;

/* The widest that this processor has. Tests lower it to compare. */
extern creel__vectors creel__html_vectors;

/* What creel__html_decode must do to a piece of the page; 0 if it is right as it stands. */
enum {
    DECODE_CONTROLS = 1 << 0, /* CR and CRLF to LF, NUL to U+FFFD; the others imply it */
    DECODE_REFERENCES = 1 << 1,
    DECODE_ATTRIBUTE = 1 << 2, /* spares the "&copy=1" of a query */
    DECODE_KEEP_NUL = 1 << 3,
    DECODE_EMPTY_TAGS = 1 << 4, /* drops "</>" */
    DECODE_VALUE = DECODE_REFERENCES | DECODE_ATTRIBUTE
};

typedef enum creel__token_kind {
    TOKEN_TEXT,
    TOKEN_START,
    TOKEN_END,
    TOKEN_COMMENT,
    TOKEN_DOCTYPE,
    TOKEN_EOF
} creel__token_kind;

typedef enum creel__content {
    CONTENT_MARKUP,
    CONTENT_RCDATA,
    CONTENT_RAWTEXT,
    CONTENT_SCRIPT,
    CONTENT_PLAINTEXT
} creel__content;

typedef struct creel__attribute {
    creel__span name, value;
    unsigned decoding; /* of the value */
} creel__attribute;

/* Names are lower case. One that had to change is a copy in the arena, with a NUL after it. */
typedef struct creel__token {
    creel__token_kind kind;
    creel__tag tag;   /* TAG_OTHER if this is no tag */
    creel__span text; /* a tag's name, or the text of text or a comment */
    unsigned decoding;
    bool self_closing;
    size_t attribute_count;
    creel__attribute attributes[CREEL__HTML_MAX_ATTRIBUTES + 1];
    struct {
        const char *name, *public_id, *system_id; /* decoded, or NULL */
        bool force_quirks;
    } doctype;
} creel__token;

typedef struct creel__tokenizer {
    const char *at, *end;
    creel__arena *arena;
    /* The consumer sets these between tokens. */
    creel__content content;
    const char *closing_name; /* of the end tag that leads back to CONTENT_MARKUP */
    bool allow_cdata;
} creel__tokenizer;

typedef void creel__tokenize_fn(creel__tokenizer *tokenizer, creel__token *token);

/* The function that reads the next token, by creel__html_vectors. */
creel__tokenize_fn *creel__html_tokenize_fn(void);

/* From markup at `at`, passes over text and tags that cannot matter to the link scan. */
const char *creel__html_skip(const char *at, const char *end);
/* A quicker way to read an <a> tag. Of the token it sets only the `href` and `rel` attributes.
 * False, with nothing read, if what comes next is anything else or is written in an unusual way. */
bool creel__html_read_plain_anchor(creel__tokenizer *tokenizer, creel__token *token);

/* A copy in the arena with a NUL after it, or `raw` itself if there is nothing to change. */
creel__span creel__html_decode(creel__arena *arena, creel__span raw, unsigned decoding);
/* A lower-case copy. */
creel__span creel__html_decode_name(creel__arena *arena, creel__span raw);

/* Parts of the tokenizer. The first gives false if the element is empty; the second reads what
 * begins with "<!", "<?", or "</" and no letter. */
bool creel__html_read_raw_text(creel__tokenizer *tokenizer, creel__token *token);
void creel__html_read_declaration(creel__tokenizer *tokenizer, creel__token *token);

/* Makes the tokenizer read an HTML element's content as that element asks. */
void creel__html_enter(creel__tokenizer *tokenizer, creel__tag tag);

static inline bool is_html_space(char byte)
{
    const uint64_t spaces = 1ull << ' ' | 1 << '\t' | 1 << '\n' | 1 << '\f' | 1 << '\r';

    return (unsigned char)byte <= ' ' && (spaces >> byte & 1);
}

static inline bool is_letter(char byte)
{
    return (unsigned char)((byte | 0x20) - 'a') < 26;
}

static inline char to_lower(char byte)
{
    return (unsigned char)(byte - 'A') < 26 ? (char)(byte | 0x20) : byte;
}

static inline const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && is_html_space(*at))
        at++;
    return at;
}

static inline creel__span span_between(const char *start, const char *end)
{
    return (creel__span){start, end - start};
}

static inline bool span_is(creel__span span, const char *text)
{
    return span.len == strlen(text) && memcmp(span.data, text, span.len) == 0;
}

/* Ignores ASCII case, whatever the locale. */
static inline bool begins_with(const char *at, const char *end, const char *word)
{
    for (; *word; word++, at++) {
        if (at == end || to_lower(*at) != to_lower(*word))
            return false;
    }
    return true;
}

static inline bool span_is_any_case(creel__span span, const char *word)
{
    return span.len == strlen(word) && begins_with(span.data, span.data + span.len, word);
}

static inline const creel__attribute *find_attribute(const creel__token *token, const char *name)
{
    for (size_t i = 0; i < token->attribute_count; i++) {
        if (span_is(token->attributes[i].name, name))
            return &token->attributes[i];
    }
    return NULL;
}

/* The decoded value of an attribute; its `data` is NULL if the tag has none of that name. */
static inline creel__span attribute_value(creel__arena *arena, const creel__token *token,
                                          const char *name)
{
    const creel__attribute *attribute = find_attribute(token, name);

    if (!attribute)
        return (creel__span){0};
    return attribute->decoding ? creel__html_decode(arena, attribute->value, attribute->decoding)
                               : attribute->value;
}

#endif

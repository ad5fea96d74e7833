/* tokenizer.c: text and tags, which are nearly all of a page.
 *
 * The code is written once and compiled for each set of searches in vectors.h. */
#include "html/parser/tokenizer.h"

#include "html/parser/vectors.h"

typedef const char *skip_name_fn(const char *at, const char *end);

creel__vectors creel__html_vectors;

static inline bool ends_tag_name(char byte)
{
    const uint64_t enders =
        1ull << '>' | 1ull << '/' | 1ull << ' ' | 1 << '\t' | 1 << '\n' | 1 << '\f' | 1 << '\r';

    return (unsigned char)byte <= '>' && (enders >> byte & 1);
}

/* Finishes a name that begins at `start` and is plain up to `at`. Returns where it ends. */
static const char *read_odd_name(const creel__tokenizer *tokenizer, const char *start,
                                 const char *at, bool is_attribute, creel__span *name)
{
    bool changes = false;

    for (; at < tokenizer->end && !ends_tag_name(*at); at++) {
        if (is_attribute && *at == '=' && at > start)
            break;
        changes |= *at == '\0' || to_lower(*at) != *at;
    }
    *name = span_between(start, at);
    if (changes)
        *name = creel__html_decode_name(tokenizer->arena, *name);
    return at;
}

static const char *read_unquoted_value(const char *at, const char *end, creel__attribute *attribute)
{
    const char *start = at;

    for (; at < end && *at != '>' && !is_html_space(*at); at++) {
        if (*at == '&' || *at == '\0')
            attribute->decoding = DECODE_VALUE;
    }
    attribute->value = span_between(start, at);
    return at;
}

ALWAYS_INLINE const char *read_attribute(const creel__tokenizer *tokenizer, const char *at,
                                         creel__attribute *attribute, find_stop_fn *find_stop,
                                         skip_name_fn *skip_name)
{
    const char *start = at, *end = tokenizer->end;

    at = skip_name(at, end);
    attribute->name = span_between(start, at);
    attribute->decoding = 0;
    if (__builtin_expect(end - at >= 2 && memcmp(at, "=\"", 2) == 0 && at > start, true))
        return read_quoted_value(at + 2, end, '"', attribute, find_stop);

    at = skip_spaces(read_odd_name(tokenizer, start, at, true, &attribute->name), end);
    attribute->value = (creel__span){"", 0};
    if (at == end || *at != '=')
        return at;
    at = skip_spaces(at + 1, end);
    if (at < end && (*at == '"' || *at == '\''))
        return read_quoted_value(at + 1, end, *at, attribute, find_stop);
    return read_unquoted_value(at, end, attribute);
}

static bool is_worth_keeping(const creel__token *token, size_t count, creel__span name)
{
    if (count >= CREEL__HTML_MAX_ATTRIBUTES && !span_is(name, "href"))
        return false;
    for (size_t i = 0; i < count; i++) {
        creel__span earlier = token->attributes[i].name;

        if (earlier.len == name.len && memcmp(earlier.data, name.data, name.len) == 0)
            return false;
    }
    return true;
}

/* Returns where the closing '>' is, or the end of the page. */
ALWAYS_INLINE const char *read_attributes(const creel__tokenizer *tokenizer, const char *at,
                                          creel__token *token, find_stop_fn *find_stop,
                                          skip_name_fn *skip_name)
{
    const char *end = tokenizer->end;
    uint64_t seen = 0; /* a bit for each name, so that few are compared */
    size_t count = 0;

    while (at < end && *at != '>') {
        if (*at == ' ' && end - at >= 2 && at[1] >= 'a') {
            at++;
        } else if (ends_tag_name(*at)) {
            token->self_closing = *at++ == '/' && at < end && *at == '>';
            continue;
        }

        creel__attribute spare;
        creel__attribute *attribute =
            count < CREEL__COUNT(token->attributes) ? &token->attributes[count] : &spare;
        at = read_attribute(tokenizer, at, attribute, find_stop, skip_name);

        creel__span name = attribute->name;
        uint64_t bit = 1ull << ((name.data[0] + name.data[name.len - 1] * 5 + name.len * 9) & 63);
        if ((!(seen & bit) && count < CREEL__HTML_MAX_ATTRIBUTES) ||
            is_worth_keeping(token, count, name))
            count++;
        seen |= bit;
    }
    token->attribute_count = count;
    return at;
}

ALWAYS_INLINE void read_tag(creel__tokenizer *tokenizer, const char *start, creel__token *token,
                            find_stop_fn *find_stop, skip_name_fn *skip_name)
{
    const char *end = tokenizer->end, *at = skip_name(start, end);

    if (__builtin_expect(end - at >= TAG_NAME_BYTES && ends_tag_name(*at), true)) {
        token->text = span_between(start, at);
        token->tag = tag_of_padded(start, at - start);
    } else {
        at = read_odd_name(tokenizer, start, at, false, &token->text);
        token->tag = creel__tag_of(token->text);
    }
    token->self_closing = false;
    at = read_attributes(tokenizer, at, token, find_stop, skip_name);
    if (at == end) {
        token->kind = TOKEN_EOF;
        token->tag = TAG_OTHER;
        tokenizer->at = end;
    } else {
        tokenizer->at = at + 1;
    }
}

/* Whether the '<' at `at` begins a token. "</>" is none, so it does not split the text. */
static inline bool begins_markup(const char *at, const char *end)
{
    if (end - at < 2)
        return false;
    if (at[1] == '/')
        return end - at > 2 && at[2] != '>';
    return is_letter(at[1]) || at[1] == '!' || at[1] == '?';
}

ALWAYS_INLINE void read_text(creel__tokenizer *tokenizer, creel__token *token,
                             find_stop_fn *find_stop)
{
    const char *start = tokenizer->at, *end = tokenizer->end, *at = start;
    unsigned decoding = 0;

    for (; (at = find_stop(at, end, '<')) < end; at++) {
        if (*at == '<' && begins_markup(at, end))
            break;
        decoding = DECODE_REFERENCES | DECODE_KEEP_NUL | DECODE_EMPTY_TAGS;
    }
    token->kind = at > start ? TOKEN_TEXT : TOKEN_EOF;
    token->tag = TAG_OTHER;
    token->text = span_between(start, at);
    token->decoding = decoding;
    tokenizer->at = at;
}

ALWAYS_INLINE void read_token(creel__tokenizer *tokenizer, creel__token *token,
                              find_stop_fn *find_stop, skip_name_fn *skip_name)
{
    if (tokenizer->content != CONTENT_MARKUP && creel__html_read_raw_text(tokenizer, token))
        return;

    const char *at = tokenizer->at, *end = tokenizer->end;
    if (end - at >= 2 && *at == '<') {
        bool is_end = at[1] == '/' && end - at > 2;
        const char *name = at + 1 + is_end;

        if (is_letter(*name)) {
            token->kind = is_end ? TOKEN_END : TOKEN_START;
            read_tag(tokenizer, name, token, find_stop, skip_name);
            return;
        }
        if (begins_markup(at, end)) {
            creel__html_read_declaration(tokenizer, token);
            return;
        }
    }
    read_text(tokenizer, token, find_stop);
}

static void tokenize_scalar(creel__tokenizer *tokenizer, creel__token *token)
{
    read_token(tokenizer, token, find_stop_scalar, skip_plain_name_scalar);
}

#ifdef HAS_VECTORS_128
static void tokenize_128(creel__tokenizer *tokenizer, creel__token *token)
{
    read_token(tokenizer, token, find_stop_128, skip_plain_name_128);
}
#endif

#ifdef HAS_VECTORS_256
WITH_AVX2 static void tokenize_256(creel__tokenizer *tokenizer, creel__token *token)
{
    read_token(tokenizer, token, find_stop_256, skip_plain_name_128);
}
#endif

__attribute__((constructor)) static void choose_vectors(void)
{
#ifdef HAS_VECTORS_128
    creel__html_vectors = CREEL__VECTORS_128;
#endif
#ifdef HAS_VECTORS_256
    /* Processors that have AVX-512 but not its VBMI part lower their clocks to use it. */
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2"))
        creel__html_vectors =
            __builtin_cpu_supports("avx512vbmi") ? CREEL__VECTORS_512 : CREEL__VECTORS_256;
#endif
}

creel__tokenize_fn *creel__html_tokenize_fn(void)
{
    switch (creel__html_vectors) {
#ifdef HAS_VECTORS_256
    case CREEL__VECTORS_512:
    case CREEL__VECTORS_256:
        return tokenize_256;
#endif
#ifdef HAS_VECTORS_128
    case CREEL__VECTORS_128:
        return tokenize_128;
#endif
    default:
        return tokenize_scalar;
    }
}

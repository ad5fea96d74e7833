/* plain_anchor.c: reads an <a> tag for the link scan, 64 bytes at a time.
 *
 * Most anchors are written as <a name="value" name="value">. That form can be checked with bit
 * masks, with no branch for each attribute. Any other form is left to the tokenizer. */
#include "html/parser/tokenizer.h"
#include "html/parser/vectors.h"

#ifdef HAS_VECTORS_256

enum {
    BLOCK_BYTES = 64,
    LONGEST_NAME = sizeof "href=\"",
    /* So short a tag has fewer attributes than the tokenizer keeps. */
    MOST_BYTES = 4 * CREEL__HTML_MAX_ATTRIBUTES
};

/* A bit for each byte of a block. */
typedef struct block {
    uint64_t quotes, spaces, signs, closes, name_bytes;
    uint64_t initials; /* of "href" and "rel" */
} block;

/* The lowest bit of each says what the byte before the block was. */
typedef struct carry {
    uint64_t in_value, value_end, sign, space;
} carry;

WITH_AVX2 static inline __m256i name_bytes_256(__m256i bytes)
{
    /* The comparison is signed, so move the letters to the bottom of the signed bytes. */
    __m256i moved = _mm256_add_epi8(bytes, _mm256_set1_epi8((char)(0x80 - 'a')));

    return _mm256_cmpgt_epi8(_mm256_set1_epi8((char)(0x80 + 26)), moved) | equal_256(bytes, '-');
}

WITH_AVX2 static inline block classify_256(const char *at)
{
    __m256i low = load_256(at), high = load_256(at + 32);

    return (block){
        .quotes = bits_256(equal_256(low, '"'), equal_256(high, '"')),
        .spaces = bits_256(equal_256(low, ' '), equal_256(high, ' ')),
        .signs = bits_256(equal_256(low, '='), equal_256(high, '=')),
        .closes = bits_256(equal_256(low, '>'), equal_256(high, '>')),
        .name_bytes = bits_256(name_bytes_256(low), name_bytes_256(high)),
        .initials = bits_256(equal_256(low, 'h') | equal_256(low, 'r'),
                             equal_256(high, 'h') | equal_256(high, 'r')),
    };
}

WITH_AVX512 static inline block classify_512(const char *at)
{
    __m512i bytes = _mm512_loadu_si512(at);
    __m512i from_a = _mm512_sub_epi8(bytes, _mm512_set1_epi8('a'));

    return (block){
        .quotes = equal_512(bytes, '"'),
        .spaces = equal_512(bytes, ' '),
        .signs = equal_512(bytes, '='),
        .closes = equal_512(bytes, '>'),
        .name_bytes = _mm512_cmplt_epu8_mask(from_a, _mm512_set1_epi8(26)) | equal_512(bytes, '-'),
        .initials = equal_512(bytes, 'h') | equal_512(bytes, 'r'),
    };
}

/* From each opening quote up to, but without, its closing one. */
static inline uint64_t quoted_runs(uint64_t quotes, uint64_t in_value)
{
#pragma GCC unroll 6
    for (int shift = 1; shift < BLOCK_BYTES; shift *= 2)
        quotes ^= quotes << shift;
    return quotes ^ -in_value;
}

static inline uint64_t bytes_after(uint64_t bits, uint64_t *last)
{
    uint64_t after = bits << 1 | *last;

    *last = bits >> 63;
    return after;
}

ALWAYS_INLINE void keep_if_named(creel__token *token, const char *at, const char *end,
                                 const char *opening, find_stop_fn *find_stop)
{
    size_t len = strlen(opening);

    if (memcmp(at, opening, len) != 0)
        return;

    creel__attribute *attribute = &token->attributes[token->attribute_count++];

    *attribute = (creel__attribute){.name = {at, len - strlen("=\"")}};
    read_quoted_value(at + len, end, '"', attribute, find_stop);
}

/* `at` is just after "<a". Returns where the tag ends, or NULL if it is not plain. */
WITH_AVX2 ALWAYS_INLINE const char *read_attributes(const char *at, const char *end,
                                                    creel__token *token,
                                                    block classify(const char *),
                                                    find_stop_fn *find_stop)
{
    carry last = {.value_end = 1};

    if (end - at > MOST_BYTES)
        end = at + MOST_BYTES;
    token->attribute_count = 0;
    for (; end - at >= BLOCK_BYTES + LONGEST_NAME; at += BLOCK_BYTES) {
        block bits = classify(at);
        uint64_t quoted = quoted_runs(bits.quotes, last.in_value);
        uint64_t outside = ~(quoted | bits.quotes);
        uint64_t closes = bits.closes & outside, in_tag = closes ^ (closes - 1);
        uint64_t gaps = (bits.spaces & outside) | closes, signs = bits.signs & outside;
        uint64_t names = bytes_after(bits.spaces & outside, &last.space);

        /* A gap follows each value, and a value each sign. The rest is names. */
        uint64_t faults = (bytes_after(bits.quotes & ~quoted, &last.value_end) ^ gaps) |
                          (bytes_after(signs, &last.sign) ^ (bits.quotes & quoted)) |
                          (((outside & ~gaps & ~signs) | names) & ~bits.name_bytes);
        if (faults & in_tag)
            return NULL;
        for (uint64_t rest = names & bits.initials & in_tag; rest; rest &= rest - 1) {
            keep_if_named(token, at + __builtin_ctzll(rest), end, "href=\"", find_stop);
            keep_if_named(token, at + __builtin_ctzll(rest), end, "rel=\"", find_stop);
        }
        if (closes)
            return at + __builtin_ctzll(closes) + 1;
        last.in_value = quoted >> 63;
    }
    return NULL;
}

WITH_AVX2 __attribute__((flatten)) static const char *read_256(const char *at, const char *end,
                                                               creel__token *token)
{
    return read_attributes(at, end, token, classify_256, find_stop_256);
}

WITH_AVX512 __attribute__((flatten)) static const char *read_512(const char *at, const char *end,
                                                                 creel__token *token)
{
    return read_attributes(at, end, token, classify_512, find_stop_512);
}
#endif

static const char *read_widest(const char *at, const char *end, creel__token *token)
{
    switch (creel__html_vectors) {
#ifdef HAS_VECTORS_256
    case CREEL__VECTORS_512:
        return read_512(at, end, token);
    case CREEL__VECTORS_256:
        return read_256(at, end, token);
#endif
    default:
        return NULL; /* the tokenizer reads them all */
    }
}

bool creel__html_read_plain_anchor(creel__tokenizer *tokenizer, creel__token *token)
{
    const char *at = tokenizer->at, *end = tokenizer->end;

    if (end - at < 3 || memcmp(at, "<a ", 3) != 0 || !(at = read_widest(at + 2, end, token)))
        return false;
    tokenizer->at = at;
    return true;
}

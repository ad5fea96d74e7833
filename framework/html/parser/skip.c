/* skip.c: passes over the tags that the link scan has no use for, 64 bytes at a time.
 *
 * Nearly every tag runs from its '<' to the next '>', and holds no other '<'. While that is
 * certain, no attribute need be read. It is in doubt only when a second '<' comes first, or when
 * the last quote of either kind before the '>' could have opened a value. The skip stops at such a
 * tag, and at any that may be wanted, and leaves it to the tokenizer. So it can stop too often,
 * but never too late. */
#include "html/parser/tokenizer.h"
#include "html/parser/vectors.h"

#ifdef HAS_VECTORS_128

enum {
    BLOCK_BYTES = 64,
    PREFIX_BYTES = 3,
    AHEAD_BYTES = 2048
};

/* A bit for each byte of a block. */
typedef struct block {
    uint64_t opens, closes, double_quotes, single_quotes;
    uint64_t before_values; /* '=' and white space */
    uint64_t wanted;        /* the `opens` that a wanted prefix follows */
} block;

/* For each byte after a '<', by its low four bits, the groups of prefixes that allow it there. */
static uint8_t prefix_groups[PREFIX_BYTES][16];

__attribute__((constructor)) static void fill_prefix_groups(void)
{
    /* Bytes mix within a group, so these are grouped to let no common tag through. */
    static const char *const groups[8] = {"a *a\t*a\n*a\f*a\r*a/*!-*",
                                          "arebas",
                                          "scrsvg",
                                          "stymat",
                                          "tittextem",
                                          "ifrxmp",
                                          "noenof",
                                          "plafra"};

    for (size_t group = 0; group < CREEL__COUNT(groups); group++) {
        for (size_t i = 0; groups[group][i]; i++) {
            for (int low = 0; low < 16; low++) {
                if (groups[group][i] == '*' || (groups[group][i] & 15) == low)
                    prefix_groups[i % PREFIX_BYTES][low] |= 1 << group;
            }
        }
    }
}

/* The first of `stops` after each of `starts`, which are stops too. An addition does it: the carry
 * runs through the bits between. `*pending` takes an unfinished run to the next block. */
ALWAYS_INLINE uint64_t next_stops(uint64_t starts, uint64_t stops, uint64_t *pending)
{
    uint64_t sum;
    bool overflowed = __builtin_add_overflow(~stops, starts << 1 | *pending, &sum);

    *pending = starts >> 63 | overflowed;
    return sum & stops;
}

static const char *last_open(const char *start, const char *before)
{
    return memrchr(start, '<', before - start);
}

ALWAYS_INLINE const char *skip(const char *start, const char *end, block classify(const char *))
{
    uint64_t in_tag = 0, in_double = 0, in_single = 0, before_value = 0;
    const char *at = start;

    for (; end - at >= BLOCK_BYTES + PREFIX_BYTES; at += BLOCK_BYTES) {
        /* The scan is the first to read a page, and has work to do while memory answers. */
        __builtin_prefetch(end - at > AHEAD_BYTES ? at + AHEAD_BYTES : at);

        block bits = classify(at);
        uint64_t values = bits.before_values << 1 | before_value;
        uint64_t ends = next_stops(bits.opens, bits.opens | bits.closes, &in_tag);
        uint64_t quoted =
            next_stops(bits.double_quotes & values, bits.double_quotes | bits.closes, &in_double) |
            next_stops(bits.single_quotes & values, bits.single_quotes | bits.closes, &in_single);
        uint64_t doubts = ends & (bits.opens | quoted);

        if (doubts | bits.wanted) {
            int first = __builtin_ctzll(doubts | bits.wanted);

            return doubts >> first & 1 ? last_open(start, at + first) : at + first;
        }
        before_value = bits.before_values >> 63;
    }
    return in_tag ? last_open(start, at) : at;
}

#ifdef __x86_64__
static inline uint64_t bits_128(__m128i matches, int offset)
{
    return (uint64_t)_mm_movemask_epi8(matches) << offset;
}

static inline block classify_128(const char *at)
{
    block bits = {0};

    for (int i = 0; i < BLOCK_BYTES; i += 16) {
        __m128i bytes = load_128(at + i);

        bits.opens |= bits_128(equal_128(bytes, '<'), i);
        bits.closes |= bits_128(equal_128(bytes, '>'), i);
        bits.double_quotes |= bits_128(equal_128(bytes, '"'), i);
        bits.single_quotes |= bits_128(equal_128(bytes, '\''), i);
        bits.before_values |= bits_128(equal_128(bytes, '=') | within_128(bytes, 0, ' '), i);
    }

    /* SSE2 has no table look-up. */
    for (uint64_t rest = bits.opens; rest; rest &= rest - 1) {
        const char *name = at + __builtin_ctzll(rest) + 1;

        if (prefix_groups[0][name[0] & 15] & prefix_groups[1][name[1] & 15] &
            prefix_groups[2][name[2] & 15])
            bits.wanted |= rest & -rest;
    }
    return bits;
}

WITH_AVX2 static inline __m256i groups_256(const char *open, int place)
{
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_128(prefix_groups[place])),
                               load_256(open + 1 + place) & _mm256_set1_epi8(15));
}

WITH_AVX2 static inline __m256i unwanted_256(const char *at)
{
    return equal_256(groups_256(at, 0) & groups_256(at, 1) & groups_256(at, 2), 0);
}

WITH_AVX2 static inline __m256i before_values_256(__m256i bytes)
{
    return equal_256(bytes, '=') |
           _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(' ')), bytes);
}

WITH_AVX2 static inline block classify_256(const char *at)
{
    __m256i low = load_256(at), high = load_256(at + 32);
    uint64_t opens = bits_256(equal_256(low, '<'), equal_256(high, '<'));

    return (block){
        .opens = opens,
        .closes = bits_256(equal_256(low, '>'), equal_256(high, '>')),
        .double_quotes = bits_256(equal_256(low, '"'), equal_256(high, '"')),
        .single_quotes = bits_256(equal_256(low, '\''), equal_256(high, '\'')),
        .before_values = bits_256(before_values_256(low), before_values_256(high)),
        .wanted = opens & ~bits_256(unwanted_256(at), unwanted_256(at + 32)),
    };
}

WITH_AVX2 __attribute__((flatten)) static const char *skip_256(const char *at, const char *end)
{
    return skip(at, end, classify_256);
}

/* The look-up takes six bits of each byte, and the table repeats so that only four count. */
WITH_AVX512 static inline __m512i groups_512(const char *open, int place)
{
    return _mm512_permutexvar_epi8(_mm512_loadu_si512(open + 1 + place),
                                   _mm512_broadcast_i32x4(load_128(prefix_groups[place])));
}

WITH_AVX512 static inline block classify_512(const char *at)
{
    __m512i bytes = _mm512_loadu_si512(at);
    uint64_t opens = equal_512(bytes, '<');

    return (block){
        .opens = opens,
        .closes = equal_512(bytes, '>'),
        .double_quotes = equal_512(bytes, '"'),
        .single_quotes = equal_512(bytes, '\''),
        .before_values =
            equal_512(bytes, '=') | _mm512_cmple_epu8_mask(bytes, _mm512_set1_epi8(' ')),
        .wanted =
            opens & _mm512_test_epi8_mask(groups_512(at, 0) & groups_512(at, 1), groups_512(at, 2)),
    };
}

WITH_AVX512 __attribute__((flatten)) static const char *skip_512(const char *at, const char *end)
{
    return skip(at, end, classify_512);
}

#else
/* vld4q_u8 deals the block's bytes out to four vectors, and the shifts interleave them again. */
static inline uint64_t bits_128(const uint8x16_t matches[4])
{
    uint8x16_t four =
        vsriq_n_u8(vsriq_n_u8(matches[3], matches[2], 1), vsriq_n_u8(matches[1], matches[0], 1), 2);

    return nibbles_of(vsriq_n_u8(four, four, 4));
}

static inline block classify_128(const char *at)
{
    uint8x16_t opens[4], closes[4], doubles[4], singles[4], before_values[4], wanted[4];
    uint8x16x4_t here = vld4q_u8((const uint8_t *)at);
    uint8x16x4_t ahead = vld4q_u8((const uint8_t *)at + PREFIX_BYTES);
    const uint8x16_t bytes[4 + PREFIX_BYTES] = {here.val[0], here.val[1],  here.val[2],
                                                here.val[3], ahead.val[1], ahead.val[2],
                                                ahead.val[3]};

#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        opens[i] = equal_128(bytes[i], '<');
        closes[i] = equal_128(bytes[i], '>');
        doubles[i] = equal_128(bytes[i], '"');
        singles[i] = equal_128(bytes[i], '\'');
        before_values[i] = equal_128(bytes[i], '=') | within_128(bytes[i], 0, ' ');

        uint8x16_t groups = opens[i];
#pragma GCC unroll 3
        for (int place = 0; place < PREFIX_BYTES; place++)
            groups &= vqtbl1q_u8(load_128(prefix_groups[place]), bytes[i + 1 + place] & 15);
        wanted[i] = vtstq_u8(groups, groups);
    }
    return (block){
        .opens = bits_128(opens),
        .closes = bits_128(closes),
        .double_quotes = bits_128(doubles),
        .single_quotes = bits_128(singles),
        .before_values = bits_128(before_values),
        .wanted = bits_128(wanted),
    };
}
#endif

__attribute__((flatten, noinline)) static const char *skip_128(const char *at, const char *end)
{
    return skip(at, end, classify_128);
}
#endif

const char *creel__html_skip(const char *at, const char *end)
{
    switch (creel__html_vectors) {
#ifdef HAS_VECTORS_256
    case CREEL__VECTORS_512:
        return skip_512(at, end);
    case CREEL__VECTORS_256:
        return skip_256(at, end);
#endif
#ifdef HAS_VECTORS_128
    case CREEL__VECTORS_128:
        return skip_128(at, end);
#endif
    default:
        return at; /* the tokenizer reads everything */
    }
}

/* vectors.h: the tokenizer's two searches, for each kind of processor.
 *
 * find_stop gives the first byte that is `stop` or may need decoding; skip_plain_name gives the
 * first that is not a lower-case letter, a digit or a hyphen. Both give `end` if there is none,
 * and never read at or past it. */
#ifndef CREEL_HTML_PARSER_VECTORS_H
#define CREEL_HTML_PARSER_VECTORS_H

#include "html/parser/tokenizer.h"

#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

static inline const char *find_stop_scalar(const char *at, const char *end, char stop)
{
    while (at < end && *at != stop && *at != '&' && *at != '\r' && *at != '\0')
        at++;
    return at;
}

static inline const char *skip_plain_name_scalar(const char *at, const char *end)
{
    while (at < end && ((*at >= 'a' && *at <= 'z') || (*at >= '0' && *at <= '9') || *at == '-'))
        at++;
    return at;
}

#if defined(__x86_64__)
#include <immintrin.h>

#define HAS_VECTORS_128 1
#define HAS_VECTORS_256 1
#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define WITH_AVX512 __attribute__((target("avx512bw,avx512vbmi,bmi,bmi2")))

static inline __m128i load_128(const void *at)
{
    return _mm_loadu_si128(at);
}

static inline __m128i equal_128(__m128i bytes, char byte)
{
    return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte));
}

static inline __m128i within_128(__m128i bytes, char low, char high)
{
    /* The comparison is signed, so move the range to the bottom of the signed bytes. */
    return _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8((char)(0x80 - low))),
                          _mm_set1_epi8((char)(0x81 + high - low)));
}

static inline const char *find_stop_128(const char *at, const char *end, char stop)
{
    for (; end - at >= 16; at += 16) {
        __m128i bytes = load_128(at);
        unsigned found = _mm_movemask_epi8(equal_128(bytes, stop) | equal_128(bytes, '&') |
                                           equal_128(bytes, '\r') | equal_128(bytes, '\0'));
        if (found)
            return at + __builtin_ctz(found);
    }
    return find_stop_scalar(at, end, stop);
}

static inline const char *skip_plain_name_128(const char *at, const char *end)
{
    for (; end - at >= 16; at += 16) {
        __m128i bytes = load_128(at);
        unsigned plain = _mm_movemask_epi8(within_128(bytes, 'a', 'z') |
                                           within_128(bytes, '0', '9') | equal_128(bytes, '-'));
        if (plain != 0xffff)
            return at + __builtin_ctz(~plain);
    }
    return skip_plain_name_scalar(at, end);
}

WITH_AVX2 static inline __m256i load_256(const void *at)
{
    return _mm256_loadu_si256(at);
}

WITH_AVX2 static inline __m256i equal_256(__m256i bytes, char byte)
{
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
}

WITH_AVX2 static inline uint64_t bits_256(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

WITH_AVX512 static inline uint64_t equal_512(__m512i bytes, char byte)
{
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(byte));
}

WITH_AVX2 static inline const char *find_stop_256(const char *at, const char *end, char stop)
{
    for (; end - at >= 32; at += 32) {
        __m256i bytes = load_256(at);
        unsigned found = _mm256_movemask_epi8(equal_256(bytes, stop) | equal_256(bytes, '&') |
                                              equal_256(bytes, '\r') | equal_256(bytes, '\0'));
        if (found)
            return at + __builtin_ctz(found);
    }
    return find_stop_scalar(at, end, stop);
}

WITH_AVX512 static inline const char *find_stop_512(const char *at, const char *end, char stop)
{
    for (; end - at >= 64; at += 64) {
        __m512i bytes = _mm512_loadu_si512(at);
        uint64_t found = equal_512(bytes, stop) | equal_512(bytes, '&') | equal_512(bytes, '\r') |
                         equal_512(bytes, '\0');
        if (found)
            return at + __builtin_ctzll(found);
    }
    return find_stop_scalar(at, end, stop);
}

#elif defined(__aarch64__) && defined(__AARCH64EL__)
#include <arm_neon.h>

#define HAS_VECTORS_128 1

static inline uint8x16_t load_128(const void *at)
{
    return vld1q_u8((const uint8_t *)at);
}

static inline uint8x16_t equal_128(uint8x16_t bytes, char byte)
{
    return vceqq_u8(bytes, vdupq_n_u8(byte));
}

static inline uint8x16_t within_128(uint8x16_t bytes, char low, char high)
{
    return vcleq_u8(vsubq_u8(bytes, vdupq_n_u8(low)), vdupq_n_u8(high - low));
}

/* NEON cannot take one bit from each byte in one step, but it can take four. */
static inline uint64_t nibbles_of(uint8x16_t matches)
{
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(matches), 4)), 0);
}

static inline const char *find_stop_128(const char *at, const char *end, char stop)
{
    for (; end - at >= 16; at += 16) {
        uint8x16_t bytes = load_128(at);
        uint64_t found = nibbles_of(equal_128(bytes, stop) | equal_128(bytes, '&') |
                                    equal_128(bytes, '\r') | equal_128(bytes, '\0'));
        if (found)
            return at + __builtin_ctzll(found) / 4;
    }
    return find_stop_scalar(at, end, stop);
}

static inline const char *skip_plain_name_128(const char *at, const char *end)
{
    for (; end - at >= 16; at += 16) {
        uint8x16_t bytes = load_128(at);
        uint64_t found = ~nibbles_of(within_128(bytes, 'a', 'z') | within_128(bytes, '0', '9') |
                                     equal_128(bytes, '-'));
        if (found)
            return at + __builtin_ctzll(found) / 4;
    }
    return skip_plain_name_scalar(at, end);
}
#endif

typedef const char *find_stop_fn(const char *at, const char *end, char stop);

/* `at` is after the opening quote. Returns where the closing one ends, or `end`. */
ALWAYS_INLINE const char *read_quoted_value(const char *at, const char *end, char quote,
                                            creel__attribute *attribute, find_stop_fn *find_stop)
{
    const char *start = at;

    at = find_stop(at, end, quote);
    if (at == end)
        return end;
    if (*at != quote) {
        attribute->decoding = DECODE_VALUE;
        if (!(at = memchr(at, quote, end - at)))
            return end;
    }
    attribute->value = span_between(start, at);
    return at + 1;
}

#endif

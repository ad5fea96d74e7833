#include "base/json_number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    EXACT_DIGITS = 19,            /* as many as always fit in 64 bits */
    LARGEST_EXPONENT = 2000000000 /* beyond what the digits of any document can make up for */
};

static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static inline bool is_digit(const char *at, const char *end)
{
    return at < end && (unsigned)*at - '0' <= 9;
}

static inline const char *add_digits(const char *at, const char *end, uint64_t *digits)
{
    uint64_t sum = *digits;

    for (; is_digit(at, end); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

/* Written again with no decimal point, since the program's locale decides what strtod takes for
 * one. */
static double read_slowly(const char *at, const char *end, int64_t exponent)
{
    creel__buffer text = {0};

    for (; at < end; at++) {
        if (*at != '.')
            creel__buffer_add_char(&text, *at);
    }
    creel__buffer_printf(&text, "e%" PRId64, exponent);

    double number = strtod(creel__buffer_text(&text), NULL);
    creel__buffer_free(&text);
    return number;
}

/* Each way rounds only once, so the result is the nearest. False if neither applies. */
static bool scale(uint64_t digits, int64_t exponent, double *number)
{
    const int64_t most = CREEL__COUNT(powers) - 1;

    if (digits <= (uint64_t)1 << 53 && exponent >= -most && exponent <= most) {
        *number =
            exponent < 0 ? (double)digits / powers[-exponent] : (double)digits * powers[exponent];
        return true;
    }
    if (exponent == 0) {
        *number = (double)digits;
        return true;
    }
#ifdef __SIZEOF_INT128__
    if (exponent < 0 && exponent >= -EXACT_DIGITS) {
        /* Both are shifted so that the quotient has 62 or 63 bits. Its last says whether it is
         * exact. */
        uint64_t divisor = (uint64_t)powers[-exponent];
        int shift = __builtin_clzll(digits) + 62 - __builtin_clzll(divisor);
        unsigned __int128 dividend = (unsigned __int128)digits << shift;
        uint64_t quotient = (uint64_t)(dividend / divisor);

        quotient |= (unsigned __int128)quotient * divisor != dividend;
        *number = ldexp((double)(int64_t)quotient, -shift);
        return true;
    }
#endif
    return false;
}

static const char *read_exponent(const char *at, const char *end, int64_t *exponent)
{
    bool negative = at < end && *at == '-';
    int64_t size = 0;

    for (at += at < end && (*at == '-' || *at == '+'); is_digit(at, end); at++)
        size = size < LARGEST_EXPONENT ? size * 10 + (*at - '0') : size;
    *exponent += negative ? -size : size;
    return at;
}

const char *creel__json_number(const char *start, const char *end, creel_value *number)
{
    const bool negative = *start == '-';
    const char *first = start + negative;
    uint64_t digits = 0;

    if (!is_digit(first, end) &&
        !(negative && first < end && *first == '.' && is_digit(first + 1, end)))
        return NULL;
    while (first < end && *first == '0')
        first++;

    const char *at = add_digits(first, end, &digits);
    int64_t count = at - first, exponent = 0;

    if (at == end || (*at != '.' && (*at | 0x20) != 'e')) {
        if (count <= EXACT_DIGITS && digits <= (uint64_t)INT64_MAX + negative)
            *number = (creel_value){.type = CREEL_INT,
                                    .integer = (int64_t)(negative ? 0 - digits : digits)};
        else
            *number = (creel_value){.type = CREEL_TEXT, .bytes = {start, (size_t)(at - start)}};
        return at;
    }
    if (*at == '.') {
        const char *fraction = at + 1;

        at = add_digits(fraction, end, &digits);
        exponent = fraction - at;
        count += at - fraction;
    }

    const char *last = at;
    double real;

    if (at < end && (*at | 0x20) == 'e')
        at = read_exponent(at + 1, end, &exponent);
    if (count > EXACT_DIGITS || !scale(digits, exponent, &real))
        real = read_slowly(first, last, exponent);
    *number = (creel_value){.type = CREEL_REAL, .real = negative ? -real : real};
    return at;
}

/* number.c: prices, counts and percentages. Text that could be read in two ways is refused.
 *
 * The text is first reduced to its shape, one ASCII character for each of its own. */
#include "text/number.h"

#include "text/ascii.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

enum {
    MAX_CHARACTERS = 1000,
    MAX_UNIT_CHARACTERS = 4,
    EXACT_DIGITS = 15, /* any this many fit a double */
    /* In a shape, these stand for a kind of character. */
    CURRENCY = '$',
    FOREIGN_LETTER = 'x',
    NUMERAL = '\1', /* worth something, but no digit: "½", "²", "万" */
    SURE_MARK = '\2',
    OTHER = '?'
};

#define DIGITS "0123456789"

static const char contradiction[] = "does not fit the decimal_mark setting";
static const char unclear_sign[] = "may or may not be negative";

typedef struct reading {
    char digits[MAX_CHARACTERS + 16]; /* with room for an exponent */
    size_t count, decimals;
} reading;

static char shape_of(UChar32 c)
{
    if (c >= 0xff01 && c <= 0xff5e) /* full-width forms */
        c -= 0xff01 - '!';
    if (c > ' ' && c < 0x7f)
        return (char)c;
    if (c <= 0)
        return OTHER;
    if (u_isUWhiteSpace(c))
        return ' ';
    if (u_isdigit(c))
        return (char)('0' + u_charDigitValue(c));
    if (u_hasBinaryProperty(c, UCHAR_DASH))
        return '-';
    if (c == u'’' || c == u'‘' || c == u'´' || c == u'ʼ' || c == 0x66c) /* Arabic thousands */
        return '\'';
    if (c == 0x66b)
        return SURE_MARK;
    if (c == 0x60c) /* the Arabic comma */
        return ',';
    if (u_charType(c) == U_CURRENCY_SYMBOL)
        return CURRENCY;
    if (u_charType(c) == U_OTHER_NUMBER || u_getNumericValue(c) >= 100 || c == u'천' ||
        c == u'만' || c == u'억')
        return NUMERAL;
    return u_isalpha(c) ? FOREIGN_LETTER : OTHER;
}

/* The digit that `c` raises, or 0. */
static char raised_digit(UChar32 c)
{
    bool is_raised = c == u'¹' || c == u'²' || c == u'³' || c == u'⁰' || (c >= u'⁴' && c <= u'⁹');

    return is_raised ? (char)('0' + (int)u_getNumericValue(c)) : '\0';
}

/* Runs of white space become one space, and invisible formatting goes. False if it is too long. */
static bool reduce(creel__span text, char shape[MAX_CHARACTERS + 1])
{
    size_t len = 0;
    char raised = 0;

    for (size_t at = 0; at < text.len;) {
        UChar32 c;

        U8_NEXT((const uint8_t *)text.data, at, text.len, c);

        char kind = shape_of(c);
        if ((kind == ' ' && (len == 0 || shape[len - 1] == ' ')) ||
            (kind == OTHER && c > 0x7f && u_charType(c) == U_FORMAT_CHAR))
            continue;
        if (len >= MAX_CHARACTERS)
            return false;
        /* The cents of "€19⁹⁹". */
        if (raised && raised_digit(c) && len > 1 && len + 1 < MAX_CHARACTERS &&
            creel__ascii_digit(shape[len - 2]) && memchr(shape, CURRENCY, len)) {
            shape[len - 1] = SURE_MARK;
            shape[len++] = raised;
            kind = raised_digit(c);
        }
        raised = kind == NUMERAL ? raised_digit(c) : '\0';
        shape[len++] = kind;
    }
    shape[len - (len && shape[len - 1] == ' ')] = '\0';
    return true;
}

static size_t take_digits(const char **at, reading *number)
{
    size_t count = 0;

    for (; creel__ascii_digit(**at); count++)
        number->digits[number->count++] = *(*at)++;
    return count;
}

static bool is_mark(char c)
{
    return c == '.' || c == ',' || c == SURE_MARK;
}

/* Groups have three digits; or, as in India, two in each but the last. */
static bool take_whole_part(const char **at, char decimal_mark, reading *number)
{
    size_t first = take_digits(at, number), middle = 0, last = 0;
    char separator = **at;

    if (separator == decimal_mark || !(is_mark(separator) || separator == ' ' || separator == '\''))
        return true;
    while (**at == separator && creel__ascii_digit((*at)[1])) {
        if (middle && last != middle)
            return false;
        middle = last;
        ++*at;
        last = take_digits(at, number);
    }
    if (!last)
        return true;
    if (last != 3 || number->digits[0] == '0')
        return false;
    return middle == 2 ? separator == ',' && first <= 2 : (!middle || middle == 3) && first <= 3;
}

static bool is_part_of_unit(char c)
{
    return c == CURRENCY || c == '.' || creel__ascii_letter(c);
}

/* Reads what comes before the number: "-5", "-$5", "$-5" and "-Rs. 5" are negative. */
static const char *read_sign(const char *shape, const char *number, bool *negative)
{
    const char *unit_end = number - (number > shape && number[-1] == ' '), *unit = unit_end;

    while (unit > shape && is_part_of_unit(unit[-1]))
        unit--;
    *negative = false;

    const char *after_dash = unit - (unit > shape && unit[-1] == ' ');
    if (unit_end - unit > MAX_UNIT_CHARACTERS || after_dash == shape || after_dash[-1] != '-')
        return NULL;

    /* In "USB-C 3" the hyphen is no sign; "A-5" and "Tea - $5" could be read either way. */
    if (after_dash - 1 > shape && (creel__ascii_letter(after_dash[-2]) || after_dash[-2] == '-'))
        return creel__ascii_letter(*after_dash) ? NULL : unclear_sign;
    *negative = *after_dash != ' ';
    return *negative ? NULL : unclear_sign;
}

static bool is_letter(char c)
{
    return c == FOREIGN_LETTER || creel__ascii_letter(c);
}

/* "/5" is what is left of "-/5" or "#DIV/0!"; Peru's "S/ 50" is a price. */
static bool is_denominator(const char *shape, const char *number)
{
    const char *slash = number - (number > shape && number[-1] == ' ');

    if (slash == shape || *--slash != '/')
        return false;
    return slash == shape || (slash[-1] | 0x20) != 's' ||
           (slash - 1 > shape && is_letter(slash[-2]));
}

static const char *check_surroundings(creel__span text, const char *shape, const char *number,
                                      const char *suffix)
{
    const char *currency = strchr(shape, CURRENCY);
    char next = suffix[*suffix == ' '];

    if (strpbrk(suffix, DIGITS))
        return "holds more than one number";
    if (is_denominator(shape, number))
        return "holds only the second half of a ratio";
    if (next == NUMERAL || (is_letter(next) && creel__has_scale_word(text)))
        return "has a scale or a fraction that is not in digits";

    /* Accounts write a loss as "5.00-" or "($5.00)". */
    bool bracketed_money = *shape == '(' && currency == shape + 1 && strcmp(suffix, ")") == 0;
    return strcmp(suffix, "-") == 0 || bracketed_money ? unclear_sign : NULL;
}

static const char *convert(reading *number, bool negative, creel_value *value)
{
    uint64_t whole = 0, limit = (uint64_t)INT64_MAX + negative;
    bool fits = true;
    double real, scale = 1;

    for (size_t i = 0; i < number->count && fits; i++) {
        unsigned digit = (unsigned)(number->digits[i] - '0');

        fits = whole <= (limit - digit) / 10;
        whole = whole * 10 + digit;
    }
    if (!number->decimals) {
        *value = (creel_value){.type = CREEL_INT, .integer = (int64_t)(negative ? -whole : whole)};
        return fits ? NULL : "is too large for a 64-bit integer";
    }
    if (number->count <= EXACT_DIGITS) {
        for (size_t i = 0; i < number->decimals; i++)
            scale *= 10;
        real = (double)whole / scale;
    } else {
        /* Written with an exponent and no point, it reads the same in every locale. */
        snprintf(number->digits + number->count, sizeof number->digits - number->count, "e-%zu",
                 number->decimals);
        real = strtod(number->digits, NULL);
    }
    *value = (creel_value){.type = CREEL_REAL, .real = negative && real != 0 ? -real : real};
    return isfinite(real) ? NULL : "is too large";
}

/* A page may give a price twice, once for the eye and once for a screen reader. */
static void drop_repetition(char *shape)
{
    size_t len = strlen(shape), half = len / 2;

    if (*shape != CURRENCY && (!len || shape[len - 1] != CURRENCY))
        return;
    if ((len % 2 == 0 || shape[half] == ' ') && memcmp(shape, shape + len - half, half) == 0)
        shape[half] = '\0';
}

/* In "19€99" the sign stands for the mark, and in "$19. 99" a space has strayed in. */
static void join_cents(char *shape, char *start)
{
    char *gap = start + strspn(start, DIGITS ".,");
    bool has_mark = is_mark(gap[-1]);

    if (!*gap || strspn(gap + 1, DIGITS) != 2 || strpbrk(gap + 3, DIGITS "%"))
        return;
    if (*gap == ' ' && has_mark && strchr(shape, CURRENCY)) {
        memmove(gap, gap + 1, strlen(gap));
    } else if (*gap == CURRENCY && !has_mark && strchr(shape, CURRENCY) == gap &&
               !strchr(gap + 1, CURRENCY)) {
        *gap = SURE_MARK;
    }
}

/* The mark that the number at `start` shows by its form, or else by its context; or 0. */
static char find_decimal_mark(creel__span text, const char *start, const creel__conventions *how)
{
    const char *last = NULL;
    size_t mark_count = 0;
    bool has_other_groups = false;

    for (const char *at = start;
         creel__ascii_digit(*at) ||
         ((is_mark(*at) || *at == ' ' || *at == '\'') && creel__ascii_digit(at[1]));
         at++) {
        if (*at == SURE_MARK)
            return SURE_MARK;
        if (is_mark(*at)) {
            mark_count = last && *last == *at ? mark_count + 1 : 1;
            has_other_groups |= last && *last != *at;
            last = at;
        } else if (!creel__ascii_digit(*at)) {
            has_other_groups = true;
        }
    }
    if (how && how->decimal_mark)
        return how->decimal_mark;
    if (!last)
        return '.';

    char other = *last == '.' ? ',' : '.';
    if (mark_count > 1)
        return other;
    if (has_other_groups || last == start || last - start > 3 || *start == '0' ||
        strspn(last + 1, DIGITS) != 3)
        return *last;
    /* A dash stands for no cents, as in "1.299,-". */
    if (last[4] == other && last[5] == '-')
        return other;
    return creel__decimal_mark_for(text, *last, how);
}

const char *creel__number_parse(creel__span text, const creel__conventions *how,
                                creel_value *number)
{
    const char *misfit = how && how->decimal_mark ? contradiction : "has marks that fit no number";
    char shape[MAX_CHARACTERS + 1];
    reading digits;
    bool negative;

    if (!reduce(text, shape))
        return "is longer than 1000 characters";
    drop_repetition(shape);

    char *start = strpbrk(shape, DIGITS);
    if (!start)
        return "holds no number";
    join_cents(shape, start);
    /* The mark in ".5" belongs to the number; those in "Rs.5", "S/.5" and "...5" do not. */
    if (start > shape && is_mark(start[-1]) &&
        (start - 1 == shape || !(is_letter(start[-2]) || strchr(".,/", start[-2]))))
        start--;

    char decimal_mark = find_decimal_mark(text, start, how);
    if (!decimal_mark)
        return "may have a fraction or thousands; set decimal_mark to . or ,";
    if (is_mark(*start) && *start != decimal_mark)
        return misfit;

    const char *at = start, *problem;
    digits.count = digits.decimals = 0;
    if (!take_whole_part(&at, decimal_mark, &digits))
        return strcspn(start, ".,") < (size_t)(at - start) ? misfit : "holds more than one number";
    if (*at == decimal_mark && creel__ascii_digit(at[1])) {
        at++;
        digits.decimals = take_digits(&at, &digits);
    }
    if (is_mark(at[0]) && creel__ascii_digit(at[1]))
        return misfit;
    if ((problem = check_surroundings(text, shape, start, at)) ||
        (problem = read_sign(shape, start, &negative)))
        return problem;
    return convert(&digits, negative, number);
}

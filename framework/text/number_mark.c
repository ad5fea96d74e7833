/* number_mark.c: whether the mark in "1.299" or "1,299" begins a fraction or groups thousands.
 *
 * Money seldom has three decimals, so a currency says more than the page's language does. */
#include "text/currency.h"
#include "text/number.h"
#include "text/regex.h"

static const char in_thousandths[] = "KWD BHD OMR JOD TND LYD";
static const char without_fractions[] = "IDR VND CLP COP PYG JPY KRW HUF ISK IRR IQD UZS XOF XAF";
static const char with_decimal_comma[] =
    "EUR BRL ARS UYU CRC BOB VES SEK NOK DKK PLN CZK RON MDL BGN RSD MKD HRK BAM ALL RUB BYN UAH "
    "KZT GEL AMD AZN TRY MAD DZD";
/* Fuel is priced to a thousandth of these. */
static const char finely_divided[] = "EUR BRL";

/* A weight, a volume or a rate, or a price for each of one: these do have three decimals. */
static bool is_measure(creel__span text)
{
    static const char pattern[] =
        "(?i)(?:\\d\\s*+|/"
        "\\s*+|per\\s++)(?:%|(?:kg|l|lit(?:er|re|ro)s?|gal(?:lon)?|kwh|ct|кг|л)\\b)";
    creel__arena arena = {0};
    const char *error;
    bool found = creel__regex_search(&arena, pattern, text, NULL, &error);

    creel__arena_clear(&arena);
    return found;
}

static bool is_bare(creel__span text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!strchr("0123456789.+- ", text.data[i]))
            return false;
    return true;
}

static char mark_for_comma(creel__span text, const char *currency, const creel__locale *locale)
{
    char by_language = creel__locale_decimal_mark(locale);

    if (currency && creel__is_listed("TND LYD", currency))
        return ',';
    if (by_language == '.')
        return '.';
    if (currency && creel__is_listed(in_thousandths, currency))
        return by_language;
    if (currency && !creel__is_listed(finely_divided, currency) && !is_measure(text))
        return '.';
    /* Half of those who write Spanish group with commas. */
    if (!currency && strcmp(locale->language, "es") == 0 && !*locale->region && !*locale->country)
        return 0;
    if (by_language)
        return by_language;
    return is_measure(text) ? 0 : '.';
}

static char mark_for_point(creel__span text, const char *currency, const creel__locale *locale)
{
    char by_language = creel__locale_decimal_mark(locale);

    if (!currency)
        return by_language;
    if (creel__is_listed(in_thousandths, currency))
        return '.';
    if (creel__is_listed(without_fractions, currency))
        return ',';
    if (!creel__is_listed(with_decimal_comma, currency)) {
        if (by_language)
            return by_language;
        return *currency || is_measure(text) ? '.' : 0;
    }
    if (is_measure(text))
        return by_language == '.' ? '.' : 0;
    return by_language == '.' && creel__is_listed(finely_divided, currency) ? 0 : ',';
}

char creel__decimal_mark_for(creel__span text, char separator, const creel__conventions *how)
{
    creel__conventions complete = creel__conventions_complete(how);
    creel__locale locale = creel__locale_of(&complete);
    char code[4];
    const char *currency = creel__currency_candidates(text, code); /* empty if it is unclear */

    if (currency && !creel__currency_parse(text, &complete, code))
        currency = code;
    else if (currency && strncmp(currency, "SEK", 3) == 0)
        currency = "SEK"; /* all crowns are written alike, and so are yen and yuan */
    else if (currency)
        currency = strncmp(currency, "JPY", 3) == 0 && !*locale.language ? "JPY" : "";
    /* Programs write a point, but some pass on a number that was made for the page. */
    if (separator == '.' && complete.is_data && is_bare(text))
        return creel__locale_decimal_mark(&locale) == ',' ? 0 : '.';
    return separator == ',' ? mark_for_comma(text, currency, &locale)
                            : mark_for_point(text, currency, &locale);
}

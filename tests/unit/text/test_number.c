#include "support/unit.h"

#include "base/scope.h"
#include "text/currency.h"
#include "text/number.h"

#include <creel/plugin.h>

#include <inttypes.h>

static const char *warning;

static void keep_warning(creel__owner *owner, const char *message)
{
    warning = creel_format("%s", message);
}

static int enter_scope(void **unused)
{
    static creel__owner owner = {.warn = keep_warning};
    creel__scope *scope = creel__scope_new(NULL);

    scope->owner = &owner;
    creel__scope_enter(scope);
    return 0;
}

static int leave_scope(void **unused)
{
    creel__scope_unref(creel__scope_enter(NULL));
    return 0;
}

/* The stored value as JSON, in which a real always has a point. */
static const char *number_in(const char *text, char decimal_mark)
{
    creel_item *item = creel__item_new(creel__scope_arena(), "product");

    warning = NULL;
    item->decimal_mark = decimal_mark;
    creel_item_parse_number(item, "price", text);
    return creel_value_json(creel_item_value(item, "price"));
}

static void assert_reads(const char *text, char decimal_mark, const char *expected)
{
    const char *actual = number_in(text, decimal_mark);

    if (strcmp(actual, expected) != 0 || (strcmp(actual, "null") == 0) != (warning != NULL))
        fail_msg("\"%s\" with '%c' gave %s, not %s", text, decimal_mark, actual, expected);
}

static void the_decimal_mark_settles_the_reading(void **state)
{
    static const char *const cases[][3] = {
        {"$1,299.00", "1299.0", "null"},
        {"1 299,50 €", "null", "1299.5"},
        {"¥1,299", "1299", "1.299"},
        {"-3.5%", "-3.5", "null"},
        {"1.299", "1.299", "1299"},
        {"1.234.567,8", "null", "1234567.8"},
        {"0,299", "null", "0.299"},
        {"1234,567", "null", "1234.567"},
        {"1,23,456", "123456", "null"},
        {"CHF 1’299.50", "1299.5", "null"},
        {".5", "0.5", "null"},
        {"1\u202f299,5", "null", "1299.5"},
        {"12,-", "12", "12"},
        {"1,234,56", "null", "null"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        assert_reads(cases[i][0], '.', cases[i][1]);
        assert_reads(cases[i][0], ',', cases[i][2]);
    }
}

static void words_and_signs_may_surround_the_number(void **state)
{
    static const char *const cases[][2] = {
        {"\n  In stock (22 available)\n", "22"},
        {"Rs.500", "500"},
        {"руб.500", "500"},
        {"It costs 5.", "5"},
        {"-$5", "-5"},
        {"$-5", "-5"},
        {"-€ 5", "-5"},
        {"-USD 5", "-5"},
        {"-Rs. 5", "-5"},
        {"-zł5", "-5"},
        {"Tea - stock 5", "5"},
        {"\u22125", "-5"},
        {"-\u200e5", "-5"},
        {"+5", "5"},
        {"-0.0", "0.0"},
        {"Wi-Fi 6", "6"},
        {"USB-C 3", "3"},
        {"5-star", "5"},
        {"(22)", "22"},
        {"5 m", "5"},
        {"120 m²", "120"},
        {"１，２９９円", "1299"},
        {"007", "7"},
        {"9,007,199,254,740,993", "9007199254740993"},
        {"-9223372036854775808", "-9223372036854775808"},
        {"0.30000000000000004", "0.30000000000000004"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++)
        assert_reads(cases[i][0], '.', cases[i][1]);
}

static void doubtful_text_is_never_a_number(void **state)
{
    static const char *const cases[] = {
        "",       "Sold out", "10-20",    "2 for $5",  "$5 10",   "1.2.3", "2024-01-02",
        "1e5",    "1.2K",     "$5m",      "3 million", "1.5万",   "1½",    "A-5",
        "Tea-$5", "- 5",      "Tea - $5", "5.00-",     "($5.00)", "10²",   "9223372036854775808"};

    for (size_t i = 0; i < CREEL__COUNT(cases); i++)
        assert_reads(cases[i], '.', "null");
    assert_reads(creel_format("%0400d", 1), '.', "1");
    assert_reads(creel_format("1%0400d.5", 0), '.', "null");
    assert_reads(creel_format("%01001d", 1), '.', "null");
}

static void a_scale_word_is_not_taken_for_a_unit(void **state)
{
    CREEL_EACH(text, CREEL_LIST("3 млн", "3\u00a0ТЫС. руб.", "3 миллиона", "3к", "3 Millionen",
                                "3 Mio. €", "3 Tsd.", "3 milliards", "3 millones", "3 mil",
                                "3 milhões", "3 miliardi", "3 miljoen", "3 tys. zł", "3 mld",
                                "3 milyon", "Rp 3jt", "3 triệu", "3 lakhs", "₹3 Cr", "Rs. 3 L",
                                "3 लाख", "٣ مليون", "3 ล้านบาท", "3조원", "USD 3m", "US$3.5m",
                                "3m €", "3 Md€", "3 MEUR", "3 mkr", "3 billions", "3 hundred"))
        assert_reads(text, '.', "null");
    CREEL_EACH(text, CREEL_LIST("3 руб.", "3 км", "3 кг", "3 миллиметра", "3 miles", "3 mi", "3 mm",
                                "3 milliliter", "3 kr", "3 kg", "3 MB", "3 l", "3 bins", "3 t",
                                "$3 monthly", "$3/m", "3 €/m", "CABLE 3 m", "3 调", "3 조각"))
        assert_reads(text, '.', "3");
}

static void half_a_ratio_is_no_number(void **state)
{
    CREEL_EACH(text, CREEL_LIST("#DIV/0!", "-/5", "? / 10", "N/A/5", "/5", "stars/5"))
        assert_reads(text, '.', "null");
    assert_reads("S/ 50", '.', "50");
    assert_reads("S/.50", '.', "50");
}

static void the_warning_names_the_field_and_the_cause(void **state)
{
    number_in("1 299,50 €", '.');
    assert_string_equal(warning,
                        "product.price: \"1 299,50 €\" does not fit the decimal_mark setting");
    number_in("Sold out", '.');
    assert_string_equal(warning, "product.price: \"Sold out\" holds no number");
    assert_string_equal(number_in(NULL, '.'), "null");
    assert_null(warning);
}

static void random_prices_read_back(void **state)
{
    static const char *const styles[][2] = {
        {".", ","}, {",", "."}, {",", "\u00a0"}, {".", "'"}, {".", ""}};
    uint64_t seed = 7;

    for (size_t round = 0; round < 3000; round++) {
        const char *const *style = styles[round % CREEL__COUNT(styles)];
        uint64_t whole = next_random(&seed) >> (22 + round % 42), rest = whole;
        const char *text = creel_format("%s%02zu €", style[0], round % 100);

        for (; rest >= 1000; rest /= 1000)
            text = creel_format("%s%03" PRIu64 "%s", style[1], rest % 1000, text);

        const char *plain = creel_format("%" PRIu64 ".%02zu", whole, round % 100);
        text = creel_format("%" PRIu64 "%s", rest, text);
        assert_reads(text, *style[0], creel_value_json(creel_value_parse(plain)));
        assert_reads(text, 0, creel_value_json(creel_value_parse(plain)));
    }
}

static void auto_reads_by_form_then_currency_then_language(void **state)
{
    static const char *const cases[][3] = {
        {"1.299,00 €", "en", "1299.0"},
        {"$1,299.00", "de", "1299.0"},
        {"12,5", "", "12.5"},
        {"1.144.000", "", "1144000"},
        {"1,23,456", "de", "123456"},
        {"0,299", "en", "0.299"},
        {"1234,567", "", "1234.567"},
        {"1 299,500", "en", "1299.5"},
        {"CHF 1'049,95", "", "1049.95"},
        {"1.299,- Kč", "", "1299"},
        {"Rp 47.500", "en", "47500"},
        {"250.000₫", "", "250000"},
        {"3,990 Ft", "hu", "3990"},
        {"12,000원", "", "12000"},
        {"1.299 kr.", "", "1299"},
        {"1.299 €", "", "1299"},
        {"1.299 TL", "en", "1299"},
        {"KD 12.500", "", "12.5"},
        {"12,500 DT", "fr", "12.5"},
        {"$12.990", "es-CL", "12990"},
        {"$1,299", "es", "1299"},
        {"$3.499", "en-US", "3.499"},
        {"$3.499/gal", "", "3.499"},
        {"1,799 €", "de", "1.799"},
        {"1.299", "de", "1299"},
        {"1.299", "de-CH", "1.299"},
        {"1.299", "en", "1.299"},
        {"1,299", "fr", "1.299"},
        {"1,299", "es-MX", "1299"},
        {"1,299 reviews", "", "1299"},
        {"19€99", "", "19.99"},
        {"€19⁹⁹", "", "19.99"},
        {"$119. 95", "", "119.95"},
        {"١٬٢٩٩٫٥٠ ر.س", "", "1299.5"},
        {"$5.99 $5.99", "", "5.99"},
        {"1.299", "", "null"},
        {"$12.990", "", "null"},
        {"€1.299", "en", "null"},
        {"1,250 kg", "", "null"},
        {"1,299", "es", "null"},
        {"1.2.3", "", "null"},
        {"1,234,56", "", "null"},
        {"12.03.2020", "de", "null"},
        {"$5 $6", "", "null"},
        {"5€10€", "", "null"},
        {"192.168.1.1", "", "null"},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        creel__conventions how = {.language = cases[i][1]};
        creel_value number;
        const char *problem = creel__number_parse(creel__span_of(cases[i][0]), &how, &number);
        const char *actual = problem ? "null" : creel_value_json(&number);

        if (strcmp(actual, cases[i][2]) != 0)
            fail_msg("\"%s\" in \"%s\" gave %s", cases[i][0], cases[i][1], actual);
    }
}

static void a_currency_is_given_only_when_it_is_clear(void **state)
{
    static const char *const cases[][4] = {
        {"1.299,00 €", "", NULL, "EUR"},
        {"EUR", "", NULL, "EUR"},
        {"R$ 5", "", NULL, "BRL"},
        {"US $5", "en-CA", NULL, "USD"},
        {"$5 CAD", "en-US", NULL, "CAD"},
        {"$5", "en", NULL, "USD"},
        {"$5", "en-US", "shop.com.au", "AUD"},
        {"$5", "es-MX", NULL, "MXN"},
        {"£5", "", NULL, "GBP"},
        {"50,- Kč", "", NULL, "CZK"},
        {"5 kr", "sv", NULL, "SEK"},
        {"¥5", "zh", NULL, "CNY"},
        {"¥5", "ja", NULL, "JPY"},
        {"3,500円(税込)", "", NULL, "JPY"},
        {"Rp47.500", "", NULL, "IDR"},
        {"5 рублей", "", NULL, "RUB"},
        {"Rs. 5", "en-PK", NULL, "PKR"},
        {"S/ 50", "", NULL, "PEN"},
        {"TRY IT FOR 5 €", "", NULL, "EUR"},
        {"5", "de", NULL, ""},
        {"$5", "es", NULL, ""},
        {"5,50 $", "fr", NULL, ""},
        {"5 kr", "en", NULL, ""},
        {"£5 (6 €)", "", NULL, ""},
        {"5 kg", "", NULL, ""},
        {"$1,299.00", "", NULL, "USD"},
        {"$12.990", "", NULL, ""},
        {"\u00a0\xa0NOK", "", NULL, ""},
        {"BZ$5", "en", NULL, ""},
        {"50p.", "en", NULL, ""},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++) {
        creel__conventions how = {.language = cases[i][1], .host = cases[i][2]};
        char code[4];
        const char *actual =
            creel__currency_parse(creel__span_of(cases[i][0]), &how, code) ? "" : code;

        if (strcmp(actual, cases[i][3]) != 0)
            fail_msg("\"%s\" in \"%s\" gave \"%s\"", cases[i][0], cases[i][1], actual);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_decimal_mark_settles_the_reading),
        cmocka_unit_test(auto_reads_by_form_then_currency_then_language),
        cmocka_unit_test(a_currency_is_given_only_when_it_is_clear),
        cmocka_unit_test(words_and_signs_may_surround_the_number),
        cmocka_unit_test(doubtful_text_is_never_a_number),
        cmocka_unit_test(a_scale_word_is_not_taken_for_a_unit),
        cmocka_unit_test(half_a_ratio_is_no_number),
        cmocka_unit_test(the_warning_names_the_field_and_the_cause),
        cmocka_unit_test(random_prices_read_back),
    };

    return cmocka_run_group_tests(tests, enter_scope, leave_scope);
}

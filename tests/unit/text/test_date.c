#include "support/unit.h"

#include "text/date.h"

#include <creel/plugin.h>

#include <time.h>

static const int64_t now = 1616155200; /* 2021-03-19T12:00:00Z */

static const char *read_in(const char *text, const char *language)
{
    creel__conventions how = {.language = language, .now = now};
    creel__date date;

    return creel__date_parse(creel__span_of(text), &how, &date) ? "" : creel_format("%s", date.iso);
}

/* `expected` may leave off the end of the time; "" is a refusal. */
static void assert_all(const char *const *texts, const char *language, const char *expected)
{
    const char *whole =
        *expected ? creel_format("%s%s", expected, &"0000-00-00T00:00:00Z"[strlen(expected)]) : "";
    size_t wrong = 0;

    CREEL_EACH(text, texts) {
        if (strcmp(read_in(text, language), whole) != 0) {
            print_error("\"%s\" gave \"%s\", not \"%s\"\n", text, read_in(text, language), whole);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void mail_and_programs_write_one_moment_in_many_ways(void **state)
{
    assert_all(
        CREEL_LIST("Tue, 03 Jun 2003 09:39:00 GMT", "3 jun 03 9:39",
                   "Tue, 03 Jun 2003 17:39:00 GMT+0800", "Tuesday, 03-Jun-03 04:39:00 -0500",
                   "Tue Jun  3 09:39:00 2003", "Tue Jun 03 09:39:00 +0000 2003",
                   "Tue, 03 Jun 2003 15:09:00 +0530 (IST)", "03 Jun 2003 05:39 EDT",
                   "Jun 3, 2003 11:39:00 CEST", "03 Jun 2003 09:39:00 Z", "03 Jun 2003 08:39:00 A",
                   "3 Jun 2003 11:39 +02:00", "3 Jun 2003 12:39 UTC+3",
                   "Tue Jun 03 2003 17:39:00 GMT+0800 (China Standard Time)",
                   "June 3, 2003 at 5:39 a.m. ET", "2003-06-03T09:39:00.250Z",
                   "2003-06-03T04:39-05:00", "2003-06-03 11:39:00+02", "20030603T093900Z",
                   "20030603093900", "1054633140", "1054633140000", "1054633140.5",
                   "/Date(1054633140000+0200)/", "9:39 AM · Jun 3, 2003", "2003/06/03 09:39",
                   "2003-06-03 09:39:00 +0000 UTC", "2003-06-03T11:39:00+02:00[Europe/Paris]"),
        NULL, "2003-06-03T09:39");
    assert_all(CREEL_LIST("2 Jan 71"), NULL, "1971-01-02");
}

static void a_day_is_read_in_many_languages(void **state)
{
    assert_all(
        CREEL_LIST("Nov. 6, 2020", "Friday November 6, 2020", "6th of November 2020", "6th Nov '20",
                   "6° de noviembre de 2020", "Posted on Nov 6th, 2020 by Ann",
                   "Nov 6, 2020 (3 days ago)", "2020年11月6日", "２０２０年１１月６日（金）",
                   "令和2年11月6日", "民國109年11月6日", "2020년 11월 6일 금요일", "2020. 11. 6.",
                   "6. November 2020", "viernes, 6 de noviembre de 2020", "le 6 novembre 2020",
                   "sexta-feira, 6 de nov. de 2020", "6 ноября 2020 г.", "6 листопада 2020",
                   "6 Kasım 2020 Cuma", "6 KASIM 2020", "6 Νοεμβρίου 2020", "2020. november 6.",
                   "6. marraskuuta 2020", "ngày 6 tháng 11 năm 2020", "6 thg 11, 2020",
                   "٦ نوفمبر ٢٠٢٠", "6 تشرين الثاني 2020", "۱۶ آبان ۱۳۹۹", "6 בנובמבר 2020",
                   "6 พฤศจิกายน 2563", "6 พ.ย. 2563", "6 नवंबर 2020", "৬ নভেম্বর, ২০২০",
                   "Jumat, 6 November 2020", "20201106"),
        NULL, "2020-11-06");
    assert_all(CREEL_LIST("6 listopada 2020"), "pl", "2020-11-06");
    assert_all(CREEL_LIST("6. listopada 2020."), "hr", "2020-10-06");
    assert_all(CREEL_LIST("mar, 3 nov 2020", "mar. 3 de noviembre de 2020"), "es", "2020-11-03");
    assert_all(CREEL_LIST("Mar 3, 2020", "mar, 3 mar 2020", "3 mars 2020", "3. März 2020"), NULL,
               "2020-03-03");
    assert_all(CREEL_LIST("1er août 2020", "1 aout 2020", "1 ago 2020"), "fr", "2020-08-01");
    assert_all(CREEL_LIST("1399/08/16"), "fa", "2020-11-06");
}

static void a_time_of_day_is_read_in_many_languages(void **state)
{
    assert_all(CREEL_LIST("Nov 6, 2020 2:30 PM", "2.30pm, 6 November 2020",
                          "6. November 2020, 14.30 Uhr", "6 novembre 2020 à 14h30",
                          "6 novembre 2020 à 14 h 30", "2020年11月6日 下午2:30",
                          "2020年11月6日 14時30分", "2020년 11월 6일 오후 2시 30분",
                          "2020년 11월 6일 PM 2시 30분", "6 de noviembre de 2020, 2:30 p. m.",
                          "6 ноября 2020, 17:30 МСК", "6 November 2020 pukul 21.30 WIB",
                          "14:30 - 6 Nov 2020", "6 نوفمبر 2020 2:30 م"),
               NULL, "2020-11-06T14:30");
    assert_all(
        CREEL_LIST("Nov 6, 2020 12:00 am", "Nov 5, 2020 6 pm Central", "Nov 5, 2020 7 p.m. ET"),
        NULL, "2020-11-06");
    assert_all(CREEL_LIST("Nov 6, 2020 05:30 IST"), "en-IN", "2020-11-06");
}

static void a_time_ago_counts_from_now(void **state)
{
    assert_all(CREEL_LIST("3 hours ago", "Updated about 3 hrs ago", "3h ago", "vor 3 Stunden",
                          "il y a 3 heures", "hace 3 horas", "há 3 horas", "3 horas atrás",
                          "3 ore fa", "3 часа назад", "3 godziny temu", "3小时前", "3時間前",
                          "3시간 전", "3 saat önce", "منذ 3 ساعات", "3 jam yang lalu",
                          "3 giờ trước", "180 minutes ago"),
               NULL, "2021-03-19T09");
    assert_all(CREEL_LIST("an hour ago", "vor einer Stunde", "hace una hora", "час назад"), NULL,
               "2021-03-19T11");
    assert_all(
        CREEL_LIST("Yesterday at 10:30", "gestern, 10:30 Uhr", "昨天 10:30", "вчера в 10:30"), NULL,
        "2021-03-18T10:30");
    assert_all(CREEL_LIST("today", "Posted: today", "aujourd'hui"), NULL, "2021-03-19");
    assert_all(CREEL_LIST("3 months ago", "3个月前"), NULL, "2020-12-19T12");
    assert_all(CREEL_LIST("2 years ago", "2年前"), NULL, "2019-03-19T12");
    assert_all(CREEL_LIST("just now"), NULL, "2021-03-19T12");
}

static void a_number_may_be_a_word_or_be_left_out(void **state)
{
    assert_all(CREEL_LIST("two hours ago", "قبل ساعتين", "לפני שעתיים"), NULL, "2021-03-19T10");
    assert_all(CREEL_LIST("godzinę temu", "годину тому", "một giờ trước", "un'ora fa"), NULL,
               "2021-03-19T11");
    assert_all(CREEL_LIST("half an hour ago"), NULL, "2021-03-19T11:30");
    assert_all(CREEL_LIST("twenty one days ago", "iki saat önce", "more than a year ago"), NULL,
               "");
}

static void words_beside_a_date_do_not_change_it(void **state)
{
    assert_all(CREEL_LIST("Nov 6, 2020 · 5 min read", "6 Nov 2020, 15 comments"), NULL,
               "2020-11-06");
    assert_all(CREEL_LIST("10:30 du 6 novembre 2020", "10:30 em 6 de novembro de 2020",
                          "2020年11月6日 JST 19:30", "2020年11月6日 GMT+8 18:30",
                          "T6, 6 thg 11 2020 10:30"),
               NULL, "2020-11-06T10:30");
    assert_all(CREEL_LIST("12:30 de 6 de novembro de 2020"), "pt", "2020-11-06T12:30");
    assert_all(CREEL_LIST("2020. nov. 6. du. 2:30", "Nov 6, 2020 2:30p"), "hu", "2020-11-06T14:30");
}

static void the_locale_settles_the_order_of_digits(void **state)
{
    CREEL_EACH(language, CREEL_LIST("en-GB", "de", "pt_BR", "en-IN"))
        assert_all(CREEL_LIST("03/04/2021", "3.4.21", "03-04-2021"), language, "2021-04-03");
    assert_all(CREEL_LIST("03/04/2021", "3/4/21"), "en-US", "2021-03-04");
    assert_all(CREEL_LIST("21/03/04"), "ja", "2021-03-04");
    CREEL_EACH(language, CREEL_LIST("", "en", "en-CA", "ja"))
        assert_all(CREEL_LIST("03/04/2021"), language, "");
    assert_all(CREEL_LIST("25/12/2021", "12/25/2021", "25.12.2021"), NULL, "2021-12-25");
    assert_all(CREEL_LIST("04/04/2021"), NULL, "2021-04-04");
}

static void what_is_not_one_whole_date_is_refused(void **state)
{
    assert_all(CREEL_LIST("", "Jun 2003", "June 3", "2003", "10:30", "3 Jun 2003 24:00",
                          "32 Jun 2003", "2023-02-30", "0001-01-01T00:00:00",
                          "Mon, 01 Jan 0001 00:00:00 +0000", "3 Jun 99999999999999999999",
                          "3-5 June 2003", "June 3-15", "3 June 2003 - 5 June 2003",
                          "3 Jun 2003 10:00-11:00", "3 Jun 2003 10:00 IST", "3 Jun 2003 10:00 XYZT",
                          "3 Jun 2003 10:00 Europe/Paris", "6 listopada 2020", "Order today",
                          "Buy now", "1.5 hours ago", "30+ days ago", "12345", "5551234567",
                          "May 3, 15 comments", "March 2019, 12 comments",
                          "3 Jun 2003 10:00 Eastern European Time", "1442/03/20", "कल", "1.2.3",
                          "\xff\xfe 3"),
               NULL, "");
}

/* Programs write the year 1 for a date that was never set. */
static void a_year_of_four_digits_gains_no_century(void **state)
{
    assert_all(CREEL_LIST("0001-01-01", "0001-01-01T00:00:00Z", "0000-01-01", "01/01/0001",
                          "Mon, 01 Jan 0001 00:00:00 +0000", "January 1, 0001", "00010101",
                          "00010101T000000Z", "0001年1月1日", "0099-12-31"),
               NULL, "");
    assert_all(CREEL_LIST("1 Jan 01", "01年1月1日"), NULL, "2001-01-01");
}

static void random_moments_read_back(void **state)
{
    static const char *const formats[] = {"%a, %d %b %Y %T GMT", "%B %e, %Y at %I:%M:%S %p",
                                          "%FT%TZ", "%Y年%m月%d日 %T", "%c"};
    uint64_t seed = 11;

    for (size_t round = 0; round < 2000; round++) {
        time_t moment = (time_t)(next_random(&seed) % 4000000000u);
        char text[80], iso[32];
        struct tm parts;

        gmtime_r(&moment, &parts);
        strftime(text, sizeof text, formats[round % CREEL__COUNT(formats)], &parts);
        strftime(iso, sizeof iso, "%FT%TZ", &parts);
        assert_all(CREEL_LIST(text), NULL, iso);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mail_and_programs_write_one_moment_in_many_ways),
        cmocka_unit_test(a_day_is_read_in_many_languages),
        cmocka_unit_test(a_time_of_day_is_read_in_many_languages),
        cmocka_unit_test(a_time_ago_counts_from_now),
        cmocka_unit_test(a_number_may_be_a_word_or_be_left_out),
        cmocka_unit_test(words_beside_a_date_do_not_change_it),
        cmocka_unit_test(the_locale_settles_the_order_of_digits),
        cmocka_unit_test(what_is_not_one_whole_date_is_refused),
        cmocka_unit_test(a_year_of_four_digits_gains_no_century),
        cmocka_unit_test(random_moments_read_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

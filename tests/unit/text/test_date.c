#include "support/unit.h"

#include "text/date.h"

static time_t seconds_of(const char *text)
{
    time_t seconds;

    return creel__mail_date(text, &seconds) ? seconds : -1;
}

static void one_moment_is_read_however_it_is_written(void **state)
{
    static const char *const forms[] = {
        "Tue, 03 Jun 2003 09:39:00 GMT",
        "3 jun 03 9:39",
        "Tue, 03 Jun 2003 11:39:00 GMT+0200",
        "Tuesday, 03-Jun-03 04:39:00 -0500",
        "Tue Jun  3 09:39:00 2003",
        "Tue, 03 Jun 2003 15:09:00 +0530 (IST)",
        "03 Jun 2003 05:39 EDT",
        "Jun 3, 2003 11:39:00 CEST",
        "03 Jun 2003 09:39:00 Z",
        "03 Jun 2003 08:39:00 A",
    };

    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        assert_int_equal(seconds_of(forms[i]), 1054633140);
    assert_int_equal(seconds_of("2 Jan 71"), 366 * 86400);
}

static void what_is_not_understood_is_refused(void **state)
{
    static const char *const forms[] = {
        "",
        "Jun 2003",
        "3 Juin 2003",
        "3 Jun 2003 24:00",
        "3 Jun 2003 09:39 PM",
        "32 Jun 2003",
        "3 Jun 99999999999999999999",
        "3 Jun 2003 09:39 +02:00",
    };

    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        assert_int_equal(seconds_of(forms[i]), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_moment_is_read_however_it_is_written),
        cmocka_unit_test(what_is_not_understood_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

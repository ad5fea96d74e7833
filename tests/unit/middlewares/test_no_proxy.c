#include "support/unit.h"

#include "middlewares/support/no_proxy.h"

static void domains_cover_their_subdomains(void **state)
{
    const char *list = "Shop.test, .inner.test *.star.test,,port.test:8080";

    assert_true(creel__no_proxy_covers(list, "http://shop.test/"));
    assert_true(creel__no_proxy_covers(list, "https://user@www.shop.test:444/"));
    assert_true(creel__no_proxy_covers(list, "http://inner.test/"));
    assert_true(creel__no_proxy_covers(list, "http://a.star.test/"));
    assert_true(creel__no_proxy_covers(list, "http://port.test:8080/"));
    assert_false(creel__no_proxy_covers(list, "http://port.test/"));
    assert_false(creel__no_proxy_covers(list, "http://myshop.test/"));
    assert_true(creel__no_proxy_covers("*", "http://myshop.test/"));
    assert_false(creel__no_proxy_covers(NULL, "http://shop.test/"));
}

static void addresses_match_as_numbers(void **state)
{
    const char *list = "172.16.0.0/12,127.0.0.1,0.9,::1,[fd00::2]:81,fe80::/10,10.0.0.0/99";

    assert_true(creel__no_proxy_covers(list, "http://172.31.4.5/"));
    assert_false(creel__no_proxy_covers(list, "http://172.32.0.0/"));
    assert_true(creel__no_proxy_covers(list, "http://127.0.0.1:81/"));
    assert_false(creel__no_proxy_covers(list, "http://10.0.0.9/"));
    assert_true(creel__no_proxy_covers(list, "http://[::1]/"));
    assert_true(creel__no_proxy_covers(list, "http://[fd00::2]:81/"));
    assert_false(creel__no_proxy_covers(list, "http://[fd00::2]/"));
    assert_true(creel__no_proxy_covers(list, "http://[febf::1]/"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(domains_cover_their_subdomains),
        cmocka_unit_test(addresses_match_as_numbers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

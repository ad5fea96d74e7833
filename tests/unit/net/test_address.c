#include "support/unit.h"

#include "net/address.h"

#include <arpa/inet.h>

static void check(const char *text, bool expected)
{
    struct sockaddr_in v4 = {.sin_family = AF_INET};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6};
    bool is_v4 = inet_pton(AF_INET, text, &v4.sin_addr) == 1;

    assert_true(is_v4 || inet_pton(AF_INET6, text, &v6.sin6_addr) == 1);
    if (creel__address_is_private(is_v4 ? (struct sockaddr *)&v4 : (struct sockaddr *)&v6) !=
            expected ||
        creel__host_is_private(creel__span_of(text)) != expected)
        fail_msg("%s should be %s", text, expected ? "private" : "public");
}

static void private_ranges_are_known_to_their_edges(void **state)
{
    static const char *const addresses[] = {"0.0.0.0",
                                            "127.0.0.1",
                                            "127.255.255.255",
                                            "10.0.0.0",
                                            "10.255.255.255",
                                            "172.16.0.0",
                                            "172.31.255.255",
                                            "192.168.0.1",
                                            "169.254.0.1",
                                            "100.64.0.0",
                                            "100.127.255.255",
                                            "198.19.0.1",
                                            "224.0.0.1",
                                            "255.255.255.255",
                                            "::",
                                            "::1",
                                            "fe80::1",
                                            "fc00::1",
                                            "fdff::1",
                                            "ff02::1",
                                            "::ffff:10.0.0.1",
                                            "64:ff9b::7f00:1",
                                            "2002:c0a8:1::"};

    for (size_t i = 0; i < CREEL__COUNT(addresses); i++)
        check(addresses[i], true);
}

static void their_neighbours_are_public(void **state)
{
    static const char *const addresses[] = {
        "9.255.255.255",      "11.0.0.0",           "126.255.255.255", "128.0.0.0",
        "172.15.255.255",     "172.32.0.0",         "192.169.0.0",     "169.255.0.0",
        "100.63.255.255",     "100.128.0.0",        "223.255.255.255", "2001:db8::1",
        "::ffff:203.0.113.1", "64:ff9b::cb00:7101", "2002:cb00:7101::"};

    for (size_t i = 0; i < CREEL__COUNT(addresses); i++)
        check(addresses[i], false);
}

static void only_localhost_is_private_by_name(void **state)
{
    assert_true(creel__host_is_private(creel__span_of("localhost")));
    assert_true(creel__host_is_private(creel__span_of("a.localhost.")));
    assert_true(creel__host_is_private(creel__span_of("[::1]")));
    assert_false(creel__host_is_private(creel__span_of("notlocalhost")));
    assert_false(creel__host_is_private(creel__span_of("127.0.0.1.example.com")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(private_ranges_are_known_to_their_edges),
        cmocka_unit_test(their_neighbours_are_public),
        cmocka_unit_test(only_localhost_is_private_by_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

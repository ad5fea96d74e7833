#include "support/unit.h"

#include "middlewares/support/common.h"
#include "middlewares/support/robots_rules.h"

#include <fnmatch.h>
#include <stdio.h>

static bool allows_agent(const char *file, const char *agent, const char *path)
{
    creel__robots *rules = creel__robots_parse(file, strlen(file), agent);
    bool allowed = creel__robots_allow(rules, path);

    creel__robots_free(rules);
    return allowed;
}

static bool allows(const char *file, const char *path)
{
    return allows_agent(file, "Creel/1.0 (web crawler)", path);
}

static double delay_of(const char *file)
{
    creel__robots *rules = creel__robots_parse(file, strlen(file), "Creel");
    double delay = creel__robots_delay(rules);

    creel__robots_free(rules);
    return delay;
}

static void public_cases_pass(void **state)
{
    char *json = read_vector("robots/cases.json", NULL);
    const creel_value *cases = creel_value_parse(json);

    assert_true(creel_value_count(cases) > 100);
    CREEL_EACH(one, creel_value_members(cases)) {
        const char *url = creel_url_join(NULL, creel_value_text(creel_value_get(one, "url")));
        bool allowed =
            allows_agent(creel_value_text(creel_value_get(one, "robots")),
                         creel_value_text(creel_value_get(one, "agent")), view_url(url).path);

        if (allowed != creel_value_bool(creel_value_get(one, "allowed"), false))
            fail_msg("%s", creel_value_json(one));
    }
    free(json);
}

static void our_group_replaces_the_general_one(void **state)
{
    const char *file = "User-agent: *\nDisallow: /a\n\n"
                       "User-agent: other\nUser-agent: CREEL/2\nDisallow: /b\n\n"
                       "User-agent: creel-news\nDisallow: /c\n\nUser-agent: creel\nDisallow: /d\n";

    assert_true(allows(file, "/a"));
    assert_false(allows(file, "/b"));
    assert_true(allows(file, "/c"));
    assert_false(allows(file, "/d"));
    assert_false(allows_agent(file, "stranger", "/a"));
    assert_false(allows_agent("User-agent:\nAllow: /\nUser-agent: *\nDisallow: /", "", "/a"));
}

static void the_longest_rule_wins_and_allow_wins_a_tie(void **state)
{
    const char *file = "User-agent: *\nDisallow: /\nAllow: /shop\nDisallow: /shop/cart\n"
                       "Disallow: /shop/x\nAllow: /shop/x\nDisallow: /shop/*.pdf$\n";

    assert_false(allows(file, "/about"));
    assert_true(allows(file, "/shop/1"));
    assert_false(allows(file, "/shop/cart/1"));
    assert_true(allows(file, "/shop/x"));
    assert_false(allows(file, "/shop/a.pdf#page=2"));
    assert_true(allows(file, "/shop/a.pdf?x"));
    assert_true(allows(file, "/robots.txt"));
}

static void spellings_of_one_path_are_equal(void **state)
{
    const char *file = "User-agent: *\nDisallow: /café\nDisallow: /%7ea\nDisallow: /b%2fc\n"
                       "Disallow: /my file\nDisallow: /q?it's\nDisallow: /100%\nDisallow: /x|y";

    assert_false(allows(file, "/caf%c3%a9"));
    assert_false(allows(file, "/~a"));
    assert_false(allows(file, "/b%2Fc"));
    assert_true(allows(file, "/b/c"));
    assert_false(allows(file, "/my%20file"));
    assert_false(allows(file, "/q?it%27s"));
    assert_false(allows(file, "/100%25"));
    assert_false(allows(file, "/x%7Cy"));
}

static void files_are_read_as_people_save_them(void **state)
{
    assert_false(allows("\xEF\xBB\xBFUser-agent: *\nDisallow: /a", "/a"));
    assert_false(allows("user-agent : * # all\r\n\r\n DISALLOW:/a \t\r\n", "/a"));
    assert_false(allows("User-agent: *\rDisallow /a\r", "/a"));
    assert_true(allows("User-agent: *\nDisallow:\n", "/a"));
    assert_true(allows("Disallow: /a\n", "/a"));
    assert_true(allows("", "/a"));
}

static void crawl_delay_belongs_to_the_agents_above_it(void **state)
{
    assert_true(delay_of("User-agent: *\nCrawl-delay: 2.5") == 2.5);
    assert_true(delay_of("User-agent: *\nCrawl-delay: 9\nAllow: /\nUser-agent: creel\nAllow: /") ==
                0);
    assert_true(delay_of("User-agent: *\nCrawl-delay: 1\n\nUser-agent: other\nCrawl-delay: 30") ==
                1);
    assert_true(delay_of("User-agent: other\nCrawl-delay: 30\n\nUser-agent: *\nDisallow: /a") == 0);
    assert_true(delay_of("User-agent: *\nCrawl-delay: -1\nCrawl-delay: nan") == 0);
}

static void a_line_cut_by_the_size_limit_is_ignored(void **state)
{
    const char *head = "User-agent: *\n#", *tail = "\nDisallow: /in\nDisallow: /";
    char *file = allocated(calloc(1, CREEL__ROBOTS_MAX_BYTES + 100));

    memset(file, '#', CREEL__ROBOTS_MAX_BYTES);
    memcpy(file, head, strlen(head)); /* NOLINT(bugprone-not-null-terminated-result) */
    sprintf(file + CREEL__ROBOTS_MAX_BYTES - strlen(tail), "%scut\nDisallow: /past\n", tail);
    assert_false(allows(file, "/in"));
    assert_true(allows(file, "/cut"));
    assert_true(allows(file, "/past"));
    free(file);
}

static void many_stars_do_not_make_matching_explode(void **state)
{
    char file[500] = "User-agent: *\nDisallow: /", path[2000] = "/";
    char *end = file + strlen(file);

    for (int i = 0; i < 200; i++)
        end = stpcpy(end, "*a");
    stpcpy(end, "*b$");
    memset(path + 1, 'a', sizeof path - 2);
    assert_true(allows(file, path));
    path[sizeof path - 2] = 'b';
    assert_false(allows(file, path));
}

static void random_text(uint64_t *seed, const char *alphabet, size_t longest, char *text)
{
    size_t len = next_random(seed) % longest;

    *text++ = '/';
    while (len--)
        *text++ = alphabet[next_random(seed) % strlen(alphabet)];
    *text = '\0';
}

static void random_rules_agree_with_the_system_glob(void **state)
{
    uint64_t seed = 9309;
    int forbidden = 0;

    for (int round = 0; round < 5000; round++) {
        char file[300] = "User-agent: *\n", path[16], pattern[16], glob[20];
        size_t best_len = 0;
        bool expected = true;

        random_text(&seed, "ab/", 8, path);
        for (int i = 0; i < 5; i++) {
            bool allow = next_random(&seed) % 2, anchored = next_random(&seed) % 3 == 0;

            random_text(&seed, "ab/*", 6, pattern);
            sprintf(file + strlen(file), "%s: %s%s\n", allow ? "Allow" : "Disallow", pattern,
                    anchored ? "$" : "");
            sprintf(glob, "%s%s", pattern, anchored ? "" : "*");

            size_t len = strlen(pattern) + anchored;
            if (fnmatch(glob, path, 0) == 0 && (len > best_len || (len == best_len && allow))) {
                best_len = len;
                expected = allow;
            }
        }
        if (allows(file, path) != expected)
            fail_msg("%s under\n%s", path, file);
        forbidden += !expected;
    }
    assert_in_range(forbidden, 1000, 4000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(public_cases_pass),
        cmocka_unit_test(our_group_replaces_the_general_one),
        cmocka_unit_test(the_longest_rule_wins_and_allow_wins_a_tie),
        cmocka_unit_test(spellings_of_one_path_are_equal),
        cmocka_unit_test(files_are_read_as_people_save_them),
        cmocka_unit_test(crawl_delay_belongs_to_the_agents_above_it),
        cmocka_unit_test(a_line_cut_by_the_size_limit_is_ignored),
        cmocka_unit_test(many_stars_do_not_make_matching_explode),
        cmocka_unit_test(random_rules_agree_with_the_system_glob),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

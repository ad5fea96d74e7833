/* Which pages look like shells, and which of them render=auto draws. */
#include "middlewares/render/lessons.h"
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

#define PROSE \
    "<p>Words that were in the page as it was sent, and enough of them to be worth reading."

static creel__outline outline(const char *html)
{
    return creel__page_outline(html, strlen(html), true);
}

static void a_shell_has_a_script_and_nothing_to_read(void **state)
{
    assert_true(
        outline("<title>Shop</title><div id=root></div><script src=a.js></script>").is_shell);
    assert_true(
        outline("<SCRIPT type='module'>a<b</SCRIPT><noscript>" PROSE "</noscript>").is_shell);
    assert_true(
        outline(PROSE "<a href=/>Home</a><div id=\"app\">\n</div><script>x</script>").is_shell);
    assert_false(outline("<div id=root></div>").is_shell);
    assert_false(outline(PROSE "<script src=a.js></script>").is_shell);
    assert_false(outline("<a href=/next>Next</a><script src=a.js></script>").is_shell);
    assert_false(outline("<script type=application/ld+json>{}</script>").is_shell);
    assert_false(outline("<!-- <script>x</script> -->").is_shell);
}

static void a_page_cut_anywhere_is_read_within_its_bytes(void **state)
{
    static const char html[] = "<!-- a --><div id='root'></div><script type=\"module\" "
                               "src=/a/b.js?v=1>f('x', \"y\")</script><a href=/>b</a>";

    for (size_t len = 1; len < sizeof html; len++) {
        char *cut = memcpy(malloc(len), html, len);
        creel__outline found = creel__page_outline(cut, len, true);

        assert_int_equal(found.scripts, outline(creel_format("%.*s", (int)len, html)).scripts);
        free(cut);
    }
}

static void scripts_are_known_by_their_names_and_code(void **state)
{
    assert_int_equal(
        outline("<script src=../app.js?v=a></script><script>f(1, 'a')</script>").scripts,
        outline("<script src=/s/app.js></script><script>f(22, 'bb')</script>").scripts);
    assert_int_not_equal(outline("<script src=app.js></script>").scripts,
                         outline("<script src=ads.js></script>").scripts);
}

/* Whether the page was drawn. */
static bool visit(creel__lessons *lessons, const char *path, creel__outline page, bool changes)
{
    creel__treatment treatment = creel__lessons_decide(lessons, path, page);

    if (treatment == CREEL__SAMPLE)
        creel__lessons_learn(lessons, path, page, changes);
    return treatment != CREEL__LEAVE_AS_SENT;
}

static void a_static_site_costs_a_few_pages_whatever_its_shape(void **state)
{
    for (int folders = 1; folders <= 625; folders *= 5) {
        for (uint32_t scripts = 1; scripts <= 1000; scripts *= 10) {
            creel__lessons lessons = {0};
            int drawn = 0;

            for (int n = 0; n < 10000; n++) {
                const char *path =
                    creel_format("/%c%c/%d", 'a' + n % folders % 25, 'a' + n % folders / 25, n);

                drawn += visit(&lessons, path, (creel__outline){false, n % scripts + 1}, false);
            }
            assert_in_range(drawn, 1, 9);
            free(lessons.groups);
        }
    }
}

static void a_drawn_part_is_found_among_static_ones_with_the_same_scripts(void **state)
{
    const creel__outline page = {false, 7};
    creel__lessons lessons = {0};

    for (int n = 0; n < 3; n++)
        visit(&lessons, creel_format("/%c/page", 'a' + n), page, false);
    assert_true(visit(&lessons, "/product/1", page, true));
    free(lessons.groups);

    lessons = (creel__lessons){0};
    for (int n = 0; n < 5; n++)
        visit(&lessons, creel_format("/%c/page", 'a' + n), page, false);
    for (int n = 0; n < 20; n++)
        visit(&lessons, "/product/1", page, true);
    assert_int_equal(creel__lessons_decide(&lessons, "/product/1", page), CREEL__SAMPLE);
    assert_int_equal(creel__lessons_learn(&lessons, "/product/1", page, true), 20);
    free(lessons.groups);
}

static void others_wait_for_a_sample_and_follow_its_verdict_after_a_resume(void **state)
{
    const creel__outline page = {false, 7};
    creel__lessons lessons = {0}, resumed = {0};

    assert_true(visit(&lessons, "/blog/a", page, false));
    assert_int_equal(creel__lessons_decide(&lessons, "/shop/1/mug", page), CREEL__SAMPLE);
    assert_int_equal(creel__lessons_decide(&lessons, "/shop/2/cup", page), CREEL__ASK_AGAIN);
    creel__lessons_learn(&lessons, "/shop/1/mug", page, true);
    creel__lessons_load(&resumed, creel__lessons_save(&lessons));
    assert_int_equal(creel__lessons_decide(&resumed, "/shop/30/pot/", page), CREEL__DRAW);
    assert_int_equal(creel__lessons_decide(&resumed, "/blog/b?x=/y", page), CREEL__LEAVE_AS_SENT);
    free(lessons.groups);
    free(resumed.groups);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shell_has_a_script_and_nothing_to_read),
        cmocka_unit_test(a_page_cut_anywhere_is_read_within_its_bytes),
        cmocka_unit_test(scripts_are_known_by_their_names_and_code),
        cmocka_unit_test(a_static_site_costs_a_few_pages_whatever_its_shape),
        cmocka_unit_test(a_drawn_part_is_found_among_static_ones_with_the_same_scripts),
        cmocka_unit_test(others_wait_for_a_sample_and_follow_its_verdict_after_a_resume),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

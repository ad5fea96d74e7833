/* The input is a selector, then optionally a NUL and a page. The first match must be the first of
 * all matches, and remembering answers must change none of them. */
#include "base/scope.h"
#include "html/css.h"

#include <creel/select.h>

#include <stdlib.h>

static const char usual_page[] =
    "<div id=a class='b c' lang=en><p>t<a href=x>u</a></p><p></p><ul><li>1<li class=b>2<li>3</ul>"
    "<input type=radio checked disabled><svg><a xlink:href=y /></svg></div>";

static void compare_with_remembering(const creel_node *root, const creel__css_selector *selector)
{
    creel__css_matcher fresh = {creel__document_of(root), creel__xml_node(root),
                                .moves_before_memo = 100000};
    creel__css_matcher remembering = {fresh.document, fresh.scope, .is_memoizing = true};

    for (const xmlNode *node = fresh.scope; node; node = creel__node_next(node, fresh.scope))
        if (creel__is_element(node) && creel__css_matches(&fresh, selector->first, node) !=
                                           creel__css_matches(&remembering, selector->first, node))
            abort();
    creel__css_matcher_clear(&fresh);
    creel__css_matcher_clear(&remembering);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    creel__scope *scope = creel__scope_new(NULL);
    const char *selector = creel__arena_copy(&scope->arena, data, size);
    size_t len = strlen(selector);

    creel__scope_enter(scope);
    if (!creel__css_check(&scope->arena, selector)) {
        const creel_node *root = creel_html_parse(len < size ? selector + len + 1 : usual_page);
        const creel_node *starts[] = {root, creel_css_first(root, "body > * > *")};

        for (size_t i = 0; i < CREEL__COUNT(starts); i++) {
            const creel_node *first = creel_css_first(starts[i], selector);

            if (first != creel_css(starts[i], selector)[0] || scope->failure)
                abort();
            creel_node_text(first);
            creel_node_html(first);
            creel_node_readable_text(first);
        }
        compare_with_remembering(root, creel__query_require(&creel__css_language, selector));
    }
    creel__scope_unref(creel__scope_enter(NULL));
    return 0;
}

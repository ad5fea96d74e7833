/* Any input gives a sound tree, as a page or as a fragment, and the scan finds the tree's links. */
#include "support/html_tree.h"

#include <stdio.h>
#include <stdlib.h>

static void fail_on(const char *fault)
{
    if (fault) {
        fprintf(stderr, "%s\n", fault);
        abort();
    }
}

/* Whether the page may be one of the exceptions in docs/html.md. */
static bool scan_may_differ(creel__span page)
{
    static const char *const tags[] = {"<svg", "<math", "<frameset", "<col", "<selectedcontent"};

    for (size_t at = 0; at < page.len; at++) {
        for (size_t i = 0; page.data[at] == '<' && i < CREEL__COUNT(tags); i++) {
            if (begins_with(page.data + at, page.data + page.len, tags[i]))
                return true;
        }
    }
    return false;
}

static void compare_links(creel__arena *arena, creel__span page, const xmlNode *root)
{
    creel__buffer scanned = {0}, built = {0};
    creel__link_scan scan;

    creel__html_scan(arena, page, false, &scan);
    write_scanned_links(&scanned, &scan);
    write_tree_links(&built, root);
    if (strcmp(creel__buffer_text(&scanned), creel__buffer_text(&built)) != 0)
        fail_on("the scan and the tree have different links");
    creel__buffer_free(&scanned);
    creel__buffer_free(&built);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    creel__span page = {(const char *)data, size};
    creel__arena arena = {0};
    const xmlNode *root = (const xmlNode *)creel__html_parse(&arena, page);

    fail_on(tree_fault(root));
    if (!scan_may_differ(page))
        compare_links(&arena, page, root);
    if (size && data[size - 1] >= 0x80) {
        creel__tag tag = (data[size - 1] - 0x80) % (TAG_FOREIGN - 1) + 1;
        creel__namespace space = tag == TAG_SVG    ? CREEL__SVG
                                 : tag == TAG_MATH ? CREEL__MATHML
                                                   : CREEL__HTML;

        root =
            (const xmlNode *)creel__html_parse_fragment(&arena, page, space, creel__tag_names[tag]);
        fail_on(tree_fault(root));
    }
    creel__arena_clear(&arena);
    return 0;
}

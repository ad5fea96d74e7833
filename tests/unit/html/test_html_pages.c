/* Real pages: the tree against html5lib's, and the link scan against the tree. */
#include "support/html_tree.h"
#include "support/unit.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

enum {
    PAGE_COUNT = 40,
    NO_HTML5LIB = 77,
    NO_PYTHON = 127
};

typedef struct summary {
    const char *title;
    creel__buffer text, links;
} summary;

static summary summarise(const xmlNode *root)
{
    summary found = {0};

    for (const xmlNode *node = root; (node = next_in_tree(root, node));) {
        const char *name = (const char *)node->name;

        if (node->type == XML_TEXT_NODE)
            creel__buffer_add_text(&found.text, (const char *)node->content);
        if (node->type != XML_ELEMENT_NODE)
            continue;
        if (tag_of(node) == TAG_TITLE && !found.title)
            found.title = node->children ? (const char *)node->children->content : "";
        if ((!strcmp(name, "a") || !strcmp(name, "area")) && creel__node_attribute(node, "href"))
            creel__buffer_printf(&found.links, "%s\n", creel__node_attribute(node, "href"));
    }
    return found;
}

static size_t differs(const char *page, const char *what, const char *expected, const char *actual)
{
    size_t at = 0;

    while (expected[at] && expected[at] == actual[at])
        at++;
    if (expected[at] == actual[at])
        return 0;
    print_error("%s: %s at byte %zu: expected \"%.80s\", got \"%.80s\"\n", page, what, at,
                expected + at, actual + at);
    return 1;
}

/* The `data` is NULL at the end of the stream. */
static creel__span read_field(creel__arena *arena, FILE *stream)
{
    char line[32];

    if (!fgets(line, sizeof line, stream))
        return (creel__span){0};

    size_t len = strtoul(line, NULL, 10);
    char *data = creel__arena_zalloc(arena, len + 1);
    assert_int_equal(fread(data, 1, len, stream), len);
    return (creel__span){data, len};
}

static void links_title_and_text_equal_html5libs(void **state)
{
    const char *sanitizers = getenv("CREEL_SANITIZE");
    size_t pages = 0, differences = 0;
    creel__arena arena = {0};

    free(read_vector("pages/index.json", NULL));
    if (sanitizers && *sanitizers) {
        print_message("skipped: html5lib is slow, so only the plain build compares with it\n");
        skip();
    }

    FILE *stream =
        popen("/usr/bin/python3 support/html5lib_pages.py \"$CREEL_VECTORS/pages\"", "r");
    assert_non_null(stream);
    for (const char *name; (name = read_field(&arena, stream).data); pages++) {
        summary ours = summarise((xmlNode *)creel__html_parse(&arena, read_field(&arena, stream)));

        differences +=
            differs(name, "title", read_field(&arena, stream).data, ours.title ? ours.title : "");
        differences +=
            differs(name, "text", read_field(&arena, stream).data, creel__buffer_text(&ours.text));
        differences += differs(name, "links", read_field(&arena, stream).data,
                               creel__buffer_text(&ours.links));
        creel__buffer_free(&ours.text);
        creel__buffer_free(&ours.links);
        creel__arena_clear(&arena);
    }

    int status = pclose(stream);
    if (WEXITSTATUS(status) == NO_HTML5LIB || WEXITSTATUS(status) == NO_PYTHON) {
        print_message("skipped: python3-html5lib is not installed\n");
        skip();
    }
    assert_int_equal(status, 0);
    assert_int_equal(pages, PAGE_COUNT);
    assert_int_equal(differences, 0);
}

static const char *collapsed(creel__arena *arena, const char *text)
{
    const char *spaces = " \t\n\f\r";
    char *copy = creel__arena_strdup(arena, text), *rest;
    creel__buffer out = {0};

    for (char *word = strtok_r(copy, spaces, &rest); word; word = strtok_r(NULL, spaces, &rest))
        creel__buffer_printf(&out, "%s%s", out.len ? " " : "", word);
    return creel__buffer_move(&out, arena);
}

static const char *or_none(const char *text)
{
    return text ? text : "(none)";
}

static size_t scan_differences(const char *name, creel__span page)
{
    creel__arena arena = {0};
    creel__buffer built = {0}, scanned = {0};
    creel__link_scan scan;
    creel_node *document = creel__html_parse(&arena, page);
    summary tree = summarise((xmlNode *)document);

    creel__html_scan(&arena, page, false, &scan);
    write_tree_links(&built, (xmlNode *)document);
    write_scanned_links(&scanned, &scan);

    size_t count =
        differs(name, "links", creel__buffer_text(&built), creel__buffer_text(&scanned)) +
        differs(name, "title", collapsed(&arena, or_none(tree.title)), or_none(scan.title)) +
        differs(name, "base", or_none(creel__document_of(document)->base_href),
                or_none(scan.base_href)) +
        differs(name, "tree", "(none)", or_none(tree_fault((xmlNode *)document))) +
        differs(name, "vectors", "(none)", or_none(vector_fault(page)));
    creel__buffer_free(&built);
    creel__buffer_free(&scanned);
    creel__buffer_free(&tree.text);
    creel__buffer_free(&tree.links);
    creel__arena_clear(&arena);
    return count;
}

static void the_scan_finds_what_the_tree_holds(void **state)
{
    size_t differences = 0;
    glob_t found;

    free(read_vector("pages/index.json", NULL));

    char *pattern = creel__asprintf("%s/pages/*.html", getenv("CREEL_VECTORS"));
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, PAGE_COUNT);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        creel__buffer bytes = {0};

        assert_true(creel__buffer_read_file(&bytes, found.gl_pathv[i]));
        differences += scan_differences(found.gl_pathv[i], (creel__span){bytes.data, bytes.len});
        creel__buffer_free(&bytes);
    }
    globfree(&found);
    free(pattern);
    assert_int_equal(differences, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_title_and_text_equal_html5libs),
        cmocka_unit_test(the_scan_finds_what_the_tree_holds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

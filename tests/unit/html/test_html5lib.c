/* The tokenizer and tree construction cases of html5lib-tests. */
#include "support/html_tree.h"
#include "support/unit.h"

#include "base/value.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct tally {
    size_t passed, failed, left_out;
} tally;

static void run_files(const char *pattern, void run(char *text, tally *counts))
{
    tally counts = {0};
    glob_t found;

    free(read_vector("html5lib/LICENSE", NULL));

    char *full = creel__asprintf("%s/html5lib/%s", getenv("CREEL_VECTORS"), pattern);
    assert_int_equal(glob(full, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        creel__buffer bytes = {0};

        assert_true(creel__buffer_read_file(&bytes, found.gl_pathv[i]));
        assert_int_equal(strlen(creel__buffer_text(&bytes)), bytes.len);
        run(bytes.data, &counts);
        creel__buffer_free(&bytes);
    }
    globfree(&found);
    free(full);
    print_message("%zu passed, %zu failed, %zu left out\n", counts.passed, counts.failed,
                  counts.left_out);
    assert_int_equal(counts.failed, 0);
    assert_true(counts.left_out * 100 < counts.passed);
}

static bool same(const char *input, const char *expected, const char *actual)
{
    if (strcmp(expected, actual) == 0)
        return true;
    fprintf(stderr, "input: %s\nexpected:\n%s\nactual:\n%s\n", input, expected, actual);
    return false;
}

/* Some cases escape their text twice, to write lone surrogates, which become three bytes here. */
static creel__span text_of(creel__arena *arena, const creel_value *string, bool escaped_twice)
{
    const char *at = string->bytes.data, *end = at + string->bytes.len;
    char *start = creel__arena_alloc(arena, end - at + 1), *out = start;

    while (at < end) {
        if (!escaped_twice || !begins_with(at, end, "\\u")) {
            *out++ = *at++;
            continue;
        }

        unsigned long code = strtoul(creel__arena_copy(arena, at + 2, 4), NULL, 16);
        if (code >= 0x800)
            *out++ = (char)(0xe0 | code >> 12);
        if (code >= 0x80)
            *out++ = (char)((code >= 0x800 ? 0x80 : 0xc0) | (code >> 6 & 0x3f));
        *out++ = (char)(code >= 0x80 ? 0x80 | (code & 0x3f) : code);
        at += 6;
    }
    *out = '\0';
    return span_between(start, out);
}

/* Text is written bare and all else between bars, so that neighbouring text tokens join. */
static void write_expected(creel__buffer *out, creel__arena *arena, const creel_value *token,
                           bool twice)
{
    const char *kind = creel_value_text(token->members[0]);

    if (strcmp(kind, "Character") == 0) {
        write_decoded(out, arena, text_of(arena, token->members[1], twice), 0);
        return;
    }
    creel__buffer_printf(out, "|%s", kind);
    for (size_t i = 1; i < creel_value_count(token); i++) {
        const creel_value *part = token->members[i];

        if (part->type == CREEL_MAP) {
            CREEL_EACH(each, creel_value_members(part))
                creel__buffer_printf(out, " %s=%s", each->key, text_of(arena, each, twice).data);
        } else if (part->type == CREEL_TEXT) {
            creel__buffer_printf(out, " %s", text_of(arena, part, twice).data);
        } else {
            creel__buffer_printf(out, " (%s)", creel_value_json(part));
        }
    }
    creel__buffer_add_char(out, '|');
}

static const char *or_null(const char *text)
{
    return text ? text : "(null)";
}

static void write_actual(creel__buffer *out, creel__arena *arena, const creel__token *token)
{
    if (token->kind == TOKEN_TEXT) {
        write_decoded(out, arena, token->text, token->decoding);
    } else if (token->kind == TOKEN_COMMENT) {
        creel__buffer_add_text(out, "|Comment ");
        write_decoded(out, arena, token->text, token->decoding);
        creel__buffer_add_char(out, '|');
    } else if (token->kind == TOKEN_DOCTYPE) {
        creel__buffer_printf(out, "|DOCTYPE %s %s %s (%s)|", or_null(token->doctype.name),
                             or_null(token->doctype.public_id), or_null(token->doctype.system_id),
                             token->doctype.force_quirks ? "false" : "true");
    } else if (token->kind == TOKEN_END) {
        creel__buffer_printf(out, "|EndTag %.*s|", (int)token->text.len, token->text.data);
    } else {
        creel__buffer_printf(out, "|StartTag %.*s", (int)token->text.len, token->text.data);
        for (size_t i = 0; i < token->attribute_count; i++) {
            const creel__attribute *attribute = &token->attributes[i];

            creel__buffer_printf(out, " %.*s=", (int)attribute->name.len, attribute->name.data);
            write_decoded(out, arena, attribute->value, attribute->decoding);
        }
        creel__buffer_add_text(out, token->self_closing ? " (true)|" : "|");
    }
}

static bool passes_in_state(const creel_value *test, const char *state)
{
    static const char *const states[] = {"Data", "RCDATA", "RAWTEXT", "Script", "PLAINTEXT"};
    bool twice = creel_value_bool(creel_value_get(test, "doubleEscaped"), false);
    const creel_value *output = creel_value_get(test, "output");
    creel__arena arena = {0};
    creel__buffer expected = {0}, actual = {0}, page = {0};
    creel__span input = text_of(&arena, creel_value_get(test, "input"), twice);
    creel__tokenizer tokenizer = {
        .arena = &arena,
        .closing_name = creel_value_text(creel_value_get(test, "lastStartTag")),
        .allow_cdata = *state == 'C',
    };
    creel__tokenize_fn *tokenize = creel__html_tokenize_fn();
    creel__token token;

    for (size_t i = 0; i < CREEL__COUNT(states); i++) {
        if (strncmp(state, states[i], strlen(states[i])) == 0)
            tokenizer.content = i;
    }
    creel__buffer_add_text(&page, tokenizer.allow_cdata ? "<![CDATA[" : "");
    creel__buffer_add(&page, input.data, input.len);
    tokenizer.at = creel__buffer_text(&page);
    tokenizer.end = tokenizer.at + page.len;
    for (tokenize(&tokenizer, &token); token.kind != TOKEN_EOF; tokenize(&tokenizer, &token))
        write_actual(&actual, &arena, &token);
    for (size_t i = 0; i < creel_value_count(output); i++)
        write_expected(&expected, &arena, output->members[i], twice);

    bool passes = same(input.data, creel__buffer_text(&expected), creel__buffer_text(&actual));
    creel__buffer_free(&expected);
    creel__buffer_free(&actual);
    creel__buffer_free(&page);
    creel__arena_clear(&arena);
    return passes;
}

static void run_tokenizer_file(char *text, tally *counts)
{
    creel__arena arena = {0};
    const creel_value *file = creel__json_parse(&arena, creel__span_of(text), NULL, NULL);
    const creel_value *tests = creel_value_get(file, "tests");

    assert_non_null(file);
    /* These are for parsers that coerce their output to XML. */
    if (!tests)
        counts->left_out += creel_value_count(creel_value_get(file, "xmlViolationTests"));
    for (size_t i = 0; tests && i < creel_value_count(tests); i++) {
        const creel_value *test = tests->members[i];
        const creel_value *states = creel_value_get(test, "initialStates");
        bool passes = states || passes_in_state(test, "Data");

        for (size_t j = 0; states && j < creel_value_count(states); j++)
            passes &= passes_in_state(test, creel_value_text(states->members[j]));
        ++*(passes ? &counts->passed : &counts->failed);
    }
    creel__arena_clear(&arena);
}

static void tokenizer_cases_pass(void **state)
{
    run_files("tokenizer/*.test", run_tokenizer_file);
}

static const xmlNode *parse_case(creel__arena *arena, creel__span page, const char *fragment)
{
    if (!fragment)
        return (const xmlNode *)creel__html_parse(arena, page);

    const char *context = creel__arena_copy(arena, fragment, strcspn(fragment, "\n"));
    const char *name = strchr(context, ' ');
    creel__namespace space = !name ? CREEL__HTML : *context == 's' ? CREEL__SVG : CREEL__MATHML;
    creel_node *document =
        creel__html_parse_fragment(arena, page, space, name ? name + 1 : context);
    return ((const xmlNode *)document)->children;
}

/* The text after a heading, or NULL. */
static char *section(char *text, const char *heading)
{
    char *found = strstr(text, heading);

    return found ? found + strlen(heading) : NULL;
}

/* `text` begins with the line feed after "#data". */
static void run_tree_case(char *text, tally *counts)
{
    char *rest = strstr(text, "\n#errors\n");
    creel__arena arena = {0};
    creel__buffer actual = {0};

    assert_non_null(rest);
    if (section(rest, "\n#script-on\n")) {
        counts->left_out++;
        return;
    }

    size_t len = rest > text ? rest - text - 1 : 0;
    const char *page = creel__arena_copy(&arena, text + 1, len);
    const xmlNode *root =
        parse_case(&arena, (creel__span){page, len}, section(rest, "\n#document-fragment\n"));
    write_tree_lines(&actual, root);
    bool passes =
        same(page, or_null(section(rest, "\n#document\n")), creel__buffer_text(&actual)) &&
        same(page, "(null)", or_null(tree_fault(root)));
    ++*(passes ? &counts->passed : &counts->failed);
    creel__buffer_free(&actual);
    creel__arena_clear(&arena);
}

static void run_tree_file(char *text, tally *counts)
{
    for (char *next; text; text = next) {
        if ((next = strstr(text, "\n\n#data\n"))) {
            next[1] = '\0';
            next += 2;
        }
        run_tree_case(text + strlen("#data"), counts);
    }
}

static void tree_construction_cases_pass(void **state)
{
    run_files("tree-construction/*.dat", run_tree_file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokenizer_cases_pass),
        cmocka_unit_test(tree_construction_cases_pass),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

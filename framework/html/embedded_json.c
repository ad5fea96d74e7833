/* embedded_json.c: the JSON in a script or an attribute.
 *
 * Text that begins as JSON is read whole or not at all, since a part of it would be a wrong answer.
 * In a program, the answer is the longest value that is assigned or passed to a function, which
 * steps over the likes of `window.state = window.state || {}`. */
#include "base/value.h"
#include "html/node.h"

#include <creel/select.h>

enum {
    MAX_FAILED_TRIES = 256 /* each may read far before it fails */
};

/* Old pages hide a script's text from old browsers. */
static const char *skip_wrappers(const char *at)
{
    static const char *const wrappers[] = {" ",  "\n", "\t",   "\r",       "//",
                                           "/*", "*/", "<!--", "<![CDATA["};

    for (size_t i = 0; i < CREEL__COUNT(wrappers);) {
        size_t len = strlen(wrappers[i]);

        if (strncmp(at, wrappers[i], len) == 0) {
            at += len;
            i = 0;
        } else {
            i++;
        }
    }
    return at;
}

/* Reads the value at the front of `text`. With `quoted`, that is a string with JSON inside. */
static const creel_value *read_value(creel__arena *arena, creel__span text, bool quoted,
                                     size_t *used)
{
    const creel_value *value = creel__json_parse(arena, text, used, NULL);

    return value && quoted ? creel__json_parse(arena, value->bytes, NULL, NULL) : value;
}

static const creel_value *longest_in_program(creel__arena *arena, creel__span program)
{
    static const char parse_call[] = "JSON.parse(";
    const size_t call_len = sizeof parse_call - 1;
    const char *end = program.data + program.len;
    const creel_value *best = NULL;
    size_t best_len = 0, failures = 0;

    for (const char *at = program.data; failures < MAX_FAILED_TRIES && (at = strpbrk(at, "=("));) {
        at++;

        bool quoted = (size_t)(at - program.data) >= call_len &&
                      memcmp(at - call_len, parse_call, call_len) == 0;
        while (creel__ascii_space(*at))
            at++;
        if (quoted ? *at != '"' && *at != '\'' : *at != '{' && *at != '[')
            continue;

        size_t used;
        const creel_value *value =
            read_value(arena, (creel__span){at, (size_t)(end - at)}, quoted, &used);
        if (!value) {
            failures++;
            continue;
        }
        if (used > best_len) {
            best = value;
            best_len = used;
        }
        at += used;
    }
    return best;
}

/* The next "{", or the "[" that opens a list of objects; NULL if there is none. */
static const char *next_linked_data(const char *at, const char *start)
{
    for (; (at = strpbrk(at, "{[")); at++) {
        char next = at[1 + strspn(at + 1, " \t\r\n")];
        bool opens_cdata = at - start >= 5 && memcmp(at - 5, "CDATA", 5) == 0;

        if (*at == '{' || (next == '{' && !opens_cdata))
            return at;
    }
    return NULL;
}

/* JSON-LD is never a program, so whatever surrounds its objects is stray. Several make a list. */
static const creel_value *linked_data(creel__arena *arena, creel__span text)
{
    const creel_value *first = NULL;
    creel_value *all = NULL;
    size_t used = 0;

    for (const char *at = text.data; (at = next_linked_data(at, text.data)); at += used) {
        const char *error = NULL;
        const creel_value *value = creel__json_parse(
            arena, (creel__span){at, text.len - (size_t)(at - text.data)}, &used, &error);

        if (!value) {
            if (!first)
                creel_warn("embedded in the page: %s", error);
            break;
        }
        if (first && !all) {
            all = creel__container_new(arena, CREEL_LIST);
            creel_value_set_value(all, NULL, first);
        }
        if (all)
            creel_value_set_value(all, NULL, value);
        else
            first = value;
    }
    return all ? all : first;
}

bool creel__is_linked_data(const xmlNode *node)
{
    const char *type = creel__is_element(node) ? creel__attr_of(node, "type") : NULL;

    return creel__ascii_begins(creel__ascii_trim(creel__span_of(type)), "application/ld+json");
}

const creel_value *creel_node_json(const creel_node *node)
{
    if (!node)
        return NULL;

    creel__arena *arena = creel__document_of(node)->arena;
    creel__span text = creel__span_of(skip_wrappers(creel__raw_text(creel__xml_node(node))));
    const char *error = NULL;
    size_t used;

    if (creel__is_linked_data(creel__xml_node(node)) && strchr(text.data, '{'))
        return linked_data(arena, text);
    if (*text.data != '{' && *text.data != '[')
        return longest_in_program(arena, text);

    const creel_value *value = creel__json_parse(arena, text, &used, &error);
    if (!value)
        creel_warn("embedded in the page: %s", error);
    return value;
}

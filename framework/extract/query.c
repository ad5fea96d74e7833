/* query.c: tells a query's language from how it begins, and runs it. */
#include "extract/query.h"

#include "extract/auto/auto.h"
#include "extract/table.h"
#include "html/query.h"

#include <creel/select.h>
#include <creel/text.h>

#include <string.h>

static bool is_whole_page(const creel_match *match)
{
    return !match->node && !match->value;
}

const creel_node *creel__search_root(const creel__search *search)
{
    const creel_match *within = search->within;

    return is_whole_page(within) ? creel__page_tree(within->page) : within->node;
}

creel_match *creel__search_add(creel__search *search, const creel_node *node,
                               const creel_value *value)
{
    if (!node && !value)
        return NULL;

    creel__arena *arena = creel__scope_arena();
    creel_match *match = creel__arena_alloc(arena, sizeof *match);

    *match = (creel_match){.page = search->within->page, .node = node, .value = value};
    *CREEL__APPEND(arena, search->found) = match;
    return match;
}

/* The list of them doubles as it grows, and leaves its old copies behind. */
static bool has_room_for_matches(size_t count)
{
    return creel__may_take(count * (sizeof(creel_match) + 4 * sizeof(creel_match *)),
                           "what a query finds");
}

void creel__search_add_members(creel__search *search, const creel_value *value)
{
    if (search->first_only || creel_value_type(value) != CREEL_LIST) {
        creel__search_add(search, NULL, value);
        return;
    }
    if (has_room_for_matches(creel_value_count(value)))
        CREEL_EACH(member, creel_value_members(value))
            creel__search_add(search, NULL, member);
}

static void add_nodes(creel__search *search, creel_node *const *nodes)
{
    size_t count = 0;

    while (nodes[count])
        count++;
    if (has_room_for_matches(count))
        CREEL_EACH(node, nodes)
            creel__search_add(search, node, NULL);
}

static void find_css(creel__search *search)
{
    if (search->first_only)
        creel__search_add(search, creel_css_first(creel__search_root(search), search->query), NULL);
    else
        add_nodes(search, creel_css(creel__search_root(search), search->query));
}

static void find_xpath(creel__search *search)
{
    const creel_node *root = creel__search_root(search);

    if (search->first_only)
        creel__search_add(search, creel_xpath_first(root, search->query), NULL);
    else
        add_nodes(search, creel_xpath(root, search->query));
}

static const char *check_pointer(creel__arena *arena, const char *pointer)
{
    if (!*pointer || *pointer == '/')
        return NULL;
    return creel__arena_printf(
        arena, "bad JSON Pointer \"%s\": it must be empty or begin with \"/\"", pointer);
}

static void find_json(creel__search *search)
{
    const creel_match *within = search->within;
    const creel_value *whole = within->value  ? within->value
                               : within->node ? creel_node_json(within->node)
                                              : creel__page_json(within->page);

    creel__search_add_members(search, creel_value_at(whole, search->query));
}

static const char *check_carried(creel__arena *arena, const char *name)
{
    return *name ? NULL : "bad query \"carried:\": a name must follow, as in carried:label";
}

static void find_carried(creel__search *search)
{
    const creel_value *value = creel_value_get(search->within->page->carried, search->query);

    creel__query_report(creel_format("carried:%s", search->query), value != NULL);
    creel__search_add_members(search, value);
}

enum {
    CSS,
    XPATH
};

static const creel__query_prefix prefixes[] = {
    [CSS] = {"css:", creel__css_check, find_css, .needs_markup = true},
    [XPATH] = {"xpath:", creel__xpath_check, find_xpath, .needs_markup = true},
    {"table:", creel__table_query_check, creel__table_query_find, .needs_markup = true},
    {"column:", creel__column_query_check, creel__column_query_find, .needs_markup = true},
    {"json:", check_pointer, find_json, .gives_only_values = true},
    {"page:", creel__page_fact_check, creel__page_fact_find, .gives_only_values = true},
    {"carried:", check_carried, find_carried, .gives_only_values = true},
    {"auto:", creel__auto_check, creel__auto_find, .gives_only_values = false},
    {"schema:", creel__structured_check, creel__structured_find, .gives_only_values = true},
};

typedef struct parsed_query {
    const creel__query_prefix *prefix;
    const char *rest;
    const char *error;
} parsed_query;

/* No selector begins with a path, an attribute, a bracket or a function. */
static bool begins_as_xpath(const char *query)
{
    const char *after_dots = query + strspn(query, ".");

    return *after_dots == '/' || *query == '@' || (*query == '.' && !*after_dots) ||
           query[strspn(query, "abcdefghijklmnopqrstuvwxyz-")] == '(';
}

static parsed_query parse(const char *query)
{
    creel__arena *arena = creel__scope_arena();

    query += strspn(query, " \t\n");
    for (const creel__query_prefix *prefix = prefixes; prefix < prefixes + CREEL__COUNT(prefixes);
         prefix++) {
        if (*query != *prefix->name || strncmp(query, prefix->name, strlen(prefix->name)) != 0)
            continue;

        const char *rest = query + strlen(prefix->name), *error = prefix->check(arena, rest);

        /* An XML element may be named like a prefix, as in "page:first-child". */
        if (!error || creel__css_check(arena, query))
            return (parsed_query){prefix, rest, error};
    }

    const creel__query_prefix *language = &prefixes[begins_as_xpath(query) ? XPATH : CSS];

    return (parsed_query){language, query, language->check(arena, query)};
}

const char *creel_query_check(const char *query, const char *type, const char *each)
{
    parsed_query outer = each ? parse(each) : (parsed_query){0};
    parsed_query inner = query ? parse(query) : (parsed_query){0};

    if (outer.error || inner.error)
        return outer.error ? outer.error : inner.error;
    if (each && query && outer.prefix->gives_only_values && inner.prefix->needs_markup)
        return creel_format("\"%s\" looks for markup, but \"%s\" gives values; take a part of one "
                            "with json:/NAME",
                            query, each);
    return type ? creel__field_type_check(creel__scope_arena(), type) : NULL;
}

static creel__search run(const creel_match *within, const char *query, bool first_only)
{
    parsed_query parsed = query ? parse(query) : (parsed_query){0};
    creel__search search = {.within = within, .query = parsed.rest, .first_only = first_only};

    if (parsed.error)
        creel__scope_fail(CREEL_MISUSE, "%s", parsed.error);
    else if (within && query)
        parsed.prefix->find(&search);
    return search;
}

const creel_match **creel_query(const creel_match *within, const char *query)
{
    creel__search search = run(within, query, false);

    *CREEL__APPEND(creel__scope_arena(), search.found) = NULL;
    return search.found.list;
}

const creel_match *creel_query_first(const creel_match *within, const char *query)
{
    creel__search search = run(within, query, true);

    return search.found.count ? search.found.list[0] : NULL;
}

const creel_node *creel_match_node(const creel_match *match)
{
    return match ? creel__search_root(&(creel__search){.within = match}) : NULL;
}

const creel_value *creel__text_value(const char *text)
{
    if (!text)
        return NULL;

    creel_value *value = creel__arena_alloc(creel__scope_arena(), sizeof *value);

    *value = (creel_value){.type = CREEL_TEXT, .bytes = creel__span_of(text)};
    return value;
}

const char *creel__match_text(const creel_match *match)
{
    return match->value ? creel_value_text(match->value) : creel_node_text(creel_match_node(match));
}

const creel_node *creel__match_markup(const creel_match *match)
{
    return match->node || !match->value ? creel_match_node(match)
                                        : creel_html_parse(creel_value_text(match->value));
}

const creel_match *creel_match_regex(const creel_match *match, const char *pattern)
{
    creel__search search = {.within = match};
    const char *part = creel_regex(match ? creel__match_text(match) : NULL, pattern);

    return part ? creel__search_add(&search, NULL, creel__text_value(part)) : NULL;
}

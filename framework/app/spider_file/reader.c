/* reader.c: takes values of an expected form from the YAML tree, and words the mistakes. */
#include "app/spider_file/reader.h"

#include "base/nearest.h"
#include "html/query.h"
#include "text/regex.h"

#include <stdlib.h>
#include <strings.h>

/* Such as "pages.product.items[2].key", where lists count from 1. */
static const char *path_of(const creel__part *part)
{
    if (!part->parent)
        return "";

    const char *above = path_of(part->parent);

    return part->key ? creel_format("%s%s%s", above, *above ? "." : "", part->key)
                     : creel_format("%s[%zu]", above, part->index + 1);
}

void creel__part_fail(const creel__part *part, const char *format, ...)
{
    va_list args;

    if (!part || part->file->error)
        return;
    va_start(args, format);
    part->file->error = creel_format("%s:%zu: %s%s%s", part->file->path, part->line, path_of(part),
                                     part->parent ? ": " : "",
                                     creel__arena_vprintf(creel__scope_arena(), format, args));
    va_end(args);
}

void creel__part_check(const creel__part *part, const char *error)
{
    if (error)
        creel__part_fail(part, "%s", error);
}

bool creel__part_is(const creel__part *part, creel__yaml_kind kind)
{
    return part && !part->file->error && part->node->kind == kind;
}

static void refuse_comment(const creel__part *part)
{
    const creel__yaml *node = part->node;

    if (node->doubtful_comment)
        creel__part_fail(part, "YAML reads `%s` as a comment; put the value in quotes: \"%s%s%s\"",
                         node->doubtful_comment, node->text, *node->text ? " " : "",
                         node->doubtful_comment);
}

static bool expect(const creel__part *part, creel__yaml_kind kind)
{
    static const char *const names[] = {[CREEL__YAML_NOTHING] = "nothing",
                                        [CREEL__YAML_TEXT] = "text",
                                        [CREEL__YAML_LIST] = "a list",
                                        [CREEL__YAML_MAP] = "a map"};

    if (!part || creel__part_is(part, kind))
        return part != NULL;

    creel__yaml_kind found = part->node->kind;

    if (found == CREEL__YAML_NOTHING)
        refuse_comment(part);
    creel__part_fail(part, "expected %s, but found %s; %s", names[kind], names[found],
                     kind == CREEL__YAML_MAP ? "write `KEY: VALUE` lines, indented beneath it"
                     : found == CREEL__YAML_NOTHING
                         ? "give it a value, or remove it"
                         : "put quotes around a value that holds brackets, braces or \": \"");
    return false;
}

static creel__part *member_at(const creel__part *parent, size_t index)
{
    const creel__yaml_member *member = &parent->node->members.list[index];
    creel__part *part = creel_alloc(sizeof *part);

    *part =
        (creel__part){parent->file, parent, member->key, index, member->line, member->node, NULL};
    return part;
}

static const creel__part *all_members(const creel__part *parent)
{
    const creel__part *first = NULL;

    for (size_t i = parent->node->members.count; i-- > 0;) {
        creel__part *part = member_at(parent, i);

        part->next = first;
        first = part;
    }
    return first;
}

const creel__part *creel__part_members(const creel__part *map)
{
    return expect(map, CREEL__YAML_MAP) ? all_members(map) : NULL;
}

const creel__part *creel__part_list(const creel__part *part)
{
    if (!part || part->file->error)
        return NULL;
    if (part->node->kind == CREEL__YAML_LIST)
        return all_members(part);

    creel__part *alone = creel_alloc(sizeof *alone);

    *alone = *part;
    alone->next = NULL;
    return alone;
}

void creel__part_allow_keys(const creel__part *map, const char *keys)
{
    const char **known = creel_text_split(keys, " ");

    CREEL__LINKED(member, creel__part_members(map)) {
        creel__nearest nearest = {.typed = member->key};
        bool is_known = false;

        CREEL_EACH(key, known)
            is_known |= strcmp(key, member->key) == 0;
        if (is_known)
            continue;
        CREEL_EACH(key, known)
            creel__nearest_offer(&nearest, key);
        creel__part_fail(member, "unknown key; %sthe keys here are %s",
                         nearest.best ? creel_format("did you mean %s? If not, ", nearest.best)
                                      : "",
                         creel_text_join(known, ", "));
        return;
    }
}

const creel__part *creel__part_get(const creel__part *map, const char *key)
{
    for (size_t i = 0; creel__part_is(map, CREEL__YAML_MAP) && i < map->node->members.count; i++)
        if (strcmp(map->node->members.list[i].key, key) == 0)
            return member_at(map, i);
    return NULL;
}

const creel__part *creel__part_need(const creel__part *map, const char *key, const char *example)
{
    const creel__part *part = creel__part_get(map, key);

    if (!part)
        creel__part_fail(map, "`%s` is missing; add one such as `%s: %s`", key, key, example);
    return part;
}

void creel__part_exclude(const creel__part *map, const char *key, const char *other)
{
    if (creel__part_get(map, key))
        creel__part_fail(creel__part_get(map, other), "it cannot stand beside `%s`; remove one",
                         key);
}

const char *creel__part_text(const creel__part *part)
{
    return expect(part, CREEL__YAML_TEXT) ? part->node->text : NULL;
}

const char **creel__part_texts(const creel__part *part, const char *(*read)(const creel__part *))
{
    const creel__part *first = creel__part_list(part);
    const char **texts =
        first ? creel_alloc((part->node->members.count + 2) * sizeof *texts) : NULL;
    size_t count = 0;

    CREEL__LINKED(member, first)
        texts[count++] = read(member);
    return texts;
}

bool creel__part_bool(const creel__part *part)
{
    const char *text = creel__part_text(part);

    if (text && !creel_regex_test(text, "(?i)^(true|false|yes|no|on|off)$"))
        creel__part_fail(part, "expected true or false, not \"%s\"", text);
    return creel_regex_test(text, "(?i)^(true|yes|on)$");
}

int64_t creel__part_int(const creel__part *part, int64_t fallback)
{
    const char *text = creel__part_text(part);

    if (text && !creel_regex_test(text, "^-?\\d{1,9}$"))
        creel__part_fail(part, "expected a whole number of up to 9 digits, not \"%s\"", text);
    return text ? strtoll(text, NULL, 10) : fallback;
}

/* Text in which a "#" is more likely to be meant than a comment is. */
static const char *whole_text(const creel__part *part)
{
    if (part)
        refuse_comment(part);
    return creel__part_text(part);
}

const char *creel__part_query(const creel__part *part, const char *each)
{
    const char *query = whole_text(part);

    if (query)
        creel__part_check(part, creel_query_check(query, NULL, each));
    return query;
}

const char *creel__part_selector(const creel__part *part)
{
    const char *selector = whole_text(part);

    if (selector)
        creel__part_check(part, creel__css_check(creel__scope_arena(), selector));
    return selector;
}

const char *creel__part_regex(const creel__part *part)
{
    const char *pattern = whole_text(part);

    if (pattern && strchr(pattern, '\b'))
        creel__part_fail(part, "in double quotes \\b is a backspace; use single ones");
    if (pattern)
        creel__part_check(part, creel__regex_check(creel__scope_arena(), pattern));
    return pattern;
}

const char *creel__part_template(const creel__part *part, creel__template_use use)
{
    const char *text = creel__part_text(part);

    if (text)
        creel__part_check(part,
                          creel__template_check(part->file->steps, text, use.has_page, use.each));
    return text;
}

const creel_value *creel__part_templates(const creel__part *map, creel__template_use use)
{
    creel_value *templates = map ? creel_map_new() : NULL;

    CREEL__LINKED(member, creel__part_members(map))
        creel_value_set_text(templates, member->key, creel__part_template(member, use));
    return templates;
}

/* NULL unless JSON writes that value exactly so. */
static const creel_value *json_scalar(const char *text)
{
    const creel_value *value =
        creel_regex_test(text, "^(true|false|null|-?\\d[\\d.]*)$")
            ? creel__json_parse(creel__scope_arena(), creel__span_of(text), NULL, NULL)
            : NULL;

    return value && strcmp(creel_value_json(value), text) == 0 ? value : NULL;
}

void creel__part_add_json(creel_value *container, const char *key, const creel__part *part,
                          const creel__template_use *use)
{
    const creel__yaml *node = part->node;
    const creel_value *scalar = node->is_plain ? json_scalar(node->text) : NULL;

    if (node->kind == CREEL__YAML_NOTHING)
        refuse_comment(part);
    if (scalar || node->kind == CREEL__YAML_NOTHING) {
        creel_value_set_value(container, key, scalar);
    } else if (node->kind == CREEL__YAML_TEXT) {
        creel_value_set_text(container, key, use ? creel__part_template(part, *use) : node->text);
    } else {
        creel_value *inner = node->kind == CREEL__YAML_LIST ? creel_value_set_list(container, key)
                                                            : creel_value_set_map(container, key);

        CREEL__LINKED(member, all_members(part))
            creel__part_add_json(inner, member->key, member, use);
    }
}

/* templates.c: text in which ${NAME} is an argument, ${QUERY} is a match, and $${ is "${" itself.
 */
#include "steps.h"

#include <stdio.h>
#include <string.h>

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

typedef struct piece {
    const char *text; /* literal, or else what the braces hold */
    bool is_literal, is_unclosed;
} piece;

/* Reads the piece at `*at`, which is not the end, and moves past it. */
static piece next_piece(const char **at)
{
    const char *start = *at;

    if (strncmp(start, "$${", 3) == 0) {
        *at += 3;
        return (piece){.text = "${", .is_literal = true};
    }
    if (strncmp(start, "${", 2) != 0) {
        *at += 1 + strcspn(start + 1, "$");
        return (piece){.text = creel_format("%.*s", (int)(*at - start), start), .is_literal = true};
    }

    size_t len = strcspn(start + 2, "}");
    bool is_unclosed = !start[2 + len];

    *at += 2 + len + !is_unclosed;
    return (piece){.text = creel_format("%.*s", (int)len, start + 2), .is_unclosed = is_unclosed};
}

static bool names_argument(const char *text)
{
    return !text[strspn(text, name_characters)];
}

const creel__argument *creel__argument_named(const creel__steps *steps, const char *name)
{
    CREEL__LINKED(argument, steps->arguments)
        if (strcmp(argument->name, name) == 0)
            return argument;
    return NULL;
}

const char *creel__argument_option(const creel__argument *argument)
{
    return creel_format(argument->secret ? "--secret %s=ENV_VAR" : "-a %s=VALUE", argument->name);
}

static const char *check_piece(const creel__steps *steps, piece part, bool has_page,
                               const char *each)
{
    if (part.is_unclosed)
        return "a \"${\" is never closed; write \"$${\" for those two characters themselves";
    if (names_argument(part.text))
        return creel__argument_named(steps, part.text)
                   ? NULL
                   : creel_format(
                         "there is no argument \"%s\"; list it under `arguments`%s", part.text,
                         has_page ? creel_format(", or write ${css:%s} for a query", part.text)
                                  : "");
    if (!has_page)
        return creel_format("there is no page here to look for \"%s\" in; only an argument can "
                            "stand in ${...}",
                            part.text);
    return creel_query_check(part.text, NULL, each);
}

const char *creel__template_check(const creel__steps *steps, const char *text, bool has_page,
                                  const char *each)
{
    while (*text) {
        piece part = next_piece(&text);
        const char *error = part.is_literal ? NULL : check_piece(steps, part, has_page, each);

        if (error)
            return error;
    }
    return NULL;
}

static const creel_value *match_for(piece part, const creel_match *within)
{
    return creel_match_value(creel_query_first(within, part.text), NULL);
}

static const char *text_for(const creel__steps *steps, piece part, const creel_match *within)
{
    if (part.is_literal)
        return part.text;
    if (names_argument(part.text))
        return creel__argument_named(steps, part.text)->value;
    return creel_value_text(match_for(part, within));
}

/* Text stays one part of a URL, whatever it holds. Before the query, it may be several segments. */
static const char *escaped(const char *text, bool in_query)
{
    size_t size = 3 * strlen(text) + 1;
    char *out = creel_alloc(size), *end = out;

    for (; *text; text++) {
        if (strchr(name_characters, *text) || strchr(in_query ? ".~" : ".~/:", *text))
            *end++ = *text;
        else
            end += snprintf(end, 4, "%%%02X", (unsigned char)*text);
    }
    return out;
}

static const char *fill(const creel__steps *steps, const char *text, const creel_match *within,
                        bool is_url)
{
    const char *filled = "";

    while (*text) {
        piece part = next_piece(&text);
        const char *more = text_for(steps, part, within);

        if (!more)
            return NULL;
        /* What stands first is the URL's base, and so is a URL already. */
        if (is_url && !part.is_literal && *filled)
            more = escaped(more, strchr(filled, '?') != NULL);
        filled = creel_format("%s%s", filled, more);
    }
    return filled;
}

const char *creel__template_text(const creel__steps *steps, const char *text,
                                 const creel_match *within)
{
    return strstr(text, "${") ? fill(steps, text, within, false) : text;
}

const char *creel__template_url(const creel__steps *steps, const char *text,
                                const creel_match *within)
{
    return fill(steps, text, within, true);
}

static void add_filled(const creel__steps *steps, creel_value *to, const creel_value *member,
                       const creel_match *within)
{
    const char *key = creel_value_key(member), *text = creel_value_text(member), *rest = text;

    if (creel_value_type(member) != CREEL_TEXT || !strstr(text, "${")) {
        creel_value_set_value(to, key, creel__template_value(steps, member, within));
        return;
    }

    piece first = next_piece(&rest);

    if (!*rest && !first.is_literal && !names_argument(first.text))
        creel_value_set_value(to, key, match_for(first, within));
    else
        creel_value_set_text(to, key, fill(steps, text, within, false));
}

const creel_value *creel__template_value(const creel__steps *steps, const creel_value *value,
                                         const creel_match *within)
{
    if (!creel_value_count(value))
        return value;

    creel_value *copy = creel_value_type(value) == CREEL_LIST ? creel_list_new() : creel_map_new();

    CREEL_EACH(member, creel_value_members(value))
        add_filled(steps, copy, member, within);
    return copy;
}

const char *creel__template_quote(const char *text)
{
    char *out = creel_alloc(2 * strlen(text) + 1), *end = out;

    for (; *text; text++) {
        if (strncmp(text, "${", 2) == 0)
            *end++ = '$';
        *end++ = *text;
    }
    return out;
}

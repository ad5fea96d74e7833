/* xpath_prepare.c: a pass over an expression's names, before libxml2 sees it.
 *
 * A prefix means what it says in the markup: "media:title" becomes "*[name()='media:title']". So
 * nobody registers namespaces, and a prefix that a document lacks simply matches nothing. */
#include "base/plural.h"
#include "html/xpath.h"

bool creel__xpath_starts_name(char c)
{
    return (c & 0x80) || creel__ascii_letter(c) || c == '_';
}

const char *creel__xpath_skip_name(const char *at)
{
    while (creel__xpath_starts_name(*at) || creel__ascii_digit(*at) || *at == '-' || *at == '.')
        at++;
    return at;
}

const char *creel__xpath_skip_blanks(const char *at)
{
    while (creel__ascii_space(*at))
        at++;
    return at;
}

const char *creel__xpath_skip_token(const char *at)
{
    const char *close = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;

    return close ? close + 1 : at + 1;
}

/* `at` is just past the opening parenthesis. False if that is never closed. */
static bool count_arguments(const char *at, unsigned *count)
{
    *count = *creel__xpath_skip_blanks(at) != ')';
    for (int depth = 0; *at; at = creel__xpath_skip_token(at)) {
        if (*at == '(' || *at == '[')
            depth++;
        else if ((*at == ')' || *at == ']') && depth-- == 0)
            return true;
        else if (*at == ',' && depth == 0)
            ++*count;
    }
    return false;
}

/* Appends a name that a parenthesis follows. Gives NULL, or what is wrong with the call. */
static const char *add_call(creel__arena *arena, creel__buffer *out, creel__span name,
                            const char *arguments)
{
    const creel__xpath_function *function = creel__xpath_functions;
    unsigned count;

    if (!count_arguments(arguments, &count))
        return "this parenthesis is never closed";
    if (creel__has_word("and or div mod node text comment processing-instruction", name, false)) {
        creel__buffer_add(out, name.data, name.len);
        return NULL;
    }
    while (function->name && !creel__has_word(function->name, name, false))
        function++;
    if (!function->name)
        return creel__arena_printf(arena, "XPath 1.0 has no function %.*s()", (int)name.len,
                                   name.data);
    if (count < function->least_arguments || count > function->most_arguments)
        return creel__arena_printf(arena, "%s() cannot take %u argument%s", function->name, count,
                                   creel__plural(count));
    creel__buffer_add_text(out, function->alias ? function->alias : function->name);
    return NULL;
}

bool creel__xpath_prepare(creel__arena *arena, const char *text, creel__xpath_source *source,
                          creel__query_fault *fault)
{
    creel__buffer out = {0};

    *source = (creel__xpath_source){0};
    for (const char *at = text, *end; *at && !fault->reason; at = end) {
        if (!creel__xpath_starts_name(*at)) {
            end = creel__xpath_skip_token(at);
            creel__buffer_add(&out, at, (size_t)(end - at));
            continue;
        }

        end = creel__xpath_skip_name(at);
        bool prefixed = end[0] == ':' && (creel__xpath_starts_name(end[1]) || end[1] == '*');
        if (prefixed)
            end = end[1] == '*' ? end + 2 : creel__xpath_skip_name(end + 1);

        creel__span name = {at, (size_t)(end - at)};
        const char *after = creel__xpath_skip_blanks(end);

        if (at > text && at[-1] == '$') {
            source->variables = creel__arena_extend(arena, source->variables,
                                                    source->variable_count, sizeof(char *));
            source->variables[source->variable_count++] = creel__arena_copy(arena, at, name.len);
            creel__buffer_add(&out, at, name.len);
        } else if (*after == '(') {
            *fault =
                (creel__query_fault){add_call(arena, &out, name, after + 1), (size_t)(at - text)};
        } else if (!prefixed) {
            creel__buffer_add(&out, at, name.len);
        } else if (end[-1] == '*') {
            creel__buffer_printf(&out, "*[starts-with(name(),'%.*s')]", (int)name.len - 1, at);
        } else {
            creel__buffer_printf(&out, "*[name()='%.*s']", (int)name.len, at);
        }
    }
    source->text = creel__xpath_merge_axes(arena, creel__buffer_move(&out, arena));
    return !fault->reason;
}

#include "text/url_params.h"

#include "text/ascii.h"

/* Only the latest star is ever tried again, so a name costs no more than its length times the
 * pattern's. */
static bool matches(const char *pattern, const char *name, const char *end)
{
    const char *after_star = NULL, *resumed = NULL;

    while (name < end) {
        int escaped = creel__url_escape_at(name, end);

        if (*pattern == '*') {
            after_star = ++pattern;
            resumed = name;
        } else if (*pattern && escaped >= 0 &&
                   creel__ascii_lower((char)escaped) == creel__ascii_lower(*pattern)) {
            pattern++;
            name += 3;
        } else if (*pattern && creel__ascii_lower(*name) == creel__ascii_lower(*pattern)) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = resumed += creel__url_escape_at(resumed, end) >= 0 ? 3 : 1;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static bool is_named(const creel_value *patterns, const char *name, const char *end)
{
    for (size_t i = 0; patterns && i < patterns->count; i++)
        if (matches(patterns->members[i]->bytes.data, name, end))
            return true;
    return false;
}

static bool goes(creel__param_rules rules, const char *pair, size_t len)
{
    const char *equals = memchr(pair, '=', len), *end = equals ? equals : pair + len;

    return is_named(rules.strip, pair, end) ||
           (creel_value_count(rules.keep) && !is_named(rules.keep, pair, end));
}

const char *creel__url_without_params(creel__arena *arena, const creel__url *url,
                                      creel__param_rules rules)
{
    const char *at = url->text + url->path_start, *query = url->text + url->query_start;
    const char *fragment = url->text + url->fragment_start;

    if (query == fragment && !memchr(at, ';', (size_t)(query - at)))
        return NULL;

    char *text = creel__arena_alloc(arena, url->len + 1);
    char *out = mempcpy(text, url->text, url->path_start), separator = '?';
    bool changed = false;

    for (size_t len; at < query; at += len) {
        len = 1 + strcspn(at + 1, ";/?#");
        if (*at == ';' && memchr(at, '=', len) && goes(rules, at + 1, len - 1))
            changed = true;
        else
            out = mempcpy(out, at, len);
    }
    for (size_t len; at < fragment; at += len + 1) {
        len = strcspn(at + 1, "&#");
        if (goes(rules, at + 1, len)) {
            changed = true;
        } else {
            *out++ = separator;
            out = mempcpy(out, at + 1, len);
            separator = '&';
        }
    }
    *(char *)mempcpy(out, fragment, url->len - url->fragment_start) = '\0';
    return changed ? text : NULL;
}

/* step_form.c: how steps are written: a JSON list of maps that each name one action. */
#include "browser/private.h"

#include "base/nearest.h"
#include "browser/keys.h"
#include "text/regex.h"

#include <creel/text.h>

#include <stdlib.h>

typedef enum argument {
    SELECTOR,
    SELECTOR_OR_NONE,
    KEY,
    PATTERN,
    TEXT
} argument;

typedef struct action {
    const char *name;
    argument takes;
    bool has_text, has_times;
} action;

static const action actions[] = {{"wait", .takes = SELECTOR},
                                 {"click", .takes = SELECTOR},
                                 {"type", SELECTOR, .has_text = true},
                                 {"select", SELECTOR, .has_text = true},
                                 {"press", .takes = KEY},
                                 {"scroll", SELECTOR_OR_NONE, .has_times = true},
                                 {"more", SELECTOR, .has_times = true},
                                 {"script", .takes = TEXT},
                                 {"screenshot", .takes = TEXT},
                                 {"pdf", .takes = TEXT},
                                 {"json", .takes = PATTERN}};

static const action *action_named(const char *name)
{
    for (size_t i = 0; i < CREEL__COUNT(actions); i++) {
        if (creel__same_text(actions[i].name, name))
            return &actions[i];
    }
    return NULL;
}

/* The browser knows more selectors than Creel does, so this finds only what no browser takes. */
const char *creel__selector_fault(const char *selector)
{
    int depth = 0;

    for (const char *at = selector; *at && depth >= 0; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if ((*at == '"' || *at == '\'') && strchr(at + 1, *at))
            at = strchr(at + 1, *at);
        else if (!depth && (*at == '/' || strncmp(at, "::", 2) == 0))
            depth = -1;
        else
            depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    }
    return depth || !*selector ? creel_format("\"%s\" is not a CSS selector of elements", selector)
                               : NULL;
}

static const char *argument_fault(const action *does, const char *text)
{
    if (does->takes == SELECTOR_OR_NONE && (!text || !*text))
        return NULL;
    if (!text || !*text)
        return creel_format("\"%s\" needs text after it", does->name);
    if (does->takes == KEY && !creel__key_named(text))
        return creel_format("there is no key \"%s\"; Enter, Tab and ArrowDown are some", text);
    if (does->takes == PATTERN)
        return creel__regex_check(creel__scope_arena(), text);
    return does->takes == SELECTOR || does->takes == SELECTOR_OR_NONE ? creel__selector_fault(text)
                                                                      : NULL;
}

static const char *option_fault(const action *does, const creel_value *option)
{
    const char *key = creel_value_key(option), *text = creel_value_text(option);

    if (creel__same_text(key, "start"))
        return creel__same_text(text, "true") || creel__same_text(text, "false")
                   ? NULL
                   : "\"start\" must be true or false";
    if (does->has_times && creel__same_text(key, "times"))
        return text && !text[strspn(text, "0123456789")] && strtoll(text, NULL, 10) > 0
                   ? NULL
                   : "\"times\" must be a whole number, 1 or more";
    if (does->has_text && (creel__same_text(key, "text") || creel__same_text(key, "arg")))
        return text ? NULL : creel_format("\"%s\" must be text", key);
    return creel_format("\"%s\" does not go with \"%s\"", key, does->name);
}

const char *creel__step_fault(const creel_value *step)
{
    creel__nearest nearest = {.typed = ""};
    const action *does = NULL;
    const char *fault = NULL;

    if (creel_value_type(step) != CREEL_MAP || !step->count)
        return "it must be a map such as {\"click\": \"button\"}";
    CREEL_EACH(member, creel_value_members(step))
        does = does ? does : action_named(member->key);
    if (!does) {
        nearest.typed = step->members[0]->key;
        for (size_t i = 0; i < CREEL__COUNT(actions); i++)
            creel__nearest_offer(&nearest, actions[i].name);
        return creel_format("there is no action \"%s\"%s", nearest.typed,
                            creel__nearest_hint(&nearest, creel__scope_arena(), ""));
    }
    CREEL_EACH(member, creel_value_members(step)) {
        if (!fault)
            fault = creel__same_text(member->key, does->name)
                        ? argument_fault(does, creel_value_text(member))
                        : option_fault(does, member);
    }
    if (!fault && does->has_text && !creel_value_get(step, "text") == !creel_value_get(step, "arg"))
        return creel_format("\"%s\" needs either \"text\" or \"arg\"", does->name);
    return fault;
}

const char *creel__steps_fault(const char *json)
{
    const char *error = NULL;
    const creel_value *steps =
        creel__json_parse(creel__scope_arena(), creel__span_of(json), NULL, &error);

    if (creel_value_type(steps) != CREEL_LIST)
        return error ? error : "the steps must be a list";
    for (size_t i = 0; i < steps->count; i++) {
        if ((error = creel__step_fault(steps->members[i])))
            return creel_format("step %zu: %s", i + 1, error);
    }
    return NULL;
}

/* A selector holds "=" only between brackets. */
static const char *end_of_selector(const char *at)
{
    for (int depth = 0; *at && (depth || *at != '='); at++)
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
    return at;
}

creel_value *creel__step_from_words(const char *words)
{
    creel_value *step = creel_map_new();
    int len = (int)strcspn(words, " =");
    const char *name = creel_format("%.*s", len, words);
    const char *rest = words + len + strspn(words + len, " ");
    const action *does = action_named(name);
    const char *end =
        does && (does->has_text || does->has_times) ? end_of_selector(rest) : rest + strlen(rest);

    creel_value_set_text(step, name, creel_format("%.*s", (int)(end - rest), rest));
    if (does && *end++) {
        const char *arg = does->has_text ? creel_regex(end, "^\\{([\\w.-]+)\\}$") : NULL;

        creel_value_set_text(step,
                             does->has_times ? "times"
                             : arg           ? "arg"
                                             : "text",
                             arg ? arg : end);
    }
    return step;
}

bool creel__steps_take_picture(const creel_value *steps)
{
    CREEL_EACH(step, creel_value_members(steps)) {
        if (creel_value_get(step, "screenshot") || creel_value_get(step, "pdf"))
            return true;
    }
    return false;
}

bool creel__steps_want_json(const creel_value *steps, const char *url)
{
    CREEL_EACH(step, creel_value_members(steps)) {
        const char *pattern = creel_value_text(creel_value_get(step, "json"));

        if (pattern && creel_regex_test(url, pattern))
            return true;
    }
    return false;
}

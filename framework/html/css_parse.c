/* css_parse.c: from a selector's text to its steps. The first fault ends the parse. */
#include "html/css.h"

#include <strings.h>
#include <unicode/utf8.h>

enum {
    /* These two bound the recursion of parsing and matching. */
    MAX_STEPS = 512,
    MAX_NESTING = 32
};

typedef struct parser {
    creel__arena *arena;
    const char *text, *at;
    creel__query_fault *fault;
    creel__buffer word;
    unsigned steps, nesting;
} parser;

typedef enum list_kind {
    WHOLE_QUERY,
    ARGUMENT,
    RELATIVE_ARGUMENT
} list_kind;

static const creel__css_selector *parse_list(parser *p, list_kind kind);

static bool fail(parser *p, const char *reason)
{
    if (!p->fault->reason)
        *p->fault = (creel__query_fault){reason, (size_t)(p->at - p->text)};
    return false;
}

static bool accept(parser *p, char c)
{
    if (*p->at != c)
        return false;
    p->at++;
    return true;
}

static bool expect(parser *p, char c)
{
    return accept(p, c) || fail(p, creel__arena_printf(p->arena, "expected \"%c\"", c));
}

/* Skips white space and comments, and says whether there was white space. */
static bool skip_blanks(parser *p)
{
    bool any = false;

    for (const char *end;;) {
        if (creel__ascii_space(*p->at)) {
            any = true;
            p->at++;
        } else if (p->at[0] == '/' && p->at[1] == '*' && (end = strstr(p->at + 2, "*/"))) {
            p->at = end + 2;
        } else {
            return any;
        }
    }
}

static bool is_name_char(char c)
{
    return (c & 0x80) || creel__ascii_letter(c) || creel__ascii_digit(c) || c == '-' || c == '_' ||
           c == '\\';
}

static bool accept_keyword(parser *p, const char *keyword)
{
    size_t len = strlen(keyword);

    if (strncasecmp(p->at, keyword, len) != 0 || is_name_char(p->at[len]))
        return false;
    p->at += len;
    return true;
}

/* Moves one character, which may be an escape, into the word. */
static bool take_char(parser *p)
{
    if (accept(p, '\\')) {
        uint32_t code = 0;
        int digits = 0;

        for (; digits < 6 && creel__ascii_hex(*p->at) >= 0; digits++, p->at++)
            code = code * 16 + (uint32_t)creel__ascii_hex(*p->at);
        if (digits) {
            char *end = creel__buffer_reserve(&p->word, U8_MAX_LENGTH);
            size_t len = 0;

            if (code == 0 || code > 0x10FFFF || U_IS_SURROGATE(code))
                code = 0xFFFD;
            U8_APPEND_UNSAFE(end, len, code);
            p->word.len += len;
            p->at += creel__ascii_space(*p->at);
            return true;
        }
        if (!*p->at)
            return fail(p, "expected a character after the backslash");
    }
    creel__buffer_add_char(&p->word, *p->at++);
    return true;
}

static creel__span finish_word(parser *p)
{
    creel__span word = {creel__arena_copy(p->arena, p->word.data, p->word.len), p->word.len};

    p->word.len = 0;
    return word;
}

/* Unlike a browser it lets a name begin with a digit, as in #123 or [colspan=2]. */
static bool parse_word(parser *p, creel__span *word)
{
    if (!is_name_char(*p->at))
        return fail(p, "expected a name");
    while (is_name_char(*p->at))
        if (!take_char(p))
            return false;
    *word = finish_word(p);
    return true;
}

static bool parse_value(parser *p, creel__span *value)
{
    char quote = *p->at;

    if (quote != '"' && quote != '\'')
        return is_name_char(quote) ? parse_word(p, value) : fail(p, "expected a quoted value");
    for (p->at++; !accept(p, quote);) {
        if (!*p->at)
            return fail(p, "expected a closing quote");
        if (p->at[0] == '\\' && p->at[1] == '\n')
            p->at += 2;
        else if (!take_char(p))
            return false;
    }
    *value = finish_word(p);
    return true;
}

static void set_name(creel__css_name *name, const char *exact)
{
    name->exact = exact;
    name->len = creel__span_of(exact).len;
    name->initial = name->len && !name->any_prefix ? exact[0] | 0x20 : 0;
}

/* name, *, prefix|name, *|name, prefix|* or |name. Where no pseudo-class can follow, a prefix may
 * also be written as in the markup. */
static bool parse_name(parser *p, creel__css_name *name, bool colon_separates)
{
    creel__span first = {0}, second = {0};
    bool any = accept(p, '*');

    if (!any && *p->at != '|' && !parse_word(p, &first))
        return false;
    if (!(p->at[0] == '|' && p->at[1] != '=') && !(colon_separates && *p->at == ':')) {
        set_name(name, first.data);
        return any || first.data || fail(p, "expected a name");
    }
    p->at++;
    if (!accept(p, '*') && !parse_word(p, &second))
        return false;
    name->any_prefix = any;
    name->any_local = !second.data;
    set_name(name, first.data ? creel__arena_printf(p->arena, "%s:%s", first.data,
                                                    second.data ? second.data : "")
                              : second.data);
    return true;
}

static bool parse_attribute(parser *p, creel__css_test *test)
{
    /* HTML compares the values of these without regard to case. */
    static const char keyword_attributes[] =
        "accept accept-charset align alink axis bgcolor charset checked clear codetype color "
        "compact declare defer dir direction disabled enctype face frame hreflang http-equiv lang "
        "language link media method multiple nohref noresize noshade nowrap readonly rel rev "
        "rules scope scrolling selected shape target text type valign valuetype vlink";

    test->kind = CREEL__CSS_ATTRIBUTE;
    skip_blanks(p);
    if (!parse_name(p, &test->attribute, true))
        return false;
    skip_blanks(p);
    if (*p->at == '=' || (*p->at && strchr("~|^$*!", *p->at) && p->at[1] == '=')) {
        test->comparison = *p->at;
        p->at += *p->at == '=' ? 1 : 2;
        skip_blanks(p);
        if (!parse_value(p, &test->value))
            return false;
        skip_blanks(p);
        if (accept_keyword(p, "i"))
            test->ignore_case = true;
        else if (!accept_keyword(p, "s"))
            test->ignore_case_in_html =
                creel__has_word(keyword_attributes, creel__span_of(test->attribute.exact), true);
        skip_blanks(p);
    }
    return expect(p, ']');
}

/* Saturates far beyond any count of siblings. */
static bool accept_number(parser *p, int64_t *number)
{
    if (!creel__ascii_digit(*p->at))
        return false;
    for (*number = 0; creel__ascii_digit(*p->at); p->at++)
        if (*number < INT32_MAX)
            *number = *number * 10 + (*p->at - '0');
    return true;
}

static int accept_sign(parser *p)
{
    return accept(p, '-') ? -1 : accept(p, '+') ? 1 : 0;
}

static bool parse_formula(parser *p, creel__css_test *test)
{
    test->stride = 2;
    test->offset = accept_keyword(p, "odd");
    if (test->offset || accept_keyword(p, "even"))
        return true;

    int sign = accept_sign(p) < 0 ? -1 : 1;
    int64_t number = 1;
    bool has_number = accept_number(p, &number);

    if (!accept(p, 'n') && !accept(p, 'N')) {
        test->stride = 0;
        test->offset = sign * number;
        return has_number || fail(p, "expected a number, \"odd\", \"even\" or An+B");
    }
    test->stride = sign * number;
    skip_blanks(p);
    if (!(sign = accept_sign(p)))
        return true;
    skip_blanks(p);
    if (!accept_number(p, &number))
        return fail(p, "expected a number");
    test->offset = sign * number;
    return true;
}

typedef enum argument_kind {
    NOTHING,
    FORMULA,
    SELECTORS,
    RELATIVE_SELECTORS,
    VALUE
} argument_kind;

static const struct pseudo_class {
    const char *names;
    creel__css_kind kind;
    argument_kind takes;
    bool from_end, of_type;
} pseudo_classes[] = {
    {"first-child", CREEL__CSS_NTH, .takes = NOTHING},
    {"last-child", CREEL__CSS_NTH, .from_end = true},
    {"only-child", CREEL__CSS_ONLY, .takes = NOTHING},
    {"first-of-type", CREEL__CSS_NTH, .of_type = true},
    {"last-of-type", CREEL__CSS_NTH, .from_end = true, .of_type = true},
    {"only-of-type", CREEL__CSS_ONLY, .of_type = true},
    {"nth-child", CREEL__CSS_NTH, .takes = FORMULA},
    {"nth-last-child", CREEL__CSS_NTH, .takes = FORMULA, .from_end = true},
    {"nth-of-type", CREEL__CSS_NTH, .takes = FORMULA, .of_type = true},
    {"nth-last-of-type", CREEL__CSS_NTH, .takes = FORMULA, .from_end = true, .of_type = true},
    {"is where matches", CREEL__CSS_IS, .takes = SELECTORS},
    {"not", CREEL__CSS_NOT, .takes = SELECTORS},
    {"has", CREEL__CSS_IS, .takes = RELATIVE_SELECTORS},
    {"contains", CREEL__CSS_CONTAINS, .takes = VALUE},
    {"lang", CREEL__CSS_LANG, .takes = VALUE},
    {"root", CREEL__CSS_ROOT, .takes = NOTHING},
    {"scope", CREEL__CSS_SCOPE, .takes = NOTHING},
    {"empty", CREEL__CSS_EMPTY, .takes = NOTHING},
    {"link any-link", CREEL__CSS_LINK, .takes = NOTHING},
    {"checked", CREEL__CSS_CHECKED, .takes = NOTHING},
    {"disabled", CREEL__CSS_DISABLED, .takes = NOTHING},
    {"enabled", CREEL__CSS_ENABLED, .takes = NOTHING},
    {"required", CREEL__CSS_REQUIRED, .takes = NOTHING},
    {"optional", CREEL__CSS_OPTIONAL, .takes = NOTHING},
    {"hover active focus focus-within focus-visible visited target", CREEL__CSS_NEVER,
     .takes = NOTHING},
};

static bool parse_argument(parser *p, argument_kind takes, creel__css_test *test)
{
    if (takes == VALUE) {
        if (!parse_value(p, &test->value))
            return false;
        creel__add_collapsed(&p->word, test->value.data);
        test->value = finish_word(p);
        return true;
    }
    if (takes == FORMULA) {
        if (!parse_formula(p, test))
            return false;
        skip_blanks(p);
        if (test->of_type || !accept_keyword(p, "of"))
            return true;
    }
    test->selectors = parse_list(p, takes == RELATIVE_SELECTORS ? RELATIVE_ARGUMENT : ARGUMENT);
    return test->selectors != NULL;
}

static const char *advice_on_unknown(const parser *p, const char *colon, creel__span name)
{
    if (creel__has_word("text attr", name, true))
        return "; write it with two colons";
    while (colon > p->text && !strchr(" .#>+~,()]", colon[-1]))
        colon--;
    return colon > p->text && strchr(".#", colon[-1])
               ? "; if the colon is part of a class or an id, put a backslash before it"
               : "";
}

static bool parse_pseudo_class(parser *p, creel__css_test *test)
{
    const char *start = p->at - 1;
    creel__span name;

    if (!parse_word(p, &name))
        return false;
    for (size_t i = 0; i < CREEL__COUNT(pseudo_classes); i++) {
        const struct pseudo_class *known = &pseudo_classes[i];

        if (!creel__has_word(known->names, name, true))
            continue;
        *test = (creel__css_test){.kind = known->kind,
                                  .offset = 1,
                                  .from_end = known->from_end,
                                  .of_type = known->of_type};
        if (known->takes == NOTHING)
            return true;
        if (!expect(p, '('))
            return false;
        skip_blanks(p);
        if (!parse_argument(p, known->takes, test))
            return false;
        skip_blanks(p);
        return expect(p, ')');
    }
    p->at = start;
    return fail(p, creel__arena_printf(p->arena, "unknown pseudo-class \":%s\"%s", name.data,
                                       advice_on_unknown(p, start, name)));
}

static bool at_pseudo_element(const parser *p)
{
    return p->at[0] == ':' && p->at[1] == ':';
}

static bool parse_pseudo_element(parser *p, creel__css_selector *selector)
{
    p->at += 2;
    if (accept_keyword(p, "text")) {
        selector->yields = CREEL__CSS_YIELDS_TEXT;
        return true;
    }
    if (!accept_keyword(p, "attr"))
        return fail(p, "expected ::text or ::attr(NAME)");
    selector->yields = CREEL__CSS_YIELDS_ATTRIBUTE;
    if (!expect(p, '('))
        return false;
    skip_blanks(p);
    if (*p->at == '"' || *p->at == '\'') {
        creel__span name;

        if (!parse_value(p, &name))
            return false;
        set_name(&selector->attribute, name.data);
    } else if (!parse_name(p, &selector->attribute, true)) {
        return false;
    }
    skip_blanks(p);
    return expect(p, ')');
}

static creel__css_step *new_step(parser *p)
{
    p->steps++;
    return creel__arena_zalloc(p->arena, sizeof(creel__css_step));
}

static bool parse_compound(parser *p, creel__css_step *step)
{
    const char *start = p->at;

    if (p->steps > MAX_STEPS)
        return fail(p, "it has more than 512 parts");
    if (((is_name_char(*p->at) && !creel__ascii_digit(*p->at)) || *p->at == '*' || *p->at == '|') &&
        !parse_name(p, &step->tag, false))
        return false;
    for (creel__css_test **end = &step->tests;
         *p->at && strchr("#.[:", *p->at) && !at_pseudo_element(p); end = &(*end)->next) {
        creel__css_test *test = *end = creel__arena_zalloc(p->arena, sizeof *test);
        char mark = *p->at++;

        test->kind = mark == '#' ? CREEL__CSS_ID : CREEL__CSS_CLASS;
        if (!(mark == '['   ? parse_attribute(p, test)
              : mark == ':' ? parse_pseudo_class(p, test)
                            : parse_word(p, &test->value)))
            return false;
    }
    return p->at != start || at_pseudo_element(p) ||
           fail(p, *p->at == '/' ? "expected a selector; is this XPath?" : "expected a selector");
}

static bool at_combinator(const parser *p)
{
    return *p->at == '>' || *p->at == '+' || *p->at == '~';
}

static creel__css_axis axis_of(char combinator, bool forwards)
{
    switch (combinator) {
    case '>':
        return forwards ? CREEL__CSS_CHILD : CREEL__CSS_PARENT;
    case '+':
        return forwards ? CREEL__CSS_NEXT : CREEL__CSS_PREVIOUS;
    case '~':
        return forwards ? CREEL__CSS_LATER : CREEL__CSS_EARLIER;
    default:
        return forwards ? CREEL__CSS_DESCENDANT : CREEL__CSS_ANCESTOR;
    }
}

/* How far past the queried node a chain that ends in :scope leads along its siblings. */
static size_t sibling_reach(const creel__css_step *step)
{
    size_t reach = 0;

    for (; step->next; step = step->next)
        if (step->axis == CREEL__CSS_EARLIER)
            reach = SIZE_MAX;
        else if (step->axis != CREEL__CSS_PREVIOUS)
            reach = 0;
        else if (reach != SIZE_MAX)
            reach++;
    for (const creel__css_test *test = step->tests; test; test = test->next)
        if (test->kind == CREEL__CSS_SCOPE)
            return reach;
    return 0;
}

static bool parse_selector(parser *p, list_kind kind, creel__css_selector *selector)
{
    creel__css_step *step = new_step(p);

    selector->first = step;
    if (kind == WHOLE_QUERY && at_combinator(p)) {
        step->tests = creel__arena_zalloc(p->arena, sizeof *step->tests);
        step->tests->kind = CREEL__CSS_SCOPE;
    } else if (kind != RELATIVE_ARGUMENT && !parse_compound(p, step)) {
        return false;
    }

    for (bool must_go_on = kind == RELATIVE_ARGUMENT;; must_go_on = false) {
        bool spaced = skip_blanks(p);
        char combinator = at_combinator(p) ? *p->at++ : ' ';

        if (combinator == ' ' && !must_go_on && (!spaced || strchr(",)", *p->at)))
            break;
        skip_blanks(p);

        creel__css_step *added = new_step(p);
        if (!parse_compound(p, added))
            return false;
        if (kind == RELATIVE_ARGUMENT) {
            step->axis = axis_of(combinator, true);
            step->next = added;
        } else {
            added->axis = axis_of(combinator, false);
            added->next = step;
            added->stays_in_scope = kind == WHOLE_QUERY;
            selector->first = added;
        }
        step = added;
    }

    if (kind != WHOLE_QUERY)
        return !at_pseudo_element(p) || fail(p, "::text and ::attr() belong at the very end");
    selector->sibling_reach = sibling_reach(step);
    if (!at_pseudo_element(p))
        return true;
    /* As in Scrapy, "p ::text" takes the text of the p itself too. */
    if (step->next && step->axis == CREEL__CSS_ANCESTOR && !step->tag.exact && !step->tests)
        step->axis = CREEL__CSS_SELF_OR_ANCESTOR;
    return parse_pseudo_element(p, selector);
}

static const creel__css_selector *parse_list(parser *p, list_kind kind)
{
    const creel__css_selector *list = NULL;

    if (++p->nesting > MAX_NESTING) {
        fail(p, "it is nested more than 32 deep");
        return NULL;
    }
    do {
        creel__css_selector *selector = creel__arena_zalloc(p->arena, sizeof *selector);

        skip_blanks(p);
        if (!parse_selector(p, kind, selector))
            return NULL;
        skip_blanks(p);
        selector->next = list;
        list = selector;
    } while (accept(p, ','));
    p->nesting--;
    return list;
}

static const void *compile(creel__arena *arena, const char *text, creel__query_fault *fault)
{
    parser p = {.arena = arena, .text = text, .at = text, .fault = fault};
    const creel__css_selector *list = parse_list(&p, WHOLE_QUERY);

    creel__buffer_free(&p.word);
    return list && (!*p.at || fail(&p, "expected a comma or the end")) ? list : NULL;
}

const creel__query_language creel__css_language = {"CSS selector", compile};

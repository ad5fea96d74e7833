/* css_element.c: the tests of a selector that look at one element's name, attributes and state. */
#include "html/css.h"

#include <strings.h>

bool creel__css_name_matches(const creel__css_name *wanted, const char *name, bool is_html)
{
    if (!wanted->exact)
        return true;
    if (wanted->any_prefix)
        name = creel__local_name(name);

    size_t len = wanted->len + !wanted->any_local;
    return (is_html ? strncasecmp(name, wanted->exact, len) : strncmp(name, wanted->exact, len)) ==
           0;
}

static bool starts_with(const char *text, creel__span start, bool ignore_case)
{
    return (ignore_case ? strncasecmp(text, start.data, start.len)
                        : strncmp(text, start.data, start.len)) == 0;
}

static bool equals(const char *text, creel__span wanted, bool ignore_case)
{
    return text && starts_with(text, wanted, ignore_case) && !text[wanted.len];
}

static bool compares(const char *text, char comparison, creel__span wanted, bool ignore_case)
{
    size_t len;

    switch (comparison) {
    case '=':
    case '!':
        return equals(text, wanted, ignore_case);
    case '~':
        return creel__has_word(text, wanted, ignore_case);
    case '|':
        return starts_with(text, wanted, ignore_case) &&
               (!text[wanted.len] || text[wanted.len] == '-');
    case '^':
        return wanted.len && starts_with(text, wanted, ignore_case);
    case '$':
        len = strlen(text);
        return wanted.len && len >= wanted.len &&
               starts_with(text + len - wanted.len, wanted, ignore_case);
    case '*':
        return wanted.len &&
               (ignore_case ? strcasestr(text, wanted.data) : strstr(text, wanted.data));
    default:
        return true;
    }
}

static bool has_attribute(const xmlNode *element, const creel__css_test *test, bool is_html)
{
    bool ignore_case = test->ignore_case || (is_html && test->ignore_case_in_html);

    for (const xmlAttr *attr = element->properties; attr; attr = attr->next)
        if (creel__css_name_matches(&test->attribute, (const char *)attr->name, is_html) &&
            compares(creel__attr_value(attr), test->comparison, test->value, ignore_case))
            return true;
    return false;
}

static bool is_one_of(const xmlNode *element, const char *names)
{
    return creel__has_word(names, creel__span_of(creel__name_of(element)), false);
}

static bool is_empty(const xmlNode *element)
{
    for (const xmlNode *child = element->children; child; child = child->next)
        if (child->type != XML_COMMENT_NODE)
            return false;
    return true;
}

static bool is_checked(const xmlNode *element)
{
    if (creel__is_named(element, "option"))
        return creel__attr_of(element, "selected");
    return creel__is_named(element, "input") && creel__attr_of(element, "checked") &&
           creel__has_word("checkbox radio", creel__span_of(creel__attr_of(element, "type")), true);
}

static bool is_root(const xmlNode *element)
{
    return !creel__is_element(element->parent);
}

bool creel__css_passes_plain(const creel__css_matcher *matcher, const creel__css_test *test,
                             const xmlNode *element)
{
    static const char controls[] = "button input select textarea optgroup option fieldset";
    const creel__document *document = matcher->document;

    switch (test->kind) {
    case CREEL__CSS_ID:
        return equals(creel__attr_of(element, "id"), test->value, document->quirks);
    case CREEL__CSS_CLASS:
        return creel__has_word(creel__attr_of(element, "class"), test->value, document->quirks);
    case CREEL__CSS_ATTRIBUTE:
        return has_attribute(element, test, document->is_html) != (test->comparison == '!');
    case CREEL__CSS_LANG:
        return creel__in_language(element, test->value.data);
    case CREEL__CSS_ROOT:
        return is_root(element);
    case CREEL__CSS_SCOPE:
        return creel__is_element(matcher->scope) ? element == matcher->scope : is_root(element);
    case CREEL__CSS_EMPTY:
        return is_empty(element);
    case CREEL__CSS_LINK:
        return is_one_of(element, "a area") && creel__attr_of(element, "href");
    case CREEL__CSS_CHECKED:
        return is_checked(element);
    case CREEL__CSS_DISABLED:
        return is_one_of(element, controls) && creel__is_disabled(element);
    case CREEL__CSS_ENABLED:
        /* A hidden input is no control that a user could operate. */
        return is_one_of(element, controls) && !creel__is_disabled(element) &&
               !equals(creel__attr_of(element, "type"), creel__span_of("hidden"), true);
    case CREEL__CSS_REQUIRED:
    case CREEL__CSS_OPTIONAL:
        return is_one_of(element, "input select textarea") &&
               !creel__attr_of(element, "required") == (test->kind == CREEL__CSS_OPTIONAL);
    default:
        return false;
    }
}

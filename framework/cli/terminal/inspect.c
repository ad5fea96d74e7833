#include "cli/terminal/inspect.h"

#include "base/log.h"
#include "base/scope.h"
#include "extract/query.h"

#include <creel/creel.h>

#include <stdio.h>
#include <stdlib.h>
#include <unicode/utf8.h>

static void add_match(creel_value *found, const creel__inquiry *inquiry, const creel_match *match)
{
    const creel_value *value =
        inquiry->attr ? creel__text_value(creel_node_attr(creel_match_node(match), inquiry->attr))
                      : creel_match_value(match, inquiry->type);

    if (!value)
        return;
    if (inquiry->keeps_types)
        creel_value_set_value(found, NULL, value);
    else
        creel_value_set_text(found, NULL,
                             creel_value_text(value) ? creel_value_text(value)
                                                     : creel_value_json(value));
}

const creel_value *creel__inquire(creel__arena *arena, const creel__inquiry *inquiry,
                                  const creel_response *page)
{
    creel__scope *scope = creel__scope_new(NULL), *previous = creel__scope_enter(scope);
    const creel_match *whole = creel_response_match(page);
    creel_value *found = creel__container_new(arena, CREEL_LIST);

    /* Whoever asks about one page has chosen it, so it is read as markup whatever its type. */
    if (!creel__page_tree(whole->page))
        whole->page->tree = creel_html(page);
    CREEL_EACH(match, creel_query(whole, inquiry->query))
        add_match(found, inquiry, match);
    if (scope->failure) {
        creel_log(CREEL_ERROR, "%s", scope->failure);
        found = NULL;
    }
    creel__scope_enter(previous);
    creel__scope_unref(scope);
    return found;
}

static void write_line(creel__buffer *line)
{
    puts(creel__buffer_text(line));
    creel__buffer_free(line);
}

void creel__print_text(const char *text)
{
    creel__buffer line = {0};

    while (*text) {
        size_t len = strcspn(text, "\n\t"), spacing = strspn(text + len, "\n\t");

        creel__add_printable(&line, text, len);
        creel__buffer_add(&line, text + len, spacing);
        text += len + spacing;
    }
    write_line(&line);
}

void creel__print_line(const char *format, ...)
{
    creel__buffer line = {0};
    va_list args;

    va_start(args, format);
    char *text = creel__vasprintf(format, args);
    va_end(args);
    creel__add_printable(&line, text, strlen(text));
    write_line(&line);
    free(text);
}

void creel__print_json(const creel_value *value)
{
    creel__buffer json = {0}, line = {0};

    creel__json_write(&json, value);
    for (size_t at = 0; at < json.len;) {
        size_t start = at;
        UChar32 c;

        U8_NEXT((const uint8_t *)json.data, at, json.len, c);
        if (creel__is_control(c))
            creel__buffer_printf(&line, "\\u%04x", (unsigned)c);
        else
            creel__buffer_add(&line, json.data + start, at - start);
    }
    creel__buffer_free(&json);
    write_line(&line);
}

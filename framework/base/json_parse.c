/* json_parse.c: json-c reads the text, and its tree is copied into an arena. */
#include "base/scope.h"
#include "base/value.h"

#include <errno.h>
#include <json.h>
#include <limits.h>
#include <stdlib.h>

enum {
    MAX_DEPTH = 256,
    INT64_DIGITS = 19
};

typedef struct parse {
    creel__arena *arena;
    size_t end; /* where the value ends, or where it went wrong */
    const char *problem;
    bool may_have_overflowed;
} parse;

static creel_value *convert(parse *state, json_object *object)
{
    creel_value content = {.type = CREEL_NULL};
    creel_value *container;

    switch (json_object_get_type(object)) {
    case json_type_null:
        break;
    case json_type_boolean:
        content = (creel_value){.type = CREEL_BOOL, .integer = json_object_get_boolean(object)};
        break;
    case json_type_int:
        content = (creel_value){.type = CREEL_INT, .integer = json_object_get_int64(object)};
        state->may_have_overflowed |= content.integer == INT64_MAX || content.integer == INT64_MIN;
        break;
    case json_type_double:
        content = (creel_value){.type = CREEL_REAL, .real = json_object_get_double(object)};
        break;
    case json_type_string:
        content = (creel_value){
            .type = CREEL_TEXT,
            .bytes = {json_object_get_string(object), (size_t)json_object_get_string_len(object)}};
        break;
    case json_type_array:
        container = creel__container_new(state->arena, CREEL_LIST);
        for (size_t i = 0, count = json_object_array_length(object); i < count; i++)
            creel__container_add(container, creel__span_of(NULL),
                                 convert(state, json_object_array_get_idx(object, i)));
        return container;
    case json_type_object:
        container = creel__container_new(state->arena, CREEL_MAP);
        for (struct lh_entry *entry = json_object_get_object(object)->head; entry;
             entry = entry->next)
            creel__container_add(container, creel__span_of(lh_entry_k(entry)),
                                 convert(state, lh_entry_v(entry)));
        return container;
    }
    return creel__value_new(state->arena, content);
}

static creel_value *read_value(parse *state, creel__span json)
{
    json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH + 1);

    if (!tokener)
        abort();

    json_object *object = json_tokener_parse_ex(tokener, json.len ? json.data : "", (int)json.len);
    state->end = json_tokener_get_parse_end(tokener);
    /* Only a NUL tells the tokener that no more is coming. */
    if (json_tokener_get_error(tokener) == json_tokener_continue)
        object = json_tokener_parse_ex(tokener, "", 1);

    enum json_tokener_error status = json_tokener_get_error(tokener);
    /* Cut off inside a comment, the tokener gives the member that it was reading as the whole. */
    if (status == json_tokener_success && tokener->depth > 0)
        status = json_tokener_error_parse_eof;

    creel_value *value = status == json_tokener_success ? convert(state, object) : NULL;
    state->problem = json_tokener_error_desc(status);
    json_object_put(object);
    json_tokener_free(tokener);
    return value;
}

static bool overflows(const char *token, size_t len)
{
    size_t sign = *token == '-';

    if (len < INT64_DIGITS || sign + strspn(token + sign, "0123456789") != len)
        return false;
    errno = 0;
    return strtoll(token, NULL, 10) != 0 && errno == ERANGE;
}

/* The length of the string, comment, number or other character that `text` begins with. */
static size_t token_length(const char *text)
{
    size_t len = strspn(text, "0123456789+-.eE");

    if (*text == '"' || *text == '\'') {
        for (len = 1; text[len] && text[len] != *text; len++)
            len += text[len] == '\\' && text[len + 1];
        return len + (text[len] != '\0');
    }
    if (text[0] == '/' && text[1] == '/')
        return strcspn(text, "\n");
    if (text[0] == '/' && text[1] == '*') {
        const char *close = strstr(text + 2, "*/");

        return close ? (size_t)(close + 2 - text) : strlen(text);
    }
    return len ? len : 1;
}

/* json-c clamps an integer that does not fit. Read as text, it keeps every digit. */
static creel_value *read_with_long_integers_quoted(parse *state, creel__span json)
{
    creel__buffer original = {0}, quoted = {0};

    creel__buffer_add(&original, json.data, json.len);
    for (const char *at = creel__buffer_text(&original); *at;) {
        size_t len = token_length(at);

        if (overflows(at, len))
            creel__buffer_printf(&quoted, "\"%.*s\"", (int)len, at);
        else
            creel__buffer_add(&quoted, at, len);
        at += len;
    }

    creel_value *value = read_value(state, (creel__span){quoted.data, quoted.len});
    state->end = json.len;
    creel__buffer_free(&original);
    creel__buffer_free(&quoted);
    return value;
}

creel_value *creel__json_parse(creel__arena *arena, creel__span json, size_t *used,
                               const char **error)
{
    parse state = {.arena = arena, .problem = "larger than 1 GiB"};
    size_t bom_len = json.len >= 3 && memcmp(json.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    creel_value *value = NULL;

    if (bom_len)
        json = (creel__span){json.data + bom_len, json.len - bom_len};
    if (json.len <= INT_MAX / 2 + 1)
        value = read_value(&state, json);
    if (value && state.may_have_overflowed)
        value = read_with_long_integers_quoted(&state, (creel__span){json.data, state.end});
    if (value && !used && state.end < json.len) {
        state.problem = "text follows the value";
        value = NULL;
    }
    if (used)
        *used = bom_len + state.end;
    if (!value && error)
        *error = creel__arena_printf(arena, "malformed JSON at byte %zu: %s", bom_len + state.end,
                                     state.problem);
    return value;
}

const creel_value *creel_value_parse(const char *json)
{
    const char *error = NULL;
    const creel_value *value =
        json ? creel__json_parse(creel__scope_arena(), creel__span_of(json), NULL, &error) : NULL;

    if (error)
        creel_warn("%s", error);
    return value;
}

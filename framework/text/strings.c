/* strings.c: everyday work on text, in the running callback's memory. */
#include "base/buffer.h"
#include "base/scope.h"

#include <creel/text.h>

#include <unicode/ucasemap.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

/* The length of the character at `at`; `*is_blank` says whether a reader sees nothing there. */
static size_t measure(const char *at, bool *is_blank)
{
    size_t len = 0;
    UChar32 c;

    U8_NEXT((const uint8_t *)at, len, strnlen(at, U8_MAX_LENGTH), c);
    *is_blank = c > 0 && (u_isUWhiteSpace(c) || c == 0x200b || c == 0xfeff);
    return len;
}

/* Moves past a run of characters that are blank, or that are not. */
static const char *skip(const char *at, bool blanks)
{
    bool is_blank;

    for (size_t len; *at && (len = measure(at, &is_blank)) && is_blank == blanks;)
        at += len;
    return at;
}

static const char *copy(const char *start, const char *end)
{
    return creel__arena_copy(creel__scope_arena(), start, (size_t)(end - start));
}

const char *creel_text_trim(const char *text)
{
    if (!text)
        return NULL;

    const char *start = skip(text, true), *end = start;

    for (const char *at = start; *at; at = skip(end, true))
        end = skip(at, false);
    return copy(start, end);
}

const char **creel_text_split(const char *text, const char *separator)
{
    creel__arena *arena = creel__scope_arena();
    CREEL__ARRAY(const char *) parts = {0};

    if (text && separator && *separator) {
        for (const char *end; (end = strstr(text, separator)); text = end + strlen(separator))
            *CREEL__APPEND(arena, parts) = copy(text, end);
        *CREEL__APPEND(arena, parts) = creel__arena_strdup(arena, text);
    } else if (text) {
        for (const char *end; *(text = skip(text, true)); text = end) {
            end = skip(text, false);
            *CREEL__APPEND(arena, parts) = copy(text, end);
        }
    }
    *CREEL__APPEND(arena, parts) = NULL;
    return parts.list;
}

const char *creel_text_join(const char *const *parts, const char *separator)
{
    creel__buffer out = {0};

    for (size_t i = 0; parts && parts[i]; i++) {
        creel__buffer_add_text(&out, i && separator ? separator : "");
        creel__buffer_add_text(&out, parts[i]);
    }
    return parts ? creel__buffer_move(&out, creel__scope_arena()) : NULL;
}

const char *creel_text_replace(const char *text, const char *old_text, const char *new_text)
{
    creel__buffer out = {0};

    if (!text)
        return NULL;
    for (const char *at; old_text && *old_text && (at = strstr(text, old_text));
         text = at + strlen(old_text)) {
        creel__buffer_add(&out, text, (size_t)(at - text));
        creel__buffer_add_text(&out, new_text ? new_text : "");
    }
    creel__buffer_add_text(&out, text);
    return creel__buffer_move(&out, creel__scope_arena());
}

typedef int32_t case_mapping(const UCaseMap *map, char *to, int32_t capacity, const char *from,
                             int32_t len, UErrorCode *status);

static const char *change_case(const char *text, case_mapping *mapping)
{
    if (!text)
        return NULL;

    UErrorCode status = U_ZERO_ERROR, measured = U_ZERO_ERROR;
    UCaseMap *map = ucasemap_open("", 0, &status); /* not the machine's locale */
    int32_t len = mapping(map, NULL, 0, text, -1, &measured);
    char *changed = creel__arena_alloc(creel__scope_arena(), (size_t)len + 1);

    mapping(map, changed, len + 1, text, -1, &status);
    ucasemap_close(map);
    return U_SUCCESS(status) ? changed : NULL;
}

const char *creel_text_lower(const char *text)
{
    return change_case(text, ucasemap_utf8ToLower);
}

const char *creel_text_upper(const char *text)
{
    return change_case(text, ucasemap_utf8ToUpper);
}

bool creel_text_starts_with(const char *text, const char *prefix)
{
    return text && prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool creel_text_ends_with(const char *text, const char *suffix)
{
    return text && suffix && strlen(text) >= strlen(suffix) &&
           strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

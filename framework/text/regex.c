#include "text/regex.h"

#include "base/scope.h"
#include "base/table.h"

#include <creel/text.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    MAX_CACHED_PATTERNS = 512,
    MAX_MATCH_STEPS = 10 * 1000 * 1000,
    FIRST_STACK_BYTES = 32 * 1024,
    MAX_STACK_BYTES = 32 * 1024 * 1024
};

/* One for each thread. Nothing taken from it is held across a call into other code. */
typedef struct matcher {
    creel__table patterns; /* of pcre2_code */
    pcre2_match_context *limits;
    pcre2_jit_stack *stack; /* without one, PCRE2 would use a coroutine's small stack */
    pcre2_match_data *match;
} matcher;

typedef struct match {
    creel__span capture;
    size_t start, end;
} match;

static _Thread_local matcher thread_matcher;
static pthread_key_t matcher_key;

static void free_pattern(void *code)
{
    pcre2_code_free(code);
}

static void clear_matcher(void *data)
{
    matcher *state = data;

    creel__table_clear(&state->patterns, free_pattern);
    pcre2_match_context_free(state->limits);
    pcre2_jit_stack_free(state->stack);
    pcre2_match_data_free(state->match);
    *state = (matcher){0};
}

static void create_matcher_key(void)
{
    pthread_key_create(&matcher_key, clear_matcher);
}

static matcher *current_matcher(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    matcher *state = &thread_matcher;

    if (state->match)
        return state;
    state->limits = pcre2_match_context_create(NULL);
    state->stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, MAX_STACK_BYTES, NULL);
    state->match = pcre2_match_data_create(2, NULL);
    if (!state->limits || !state->match)
        abort();
    pcre2_set_match_limit(state->limits, MAX_MATCH_STEPS);
    pcre2_set_heap_limit(state->limits, MAX_STACK_BYTES / 1024);
    pcre2_jit_stack_assign(state->limits, NULL, state->stack);
    pthread_once(&once, create_matcher_key);
    pthread_setspecific(matcher_key, state);
    return state;
}

static const char *describe(creel__arena *arena, int status)
{
    PCRE2_UCHAR cause[128] = "";

    pcre2_get_error_message(status, cause, sizeof cause);
    return creel__arena_strdup(arena, (const char *)cause);
}

static const pcre2_code *compiled(creel__arena *arena, const char *pattern, const char **error)
{
    creel__table *patterns = &current_matcher()->patterns;
    size_t len = strlen(pattern), position;
    pcre2_code *code = creel__table_get(patterns, pattern, len);
    int status;

    *error = NULL;
    if (code)
        return code;
    code = pcre2_compile((PCRE2_SPTR)pattern, len,
                         PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C,
                         &status, &position, NULL);
    if (!code) {
        *error = creel__arena_printf(arena, "bad regular expression \"%s\" at position %zu: %s",
                                     pattern, position, describe(arena, status));
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* where this fails, PCRE2 interprets */
    if (patterns->count == MAX_CACHED_PATTERNS)
        creel__table_clear(patterns, free_pattern);
    creel__table_put(patterns, pattern, len)->value = code;
    return code;
}

/* `found` holds the previous match, if `again`. */
static bool find(creel__arena *arena, const char *pattern, creel__span text, bool again,
                 match *found, const char **error)
{
    const pcre2_code *code = compiled(arena, pattern, error);
    const matcher *state = current_matcher();
    uint32_t groups = 0;

    if (!code)
        return false;

    const char *subject = text.len ? text.data : "";
    int status = pcre2_match(code, (PCRE2_SPTR)subject, text.len, again ? found->end : 0,
                             again && found->start >= found->end ? PCRE2_NOTEMPTY_ATSTART : 0,
                             state->match, state->limits);
    if (status < 0) {
        if (status != PCRE2_ERROR_NOMATCH)
            *error = creel__arena_printf(arena, "regular expression \"%s\" gave up: %s", pattern,
                                         describe(arena, status));
        return false;
    }

    const PCRE2_SIZE *whole = pcre2_get_ovector_pointer(state->match);
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &groups);

    const PCRE2_SIZE *wanted = groups ? whole + 2 : whole;
    *found = (match){.start = whole[0], .end = whole[1]};
    if (wanted[0] != PCRE2_UNSET && wanted[0] <= wanted[1])
        found->capture = (creel__span){subject + wanted[0], wanted[1] - wanted[0]};
    return true;
}

const char *creel__regex_check(creel__arena *arena, const char *pattern)
{
    const char *error;

    compiled(arena, pattern, &error);
    return error;
}

bool creel__regex_search(creel__arena *arena, const char *pattern, creel__span text,
                         creel__span *capture, const char **error)
{
    match found;

    if (!find(arena, pattern, text, false, &found, error))
        return false;
    if (capture)
        *capture = found.capture;
    return true;
}

/* A malformed pattern fails the scope even when there is no text, so it cannot go unseen. */
static bool find_in_scope(const char *pattern, creel__span text, bool again, match *found)
{
    creel__arena *arena = creel__scope_arena();
    const char *error = NULL;
    bool matched = false;

    if (pattern && text.data)
        matched = find(arena, pattern, text, again, found, &error);
    else if (pattern)
        error = creel__regex_check(arena, pattern);
    if (error)
        creel__scope_fail(CREEL_FAILED, "%s", error);
    return matched;
}

static creel__span subject_of(const char *text)
{
    return (creel__span){text, text ? strlen(text) : 0};
}

bool creel_regex_test(const char *text, const char *pattern)
{
    match found;

    return find_in_scope(pattern, subject_of(text), false, &found);
}

const char *creel_regex(const char *text, const char *pattern)
{
    match found;

    if (!find_in_scope(pattern, subject_of(text), false, &found) || !found.capture.data)
        return NULL;
    return creel__arena_copy(creel__scope_arena(), found.capture.data, found.capture.len);
}

const char **creel_regex_all(const char *text, const char *pattern)
{
    creel__arena *arena = creel__scope_arena();
    creel__span subject = subject_of(text);
    const char **all = creel__arena_extend(arena, NULL, 0, sizeof *all);
    size_t count = 0;
    match found = {0};

    for (bool again = false; find_in_scope(pattern, subject, again, &found); again = true) {
        if (found.capture.data) {
            all[count++] = creel__arena_copy(arena, found.capture.data, found.capture.len);
            all = creel__arena_extend(arena, all, count, sizeof *all);
        }
    }
    all[count] = NULL;
    return all;
}

const char *creel_regex_replace(const char *text, const char *pattern, const char *replacement)
{
    static const uint32_t options =
        PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH;
    creel__arena *arena = creel__scope_arena();
    const char *error = NULL;
    const pcre2_code *code = pattern ? compiled(arena, pattern, &error) : NULL;

    if (error)
        creel__scope_fail(CREEL_FAILED, "%s", error);
    if (!code || !text)
        return NULL;

    PCRE2_SIZE size = strlen(text) + 1; /* on too little room, PCRE2 says how much it needs */
    char *result;
    int status;

    do {
        PCRE2_SIZE room = size;

        result = creel__arena_alloc(arena, size);
        status = pcre2_substitute(code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, options, NULL,
                                  current_matcher()->limits,
                                  (PCRE2_SPTR)(replacement ? replacement : ""),
                                  PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)result, &size);
        if (size <= room || size == PCRE2_UNSET)
            break;
    } while (status == PCRE2_ERROR_NOMEMORY);
    if (status >= 0)
        return result;
    creel__scope_fail(CREEL_FAILED, "cannot replace \"%s\" by \"%s\": %s", pattern,
                      replacement ? replacement : "", describe(arena, status));
    return NULL;
}

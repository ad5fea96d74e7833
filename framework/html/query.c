/* query.c: each thread's cache of compiled queries.
 *
 * It is keyed by text, since a spider may build its queries at run time, and for the same reason
 * it is bounded: when it is full it starts over. */
#include "html/query.h"

#include "base/scope.h"
#include "base/table.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MAX_CACHED_QUERIES = 512
};

/* The same text can be a query in both languages, so entries form a short list. */
typedef struct compiled_query {
    struct compiled_query *next;
    const creel__query_language *language;
    const void *program;
    creel__arena arena;
} compiled_query;

static _Thread_local creel__table cache;
static pthread_key_t cache_key;

static void free_queries(void *first)
{
    for (compiled_query *query = first, *next; query; query = next) {
        next = query->next;
        creel__arena_clear(&query->arena);
        free(query);
    }
}

static void clear_cache(void *table)
{
    creel__table_clear(table, free_queries);
}

static void create_cache_key(void)
{
    pthread_key_create(&cache_key, clear_cache);
}

static void remember(compiled_query *query, const char *text, size_t len)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, create_cache_key);
    pthread_setspecific(cache_key, &cache);
    if (cache.count >= MAX_CACHED_QUERIES)
        clear_cache(&cache);

    creel__table_entry *entry = creel__table_put(&cache, text, len);
    query->next = entry->value;
    entry->value = query;
}

/* Counted in characters from 1, as a person would. */
static size_t position_of(const char *text, size_t offset)
{
    size_t position = 1;

    for (size_t i = 0; i < offset && text[i]; i++)
        position += (text[i] & 0xC0) != 0x80;
    return position;
}

/* A NULL arena stands for the current scope's, which is looked up only if it is needed. */
const void *creel__query_compile(const creel__query_language *language, const char *text,
                                 creel__arena *arena, const char **error)
{
    size_t len = strlen(text);

    *error = NULL;
    for (const compiled_query *known = creel__table_get(&cache, text, len); known;
         known = known->next)
        if (known->language == language)
            return known->program;

    if (!arena)
        arena = creel__scope_arena();
    if (len > CREEL__MAX_QUERY_BYTES) {
        *error = creel__arena_printf(arena, "bad %s \"%.40s...\": longer than %d bytes",
                                     language->noun, text, CREEL__MAX_QUERY_BYTES);
        return NULL;
    }

    compiled_query *query = creel__calloc(sizeof *query);
    creel__query_fault fault = {0};

    query->language = language;
    query->program = language->compile(&query->arena, text, &fault);
    if (!query->program) {
        *error = creel__arena_printf(arena, "bad %s \"%s\" at position %zu: %s", language->noun,
                                     text, position_of(text, fault.offset), fault.reason);
        free_queries(query);
        return NULL;
    }
    remember(query, text, len);
    return query->program;
}

const void *creel__query_require(const creel__query_language *language, const char *text)
{
    const char *error = NULL;
    const void *program = text ? creel__query_compile(language, text, NULL, &error) : NULL;

    if (error)
        creel__scope_fail(CREEL_MISUSE, "%s", error);
    return program;
}

void creel__query_report(const char *text, bool matched)
{
    const creel__scope *scope = creel__scope_current();

    if (scope && scope->owner && scope->owner->queried)
        scope->owner->queried(scope->owner, text, matched);
}

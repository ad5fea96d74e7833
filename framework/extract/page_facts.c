/* page_facts.c: the queries that begin with "page:". */
#include "extract/query.h"

#include <string.h>

static const char header_prefix[] = "header/";

/* The header that the query names, or NULL. */
static const char *header_in(const char *query)
{
    size_t len = sizeof header_prefix - 1;

    return strncmp(query, header_prefix, len) == 0 && query[len] ? query + len : NULL;
}

const char *creel__page_fact_check(creel__arena *arena, const char *query)
{
    static const char *const facts[] = {"url",          "status", "depth", "title",
                                        "content_hash", "data",   NULL};

    CREEL_EACH(fact, facts)
        if (strcmp(query, fact) == 0)
            return NULL;
    if (header_in(query))
        return NULL;
    return creel__arena_printf(
        arena,
        "bad query \"page:%s\": a page has page:url, page:status, "
        "page:depth, page:title, page:content_hash, page:data and page:header/NAME",
        query);
}

static const creel_value *number_fact(const creel__page *page, int number)
{
    return page->status ? creel__value_new(creel__scope_arena(),
                                           (creel_value){.type = CREEL_INT, .integer = number})
                        : NULL;
}

static const creel_value *fact_named(const creel__page *page, const char *name)
{
    if (header_in(name))
        return creel__text_value(creel__page_header(page, header_in(name)));
    if (strcmp(name, "url") == 0)
        return creel__text_value(page->url);
    if (strcmp(name, "status") == 0)
        return number_fact(page, page->status);
    if (strcmp(name, "depth") == 0)
        return number_fact(page, page->depth);
    return page->methods->fact ? page->methods->fact(page->source, name) : NULL;
}

void creel__page_fact_find(creel__search *search)
{
    creel__search_add(search, NULL, fact_named(search->within->page, search->query));
}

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
    if (strcmp(query, "url") == 0 || strcmp(query, "status") == 0 || strcmp(query, "depth") == 0 ||
        header_in(query))
        return NULL;
    return creel__arena_printf(arena,
                               "bad query \"page:%s\": a page has page:url, page:status, "
                               "page:depth and page:header/NAME",
                               query);
}

void creel__page_fact_find(creel__search *search)
{
    const creel__page *page = search->within->page;
    const char *header = header_in(search->query);
    const creel_value *fact = NULL;

    if (header)
        fact = creel__text_value(creel__page_header(page, header));
    else if (strcmp(search->query, "url") == 0)
        fact = creel__text_value(page->url);
    else if (page->status)
        fact = creel__value_new(creel__scope_arena(),
                                (creel_value){.type = CREEL_INT,
                                              .integer = strcmp(search->query, "status") == 0
                                                             ? page->status
                                                             : page->depth});
    creel__search_add(search, NULL, fact);
}

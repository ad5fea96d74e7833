/* Any page gives each "auto:" and "schema:" query an answer or none, and never a failure.
 *
 * The halves of the first byte choose two queries, which is much quicker than asking all of them
 * and still has them share their work. Equal halves also ask for the page as Markdown. */
#include "extract/query.h"

#include <stdio.h>
#include <stdlib.h>

static void ignore_warning(creel__owner *owner, const char *message)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const queries[16] = {
        "auto:text",  "auto:markdown", "auto:title",     "auto:author",
        "auto:date",  "auto:language", "auto:image",     "auto:name",
        "auto:price", "auto:currency", "auto:sku",       "auto:availability",
        "auto:next",  "schema:",       "schema:Product", "schema:Product/offers/price"};
    static const creel__page_methods no_methods = {0};

    if (!size)
        return 0;

    const size_t chosen[] = {data[0] / CREEL__COUNT(queries), data[0] % CREEL__COUNT(queries)};
    creel__owner owner = {.warn = ignore_warning};
    creel__scope *scope = creel__scope_new(NULL), *outer = creel__scope_enter(scope);
    creel__span bytes = {creel__arena_copy(&scope->arena, data + 1, size - 1), size - 1};
    creel__span text = creel__page_decode(&scope->arena, bytes, NULL, "UTF-8", NULL).text;
    creel__page page = {.methods = &no_methods,
                        .url = size % 2 ? "https://site.test/list/page/2?sku=1234" : NULL,
                        .tree = creel__html_parse(&scope->arena, text),
                        .has_tree = true};
    const creel_match whole = {.page = &page};

    scope->owner = &owner;
    if (chosen[0] == chosen[1])
        creel_match_value(&whole, "markdown");
    for (size_t i = 0; i < CREEL__COUNT(chosen); i++) {
        const creel_match *within = size % 5 ? &whole : creel_query_first(&whole, "body > *");

        creel_value_json(creel_match_value(creel_query_first(within, queries[chosen[i]]), NULL));
    }
    if (scope->failure) {
        fprintf(stderr, "%s\n", scope->failure);
        abort();
    }
    creel__scope_enter(outer);
    creel__scope_unref(scope);
    return 0;
}

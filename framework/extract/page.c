/* page.c: asks a page's source for each thing once, and keeps the work that queries share. */
#include "extract/page.h"

#include <creel/text.h>

#include <string.h>

typedef struct creel__shared_work {
    const struct creel__shared_work *next;
    creel__page_work *work;
    const char *url;
    void *result;
} creel__shared_work;

const creel_node *creel__page_tree(creel__page *page)
{
    if (!page->has_tree && page->methods->tree)
        page->tree = page->methods->tree(page->source);
    page->has_tree = true;
    return page->tree;
}

const creel_value *creel__page_json(creel__page *page)
{
    if (!page->has_json && page->methods->json)
        page->json = page->methods->json(page->source);
    page->has_json = true;
    return page->json;
}

const char *creel__page_header(const creel__page *page, const char *name)
{
    return page->methods->header ? page->methods->header(page->source, name) : NULL;
}

const creel_value *creel__page_setting(const creel__page *page, const char *name)
{
    return page->methods->setting ? page->methods->setting(page->source, name) : NULL;
}

const char *creel__page_resolve(creel__page *page, const char *link)
{
    if (page->methods->resolve)
        return page->methods->resolve(page->source, link);

    const creel_node *tree = creel__page_tree(page);
    const char *base = tree ? creel_url_join(page->url, creel__document_of(tree)->base_href) : NULL;

    return creel_url_join(base ? base : page->url, link);
}

void *creel__page_shared(creel__page *page, creel__page_work *work)
{
    if (!creel__page_tree(page))
        return NULL;

    creel__document *document = creel__document_of(page->tree);
    const char *url = page->url ? page->url : "";

    /* In SQL, equal bodies share a tree whatever their URLs. */
    for (const creel__shared_work *done = document->shared_work; done; done = done->next)
        if (done->work == work && strcmp(done->url, url) == 0)
            return done->result;

    void *result = work(page, document->arena);
    creel__shared_work *done = creel__arena_alloc(document->arena, sizeof *done);

    *done = (creel__shared_work){document->shared_work, work,
                                 creel__arena_strdup(document->arena, url), result};
    document->shared_work = done;
    return result;
}

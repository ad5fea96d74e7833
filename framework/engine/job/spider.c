/* spider.c: the spider's declaration, and its callbacks by name. */
#include "engine/crawl/crawl.h"

#include <stdlib.h>

/* Moves `*names` past the next name in the text that CREEL_CALLBACKS made. */
static creel__span next_name(const char **names)
{
    const char *start = *names + strspn(*names, ", &");
    size_t len = strcspn(start, ", ");

    *names = start + len;
    return (creel__span){start, len};
}

bool creel__spider_has_callback(const creel_spider *spider, const char *name)
{
    const char *names = spider->callbacks.names ? spider->callbacks.names : "";

    for (creel__span listed; (listed = next_name(&names)).len;) {
        if (listed.len == strlen(name) && memcmp(listed.data, name, listed.len) == 0)
            return true;
    }
    return !*name;
}

static const creel__callback *callback_of(const creel_crawl *crawl, creel_callback *function)
{
    for (size_t i = 0; i < crawl->callbacks.count; i++) {
        if (!function || crawl->callbacks.list[i].function == function)
            return &crawl->callbacks.list[i];
    }
    return NULL;
}

static const char *read_rules(creel_crawl *crawl)
{
    const creel_rules *theirs = &crawl->spider.rules;
    creel_rule *rows = creel__arena_zalloc(&crawl->arena, theirs->count * sizeof *rows);

    for (size_t i = 0; i < theirs->count; i++) {
        memcpy(&rows[i], (const char *)theirs->rows + i * theirs->row_size,
               theirs->row_size < sizeof *rows ? theirs->row_size : sizeof *rows);
        if (!callback_of(crawl, rows[i].callback))
            return creel__arena_printf(
                &crawl->arena,
                "the callback of rule %zu is not in the spider's list; add it to CREEL_CALLBACKS",
                i + 1);
    }
    crawl->rules = (creel_rules){sizeof *rows, theirs->count, rows};
    return creel__rules_check(&crawl->rules, &crawl->arena);
}

const char *creel__spider_configure(creel_crawl *crawl)
{
    creel__copy_declaration(&crawl->spider, sizeof crawl->spider, crawl->setup.spider);
    crawl->spider_data = creel__calloc(crawl->spider.data_size);
    creel__arena_defer(&crawl->arena, free, crawl->spider_data);

    const char *names = crawl->spider.callbacks.names;
    for (creel_callback *const *function = crawl->spider.callbacks.functions; function && *function;
         function++) {
        creel__span name = next_name(&names);

        *CREEL__APPEND(&crawl->arena, crawl->callbacks) = (creel__callback){
            .name = creel__arena_copy(&crawl->arena, name.data, name.len), .function = *function};
    }
    if (!crawl->callbacks.count && !crawl->spider.rules.count && !crawl->spider.start)
        return "the spider has no callback; add .callbacks = CREEL_CALLBACKS(...)";
    *CREEL__APPEND(&crawl->arena, crawl->callbacks) = (creel__callback){.name = ""};
    return read_rules(crawl);
}

creel__callback *creel__callback_named(const creel_crawl *crawl, const char *name)
{
    for (size_t i = 0; name && i < crawl->callbacks.count; i++) {
        if (strcmp(crawl->callbacks.list[i].name, name) == 0)
            return &crawl->callbacks.list[i];
    }
    return NULL;
}

const char *creel__callback_name(const creel_crawl *crawl, creel_callback *function)
{
    const creel__callback *callback = callback_of(crawl, function);

    if (!callback)
        creel__scope_fail(CREEL_MISUSE, "a request names a callback that is not in the spider's "
                                        "list; add it to CREEL_CALLBACKS");
    return callback ? callback->name : NULL;
}

void creel_request_set_errback(creel_request *req, creel_callback *errback)
{
    if (req && req->crawl)
        req->errback = errback ? creel__callback_name(req->crawl, errback) : NULL;
}

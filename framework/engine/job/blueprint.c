/* blueprint.c: the spider's declaration, and its callbacks by name. */
#include "engine/job/private.h"

#include <stdlib.h>

/* Moves `*names` past the next name in the text that CREEL_CALLBACKS made. */
static creel__span next_name(const char **names)
{
    const char *start = *names + strspn(*names, ", &");
    size_t len = strcspn(start, ", ");

    *names = start + len;
    return (creel__span){start, len};
}

static creel__callback *add_callback(creel__blueprint *blueprint, creel__span name)
{
    creel__callback *callback = CREEL__APPEND(&blueprint->arena, blueprint->callbacks);

    *callback =
        (creel__callback){.name = creel__arena_copy(&blueprint->arena, name.data, name.len)};
    return callback;
}

creel__blueprint *creel__blueprint_new(const creel_spider *declared)
{
    creel__blueprint *blueprint = creel__calloc(sizeof *blueprint);
    creel_spider *spider = &blueprint->spider;

    creel__copy_declaration(spider, sizeof *spider, declared);
    spider->size = sizeof *spider;
    blueprint->data = creel__calloc(spider->data_size);
    creel__arena_defer(&blueprint->arena, free, blueprint->data);

    const char *names = spider->callbacks.names;
    for (creel_callback *const *function = spider->callbacks.functions; function && *function;
         function++)
        add_callback(blueprint, next_name(&names))->function = *function;
    return blueprint;
}

void creel__blueprint_free(creel__blueprint *blueprint)
{
    if (blueprint)
        creel__arena_clear(&blueprint->arena);
    free(blueprint);
}

creel_spider *creel__blueprint_spider(creel__blueprint *blueprint)
{
    return &blueprint->spider;
}

void *creel__blueprint_data(const creel__blueprint *blueprint)
{
    return blueprint->data;
}

void *creel__blueprint_alloc(creel__blueprint *blueprint, size_t size)
{
    return creel__arena_zalloc(&blueprint->arena, size);
}

void creel__blueprint_add_callback(creel__blueprint *blueprint, const char *name,
                                   creel__bound_callback *function, void *data)
{
    creel__callback *callback = add_callback(blueprint, creel__span_of(name));

    callback->bound = function;
    callback->data = data;
}

void creel__blueprint_note_patterns(creel__blueprint *blueprint, const char *joined,
                                    const char *const *patterns)
{
    creel__arena *arena = &blueprint->arena;
    CREEL__ARRAY(const char *) copies = {0};

    CREEL_EACH(pattern, patterns)
        *CREEL__APPEND(arena, copies) = creel__arena_strdup(arena, pattern);
    *CREEL__APPEND(arena, copies) = NULL;
    *CREEL__APPEND(arena, blueprint->joined_patterns) =
        (creel__joined_patterns){creel__arena_strdup(arena, joined), copies.list};
}

creel__callback *creel__callback_named(const creel__blueprint *blueprint, const char *name)
{
    for (size_t i = 0; name && i < blueprint->callbacks.count; i++) {
        if (strcmp(blueprint->callbacks.list[i].name, name) == 0)
            return &blueprint->callbacks.list[i];
    }
    return NULL;
}

bool creel__blueprint_has_callback(const creel__blueprint *blueprint, const char *name)
{
    return !*name || creel__callback_named(blueprint, name);
}

static const creel__callback *callback_of(const creel__blueprint *blueprint,
                                          creel_callback *function)
{
    for (size_t i = 0; i < blueprint->callbacks.count; i++) {
        if (!function || blueprint->callbacks.list[i].function == function)
            return &blueprint->callbacks.list[i];
    }
    return NULL;
}

static const char *check_links(const creel_rule *rule, creel__arena *arena)
{
    creel_link_options given = creel__link_options(rule->links),
                       options = creel__rule_options(rule);

    if ((rule->allow && given.allow) || (rule->deny && given.deny))
        return "allow or deny is set both in the rule and in its links";
    return creel__link_options_check(&options, arena);
}

static const char *read_rules(creel__blueprint *blueprint)
{
    creel__arena *arena = &blueprint->arena;
    const creel_rules theirs = blueprint->spider.rules;
    creel_rule *rows = creel__arena_zalloc(arena, theirs.count * sizeof *rows);

    for (size_t i = 0; i < theirs.count; i++) {
        const char *error;

        memcpy(&rows[i], (const char *)theirs.rows + i * theirs.row_size,
               theirs.row_size < sizeof *rows ? theirs.row_size : sizeof *rows);
        if (!callback_of(blueprint, rows[i].callback))
            return creel__arena_printf(
                arena,
                "the callback of rule %zu is not in the spider's list; add it to CREEL_CALLBACKS",
                i + 1);
        if ((error = check_links(&rows[i], arena)))
            return creel__arena_printf(arena, "rule %zu: %s", i + 1, error);
    }
    blueprint->spider.rules = (creel_rules){sizeof *rows, theirs.count, rows};
    return NULL;
}

const char *creel__blueprint_finish(creel__blueprint *blueprint, creel_crawl *crawl)
{
    if (!blueprint->callbacks.count && !blueprint->spider.rules.count && !blueprint->spider.start)
        return "the spider has no callback; add .callbacks = CREEL_CALLBACKS(...)";
    add_callback(blueprint, creel__span_of(""));
    for (size_t i = 0; i < blueprint->stages.count; i++)
        blueprint->stages.list[i]->crawl = crawl;

    const char *error = read_rules(blueprint);
    return error ? error : creel__chains_build(blueprint);
}

static const char *name_of(const creel__callback *callback)
{
    if (!callback)
        creel__scope_fail(CREEL_MISUSE, "a request names a callback that is not in the spider's "
                                        "list; add it to CREEL_CALLBACKS");
    return callback ? callback->name : NULL;
}

const char *creel__callback_name(const creel__blueprint *blueprint, creel_callback *function)
{
    return name_of(callback_of(blueprint, function));
}

static const creel__blueprint *blueprint_of(const creel_crawl *crawl)
{
    return creel__jobs_of(crawl)->context.blueprint;
}

void creel__blueprint_shape_starts(creel__blueprint *blueprint, creel__start_shaper *shape,
                                   void *data)
{
    blueprint->shape_start = shape;
    blueprint->shape_start_data = data;
}

void creel__start_shape(creel_request *req)
{
    const creel__blueprint *blueprint = req ? blueprint_of(req->crawl) : NULL;

    if (blueprint && blueprint->shape_start)
        blueprint->shape_start(req, blueprint->shape_start_data);
}

void creel_request_set_errback(creel_request *req, creel_callback *errback)
{
    if (req && req->crawl)
        req->errback = errback ? creel__callback_name(blueprint_of(req->crawl), errback) : NULL;
}

creel_request *creel__request_set_callback(creel_request *req, const char *name)
{
    if (req && (name = name_of(creel__callback_named(blueprint_of(req->crawl), name))))
        req->callback = name;
    return req;
}

creel_request *creel__request_set_errback(creel_request *req, const char *name)
{
    if (req)
        req->errback = name_of(creel__callback_named(blueprint_of(req->crawl), name));
    return req;
}

bool creel__callback_follows_rules(const creel_crawl *crawl, const char *name)
{
    const creel__blueprint *blueprint = blueprint_of(crawl);
    const creel__callback *callback = creel__callback_named(blueprint, name);
    const creel_rules *rules = &blueprint->spider.rules;

    for (size_t i = 0; callback && i < rules->count; i++) {
        if (callback == blueprint->callbacks.list ||
            (rules->rows[i].callback == callback->function && rules->rows[i].follow))
            return true;
    }
    return false;
}

void *creel_crawl_data(const creel_crawl *crawl)
{
    return crawl ? blueprint_of(crawl)->data : NULL;
}

#include "support/queries.h"

#include "http/response.h"

static const char *warnings, *queries;

static const char *with(const char *list, const char *entry)
{
    return list ? creel_format("%s|%s", list, entry) : creel_format("%s", entry);
}

static void note_warning(creel__owner *owner, const char *message)
{
    warnings = with(warnings, message);
}

static void note_query(creel__owner *owner, const char *query, bool matched)
{
    if (!queries || strlen(queries) < 1000)
        queries = with(queries, creel_format("%s:%d", query, matched));
}

int enter_test_scope(void **state)
{
    static creel__owner owner = {.warn = note_warning, .queried = note_query};
    creel__scope *scope = creel__scope_new(NULL);

    scope->owner = &owner;
    warnings = queries = NULL;
    creel__scope_enter(scope);
    return 0;
}

int leave_test_scope(void **state)
{
    creel__scope *scope = creel__scope_enter(NULL);
    bool failed = scope->failure;

    if (failed)
        print_error("unexpected failure: %s\n", scope->failure);
    creel__scope_unref(scope);
    return failed ? -1 : 0;
}

static const char *take(const char **text)
{
    const char *taken = *text ? *text : "";

    *text = NULL;
    return taken;
}

const char *take_failure(void)
{
    return take(&creel__scope_current()->failure);
}

const char *take_warnings(void)
{
    return take(&warnings);
}

const char *take_queries(void)
{
    return take(&queries);
}

const char *joined(const char *const *texts)
{
    creel__buffer all = {0};

    for (size_t i = 0; texts && texts[i]; i++)
        creel__buffer_printf(&all, "%s%s", i ? "|" : "", texts[i]);
    return creel__buffer_move(&all, creel__scope_arena());
}

static void free_response(void *res)
{
    creel__response_free(res);
}

creel_response *response_of(const char *content_type, const char *body)
{
    creel_response *res =
        creel__response_new(creel_request_new(NULL, "http://site.test/dir/page?old=1"), 200);

    creel__arena_defer(creel__scope_arena(), free_response, res);
    creel_response_add_header(res, "Content-Type", content_type);
    creel_response_set_body(res, body, strlen(body));
    return res;
}

/* queries.c: a response as the page that queries run on. */
#include "extract/query.h"
#include "http/response.h"

#include <string.h>

/* Such as "xml" in text/xml and in application/atom+xml. */
static bool has_syntax(const creel_response *res, const char *syntax)
{
    const char *type = creel_response_type(res);
    size_t type_len = strlen(type), len = strlen(syntax);

    return type_len > len && strcmp(type + type_len - len, syntax) == 0 &&
           strchr("/+", type[type_len - len - 1]);
}

static const creel_node *tree_of(const void *res)
{
    return creel_response_is_html(res)                        ? creel_html(res)
           : creel__response_markup(res) == CREEL__XML_MARKUP ? creel_xml(res)
                                                              : NULL;
}

/* Many APIs call their JSON text/html or text/plain. Only one that claims to be JSON and is not
 * earns a warning. */
static const creel_value *json_of(const void *res)
{
    if (has_syntax(res, "json"))
        return creel_json(res);

    creel__span text = creel__response_text(res);
    char first = text.data[strspn(text.data, " \t\r\n")];

    return first == '{' || first == '['
               ? creel__json_parse(creel__response_arena(res), text, NULL, NULL)
               : NULL;
}

static const char *header_of(const void *res, const char *name)
{
    return creel_response_header(res, name);
}

static const creel_value *setting_of(const void *res, const char *name)
{
    return creel_request_setting(creel_response_request(res), name);
}

static const creel_value *fact_of(const void *res, const char *name)
{
    if (strcmp(name, "title") == 0)
        return creel__text_value(creel_response_is_html(res) ? creel_response_title(res) : NULL);
    if (strcmp(name, "content_hash") == 0)
        return creel__text_value(creel_response_hash(res));
    return has_syntax(res, "json") ? creel_json(res) : NULL;
}

static const char *resolve(const void *res, const char *link)
{
    return creel_response_resolve(res, link);
}

const creel_match *creel_response_match(const creel_response *res)
{
    static const creel__page_methods methods = {tree_of,    json_of, header_of,
                                                setting_of, fact_of, resolve};

    if (!res)
        return NULL;

    creel__page *page = creel__arena_alloc(creel__scope_arena(), sizeof *page);
    creel_match *whole = creel__arena_alloc(creel__scope_arena(), sizeof *whole);

    *page = (creel__page){.methods = &methods,
                          .source = res,
                          .url = creel_response_url(res),
                          .status = res->status,
                          .depth = creel_request_depth(res->request),
                          .carried = creel_meta(res->request)};
    *whole = (creel_match){.page = page};
    return whole;
}

/* functions.c: the scalar functions. Each call has a scope of its own, which holds what it
 * allocates and turns a failure, such as a malformed selector, into an SQL error. */
#include "storage/sql/pages.h"

#include "base/nearest.h"
#include "extract/values.h"
#include "text/regex.h"

#include <creel/select.h>
#include <creel/text.h>

#include <stdlib.h>

typedef struct call {
    sqlite3_context *context;
    creel__page_cache *cache;
    sqlite3_value **values; /* the first is not NULL, nor the second unless that is a hint */
    int count;
} call;

typedef struct function {
    const char *name;
    int count;
    void (*run)(const call *call);
    bool takes_hint; /* a NULL second argument counts as left out */
} function;

typedef struct binding {
    const function *function;
    creel__page_cache *cache;
} binding;

static const char *text_at(const call *self, int index)
{
    const char *text = (const char *)sqlite3_value_text(self->values[index]);

    return text ? text : "";
}

static const creel_node *root_of(const call *self)
{
    const creel__parsed_page *page = creel__sql_page_parse(self->cache, self->values[0]);

    return page ? page->root : NULL;
}

static void give_span(const call *self, creel__span text)
{
    if (text.data)
        sqlite3_result_text64(self->context, text.data, text.len, SQLITE_TRANSIENT, SQLITE_UTF8);
}

static void give(const call *self, const char *text)
{
    if (text)
        give_span(self, creel__span_of(text));
}

static void css(const call *self)
{
    give(self, creel_css_text(root_of(self), text_at(self, 1)));
}

static void xpath(const call *self)
{
    give(self, creel_xpath_text(root_of(self), text_at(self, 1)));
}

static const char *optional_text_at(const call *self, int index)
{
    return index < self->count ? (const char *)sqlite3_value_text(self->values[index]) : NULL;
}

/* extract(page, query [, type [, url]]) */
static void extract(const call *self)
{
    const creel_match *whole = creel__sql_page_match(
        creel__sql_page_parse(self->cache, self->values[0]), optional_text_at(self, 3));

    creel__sql_give_value(
        self->context,
        creel_match_value(creel_query_first(whole, text_at(self, 1)), optional_text_at(self, 2)));
}

static void readable_text(const call *self)
{
    const creel_node *node = root_of(self);

    if (self->count > 1)
        node = creel_css_first(node, text_at(self, 1));
    give(self, creel_node_readable_text(node));
}

static void spaced_text(const call *self)
{
    const creel_node *node = root_of(self);

    if (self->count > 1)
        node = creel_css_first(node, text_at(self, 1));
    give(self, creel_node_spaced_text(node));
}

/* The second argument is a language, or a value of decimal_mark or date_order. */
static creel__conventions conventions_of(const call *self)
{
    const char *hint = self->count > 1 ? text_at(self, 1) : "";

    if (creel__is_listed(". ,", hint))
        return (creel__conventions){.decimal_mark = *hint};
    if (creel__is_listed("dmy mdy ymd", hint))
        return (creel__conventions){.date_order = *hint};
    return (creel__conventions){.language = hint};
}

static bool is_number(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_INTEGER || sqlite3_value_type(value) == SQLITE_FLOAT;
}

static void parse_number(const call *self)
{
    creel__conventions how = conventions_of(self);
    creel_value number;

    if (is_number(self->values[0]))
        sqlite3_result_value(self->context, self->values[0]);
    else if (!creel__number_parse(creel__span_of(text_at(self, 0)), &how, &number))
        creel__sql_give_value(self->context, &number);
}

static void parse_currency(const call *self)
{
    creel__conventions how = conventions_of(self);
    char code[4];

    if (!creel__currency_parse(creel__span_of(text_at(self, 0)), &how, code))
        give(self, code);
}

static bool read_time(const call *self, int index, const creel__conventions *how, creel__date *date)
{
    if (is_number(self->values[index]))
        return !creel__date_from_number(sqlite3_value_int64(self->values[index]), date);
    return !creel__date_parse(creel__span_of(text_at(self, index)), how, date);
}

/* parse_time(text [, language [, now]]) */
static void parse_time(const call *self)
{
    creel__conventions how = conventions_of(self);
    creel__date date;

    if (self->count > 2 && read_time(self, 2, NULL, &date))
        how.now = date.seconds;
    if (read_time(self, 0, &how, &date))
        give(self, date.iso);
}

static void regexp_replace(const call *self)
{
    if (optional_text_at(self, 2))
        give(self, creel_regex_replace(text_at(self, 0), text_at(self, 1), text_at(self, 2)));
}

static void body_text(const call *self)
{
    give_span(self, creel__sql_page_text(self->values[0]));
}

static void body_bytes(const call *self)
{
    const char *charset;
    creel__span bytes = creel__sql_page_bytes(self->values[0], &charset);

    if (bytes.data)
        sqlite3_result_blob64(self->context, bytes.data, bytes.len, SQLITE_TRANSIENT);
}

static void url_part(const call *self)
{
    static const char *const names[] = {
        [CREEL_URL_SCHEME] = "scheme",     [CREEL_URL_USER] = "user",
        [CREEL_URL_PASSWORD] = "password", [CREEL_URL_HOST] = "host",
        [CREEL_URL_PORT] = "port",         [CREEL_URL_ORIGIN] = "origin",
        [CREEL_URL_PATH] = "path",         [CREEL_URL_QUERY] = "query",
        [CREEL_URL_FRAGMENT] = "fragment"};
    creel__nearest nearest = {.typed = text_at(self, 1)};

    for (creel_url_piece piece = 0; piece < CREEL__COUNT(names); piece++) {
        if (sqlite3_stricmp(names[piece], nearest.typed) != 0)
            continue;

        const char *part = creel_url_part(text_at(self, 0), piece);
        if (part && piece == CREEL_URL_PORT)
            sqlite3_result_int64(self->context, strtol(part, NULL, 10));
        else
            give(self, part);
        return;
    }
    for (size_t i = 0; i < CREEL__COUNT(names); i++)
        creel__nearest_offer(&nearest, names[i]);
    creel_error("a URL has no part \"%s\"%s", nearest.typed,
                creel__nearest_hint(&nearest, creel__scope_arena(), ""));
}

static void url_param(const call *self)
{
    give(self, creel_url_param(text_at(self, 0), text_at(self, 1)));
}

static void url_join(const call *self)
{
    give(self, creel_url_join(text_at(self, 0), text_at(self, 1)));
}

static bool search(sqlite3_value *subject, const char *pattern, creel__span *capture)
{
    creel__span text = creel__sql_page_text(subject);
    const char *error = NULL;
    bool found =
        text.data && creel__regex_search(creel__scope_arena(), pattern, text, capture, &error);

    if (error)
        creel_error("%s", error);
    return found;
}

/* SQLite turns `text REGEXP pattern` into regexp(pattern, text). */
static void regexp(const call *self)
{
    sqlite3_result_int(self->context, search(self->values[1], text_at(self, 0), NULL));
}

static void regexp_extract(const call *self)
{
    creel__span capture;

    if (search(self->values[0], text_at(self, 1), &capture))
        give_span(self, capture);
}

static void dispatch(sqlite3_context *context, int count, sqlite3_value **values)
{
    const binding *bound = sqlite3_user_data(context);

    for (int i = 0; i < count && i < (bound->function->takes_hint ? 1 : 2); i++)
        if (sqlite3_value_type(values[i]) == SQLITE_NULL)
            return;

    creel__scope *scope = creel__scope_new(NULL), *outer = creel__scope_enter(scope);

    bound->function->run(&(call){context, bound->cache, values, count});
    if (scope->failure)
        sqlite3_result_error(context, scope->failure, -1);
    creel__scope_enter(outer);
    creel__scope_unref(scope);
}

static void unbind(void *data)
{
    creel__page_cache_unref(((binding *)data)->cache);
    free(data);
}

int creel__sql_functions_add(sqlite3 *connection)
{
    static const function functions[] = {
        {"css", 2, .run = css},
        {"xpath", 2, .run = xpath},
        {"extract", 2, .run = extract},
        {"extract", 3, .run = extract},
        {"extract", 4, .run = extract},
        {"readable_text", 1, .run = readable_text},
        {"readable_text", 2, .run = readable_text},
        {"spaced_text", 1, .run = spaced_text},
        {"spaced_text", 2, .run = spaced_text},
        {"parse_number", 1, .run = parse_number},
        {"parse_number", 2, .run = parse_number, .takes_hint = true},
        {"parse_currency", 1, .run = parse_currency},
        {"parse_currency", 2, .run = parse_currency, .takes_hint = true},
        {"parse_time", 1, .run = parse_time},
        {"parse_time", 2, .run = parse_time, .takes_hint = true},
        {"parse_time", 3, .run = parse_time, .takes_hint = true},
        {"regexp_replace", 3, .run = regexp_replace},
        {"body_text", 1, .run = body_text},
        {"body_bytes", 1, .run = body_bytes},
        {"url_part", 2, .run = url_part},
        {"url_param", 2, .run = url_param},
        {"url_join", 2, .run = url_join},
        {"regexp", 2, .run = regexp},
        {"regexp_extract", 2, .run = regexp_extract},
    };
    creel__page_cache *cache = creel__calloc(sizeof *cache);

    cache->references = 1;

    int code = creel__sql_each_add(connection, cache);

    for (size_t i = 0; code == SQLITE_OK && i < CREEL__COUNT(functions); i++) {
        binding *bound = creel__malloc(sizeof *bound);

        *bound = (binding){&functions[i], cache};
        cache->references++;
        code = sqlite3_create_function_v2(connection, functions[i].name, functions[i].count,
                                          SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
                                          bound, dispatch, NULL, NULL, unbind);
        /* From inside `SELECT load_extension(...)`, the host's own REGEXP cannot be replaced. */
        if (code == SQLITE_BUSY)
            code = SQLITE_OK;
    }
    creel__page_cache_unref(cache);
    return code;
}

#ifdef CREEL_SQL_EXTENSION
SQLITE_EXTENSION_INIT1

/* SQLite makes this name from the file's, creel_sql.so. */
CREEL_API int sqlite3_creelsql_init(sqlite3 *connection, char **error,
                                    const sqlite3_api_routines *routines);

int sqlite3_creelsql_init(sqlite3 *connection, char **error, const sqlite3_api_routines *routines)
{
    SQLITE_EXTENSION_INIT2(routines)
    return creel__sql_functions_add(connection);
}
#endif

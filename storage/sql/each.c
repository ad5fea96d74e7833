/* each.c: css_each, xpath_each and extract_each, which give a row for each match. */
#include "storage/sql/pages.h"

#include "base/value.h"
#include "html/node.h"

#include <creel/select.h>

#include <stdlib.h>

enum {
    POSITION,
    VALUE,
    HTML,
    TAG,
    ATTRIBUTES,
    /* The hidden columns, which are the arguments. */
    PAGE,
    QUERY,
    REQUIRED_ARGUMENTS = 2,
    ARGUMENTS = 4 /* the type and the URL follow */
};

typedef struct matches_table {
    sqlite3_vtab base;
    creel__page_cache *cache;
    const char *prefix; /* put before each query */
} matches_table;

typedef struct matches_cursor {
    sqlite3_vtab_cursor base;
    creel__scope *scope; /* its parent is the page's memory, which may leave the cache meanwhile */
    const creel_match **matches;
    const char *type;
    size_t at;
} matches_cursor;

static int connect_table(sqlite3 *connection, void *cache, int count, const char *const *words,
                         sqlite3_vtab **made, char **error)
{
    const char *prefix = strcmp(words[0], "css_each") == 0     ? "css:"
                         : strcmp(words[0], "xpath_each") == 0 ? "xpath:"
                                                               : "";
    int code = sqlite3_declare_vtab(
        connection, *prefix ? "CREATE TABLE x(position, text, html, tag, attributes,"
                              " _page HIDDEN, _query HIDDEN)"
                            : "CREATE TABLE x(position, value, html, tag, attributes,"
                              " _page HIDDEN, _query HIDDEN, _type HIDDEN, _url HIDDEN)");

    if (code != SQLITE_OK)
        return code;

    matches_table *table = creel__malloc(sizeof *table);

    *table = (matches_table){.cache = cache, .prefix = prefix};
    *made = &table->base;
    return sqlite3_vtab_config(connection, SQLITE_VTAB_INNOCUOUS);
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int fail(sqlite3_vtab *table, const char *message)
{
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = sqlite3_mprintf("%s", message);
    return SQLITE_ERROR;
}

static int plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    bool given[ARGUMENTS] = {0}, usable[ARGUMENTS] = {0};

    for (int i = 0; i < info->nConstraint; i++) {
        int argument = info->aConstraint[i].iColumn - PAGE;

        if (argument < 0 || info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ)
            continue;
        given[argument] = true;
        if (info->aConstraint[i].usable && !usable[argument]) {
            usable[argument] = true;
            info->aConstraintUsage[i].argvIndex = argument + 1;
            info->aConstraintUsage[i].omit = 1;
        }
    }
    /* SQLite also asks about each branch of an OR alone, so this is no error until it is chosen. */
    if (!given[0] || !given[1] || (given[3] && !given[2])) {
        for (int i = 0; i < info->nConstraint; i++)
            info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){0};
        return SQLITE_OK;
    }
    info->estimatedCost = 100;
    return memcmp(usable, given, sizeof given) == 0 ? SQLITE_OK : SQLITE_CONSTRAINT;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **made)
{
    *made = creel__calloc(sizeof(matches_cursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    creel__scope_unref(((matches_cursor *)base)->scope);
    free(base);
    return SQLITE_OK;
}

static int start(sqlite3_vtab_cursor *base, int number, const char *name, int count,
                 sqlite3_value **values)
{
    matches_cursor *cursor = (matches_cursor *)base;
    const matches_table *table = (const matches_table *)base->pVtab;

    creel__scope_unref(cursor->scope);
    *cursor = (matches_cursor){.base = *base, .scope = creel__scope_new(NULL)};
    if (count < REQUIRED_ARGUMENTS)
        return fail(base->pVtab, "css_each, xpath_each and extract_each take a page and a query");
    if (sqlite3_value_type(values[0]) == SQLITE_NULL ||
        sqlite3_value_type(values[1]) == SQLITE_NULL)
        return SQLITE_OK;

    const char *type = count > 2 ? (const char *)sqlite3_value_text(values[2]) : NULL;
    const char *url = count > 3 ? (const char *)sqlite3_value_text(values[3]) : NULL;
    creel__scope *outer = creel__scope_enter(cursor->scope);
    const creel__parsed_page *page = creel__sql_page_parse(table->cache, values[0]);

    if (page) {
        cursor->scope->parent = creel__scope_ref(page->memory);
        cursor->type = creel__arena_strdup(&cursor->scope->arena, type);
        cursor->matches = creel_query(
            creel__sql_page_match(page, url),
            creel_format("%s%s", table->prefix, (const char *)sqlite3_value_text(values[1])));
        creel_match_value(NULL, type); /* an unknown type is an error, with or without rows */
    }
    creel__scope_enter(outer);
    return cursor->scope->failure ? fail(base->pVtab, cursor->scope->failure) : SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *base)
{
    ((matches_cursor *)base)->at++;
    return SQLITE_OK;
}

static int has_ended(sqlite3_vtab_cursor *base)
{
    const matches_cursor *cursor = (const matches_cursor *)base;

    return !cursor->matches || !cursor->matches[cursor->at];
}

static const char *attributes_of(const xmlNode *element)
{
    creel_value *map = creel__container_new(creel__scope_arena(), CREEL_MAP);

    for (const xmlAttr *attr = element->properties; attr; attr = attr->next)
        creel_value_set_text(map, (const char *)attr->name, creel__attr_value(attr));
    return creel_value_json(map);
}

static const char *text_of(const creel_node *node, int column)
{
    const xmlNode *element = creel__xml_node(node);

    if (!node)
        return NULL;
    switch (column) {
    case HTML:
        return creel_node_html(node);
    case TAG:
        return creel__is_element(element) ? creel_node_name(node) : NULL;
    case ATTRIBUTES:
        return creel__is_element(element) ? attributes_of(element) : NULL;
    default:
        return NULL;
    }
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const matches_cursor *cursor = (const matches_cursor *)base;
    creel__scope *scope = creel__scope_new(NULL), *outer = creel__scope_enter(scope);

    if (column == POSITION)
        sqlite3_result_int64(context, (sqlite3_int64)cursor->at + 1);
    else if (column == VALUE)
        creel__sql_give_value(context,
                              creel_match_value(cursor->matches[cursor->at], cursor->type));
    else
        sqlite3_result_text(context, text_of(cursor->matches[cursor->at]->node, column), -1,
                            SQLITE_TRANSIENT);
    creel__scope_enter(outer);
    creel__scope_unref(scope);
    return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = (sqlite3_int64)((const matches_cursor *)base)->at + 1;
    return SQLITE_OK;
}

int creel__sql_each_add(sqlite3 *connection, creel__page_cache *cache)
{
    static const char *const names[] = {"css_each", "xpath_each", "extract_each"};
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = plan,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start,
        .xNext = advance,
        .xEof = has_ended,
        .xColumn = read_column,
        .xRowid = read_rowid,
    };
    int code = SQLITE_OK;

    for (size_t i = 0; code == SQLITE_OK && i < CREEL__COUNT(names); i++) {
        cache->references++;
        code =
            sqlite3_create_module_v2(connection, names[i], &module, cache, creel__page_cache_unref);
    }
    return code;
}

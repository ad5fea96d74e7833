/* pages.h: from an SQL value to a page's text or tree. Failures go to the current scope.
 *
 * A page is a body as the crawl stored it, a blob of plain bytes, or text. */
#ifndef CREEL_STORAGE_SQL_PAGES_H
#define CREEL_STORAGE_SQL_PAGES_H

#include "base/buffer.h"
#include "base/scope.h"
#include "extract/query.h"
#include "storage/sql/functions.h"

enum {
    /* A query may go back and forth between a page and a piece of it, or compare two pages. */
    CREEL__CACHED_PAGES = 3
};

typedef struct creel__parsed_page {
    creel__scope *memory; /* holds all of this; NULL for an empty slot */
    creel__span source;
    bool is_blob;
    creel__span text;
    const creel_node *root;
    size_t parsed_bytes; /* the memory that it took before any query */
} creel__parsed_page;

/* One for each connection, shared by its functions. */
typedef struct creel__page_cache {
    creel__parsed_page pages[CREEL__CACHED_PAGES]; /* the latest first */
    unsigned references;
} creel__page_cache;

void creel__page_cache_unref(void *cache);

/* In the current scope. The data is NULL if a stored body is damaged. */
creel__span creel__sql_page_bytes(sqlite3_value *page, const char **charset);
creel__span creel__sql_page_text(sqlite3_value *page);
/* Lent until the next call, unless its `memory` is referenced. NULL if it is damaged. */
const creel__parsed_page *creel__sql_page_parse(creel__page_cache *cache, sqlite3_value *page);

/* The whole page, in the current scope, for queries. `url` may be NULL. */
const creel_match *creel__sql_page_match(const creel__parsed_page *parsed, const char *url);
/* A list or a map becomes JSON text. */
void creel__sql_give_value(sqlite3_context *context, const creel_value *value);

/* each.c: the table-valued functions. */
int creel__sql_each_add(sqlite3 *connection, creel__page_cache *cache);

#endif

/* pages.c: decodes pages as the crawl did, and keeps the last few trees, so that several calls on
 * one row parse it once. */
#include "storage/sql/pages.h"

#include "html/document.h"
#include "storage/file/body.h"
#include "text/ascii.h"

#include <stdlib.h>

enum {
    PROLOGUE_BYTES = 1024,
    QUERY_ALLOWANCE_BYTES = 1 << 20
};

static creel__span bytes_of(sqlite3_value *value)
{
    const char *data = sqlite3_value_type(value) == SQLITE_BLOB
                           ? sqlite3_value_blob(value)
                           : (const void *)sqlite3_value_text(value);

    return (creel__span){data ? data : "", (size_t)sqlite3_value_bytes(value)};
}

static creel__span unpack(creel__arena *arena, creel__span source, bool is_blob,
                          const char **charset)
{
    /* Text has been decoded already, whatever its <meta> says. */
    *charset = is_blob ? NULL : "UTF-8";
    if (is_blob && creel__body_is_packed(source) &&
        !creel__body_unpack(arena, source, &source, charset)) {
        creel__scope_fail(CREEL_BAD_CONTENT, "a stored body is damaged");
        return (creel__span){0};
    }
    return source;
}

static creel__span decode(creel__arena *arena, creel__span source, bool is_blob)
{
    const char *charset;
    creel__span bytes = unpack(arena, source, is_blob, &charset);

    return bytes.data ? creel__page_decode(arena, bytes, NULL, charset, NULL).text : bytes;
}

creel__span creel__sql_page_bytes(sqlite3_value *page, const char **charset)
{
    bool is_blob = sqlite3_value_type(page) == SQLITE_BLOB;

    return unpack(creel__scope_arena(), bytes_of(page), is_blob, charset);
}

creel__span creel__sql_page_text(sqlite3_value *page)
{
    bool is_blob = sqlite3_value_type(page) == SQLITE_BLOB;

    return decode(creel__scope_arena(), bytes_of(page), is_blob);
}

static bool opens_with(creel__span text, const char *const *tags)
{
    CREEL_EACH(tag, tags) {
        size_t len = strlen(tag);

        if (text.len > len && creel__ascii_begins(text, tag) &&
            (text.data[len] == '>' || creel__ascii_space(text.data[len])))
            return true;
    }
    return false;
}

/* A body comes without its Content-Type. XHTML is left to the HTML parser, as in a crawl. */
static bool is_xml(creel__span text)
{
    static const char *const roots[] = {"<?xml", "<rss", "<feed", "<urlset", "<sitemapindex", NULL};

    return opens_with(text, roots) &&
           !memmem(text.data, text.len < PROLOGUE_BYTES ? text.len : PROLOGUE_BYTES, "<html", 5);
}

static const creel_node *parse(creel__arena *arena, creel__span text)
{
    static const char *const table_parts[] = {"<tr",    "<td",    "<th",      "<tbody",
                                              "<thead", "<tfoot", "<caption", NULL};
    creel__span start = creel__ascii_trim(text);
    const creel_node *root = is_xml(start) ? creel__xml_parse(arena, start) : NULL;

    /* A row that css_each gave would lose its tags outside a table. */
    if (opens_with(start, table_parts)) {
        creel__buffer whole = {0};

        creel__buffer_add_text(&whole, "<table>");
        creel__buffer_add(&whole, start.data, start.len);
        text.len = whole.len;
        text.data = creel__buffer_move(&whole, arena);
    }
    if (!root && creel__ascii_begins(start, "<?xml"))
        text = creel__xhtml_as_html(arena, text);
    return root ? root : creel__html_parse(arena, text);
}

static bool holds(const creel__parsed_page *page, creel__span source, bool is_blob)
{
    return page->root && page->is_blob == is_blob && page->source.len == source.len &&
           memcmp(page->source.data, source.data, source.len) == 0;
}

/* What queries return piles up beside the tree, so a page that is asked a lot is parsed anew. */
static bool has_swollen(const creel__parsed_page *page)
{
    return page->memory->arena.bytes > 2 * page->parsed_bytes + QUERY_ALLOWANCE_BYTES;
}

static void load(creel__parsed_page *page, creel__span source, bool is_blob)
{
    creel__scope_unref(page->memory);
    *page = (creel__parsed_page){.memory = creel__scope_new(NULL), .is_blob = is_blob};

    creel__arena *arena = &page->memory->arena;

    page->source = (creel__span){creel__arena_copy(arena, source.data, source.len), source.len};

    creel__span text = decode(arena, page->source, is_blob);

    page->text = text;
    page->root = text.data ? parse(arena, text) : NULL;
    page->parsed_bytes = arena->bytes;
}

const creel__parsed_page *creel__sql_page_parse(creel__page_cache *cache, sqlite3_value *page)
{
    bool is_blob = sqlite3_value_type(page) == SQLITE_BLOB;
    creel__span source = bytes_of(page);
    size_t at = 0;

    while (at < CREEL__CACHED_PAGES && !holds(&cache->pages[at], source, is_blob))
        at++;
    if (at == CREEL__CACHED_PAGES)
        load(&cache->pages[--at], source, is_blob);
    else if (has_swollen(&cache->pages[at]))
        load(&cache->pages[at], source, is_blob);

    creel__parsed_page latest = cache->pages[at];

    memmove(cache->pages + 1, cache->pages, at * sizeof latest);
    cache->pages[0] = latest;
    return latest.root ? cache->pages : NULL;
}

static const creel_value *json_of(const void *text)
{
    return creel__json_parse(creel__scope_arena(), *(const creel__span *)text, NULL, NULL);
}

const creel_match *creel__sql_page_match(const creel__parsed_page *parsed, const char *url)
{
    static const creel__page_methods methods = {.json = json_of};

    if (!parsed)
        return NULL;

    creel__arena *arena = creel__scope_arena();
    creel__page *page = creel__arena_alloc(arena, sizeof *page);
    creel_match *whole = creel__arena_alloc(arena, sizeof *whole);

    *page = (creel__page){.methods = &methods,
                          .source = creel__arena_copy(arena, &parsed->text, sizeof parsed->text),
                          .url = creel__arena_strdup(arena, url),
                          .tree = parsed->root,
                          .has_tree = true};
    *whole = (creel_match){.page = page};
    return whole;
}

void creel__sql_give_value(sqlite3_context *context, const creel_value *value)
{
    switch (creel_value_type(value)) {
    case CREEL_NULL:
        break;
    case CREEL_BOOL:
    case CREEL_INT:
        sqlite3_result_int64(context, value->integer);
        break;
    case CREEL_REAL:
        sqlite3_result_double(context, value->real);
        break;
    case CREEL_TEXT:
        sqlite3_result_text64(context, value->bytes.data, value->bytes.len, SQLITE_TRANSIENT,
                              SQLITE_UTF8);
        break;
    default:
        sqlite3_result_text(context, creel_value_json(value), -1, SQLITE_TRANSIENT);
    }
}

void creel__page_cache_unref(void *cache)
{
    creel__page_cache *self = cache;

    if (--self->references)
        return;
    for (size_t i = 0; i < CREEL__CACHED_PAGES; i++)
        creel__scope_unref(self->pages[i].memory);
    free(self);
}

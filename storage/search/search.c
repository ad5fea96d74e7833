/* search.c: from the user's words to FTS5's syntax, and from its matches to rows. */
#include "storage/search/search.h"

#include "storage/query/connection.h"
#include "storage/search/index.h"

#include <stdlib.h>

/* Quoted, nothing that was typed is an operator: NEAR, c++ and e-mail are only words. */
static void add_phrase(creel__buffer *match, creel__span phrase)
{
    if (!creel__words_exist(phrase))
        return;
    creel__buffer_add_char(match, '"');
    creel__words_separate(match, phrase);
    creel__buffer_add_text(match, phrase.data[phrase.len - 1] == '*' ? "\"* " : "\" ");
}

static size_t space_at(const char *text)
{
    static const char ideographic_space[] = "\u3000";

    return strncmp(text, ideographic_space, sizeof ideographic_space - 1) == 0
               ? sizeof ideographic_space - 1
               : strspn(text, " \t\r\n");
}

static void add_phrases(creel__buffer *match, const char *text)
{
    bool quoted = false;

    while (*text) {
        size_t len = 0;

        while (text[len] && text[len] != '"' && (quoted || !space_at(text + len)))
            len++;
        add_phrase(match, (creel__span){text, len});
        text += len;
        quoted ^= *text == '"';
        text += *text == '"' ? 1 : space_at(text);
    }
}

static void rejoin(sqlite3_context *context, int count, sqlite3_value **values)
{
    creel__buffer text = {0};

    creel__words_rejoin(&text, creel__span_of((const char *)sqlite3_value_text(values[0])));
    sqlite3_result_text(context, creel__buffer_take(&text), -1, free);
}

static const char *export_matches(creel__arena *arena, creel__export *export, creel__reader *index,
                                  const char *match, int64_t limit)
{
    /* A word in the title counts for ten in the text. Sorted by `rank`, FTS5 makes snippets only
     * for the rows that are taken. */
    char *sql = sqlite3_mprintf(
        "SELECT (SELECT url FROM pages WHERE body = words.rowid) AS url, rejoin(title) AS title,"
        " rejoin(snippet(words, 1, '', '', '…', 16)) AS snippet FROM words"
        " WHERE words MATCH %Q AND rank MATCH 'bm25(10, 1)' ORDER BY rank LIMIT %lld",
        match, (long long)(limit ? limit : -1));

    if (!sql)
        abort();
    creel__arena_defer(arena, sqlite3_free, sql);
    sqlite3_create_function(index->db.handle, "rejoin", 1, SQLITE_UTF8, NULL, rejoin, NULL, NULL);
    return creel__export_query(arena, export, index, sql, NULL);
}

const char *creel__search(creel__arena *arena, creel__export *export, const char *db_path,
                          const char *const *words, int64_t limit)
{
    creel__buffer phrases = {0};

    CREEL_EACH(word, words)
        add_phrases(&phrases, word);

    const char *match = creel__buffer_move(&phrases, arena), *error;

    if (!*match)
        return "there is nothing to search for: give a word with a letter or a digit";

    char *refusal = NULL;
    creel__reader *crawl = creel__reader_open(db_path, &refusal), index = {0};

    if (!crawl)
        error = creel__arena_strdup(arena, refusal);
    else if (creel__index_open(&index.db, &crawl->db))
        error = export_matches(arena, export, &index, match, limit);
    else if (crawl->db.error)
        error = creel__arena_strdup(arena, crawl->db.error);
    else
        error = creel__arena_printf(arena,
                                    "cannot use the search index, which is made anew if you "
                                    "delete it: %s",
                                    index.db.error);
    creel__db_close(&index.db);
    creel__reader_close(crawl);
    free(refusal);
    return error;
}

/* sql.c: `creel sql`. */
#include "base/log.h"
#include "cli/command.h"
#include "storage/export/export.h"
#include "text/charset.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_QUERY_BYTES = 16 << 20
};

static const creel__option options[] = {
    {"format", .value = "table|csv|json|jsonl", .help = "How to print the rows; table by default"},
    {"raw", .help = "Do not cut cells to fit the terminal, and do not escape CSV text that looks "
                    "like a formula"},
    {0},
};

static void add_name(creel__buffer *out, const char *before, const char *name)
{
    creel__buffer_add_text(out, before);
    creel__add_printable(out, name, strlen(name));
}

static int list_tables(creel__args *args, creel__reader *reader)
{
    const creel__relation *table = creel__reader_relations(reader, &args->arena);
    creel__buffer out = {0};

    if (!table)
        return creel__failure("%s", creel__reader_error(reader));
    for (; table->name; table++) {
        add_name(&out, "", table->name);
        for (size_t i = 0; table->columns[i]; i++)
            add_name(&out, i ? ", " : "\n    ", table->columns[i]);
        creel__buffer_add_char(&out, '\n');
    }
    fputs(creel__buffer_text(&out), stdout);
    creel__buffer_free(&out);
    return CREEL__EXIT_OK;
}

/* NULL, having said why, if standard input holds no text. */
static const char *read_query(creel__arena *arena)
{
    creel__buffer input = {0};
    bool damaged;

    while (!feof(stdin) && !ferror(stdin) && input.len <= MAX_QUERY_BYTES)
        input.len += fread(creel__buffer_reserve(&input, BUFSIZ), 1, BUFSIZ, stdin);

    size_t len = input.len;
    creel__span bytes = {creel__buffer_move(&input, arena), len};
    const char *charset = creel__charset_of_bom(bytes);
    creel__span text = creel__charset_decode(arena, bytes, charset ? charset : "UTF-8", &damaged);

    if (ferror(stdin))
        creel__failure("cannot read standard input: %s", strerror(errno));
    else if (len > MAX_QUERY_BYTES)
        creel__failure("the query is longer than %d MB", MAX_QUERY_BYTES >> 20);
    else if (damaged || memchr(text.data, '\0', text.len))
        creel__failure("the query on standard input is not UTF-8 text");
    else
        return text.data;
    return NULL;
}

static int answer(creel__args *args, creel__reader *reader)
{
    const char *query = args->operands[1], *format = creel__option_value(args, "format");
    creel__export export = {
        .target = "-", .format = format ? format : "table", .raw = creel__flag(args, "raw")};

    if (query ? strcmp(query, "-") == 0 : !isatty(STDIN_FILENO)) {
        if (!(query = read_query(&args->arena)))
            return CREEL__EXIT_FAILED;
    }
    if (!query || (!args->operands[1] && !query[strspn(query, " \t\r\n")]))
        return list_tables(args, reader);
    while (query) {
        const char *error = creel__export_query(&args->arena, &export, reader, query, &query);

        if (error)
            return creel__failure("%s", error);
        if (query && strcmp(export.format, "table") == 0)
            putchar('\n');
    }
    return CREEL__EXIT_OK;
}

static int run_sql(creel__args *args)
{
    char *error = NULL;
    creel__reader *reader = creel__reader_open(args->operands[0], &error);
    int status = reader ? answer(args, reader) : creel__failure("%s", error);

    creel__reader_close(reader);
    free(error);
    return status;
}

const creel__command creel__sql_command = {
    .name = "sql",
    .operands = "DB [QUERY]",
    .summary = "Query a crawl, even while it runs",
    .description =
        "Runs an SQL query on the crawl file DB, and never changes the file. The query can also "
        "come from standard input. With no query, Creel lists the tables and their columns.\n"
        "Besides SQLite's own functions, there are extract, extract_each, css, xpath, css_each, "
        "xpath_each, readable_text, spaced_text, parse_number, parse_currency, parse_time, "
        "regexp_replace, body_text, body_bytes, url_part, url_param, url_join, regexp_extract and "
        "REGEXP.",
    .examples = "creel sql site.db\n"
                "creel sql site.db \"SELECT url, title FROM page LIMIT 10\"\n"
                "creel sql site.db \"SELECT url, css(body, 'h1') FROM creel_responses\"\n"
                "creel sql site.db --format csv < report.sql",
    .min_operands = 1,
    .max_operands = 2,
    .options = {options},
    .run = run_sql,
};

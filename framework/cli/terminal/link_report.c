/* link_report.c: prints what a link check found, and gives the exit status that goes with it. */
#include "storage/query/link_report.h"

#include "base/log.h"
#include "cli/terminal/watch.h"
#include "storage/export/export.h"

#include <errno.h>
#include <stdlib.h>

enum {
    PAGES_SHOWN = 10,
    UNCHECKED_LOGGED = 20
};

/* "" for NULL. */
static const char *cell(const creel__rows *rows, size_t column)
{
    creel_value value = creel__rows_value(rows, column);

    return value.type == CREEL_TEXT ? value.bytes.data : "";
}

static void add_cell(creel__buffer *out, const char *before, const char *text)
{
    creel__buffer_add_text(out, before);
    creel__add_printable(out, text, strlen(text));
}

/* The rows of the results that were asked for. */
static const char *chosen_rows(creel__args *args)
{
    return creel__arena_printf(&args->arena,
                               "(SELECT * FROM link_report WHERE result IN ('broken'%s%s)"
                               " ORDER BY result, url, page)",
                               creel__flag(args, "redirects") ? ", 'moved'" : "",
                               creel__flag(args, "unchecked") ? ", 'unchecked'" : "");
}

static const char *print_text(creel__args *args, creel__reader *reader)
{
    creel__rows *rows = creel__reader_query(
        reader,
        creel__arena_printf(&args->arena,
                            "SELECT result, url, cause, page, kind, text,"
                            " row_number() OVER (PARTITION BY result, url ORDER BY page) AS n,"
                            " count(*) OVER (PARTITION BY result, url)"
                            " FROM %s ORDER BY result, url, n",
                            chosen_rows(args)),
        NULL);
    creel__buffer out = {0};

    while (rows && creel__rows_next(rows)) {
        int64_t place = creel__rows_value(rows, 6).integer;

        out.len = 0;
        if (place == 1) {
            add_cell(&out, "", cell(rows, 0));
            add_cell(&out, ": ", cell(rows, 1));
            add_cell(&out, "\n    ", cell(rows, 2));
            creel__buffer_add_char(&out, '\n');
        }
        if (!*cell(rows, 3)) {
            creel__buffer_add_text(&out, "    a start URL\n");
        } else if (place <= PAGES_SHOWN) {
            add_cell(&out, "    ", cell(rows, 4));
            add_cell(&out, " on ", cell(rows, 3));
            if (*cell(rows, 5)) {
                add_cell(&out, ": \"", cell(rows, 5));
                creel__buffer_add_char(&out, '"');
            }
            creel__buffer_add_char(&out, '\n');
        } else if (place == PAGES_SHOWN + 1) {
            creel__buffer_printf(
                &out, "    and on %s more; --format jsonl lists them all\n",
                creel__grouped(&args->arena, creel__rows_value(rows, 7).integer - PAGES_SHOWN));
        }
        fputs(creel__buffer_text(&out), stdout);
    }
    creel__buffer_free(&out);
    if (!creel__rows_close(rows))
        return creel__reader_error(reader);
    if (fflush(stdout) != 0 && errno != EPIPE)
        return creel__arena_printf(&args->arena, "cannot write to standard output: %s",
                                   strerror(errno));
    return NULL;
}

static const char *print_rows(creel__args *args, creel__reader *reader, const char *format)
{
    creel__export export = {
        .target = "-", .format = format, .raw = creel__flag(args, "raw"), .list_column = "pages"};

    return creel__export_query(
        &args->arena, &export, reader,
        creel__arena_printf(&args->arena,
                            "SELECT url, result, cause, status, min(kind) AS kind,"
                            " max(text) AS text,"
                            " json_group_array(page) FILTER (WHERE page NOT NULL) AS pages"
                            " FROM %s GROUP BY result, url ORDER BY result, url",
                            chosen_rows(args)),
        NULL);
}

static void log_unchecked(creel__reader *reader)
{
    creel__rows *rows = creel__reader_query(
        reader, "SELECT DISTINCT url, cause FROM link_report WHERE result = 'unchecked' ORDER BY 1",
        NULL);

    for (int logged = 0; rows && creel__rows_next(rows); logged++) {
        if (logged == UNCHECKED_LOGGED) {
            creel_log(CREEL_WARNING, "more links are unchecked; --unchecked lists them all");
            break;
        }
        creel_log(CREEL_WARNING, "unchecked: %s (%s)", cell(rows, 0), cell(rows, 1));
    }
    creel__rows_close(rows);
}

static int report(creel__args *args, const creel__launch *launch, creel__reader *reader)
{
    const char *format = creel__option_value(args, "format");
    creel__arena *arena = &args->arena;
    creel__link_counts counts;

    if (!creel__link_report(
            reader, creel_value_text(creel_value_at(launch->args, "/ignore_status")), &counts))
        return creel__failure("%s", creel__reader_error(reader));

    const char *error = !format || strcmp(format, "text") == 0 ? print_text(args, reader)
                                                               : print_rows(args, reader, format);

    if (error)
        return creel__failure("%s", error);
    if (!creel__flag(args, "unchecked"))
        log_unchecked(reader);
    creel_log(CREEL_INFO, "Found %s on %s: %s broken, %s unchecked, %s moved permanently",
              creel__counted(arena, counts.links, "link"),
              creel__counted(arena, counts.pages, "page"), creel__grouped(arena, counts.broken),
              creel__grouped(arena, counts.unchecked), creel__grouped(arena, counts.moved));
    /* A check that saw nothing must not pass. */
    if (!counts.pages && !counts.broken)
        return creel__failure("no start URL gave a page of HTML, so nothing was checked%s",
                              counts.unchecked ? "; if robots.txt forbids a site of your own, add "
                                                 "-s robots=false"
                                               : "");
    return counts.broken ? CREEL__EXIT_FAILED : CREEL__EXIT_OK;
}

int creel__print_link_report(creel__args *args, const creel__launch *launch)
{
    char *error = NULL;
    creel__reader *reader = creel__reader_open(launch->db, &error);
    int status = reader ? report(args, launch, reader) : creel__failure("%s", error);

    creel__reader_close(reader);
    free(error);
    return status;
}

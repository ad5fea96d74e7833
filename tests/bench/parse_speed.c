/* parse_speed.c: the link scan and the tree builder against libxml2's HTML parser, on one core.
 *
 * Usage: parse_speed FOLDER [ROUNDS]
 * Each round gives every parser every .html file under FOLDER once. A time is the thread's CPU
 * time, freeing included, and the median round is reported. */
#include "html/document.h"

#include <ftw.h>
#include <libxml/HTMLparser.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    DEFAULT_ROUNDS = 15,
    MAX_ROUNDS = 1000
};

static creel__arena corpus;
static creel__span *pages;
static size_t page_count, total_bytes;

static int add_page(const char *path, const struct stat *status, int kind)
{
    const char *extension = strrchr(path, '.');
    creel__buffer bytes = {0};

    if (kind != FTW_F || !extension || strcmp(extension, ".html") != 0)
        return 0;
    if (!creel__buffer_read_file(&bytes, path))
        return -1;

    /* Every parser gets the same UTF-8, so that none is charged for decoding. */
    size_t len = bytes.len;
    creel__span raw = {creel__buffer_move(&bytes, &corpus), len};
    pages = creel__arena_extend(&corpus, pages, page_count, sizeof *pages);
    pages[page_count] = creel__page_decode(&corpus, raw, NULL, NULL, NULL).text;
    total_bytes += pages[page_count++].len;
    return 0;
}

static void run_libxml2(creel__arena *arena, creel__span page)
{
    xmlFreeDoc(htmlReadMemory(page.data, (int)page.len, NULL, "UTF-8",
                              HTML_PARSE_RECOVER | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
                                  HTML_PARSE_NONET | HTML_PARSE_COMPACT | HTML_PARSE_IGNORE_ENC));
}

static void run_scan(creel__arena *arena, creel__span page)
{
    creel__link_scan scan;

    creel__html_scan(arena, page, false, &scan);
}

static void run_scan_with_text(creel__arena *arena, creel__span page)
{
    creel__link_scan scan;

    creel__html_scan(arena, page, true, &scan);
}

static void run_tree(creel__arena *arena, creel__span page)
{
    creel__html_parse(arena, page);
}

static const struct {
    const char *name;
    void (*run)(creel__arena *arena, creel__span page);
} parsers[] = {
    {"libxml2", run_libxml2},
    {"link scan", run_scan},
    {"link scan with text", run_scan_with_text},
    {"tree", run_tree},
};

static double cpu_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double time_round(size_t parser)
{
    creel__arena arena = {0};
    double start = cpu_seconds();

    for (size_t i = 0; i < page_count; i++) {
        parsers[parser].run(&arena, pages[i]);
        creel__arena_clear(&arena);
    }
    return cpu_seconds() - start;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
    static double times[CREEL__COUNT(parsers)][MAX_ROUNDS];
    long rounds = argc == 3 ? strtol(argv[2], NULL, 10) : DEFAULT_ROUNDS;

    if (argc < 2 || argc > 3 || rounds < 1 || rounds > MAX_ROUNDS) {
        fprintf(stderr, "usage: parse_speed FOLDER [ROUNDS, 1 to %d]\n", MAX_ROUNDS);
        return 2;
    }
    if (ftw(argv[1], add_page, 16) != 0) {
        perror(argv[1]);
        return 1;
    }
    if (!total_bytes) {
        fprintf(stderr, "%s holds no .html file\n", argv[1]);
        return 1;
    }
    for (long round = 0; round < rounds; round++) {
        for (size_t parser = 0; parser < CREEL__COUNT(parsers); parser++)
            times[parser][round] = time_round(parser);
    }

    double megabytes = (double)total_bytes / 1e6;
    printf("%zu pages, %.1f MB, %ld rounds\n", page_count, megabytes, rounds);
    printf("%-20s %8s %8s %8s %10s\n", "MB/s", "median", "min", "max", "x libxml2");
    for (size_t parser = 0; parser < CREEL__COUNT(parsers); parser++) {
        double *sorted = times[parser];

        qsort(sorted, rounds, sizeof *sorted, compare_times);
        printf("%-20s %8.0f %8.0f %8.0f %10.1f\n", parsers[parser].name,
               megabytes / sorted[rounds / 2], megabytes / sorted[rounds - 1],
               megabytes / sorted[0], times[0][rounds / 2] / sorted[rounds / 2]);
    }
    creel__arena_clear(&corpus);
    return 0;
}

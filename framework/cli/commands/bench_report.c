/* bench_report.c: the runs of `creel bench`, summed up. */
#include "base/plural.h"
#include "cli/commands/bench.h"

#include "base/value.h"
#include "cli/commands/bench_waiting.h"
#include "cli/terminal/watch.h"

#include <math.h>
#include <stdlib.h>

/* Of all the work. It keeps stages that had nothing to do out of the table. */
static const double least_share = 0.0005;

static double figure(const creel_value *map, const char *key)
{
    return creel_value_real(creel_value_get(map, key), 0);
}

static double sum(const creel_value *runs, const char *key)
{
    double total = 0;

    CREEL_EACH(run, creel_value_members(runs))
        total += figure(run, key);
    return total;
}

static double extreme(const creel_value *runs, const char *key, double (*pick)(double, double))
{
    double found = NAN;

    CREEL_EACH(run, creel_value_members(runs))
        found = pick(found, figure(run, key));
    return found;
}

static int compare_parts(const void *one, const void *other)
{
    double left = figure(*(const creel_value *const *)one, "working"),
           right = figure(*(const creel_value *const *)other, "working");

    return (left < right) - (left > right);
}

/* Each part's seconds per page over all runs, the busiest first. */
static void add_parts(creel__arena *arena, const creel_value *runs, double pages, creel_value *to)
{
    creel_value *totals = creel__container_new(arena, CREEL_MAP);

    CREEL_EACH(run, creel_value_members(runs)) {
        CREEL_EACH(part, creel_value_members(creel_value_get(run, "parts"))) {
            const creel_value *before = creel_value_get(totals, creel_value_key(part));
            double working = figure(before, "working") + figure(part, "working") / pages,
                   waiting = figure(before, "waiting") + figure(part, "waiting") / pages;
            creel_value *total = creel_value_set_map(totals, creel_value_key(part));

            creel_value_set_real(total, "working", working);
            creel_value_set_real(total, "waiting", waiting);
        }
    }

    CREEL__ARRAY(const creel_value *) sorted = {0};
    CREEL_EACH(total, creel_value_members(totals))
        *CREEL__APPEND(arena, sorted) = total;
    if (sorted.count)
        qsort(sorted.list, sorted.count, sizeof *sorted.list, compare_parts);
    for (size_t i = 0; i < sorted.count; i++)
        creel_value_set_value(to, creel_value_key(sorted.list[i]), sorted.list[i]);
}

/* A request that fails has cost time too. */
static double pages_tried(const creel_value *runs)
{
    return fmax(sum(runs, "pages") + sum(runs, "failed"), 1);
}

static creel_value *summarise(creel__arena *arena, const creel_value *runs)
{
    creel_value *summary = creel__container_new(arena, CREEL_MAP);
    double pages = pages_tried(runs);

    creel_value_set_real(summary, "mean", sum(runs, "seconds") / (double)creel_value_count(runs));
    creel_value_set_real(summary, "fastest", extreme(runs, "seconds", fmin));
    creel_value_set_real(summary, "slowest", extreme(runs, "seconds", fmax));
    creel_value_set_real(summary, "pages_per_second", sum(runs, "pages") / sum(runs, "seconds"));
    creel_value_set_real(summary, "cpu_per_page", sum(runs, "cpu") / pages);
    creel_value_set_real(summary, "loop_cpu_per_page", sum(runs, "loop_cpu") / pages);
    add_parts(arena, runs, pages, creel_value_set_map(summary, "per_page"));
    return summary;
}

void creel__bench_print_json(creel__arena *arena, const creel_value *runs)
{
    creel_value *summary = summarise(arena, runs);

    creel_value_set_value(summary, "runs", runs);
    puts(creel_value_json(summary));
}

/* "us" for microseconds, so that a byte is a column. */
static const char *brief_time(creel__arena *arena, double seconds)
{
    if (seconds >= 1)
        return creel__arena_printf(arena, "%.2f s", seconds);
    return seconds >= 1e-3 ? creel__arena_printf(arena, "%.1f ms", seconds * 1e3)
                           : creel__arena_printf(arena, "%.1f us", seconds * 1e6);
}

/* "120", or "118 to 120" if the runs differ. */
static const char *counted(creel__arena *arena, const creel_value *runs, const char *key)
{
    const char *least = creel__grouped(arena, (int64_t)extreme(runs, key, fmin)),
               *most = creel__grouped(arena, (int64_t)extreme(runs, key, fmax));

    return strcmp(least, most) == 0 ? least : creel__arena_printf(arena, "%s to %s", least, most);
}

static void print_parts(creel__arena *arena, const creel_value *parts)
{
    double all = sum(parts, "working");

    printf("\n%-28s %10s %6s %10s\n", "For each page", "working", "share", "waiting");
    CREEL_EACH(part, creel_value_members(parts)) {
        double working = figure(part, "working"), waiting = figure(part, "waiting");

        if (working + waiting < all * least_share)
            continue;
        printf("%-28s %10s %5.1f%%", creel_value_key(part), brief_time(arena, working),
               working / all * 100);
        if (waiting > 0)
            printf(" %10s", brief_time(arena, waiting));
        putchar('\n');
    }
}

void creel__bench_print(creel__arena *arena, const creel_value *runs)
{
    const creel_value *summary = summarise(arena, runs);
    const creel_value *parts = creel_value_get(summary, "per_page");
    size_t count = creel_value_count(runs);
    int64_t most_items = (int64_t)extreme(runs, "items", fmax);

    printf("Runs     %zu, with %s done, %s failed and %s item%s%s\n", count,
           counted(arena, runs, "pages"), counted(arena, runs, "failed"),
           counted(arena, runs, "items"), creel__plural(most_items), count > 1 ? " each" : "");
    printf("Time     mean %s, fastest %s, slowest %s\n", brief_time(arena, figure(summary, "mean")),
           brief_time(arena, figure(summary, "fastest")),
           brief_time(arena, figure(summary, "slowest")));
    printf("Speed    %.1f pages/s\n", figure(summary, "pages_per_second"));
    printf("CPU      %s a page, of which %s on the loop thread\n",
           brief_time(arena, figure(summary, "cpu_per_page")),
           brief_time(arena, figure(summary, "loop_cpu_per_page")));
    printf("Memory   %.0f MB at most\n", extreme(runs, "peak_bytes", fmax) / (1 << 20));
    if (!creel_value_count(parts))
        return;
    print_parts(arena, parts);
    fputs(creel__bench_waiting_note(arena, sum(parts, "working") * pages_tried(runs),
                                    sum(runs, "seconds")),
          stdout);
}

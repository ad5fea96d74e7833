/* shortfalls.c: the findings about rows and fields, which a redesign of the site takes away. */
#include "base/plural.h"
#include "storage/query/fills.h"
#include "storage/query/findings.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* Half of fewer rows than this can go by chance. */
    TELLING_ROWS = 10
};

/* Rounded down, so that a share which is too low never reads as the one that was asked for. */
static double percent(int64_t part, int64_t whole)
{
    return whole ? floor((double)part * 1000 / (double)whole) / 10 : 0;
}

static bool is_qualified(const char *name, const char *table, const char *field)
{
    size_t len = strlen(table);

    return strncmp(name, table, len) == 0 && name[len] == '.' && strcmp(name + len + 1, field) == 0;
}

static void apply_rule(creel__review *review, const creel__table_fill *tables,
                       const creel__fill_rule *rule)
{
    bool met = false;

    for (const creel__table_fill *table = tables; table->table; table++) {
        for (size_t i = 0; i < table->fields.count && table->rows; i++) {
            const creel__fill *fill = &table->fields.list[i];

            if (strcmp(rule->field, fill->field) != 0 &&
                !is_qualified(rule->field, table->table, fill->field) &&
                !is_qualified(rule->field, table->type, fill->field))
                continue;
            met = true;
            if ((double)fill->filled * 100 / (double)table->rows < rule->percent)
                creel__review_add(review, "min_fill", true,
                                  "%s.%s is filled in %" PRId64 " of %" PRId64
                                  " row%s (%g%%), but min_fill asks for %g%%",
                                  table->table, fill->field, fill->filled, table->rows,
                                  creel__plural(table->rows), percent(fill->filled, table->rows),
                                  rule->percent);
        }
    }
    /* Other workers may have had all of the rows. */
    if (!met && rule->percent > 0 && !review->expected->done_elsewhere)
        creel__review_add(review, "min_fill", true,
                          "no row has the field %s, but min_fill asks for %g%%", rule->field,
                          rule->percent);
}

static void compare(creel__review *review, const creel__table_fill *now,
                    const creel__table_fill *before)
{
    if (review->expected->finished && now->rows * 2 < before->rows &&
        (before->rows >= TELLING_ROWS || !now->rows))
        creel__review_add(review, "fewer_rows", false,
                          "%s has %" PRId64 " row%s, but had %" PRId64 " in the pass before",
                          now->table, now->rows, creel__plural(now->rows), before->rows);
    for (size_t i = 0; i < now->fields.count && now->rows && before->rows; i++) {
        int64_t filled = now->fields.list[i].filled, was_filled = before->fields.list[i].filled;
        double expected = (double)was_filled / (double)before->rows * (double)now->rows;
        bool has_vanished = !filled && was_filled == before->rows;

        if ((double)filled * 2 < expected && (expected * 2 >= TELLING_ROWS || has_vanished))
            creel__review_add(review, "emptier_field", false,
                              "%s.%s is filled in %g%% of rows, but was in %g%% in the pass before",
                              now->table, now->fields.list[i].field, percent(filled, now->rows),
                              percent(was_filled, before->rows));
    }
}

void creel__review_fills(creel__review *review)
{
    const creel__expectations *expected = review->expected;

    if (!expected->min_fill_count && review->pass == 1)
        return;

    const creel__table_fill *now = creel__fills_read(review->db, review->arena, review->pass);
    for (size_t i = 0; i < expected->min_fill_count; i++)
        apply_rule(review, now, &expected->min_fill[i]);
    if (review->pass == 1)
        return;

    const creel__table_fill *before =
        creel__fills_read(review->db, review->arena, review->pass - 1);
    for (; !review->db->error && now->table; now++, before++)
        compare(review, now, before);
}

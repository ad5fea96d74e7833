/* model.c: runs the two rounds of trees. */
#include "extract/content/model.h"

#include <math.h>
#include <stdlib.h>

#include "extract/content/trees.inc"

enum {
    TREES_AT_ONCE = 4, /* so that the processor can overlap their steps */
    /* Most blocks are plainly menus, and the first trees settle them. */
    SETTLED_SCORE = -4 * CREEL__LEAF_SCALE
};

static float chance_of(const creel__tree *trees, size_t count, const uint8_t *row)
{
    int score = 0;

    for (const creel__tree *end = trees + count; trees < end && score > SETTLED_SCORE;) {
        size_t a = 1, b = 1, c = 1, d = 1;

#pragma GCC unroll 8
        for (int depth = 0; depth < CREEL__TREE_DEPTH; depth++) {
            a = 2 * a + (row[trees[0].features[a]] > trees[0].thresholds[a]);
            b = 2 * b + (row[trees[1].features[b]] > trees[1].thresholds[b]);
            c = 2 * c + (row[trees[2].features[c]] > trees[2].thresholds[c]);
            d = 2 * d + (row[trees[3].features[d]] > trees[3].thresholds[d]);
        }
        score += trees[0].leaves[a - CREEL__TREE_LEAVES] + trees[1].leaves[b - CREEL__TREE_LEAVES] +
                 trees[2].leaves[c - CREEL__TREE_LEAVES] + trees[3].leaves[d - CREEL__TREE_LEAVES];
        trees += TREES_AT_ONCE;
    }
    return 1 / (1 + expf((float)-score / CREEL__LEAF_SCALE));
}

_Static_assert(CREEL__COUNT(first_trees) % TREES_AT_ONCE == 0 &&
                   CREEL__COUNT(second_trees) % TREES_AT_ONCE == 0,
               "trees are run in fours");
_Static_assert((int)TRAINED_FEATURES == CREEL__ALL_FEATURES, "run tools/train_content.py again");

void creel__judge_blocks(const creel__outline *outline, float *chances)
{
    uint32_t count = outline->block_count;

    if (!count)
        return;

    creel__features *rows = creel__malloc(count * sizeof *rows);

    creel__first_features(outline, rows);
    for (uint32_t i = 0; i < count; i++)
        chances[i] = chance_of(first_trees, CREEL__COUNT(first_trees), rows[i]);
    creel__second_features(outline, chances, rows);
    for (uint32_t i = 0; i < count; i++)
        chances[i] = chance_of(second_trees, CREEL__COUNT(second_trees), rows[i]);
    free(rows);
}

/* model.c: runs the trees. */
#include "extract/content/model.h"

#include <math.h>

#include "extract/content/trees.inc"

enum {
    TREES_AT_ONCE = 4, /* so that the processor can overlap their steps */
    /* Most blocks are plainly menus, and the first trees settle them. */
    SETTLED_SCORE = -4 * CREEL__LEAF_SCALE
};

static float chance_of(const creel__features row)
{
    int score = 0;

    for (const creel__tree *trees = trained_trees;
         trees < trained_trees + CREEL__COUNT(trained_trees) && score > SETTLED_SCORE;) {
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

_Static_assert(CREEL__COUNT(trained_trees) % TREES_AT_ONCE == 0, "trees are run in fours");
_Static_assert((int)TRAINED_FEATURES == CREEL__FEATURE_COUNT, "run tools/train_content.py again");

void creel__judge_blocks(const creel__outline *outline, float *chances)
{
    if (!outline->block_count)
        return;

    creel__survey page = creel__survey_page(outline);
    creel__section open[CUE_COUNT] = {0};
    creel__features row;

    for (uint32_t i = 0; i < outline->block_count; i++) {
        creel__describe_block(&page, open, i, row);
        chances[i] = chance_of(row);
    }
    creel__survey_clear(&page);
}

/* model.h: boosted decision trees that give the chance that a block is main content. */
#ifndef CREEL_EXTRACT_CONTENT_MODEL_H
#define CREEL_EXTRACT_CONTENT_MODEL_H

#include "extract/content/features.h"

enum {
    CREEL__TREE_DEPTH = 5,
    CREEL__TREE_LEAVES = 1 << CREEL__TREE_DEPTH,
    CREEL__LEAF_SCALE = 256
};

/* A complete tree. Its root is node 1, and node n leads to node 2n + 1 if the feature is above the
 * threshold, and otherwise to node 2n. The leaves add up to the logarithm of the odds. */
typedef struct creel__tree {
    uint8_t features[CREEL__TREE_LEAVES], thresholds[CREEL__TREE_LEAVES];
    int16_t leaves[CREEL__TREE_LEAVES];
} creel__tree;

/* Writes a chance, from 0 to 1, for each block. */
void creel__judge_blocks(const creel__outline *outline, float *chances);

#endif

/* features.h: the numbers by which the model judges each block of a page.
 *
 * The model has two rounds. The first sees a block and its surroundings. The second also sees what
 * the first thought of the blocks round it. A change here needs tools/train_content.py run again.
 */
#ifndef CREEL_EXTRACT_CONTENT_FEATURES_H
#define CREEL_EXTRACT_CONTENT_FEATURES_H

#include "extract/content/outline.h"

enum {
    CREEL__FIRST_FEATURES = 127,
    CREEL__ALL_FEATURES = CREEL__FIRST_FEATURES + 24
};

typedef uint8_t creel__features[CREEL__ALL_FEATURES];

/* Both fill their part of a row for each block. `chances` are from the first round. */
void creel__first_features(const creel__outline *outline, creel__features *rows);
void creel__second_features(const creel__outline *outline, const float *chances,
                            creel__features *rows);

/* A share of a whole, from 0 to 250. */
static inline uint8_t creel__as_share(float part, float whole)
{
    return part <= 0 || whole <= 0 ? 0 : part >= whole ? 250 : (uint8_t)(250 * part / whole);
}

/* An amount on a scale with eight steps to each doubling. */
static inline uint8_t creel__as_size(float amount)
{
    uint32_t bits;

    amount = amount > 0 ? amount + 1 : 1;
    memcpy(&bits, &amount, sizeof bits);
    return (uint8_t)((bits >> 20) - (127 << 3));
}

/* For each box, the nearest one round it that holds more blocks. The caller frees the array. */
uint32_t *creel__wider_boxes(const creel__outline *outline);
/* For each block, the first block with the same path. The caller frees the array. */
uint32_t *creel__first_of_path(const creel__outline *outline);

#endif

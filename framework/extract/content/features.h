/* features.h: the numbers by which the model judges each block of a page.
 *
 * A change here needs tools/train_content.py run again. */
#ifndef CREEL_EXTRACT_CONTENT_FEATURES_H
#define CREEL_EXTRACT_CONTENT_FEATURES_H

#include "extract/content/survey.h"

enum {
    CREEL__FEATURE_COUNT = 160
};

typedef uint8_t creel__features[CREEL__FEATURE_COUNT];

/* The blocks under a heading that has some cue. */
typedef struct creel__section {
    uint32_t end;
    uint8_t rank; /* of the heading */
} creel__section;

/* Call it for each block in order. `open` starts as zeros, and is kept from one call to the next.
 */
void creel__describe_block(const creel__survey *page, creel__section open[CUE_COUNT],
                           uint32_t block, creel__features row);
/* As in "Read more: a link". */
bool creel__is_labelled_link(const creel__outline *outline, uint32_t block);

#endif

/* survey.h: what is measured over a whole page before any one block of it is described. */
#ifndef CREEL_EXTRACT_CONTENT_SURVEY_H
#define CREEL_EXTRACT_CONTENT_SURVEY_H

#include "extract/content/echoes.h"

enum {
    CREEL__SHORTEST_PROSE = 40,
    CREEL__DENSITY_LEVELS = 3,
    /* These tags are treated as hints, after the real ones. */
    IN_ARTICLE = CONTENT_HINT_COUNT,
    IN_MAIN,
    IN_LIST,
    IN_TABLE,
    IN_QUOTE,
    IN_CODE,
    IN_FIGURE,
    MARK_COUNT
};

/* Running totals, so that the sum over any range of blocks is one subtraction. */
typedef struct creel__totals {
    uint32_t length, linked, prose, images, linked_headings;
} creel__totals;

/* For each hint, 0 outside any box that has it. Otherwise it is higher the less of the page's prose
 * the innermost such box holds: a "sidebar" that holds it all is only a wrapper. */
typedef struct creel__marks {
    uint8_t of[MARK_COUNT];
    uint8_t strongest_bad;
} creel__marks;

typedef struct creel__survey {
    const creel__outline *outline;
    creel__totals page;
    uint32_t densest; /* the box with the most prose directly in it */
    creel__span description;
    bool is_dated;
    uint8_t declared_kind, comment_share, thread_share, price_count;
    /* For each box. */
    creel__marks *marks;
    uint32_t *wider; /* the nearest box round it that holds more blocks */
    float *density, *best_density_round;
    uint32_t *shared_with_densest, *shared_with_headline; /* the innermost box round both */
    /* For each block. The first two also have an entry for the end. */
    creel__totals *before;
    creel__echo *echoes_before;
    uint32_t *first_of_path, *first_same_text;
    /* By the first block of each path or text. */
    creel__totals *of_path; /* `images` counts the blocks */
    uint32_t *text_count;
} creel__survey;

creel__survey creel__survey_page(const creel__outline *outline);
void creel__survey_clear(creel__survey *page);

/* The range may reach past either end of the page. */
static inline creel__totals creel__totals_between(const creel__survey *page, int64_t first,
                                                  int64_t end)
{
    int64_t count = page->outline->block_count;
    creel__totals a = page->before[first < 0 ? 0 : first > count ? count : first];
    creel__totals b = page->before[end < 0 ? 0 : end > count ? count : end];

    return (creel__totals){b.length - a.length, b.linked - a.linked, b.prose - a.prose,
                           b.images - a.images, b.linked_headings - a.linked_headings};
}

static inline creel__totals creel__totals_inside(const creel__survey *page, uint32_t box)
{
    return creel__totals_between(page, page->outline->boxes[box].first_block,
                                 page->outline->boxes[box].end_block);
}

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

#endif

/* choose.c: turns the model's chances into a choice of blocks. */
#include "extract/content/content.h"

#include "extract/content/echoes.h"
#include "extract/content/model.h"
#include "extract/content/structure.h"

#include <stdlib.h>

enum {
    ROUNDS = 4,
    MOST_BLOCKS_IN_ROW = 24,
    LONGEST_DATA_CELL = 200
};

static const float doubt = 0.3f;

static bool is_data_row(const creel__outline *outline, const creel__box *row)
{
    if (row->tag != TAG_TR || row->end_block - row->first_block > MOST_BLOCKS_IN_ROW)
        return false;
    for (uint32_t i = row->first_block; i < row->end_block; i++) {
        uint8_t tag = outline->boxes[outline->blocks[i].container].tag;

        if ((tag != TAG_TD && tag != TAG_TH) || outline->blocks[i].length > LONGEST_DATA_CELL)
            return false;
    }
    return true;
}

/* A row with cells missing, or code with lines missing, would be wrong rather than short. */
static void keep_wholes_together(const creel__outline *outline, float *chances)
{
    for (uint32_t i = 0; i < outline->box_count; i++) {
        const creel__box *box = &outline->boxes[i];
        float sum = 0, length = 0;

        if (box->tag != TAG_PRE && !is_data_row(outline, box))
            continue;
        for (uint32_t at = box->first_block; at < box->end_block; at++) {
            sum += chances[at] * outline->blocks[at].length;
            length += outline->blocks[at].length;
        }
        for (uint32_t at = box->first_block; at < box->end_block; at++)
            chances[at] = sum / length;
        i = box->end - 1;
    }
}

/* The model has seen few pages of each genre, too few to learn what each one leaves out. */
static void doubt_by_genre(const creel__outline *outline, float *chances)
{
    static const uint64_t foreign[GENRE_COUNT] = {
        [GENRE_PRODUCT] = HINT(REVIEW) | HINT(RELATED), [GENRE_THREAD] = HINT(SMALL_PRINT)};
    creel__genre genre = creel__clear_genre(outline);

    if (genre != GENRE_PRODUCT && genre != GENRE_THREAD)
        return;

    const creel__bearing *bearings = creel__bearings(outline);
    creel__echo *echoes = genre == GENRE_THREAD ? creel__find_echoes(outline, 0) : NULL;

    for (uint32_t i = 0; i < outline->block_count; i++) {
        uint64_t hints = bearings[outline->blocks[i].box].hints;
        creel__echo echo = echoes ? creel__echo_between(echoes, i, i + 1) : (creel__echo){0};
        bool quotes_a_post = echoes && hints & HINT(QUOTE) && 2 * echo.repeated >= echo.phrases;

        if (hints & foreign[genre] || quotes_a_post)
            chances[i] *= doubt;
    }
    free(echoes);
}

/* An article's text is seldom missed, and what is wrongly taken mostly lies at its edges. */
static void trim_article(const creel__outline *outline, float *chances)
{
    const float odds = 0.6f;

    if (creel__clear_genre(outline) != GENRE_ARTICLE)
        return;
    for (uint32_t i = 0; i < outline->block_count; i++) {
        chances[i] = chances[i] * odds / (chances[i] * odds + 1 - chances[i]);
        if (i == outline->headline || creel__is_labelled_link(outline, i))
            chances[i] *= doubt;
    }
}

static bool is_furniture(const creel__outline *outline, uint32_t block)
{
    for (uint32_t box = outline->blocks[block].box, up = 0; box && up < 8; up++) {
        uint8_t tag = outline->boxes[box].tag;

        if (tag == TAG_NAV || tag == TAG_FOOTER || tag == TAG_BUTTON || tag == TAG_NOSCRIPT)
            return true;
        box = outline->boxes[box].parent;
    }
    return false;
}

/* A block improves the expected F1 if its chance is above half of that F1. So the less sure the
 * model is of a page, the more it takes. */
static float least_chance(const creel__outline *outline, const float *chances)
{
    float least = 0.4f;

    for (int round = 0; round < ROUNDS; round++) {
        double expected = 0, right = 0, taken = 0;

        for (uint32_t i = 0; i < outline->block_count; i++) {
            double length = outline->blocks[i].length;

            expected += chances[i] * length;
            right += chances[i] > least ? chances[i] * length : 0;
            taken += chances[i] > least ? length : 0;
        }
        least = right > 0 ? right / (taken + expected) : 0;
    }
    return least;
}

const bool *creel__choose_by_chances(const creel__outline *outline, float *chances)
{
    uint32_t count = outline->block_count, main = creel__declared_main(outline);
    bool *chosen = creel__arena_zalloc(outline->arena, count + 1);

    for (uint32_t i = 0; i < count; i++)
        chances[i] *= !outline->blocks[i].is_apart;
    if (main)
        creel__drop_footers(outline, main, chances);
    doubt_by_genre(outline, chances);
    trim_article(outline, chances);
    keep_wholes_together(outline, chances);

    float least = least_chance(outline, chances);
    for (uint32_t i = 0; i < count; i++)
        chosen[i] = chances[i] > 0.5f || (chances[i] > least && !is_furniture(outline, i));
    creel__complete_choice(outline, main, chosen);
    /* A heading between two parts of the content belongs to it. */
    for (uint32_t i = 1; i + 1 < count; i++) {
        uint8_t tag = outline->boxes[outline->blocks[i].container].tag;

        if (tag_is(tag, IS_HEADING) && i != outline->headline &&
            !outline->blocks[i].linked_length && (chosen[i - 1] || i - 1 == outline->headline) &&
            chosen[i + 1] && chances[i] > least / 4)
            chosen[i] = true;
    }
    return chosen;
}

const bool *creel__choose_content(const creel__outline *outline)
{
    float *chances = creel__malloc((outline->block_count + 1) * sizeof *chances);

    creel__judge_blocks(outline, chances);

    const bool *chosen = creel__choose_by_chances(outline, chances);
    free(chances);
    return chosen;
}

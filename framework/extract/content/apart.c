/* apart.c: finds the parts of a page that are never its content, but can outweigh it.
 *
 * Terms of sale in a closed dialog, or the comments on an article, can be a hundred times as long
 * as the content. If they counted as prose, the content would look like a note in their margin. */
#include "extract/content/outline.h"

enum {
    FEWEST_COMMENT_BLOCKS = 3,
    SHORTEST_SENTENCE = 40,
    SHORTEST_ARTICLE = 150
};

/* The first block by which enough prose has followed the headline, or else CREEL__NO_BLOCK. */
static uint32_t least_end_of_article(const creel__outline *outline)
{
    const uint8_t *votes = outline->genre_votes;
    uint32_t prose = 0;

    /* Forums call their replies comments too, and there they are the content. */
    if (votes[GENRE_ARTICLE] <= 2 * votes[GENRE_THREAD])
        return CREEL__NO_BLOCK;
    for (uint32_t i = outline->headline + 1; i < outline->block_count; i++) {
        uint32_t plain = outline->blocks[i].length - outline->blocks[i].linked_length;

        prose += plain >= SHORTEST_SENTENCE ? plain : 0;
        if (prose >= SHORTEST_ARTICLE)
            return i;
    }
    return CREEL__NO_BLOCK;
}

void creel__set_apart(creel__outline *outline)
{
    if (outline->headline == CREEL__NO_BLOCK)
        return;

    uint32_t headline = outline->blocks[outline->headline].first_box;
    uint32_t article_end = least_end_of_article(outline);

    for (uint32_t i = 0; i < outline->box_count; i++) {
        const creel__box *box = &outline->boxes[i];
        bool is_dialog = box->hints & HINT(DIALOG) && !creel__box_holds(outline, i, headline);
        bool is_comments = box->hints & HINT(COMMENTS) && box->first_block > article_end &&
                           box->end_block - box->first_block >= FEWEST_COMMENT_BLOCKS;

        if (!is_dialog && !is_comments)
            continue;
        for (uint32_t at = box->first_block; at < box->end_block; at++)
            outline->blocks[at].is_apart = true;
        i = box->end - 1;
    }
}

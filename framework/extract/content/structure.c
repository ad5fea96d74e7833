/* structure.c: where a page's markup is surer than the model of main content.
 *
 * The model judges each block alone, and has seen little code and few tables of contents. */
#include "extract/content/structure.h"

enum {
    FEWEST_CARDS = 3,
    MOST_BLOCKS_IN_CARD = 24
};

static const uint64_t menus = HINT(NAVIGATION) | HINT(SIDEBAR) | HINT(FOOTER) | HINT(RELATED) |
                              HINT(SHARING) | HINT(PAGER) | HINT(HIDDEN) | HINT(FORM) |
                              HINT(WIDGET);

static uint8_t tag_round(const creel__outline *outline, uint32_t block)
{
    return outline->boxes[outline->blocks[block].container].tag;
}

static bool is_plain_item(const creel__outline *outline, uint32_t index)
{
    const creel__block *block = &outline->blocks[index];
    uint8_t tag = tag_round(outline, index);

    return (tag == TAG_LI || tag == TAG_TD || tag == TAG_TH) && !block->linked_length &&
           !creel__hints_near(outline, block->container, 1);
}

/* Whether a block lies in the list of the item before it, as a later item or a nested one. */
static bool continues_list(const creel__outline *outline, uint32_t block)
{
    const creel__box *item = &outline->boxes[outline->blocks[block - 1].container];

    return item->tag == TAG_LI && block < outline->boxes[item->parent].end_block;
}

/* Short items and cells look like a menu's, but those without links in the midst of the content,
 * or that end one of its lists, are steps or figures. A reader could not tell that some were
 * missing. */
static void fill_in_lists(const creel__outline *outline, bool *chosen)
{
    for (uint32_t first = 1, end; first < outline->block_count; first = end + 1) {
        for (end = first;
             end < outline->block_count && !chosen[end] && is_plain_item(outline, end);)
            end++;
        if (chosen[first - 1] && chosen[end])
            memset(chosen + first, true, end - first);
        for (uint32_t i = first; i < end && chosen[i - 1] && continues_list(outline, i); i++)
            chosen[i] = true;
    }
}

uint32_t creel__declared_main(const creel__outline *outline)
{
    uint32_t box =
        outline->headline == CREEL__NO_BLOCK ? 0 : outline->blocks[outline->headline].box;

    while (box && outline->boxes[box].tag != TAG_MAIN &&
           !creel__ascii_equals(creel__span_of(creel__attr_of(outline->boxes[box].node, "role")),
                                "main"))
        box = outline->boxes[box].parent;
    return box;
}

/* On a page with little prose of its own, the footer's can pass for the content. */
void creel__drop_footers(const creel__outline *outline, uint32_t main, float *chances)
{
    for (uint32_t i = outline->boxes[main].end; i < outline->box_count; i++) {
        const creel__box *box = &outline->boxes[i];

        if (!(box->hints & HINT(FOOTER)))
            continue;
        for (uint32_t at = box->first_block; at < box->end_block; at++)
            chances[at] = 0;
        i = box->end - 1;
    }
}

/* Lists of links are mostly menus. But where they are much of what the page calls its main part,
 * the page is an index or a table of contents. */
static void take_index(const creel__outline *outline, uint32_t main, const creel__bearing *bearings,
                       bool *chosen)
{
    const creel__box *whole = &outline->boxes[main];
    bool *is_entry = creel__arena_zalloc(outline->arena, outline->block_count);
    uint64_t linked = 0, length = 0;

    for (uint32_t i = whole->first_block; i < whole->end_block; i++) {
        const creel__block *block = &outline->blocks[i];

        is_entry[i] = tag_round(outline, i) == TAG_LI && !block->is_apart &&
                      !(bearings[block->box].hints & menus);
        linked += is_entry[i] ? block->linked_length : 0;
        length += block->length;
    }
    for (uint32_t i = whole->first_block; 3 * linked > length && i < whole->end_block; i++)
        chosen[i] |= is_entry[i];
}

static void take_code(const creel__outline *outline, uint32_t main, const creel__bearing *bearings,
                      bool *chosen)
{
    const uint64_t foreign = menus | HINT(COMMENTS) | HINT(QUOTE) | HINT(OVERLAY);

    for (uint32_t i = outline->boxes[main].first_block; i < outline->boxes[main].end_block; i++)
        chosen[i] |= tag_round(outline, i) == TAG_PRE && !outline->blocks[i].is_apart &&
                     !(bearings[outline->blocks[i].container].hints & foreign);
}

/* A definition says nothing without its term, such as the signature of a function. */
static void take_terms(const creel__outline *outline, bool *chosen)
{
    for (uint32_t i = outline->block_count; i-- > 0;) {
        const creel__box *term = &outline->boxes[outline->blocks[i].container];

        chosen[i] |=
            term->tag == TAG_DT && chosen[i + 1] && i + 1 < outline->boxes[term->parent].end_block;
    }
}

static uint32_t blocks_of_card(const creel__box *box)
{
    uint32_t count = box->end_block - box->first_block;

    return box->hints & HINT(CARD) && count <= MOST_BLOCKS_IN_CARD ? count : 0;
}

static bool has_chosen_part(const creel__box *card, const bool *chosen)
{
    return memchr(chosen + card->first_block, true, blocks_of_card(card));
}

/* The cards of a row are equals, though the model doubts those near its ends. Once a few are
 * chosen, each that is built like the first of them has the same parts chosen. */
static void finish_cards(const creel__outline *outline, uint32_t row, bool *chosen)
{
    const creel__box *boxes = outline->boxes, *first = NULL;
    unsigned alike = 0;

    for (uint32_t i = row + 1; i < boxes[row].end; i = boxes[i].end)
        if (has_chosen_part(&boxes[i], chosen)) {
            first = first ? first : &boxes[i];
            alike += boxes[i].path == first->path;
        }
    for (uint32_t i = row + 1; alike >= FEWEST_CARDS && i < boxes[row].end; i = boxes[i].end)
        if (boxes[i].path == first->path && blocks_of_card(&boxes[i]) == blocks_of_card(first) &&
            !has_chosen_part(&boxes[i], chosen))
            memcpy(chosen + boxes[i].first_block, chosen + first->first_block,
                   blocks_of_card(first));
}

void creel__complete_choice(const creel__outline *outline, uint32_t main, bool *chosen)
{
    if (main) {
        const creel__bearing *bearings = creel__bearings(outline);

        take_index(outline, main, bearings, chosen);
        take_code(outline, main, bearings, chosen);
    }
    take_terms(outline, chosen);
    for (uint32_t i = 0; i < outline->box_count; i++)
        finish_cards(outline, i, chosen);
    fill_in_lists(outline, chosen);
}

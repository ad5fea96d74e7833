/* features.c: describes a block by its text, its neighbours, its boxes and its place on the page.
 */
#include "extract/content/features.h"

#include <assert.h>

enum {
    CUE_BYTES = 160,
    LABEL_BYTES = 32,
    TEASER_LENGTH = 600
};

static uint8_t kind_of_tag(creel__tag tag)
{
    /* In the order of how often each is content, so that one comparison splits them well. */
    static const uint8_t ranks[TAG_COUNT] = {
        [TAG_BUTTON] = 1, [TAG_FIGCAPTION] = 2, [TAG_DIV] = 3, [TAG_LI] = 4,  [TAG_DT] = 5,
        [TAG_DD] = 5,     [TAG_TH] = 6,         [TAG_TD] = 6,  [TAG_H5] = 7,  [TAG_H6] = 7,
        [TAG_H4] = 8,     [TAG_H3] = 9,         [TAG_H2] = 10, [TAG_H1] = 11, [TAG_BLOCKQUOTE] = 12,
        [TAG_P] = 13,     [TAG_PRE] = 14};

    return ranks[tag] ? ranks[tag] : ranks[TAG_DIV];
}

static uint8_t kind_of_ending(creel__span text)
{
    const char *last = text.data + text.len - 1;

    if (text.len > 3 && (!memcmp(last - 2, "...", 3) || !memcmp(last - 2, "…", 3) ||
                         (*last == ']' && (last[-1] == '.' || last[-1] == '\xa6'))))
        return 0;
    if (text.len > 3 && (!memcmp(last - 2, "。", 3) || !memcmp(last - 2, "”", 3)))
        return 4;
    return *last == '.' || *last == '"'   ? 4
           : *last == '?' || *last == '!' ? 3
           : *last == ':'                 ? 2
                                          : 1;
}

static uint64_t cues_of(creel__span text)
{
    creel__span start = {text.data, text.len < CUE_BYTES ? text.len : CUE_BYTES};

    return creel__cues_in(start) |
           (memmem(start.data, start.len, "©", 2) ? 1 << CUE_LEGAL | 1 << CUE_CREDIT : 0);
}

static uint8_t *describe_text(const creel__survey *page, uint32_t index, uint64_t cues, uint8_t *to)
{
    const creel__block *block = &page->outline->blocks[index];
    creel__span text = creel__block_text(page->outline, index);
    size_t opening = text.len < 32 ? text.len : 32;

    *to++ = creel__as_size(block->length);
    *to++ = creel__as_size(block->length - block->linked_length);
    *to++ = creel__as_share(block->linked_length, block->length);
    *to++ = creel__as_share(block->stressed_length, block->length);
    *to++ = creel__as_share(block->digits, block->length);
    *to++ = creel__as_share(block->capitals, block->length);
    *to++ = creel__as_size(block->links);
    *to++ = creel__as_size(block->commas);
    *to++ = creel__as_size(block->stops);
    *to++ = kind_of_ending(text);
    *to++ = kind_of_tag(page->outline->boxes[block->container].tag);
    *to++ = tag_is(page->outline->boxes[block->container].tag, IS_HEADING);
    *to++ = creel__as_size(page->text_count[page->first_same_text[index]]);
    *to++ = page->first_same_text[index] != index;
    *to++ = opening >= 24 &&
            memmem(page->description.data, page->description.len, text.data, opening) != NULL;
    *to++ =
        __builtin_popcountll(cues & ~(1u << CUE_SHOP | 1u << CUE_DETAILS | 1u << CUE_QUESTIONS));
    for (size_t cue = 0; cue < CUE_COUNT; cue++)
        *to++ = cues >> cue & 1;
    return to;
}

static uint8_t *describe_range(const creel__survey *page, creel__totals range, uint8_t *to)
{
    *to++ = creel__as_share(range.prose, page->page.prose);
    *to++ = creel__as_share(range.prose, range.length);
    *to++ = creel__as_share(range.linked, range.length);
    return to;
}

static uint8_t *describe_neighbours(const creel__survey *page, int64_t index, uint8_t *to)
{
    const creel__outline *outline = page->outline;

    for (int step = -1; step <= 1; step += 2) {
        int64_t other = index + step;
        creel__totals next = creel__totals_between(page, other, other + 1);
        creel__totals near = step < 0 ? creel__totals_between(page, index - 5, index)
                                      : creel__totals_between(page, other, other + 5);
        bool exists = other >= 0 && other < outline->block_count;

        *to++ = creel__as_size(next.length);
        *to++ = creel__as_share(next.linked, next.length);
        *to++ = exists ? kind_of_tag(outline->boxes[outline->blocks[other].container].tag) : 0;
        *to++ = creel__as_size(near.prose);
        *to++ = creel__as_share(near.linked, near.length);
    }
    *to++ = creel__as_size(creel__totals_between(page, index, index + 1).images);
    return to;
}

static uint8_t *describe_boxes(const creel__survey *page, uint32_t index, uint8_t *to)
{
    const creel__block *block = &page->outline->blocks[index];
    const creel__marks *marked = &page->marks[block->box];
    creel__totals path = page->of_path[page->first_of_path[index]];
    uint32_t box = block->first_box;

    memcpy(to, marked->of, MARK_COUNT);
    to += MARK_COUNT;
    *to++ = marked->strongest_bad;
    for (size_t level = 0; level < CREEL__DENSITY_LEVELS; level++) {
        const creel__box *round = &page->outline->boxes[box = page->wider[box]];
        uint32_t blocks = round->end_block - round->first_block;
        creel__totals all = creel__totals_inside(page, box);

        to = describe_range(page, all, to);
        *to++ = creel__as_size(blocks);
        *to++ = creel__as_share(all.images, blocks);
        *to++ = creel__as_share(page->density[box], page->density[page->densest]);
    }
    to = describe_range(page, path, to);
    *to++ = creel__as_size(path.images);
    *to++ = creel__as_size((float)path.length / path.images);
    return to;
}

/* Below 128 for what comes before, and above it for what comes after. */
static uint8_t as_offset(int64_t from, int64_t to)
{
    return to >= from ? 128 + creel__as_size(to - from) / 2 : 127 - creel__as_size(from - to) / 2;
}

static uint8_t *describe_place(const creel__survey *page, uint32_t index, uint8_t *to)
{
    const creel__outline *outline = page->outline;
    uint32_t box = outline->blocks[index].box;
    uint32_t headline = outline->headline == CREEL__NO_BLOCK ? 0 : outline->headline;
    const creel__box *densest = &outline->boxes[page->densest];
    uint32_t edge = index < densest->first_block ? densest->first_block
                    : index < densest->end_block ? index
                                                 : densest->end_block - 1;

    *to++ = creel__as_share(page->before[index].prose, page->page.prose);
    *to++ = creel__as_share(page->before[index].length, page->page.length);
    *to++ = outline->headline == index;
    *to++ = as_offset(headline, index);
    *to++ = as_offset(page->before[headline].linked, page->before[index].linked);
    *to++ = as_offset(edge, index);
    *to++ = creel__as_share(page->best_density_round[box], page->density[page->densest]);
    *to++ = creel__as_share(creel__totals_inside(page, page->shared_with_densest[box]).length,
                            page->page.length);
    *to++ = creel__as_share(creel__totals_inside(page, page->shared_with_headline[box]).length,
                            page->page.length);
    *to++ = creel__as_size(outline->boxes[outline->blocks[index].container].depth -
                           outline->boxes[page->shared_with_densest[box]].depth);
    *to++ = creel__as_size(densest->depth - outline->boxes[page->shared_with_densest[box]].depth);
    /* Facts of the whole page are coarse, or the model would know its pages by them. */
    *to++ = creel__as_share(page->density[page->densest], page->page.prose) / 42;
    *to++ = creel__as_size(page->density[page->densest]) / 12;
    *to++ = page->declared_kind;
    *to++ = page->comment_share;
    *to++ = page->thread_share;
    *to++ = page->price_count;
    /* A page that has a <main> or an <article> says much about what is outside them. */
    *to++ = page->marks[page->densest].of[IN_MAIN] && !page->marks[box].of[IN_MAIN];
    *to++ = page->marks[page->densest].of[IN_ARTICLE] != page->marks[box].of[IN_ARTICLE];
    *to++ = page->marks[page->densest].of[HINT_BODY] != page->marks[box].of[HINT_BODY];
    *to++ = page->marks[page->densest].strongest_bad != page->marks[box].strongest_bad;
    *to++ = creel__box_holds(outline, page->densest, box);
    *to++ = page->wider[outline->blocks[index].first_box] == page->densest;
    return to;
}

/* Teasers are the content of a listing, but not of an article, so the two must be told apart. */
static uint8_t *describe_teasing(const creel__survey *page, uint32_t index, uint8_t *to)
{
    const creel__block *block = &page->outline->blocks[index];
    creel__totals item = creel__totals_inside(page, page->wider[block->first_box]),
                  densest = creel__totals_inside(page, page->densest);
    creel__totals list = creel__totals_inside(page, page->wider[page->wider[block->first_box]]);
    bool is_teaser = item.linked_headings && item.length < item.linked_headings * TEASER_LENGTH;
    bool is_story =
        page->declared_kind == 2 && densest.prose > TEASER_LENGTH && densest.linked_headings < 2;

    *to++ = page->is_dated;
    *to++ = is_story;
    *to++ = is_teaser;
    *to++ = creel__as_share(list.linked_headings * (TEASER_LENGTH / 4.0f), list.length);
    *to++ = is_story &&
            (is_teaser || !creel__box_holds(page->outline, page->wider[page->densest], block->box));
    *to++ = (creel__hints_near(page->outline, block->box, 2) & HINT(LEGEND)) != 0;
    return to;
}

static uint8_t *describe_echoes(const creel__survey *page, uint32_t index, uint8_t *to)
{
    creel__echo echo = creel__echo_between(page->echoes_before, index, index + 1);
    uint32_t box = page->outline->blocks[index].first_box;

    *to++ = creel__as_share(echo.in_title, echo.topics + 2);
    *to++ = creel__as_share(echo.in_core + 1, echo.topics + 3);
    *to++ = creel__as_share(echo.declared, echo.phrases + 2);
    *to++ = creel__as_share(echo.repeated, echo.phrases + 2);
    for (size_t level = 0; level < 2; level++) {
        const creel__box *wider = &page->outline->boxes[box = page->wider[box]];
        creel__echo round =
            creel__echo_between(page->echoes_before, wider->first_block, wider->end_block);

        *to++ = creel__as_share(4 * round.in_title, round.topics + 8);
        *to++ = creel__as_share(round.in_core + 1, round.topics + 3);
        *to++ = creel__as_share(round.declared, round.phrases + 8);
    }
    return to;
}

/* A heading such as "Reviews" speaks for what follows it, up to the next heading of its rank or the
 * end of the box round it. */
static uint8_t *describe_section(const creel__survey *page, creel__section *open, uint32_t index,
                                 uint64_t cues, uint8_t *to)
{
    static const creel__cue telling[] = {CUE_RELATED, CUE_COMMENTS,  CUE_REVIEWS, CUE_SIGN_UP,
                                         CUE_LEGAL,   CUE_QUESTIONS, CUE_DETAILS};
    const creel__block *block = &page->outline->blocks[index];
    const creel__box *boxes = page->outline->boxes, *container = &boxes[block->container];
    bool is_heading = tag_is(container->tag, IS_HEADING);
    uint8_t rank = is_heading ? kind_of_tag(container->tag) : 0;
    bool is_label =
        block->length < CREEL__SHORTEST_PROSE && !block->linked_length &&
        index != page->outline->headline &&
        (is_heading || container->hints & HINT(TITLE) || block->stressed_length == block->length);

    for (size_t i = 0; i < CREEL__COUNT(telling); i++) {
        creel__cue cue = telling[i];

        if (is_heading && rank >= open[cue].rank)
            open[cue].end = 0;
        if (is_label && cues >> cue & 1 && open[cue].end <= index) {
            uint32_t box = page->wider[block->first_box];

            if (boxes[box].end_block - index <= 2)
                box = page->wider[box];
            open[cue].end = boxes[box].end_block;
            open[cue].rank = rank;
        }
        *to++ = index < open[cue].end;
    }
    return to;
}

static const char *label_end(creel__span text)
{
    return memchr(text.data, ':', text.len < LABEL_BYTES ? text.len : LABEL_BYTES);
}

bool creel__is_labelled_link(const creel__outline *outline, uint32_t block)
{
    const creel__block *own = &outline->blocks[block];
    creel__span text = creel__block_text(outline, block);
    const char *colon = own->linked_length ? label_end(text) : NULL;

    return colon && own->length - own->linked_length <= colon - text.data + 2;
}

static uint8_t *describe_edges(const creel__survey *page, uint32_t index, uint8_t *to)
{
    const creel__outline *outline = page->outline;
    const creel__block *block = &outline->blocks[index];
    const creel__box *round = &outline->boxes[page->wider[block->first_box]];
    creel__span text = creel__block_text(outline, index);

    *to++ = creel__as_size(creel__totals_between(page, index + 1, round->end_block).prose);
    *to++ = creel__as_size(creel__totals_between(page, round->first_block, index).prose);
    *to++ = creel__is_labelled_link(outline, index) ? 2 : label_end(text) != NULL;
    /* Notes open with a bracket or a star, and those on the author give an address. */
    *to++ = (*text.data == '(' || *text.data == '*' || *text.data == '[') +
            (memchr(text.data, '@', text.len) != NULL);
    return to;
}

void creel__describe_block(const creel__survey *page, creel__section open[CUE_COUNT],
                           uint32_t block, creel__features row)
{
    uint64_t cues = cues_of(creel__block_text(page->outline, block));
    uint8_t *to = describe_text(page, block, cues, row);

    to = describe_neighbours(page, block, to);
    to = describe_boxes(page, block, to);
    to = describe_place(page, block, to);
    to = describe_teasing(page, block, to);
    to = mempcpy(to, page->outline->genre_votes, GENRE_COUNT);
    to = describe_echoes(page, block, to);
    to = describe_section(page, open, block, cues, to);
    to = describe_edges(page, block, to);
    assert(to == row + CREEL__FEATURE_COUNT);
}

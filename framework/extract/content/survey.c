/* survey.c: measures a page. Each step is one pass over it. */
#include "extract/content/survey.h"

#include <stdlib.h>

enum {
    MAX_DESCRIPTION_BYTES = 320
};

static uint32_t prose_of(const creel__block *block)
{
    uint32_t plain = block->length - block->linked_length;

    return block->is_apart || plain < CREEL__SHORTEST_PROSE || plain < block->linked_length ? 0
           : block->stops || block->commas                                                  ? plain
                                           : plain / 2;
}

static void add_up(creel__survey *page)
{
    const creel__outline *outline = page->outline;

    page->before = creel__calloc((outline->block_count + 2) * sizeof *page->before);
    for (uint32_t i = 0; i < outline->box_count; i++)
        page->before[outline->boxes[i].first_block + 1].images += outline->boxes[i].tag == TAG_IMG;
    for (uint32_t i = 0; i < outline->block_count; i++) {
        const creel__block *block = &outline->blocks[i];
        creel__totals last = page->before[i];
        bool is_linked_heading = 2 * block->linked_length > block->length &&
                                 (tag_is(outline->boxes[block->container].tag, IS_HEADING) ||
                                  outline->boxes[block->container].hints & HINT(TITLE));

        page->before[i + 1] =
            (creel__totals){last.length + block->length, last.linked + block->linked_length,
                            last.prose + prose_of(block), last.images + page->before[i + 1].images,
                            last.linked_headings + is_linked_heading};
    }
    page->page = page->before[outline->block_count];
}

static uint64_t marks_of(const creel__box *box)
{
    static const uint8_t by_tag[TAG_COUNT] = {
        [TAG_ARTICLE] = IN_ARTICLE,  [TAG_MAIN] = IN_MAIN, [TAG_UL] = IN_LIST,
        [TAG_OL] = IN_LIST,          [TAG_DL] = IN_LIST,   [TAG_TABLE] = IN_TABLE,
        [TAG_BLOCKQUOTE] = IN_QUOTE, [TAG_PRE] = IN_CODE,  [TAG_CODE] = IN_CODE,
        [TAG_FIGURE] = IN_FIGURE};
    uint64_t hints = box->hints & (((uint64_t)1 << CONTENT_HINT_COUNT) - 1);

    return by_tag[box->tag] ? hints | (uint64_t)1 << by_tag[box->tag] : hints;
}

static void spread_marks(creel__survey *page)
{
    const uint64_t bad = HINT(NAVIGATION) | HINT(FOOTER) | HINT(SIDEBAR) | HINT(RELATED) |
                         HINT(COMMENTS) | HINT(SHARING) | HINT(ADVERT) | HINT(SIGN_UP) |
                         HINT(OVERLAY) | HINT(AUTHOR) | HINT(PAGER);
    const creel__outline *outline = page->outline;
    uint32_t headline =
        outline->headline == CREEL__NO_BLOCK ? 0 : outline->blocks[outline->headline].box;

    page->marks = creel__malloc(outline->box_count * sizeof *page->marks);
    page->marks[0] = (creel__marks){0};
    for (uint32_t i = 1; i < outline->box_count; i++) {
        uint64_t own = marks_of(&outline->boxes[i]);
        creel__marks *to = &page->marks[i];

        *to = page->marks[outline->boxes[i].parent];
        if (!own)
            continue;

        uint8_t strength =
            251 - creel__as_share(creel__totals_inside(page, i).prose, page->page.prose);
        /* What holds the page's heading and some prose is no sidebar, whatever it is called. */
        if (strength < 220 && creel__box_holds(outline, i, headline))
            own &= ~bad;
        if (own & bad)
            to->strongest_bad = strength;
        for (; own; own &= own - 1)
            to->of[__builtin_ctzll(own)] = strength;
    }
}

static uint32_t *wider_boxes(const creel__outline *outline)
{
    uint32_t *wider = creel__calloc(outline->box_count * sizeof *wider);

    for (uint32_t i = 1; i < outline->box_count; i++) {
        const creel__box *box = &outline->boxes[i], *parent = &outline->boxes[box->parent];
        uint32_t own = box->end_block - box->first_block;

        wider[i] = parent->end_block - parent->first_block > (own ? own : 1) ? box->parent
                                                                             : wider[box->parent];
    }
    return wider;
}

/* Replaces each key with the index of the first one that equals it. A page cannot make this slow:
 * a key that finds no room in a few steps stands alone. */
static uint32_t *group_by(uint32_t *keys, uint32_t count)
{
    enum {
        MAX_PROBES = 16
    };
    size_t size = 2 * (size_t)count + MAX_PROBES;
    struct {
        uint32_t key, first_plus_one;
    } *slots = creel__calloc(size * sizeof *slots);

    for (uint32_t i = 0; i < count; i++) {
        size_t slot = (uint64_t)(keys[i] * 0x9e3779b1u) * count >> 31;
        size_t last = slot + MAX_PROBES - 1;

        while (slot < last && slots[slot].first_plus_one && slots[slot].key != keys[i])
            slot++;
        if (!slots[slot].first_plus_one || slots[slot].key != keys[i]) {
            slots[slot].key = keys[i];
            slots[slot].first_plus_one = i + 1;
        }
        keys[i] = slots[slot].first_plus_one - 1;
    }
    free(slots);
    return keys;
}

static uint32_t *first_of_path(const creel__outline *outline)
{
    uint32_t *keys = creel__malloc((outline->block_count + 1) * sizeof *keys);

    for (uint32_t i = 0; i < outline->block_count; i++)
        keys[i] = outline->boxes[outline->blocks[i].container].path;
    return group_by(keys, outline->block_count);
}

static void find_repeats(creel__survey *page)
{
    const creel__outline *outline = page->outline;
    uint32_t count = outline->block_count;
    uint32_t *hashes = creel__malloc(count * sizeof *hashes);

    for (uint32_t i = 0; i < count; i++) {
        creel__span text = creel__block_text(outline, i);

        hashes[i] = text.len;
        for (size_t at = 0; at < text.len && at < 64; at++)
            hashes[i] = hashes[i] * 33 + (uint8_t)text.data[at];
    }
    page->first_same_text = group_by(hashes, count);
    page->first_of_path = first_of_path(outline);
    page->text_count = creel__calloc(count * sizeof *page->text_count);
    page->of_path = creel__calloc(count * sizeof *page->of_path);
    for (uint32_t i = 0; i < count; i++) {
        creel__totals *path = &page->of_path[page->first_of_path[i]];

        page->text_count[page->first_same_text[i]]++;
        path->length += outline->blocks[i].length;
        path->linked += outline->blocks[i].linked_length;
        path->prose += prose_of(&outline->blocks[i]);
        path->images++;
    }
}

/* A box is dense when prose lies directly in it, or not far down. */
static void find_densest(creel__survey *page)
{
    static const float by_level[CREEL__DENSITY_LEVELS] = {1, 0.5f, 0.2f};
    const creel__outline *outline = page->outline;
    uint32_t comment_prose = 0, thread_prose = 0, prices = 0;

    page->density = creel__calloc(outline->box_count * sizeof(float));
    page->best_density_round = creel__calloc(outline->box_count * sizeof(float));
    for (uint32_t i = 0; i < outline->block_count; i++) {
        const creel__block *block = &outline->blocks[i];
        const creel__marks *marked = &page->marks[block->box];
        uint32_t prose = prose_of(block), box = page->wider[block->first_box];
        float worth = prose * (marked->strongest_bad > 25 ? 0.15f : 1) *
                      (marked->of[HINT_HIDDEN] > 25 ? 0.3f : 1) *
                      (page->first_same_text[i] == i ? 1 : 0.2f);

        comment_prose += marked->of[HINT_COMMENTS] ? prose : 0;
        thread_prose += marked->of[HINT_THREAD] ? prose : 0;
        prices += marked->of[HINT_PRICE] > 0;
        for (size_t level = 0; prose && level < CREEL__DENSITY_LEVELS;
             level++, box = page->wider[box]) {
            page->density[box] += worth * by_level[level];
            if (!box)
                break;
        }
    }
    for (uint32_t i = 0; i < outline->box_count; i++) {
        float round = page->best_density_round[outline->boxes[i].parent];

        if (page->density[i] > 0) {
            creel__totals all = creel__totals_inside(page, i);

            page->density[i] *= 1 - all.linked / (all.length + 1.0f);
        }
        page->best_density_round[i] = page->density[i] > round ? page->density[i] : round;
        if (page->density[i] > page->density[page->densest])
            page->densest = i;
    }
    page->comment_share = creel__as_share(comment_prose, page->page.prose) / 32;
    page->thread_share = creel__as_share(thread_prose, page->page.prose) / 32;
    page->price_count = creel__as_size(prices) / 12;
}

static uint32_t *boxes_shared_with(const creel__outline *outline, uint32_t target)
{
    uint32_t *shared = creel__calloc(outline->box_count * sizeof *shared);

    for (uint32_t i = 1; i < outline->box_count; i++)
        shared[i] = creel__box_holds(outline, i, target) ? i : shared[outline->boxes[i].parent];
    return shared;
}

creel__survey creel__survey_page(const creel__outline *outline)
{
    const char *kind = creel__declared(outline, "og:type");
    creel__survey page = {
        .outline = outline,
        .wider = wider_boxes(outline),
        .is_dated = creel__declared(outline, "article:published_time") != NULL,
        .description = creel__span_of(creel__declared(outline, "og:description description")),
        .declared_kind = kind && strstr(kind, "article") ? 2 : !kind || !strstr(kind, "product")};

    if (page.description.len > MAX_DESCRIPTION_BYTES)
        page.description.len = MAX_DESCRIPTION_BYTES;
    add_up(&page);
    spread_marks(&page);
    find_repeats(&page);
    find_densest(&page);
    page.echoes_before = creel__find_echoes(outline, page.densest);
    page.shared_with_densest = boxes_shared_with(outline, page.densest);
    page.shared_with_headline = boxes_shared_with(
        outline, outline->headline == CREEL__NO_BLOCK ? 0 : outline->blocks[outline->headline].box);
    return page;
}

void creel__survey_clear(creel__survey *page)
{
    free(page->marks);
    free(page->wider);
    free(page->density);
    free(page->best_density_round);
    free(page->shared_with_densest);
    free(page->shared_with_headline);
    free(page->before);
    free(page->echoes_before);
    free(page->first_of_path);
    free(page->first_same_text);
    free(page->of_path);
    free(page->text_count);
}

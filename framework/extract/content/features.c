/* features.c: what the model's first round knows of a block. Each step is one pass over the page.
 */
#include "extract/content/features.h"

#include <assert.h>
#include <stdlib.h>

enum {
    CUE_BYTES = 160,
    SHORTEST_PROSE = 40,
    TEASER_LENGTH = 600,
    LEVELS = 3,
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
typedef struct totals {
    uint32_t length, linked, prose, images, linked_headings;
} totals;

/* For each hint, 0 outside any box that has it. Otherwise it is higher the less of the page's prose
 * the innermost such box holds: a "sidebar" that holds it all is only a wrapper. */
typedef struct marks {
    uint8_t of[MARK_COUNT];
    uint8_t strongest_bad;
} marks;

typedef struct survey {
    const creel__outline *outline;
    totals *before; /* each block, and the end */
    totals page;
    marks *marks;
    uint32_t *wider, *first_of_path;
    totals *of_path; /* by first block; `images` counts the blocks */
    uint32_t *first_same_text, *text_count;
    float *density, *best_density_round;
    uint32_t densest;
    uint32_t *shared_with_densest, *shared_with_headline; /* the innermost box round both */
    creel__span description;
    bool is_dated;
    uint8_t declared_kind, comment_share, thread_share, price_count;
} survey;

static totals between(const survey *page, int64_t first, int64_t end)
{
    int64_t count = page->outline->block_count;
    totals a = page->before[first < 0 ? 0 : first > count ? count : first];
    totals b = page->before[end < 0 ? 0 : end > count ? count : end];

    return (totals){b.length - a.length, b.linked - a.linked, b.prose - a.prose,
                    b.images - a.images, b.linked_headings - a.linked_headings};
}

static totals inside(const survey *page, uint32_t box)
{
    return between(page, page->outline->boxes[box].first_block,
                   page->outline->boxes[box].end_block);
}

static uint32_t prose_of(const creel__block *block)
{
    uint32_t plain = block->length - block->linked_length;

    return plain < SHORTEST_PROSE || plain < block->linked_length ? 0
           : block->stops || block->commas                        ? plain
                                                                  : plain / 2;
}

static void add_up(survey *page)
{
    const creel__outline *outline = page->outline;

    page->before = creel__calloc((outline->block_count + 2) * sizeof *page->before);
    for (uint32_t i = 0; i < outline->box_count; i++)
        page->before[outline->boxes[i].first_block + 1].images += outline->boxes[i].tag == TAG_IMG;
    for (uint32_t i = 0; i < outline->block_count; i++) {
        const creel__block *block = &outline->blocks[i];
        totals last = page->before[i];
        bool is_linked_heading = 2 * block->linked_length > block->length &&
                                 (tag_is(outline->boxes[block->container].tag, IS_HEADING) ||
                                  outline->boxes[block->container].hints & HINT(TITLE));

        page->before[i + 1] =
            (totals){last.length + block->length, last.linked + block->linked_length,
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

static void spread_marks(survey *page)
{
    const uint64_t bad = HINT(NAVIGATION) | HINT(FOOTER) | HINT(SIDEBAR) | HINT(RELATED) |
                         HINT(COMMENTS) | HINT(SHARING) | HINT(ADVERT) | HINT(SIGN_UP) |
                         HINT(OVERLAY) | HINT(AUTHOR) | HINT(PAGER);
    const creel__outline *outline = page->outline;
    uint32_t headline =
        outline->headline == CREEL__NO_BLOCK ? 0 : outline->blocks[outline->headline].box;

    page->marks = creel__malloc(outline->box_count * sizeof *page->marks);
    page->marks[0] = (marks){0};
    for (uint32_t i = 1; i < outline->box_count; i++) {
        uint64_t own = marks_of(&outline->boxes[i]);
        marks *to = &page->marks[i];

        *to = page->marks[outline->boxes[i].parent];
        if (!own)
            continue;

        uint8_t strength = 251 - creel__as_share(inside(page, i).prose, page->page.prose);
        /* What holds the page's heading and some prose is no sidebar, whatever it is called. */
        if (strength < 220 && creel__box_holds(outline, i, headline))
            own &= ~bad;
        if (own & bad)
            to->strongest_bad = strength;
        for (; own; own &= own - 1)
            to->of[__builtin_ctzll(own)] = strength;
    }
}

uint32_t *creel__wider_boxes(const creel__outline *outline)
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

uint32_t *creel__first_of_path(const creel__outline *outline)
{
    uint32_t *keys = creel__malloc((outline->block_count + 1) * sizeof *keys);

    for (uint32_t i = 0; i < outline->block_count; i++)
        keys[i] = outline->boxes[outline->blocks[i].container].path;
    return group_by(keys, outline->block_count);
}

static void find_repeats(survey *page)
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
    page->first_of_path = creel__first_of_path(outline);
    page->text_count = creel__calloc(count * sizeof *page->text_count);
    page->of_path = creel__calloc(count * sizeof *page->of_path);
    for (uint32_t i = 0; i < count; i++) {
        totals *path = &page->of_path[page->first_of_path[i]];

        page->text_count[page->first_same_text[i]]++;
        path->length += outline->blocks[i].length;
        path->linked += outline->blocks[i].linked_length;
        path->prose += prose_of(&outline->blocks[i]);
        path->images++;
    }
}

/* A box is dense when prose lies directly in it, or not far down. */
static void find_densest(survey *page)
{
    static const float by_level[LEVELS] = {1, 0.5f, 0.2f};
    const creel__outline *outline = page->outline;
    uint32_t comment_prose = 0, thread_prose = 0, prices = 0;

    page->density = creel__calloc(outline->box_count * sizeof(float));
    page->best_density_round = creel__calloc(outline->box_count * sizeof(float));
    for (uint32_t i = 0; i < outline->block_count; i++) {
        const creel__block *block = &outline->blocks[i];
        const marks *marked = &page->marks[block->box];
        uint32_t prose = prose_of(block), box = page->wider[block->first_box];
        float worth = prose * (marked->strongest_bad > 25 ? 0.15f : 1) *
                      (marked->of[HINT_HIDDEN] > 25 ? 0.3f : 1) *
                      (page->first_same_text[i] == i ? 1 : 0.2f);

        comment_prose += marked->of[HINT_COMMENTS] ? prose : 0;
        thread_prose += marked->of[HINT_THREAD] ? prose : 0;
        prices += marked->of[HINT_PRICE] > 0;
        for (size_t level = 0; prose && level < LEVELS; level++, box = page->wider[box]) {
            page->density[box] += worth * by_level[level];
            if (!box)
                break;
        }
    }
    for (uint32_t i = 0; i < outline->box_count; i++) {
        float round = page->best_density_round[outline->boxes[i].parent];

        if (page->density[i] > 0) {
            totals all = inside(page, i);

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

static uint8_t *describe_text(const survey *page, uint32_t index, uint8_t *to)
{
    const creel__block *block = &page->outline->blocks[index];
    creel__span text = creel__block_text(page->outline, index);
    creel__span start = {text.data, text.len < CUE_BYTES ? text.len : CUE_BYTES};
    uint64_t cues = creel__cues_in(start);
    size_t opening = text.len < 32 ? text.len : 32;

    if (memmem(start.data, start.len, "©", 2))
        cues |= 1 << CUE_LEGAL | 1 << CUE_CREDIT;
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
    *to++ = __builtin_popcountll(cues & ~(1u << CUE_SHOP));
    for (size_t cue = 0; cue < CUE_COUNT; cue++)
        *to++ = cues >> cue & 1;
    return to;
}

static uint8_t *describe_range(const survey *page, totals range, uint8_t *to)
{
    *to++ = creel__as_share(range.prose, page->page.prose);
    *to++ = creel__as_share(range.prose, range.length);
    *to++ = creel__as_share(range.linked, range.length);
    return to;
}

static uint8_t *describe_neighbours(const survey *page, int64_t index, uint8_t *to)
{
    const creel__outline *outline = page->outline;

    for (int step = -1; step <= 1; step += 2) {
        int64_t other = index + step;
        totals next = between(page, other, other + 1);
        totals near = step < 0 ? between(page, index - 5, index) : between(page, other, other + 5);
        bool exists = other >= 0 && other < outline->block_count;

        *to++ = creel__as_size(next.length);
        *to++ = creel__as_share(next.linked, next.length);
        *to++ = exists ? kind_of_tag(outline->boxes[outline->blocks[other].container].tag) : 0;
        *to++ = creel__as_size(near.prose);
        *to++ = creel__as_share(near.linked, near.length);
    }
    *to++ = creel__as_size(between(page, index, index + 1).images);
    return to;
}

static uint8_t *describe_boxes(const survey *page, uint32_t index, uint8_t *to)
{
    const creel__block *block = &page->outline->blocks[index];
    const marks *marked = &page->marks[block->box];
    totals path = page->of_path[page->first_of_path[index]];
    uint32_t box = block->first_box;

    memcpy(to, marked->of, MARK_COUNT);
    to += MARK_COUNT;
    *to++ = marked->strongest_bad;
    for (size_t level = 0; level < LEVELS; level++) {
        const creel__box *round = &page->outline->boxes[box = page->wider[box]];
        uint32_t blocks = round->end_block - round->first_block;
        totals all = inside(page, box);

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

static uint8_t *describe_place(const survey *page, uint32_t index, uint8_t *to)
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
    *to++ = creel__as_share(inside(page, page->shared_with_densest[box]).length, page->page.length);
    *to++ =
        creel__as_share(inside(page, page->shared_with_headline[box]).length, page->page.length);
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
static uint8_t *describe_teasing(const survey *page, uint32_t index, uint8_t *to)
{
    const creel__block *block = &page->outline->blocks[index];
    totals item = inside(page, page->wider[block->first_box]),
           densest = inside(page, page->densest);
    totals list = inside(page, page->wider[page->wider[block->first_box]]);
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

void creel__first_features(const creel__outline *outline, creel__features *rows)
{
    const char *kind = creel__declared(outline, "og:type");
    survey page = {
        .outline = outline,
        .wider = creel__wider_boxes(outline),
        .is_dated = creel__declared(outline, "article:published_time") != NULL,
        .description = creel__span_of(creel__declared(outline, "og:description description")),
        .declared_kind = kind && strstr(kind, "article") ? 2 : !kind || !strstr(kind, "product")};

    if (page.description.len > 2 * CUE_BYTES)
        page.description.len = 2 * CUE_BYTES;
    add_up(&page);
    spread_marks(&page);
    find_repeats(&page);
    find_densest(&page);
    page.shared_with_densest = boxes_shared_with(outline, page.densest);
    page.shared_with_headline = boxes_shared_with(
        outline, outline->headline == CREEL__NO_BLOCK ? 0 : outline->blocks[outline->headline].box);
    for (uint32_t i = 0; i < outline->block_count; i++) {
        uint8_t *to = describe_text(&page, i, rows[i]);

        to = describe_place(&page, i, describe_boxes(&page, i, describe_neighbours(&page, i, to)));
        to = describe_teasing(&page, i, to);
        assert(to == rows[i] + CREEL__FIRST_FEATURES);
    }

    void *arrays[] = {page.before,
                      page.marks,
                      page.wider,
                      page.first_of_path,
                      page.of_path,
                      page.first_same_text,
                      page.text_count,
                      page.density,
                      page.best_density_round,
                      page.shared_with_densest,
                      page.shared_with_headline};
    for (size_t i = 0; i < CREEL__COUNT(arrays); i++)
        free(arrays[i]);
}

/* second_features.c: what the first round thought of a block's surroundings. */
#include "extract/content/features.h"

#include <assert.h>
#include <stdlib.h>

enum {
    LEVELS = 4
};

typedef struct mass {
    double length, content; /* the latter is each length times its chance */
} mass;

typedef struct survey {
    const creel__outline *outline;
    const float *chances;
    mass *before; /* each block, and the end */
    mass page;
} survey;

static mass between(const survey *page, int64_t first, int64_t end)
{
    int64_t count = page->outline->block_count;
    mass a = page->before[first < 0 ? 0 : first > count ? count : first];
    mass b = page->before[end < 0 ? 0 : end > count ? count : end];

    return (mass){b.length - a.length, b.content - a.content};
}

static mass inside(const survey *page, uint32_t box)
{
    return between(page, page->outline->boxes[box].first_block,
                   page->outline->boxes[box].end_block);
}

static uint8_t purity(mass range)
{
    return creel__as_share(range.content, range.length);
}

/* The box that would score best if it were the whole answer. */
static uint32_t best_box(const survey *page)
{
    uint32_t best = 0;
    double best_score = 0;

    for (uint32_t i = 0; i < page->outline->box_count; i++) {
        mass all = inside(page, i);
        double score = all.content / (all.length + page->page.content + 1);

        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

static bool is_heading(const creel__outline *outline, uint32_t block)
{
    return tag_is(outline->boxes[outline->blocks[block].container].tag, IS_HEADING);
}

void creel__second_features(const creel__outline *outline, const float *chances,
                            creel__features *rows)
{
    uint32_t count = outline->block_count;
    uint32_t *wider = creel__wider_boxes(outline), *first_of_path = creel__first_of_path(outline);
    mass *of_path = creel__calloc(count * sizeof *of_path);
    survey page = {outline, chances, creel__calloc((count + 1) * sizeof(mass)), {0, 0}};

    for (uint32_t i = 0; i < count; i++) {
        double length = outline->blocks[i].length;

        page.page.length += length;
        page.page.content += length * chances[i];
        page.before[i + 1] = page.page;
        of_path[first_of_path[i]].length += length;
        of_path[first_of_path[i]].content += length * chances[i];
    }

    uint32_t best = best_box(&page);
    for (uint32_t i = 0, section = 0, section_end = 0; i < count; i++) {
        uint8_t *to = rows[i] + CREEL__FIRST_FEATURES;
        uint32_t box = outline->blocks[i].first_box;
        int64_t at = i;

        if (i == section_end)
            for (section = section_end++; section_end < count && !is_heading(outline, section_end);)
                section_end++;
        *to++ = creel__as_share(chances[i], 1);
        *to++ = creel__box_holds(outline, best, box);
        *to++ = purity(between(&page, at - 1, at));
        *to++ = purity(between(&page, at + 1, at + 2));
        *to++ = purity(between(&page, at - 4, at));
        *to++ = purity(between(&page, at + 1, at + 5));
        *to++ = purity(between(&page, at - 12, at + 13));
        *to++ = creel__as_share(page.before[i].content, page.page.content);
        *to++ = creel__as_share(between(&page, at + 1, count).content, page.page.content);
        *to++ = purity(of_path[first_of_path[i]]);
        *to++ = creel__as_share(of_path[first_of_path[i]].content, page.page.content);
        *to++ = creel__as_share(chances[section], 1);
        *to++ = purity(between(&page, section, section_end));
        *to++ = purity(inside(&page, best)) / 25;
        *to++ = creel__as_size(page.page.content) / 8;
        *to++ = creel__as_share(outline->blocks[i].length, page.page.content);
        for (size_t level = 0; level < LEVELS; level++) {
            mass round = inside(&page, box = wider[box]);

            *to++ = purity(round);
            *to++ = creel__as_share(round.content, page.page.content);
        }
        assert(to == rows[i] + CREEL__ALL_FEATURES);
    }
    free(page.before);
    free(of_path);
    free(first_of_path);
    free(wider);
}

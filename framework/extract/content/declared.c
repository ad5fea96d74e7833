/* declared.c: what a page's head says of it, and the heading that repeats its title. */
#include "extract/content/outline.h"

#include <creel/select.h>

#include <strings.h>

enum {
    MAX_TITLE_BYTES = 400,
    WORD_BITS = 1024
};

static bool is_called(const xmlNode *meta, creel__span wanted)
{
    for (const xmlAttr *attr = meta->properties; attr; attr = attr->next) {
        const char *name = (const char *)attr->name, *value = creel__attr_value(attr);

        if (creel__ascii_lower(*value) == *wanted.data &&
            strncasecmp(value, wanted.data, wanted.len) == 0 && !value[wanted.len] &&
            (strcmp(name, "name") == 0 || strcmp(name, "property") == 0 ||
             strcmp(name, "itemprop") == 0 || strcmp(name, "http-equiv") == 0))
            return true;
    }
    return false;
}

const char *creel__declared(const creel__outline *outline, const char *names)
{
    while (*names) {
        creel__span wanted = {names, strcspn(names, " ")};

        for (size_t i = 0; i < outline->declarations.count; i++) {
            const xmlNode *meta = outline->declarations.list[i];
            const char *content = is_called(meta, wanted) ? creel__attr_of(meta, "content") : NULL;

            if (creel__ascii_trim(creel__span_of(content)).len)
                return content;
        }
        names += wanted.len + (names[wanted.len] == ' ');
    }
    return NULL;
}

const char *creel__declared_title(const creel__outline *outline)
{
    for (size_t i = 0; i < outline->declarations.count; i++)
        if (creel__element_tag(outline->declarations.list[i]) == TAG_TITLE)
            return creel_node_text((const creel_node *)outline->declarations.list[i]);
    return NULL;
}

/* A text's runs of four bytes, hashed. They need no spaces between words, as Chinese has none. */
typedef struct sketch {
    uint64_t bits[WORD_BITS / 64];
    unsigned count;
} sketch;

static sketch sketch_of(creel__span text)
{
    sketch made = {0};
    uint32_t run = 0;

    for (size_t i = 0, taken = 0; i < text.len && i < MAX_TITLE_BYTES; i++) {
        char c = text.data[i];

        if (!(c & 0x80) && !creel__ascii_letter(c) && !creel__ascii_digit(c))
            continue;
        run = run << 8 | (uint8_t)creel__ascii_lower(c);
        if (++taken < 4)
            continue;

        uint32_t bit = (run * 0x9e3779b1u >> 16) % WORD_BITS;
        made.count += !(made.bits[bit / 64] >> bit % 64 & 1);
        made.bits[bit / 64] |= (uint64_t)1 << bit % 64;
    }
    return made;
}

static float likeness(const sketch *a, const sketch *b)
{
    unsigned shared = 0;

    for (size_t i = 0; i < CREEL__COUNT(a->bits); i++)
        shared += __builtin_popcountll(a->bits[i] & b->bits[i]);
    return shared ? 2.0f * shared / (a->count + b->count) : 0;
}

float creel__likeness(const char *a, const char *b)
{
    sketch first = sketch_of(creel__span_of(a)), second = sketch_of(creel__span_of(b));

    return a && b && *a && strcasecmp(a, b) == 0 ? 1 : likeness(&first, &second);
}

static creel__tag heading_around(const creel__outline *outline, uint32_t box)
{
    for (int levels = 0; levels < 3; levels++, box = outline->boxes[box].parent)
        if (tag_is(outline->boxes[box].tag, IS_HEADING))
            return outline->boxes[box].tag;
    return TAG_OTHER;
}

uint32_t creel__find_headline(const creel__outline *outline)
{
    sketch title = sketch_of(creel__span_of(creel__declared_title(outline)));
    sketch shared = sketch_of(creel__span_of(creel__declared(outline, "og:title twitter:title")));
    uint32_t best = CREEL__NO_BLOCK;
    float best_score = 0.6f;

    for (uint32_t i = 0; i < outline->block_count; i++) {
        const creel__block *block = &outline->blocks[i];
        creel__tag heading = heading_around(outline, block->container);
        uint64_t hints = outline->boxes[block->box].hints | outline->boxes[block->container].hints;

        if (block->bytes > MAX_TITLE_BYTES || (!heading && block->linked_length))
            continue;

        sketch own = sketch_of(creel__block_text(outline, i));
        float a = likeness(&own, &title), b = likeness(&own, &shared);
        float score = (a > b ? a : b) +
                      (heading == TAG_H1 ? 0.65f
                       : heading         ? 0.25f
                                         : 0) +
                      (hints & HINT(TITLE) ? 0.1f : 0) - (block->linked_length ? 0.2f : 0) -
                      (hints & (HINT(LOGO) | HINT(HIDDEN)) ? 0.4f : 0) -
                      (outline->boxes[block->container].tag == TAG_LI ? 0.3f : 0);

        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

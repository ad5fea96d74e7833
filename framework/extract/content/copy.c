/* copy.c: copies the chosen blocks, the pictures among them, and the elements round both. */
#include "extract/content/content.h"

#include <stdlib.h>

enum {
    CAPTION_BLOCKS = 3 /* that may come between a picture and the text after it */
};

typedef struct copier {
    const creel__outline *outline;
    const bool *chosen;
    uint32_t headline; /* which counts as chosen */
    bool *kept;        /* for each box */
} copier;

static bool is_chosen(const copier *self, uint32_t block)
{
    return block < self->outline->block_count && (self->chosen[block] || block == self->headline);
}

static bool is_among_content(const copier *self, uint32_t index)
{
    const uint64_t foreign = HINT(ADVERT) | HINT(SHARING) | HINT(RELATED) | HINT(LOGO) |
                             HINT(AUTHOR) | HINT(NAVIGATION) | HINT(BUTTON) | HINT(SIGN_UP);
    const creel__outline *outline = self->outline;
    const creel__box *box = &outline->boxes[index];
    uint32_t after = box->first_block;
    uint64_t hints = 0;

    if (box->block != CREEL__NO_BLOCK)
        return is_chosen(self, box->block);
    for (int up = 0; up < 6 && (box->first_block == box->end_block || box->tag == TAG_FIGURE ||
                                box->hints & HINT(CAPTION));
         up++) {
        hints |= box->hints;
        if (box->end_block - box->first_block <= CAPTION_BLOCKS)
            after = box->end_block;
        box = &outline->boxes[box->parent];
    }

    uint32_t before = outline->boxes[index].first_block - 1;
    bool follows = is_chosen(self, before), precedes = is_chosen(self, after);
    return !(hints & foreign) &&
           ((follows && precedes) || (follows && before >= box->first_block) ||
            (precedes && after < box->end_block));
}

/* The "¶" or "#" by which a heading links to itself. */
static bool is_permalink(const creel__outline *outline, const creel__box *text)
{
    static const char *const signs[] = {"¶", "#", "§", "🔗", "\u200b", "\uf0c1"};
    const creel__box *anchor = &outline->boxes[text->parent];
    const char *href = anchor->tag == TAG_A ? creel__attr_of(anchor->node, "href") : NULL;

    for (size_t i = 0; href && strchr(href, '#') && i < CREEL__COUNT(signs); i++)
        if (strcmp((const char *)text->node->content, signs[i]) == 0)
            return true;
    return false;
}

static bool is_wanted(const copier *self, uint32_t index)
{
    const creel__box *box = &self->outline->boxes[index];

    if (box->node->type == XML_TEXT_NODE)
        return box->block != CREEL__NO_BLOCK && is_chosen(self, box->block) &&
               !is_permalink(self->outline, box);
    if (box->tag == TAG_HR)
        return is_chosen(self, box->first_block - 1) && is_chosen(self, box->first_block);
    return box->tag == TAG_IMG && is_among_content(self, index);
}

/* An element that is left out still parts the text on its two sides, and holds a cell's place. */
static bool leaves_a_shell(const creel__box *box)
{
    return box->tag == TAG_BR || box->first_block < box->end_block ||
           (creel__tag_is_block(box->tag) && box->tag != TAG_HR);
}

static xmlNode *append_copy(creel__arena *arena, xmlNode *parent, const xmlNode *original)
{
    xmlNode *copy = creel__arena_alloc(arena, sizeof *copy);

    *copy = *original;
    copy->children = copy->last = copy->next = NULL;
    copy->parent = parent;
    copy->prev = parent->last;
    *(parent->last ? &parent->last->next : &parent->children) = copy;
    return parent->last = copy;
}

static void copy_children(const copier *self, uint32_t parent, xmlNode *into, bool in_code)
{
    const creel__outline *outline = self->outline;
    bool after_kept = false;

    for (uint32_t i = parent + 1; i < outline->boxes[parent].end; i = outline->boxes[i].end) {
        const creel__box *box = &outline->boxes[i];
        bool is_cell = box->tag == TAG_TD || box->tag == TAG_TH;

        if (self->kept[i] || (in_code && box->first_block == box->end_block)) {
            xmlNode *copy = append_copy(outline->arena, into, box->node);

            /* The model has judged that this hidden part, such as a closed tab, is content. */
            if (box->hints & HINT(HIDDEN) && creel__attr_of(box->node, "hidden"))
                copy->properties = NULL;
            copy_children(self, i, copy, in_code || box->tag == TAG_PRE);
            after_kept = true;
        } else if (is_cell || (after_kept && leaves_a_shell(box))) {
            append_copy(outline->arena, into, box->node);
            after_kept = !creel__tag_is_block(box->tag);
        }
    }
}

const creel_node *creel__copy_content(const creel__outline *outline, const bool *chosen,
                                      bool with_headline)
{
    if (!memchr(chosen, true, outline->block_count))
        return NULL;

    copier self = {outline, chosen, with_headline ? outline->headline : CREEL__NO_BLOCK,
                   creel__calloc(outline->box_count)};
    xmlNode *root = creel__arena_alloc(outline->arena, sizeof *root);

    for (uint32_t i = outline->box_count; --i > 0;)
        if (self.kept[i] || is_wanted(&self, i))
            self.kept[i] = self.kept[outline->boxes[i].parent] = true;
    *root = (xmlNode){.type = XML_ELEMENT_NODE,
                      .name = (const xmlChar *)"div",
                      .line = TAG_DIV,
                      .parent = (xmlNode *)outline->boxes[0].node->doc,
                      .doc = outline->boxes[0].node->doc};
    copy_children(&self, 0, root, false);
    free(self.kept);
    return (const creel_node *)root;
}

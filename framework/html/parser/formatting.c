/* formatting.c: the list of active formatting elements, which mends misnested tags.
 *
 * No search goes past the last marker, and at most CREEL__HTML_MAX_FORMATTING entries follow it.
 * Mending copies elements; once the budget for copies is spent, tags simply close. */
#include "html/parser/builder.h"

#include <xxhash.h>

enum {
    MAX_TWINS = 3,
    MAX_ADOPTIONS = 8,
    MAX_CARRIED = 3 /* formatting elements that follow a block to its new place */
};

static const size_t not_listed = SIZE_MAX;

static size_t index_of(const creel__builder *builder, const xmlNode *element)
{
    for (size_t i = builder->formatting_count; i-- > 0 && builder->formatting[i].element;) {
        if (builder->formatting[i].element == element)
            return i;
    }
    return not_listed;
}

static void remove_at(creel__builder *builder, size_t index)
{
    memmove(builder->formatting + index, builder->formatting + index + 1,
            (--builder->formatting_count - index) * sizeof *builder->formatting);
}

/* The same for the same attributes in any order. */
static uint64_t signature_of(creel__formatting *entry)
{
    if (entry->signature)
        return entry->signature;
    entry->signature = 1;
    for (const xmlAttr *each = entry->element->properties; each; each = each->next) {
        const char *name = (const char *)each->name, *value = (const char *)each->children->content;

        entry->signature +=
            XXH3_64bits_withSeed(value, strlen(value), XXH3_64bits(name, strlen(name)));
    }
    return entry->signature;
}

/* Forgets the oldest twin of the last entry if it has too many, else the oldest entry of a list
 * that is too long. */
static void limit_entries(creel__builder *builder)
{
    creel__formatting *last = &builder->formatting[builder->formatting_count - 1];
    size_t first = builder->formatting_count - 1, twins = 0;

    while (first > 0 && builder->formatting[first - 1].element) {
        creel__formatting *entry = &builder->formatting[--first];

        if (tag_of(entry->element) == tag_of(last->element) &&
            signature_of(entry) == signature_of(last) && ++twins == MAX_TWINS)
            break;
    }
    if (twins == MAX_TWINS || builder->formatting_count - first > CREEL__HTML_MAX_FORMATTING)
        remove_at(builder, first);
}

void creel__formatting_add(creel__builder *builder, xmlNode *element)
{
    size_t count = builder->formatting_count;

    if (count == builder->formatting_capacity) {
        builder->formatting_capacity = count ? 2 * count : 16;

        creel__formatting *grown =
            creel__arena_alloc(builder->arena, builder->formatting_capacity * sizeof *grown);
        if (count)
            memcpy(grown, builder->formatting, count * sizeof *grown);
        builder->formatting = grown;
    }
    builder->formatting[builder->formatting_count++] = (creel__formatting){element, 0};
    if (element && count >= MAX_TWINS)
        limit_entries(builder);
}

void creel__formatting_clear_to_marker(creel__builder *builder)
{
    while (builder->formatting_count && builder->formatting[--builder->formatting_count].element)
        continue;
}

xmlNode *creel__formatting_find(const creel__builder *builder, creel__tag tag)
{
    for (size_t i = builder->formatting_count; i-- > 0 && builder->formatting[i].element;) {
        if (tag_of(builder->formatting[i].element) == tag)
            return builder->formatting[i].element;
    }
    return NULL;
}

void creel__formatting_remove(creel__builder *builder, const xmlNode *element)
{
    size_t index = index_of(builder, element);

    if (index != not_listed)
        remove_at(builder, index);
}

void creel__formatting_reopen(creel__builder *builder)
{
    creel__formatting *list = builder->formatting;
    size_t i = builder->formatting_count;

    while (i > 0 && list[i - 1].element && !is_open(list[i - 1].element))
        i--;
    for (; i < builder->formatting_count; i++) {
        if (!builder->copy_budget || builder->depth >= CREEL__HTML_MAX_DEPTH - 1) {
            builder->formatting_count = i;
            return;
        }
        list[i].element = creel__build_copy(builder, list[i].element);
        creel__build_place(builder, builder->current, list[i].element);
        push(builder, list[i].element);
    }
}

/* Moves the block at `block_index` out of `element`, and gives it a copy of `element` inside. */
static void adopt(creel__builder *builder, xmlNode *element, size_t index, size_t block_index)
{
    xmlNode *block = builder->open[block_index], *moved = block;
    const xmlNode *bookmark = element; /* the copy is listed after this */

    for (size_t i = block_index - 1, steps = 1; i > index; i--, steps++) {
        xmlNode *between = builder->open[i];
        size_t entry = index_of(builder, between);

        creel__stack_remove(builder, between);
        if (entry == not_listed)
            continue;
        if (steps > MAX_CARRIED) {
            remove_at(builder, entry);
            continue;
        }
        between = builder->formatting[entry].element = creel__build_copy(builder, between);
        creel__stack_insert(builder, i, between);
        if (moved == block)
            bookmark = between;
        creel__node_detach(moved);
        creel__node_append(between, moved);
        moved = between;
    }
    creel__node_detach(moved);
    creel__build_place(builder, builder->open[index - 1], moved);

    xmlNode *copy = creel__build_copy(builder, element);
    copy->children = block->children;
    copy->last = block->last;
    for (xmlNode *child = copy->children; child; child = child->next)
        child->parent = copy;
    block->children = block->last = NULL;
    creel__node_append(block, copy);

    size_t from = index_of(builder, element), to = index_of(builder, bookmark);
    creel__formatting entry = {copy, builder->formatting[from].signature};
    to += to < from;
    remove_at(builder, from);
    memmove(builder->formatting + to + 1, builder->formatting + to,
            (builder->formatting_count++ - to) * sizeof entry);
    builder->formatting[to] = entry;

    creel__stack_remove(builder, element);
    creel__stack_insert(builder, creel__stack_index(builder, block) + 1, copy);
}

void creel__formatting_close(creel__builder *builder, const creel__token *token)
{
    if (tag_of(builder->current) == token->tag) {
        size_t count = builder->formatting_count;

        if (count && builder->formatting[count - 1].element == builder->current) {
            builder->formatting_count--;
            pop(builder);
            return;
        }
        if (index_of(builder, builder->current) == not_listed) {
            pop(builder);
            return;
        }
    }

    for (int round = 0; round < MAX_ADOPTIONS; round++) {
        xmlNode *element = creel__formatting_find(builder, token->tag);

        if (!element) {
            creel__stack_close_named(builder, token);
            return;
        }
        if (!is_open(element)) {
            creel__formatting_remove(builder, element);
            return;
        }
        if (!creel__stack_has_element_in_scope(builder, element))
            return;

        size_t index = creel__stack_index(builder, element), block = index + 1;
        while (block < builder->depth && !tag_is(tag_of(builder->open[block]), IS_SPECIAL))
            block++;
        if (block == builder->depth || !builder->copy_budget) {
            while (builder->depth > index)
                pop(builder);
            creel__formatting_remove(builder, element);
            return;
        }
        adopt(builder, element, index, block);
    }
}

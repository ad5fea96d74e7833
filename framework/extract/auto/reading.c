/* reading.c: makes each part of a reading once. */
#include "extract/auto/reading.h"

#include <creel/select.h>

enum {
    BYTES_PER_NODE = 400, /* for the outline, its survey and a copy of the content */
    COPIES_OF_TEXT = 2
};

static bool has_room_to_read(const creel_node *tree)
{
    const xmlNode *root = creel__xml_node(tree);
    size_t bytes = 0;

    /* A small page is not worth the walk. */
    if (!creel__scope_lineage().memory_limit ||
        creel__document_of(tree)->arena->bytes < CREEL__UNASKED_BYTES)
        return true;
    for (const xmlNode *node = root; node; node = creel__node_next(node, root))
        bytes += BYTES_PER_NODE + (node->type == XML_TEXT_NODE
                                       ? COPIES_OF_TEXT * strlen((const char *)node->content)
                                       : 0);
    return creel__may_take(bytes, "working out its content");
}

/* NULL if `memory_limit` leaves no room, and then the page has failed. */
static creel__reading *new_reading(creel__page *page, creel__arena *arena, const creel_node *root)
{
    if (!has_room_to_read(root))
        return NULL;

    creel__reading *self = creel__arena_alloc(arena, sizeof *self);

    *self = (creel__reading){
        .arena = arena, .page = page, .root = root, .base = creel__page_base_of(root, page->url)};
    return self;
}

static void *read_whole_page(creel__page *page, creel__arena *arena)
{
    return new_reading(page, arena, creel__page_tree(page));
}

creel__reading *creel__reading_of(creel__page *page)
{
    creel__reading *self = creel__page_shared(page, read_whole_page);

    if (self)
        self->page = page;
    return self;
}

creel__reading *creel__reading_within(const creel__search *search)
{
    const creel_match *within = search->within;

    if (!within->node || within->node == creel__page_tree(within->page))
        return creel__reading_of(within->page);
    return creel__is_element(creel__xml_node(within->node))
               ? new_reading(within->page, creel__scope_arena(), within->node)
               : NULL;
}

const creel__outline *creel__reading_outline(creel__reading *self)
{
    if (!self->outline)
        self->outline = creel__outline_new(self->arena, self->root);
    return self->outline;
}

const creel__bearing *creel__reading_bearings(creel__reading *self)
{
    if (!self->bearings)
        self->bearings = creel__bearings(creel__reading_outline(self));
    return self->bearings;
}

const creel__structured *creel__reading_structured(creel__reading *self)
{
    if (!self->structured)
        self->structured = creel__structured_new(self->arena, self->root, self->page->url);
    return self->structured;
}

const bool *creel__reading_content(creel__reading *self)
{
    if (!self->content)
        self->content = creel__choose_content(creel__reading_outline(self));
    return self->content;
}

const char *creel__reading_headline(creel__reading *self)
{
    static const char *const permalinks[] = {"¶", " #", "\u200b", "\uf0c1"};
    const creel__outline *outline = creel__reading_outline(self);

    if (outline->headline == CREEL__NO_BLOCK)
        return NULL;

    creel__span text = creel__block_text(outline, outline->headline);
    for (size_t i = 0; i < CREEL__COUNT(permalinks); i++) {
        size_t len = strlen(permalinks[i]);

        if (text.len > len && memcmp(text.data + text.len - len, permalinks[i], len) == 0)
            text.len -= len;
    }
    return creel__arena_copy(self->arena, text.data, creel__ascii_trim(text).len);
}

const char *creel__sole_value_in_scripts(const creel__reading *self, const char *key)
{
    const xmlNode *root = creel__xml_node(self->root);
    creel__span found = {0};

    for (const xmlNode *node = root; node; node = creel__node_next(node, root)) {
        const char *at = creel__element_tag(node) == TAG_SCRIPT ? creel__raw_text(node) : "";

        while ((at = strstr(at, key))) {
            at += strlen(key);
            at += strspn(at, ": ");

            creel__span value = {at + 1, *at == '"' ? strcspn(at + 1, "\"") : 0};
            if (value.len && found.len &&
                (value.len != found.len || memcmp(value.data, found.data, value.len) != 0))
                return NULL;
            found = value.len ? value : found;
        }
    }
    return found.len ? creel__arena_copy(creel__scope_arena(), found.data, found.len) : NULL;
}

const char *creel__plain_line(const char *text)
{
    creel__buffer line = {0};

    if (text && (strchr(text, '&') || strstr(text, "</")))
        text = creel_node_text(creel_html_parse(text));
    creel__add_collapsed(&line, text ? text : "");

    creel__span trimmed = creel__ascii_trim((creel__span){creel__buffer_text(&line), line.len});
    text = trimmed.len ? creel__arena_copy(creel__scope_arena(), trimmed.data, trimmed.len) : NULL;
    creel__buffer_free(&line);
    return text;
}

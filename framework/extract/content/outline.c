/* outline.c: one walk over the tree, which makes the boxes and the blocks. */
#include "extract/content/outline.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    IDEOGRAPH_LENGTH = 3,
    REMEMBERED_NAMES = 512,
    MAX_NAME_BYTES = 400 /* the rest of a long list of classes only gives styles */
};

typedef struct walk {
    creel__outline *outline;
    creel__buffer boxes, blocks, text;
    creel__block block;   /* the open one, if it has a length */
    uint32_t shallowest;  /* the outermost element that was current since the block began */
    unsigned line_breaks; /* since the last text */
    bool space_pending, link_counted;
    struct remembered {
        uint64_t hash, hints;
    } names[REMEMBERED_NAMES]; /* a page uses the same few classes over and over */
} walk;

/* What holds for everything inside an element. */
typedef struct context {
    uint32_t box, container;
    bool linked, stressed, preformatted;
} context;

static creel__box *box_at(const walk *self, uint32_t index)
{
    return (creel__box *)self->boxes.data + index;
}

static uint32_t box_count(const walk *self)
{
    return self->boxes.len / sizeof(creel__box);
}

static uint32_t closed_blocks(const walk *self)
{
    return self->blocks.len / sizeof(creel__block);
}

static uint32_t begun_blocks(const walk *self)
{
    return closed_blocks(self) + (self->block.length > 0);
}

static void close_block(walk *self)
{
    if (!self->block.length)
        return;
    self->block.bytes = self->text.len - self->block.start;
    creel__buffer_add_char(&self->text, '\0');
    creel__buffer_add(&self->blocks, &self->block, sizeof self->block);
    self->block = (creel__block){0};
}

static uint32_t add_box(walk *self, const xmlNode *node, uint32_t parent)
{
    uint32_t index = box_count(self);
    creel__box box = {.node = node,
                      .parent = parent,
                      .end = index + 1,
                      .first_block = begun_blocks(self),
                      .end_block = begun_blocks(self),
                      .block = self->block.length ? closed_blocks(self) : CREEL__NO_BLOCK,
                      .depth = index ? box_at(self, parent)->depth + 1 : 0};

    creel__buffer_add(&self->boxes, &box, sizeof box);
    return index;
}

/* The bytes of white space at `at`, counting no-break and ideographic spaces. */
static inline size_t space_bytes(const char *at)
{
    if ((uint8_t)*at <= ' ')
        return *at != '\0';
    if (at[0] == '\xc2')
        return at[1] == '\xa0' ? 2 : 0;
    return at[0] == '\xe3' && at[1] == '\x80' && at[2] == '\x80' ? 3 : 0;
}

static inline void count_wide(creel__block *block, const char *at)
{
    uint8_t lead = (uint8_t)*at;

    if (lead < 0xc0)
        return;
    block->length += lead >= 0xe3 && lead <= 0xed ? IDEOGRAPH_LENGTH : 1;
    if (lead == 0xe3 || lead == 0xef || lead == 0xe0) {
        block->commas += !strncmp(at, "、", 3) || !strncmp(at, "，", 3);
        block->stops += !strncmp(at, "。", 3) || !strncmp(at, "！", 3) || !strncmp(at, "？", 3) ||
                        !strncmp(at, "।", 3);
    }
}

static void copy_and_count(walk *self, const char *at)
{
    char *to = creel__buffer_reserve(&self->text, strlen(at) + 1);
    creel__block block = self->block;
    bool space_pending = self->space_pending;

    while (*at) {
        size_t space = space_bytes(at);
        char c = *at;

        if (space) {
            space_pending = true;
            at += space;
            continue;
        }
        *to = ' ';
        to += space_pending;
        space_pending = false;
        if (c >= 'a' && c <= 'z') {
            block.length++;
        } else if (c & 0x80) {
            count_wide(&block, at);
        } else {
            block.length++;
            block.digits += creel__ascii_digit(c);
            block.capitals += c >= 'A' && c <= 'Z';
            block.commas += c == ',';
            block.stops += (c == '.' || c == '!' || c == '?') && (uint8_t)at[1] <= '"';
        }
        *to++ = *at++;
    }
    self->text.len = (size_t)(to - self->text.data);
    self->block = block;
    self->space_pending = space_pending;
}

static void add_text(walk *self, const xmlNode *node, context in)
{
    const char *text = (const char *)node->content, *first = text;
    creel__block *block = &self->block;

    for (size_t space; (space = space_bytes(first));)
        first += space;
    self->space_pending |= first != text;
    if (!*first) {
        if (block->length || in.preformatted)
            add_box(self, node, in.box);
        return;
    }
    if (self->line_breaks > 1 && !in.preformatted)
        close_block(self);
    self->line_breaks = 0;

    uint32_t index = add_box(self, node, in.box), before = block->length;
    if (!before) {
        *block = (creel__block){.container = in.container, .first_box = index};
        block->start = self->text.len;
        self->shallowest = in.box;
        self->space_pending = false;
    }
    box_at(self, index)->block = closed_blocks(self);
    block->box = self->shallowest;
    copy_and_count(self, first);
    block->linked_length += in.linked ? block->length - before : 0;
    block->stressed_length += in.stressed ? block->length - before : 0;
    block->links += in.linked && !self->link_counted;
    self->link_counted = in.linked;
}

static uint64_t hints_of_tag(creel__tag tag)
{
    static const uint64_t hints[TAG_COUNT] = {
        [TAG_NAV] = HINT(NAVIGATION),
        [TAG_MENU] = HINT(NAVIGATION),
        [TAG_FOOTER] = HINT(FOOTER),
        [TAG_HEADER] = HINT(HEADER),
        [TAG_ASIDE] = HINT(SIDEBAR),
        [TAG_FORM] = HINT(FORM),
        [TAG_LABEL] = HINT(FORM),
        [TAG_BUTTON] = HINT(BUTTON),
        [TAG_DIALOG] = HINT(OVERLAY) | HINT(DIALOG),
        [TAG_FIGCAPTION] = HINT(CAPTION) | HINT(LEGEND),
        [TAG_NOSCRIPT] = HINT(HIDDEN),
        [TAG_DETAILS] = HINT(PANEL),
        [TAG_S] = HINT(FORMER),
        [TAG_STRIKE] = HINT(FORMER),
        [TAG_ADDRESS] = HINT(AUTHOR),
        [TAG_BLOCKQUOTE] = HINT(QUOTE),
    };

    return hints[tag];
}

static bool style_hides(const char *style)
{
    const char *display = strstr(style, "display:");

    if (!display)
        return false;
    display += strlen("display:");
    return strncmp(display + (*display == ' '), "none", 4) == 0;
}

typedef struct looks {
    uint64_t hints;
    uint32_t class_hash;
    bool hidden, has_href;
} looks;

static uint64_t hints_in_names(walk *self, const char *names)
{
    size_t len = strnlen(names, MAX_NAME_BYTES);
    uint64_t hash = XXH3_64bits(names, len);
    struct remembered *known = &self->names[hash % REMEMBERED_NAMES];

    if (known->hash != hash)
        *known = (struct remembered){hash, creel__hints_in((creel__span){names, len})};
    return known->hints;
}

static looks looks_of(walk *self, const xmlNode *element, creel__tag tag)
{
    looks found = {.hints = hints_of_tag(tag)};

    for (const xmlAttr *attr = element->properties; attr; attr = attr->next) {
        const char *name = (const char *)attr->name, *value = creel__attr_value(attr);

        if (*name == 'c' && strcmp(name, "class") == 0) {
            found.hints |= hints_in_names(self, value);
            /* Later classes and numbers tell the members of a list apart. */
            for (; creel__ascii_letter(*value) || *value == '-' || *value == '_'; value++)
                found.class_hash = found.class_hash * 31 + (uint8_t)*value;
        } else if (*name == 'h') {
            found.has_href |= strcmp(name, "href") == 0;
            found.hidden |= strcmp(name, "hidden") == 0;
        } else if (*name == 's' && strcmp(name, "style") == 0) {
            found.hidden |= style_hides(value);
            found.hints |= strstr(value, "line-through") ? HINT(FORMER) : 0;
        } else if (*name == 'a' && strcmp(name, "aria-hidden") == 0) {
            found.hints |= *value == 't' ? HINT(HIDDEN) : 0;
        } else if (*name == 'r' && strcmp(name, "role") == 0) {
            found.hints |=
                hints_in_names(self, value) | (strstr(value, "dialog") ? HINT(DIALOG) : 0);
        } else if (*name == 'i' && strcmp(name, "itemtype") == 0) {
            self->outline->marked_genres |= creel__genres_of_type(creel__span_of(value));
        } else if ((*name == 'i' && (strcmp(name, "id") == 0 || strcmp(name, "itemprop") == 0)) ||
                   (*name == 'd' && strncmp(name, "data-test", 9) == 0)) {
            found.hints |= hints_in_names(self, value);
        }
    }
    if (tag == TAG_OTHER)
        found.hints |= creel__is_named(element, "del")
                           ? HINT(FORMER)
                           : hints_in_names(self, creel__name_of(element));
    /* The classes of the whole page tell what it has somewhere, as in "with-sidebar". */
    if (tag == TAG_BODY || tag == TAG_HTML)
        found.hints = 0;
    found.hints |= found.hidden ? HINT(HIDDEN) : 0;
    return found;
}

static void add_children(walk *self, const xmlNode *parent, context in);

static void add_element(walk *self, const xmlNode *element, context in)
{
    creel__tag tag = creel__element_tag(element);

    if (tag == TAG_META || tag == TAG_LINK || tag == TAG_TITLE) {
        *CREEL__APPEND(self->outline->arena, self->outline->declarations) = element;
        return;
    }
    if (tag == TAG_SCRIPT && creel__is_linked_data(element))
        *CREEL__APPEND(self->outline->arena, self->outline->linked_data) = creel__raw_text(element);
    /* The reading above a Japanese word would break up the sentence. */
    if (tag == TAG_RT || creel__is_unread(element, tag))
        return;

    looks look = looks_of(self, element, tag);
    bool is_block = creel__tag_is_block(tag) || tag == TAG_BUTTON;
    uint32_t parent = in.box;

    /* A hidden block may be a tab or a fold, but a hidden word in a sentence is not read. */
    if (look.hidden && !is_block && self->block.length)
        return;
    if (is_block)
        close_block(self);
    if (tag == TAG_BR) {
        self->line_breaks++;
        self->space_pending = true;
    }
    in.box = add_box(self, element, parent);
    in.container = is_block ? in.box : in.container;
    in.linked |= tag == TAG_A && look.has_href;
    in.stressed |= tag == TAG_B || tag == TAG_STRONG || tag == TAG_I || tag == TAG_EM;
    in.preformatted |= tag == TAG_PRE;
    self->link_counted &= tag != TAG_A;

    creel__box *box = box_at(self, in.box);
    box->tag = tag;
    box->hints = look.hints;
    box->path = (box_at(self, parent)->path * 131 + tag) * 0x9e3779b1u + look.class_hash;
    add_children(self, element, in);
    if (is_block)
        close_block(self);
    if (self->shallowest == in.box)
        self->shallowest = parent;
}

/* The parsers limit a tree's depth, and so this recursion. */
static void add_children(walk *self, const xmlNode *parent, context in)
{
    for (const xmlNode *node = parent->children; node; node = node->next) {
        if (node->type == XML_TEXT_NODE)
            add_text(self, node, in);
        else if (creel__is_element(node))
            add_element(self, node, in);
    }
    box_at(self, in.box)->end = box_count(self);
    box_at(self, in.box)->end_block = begun_blocks(self);
}

static void *keep(creel__arena *arena, creel__buffer *buffer)
{
    char *bytes = creel__buffer_take(buffer);

    creel__arena_defer(arena, free, bytes);
    return bytes;
}

const creel__outline *creel__outline_new(creel__arena *arena, const creel_node *root)
{
    creel__outline *outline = creel__arena_zalloc(arena, sizeof *outline);
    const xmlNode *top = creel__xml_node(root);
    walk self = {.outline = outline};

    outline->arena = arena;
    add_box(&self, top, 0);
    box_at(&self, 0)->tag = creel__element_tag(top);
    add_children(&self, top, (context){0});
    close_block(&self);
    outline->box_count = box_count(&self);
    outline->block_count = closed_blocks(&self);
    outline->boxes = keep(arena, &self.boxes);
    outline->blocks = keep(arena, &self.blocks);
    outline->text = keep(arena, &self.text);
    outline->headline = creel__find_headline(outline);
    creel__count_genre_votes(outline, outline->genre_votes);
    creel__set_apart(outline);
    return outline;
}

uint64_t creel__hints_near(const creel__outline *outline, uint32_t box, unsigned levels)
{
    uint64_t hints = outline->boxes[box].hints;

    while (levels--)
        hints |= outline->boxes[box = outline->boxes[box].parent].hints;
    return hints;
}

const creel__bearing *creel__bearings(const creel__outline *outline)
{
    creel__bearing *all = creel__arena_alloc(outline->arena, outline->box_count * sizeof *all);
    bool has_headline = outline->headline != CREEL__NO_BLOCK;
    uint32_t headline = has_headline ? outline->blocks[outline->headline].first_box : 0;

    all[0] = (creel__bearing){0};
    for (uint32_t i = 1; i < outline->box_count; i++) {
        const creel__box *box = &outline->boxes[i];
        /* With no headline to go by, a box that holds most of the page is taken for a wrapper. */
        bool is_wrapper = has_headline
                              ? creel__box_holds(outline, i, headline)
                              : 2 * (box->end_block - box->first_block) > outline->block_count;

        all[i] = is_wrapper ? (creel__bearing){.shared = i} : all[box->parent];
        all[i].hints |= is_wrapper ? 0 : box->hints;
        all[i].linked |= !is_wrapper && box->tag == TAG_A;
    }
    return all;
}

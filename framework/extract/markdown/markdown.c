/* markdown.c: what each element becomes. The parsers limit a tree's depth, and so the recursion. */
#include "extract/markdown/writer.h"

#include <stdlib.h>

typedef creel__markdown_writer writer;

static bool on_one_line(const writer *self)
{
    return self->paragraph.in_cell || self->paragraph.in_heading;
}

static void add_span(writer *self, const xmlNode *element, creel__styling styling,
                     creel__span_kind kind)
{
    if (!memchr(styling.kinds, kind, styling.count) && (kind == SPAN_LINK || !styling.is_code))
        styling.kinds[styling.count++] = kind;
    creel__markdown_children(self, element, &styling);
}

/* NULL for a link that would run a script, or that leads nowhere. */
static const char *destination_of(const writer *self, const xmlNode *anchor)
{
    const char *href = creel__attr_of(anchor, "href");
    const char *url = creel__page_address(&self->base, href);
    creel__span written = creel__ascii_trim(creel__span_of(href));

    if (url)
        return self->links->rewrite ? self->links->rewrite(self->links->data, url) : url;
    if (creel__ascii_begins(written, "mailto:") || creel__ascii_begins(written, "tel:") ||
        creel__ascii_begins(written, "ftp://"))
        return creel__arena_copy(self->arena, written.data, written.len);
    return NULL;
}

static void add_link(writer *self, const xmlNode *anchor, creel__styling styling)
{
    if (!styling.url && (styling.url = destination_of(self, anchor)))
        add_span(self, anchor, styling, SPAN_LINK);
    else
        creel__markdown_children(self, anchor, &styling);
}

static void add_image(writer *self, const xmlNode *img, const creel__styling *styling)
{
    const char *url = creel__page_address(&self->base, creel__image_link(self->arena, img));

    /* A picture that is loaded late often has its twin in a <noscript>. */
    if (!url || (self->last_image && creel__element_tag(img->parent) == TAG_NOSCRIPT &&
                 strcmp(self->last_image, url) == 0))
        return;
    creel__paragraph_add_image(&self->paragraph, creel__attr_of(img, "alt"), url, styling);
    self->last_image = url;
}

static void add_heading(writer *self, const xmlNode *heading, const creel__styling *styling)
{
    size_t rank = (size_t)(heading->name[1] - '0');

    self->paragraph.in_heading = true;
    creel__markdown_children(self, heading, styling);
    self->paragraph.in_heading = false;
    creel__buffer_printf(&self->block, "%.*s ", (int)rank, "######");
    creel__paragraph_end(&self->paragraph, &self->block);
    if (self->block.len == rank + 1)
        self->block.len = 0;
    creel__markdown_put_block(self);
}

static void add_quote(writer *self, const xmlNode *quote, const creel__styling *styling)
{
    creel__markdown_list *list = self->list;

    self->list = NULL;
    self->levels[self->depth++] = (creel__markdown_level){0};
    creel__markdown_children(self, quote, styling);
    creel__markdown_end_paragraph(self);
    self->depth--;
    self->list = list;
}

static void add_list(writer *self, const xmlNode *element, const creel__styling *styling)
{
    const char *start = creel__attr_of(element, "start");
    long number = start ? strtol(start, NULL, 10) : 1;
    creel__markdown_list *outer = self->list;
    creel__markdown_list list = {.level = self->depth,
                                 .is_ordered = creel__element_tag(element) == TAG_OL,
                                 .number = number < 0 || number > 999999999 ? 1 : number};

    self->list = &list;
    creel__markdown_children(self, element, styling);
    creel__markdown_end_paragraph(self);
    self->depth = list.level;
    self->list = outer;
    if (list.has_items) {
        self->ended_mark = list.mark;
        self->ended_level = list.level;
    }
}

/* An item stays open until the next, since pages put a nested list after its item as well as in it.
 */
static void add_item(writer *self, const xmlNode *item, const creel__styling *styling)
{
    self->depth = self->list->level;
    self->levels[self->depth++] = (creel__markdown_level){.list = self->list};
    creel__markdown_children(self, item, styling);
}

static void add_block(writer *self, const xmlNode *element, creel__tag tag, creel__styling styling)
{
    bool is_code = tag == TAG_PRE || tag == TAG_XMP || tag == TAG_LISTING || tag == TAG_PLAINTEXT;
    bool may_nest = self->depth < CREEL__MAX_MARKDOWN_LEVELS;

    creel__markdown_end_paragraph(self);
    styling.is_code |= is_code;
    if (on_one_line(self)) {
        creel__markdown_children(self, element, &styling);
    } else if (is_code) {
        creel__markdown_put_code(self, element);
    } else if (tag_is(tag, IS_HEADING)) {
        add_heading(self, element, &styling);
    } else if (tag == TAG_HR) {
        /* After an item's "-", more hyphens would turn the item itself into a rule. */
        creel__buffer_add_text(&self->block, self->depth ? "___" : "---");
        creel__markdown_put_block(self);
    } else if (tag == TAG_BLOCKQUOTE && may_nest) {
        add_quote(self, element, &styling);
    } else if ((tag == TAG_UL || tag == TAG_OL || tag == TAG_MENU || tag == TAG_DIR) && may_nest) {
        add_list(self, element, &styling);
    } else if (tag == TAG_LI && self->list) {
        add_item(self, element, &styling);
    } else if (tag != TAG_TABLE || !creel__markdown_put_table(self, element, &styling)) {
        creel__markdown_children(self, element, &styling);
    }
    creel__markdown_end_paragraph(self);
}

static void add_element(writer *self, const xmlNode *element, creel__tag tag,
                        creel__styling styling)
{
    if (creel__tag_is_block(tag)) {
        add_block(self, element, tag, styling);
    } else if (tag == TAG_A) {
        add_link(self, element, styling);
    } else if (tag == TAG_IMG) {
        add_image(self, element, &styling);
    } else if (tag == TAG_BR && self->paragraph.break_pending) {
        creel__markdown_end_paragraph(self);
    } else if (tag == TAG_BR) {
        self->paragraph.break_pending = true;
    } else if (tag == TAG_B || tag == TAG_STRONG) {
        add_span(self, element, styling, SPAN_STRONG);
    } else if (tag == TAG_I || tag == TAG_EM) {
        add_span(self, element, styling, SPAN_EMPHASIS);
    } else if (tag == TAG_S || tag == TAG_STRIKE || creel__is_named(element, "del")) {
        add_span(self, element, styling, SPAN_STRUCK);
    } else {
        styling.is_code |= tag == TAG_CODE || tag == TAG_TT || creel__is_named(element, "kbd") ||
                           creel__is_named(element, "samp");
        self->paragraph.space_pending |= tag == TAG_BUTTON || creel__is_named(element, "legend");
        creel__markdown_children(self, element, &styling);
        self->paragraph.space_pending |= tag == TAG_BUTTON || creel__is_named(element, "legend");
    }
}

void creel__markdown_children(writer *self, const xmlNode *parent, const creel__styling *styling)
{
    for (const xmlNode *node = parent->children; node; node = node->next) {
        creel__tag tag = creel__element_tag(node);

        if (node->type == XML_TEXT_NODE)
            creel__paragraph_add_text(&self->paragraph, (const char *)node->content, styling);
        else if (creel__is_element(node) && !creel__is_unread(node, tag) &&
                 !creel__attr_of(node, "hidden"))
            add_element(self, node, tag, *styling);
    }
}

/* Text is copied as a paragraph, as a block, as the output and into the arena. */
static bool has_room_for(const xmlNode *root)
{
    size_t len = 0;

    if (!creel__scope_lineage().memory_limit)
        return true;
    for (const xmlNode *at = root; at; at = creel__node_next(at, root))
        len += at->type == XML_TEXT_NODE ? strlen((const char *)at->content) : 0;
    return creel__may_take(4 * len, "its Markdown");
}

const char *creel__markdown(const creel_node *node, const creel__markdown_links *links)
{
    if (!node || !has_room_for(creel__xml_node(node)))
        return NULL;

    const xmlNode *root = creel__xml_node(node);
    const creel__styling plain = {0};
    writer self = {.arena = creel__document_of(node)->arena,
                   .links = links,
                   .base = creel__page_base_of(node, links->page_url)};

    /* Whoever asks for a hidden element itself wants its text. */
    if (creel__is_element(root))
        add_element(&self, root, creel__element_tag(root), plain);
    else if (root->type == XML_TEXT_NODE)
        creel__paragraph_add_text(&self.paragraph, (const char *)root->content, &plain);
    else
        creel__markdown_children(&self, root, &plain);
    creel__markdown_end_paragraph(&self);
    creel__paragraph_free(&self.paragraph);
    creel__buffer_free(&self.block);
    return creel__buffer_move(&self.out, self.arena);
}

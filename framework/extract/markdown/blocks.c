/* blocks.c: puts paragraphs and code inside the quotes and list items that are open. */
#include "extract/markdown/writer.h"

enum {
    MAX_LANGUAGE_BYTES = 32,
    MAX_ITEM_NUMBER = 999999999
};

static void continue_level(creel__markdown_writer *self, const creel__markdown_level *level)
{
    for (size_t i = 0; i < level->indent; i++)
        creel__buffer_add_char(&self->out, i || level->list ? ' ' : '>');
}

static void begin_level(creel__markdown_writer *self, creel__markdown_level *level)
{
    creel__markdown_list *list = level->list;
    size_t start = self->out.len;

    if (list && !list->has_items) {
        const char *marks = list->is_ordered ? ".)" : "-*";

        list->mark = marks[self->ended_mark == *marks && self->ended_level == list->level];
        list->has_items = true;
    }
    if (list && list->is_ordered) {
        creel__buffer_printf(&self->out, "%ld", list->number);
        list->number += list->number < MAX_ITEM_NUMBER;
    }
    creel__buffer_add_char(&self->out, list ? list->mark : '>');
    creel__buffer_add_char(&self->out, ' ');
    level->indent = (uint8_t)(self->out.len - start);
}

static void begin_line(creel__markdown_writer *self, size_t depth, bool blank)
{
    if (self->out.len)
        creel__buffer_add_char(&self->out, '\n');
    for (size_t i = 0; i < depth; i++) {
        if (self->levels[i].indent)
            continue_level(self, &self->levels[i]);
        else
            begin_level(self, &self->levels[i]);
    }
    while (blank && self->out.data[self->out.len - 1] == ' ')
        self->out.len--;
}

/* Items follow each other with no blank line, and so does a list that starts inside an item. */
static bool follows_closely(const creel__markdown_writer *self, size_t begun)
{
    const creel__markdown_list *list = begun < self->depth ? self->levels[begun].list : NULL;

    return list &&
           (list->has_items || (begun && self->levels[begun - 1].list && !self->ended_mark &&
                                (!list->is_ordered || list->number == 1)));
}

void creel__markdown_put_block(creel__markdown_writer *self)
{
    size_t begun = 0;

    if (!self->block.len)
        return;
    while (begun < self->depth && self->levels[begun].indent)
        begun++;
    if (self->out.len && !follows_closely(self, begun))
        begin_line(self, begun, true);
    for (const char *at = creel__buffer_text(&self->block); *at;) {
        size_t len = strcspn(at, "\n");

        begin_line(self, self->depth, len == 0);
        creel__buffer_add(&self->out, at, len);
        at += len + (at[len] != '\0');
    }
    self->block.len = 0;
    self->ended_mark = '\0';
}

void creel__markdown_end_paragraph(creel__markdown_writer *self)
{
    if (self->paragraph.in_cell || self->paragraph.in_heading) {
        self->paragraph.space_pending = true;
        return;
    }
    creel__paragraph_end(&self->paragraph, &self->block);
    creel__markdown_put_block(self);
}

static creel__span language_name(const char *at)
{
    static const char *const no_language[] = {"none", "default", "plain", "undefined"};
    creel__span name = {at, 0};

    while (name.len < MAX_LANGUAGE_BYTES && at[name.len] &&
           (creel__ascii_letter(at[name.len]) || strchr("0123456789+#-_.", at[name.len])))
        name.len++;
    for (size_t i = 0; i < CREEL__COUNT(no_language); i++)
        if (creel__ascii_equals(name, no_language[i]))
            name.len = 0;
    return name;
}

static creel__span language_of(const xmlNode *element)
{
    static const char *const prefixes[] = {"language-",  "lang-",       "highlight-source-",
                                           "highlight-", "sourceCode ", "brush: "};
    const char *named = creel__attr_of(element, "data-language");
    const char *classes = creel__attr_of(element, "class");

    if (named || (named = creel__attr_of(element, "data-lang")))
        return language_name(named);
    for (size_t i = 0; classes && i < CREEL__COUNT(prefixes); i++) {
        const char *found =
            memmem(classes, strnlen(classes, 256), prefixes[i], strlen(prefixes[i]));

        if (found && (found == classes || found[-1] == ' '))
            return language_name(found + strlen(prefixes[i]));
    }
    return (creel__span){"", 0};
}

/* Highlighters name the language on the <code>, on the <pre>, or on a wrapper. */
static creel__span language_round(const xmlNode *pre)
{
    creel__span name = {"", 0};

    for (const xmlNode *child = pre->children; child && !name.len; child = child->next)
        if (creel__element_tag(child) == TAG_CODE)
            name = language_of(child);
    for (int up = 0; up < 3 && !name.len && pre && creel__is_element(pre); up++, pre = pre->parent)
        name = language_of(pre);
    return name;
}

static void end_code_line(creel__buffer *code)
{
    if (code->len && code->data[code->len - 1] != '\n')
        creel__buffer_add_char(code, '\n');
}

static void gather_code(creel__buffer *code, const xmlNode *parent)
{
    for (const xmlNode *node = parent->children; node; node = node->next) {
        creel__tag tag = creel__element_tag(node);

        if (node->type == XML_TEXT_NODE) {
            for (const char *at = (const char *)node->content; *at; at++)
                if (*at != '\r' || at[1] != '\n')
                    creel__buffer_add_char(code, *at == '\r' ? '\n' : *at);
        } else if (tag == TAG_BR) {
            creel__buffer_add_char(code, '\n');
        } else if (creel__is_element(node) && tag != TAG_BUTTON && !creel__is_unread(node, tag) &&
                   !creel__attr_of(node, "hidden")) {
            bool has_lines = creel__tag_is_block(tag) && tag != TAG_TD;

            if (has_lines)
                end_code_line(code);
            gather_code(code, node);
            if (has_lines)
                end_code_line(code);
        }
    }
}

void creel__markdown_put_code(creel__markdown_writer *self, const xmlNode *pre)
{
    creel__buffer gathered = {0};

    gather_code(&gathered, pre);

    creel__span code = {creel__buffer_text(&gathered), gathered.len};
    if (creel__ascii_trim(code).len) {
        creel__span language = language_round(pre);
        size_t longest = creel__longest_backticks(code), ticks = longest < 3 ? 3 : longest + 1;

        end_code_line(&gathered);
        for (size_t i = 0; i < ticks; i++)
            creel__buffer_add_char(&self->block, '`');
        creel__buffer_printf(&self->block, "%.*s\n", (int)language.len, language.data);
        creel__buffer_add(&self->block, gathered.data, gathered.len);
        for (size_t i = 0; i < ticks; i++)
            creel__buffer_add_char(&self->block, '`');
        creel__markdown_put_block(self);
    }
    creel__buffer_free(&gathered);
}

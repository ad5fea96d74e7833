/* yaml_tree.c: builds the tree from libyaml's events, and stops at the first limit that is passed.
 */
#include "app/spider_file/yaml_tree.h"

#include "base/table.h"
#include "text/charset.h"

#include <yaml.h>

enum {
    MOST_DEPTH = 32,
    /* A node weighs this much and its text's length, so this allows about 250,000 values. */
    NODE_WEIGHT = 64,
    MOST_WEIGHT = 16 << 20
};

typedef struct builder {
    creel__arena *arena;
    creel__yaml_fault *fault;
    yaml_parser_t parser;
    yaml_event_t event;
    creel__table anchors;
    size_t weight;
    size_t last_line; /* where the event before this one ended, from 0 */
    const char *text;
    /* Marks only move forward, so finding them all takes one pass over the text. */
    const char *cursor;
    size_t line, column;
} builder;

CREEL_PRINTF(3, 4) static bool fail(builder *self, size_t line, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    if (!self->fault->message)
        *self->fault = (creel__yaml_fault){line, creel__arena_vprintf(self->arena, format, args)};
    va_end(args);
    return false;
}

static size_t line_of_event(const builder *self)
{
    return self->event.start_mark.line + 1;
}

static const char *text_at(builder *self, size_t line, size_t column)
{
    while (*self->cursor && (self->line < line || (self->line == line && self->column < column))) {
        char passed = *self->cursor++;

        while ((*self->cursor & 0xC0) == 0x80)
            self->cursor++;
        self->column++;
        if (passed == '\n' || (passed == '\r' && *self->cursor != '\n')) {
            self->line++;
            self->column = 0;
        }
    }
    return self->cursor;
}

static const char *rest_of_line(builder *self, const char *text)
{
    size_t len = strcspn(text, "\r\n"), shown = len < 100 ? len : 100;

    while (shown && (text[shown] & 0xC0) == 0x80)
        shown--;
    return creel__arena_copy(self->arena, text, shown);
}

static const char *cure_for(const char *problem, const char *line)
{
    if (memchr(line, '\t', strspn(line, " \t")))
        return "indent with spaces, not tabs";
    if (strstr(problem, "escape") || strstr(problem, "hexdecimal"))
        return "a backslash is special in double quotes, so use single ones";
    if (strstr(problem, "end of stream"))
        return "a quote is never closed";
    return "check the indentation, and put quotes around a value that holds \": \", \" #\" or "
           "braces, or that begins with punctuation";
}

static bool fail_to_parse(builder *self)
{
    const yaml_parser_t *parser = &self->parser;
    /* An unclosed quote or bracket is noticed far from where it is. */
    bool is_unclosed = parser->context &&
                       (strstr(parser->context, "flow") || strstr(parser->context, "simple key") ||
                        strstr(parser->problem, "end of stream"));
    size_t line = (is_unclosed ? parser->context_mark : parser->problem_mark).line;

    if (parser->context && strstr(parser->context, "flow node"))
        line = self->last_line;
    if (parser->error == YAML_READER_ERROR) {
        line = 0;
        for (size_t i = 0; i < parser->problem_offset; i++)
            line += self->text[i] == '\n';
        return fail(self, line + 1, "%s; save the file as UTF-8 text", parser->problem);
    }
    self->cursor = self->text;
    self->line = self->column = 0;

    const char *source = rest_of_line(self, text_at(self, line, 0));

    return fail(self, line + 1, "`%s` is not valid YAML (%s); %s", source + strspn(source, " \t"),
                parser->problem, cure_for(parser->problem, source));
}

static bool advance(builder *self)
{
    self->last_line = self->event.end_mark.line;
    yaml_event_delete(&self->event);
    return yaml_parser_parse(&self->parser, &self->event) || fail_to_parse(self);
}

static bool add_weight(builder *self, size_t weight)
{
    self->weight += weight;
    return self->weight <= MOST_WEIGHT ||
           fail(self, line_of_event(self),
                "with its aliases written out, the file is over the limit of %d MB or %d values",
                MOST_WEIGHT >> 20, MOST_WEIGHT / NODE_WEIGHT);
}

static bool check_depth(builder *self, size_t depth)
{
    return depth <= MOST_DEPTH || fail(self, line_of_event(self),
                                       "lists and maps are nested more than %d deep", MOST_DEPTH);
}

static bool read_scalar(builder *self, creel__yaml *node)
{
    const yaml_event_t *event = &self->event;
    const char *text = (const char *)event->data.scalar.value;
    const char *tag = (const char *)event->data.scalar.tag;
    size_t len = event->data.scalar.length;

    if (tag && strcmp(tag, YAML_STR_TAG) != 0)
        return fail(self, line_of_event(self), "YAML reads %.40s as a tag; put the value in quotes",
                    tag);
    if (strlen(text) != len)
        return fail(self, line_of_event(self), "text cannot hold a NUL");
    node->is_plain = !tag && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    node->kind = node->is_plain && !len ? CREEL__YAML_NOTHING : CREEL__YAML_TEXT;
    node->text = creel__arena_copy(self->arena, text, len);

    const char *after = text_at(self, event->end_mark.line, event->end_mark.column);

    after += strspn(after, " \t");
    if (node->is_plain && *after == '#' && !strchr(" \t\r\n#", after[1]))
        node->doubtful_comment = rest_of_line(self, after);
    return add_weight(self, len);
}

static const creel__yaml *read_node(builder *self, size_t depth);

static void add_member(builder *self, creel__yaml *node, creel__yaml_member member)
{
    *CREEL__APPEND(self->arena, node->members) = member;
    if (member.node->height >= node->height)
        node->height = member.node->height + 1;
}

static bool read_list(builder *self, creel__yaml *node, size_t depth)
{
    while (advance(self) && self->event.type != YAML_SEQUENCE_END_EVENT) {
        size_t line = line_of_event(self);
        const creel__yaml *member = read_node(self, depth);

        if (!member)
            return false;
        add_member(self, node, (creel__yaml_member){NULL, line, member});
    }
    return !self->fault->message;
}

/* The map's own keys win over those that `<<` brings, wherever they stand. */
static bool merge(builder *self, creel__yaml *node, creel__table *keys, creel__yaml_member from)
{
    for (size_t i = 0; i < from.node->members.count; i++) {
        creel__yaml_member member = from.node->members.list[i];

        if (from.node->kind == CREEL__YAML_LIST) {
            if (!merge(self, node, keys, member))
                return false;
        } else if (!creel__table_get(keys, member.key, strlen(member.key))) {
            creel__table_put(keys, member.key, strlen(member.key))->value = node;
            add_member(self, node, member);
        }
    }
    return from.node->kind >= CREEL__YAML_LIST || fail(self, from.line, "`<<` must be given a map");
}

static bool read_map(builder *self, creel__yaml *node, size_t depth, creel__table *keys)
{
    creel__yaml_member merged = {0};

    while (advance(self) && self->event.type != YAML_MAPPING_END_EVENT) {
        size_t line = line_of_event(self);
        const creel__yaml *key = read_node(self, depth);
        const creel__yaml *value = key && advance(self) ? read_node(self, depth) : NULL;

        if (!value)
            return false;
        if (key->kind != CREEL__YAML_TEXT)
            return fail(self, line, "a key must be text; put quotes around a value with brackets");
        if (creel__table_get(keys, key->text, strlen(key->text)))
            return fail(self, line, "the key \"%s\" is given twice; remove or rename one",
                        key->text);
        creel__table_put(keys, key->text, strlen(key->text))->value = node;
        if (key->is_plain && strcmp(key->text, "<<") == 0)
            merged = (creel__yaml_member){NULL, line, value};
        else
            add_member(self, node, (creel__yaml_member){key->text, line, value});
    }
    return !self->fault->message && (!merged.node || merge(self, node, keys, merged));
}

static const creel__yaml *read_alias(builder *self, size_t depth)
{
    const char *name = (const char *)self->event.data.alias.anchor;
    const creel__yaml *node = creel__table_get(&self->anchors, name, strlen(name));

    if (!node)
        fail(self, line_of_event(self),
             "no anchor &%s ends before here; if *%s is meant as text, put it in quotes", name,
             name);
    return node && check_depth(self, depth + node->height) && add_weight(self, node->weight) ? node
                                                                                             : NULL;
}

static const creel__yaml *read_node(builder *self, size_t depth)
{
    const yaml_event_t *event = &self->event;

    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(self, depth);

    creel__yaml *node = creel__arena_zalloc(self->arena, sizeof *node);
    const char *anchor = creel__arena_strdup(
        self->arena, (const char *)(event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                                    : event->type == YAML_SEQUENCE_START_EVENT
                                        ? event->data.sequence_start.anchor
                                        : event->data.mapping_start.anchor));
    size_t weight_before = self->weight;
    creel__table keys = {0};
    bool ok = add_weight(self, NODE_WEIGHT);

    if (event->type == YAML_SCALAR_EVENT) {
        ok = ok && read_scalar(self, node);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = CREEL__YAML_LIST;
        ok = ok && check_depth(self, depth + 1) && read_list(self, node, depth + 1);
    } else {
        node->kind = CREEL__YAML_MAP;
        ok = ok && check_depth(self, depth + 1) && read_map(self, node, depth + 1, &keys);
    }
    creel__table_clear(&keys, NULL);
    node->weight = self->weight - weight_before;
    if (anchor)
        creel__table_put(&self->anchors, anchor, strlen(anchor))->value = node;
    return ok ? node : NULL;
}

static const creel__yaml *read_stream(builder *self)
{
    if (!advance(self) || (self->event.type == YAML_STREAM_START_EVENT && !advance(self)))
        return NULL;
    if (self->event.type == YAML_STREAM_END_EVENT) {
        fail(self, 1, "the file is empty; `creel new NAME.yaml` writes one to start from");
        return NULL;
    }

    const creel__yaml *root = advance(self) ? read_node(self, 0) : NULL;

    /* The end of the document, and then that of the stream. */
    for (int i = 0; root && i < 2; i++)
        if (!advance(self))
            return NULL;
    if (root && self->event.type != YAML_STREAM_END_EVENT)
        fail(self, line_of_event(self), "a second document begins here; remove the `---`");
    return self->fault->message ? NULL : root;
}

const creel__yaml *creel__yaml_parse(creel__arena *arena, creel__span bytes,
                                     creel__yaml_fault *fault)
{
    const char *charset = creel__charset_of_bom(bytes);
    bool damaged = false;
    creel__span text = charset ? creel__charset_decode(arena, bytes, charset, &damaged) : bytes;
    builder self = {.arena = arena, .fault = fault};

    *fault = (creel__yaml_fault){0};
    self.cursor = self.text = creel__arena_copy(arena, text.data, text.len);
    if (damaged || !yaml_parser_initialize(&self.parser)) {
        fail(&self, 1, "the file cannot be read as %s; save it as UTF-8 text",
             charset ? charset : "YAML");
        return NULL;
    }
    yaml_parser_set_input_string(&self.parser, (const unsigned char *)self.text, text.len);

    const creel__yaml *root = read_stream(&self);

    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
    creel__table_clear(&self.anchors, NULL);
    return root;
}

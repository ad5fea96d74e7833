/* xml.c: a reader for XML that no flaw stops.
 *
 * Sitemaps and feeds are often not well formed, and libxml2's recovery changes the URLs in them.
 * Here a "<" that opens no tag is text, an end tag closes all that is open inside its element, and
 * one that matches nothing is ignored. Time is linear in the text. */
#include "html/xml.h"

#include <libxml/parserInternals.h>

enum {
    MAX_DEPTH = 256, /* deeper elements become siblings */
    BASE_ENTITY_BUDGET = 1024 * 1024
};

typedef enum token_kind {
    END_OF_TEXT,
    TEXT,
    CDATA,
    COMMENT,
    START_TAG,
    END_TAG,
    OTHER
} token_kind;

typedef struct token {
    token_kind kind;
    creel__span text; /* of a tag, its name */
    const char *attributes;
    bool self_closing;
} token;

typedef struct builder {
    creel__xml_reader *reader;
    creel__arena *arena;
    xmlDoc *doc;
    xmlNode *open;
    unsigned depth;
} builder;

static creel__span between(const char *start, const char *end)
{
    return (creel__span){start, (size_t)(end - start)};
}

static bool same(creel__span a, creel__span b)
{
    return a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

static bool accept(creel__xml_reader *reader, const char *text)
{
    size_t len = strlen(text);

    if ((size_t)(reader->end - reader->at) < len || memcmp(reader->at, text, len) != 0)
        return false;
    reader->at += len;
    return true;
}

/* Moves past the next `mark`, or to the end, and gives what came before. */
static creel__span read_until(creel__xml_reader *reader, const char *mark)
{
    const char *start = reader->at;
    const char *found = memmem(start, (size_t)(reader->end - start), mark, strlen(mark));

    reader->at = found ? found + strlen(mark) : reader->end;
    return between(start, found ? found : reader->end);
}

static bool starts_name(char c)
{
    return (c & 0x80) || creel__ascii_letter(c) || c == '_';
}

static bool ends_name(char c)
{
    return (unsigned char)c <= ' ' || c == '>' || c == '/' || c == '<' || c == '=';
}

static const char *skip_name(const char *at, const char *end)
{
    while (at < end && !ends_name(*at))
        at++;
    return at;
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && creel__ascii_space(*at))
        at++;
    return at;
}

static const char *read_value(const char *at, const char *end, creel__span *value)
{
    if (at < end && (*at == '"' || *at == '\'')) {
        const char *close = memchr(at + 1, *at, (size_t)(end - at - 1));

        at++;
        /* A quote that was never closed must not swallow the tags after it. */
        if (close && (!memchr(at, '<', (size_t)(close - at)) ||
                      (close + 1 < end && ends_name(close[1]) && close[1] != '<'))) {
            *value = between(at, close);
            return close + 1;
        }
    }

    const char *start = at;
    while (at < end && !creel__ascii_space(*at) && *at != '>' && *at != '<' &&
           !(*at == '/' && at + 1 < end && at[1] == '>'))
        at++;
    *value = between(start, at);
    return at;
}

/* False when `*position` has reached the tag's ">", a "<" or the end of the text. */
static bool next_attribute(const char **position, const char *end, creel__span *name,
                           creel__span *value)
{
    const char *at = *position;

    while (at < end && ends_name(*at) && *at != '>' && *at != '<')
        at++;
    *name = between(at, skip_name(at, end));
    *value = creel__span_of(NULL);
    at = skip_blanks(at + name->len, end);
    if (name->len && at < end && *at == '=')
        at = read_value(skip_blanks(at + 1, end), end, value);
    *position = at;
    return name->len > 0;
}

static token read_tag(creel__xml_reader *reader, const char *start)
{
    token tag = {.kind = accept(reader, "/") ? END_TAG : START_TAG};
    creel__span name, value;

    if (reader->at < reader->end && starts_name(*reader->at)) {
        tag.text = between(reader->at, skip_name(reader->at, reader->end));
        tag.attributes = reader->at += tag.text.len;
        while (next_attribute(&reader->at, reader->end, &name, &value))
            continue;
        tag.self_closing = reader->at[-1] == '/';
        if (accept(reader, ">"))
            return tag;
    }
    return (token){.kind = TEXT, .text = between(start, reader->at)};
}

/* The rest of a declaration. A doctype ends at its "[", and its contents are read as further ones.
 */
static creel__span read_declaration(creel__xml_reader *reader)
{
    const char *start = reader->at;

    while (reader->at < reader->end) {
        char c = *reader->at++;
        const char *close = c == '"' || c == '\''
                                ? memchr(reader->at, c, (size_t)(reader->end - reader->at))
                                : NULL;

        if (close)
            reader->at = close + 1;
        else if (c == '>' || c == '[')
            break;
    }
    return between(start, reader->at);
}

static token next_token(creel__xml_reader *reader)
{
    const char *start = reader->at;

    if (start == reader->end)
        return (token){.kind = END_OF_TEXT};
    if (*start != '<') {
        const char *open = memchr(start, '<', (size_t)(reader->end - start));

        reader->at = open ? open : reader->end;
        return (token){.kind = TEXT, .text = between(start, reader->at)};
    }
    if (accept(reader, "<![CDATA["))
        return (token){.kind = CDATA, .text = read_until(reader, "]]>")};
    if (accept(reader, "<!--"))
        return (token){.kind = COMMENT, .text = read_until(reader, "-->")};
    if (accept(reader, "<?"))
        read_until(reader, ">");
    else if (accept(reader, "<!ENTITY"))
        creel__xml_declare_entity(&reader->entities, read_declaration(reader));
    else if (accept(reader, "<!"))
        read_declaration(reader);
    else if (accept(reader, "<"))
        return read_tag(reader, start);
    return (token){.kind = OTHER};
}

static builder new_document(creel__xml_reader *reader, creel__arena *arena)
{
    xmlDoc *doc = creel__arena_zalloc(arena, sizeof *doc);
    creel__document *document = creel__arena_zalloc(arena, sizeof *document);

    document->arena = arena;
    doc->type = XML_DOCUMENT_NODE;
    doc->doc = doc;
    doc->_private = document;
    reader->text.len = 0;
    return (builder){.reader = reader, .arena = arena, .doc = doc, .open = (xmlNode *)doc};
}

static xmlNode *append_node(const builder *tree, xmlNode *parent, xmlElementType type,
                            const xmlChar *name)
{
    xmlNode *node = creel__arena_alloc(tree->arena, sizeof *node);

    *node = (xmlNode){
        .type = type, .name = name, .parent = parent, .prev = parent->last, .doc = tree->doc};
    *(parent->last ? &parent->last->next : &parent->children) = node;
    parent->last = node;
    return node;
}

/* Makes a node of the text that has gathered. */
static void append_gathered(const builder *tree, xmlNode *parent, xmlElementType type)
{
    creel__buffer *text = &tree->reader->text;

    append_node(tree, parent, type, type == XML_TEXT_NODE ? xmlStringText : xmlStringComment)
        ->content = (xmlChar *)creel__arena_copy(tree->arena, text->data, text->len);
    text->len = 0;
}

static void gather(const builder *tree, creel__span raw, creel__xml_place place)
{
    creel__xml_add_text(&tree->reader->text, raw, place, &tree->reader->entities);
}

static void flush_text(const builder *tree)
{
    if (tree->reader->text.len)
        append_gathered(tree, tree->open, XML_TEXT_NODE);
}

static void close_element(builder *tree)
{
    flush_text(tree);
    tree->open = tree->open->parent;
    tree->depth--;
}

static void open_element(builder *tree, const token *tag)
{
    creel__span name, value;
    xmlAttr *last = NULL;

    flush_text(tree);
    if (tree->depth == MAX_DEPTH)
        close_element(tree);

    xmlNode *element =
        append_node(tree, tree->open, XML_ELEMENT_NODE,
                    (xmlChar *)creel__arena_copy(tree->arena, tag->text.data, tag->text.len));

    for (const char *at = tag->attributes; next_attribute(&at, tree->reader->end, &name, &value);) {
        xmlAttr *attr = creel__arena_alloc(tree->arena, sizeof *attr);

        *attr = (xmlAttr){.type = XML_ATTRIBUTE_NODE,
                          .name = (xmlChar *)creel__arena_copy(tree->arena, name.data, name.len),
                          .parent = element,
                          .prev = last,
                          .doc = tree->doc};
        gather(tree, value, CREEL__XML_ATTRIBUTE);
        append_gathered(tree, (xmlNode *)attr, XML_TEXT_NODE);
        *(last ? &last->next : &element->properties) = attr;
        last = attr;
    }
    if (!tag->self_closing) {
        tree->open = element;
        tree->depth++;
    }
}

static void close_named(builder *tree, creel__span name)
{
    for (const xmlNode *node = tree->open; creel__is_element(node); node = node->parent) {
        if (creel__name_of(node)[0] == name.data[0] &&
            strncmp(creel__name_of(node), name.data, name.len) == 0 && !node->name[name.len]) {
            while (tree->open != node->parent)
                close_element(tree);
            return;
        }
    }
}

static void add_token(builder *tree, const token *next)
{
    if (next->kind == START_TAG) {
        open_element(tree, next);
    } else if (next->kind == END_TAG) {
        close_named(tree, next->text);
    } else if (next->kind == COMMENT) {
        flush_text(tree);
        gather(tree, next->text, CREEL__XML_CDATA);
        append_gathered(tree, tree->open, XML_COMMENT_NODE);
    } else if (tree->depth && (next->kind == TEXT || next->kind == CDATA)) {
        gather(tree, next->text, next->kind == TEXT ? CREEL__XML_CONTENT : CREEL__XML_CDATA);
    }
}

static void clear_reader(void *data)
{
    creel__xml_reader *reader = data;

    creel__table_clear(&reader->entities.declared, NULL);
    creel__buffer_free(&reader->text);
}

creel__xml_reader *creel__xml_reader_new(creel__arena *arena, creel__span text)
{
    creel__xml_reader *reader = creel__arena_alloc(arena, sizeof *reader);

    *reader =
        (creel__xml_reader){.at = text.data,
                            .end = text.len ? text.data + text.len : text.data,
                            .entities = {.arena = arena, .budget = BASE_ENTITY_BUDGET + text.len},
                            .root = creel__span_of(NULL)};
    creel__arena_defer(arena, clear_reader, reader);
    return reader;
}

creel_node *creel__xml_parse(creel__arena *arena, creel__span text)
{
    creel__xml_reader *reader = creel__xml_reader_new(arena, text);
    builder tree = new_document(reader, arena);
    size_t start = arena->bytes;
    bool has_element = false;

    if (!creel__may_take(2 * text.len, "its tree"))
        return NULL;
    for (token next;
         creel__tree_may_grow(arena, start) && (next = next_token(reader)).kind != END_OF_TEXT;) {
        add_token(&tree, &next);
        has_element |= next.kind == START_TAG;
    }
    flush_text(&tree);
    return has_element ? (creel_node *)tree.doc : NULL;
}

static bool is_wanted(creel__span name, const char *names)
{
    const char *colon = memchr(name.data, ':', name.len);

    return creel__has_word(names, name, false) ||
           (colon && creel__has_word(names, between(colon + 1, name.data + name.len), false));
}

static void note_root(creel__xml_reader *reader, const token *tag)
{
    creel__span name, value;
    creel__buffer base = {0};

    reader->root = tag->text;
    for (const char *at = tag->attributes; next_attribute(&at, reader->end, &name, &value);) {
        if (creel__ascii_equals(name, "xml:base")) {
            creel__xml_add_text(&base, value, CREEL__XML_ATTRIBUTE, &reader->entities);
            reader->root_base = creel__buffer_move(&base, reader->entities.arena);
        }
    }
}

/* NULL if the text ends first. */
static xmlNode *read_record(creel__xml_reader *reader, creel__arena *arena, const token *start)
{
    size_t bytes_before = arena->bytes;
    builder tree = new_document(reader, arena);

    for (open_element(&tree, start); tree.depth && creel__tree_may_grow(arena, bytes_before);) {
        const char *before = reader->at;
        token next = next_token(reader);

        if (next.kind == END_OF_TEXT)
            return NULL;
        if (reader->saw_unclosed_record &&
            ((next.kind == START_TAG && same(next.text, start->text)) ||
             (next.kind == END_TAG && same(next.text, reader->root)))) {
            reader->at = before;
            flush_text(&tree);
            break;
        }
        add_token(&tree, &next);
    }
    return tree.doc->children;
}

creel_node *creel__xml_next_record(creel__xml_reader *reader, creel__arena *arena,
                                   const char *names)
{
    for (token next; (next = next_token(reader)).kind != END_OF_TEXT;) {
        if (next.kind != START_TAG)
            continue;
        if (!reader->root.len)
            note_root(reader, &next);
        if (!is_wanted(next.text, names))
            continue;

        const char *inside = reader->at;
        xmlNode *record = read_record(reader, arena, &next);

        if (!record && !reader->saw_unclosed_record) {
            reader->saw_unclosed_record = true;
            reader->at = inside;
            record = read_record(reader, arena, &next);
        }
        reader->cut_short = !record;
        return (creel_node *)record;
    }
    return NULL;
}

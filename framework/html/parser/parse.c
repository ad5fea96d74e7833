/* parse.c: feeds tokens to the insertion modes, or to the rules for SVG and MathML. */
#include "html/parser/builder.h"
#include "html/parser/foreign.h"

/* The budget for copied nodes; far more than a page needs unless it was made to blow up. */
enum {
    FREE_COPIES = 20000,
    BYTES_PER_COPY = 4
};

static const xmlNode *adjusted_current(const creel__builder *builder)
{
    return builder->context && builder->depth == 1 ? builder->context : builder->current;
}

static void foreign_text(creel__builder *builder, creel__span text)
{
    creel__buffer replaced = {0};

    for (size_t i = 0; i < text.len && builder->frameset_ok; i++)
        builder->frameset_ok = !text.data[i] || is_html_space(text.data[i]);
    if (builder->text_has_nul) {
        for (size_t i = 0; i < text.len; i++) {
            if (text.data[i])
                creel__buffer_add_char(&replaced, text.data[i]);
            else
                creel__buffer_add_text(&replaced, "\xef\xbf\xbd");
        }
        text.len = replaced.len;
        text.data = creel__buffer_move(&replaced, builder->arena);
    }
    creel__build_text(builder, text);
}

static bool foreign_end_tag(creel__builder *builder, creel__token *token)
{
    const char *name = token->text.data, *end = name + token->text.len;
    size_t i = builder->depth - 1;

    if (i == 0)
        return true;
    for (; builder->open[i]->extra != CREEL__HTML; i--) {
        const char *open_name = (const char *)builder->open[i]->name;

        if (begins_with(name, end, open_name) && strlen(open_name) == token->text.len) {
            while (builder->depth > i)
                pop(builder);
            return true;
        }
    }
    return builder->mode(builder, token);
}

static bool in_foreign_content(creel__builder *builder, creel__token *token)
{
    if (creel__foreign_breaks_out(builder->arena, token)) {
        while (tag_of(builder->current) == TAG_FOREIGN ||
               tag_of(builder->current) == TAG_MATH_ANNOTATION)
            pop(builder);
        return builder->mode(builder, token);
    }
    if (token->kind == TOKEN_END)
        return foreign_end_tag(builder, token);
    if (token->kind == TOKEN_START)
        creel__build_foreign(builder, token, adjusted_current(builder)->extra);
    else if (token->kind == TOKEN_TEXT)
        foreign_text(builder, token->text);
    else if (token->kind == TOKEN_COMMENT)
        creel__build_comment(builder, token, NULL);
    return true;
}

static inline bool in_foreign_element(const creel__builder *builder)
{
    return builder->depth && adjusted_current(builder)->extra != CREEL__HTML;
}

/* Turns a text token into a string for the tree. Returns whether anything is left of it. */
static inline bool prepare_text(creel__builder *builder, creel__token *token)
{
    bool drops_newline = token->text.data == builder->newline_to_drop;
    creel__span text = keep(builder, token->text, token->decoding);

    builder->text_has_nul = (token->decoding & DECODE_KEEP_NUL) && memchr(text.data, 0, text.len);
    if (drops_newline && text.data[0] == '\n') {
        text.data++;
        text.len--;
    }
    token->text = text;
    return text.len;
}

static creel_node *build(creel__builder *builder)
{
    creel__tokenize_fn *tokenize = creel__html_tokenize_fn();
    size_t start = builder->arena->bytes;
    creel__token token;

    do {
        bool is_foreign = builder->tokenizer.allow_cdata = in_foreign_element(builder);

        tokenize(&builder->tokenizer, &token);
        if (token.kind == TOKEN_TEXT && !prepare_text(builder, &token))
            continue;
        if (builder->depth >= CREEL__HTML_MAX_DEPTH && token.kind == TOKEN_START) {
            creel__stack_make_room(builder);
            is_foreign = in_foreign_element(builder);
        }
        while (!(is_foreign && !creel__foreign_yields(tag_of(adjusted_current(builder)), &token)
                     ? in_foreign_content(builder, &token)
                     : builder->mode(builder, &token)))
            is_foreign = in_foreign_element(builder);
    } while (token.kind != TOKEN_EOF && creel__tree_may_grow(builder->arena, start));
    creel__selected_content_fill(builder);

    /* The page has failed, and queries on a part of it would only take more memory. */
    if (token.kind != TOKEN_EOF && creel__scope_current())
        for (xmlNode *top = builder->doc->children; top; top = top->next)
            top->children = top->last = NULL;
    return (creel_node *)builder->doc;
}

static void start_builder(creel__builder *builder, creel__arena *arena, creel__span text)
{
    xmlDoc *doc = creel__arena_zalloc(arena, sizeof *doc);
    creel__document *document = creel__arena_zalloc(arena, sizeof *document);

    document->arena = arena;
    document->is_html = true;
    doc->_private = document;
    doc->type = XML_HTML_DOCUMENT_NODE;
    doc->doc = doc;
    if (!text.len)
        text.data = "";

    memset(builder, 0, offsetof(creel__builder, open));
    builder->tokenizer =
        (creel__tokenizer){.at = text.data, .end = text.data + text.len, .arena = arena};
    builder->arena = arena;
    builder->document = document;
    builder->doc = doc;
    builder->page = text;
    builder->page_copy = creel__arena_copy(arena, text.data, text.len);
    builder->mode = creel__mode_initial;
    builder->current = (xmlNode *)doc; /* until there is a root */
    builder->frameset_ok = true;
    builder->copy_budget = FREE_COPIES + text.len / BYTES_PER_COPY;
    builder->blank_element.type = XML_ELEMENT_NODE;
    builder->blank_text.type = XML_TEXT_NODE;
    builder->blank_text.name = (const xmlChar *)"text";
    builder->blank_attribute.type = XML_ATTRIBUTE_NODE;
    builder->blank_element.doc = builder->blank_text.doc = builder->blank_attribute.doc = doc;
}

creel_node *creel__html_parse(creel__arena *arena, creel__span text)
{
    creel__builder builder;

    /* The page is copied, and its text may be again. */
    if (!creel__may_take(2 * text.len, "its tree"))
        text.len = 0;
    start_builder(&builder, arena, text);
    return build(&builder);
}

creel_node *creel__html_parse_fragment(creel__arena *arena, creel__span text,
                                       creel__namespace space, const char *context_name)
{
    creel__span name = {context_name, strlen(context_name)};
    creel__token token = {.text = creel__html_decode_name(arena, name)};
    xmlNode context = {.extra = space};
    creel__builder builder;

    token.tag = creel__tag_of(token.text);
    context.line = space == CREEL__HTML ? token.tag : creel__foreign_kind(arena, space, &token);
    start_builder(&builder, arena, text);
    builder.context = &context;
    creel__html_enter(&builder.tokenizer, tag_of(&context));
    builder.tokenizer.closing_name = NULL; /* no start tag was read, so no end tag matches */
    creel__build_implied(&builder, TAG_HTML);
    if (tag_of(&context) == TAG_TEMPLATE)
        builder.template_modes[builder.template_depth++] = creel__mode_in_template;
    if (tag_of(&context) == TAG_FORM)
        builder.form = &context;
    creel__stack_reset_mode(&builder);
    return build(&builder);
}

creel__document *creel__document_of(const creel_node *node)
{
    return node ? ((const xmlNode *)node)->doc->_private : NULL;
}

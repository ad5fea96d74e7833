/* mode_body.c: the "in body" insertion mode.
 *
 * Where the standard generates implied end tags only to report an error, and then pops further,
 * this just pops. */
#include "html/parser/builder.h"

static inline void close_paragraph(creel__builder *builder)
{
    if (in_scope(builder, TAG_P, SCOPE_BUTTON))
        creel__stack_close(builder, TAG_P);
}

static bool close_in_scope(creel__builder *builder, creel__tag tag, creel__tag_scope scope)
{
    if (!in_scope(builder, tag, scope))
        return false;
    creel__stack_close(builder, tag);
    return true;
}

static inline xmlNode *start_inline(creel__builder *builder, const creel__token *token)
{
    reopen_formatting(builder);
    return creel__build_element(builder, token);
}

static bool has_body(const creel__builder *builder)
{
    return builder->depth > 1 && tag_of(builder->open[1]) == TAG_BODY;
}

static bool is_select_fragment(const creel__builder *builder)
{
    return builder->context && tag_of(builder->context) == TAG_SELECT;
}

static void start_frameset(creel__builder *builder, const creel__token *token)
{
    if (!has_body(builder) || !builder->frameset_ok)
        return;
    creel__node_detach(builder->open[1]);
    while (builder->depth > 1)
        pop(builder);
    creel__build_element(builder, token);
    builder->mode = creel__mode_in_frameset;
}

static void start_list_item(creel__builder *builder, const creel__token *token)
{
    builder->frameset_ok = false;
    for (size_t i = builder->depth; --i > 0;) {
        creel__tag tag = tag_of(builder->open[i]);

        if (token->tag == TAG_LI ? tag == TAG_LI : tag == TAG_DD || tag == TAG_DT) {
            creel__stack_close(builder, tag);
            break;
        }
        if (tag_is(tag, IS_SPECIAL) && tag != TAG_ADDRESS && tag != TAG_DIV && tag != TAG_P)
            break;
    }
    close_paragraph(builder);
    creel__build_element(builder, token);
}

static void start_formatting(creel__builder *builder, const creel__token *token)
{
    if (token->tag == TAG_A && builder->formatting_count) {
        xmlNode *unclosed = creel__formatting_find(builder, TAG_A);

        if (unclosed) {
            creel__formatting_close(builder, token);
            creel__formatting_remove(builder, unclosed);
            if (is_open(unclosed))
                creel__stack_remove(builder, unclosed);
        }
    } else if (token->tag == TAG_NOBR) {
        reopen_formatting(builder);
        if (in_scope(builder, TAG_NOBR, SCOPE_PLAIN))
            creel__formatting_close(builder, token);
    }
    creel__formatting_add(builder, start_inline(builder, token));
}

static void start_form(creel__builder *builder, const creel__token *token)
{
    bool in_template = builder->open_counts[TAG_TEMPLATE];

    if (builder->form && !in_template)
        return;
    close_paragraph(builder);

    xmlNode *form = creel__build_element(builder, token);
    if (!in_template)
        builder->form = form;
}

static void start_input(creel__builder *builder, const creel__token *token)
{
    if (is_select_fragment(builder))
        return;
    close_in_scope(builder, TAG_SELECT, SCOPE_PLAIN);
    start_inline(builder, token);
    pop(builder);
    if (builder->frameset_ok)
        builder->frameset_ok =
            span_is_any_case(attribute_value(builder->arena, token, "type"), "hidden");
}

static void start_option(creel__builder *builder, const creel__token *token)
{
    if (in_scope(builder, TAG_SELECT, SCOPE_PLAIN))
        creel__stack_close_implied(builder, token->tag == TAG_OPTION ? TAG_OPTGROUP : TAG_OTHER);
    else if (tag_of(builder->current) == TAG_OPTION)
        pop(builder);
    start_inline(builder, token);
}

/* The elements after which a <frameset> can no longer replace the body. */
static bool start_visible(creel__builder *builder, creel__token *token)
{
    switch (token->tag) {
    case TAG_PRE:
    case TAG_LISTING:
        close_paragraph(builder);
        creel__build_element(builder, token);
        builder->newline_to_drop = builder->tokenizer.at;
        return true;
    case TAG_BUTTON:
        close_in_scope(builder, TAG_BUTTON, SCOPE_PLAIN);
        start_inline(builder, token);
        return true;
    case TAG_APPLET:
    case TAG_MARQUEE:
    case TAG_OBJECT:
        start_inline(builder, token);
        creel__formatting_add(builder, NULL);
        return true;
    case TAG_TABLE:
        if (!builder->document->quirks)
            close_paragraph(builder);
        creel__build_element(builder, token);
        builder->mode = creel__mode_in_table;
        return true;
    case TAG_IMAGE:
        token->tag = TAG_IMG;
        token->text = (creel__span){"img", 3};
        __attribute__((fallthrough));
    case TAG_AREA:
    case TAG_BR:
    case TAG_EMBED:
    case TAG_IMG:
    case TAG_KEYGEN:
    case TAG_WBR:
        start_inline(builder, token);
        pop(builder);
        return true;
    case TAG_HR:
        close_paragraph(builder);
        if (in_scope(builder, TAG_SELECT, SCOPE_PLAIN))
            creel__stack_close_implied(builder, TAG_OTHER);
        insert_void(builder, token);
        return true;
    case TAG_TEXTAREA:
        creel__build_text_element(builder, token);
        builder->newline_to_drop = builder->tokenizer.at;
        return true;
    case TAG_XMP:
        close_paragraph(builder);
        reopen_formatting(builder);
        creel__build_text_element(builder, token);
        return true;
    case TAG_IFRAME:
        creel__build_text_element(builder, token);
        return true;
    case TAG_SELECT:
        if (!is_select_fragment(builder) && !close_in_scope(builder, TAG_SELECT, SCOPE_PLAIN))
            start_inline(builder, token);
        return true;
    default:
        return false;
    }
}

static void start_other(creel__builder *builder, creel__token *token)
{
    switch (token->tag) {
    case TAG_HTML:
        if (!builder->open_counts[TAG_TEMPLATE])
            creel__build_merge_attributes(builder, builder->open[0], token);
        break;
    case TAG_BODY:
        if (has_body(builder) && !builder->open_counts[TAG_TEMPLATE]) {
            builder->frameset_ok = false;
            creel__build_merge_attributes(builder, builder->open[1], token);
        }
        break;
    case TAG_FRAMESET:
        start_frameset(builder, token);
        break;
    case TAG_FORM:
        start_form(builder, token);
        break;
    case TAG_LI:
    case TAG_DD:
    case TAG_DT:
        start_list_item(builder, token);
        break;
    case TAG_PLAINTEXT:
        close_paragraph(builder);
        creel__build_element(builder, token);
        creel__html_enter(&builder->tokenizer, TAG_PLAINTEXT);
        break;
    case TAG_INPUT:
        start_input(builder, token);
        break;
    case TAG_PARAM:
    case TAG_SOURCE:
    case TAG_TRACK:
        insert_void(builder, token);
        break;
    case TAG_NOEMBED:
        creel__build_text_element(builder, token);
        break;
    case TAG_OPTGROUP:
    case TAG_OPTION:
        start_option(builder, token);
        break;
    case TAG_SELECTEDCONTENT:
        creel__selected_content_note(builder, start_inline(builder, token));
        break;
    case TAG_RB:
    case TAG_RTC:
    case TAG_RP:
    case TAG_RT:
        if (in_scope(builder, TAG_RUBY, SCOPE_PLAIN))
            creel__stack_close_implied(
                builder, token->tag == TAG_RP || token->tag == TAG_RT ? TAG_RTC : TAG_OTHER);
        creel__build_element(builder, token);
        break;
    case TAG_MATH:
    case TAG_SVG:
        reopen_formatting(builder);
        creel__build_foreign(builder, token, token->tag == TAG_SVG ? CREEL__SVG : CREEL__MATHML);
        break;
    case TAG_FRAME:
    case TAG_HEAD:
        break;
    default:
        if (start_visible(builder, token))
            builder->frameset_ok = false;
        else
            start_inline(builder, token);
    }
}

static inline void start_tag(creel__builder *builder, creel__token *token)
{
    creel__tag tag = token->tag;

    if (tag == TAG_SPAN || tag == TAG_OTHER) {
        start_inline(builder, token);
    } else if (tag_is(tag, IS_BLOCK)) {
        close_paragraph(builder);
        creel__build_element(builder, token);
    } else if (tag_is(tag, IS_FORMATTING)) {
        start_formatting(builder, token);
    } else if (tag_is(tag, IS_HEADING)) {
        close_paragraph(builder);
        if (tag_is(tag_of(builder->current), IS_HEADING))
            pop(builder);
        creel__build_element(builder, token);
    } else if (tag_is(tag, IS_HEAD_CONTENT)) {
        creel__mode_in_head(builder, token);
    } else if (!tag_is(tag, IS_TABLE_PART)) {
        start_other(builder, token);
    }
}

static void end_form(creel__builder *builder)
{
    xmlNode *form = builder->form;

    if (builder->open_counts[TAG_TEMPLATE]) {
        close_in_scope(builder, TAG_FORM, SCOPE_PLAIN);
        return;
    }
    builder->form = NULL;
    if (form && creel__stack_has_element_in_scope(builder, form)) {
        creel__stack_close_implied(builder, TAG_OTHER);
        creel__stack_remove(builder, form);
    }
}

static void end_heading(creel__builder *builder)
{
    for (size_t i = builder->depth - 1; !tag_is(tag_of(builder->open[i]), IS_SCOPE); i--) {
        if (tag_is(tag_of(builder->open[i]), IS_HEADING)) {
            creel__stack_close(builder, tag_of(builder->open[i]));
            return;
        }
    }
}

static bool end_other(creel__builder *builder, creel__token *token)
{
    switch (token->tag) {
    case TAG_TEMPLATE:
        return creel__mode_in_head(builder, token);
    case TAG_BODY:
    case TAG_HTML:
        if (!in_scope(builder, TAG_BODY, SCOPE_PLAIN))
            break;
        builder->mode = creel__mode_after_body;
        return token->tag == TAG_BODY;
    case TAG_FORM:
        end_form(builder);
        break;
    case TAG_P:
        if (!close_in_scope(builder, TAG_P, SCOPE_BUTTON)) {
            creel__build_implied(builder, TAG_P);
            pop(builder);
        }
        break;
    case TAG_LI:
        close_in_scope(builder, TAG_LI, SCOPE_LIST_ITEM);
        break;
    case TAG_BUTTON:
    case TAG_DD:
    case TAG_DT:
    case TAG_LISTING:
    case TAG_PRE:
    case TAG_SELECT:
        close_in_scope(builder, token->tag, SCOPE_PLAIN);
        break;
    case TAG_APPLET:
    case TAG_MARQUEE:
    case TAG_OBJECT:
        if (close_in_scope(builder, token->tag, SCOPE_PLAIN))
            creel__formatting_clear_to_marker(builder);
        break;
    case TAG_BR:
        token->attribute_count = 0;
        start_other(builder, token);
        break;
    default:
        if (tag_is(token->tag, IS_BLOCK))
            close_in_scope(builder, token->tag, SCOPE_PLAIN);
        else if (tag_is(token->tag, IS_HEADING))
            end_heading(builder);
        else
            creel__stack_close_named(builder, token);
    }
    return true;
}

static inline bool end_tag(creel__builder *builder, creel__token *token)
{
    creel__tag tag = token->tag;

    if (tag_is(tag, IS_FORMATTING))
        creel__formatting_close(builder, token);
    else if (tag == tag_of(builder->current) &&
             (tag == TAG_SPAN || tag_is(tag, IS_BLOCK | IS_IMPLIED_END | IS_HEADING)))
        pop(builder);
    else
        return end_other(builder, token);
    return true;
}

static creel__span without_nuls(creel__arena *arena, creel__span text)
{
    char *start = creel__arena_alloc(arena, text.len + 1), *out = start;

    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i])
            *out++ = text.data[i];
    }
    *out = '\0';
    return span_between(start, out);
}

static inline void add_text(creel__builder *builder, creel__span text)
{
    if (builder->text_has_nul && !(text = without_nuls(builder->arena, text)).len)
        return;
    reopen_formatting(builder);
    creel__build_text(builder, text);
    if (builder->frameset_ok)
        builder->frameset_ok = is_blank(text);
}

bool creel__mode_in_body(creel__builder *builder, creel__token *token)
{
    if (token->kind == TOKEN_TEXT)
        add_text(builder, token->text);
    else if (token->kind == TOKEN_START)
        start_tag(builder, token);
    else if (token->kind == TOKEN_END)
        return end_tag(builder, token);
    else if (token->kind == TOKEN_COMMENT)
        creel__build_comment(builder, token, NULL);
    else if (token->kind == TOKEN_EOF && builder->template_depth)
        return creel__mode_in_template(builder, token);
    return true;
}

/* modes_outer.c: the insertion modes before and after the body, and of framesets and templates. */
#include "html/parser/builder.h"

static creel__mode before_html, in_head_noscript, after_frameset, after_after_body,
    after_after_frameset;

/* Takes what all modes before the body treat alike: white space, comments and late doctypes. */
static bool take_filler(creel__builder *builder, creel__token *token, bool keeps_spaces)
{
    if (token->kind == TOKEN_TEXT) {
        creel__span spaces = take_spaces(builder, token);

        if (keeps_spaces)
            creel__build_text(builder, spaces);
        return !token->text.len;
    }
    if (token->kind == TOKEN_COMMENT)
        creel__build_comment(builder, token, NULL);
    return token->kind == TOKEN_COMMENT || token->kind == TOKEN_DOCTYPE;
}

static bool is_stray_end(const creel__token *token)
{
    return token->kind == TOKEN_END && token->tag != TAG_BODY && token->tag != TAG_HTML &&
           token->tag != TAG_BR;
}

bool creel__mode_initial(creel__builder *builder, creel__token *token)
{
    if (token->kind == TOKEN_DOCTYPE) {
        creel__build_doctype(builder, token);
        builder->document->quirks = creel__doctype_is_quirky(token);
        builder->mode = before_html;
        return true;
    }
    if (take_filler(builder, token, false))
        return true;
    builder->document->quirks = true;
    return retry_in(builder, before_html);
}

static bool before_html(creel__builder *builder, creel__token *token)
{
    if (take_filler(builder, token, false) || (is_stray_end(token) && token->tag != TAG_HEAD))
        return true;
    builder->mode = creel__mode_before_head;
    if (is_start(token, TAG_HTML)) {
        creel__build_element(builder, token);
        return true;
    }
    creel__build_implied(builder, TAG_HTML);
    return false;
}

bool creel__mode_before_head(creel__builder *builder, creel__token *token)
{
    if (take_filler(builder, token, false) || (is_stray_end(token) && token->tag != TAG_HEAD))
        return true;
    if (is_start(token, TAG_HTML))
        return creel__mode_in_body(builder, token);
    builder->mode = creel__mode_in_head;
    if (is_start(token, TAG_HEAD)) {
        builder->head = creel__build_element(builder, token);
        return true;
    }
    builder->head = creel__build_implied(builder, TAG_HEAD);
    return false;
}

static void close_template(creel__builder *builder)
{
    creel__stack_close(builder, TAG_TEMPLATE);
    creel__formatting_clear_to_marker(builder);
    builder->template_depth--;
    creel__stack_reset_mode(builder);
}

static void start_head_content(creel__builder *builder, const creel__token *token)
{
    if (token->tag == TAG_TEMPLATE) {
        creel__build_element(builder, token);
        creel__formatting_add(builder, NULL);
        builder->frameset_ok = false;
        builder->template_modes[builder->template_depth++] = builder->mode =
            creel__mode_in_template;
    } else if (tag_is(token->tag, IS_VOID)) {
        const xmlNode *element = creel__build_element(builder, token);

        pop(builder);
        if (token->tag == TAG_BASE && !builder->document->base_href && !builder->template_depth)
            builder->document->base_href = creel__node_attribute(element, "href");
    } else {
        creel__build_text_element(builder, token);
    }
}

bool creel__mode_in_head(creel__builder *builder, creel__token *token)
{
    if (take_filler(builder, token, true) || is_start(token, TAG_HEAD))
        return true;
    if (is_start(token, TAG_HTML))
        return creel__mode_in_body(builder, token);
    if (token->kind == TOKEN_START && tag_is(token->tag, IS_HEAD_CONTENT)) {
        start_head_content(builder, token);
        return true;
    }
    if (is_start(token, TAG_NOSCRIPT)) {
        creel__build_element(builder, token);
        builder->mode = in_head_noscript;
        return true;
    }
    if (is_end(token, TAG_TEMPLATE) && builder->open_counts[TAG_TEMPLATE])
        close_template(builder);
    if (is_stray_end(token) && token->tag != TAG_HEAD)
        return true;
    pop(builder);
    builder->mode = creel__mode_after_head;
    return is_end(token, TAG_HEAD);
}

static bool in_head_noscript(creel__builder *builder, creel__token *token)
{
    if (take_filler(builder, token, true))
        return true;
    if (token->kind == TOKEN_START) {
        switch (token->tag) {
        case TAG_HTML:
        case TAG_BASEFONT:
        case TAG_BGSOUND:
        case TAG_LINK:
        case TAG_META:
        case TAG_NOFRAMES:
        case TAG_STYLE:
            return creel__mode_in_head(builder, token);
        case TAG_HEAD:
        case TAG_NOSCRIPT:
            return true;
        default:
            break;
        }
    } else if (token->kind == TOKEN_END && token->tag != TAG_NOSCRIPT && token->tag != TAG_BR) {
        return true;
    }
    pop(builder);
    builder->mode = creel__mode_in_head;
    return is_end(token, TAG_NOSCRIPT);
}

bool creel__mode_after_head(creel__builder *builder, creel__token *token)
{
    if (take_filler(builder, token, true) || is_stray_end(token) || is_start(token, TAG_HEAD))
        return true;
    if (is_start(token, TAG_HTML))
        return creel__mode_in_body(builder, token);
    if (is_start(token, TAG_BODY) || is_start(token, TAG_FRAMESET)) {
        creel__build_element(builder, token);
        builder->frameset_ok = false;
        builder->mode = token->tag == TAG_BODY ? creel__mode_in_body : creel__mode_in_frameset;
        return true;
    }
    if (token->kind == TOKEN_START && tag_is(token->tag, IS_HEAD_CONTENT)) {
        push(builder, builder->head);
        start_head_content(builder, token);
        creel__stack_remove(builder, builder->head);
        return true;
    }
    creel__build_implied(builder, TAG_BODY);
    return retry_in(builder, creel__mode_in_body);
}

static creel__mode *mode_for_template_content(creel__tag first)
{
    switch (first) {
    case TAG_COL:
        return creel__mode_in_column_group;
    case TAG_TR:
        return creel__mode_in_table_body;
    case TAG_TD:
    case TAG_TH:
        return creel__mode_in_row;
    default:
        return tag_is(first, IS_TABLE_PART) ? creel__mode_in_table : creel__mode_in_body;
    }
}

bool creel__mode_in_template(creel__builder *builder, creel__token *token)
{
    switch (token->kind) {
    case TOKEN_START:
        if (tag_is(token->tag, IS_HEAD_CONTENT))
            return creel__mode_in_head(builder, token);
        builder->template_modes[builder->template_depth - 1] = builder->mode =
            mode_for_template_content(token->tag);
        return false;
    case TOKEN_END:
        return token->tag != TAG_TEMPLATE || creel__mode_in_head(builder, token);
    case TOKEN_EOF:
        if (!builder->open_counts[TAG_TEMPLATE])
            return true;
        close_template(builder);
        return false;
    default:
        return creel__mode_in_body(builder, token);
    }
}

/* What is the same after </body> and after </html>. Anything but white space reopens the body. */
static bool after_content(creel__builder *builder, creel__token *token, xmlNode *comment_parent)
{
    if (token->kind == TOKEN_COMMENT)
        creel__build_comment(builder, token, comment_parent);
    else if (is_start(token, TAG_HTML) || (token->kind == TOKEN_TEXT && is_blank(token->text)))
        return creel__mode_in_body(builder, token);
    else if (token->kind != TOKEN_DOCTYPE && token->kind != TOKEN_EOF)
        return retry_in(builder, creel__mode_in_body);
    return true;
}

bool creel__mode_after_body(creel__builder *builder, creel__token *token)
{
    if (!is_end(token, TAG_HTML))
        return after_content(builder, token, builder->open[0]);
    if (!builder->context)
        builder->mode = after_after_body;
    return true;
}

static bool after_after_body(creel__builder *builder, creel__token *token)
{
    return after_content(builder, token, (xmlNode *)builder->doc);
}

/* What is the same in and after a frameset, where nearly everything is ignored. */
static bool around_frames(creel__builder *builder, creel__token *token, xmlNode *comment_parent)
{
    if (token->kind == TOKEN_TEXT)
        creel__build_only_spaces(builder, token);
    else if (token->kind == TOKEN_COMMENT)
        creel__build_comment(builder, token, comment_parent);
    else if (is_start(token, TAG_HTML) || is_start(token, TAG_NOFRAMES))
        return creel__mode_in_head(builder, token);
    return true;
}

bool creel__mode_in_frameset(creel__builder *builder, creel__token *token)
{
    if (is_start(token, TAG_FRAMESET)) {
        creel__build_element(builder, token);
    } else if (is_start(token, TAG_FRAME)) {
        insert_void(builder, token);
    } else if (is_end(token, TAG_FRAMESET) && builder->depth > 1) {
        pop(builder);
        if (!builder->context && tag_of(builder->current) != TAG_FRAMESET)
            builder->mode = after_frameset;
    }
    return around_frames(builder, token, NULL);
}

static bool after_frameset(creel__builder *builder, creel__token *token)
{
    if (is_end(token, TAG_HTML))
        builder->mode = after_after_frameset;
    return around_frames(builder, token, NULL);
}

static bool after_after_frameset(creel__builder *builder, creel__token *token)
{
    if (token->kind == TOKEN_TEXT && strpbrk(token->text.data, " \t\n\f\r"))
        reopen_formatting(builder);
    return around_frames(builder, token, (xmlNode *)builder->doc);
}

/* modes_table.c: the insertion modes of tables.
 *
 * There is no "in table text" mode: a text token already is the whole run that it would gather. */
#include "html/parser/builder.h"

static bool is_section(creel__tag tag)
{
    return tag == TAG_TBODY || tag == TAG_THEAD || tag == TAG_TFOOT;
}

static bool is_cell(creel__tag tag)
{
    return tag == TAG_TD || tag == TAG_TH;
}

static bool starts_table_part(const creel__token *token)
{
    return token->kind == TOKEN_START && tag_is(token->tag, IS_TABLE_PART);
}

/* An end tag that is ignored unless the mode has a rule for it. */
static bool is_structural_end(const creel__token *token)
{
    return token->kind == TOKEN_END &&
           (tag_is(token->tag, IS_TABLE_PART) || token->tag == TAG_BODY || token->tag == TAG_HTML);
}

/* Pops until the current node is a `context`; TAG_TBODY stands for any section. */
static void clear_to(creel__builder *builder, creel__tag context)
{
    for (;; pop(builder)) {
        creel__tag tag = tag_of(builder->current);

        if (tag == context || tag == TAG_TEMPLATE || tag == TAG_HTML ||
            (context == TAG_TBODY && is_section(tag)))
            return;
    }
}

static bool foster(creel__builder *builder, creel__token *token)
{
    builder->foster_parenting = true;

    bool done = creel__mode_in_body(builder, token);
    builder->foster_parenting = false;
    return done;
}

static bool table_text(creel__builder *builder, creel__token *token)
{
    creel__tag tag = tag_of(builder->current);

    if (tag != TAG_TABLE && tag != TAG_TR && tag != TAG_TEMPLATE && !is_section(tag))
        return foster(builder, token);
    for (size_t i = 0; i < token->text.len; i++) {
        if (token->text.data[i] && !is_html_space(token->text.data[i]))
            return foster(builder, token);
    }
    if (builder->text_has_nul)
        creel__build_only_spaces(builder, token);
    else
        creel__build_text(builder, token->text);
    return true;
}

static bool close_table(creel__builder *builder)
{
    if (!in_scope(builder, TAG_TABLE, SCOPE_TABLE))
        return false;
    creel__stack_close(builder, TAG_TABLE);
    creel__stack_reset_mode(builder);
    return true;
}

static bool start_table_part(creel__builder *builder, const creel__token *token)
{
    clear_to(builder, TAG_TABLE);
    switch (token->tag) {
    case TAG_COL:
        creel__build_implied(builder, TAG_COLGROUP);
        return retry_in(builder, creel__mode_in_column_group);
    case TAG_TR:
    case TAG_TD:
    case TAG_TH:
        creel__build_implied(builder, TAG_TBODY);
        return retry_in(builder, creel__mode_in_table_body);
    case TAG_CAPTION:
        creel__formatting_add(builder, NULL);
        builder->mode = creel__mode_in_caption;
        break;
    case TAG_COLGROUP:
        builder->mode = creel__mode_in_column_group;
        break;
    default:
        builder->mode = creel__mode_in_table_body;
    }
    creel__build_element(builder, token);
    return true;
}

static bool start_in_table(creel__builder *builder, creel__token *token)
{
    switch (token->tag) {
    case TAG_TABLE:
        return !close_table(builder);
    case TAG_STYLE:
    case TAG_SCRIPT:
    case TAG_TEMPLATE:
        return creel__mode_in_head(builder, token);
    case TAG_INPUT:
        if (!span_is_any_case(attribute_value(builder->arena, token, "type"), "hidden"))
            return foster(builder, token);
        insert_void(builder, token);
        return true;
    case TAG_FORM:
        if (!builder->form && !builder->open_counts[TAG_TEMPLATE]) {
            builder->form = creel__build_element(builder, token);
            pop(builder);
        }
        return true;
    default:
        return starts_table_part(token) ? start_table_part(builder, token) : foster(builder, token);
    }
}

bool creel__mode_in_table(creel__builder *builder, creel__token *token)
{
    switch (token->kind) {
    case TOKEN_TEXT:
        return table_text(builder, token);
    case TOKEN_START:
        return start_in_table(builder, token);
    case TOKEN_END:
        if (token->tag != TAG_TABLE)
            return is_structural_end(token) || foster(builder, token);
        close_table(builder);
        return true;
    default:
        return creel__mode_in_body(builder, token);
    }
}

bool creel__mode_in_caption(creel__builder *builder, creel__token *token)
{
    if (!is_end(token, TAG_CAPTION) && !is_end(token, TAG_TABLE) && !starts_table_part(token))
        return is_structural_end(token) || creel__mode_in_body(builder, token);
    if (!in_scope(builder, TAG_CAPTION, SCOPE_TABLE))
        return true;
    creel__stack_close(builder, TAG_CAPTION);
    creel__formatting_clear_to_marker(builder);
    builder->mode = creel__mode_in_table;
    return is_end(token, TAG_CAPTION);
}

bool creel__mode_in_column_group(creel__builder *builder, creel__token *token)
{
    bool can_close = tag_of(builder->current) == TAG_COLGROUP;

    if (token->kind == TOKEN_TEXT) {
        creel__build_text(builder, take_spaces(builder, token));
        if (!token->text.len)
            return true;
        if (!can_close)
            creel__build_only_spaces(builder, token);
    } else if (token->tag == TAG_COL) {
        if (token->kind == TOKEN_START)
            insert_void(builder, token);
        return true;
    } else if ((token->kind != TOKEN_START && token->kind != TOKEN_END) ||
               token->tag == TAG_TEMPLATE || is_start(token, TAG_HTML)) {
        return creel__mode_in_body(builder, token);
    }
    if (!can_close)
        return true;
    pop(builder);
    builder->mode = creel__mode_in_table;
    return is_end(token, TAG_COLGROUP);
}

static void close_section(creel__builder *builder)
{
    clear_to(builder, TAG_TBODY);
    pop(builder);
    builder->mode = creel__mode_in_table;
}

bool creel__mode_in_table_body(creel__builder *builder, creel__token *token)
{
    if (token->kind == TOKEN_START && (token->tag == TAG_TR || is_cell(token->tag))) {
        clear_to(builder, TAG_TBODY);
        builder->mode = creel__mode_in_row;
        if (token->tag == TAG_TR)
            creel__build_element(builder, token);
        else
            creel__build_implied(builder, TAG_TR);
        return token->tag == TAG_TR;
    }
    if (token->kind == TOKEN_END && is_section(token->tag)) {
        if (in_scope(builder, token->tag, SCOPE_TABLE))
            close_section(builder);
        return true;
    }
    if (!starts_table_part(token) && !is_end(token, TAG_TABLE))
        return creel__mode_in_table(builder, token);
    if (!in_scope(builder, TAG_TBODY, SCOPE_TABLE) && !in_scope(builder, TAG_THEAD, SCOPE_TABLE) &&
        !in_scope(builder, TAG_TFOOT, SCOPE_TABLE))
        return true;
    close_section(builder);
    return false;
}

bool creel__mode_in_row(creel__builder *builder, creel__token *token)
{
    if (token->kind == TOKEN_START && is_cell(token->tag)) {
        clear_to(builder, TAG_TR);
        creel__build_element(builder, token);
        creel__formatting_add(builder, NULL);
        builder->mode = creel__mode_in_cell;
        return true;
    }
    if (token->kind == TOKEN_END && is_section(token->tag)) {
        if (!in_scope(builder, token->tag, SCOPE_TABLE))
            return true;
    } else if (!is_end(token, TAG_TR) && !is_end(token, TAG_TABLE) && !starts_table_part(token)) {
        return creel__mode_in_table(builder, token);
    }
    if (!in_scope(builder, TAG_TR, SCOPE_TABLE))
        return true;
    creel__stack_close(builder, TAG_TR);
    builder->mode = creel__mode_in_table_body;
    return is_end(token, TAG_TR);
}

bool creel__mode_in_cell(creel__builder *builder, creel__token *token)
{
    if (!tag_is(token->tag, IS_TABLE_PART) && !is_end(token, TAG_TABLE))
        return creel__mode_in_body(builder, token);
    if (token->kind == TOKEN_END && !in_scope(builder, token->tag, SCOPE_TABLE))
        return true;

    /* This mode is entered only with a cell open. */
    while (!is_cell(tag_of(builder->current)))
        pop(builder);
    pop(builder);
    creel__formatting_clear_to_marker(builder);
    builder->mode = creel__mode_in_row;
    return token->kind == TOKEN_END && is_cell(token->tag);
}

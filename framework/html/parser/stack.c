/* stack.c: the stack of open elements. Its depth is limited, which bounds every search of it. */
#include "html/parser/builder.h"

static bool ends_scope(creel__tag tag, creel__tag_scope scope)
{
    if (scope == SCOPE_TABLE)
        return tag == TAG_HTML || tag == TAG_TABLE || tag == TAG_TEMPLATE;
    return tag_is(tag, IS_SCOPE) || (scope == SCOPE_BUTTON && tag == TAG_BUTTON) ||
           (scope == SCOPE_LIST_ITEM && (tag == TAG_OL || tag == TAG_UL));
}

bool creel__stack_search(const creel__builder *builder, creel__tag tag, creel__tag_scope scope)
{
    for (size_t i = builder->depth - 1;; i--) {
        if (tag_of(builder->open[i]) == tag)
            return true;
        if (ends_scope(tag_of(builder->open[i]), scope))
            return false;
    }
}

bool creel__stack_has_element_in_scope(const creel__builder *builder, const xmlNode *element)
{
    for (size_t i = builder->depth - 1; builder->open[i] != element; i--) {
        if (tag_is(tag_of(builder->open[i]), IS_SCOPE))
            return false;
    }
    return true;
}

size_t creel__stack_index(const creel__builder *builder, const xmlNode *element)
{
    size_t i = builder->depth - 1;

    while (builder->open[i] != element)
        i--;
    return i;
}

void creel__stack_remove(creel__builder *builder, xmlNode *element)
{
    size_t index = creel__stack_index(builder, element);

    memmove(builder->open + index, builder->open + index + 1,
            (builder->depth - index - 1) * sizeof *builder->open);
    builder->current = element;
    pop(builder);
}

void creel__stack_insert(creel__builder *builder, size_t index, xmlNode *element)
{
    push(builder, element);
    memmove(builder->open + index + 1, builder->open + index,
            (builder->depth - index - 1) * sizeof *builder->open);
    builder->open[index] = element;
    builder->current = builder->open[builder->depth - 1];
}

void creel__stack_close(creel__builder *builder, creel__tag tag)
{
    while (tag_of(builder->current) != tag)
        pop(builder);
    pop(builder);
}

void creel__stack_close_implied(creel__builder *builder, creel__tag except)
{
    while (tag_is(tag_of(builder->current), IS_IMPLIED_END) && tag_of(builder->current) != except)
        pop(builder);
}

static bool has_name(const xmlNode *element, creel__span name)
{
    return strncmp((const char *)element->name, name.data, name.len) == 0 &&
           !element->name[name.len];
}

void creel__stack_close_named(creel__builder *builder, const creel__token *token)
{
    if (!builder->open_counts[token->tag])
        return;
    for (size_t i = builder->depth; --i > 0;) {
        const xmlNode *element = builder->open[i];

        if (tag_of(element) == token->tag &&
            (token->tag != TAG_OTHER || has_name(element, token->text))) {
            while (builder->depth > i)
                pop(builder);
            return;
        }
        if (tag_is(tag_of(element), IS_SPECIAL))
            return;
    }
}

static creel__mode *mode_inside(const creel__builder *builder, creel__tag tag, bool is_outermost)
{
    switch (tag) {
    case TAG_TD:
    case TAG_TH:
        return is_outermost ? NULL : creel__mode_in_cell;
    case TAG_TR:
        return creel__mode_in_row;
    case TAG_TBODY:
    case TAG_THEAD:
    case TAG_TFOOT:
        return creel__mode_in_table_body;
    case TAG_CAPTION:
        return creel__mode_in_caption;
    case TAG_COLGROUP:
        return creel__mode_in_column_group;
    case TAG_TABLE:
        return creel__mode_in_table;
    case TAG_TEMPLATE:
        return builder->template_modes[builder->template_depth - 1];
    case TAG_HEAD:
        return is_outermost ? NULL : creel__mode_in_head;
    case TAG_BODY:
        return creel__mode_in_body;
    case TAG_FRAMESET:
        return creel__mode_in_frameset;
    case TAG_HTML:
        return builder->head ? creel__mode_after_head : creel__mode_before_head;
    default:
        return NULL;
    }
}

void creel__stack_reset_mode(creel__builder *builder)
{
    creel__mode *mode = NULL;

    for (size_t i = builder->depth; !mode && i-- > 0;) {
        const xmlNode *element = i == 0 && builder->context ? builder->context : builder->open[i];

        mode = mode_inside(builder, tag_of(element), i == 0);
    }
    builder->mode = mode ? mode : creel__mode_in_body;
}

/* Whether the element decides how its content is parsed. */
static bool is_structure(const creel__builder *builder)
{
    return tag_is(tag_of(builder->current), IS_SCOPE | IS_TABLE_PART) ||
           builder->current->extra != builder->open[builder->depth - 2]->extra;
}

void creel__stack_make_room(creel__builder *builder)
{
    while (builder->depth >= CREEL__HTML_MAX_DEPTH) {
        creel__tag tag = tag_of(builder->current);

        if (builder->depth < CREEL__HTML_MAX_STRUCTURE_DEPTH && is_structure(builder))
            return;
        if (tag_is(tag, IS_FORMATTING))
            creel__formatting_remove(builder, builder->current);
        pop(builder);
        if (tag == TAG_TEMPLATE)
            builder->template_depth--;
        if (tag_is(tag, IS_SCOPE) && !tag_is(tag, IS_FOREIGN) && tag != TAG_TABLE &&
            tag != TAG_SELECT)
            creel__formatting_clear_to_marker(builder);
        if (tag_is(tag, IS_SCOPE | IS_TABLE_PART))
            creel__stack_reset_mode(builder);
    }
}

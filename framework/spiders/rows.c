/* rows.c: the values of fields, and the rows that an item step makes of them. */
#include "steps.h"

#include <limits.h>

/* Set on a row that is to be dropped, to the name of the field that it lacks. */
static const char lacking[] = CREEL__OWN_META "lacking";

static bool is_empty(const creel_value *value)
{
    switch (creel_value_type(value)) {
    case CREEL_NULL:
        return true;
    case CREEL_TEXT:
        return !*creel_value_text(value);
    case CREEL_LIST:
        return creel_value_count(value) == 0;
    default:
        return false;
    }
}

/* A value passes through its row, if it has one, so that a warning can name the field. */
static const creel_value *read_match(creel_item *row, const char *name, const creel_match *match,
                                     const char *type)
{
    if (!row)
        return creel_match_value(match, type);
    creel_item_set_match(row, name, match, type);
    return creel_item_value(row, name);
}

static const creel_match *first_match(const creel__lookup *lookup, const creel_match *within)
{
    if (!lookup->regex)
        return creel_query_first(within, lookup->query);
    CREEL_EACH(match, creel_query(within, lookup->query)) {
        const creel_match *part = creel_match_regex(match, lookup->regex);

        if (part)
            return part;
    }
    return NULL;
}

static const creel_value *look_up(creel_item *row, const creel__field *field,
                                  const creel__lookup *lookup, const creel_match *within)
{
    if (!field->list)
        return read_match(row, field->name, first_match(lookup, within), lookup->type);

    creel_value *list = creel_list_new();

    CREEL_EACH(match, creel_query(within, lookup->query)) {
        const creel_match *part = lookup->regex ? creel_match_regex(match, lookup->regex) : match;

        if (part)
            creel_value_set_value(list, NULL, read_match(row, field->name, part, lookup->type));
    }
    creel_item_set_value(row, field->name, list);
    return list;
}

/* Also stores it in `row`, unless that is NULL. */
static const creel_value *value_of(creel_item *row, const creel__field *field,
                                   const creel_match *within)
{
    const creel_value *value = look_up(row, field, &field->lookup, within);

    for (const creel__lookup *other = field->lookup.next; other && is_empty(value);
         other = other->next)
        value = look_up(row, field, other, within);
    if (!field->fallback || !is_empty(value))
        return value;
    creel_item_set_value(row, field->name, field->fallback);
    return field->fallback;
}

const creel_value *creel__field_value(const creel__field *field, const creel_match *within)
{
    return value_of(NULL, field, within);
}

static void emit_row(creel_response *res, const creel__item_step *step, const creel_match *within)
{
    creel_item *row = creel_emit(res, step->table);

    creel_item_set_auxiliary(row, step->auxiliary);
    if (!step->fields)
        creel_item_set_match(row, NULL, within, NULL);
    CREEL__LINKED(field, step->fields) {
        const creel_value *value = value_of(row, field, within);

        if (field->required && is_empty(value) && !creel_item_value(row, lacking))
            creel_item_set_text(row, lacking, field->name);
    }
}

/* A page that lacks a required field gets its row too, so that the drop is counted. */
static bool deserves_row(const creel__item_step *step, const creel_match *page)
{
    CREEL__LINKED(field, step->fields) {
        if (field->required)
            return true;
        for (const creel__lookup *lookup = &field->lookup; lookup; lookup = lookup->next)
            if (creel_query_first(page, lookup->query))
                return true;
    }
    return false;
}

void creel__rows_emit(creel_response *res, const creel__item_step *step, const creel_match *page)
{
    if (step->each)
        CREEL_EACH(match, creel_query(page, step->each))
            emit_row(res, step, match);
    else if (deserves_row(step, page))
        emit_row(res, step, page);
}

static creel_deferred *drop_if_lacking(creel_stage *self, creel_item *row)
{
    if (!creel_item_value(row, lacking))
        return creel_pass();

    const char *reason = creel_format("missing %s", creel_item_text(row, lacking));

    creel_item_remove(row, lacking);
    return creel_drop(reason);
}

void creel__rows_enforce_required(creel__blueprint *blueprint)
{
    static const creel_processor stage = {
        .size = sizeof stage, .name = "required_fields", .order = INT_MIN, .item = drop_if_lacking};

    creel__blueprint_add_stage(blueprint, CREEL_KIND_PROCESSOR, &stage,
                               (creel__stage_options){.built_in = true});
}

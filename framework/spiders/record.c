/* record.c: the rows that `creel crawl` stores. Without fields it builds no tree. */
#include "recipe.h"

static void fill(creel_item *row, const creel__recipe *recipe, const creel_match *within)
{
    for (const creel__field *field = recipe->fields; field < recipe->fields + recipe->field_count;
         field++) {
        if (!field->list) {
            creel_item_set_match(row, field->name, creel_query_first(within, field->query),
                                 field->type);
            continue;
        }

        creel_value *list = creel_list_new();

        CREEL_EACH(match, creel_query(within, field->query)) {
            creel_item_set_match(row, field->name, match, field->type);
            creel_value_set_value(list, NULL, creel_item_value(row, field->name));
        }
        creel_item_set_value(row, field->name, list);
    }
}

static bool has_any_field(const creel__recipe *recipe, const creel_match *page)
{
    for (size_t i = 0; i < recipe->field_count; i++)
        if (creel_query_first(page, recipe->fields[i].query))
            return true;
    return false;
}

static void emit_rows(const creel__recipe *recipe, creel_response *res, const creel_match *page)
{
    if (!recipe->each && has_any_field(recipe, page))
        fill(creel_emit(res, recipe->table), recipe, page);
    CREEL_EACH(match, creel_query(page, recipe->each)) {
        if (recipe->field_count)
            fill(creel_emit(res, recipe->table), recipe, match);
        else
            creel_item_set_match(creel_emit(res, recipe->table), NULL, match, NULL);
    }
}

void creel__recipe_record(const creel__recipe *recipe, creel_response *res)
{
    bool is_html = creel_response_is_html(res);
    const creel_match *page = creel_response_match(res);
    creel_item *row = creel_emit(res, "page");

    creel_item_set_auxiliary(row, recipe->table != NULL);
    creel_item_set_text(row, "url", creel_response_url(res));
    creel_item_set_int(row, "status", creel_response_status(res));
    creel_item_set_text(row, "title", is_html ? creel_response_title(res) : NULL);
    creel_item_set_text(row, "content_hash", creel_response_hash(res));
    creel_item_set_int(row, "depth", creel_request_depth(creel_response_request(res)));
    bool is_json = !is_html && creel_regex_test(creel_response_type(res), "[/+]json$");
    creel_item_set_match(row, "data", is_json ? creel_query_first(page, "json:") : NULL, NULL);

    if (recipe->table)
        emit_rows(recipe, res, page);
    else
        fill(row, recipe, page);
}

/* json_ld.c: the things in a script of JSON-LD. No context is fetched: a term is its last part. */
#include "extract/structured/structured.h"

#include <creel/select.h>

static creel_value *plain(creel__structured *data, const creel_value *value);

static creel_value *type_terms(creel__structured *data, const creel_value *types)
{
    if (types->type == CREEL_TEXT)
        return creel__structured_text(data, creel__term_of(types->bytes).data);
    if (types->type != CREEL_LIST)
        return plain(data, types);

    creel_value *list = creel__container_new(data->arena, CREEL_LIST);
    CREEL_EACH(type, creel_value_members(types))
        creel__container_add(list, (creel__span){0}, type_terms(data, type));
    return list;
}

static void add_graph(creel__structured *data, const creel_value *graph)
{
    if (creel_value_type(graph) == CREEL_LIST) {
        CREEL_EACH(member, creel_value_members(graph))
            add_graph(data, member);
    } else if (creel_value_type(graph) == CREEL_MAP && creel__structured_may_grow(data->arena)) {
        creel_value *thing = plain(data, graph);

        if (thing->type == CREEL_MAP && thing->count > (creel_value_get(thing, "@id") != NULL))
            creel__structured_add(data, thing, SYNTAX_JSON_LD);
    }
}

/* The JSON reader limits the depth, and so this recursion. */
static creel_value *plain(creel__structured *data, const creel_value *value)
{
    static const char *const wrappers[] = {"@value", "@list", "@set"};

    data->size += sizeof *value + (value->type == CREEL_TEXT ? value->bytes.len : 0);
    if (value->type != CREEL_MAP && value->type != CREEL_LIST)
        return creel__value_copy(data->arena, value);
    for (size_t i = 0; i < CREEL__COUNT(wrappers); i++)
        if (creel_value_get(value, wrappers[i]))
            return plain(data, creel_value_get(value, wrappers[i]));

    creel_value *made = creel__container_new(data->arena, value->type);
    CREEL_EACH(member, creel_value_members(value)) {
        creel__span key = creel__span_of(value->type == CREEL_MAP ? creel_value_key(member) : NULL);

        if (!creel__structured_may_grow(data->arena))
            break;
        data->size += key.len;
        if (creel__ascii_equals(key, "@graph"))
            add_graph(data, member);
        else if (creel__ascii_equals(key, "@type"))
            creel__container_add(made, key, type_terms(data, member));
        else if (!creel__ascii_equals(key, "@context"))
            creel__container_add(made, creel__term_of(key), plain(data, member));
    }
    return made;
}

void creel__read_json_ld(creel__structured *data, const xmlNode *script)
{
    if (creel__is_linked_data(script))
        add_graph(data, creel_node_json((const creel_node *)script));
}

/* json_ld.c: the things in a script of JSON-LD. No context is fetched: a term is its last part.
 *
 * The parsed JSON belongs to this reader alone, so it is changed in place and seldom copied. */
#include "extract/structured/structured.h"

#include <creel/select.h>

static creel_value *plain(creel__structured *data, creel_value *value);

static creel_value *type_terms(creel__structured *data, creel_value *types)
{
    if (types->type == CREEL_TEXT && creel__term_of(types->bytes).len < types->bytes.len)
        return creel__structured_text(data, creel__term_of(types->bytes).data);
    if (types->type != CREEL_LIST)
        return plain(data, types);
    for (size_t i = 0; i < types->count; i++)
        types->members[i] =
            creel__value_under(data->arena, type_terms(data, types->members[i]), NULL);
    return types;
}

static void add_graph(creel__structured *data, creel_value *graph)
{
    if (creel_value_type(graph) == CREEL_LIST) {
        for (size_t i = 0; i < graph->count; i++)
            add_graph(data, graph->members[i]);
    } else if (creel_value_type(graph) == CREEL_MAP && creel__structured_may_grow(data->arena)) {
        creel_value *thing = plain(data, graph);

        if (thing->type == CREEL_MAP && thing->count > (creel_value_get(thing, "@id") != NULL))
            creel__structured_add(data, thing, SYNTAX_JSON_LD);
    }
}

static bool keeps_its_keys(const creel_value *container)
{
    for (size_t i = 0; container->type == CREEL_MAP && i < container->count; i++) {
        creel__span key = creel__span_of(container->members[i]->key);

        if (creel__term_of(key).len < key.len || creel__ascii_equals(key, "@graph") ||
            creel__ascii_equals(key, "@context"))
            return false;
    }
    return true;
}

/* The JSON reader limits the depth, and so this recursion. */
static creel_value *plain(creel__structured *data, creel_value *value)
{
    static const char *const wrappers[] = {"@value", "@list", "@set"};

    data->size += sizeof *value + (value->type == CREEL_TEXT ? value->bytes.len : 0);
    if (value->type != CREEL_MAP && value->type != CREEL_LIST)
        return value;
    for (size_t i = 0; i < CREEL__COUNT(wrappers); i++)
        if (creel_value_get(value, wrappers[i]))
            return plain(data, (creel_value *)creel_value_get(value, wrappers[i]));

    creel_value *made =
        keeps_its_keys(value) ? value : creel__container_new(data->arena, CREEL_MAP);
    for (size_t i = 0; i < value->count && creel__structured_may_grow(data->arena); i++) {
        creel_value *member = value->members[i];
        creel__span key = creel__span_of(member->key);

        data->size += key.len;
        if (creel__ascii_equals(key, "@graph")) {
            add_graph(data, member);
        } else if (!creel__ascii_equals(key, "@context")) {
            creel_value *own =
                creel__ascii_equals(key, "@type") ? type_terms(data, member) : plain(data, member);

            if (made != value)
                creel__container_add(made, creel__term_of(key),
                                     creel__value_under(data->arena, own, NULL));
            else if (own != member)
                made->members[i] = creel__value_under(data->arena, own, member->key);
        }
    }
    return made;
}

void creel__read_json_ld(creel__structured *data, const xmlNode *script)
{
    if (creel__is_linked_data(script))
        add_graph(data, (creel_value *)creel_node_json((const creel_node *)script));
}

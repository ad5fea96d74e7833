/* structured.c: gathers what each syntax says, and joins the descriptions of one thing. */
#include "extract/structured/structured.h"

#include "extract/elements.h"

#include <strings.h>

enum {
    VALUE_OVERHEAD = 16,
    MAX_JOINED_DEPTH = 3,
    MAX_TYPES = 16,
    MAX_NAME_BYTES = 512
};

creel__span creel__term_of(creel__span name)
{
    for (size_t i = name.len; i-- > 0;)
        if (i + 1 < name.len && (name.data[i] == '/' || name.data[i] == '#' || name.data[i] == ':'))
            return (creel__span){name.data + i + 1, name.len - i - 1};
    return name;
}

creel_value *creel__structured_text(creel__structured *data, const char *text)
{
    creel_value *value = creel__arena_alloc(data->arena, sizeof *value);

    *value = (creel_value){.type = CREEL_TEXT, .bytes = creel__span_of(text)};
    data->size += value->bytes.len + VALUE_OVERHEAD;
    return value;
}

creel_value *creel__value_under(creel__arena *arena, const creel_value *value, const char *key)
{
    creel_value *alias = creel__arena_alloc(arena, sizeof *alias);

    *alias = *value;
    alias->key = key;
    return alias;
}

void creel__thing_add(creel_value *thing, creel__span property, creel_value *value)
{
    const char *name = creel__arena_copy(thing->arena, property.data, property.len);
    creel_value *old = (creel_value *)creel_value_get(thing, name);

    if (!old) {
        creel__container_add(thing, property, value);
        return;
    }
    if (old->type != CREEL_LIST) {
        creel_value *list = creel__container_new(thing->arena, CREEL_LIST);

        creel__container_add(thing, property, list);
        old->key = NULL;
        creel__container_add(list, (creel__span){0}, old);
        old = list;
    }
    creel__container_add(old, (creel__span){0}, value);
}

void creel__structured_add(creel__structured *data, creel_value *map, creel__syntax syntax)
{
    *CREEL__APPEND(data->arena, data->things) = (creel__thing){map, syntax, 0};
}

static const creel_value *nth(const creel_value *values, size_t index)
{
    if (creel_value_type(values) != CREEL_LIST)
        return index ? NULL : values;
    return index < values->count ? values->members[index] : NULL;
}

static creel__span id_of(const creel_value *value)
{
    const creel_value *id = creel_value_get(value, "@id");

    return creel_value_type(id) == CREEL_TEXT ? id->bytes : (creel__span){"", 0};
}

static bool is_reference(const creel_value *value)
{
    return id_of(value).len && value->count <= 1u + (creel_value_get(value, "@type") != NULL);
}

static creel_value *with_same_id(const creel__structured *data, const creel_value *value)
{
    return creel__table_get(&data->ids, id_of(value).data, id_of(value).len);
}

const creel_value *creel__thing_resolve(const creel__structured *data, const creel_value *value)
{
    const creel_value *thing = is_reference(value) ? with_same_id(data, value) : NULL;

    return thing ? thing : value;
}

const creel_value *creel__thing_value(const creel__structured *data, const creel_value *thing,
                                      const char *property, size_t index)
{
    return creel__thing_resolve(data, nth(creel_value_get(thing, property), index));
}

const char *creel__thing_text(const creel__structured *data, const creel_value *thing,
                              const char *property)
{
    const char *text = creel_value_text(creel__thing_value(data, thing, property, 0));

    for (size_t i = 0; text && text[i] && i < MAX_NAME_BYTES; i++)
        if (!creel__ascii_space(text[i]))
            return text;
    return NULL;
}

/* The family that schema.org puts a common type in, or else the type itself. */
static creel__span family_of(creel__span type)
{
    static const struct {
        const char *ending, *family;
    } families[] = {{"article", "Article"},
                    {"blogposting", "Article"},
                    {"forumposting", "Article"},
                    {"productgroup", "Product"},
                    {"product", "Product"},
                    {"productmodel", "Product"},
                    {"vehicle", "Product"},
                    {"offer", "Offer"},
                    {"event", "Event"},
                    {"page", "WebPage"},
                    {"organization", "Organization"},
                    {"corporation", "Organization"}};

    for (size_t i = 0; i < CREEL__COUNT(families); i++) {
        size_t len = strlen(families[i].ending);

        if (type.len >= len &&
            creel__ascii_equals((creel__span){type.data + type.len - len, len}, families[i].ending))
            return creel__span_of(families[i].family);
    }
    return type;
}

static bool same_name(creel__span a, creel__span b)
{
    return a.len == b.len && strncasecmp(a.data, b.data, a.len) == 0;
}

bool creel__thing_is(const creel_value *thing, creel__span type)
{
    const creel_value *types = creel_value_get(thing, "@type"), *own;

    for (size_t i = 0; i < MAX_TYPES && (own = nth(types, i)); i++)
        if (own->type == CREEL_TEXT &&
            (same_name(own->bytes, type) || same_name(family_of(own->bytes), type)))
            return true;
    return false;
}

/* Moves to `into` what only `from` knows. `from` is not used afterwards. */
static void join(creel_value *into, const creel_value *from, unsigned depth)
{
    for (size_t i = 0; i < from->count; i++) {
        creel_value *member = from->members[i];
        creel_value *own = (creel_value *)creel_value_get(into, member->key);

        if (!own && strcmp(member->key, "@id") != 0)
            creel__container_add(into, creel__span_of(member->key),
                                 creel__value_under(into->arena, member, NULL));
        else if (own && own->type == CREEL_MAP && member->type == CREEL_MAP && !id_of(own).len &&
                 depth < MAX_JOINED_DEPTH)
            join(own, member, depth + 1);
    }
}

typedef struct joiner {
    creel__structured *data;
    creel__table by_name; /* from a family and a name to the index of a thing, plus one */
    creel__buffer key;
} joiner;

static uintptr_t *index_by_name(joiner *self, creel__span family, const char *name)
{
    self->key.len = 0;
    creel__buffer_printf(&self->key, "%.64s/%.*s", family.data, MAX_NAME_BYTES, name);
    return (uintptr_t *)&creel__table_put(&self->by_name, self->key.data, self->key.len)->value;
}

/* Two syntaxes mean one thing if they agree on its family and name. OpenGraph describes the page's
 * own thing, under a title that may be longer, so it joins the first of its family. */
static creel_value *described_before(joiner *self, creel__thing thing, size_t index)
{
    const creel_value *type = nth(creel_value_get(thing.map, "@type"), 0);
    const char *name = creel__thing_text(self->data, thing.map, "name");

    if (creel_value_type(type) != CREEL_TEXT)
        return NULL;

    creel__span family = family_of(type->bytes);
    uintptr_t *first = index_by_name(self, family, "");
    if (!name)
        name = creel__thing_text(self->data, thing.map, "headline");

    uintptr_t *named = name ? index_by_name(self, family, name) : first;
    uintptr_t found = *named ? *named : thing.syntax == SYNTAX_OPEN_GRAPH ? *first : 0;
    const creel__thing *earlier = found ? &self->data->things.list[found - 1] : NULL;

    if (earlier && earlier->syntax != thing.syntax)
        return earlier->map;
    *first = *first ? *first : index + 1;
    *named = *named ? *named : index + 1;
    return NULL;
}

/* False if an earlier thing has the same "@id". */
static bool claim_id(creel__structured *data, creel_value *map)
{
    creel__span id = id_of(map);
    creel__table_entry *entry = id.len ? creel__table_put(&data->ids, id.data, id.len) : NULL;

    if (entry && !entry->value)
        entry->value = map;
    return !entry || entry->value == map;
}

static void join_outermost(creel__structured *data)
{
    joiner self = {.data = data};
    size_t kept = 0;

    for (size_t i = 0; i < data->things.count; i++) {
        creel__thing thing = data->things.list[i];
        creel__span id = id_of(thing.map);
        creel_value *earlier = with_same_id(data, thing.map);
        const char *type = creel__thing_text(data, thing.map, "@type");

        /* Pages give their URL as the "@id" of several different things. */
        if (earlier && type && creel_value_get(earlier, "@type") &&
            !creel__thing_is(earlier, creel__span_of(type)))
            earlier = NULL;
        if (earlier || (earlier = described_before(&self, thing, kept))) {
            join(earlier, thing.map, 0);
            if (id.len && !with_same_id(data, thing.map))
                creel__table_put(&data->ids, id.data, id.len)->value = earlier;
        } else {
            claim_id(data, thing.map);
            data->things.list[kept++] = thing;
        }
    }
    data->things.count = kept;
    creel__table_clear(&self.by_name, NULL);
    creel__buffer_free(&self.key);
}

static void add_inner(creel__structured *data, creel__thing outer, const creel_value *container)
{
    for (size_t i = 0; i < container->count; i++) {
        creel_value *member = container->members[i];

        if (member->type == CREEL_LIST) {
            add_inner(data, outer, member);
        } else if (member->type == CREEL_MAP && !is_reference(member)) {
            creel__span type = creel__span_of(creel__thing_text(data, member, "@type"));

            if (claim_id(data, member) || !creel__thing_is(with_same_id(data, member), type))
                *CREEL__APPEND(data->arena, data->things) =
                    (creel__thing){member, outer.syntax, outer.depth + 1};
        }
    }
}

static void clear_ids(void *ids)
{
    creel__table_clear(ids, NULL);
}

const creel__structured *creel__structured_new(creel__arena *arena, const creel_node *root,
                                               const char *page_url)
{
    creel__structured *data = creel__arena_zalloc(arena, sizeof *data);
    const xmlNode *top = creel__xml_node(root);
    CREEL__ARRAY(const xmlNode *) metas = {0};
    bool has_items = false;

    data->arena = arena;
    data->base = creel__page_base_of(root, page_url);
    creel__arena_defer(arena, clear_ids, &data->ids);
    for (const xmlNode *node = top; node; node = creel__node_next(node, top)) {
        if (!creel__is_element(node) || !node->properties)
            continue;

        creel__tag tag = creel__element_tag(node);
        if (tag == TAG_SCRIPT)
            creel__read_json_ld(data, node);
        else if (tag == TAG_META)
            *CREEL__APPEND(arena, metas) = node;
        has_items =
            has_items || creel__attr_of(node, "itemscope") || creel__attr_of(node, "typeof");
    }
    if (has_items)
        creel__read_marked_items(data, top);
    creel__read_open_graph(data, metas.list, metas.count);
    join_outermost(data);
    for (size_t i = 0; i < data->things.count && creel__structured_may_grow(arena); i++)
        add_inner(data, data->things.list[i], data->things.list[i].map);
    return data;
}

/* marked_items.c: the things that microdata and RDFa mark in a page's elements.
 *
 * The two differ in little but their attributes' names. Properties can nest, and `itemref` can name
 * one element from many things, so the work has a budget that grows with the page. */
#include "extract/structured/structured.h"

#include "extract/elements.h"

#include <creel/select.h>

enum {
    MAX_NAMES = 8,   /* in one attribute */
    MAX_DEPTH = 100, /* of things, which SQLite's and other JSON readers must be able to take */
    BUDGET_PER_UNIT = 8,
    BASE_BUDGET = 100000
};

typedef struct dialect {
    creel__syntax syntax;
    const char *scope, *type, *property, *id;
} dialect;

static const dialect dialects[] = {
    {SYNTAX_MICRODATA, "itemscope", "itemtype", "itemprop", "itemid"},
    {SYNTAX_RDFA, "typeof", "typeof", "property", "resource"},
};

typedef struct reader {
    creel__structured *data;
    const dialect *dialect;
    const xmlNode *root;
    creel__table ids; /* filled at the first `itemref` */
    bool has_ids;
    int64_t budget;
} reader;

/* Where in the page the walk is. */
typedef struct place {
    creel_value *thing;
    unsigned depth;
    bool by_reference; /* inside an element that an `itemref` named */
} place;

static creel__span next_word(const char **words)
{
    const char *start = *words ? *words + strspn(*words, " \t\r\n\f") : "";
    size_t len = strcspn(start, " \t\r\n\f");

    *words = start + len;
    return (creel__span){start, len};
}

static int64_t cost_of(const xmlNode *root)
{
    int64_t cost = 0;

    for (const xmlNode *node = root; node; node = creel__node_next(node, root)) {
        cost += 1 + (node->type == XML_TEXT_NODE ? strlen((const char *)node->content) : 0);
        for (const xmlAttr *attr = creel__is_element(node) ? node->properties : NULL; attr;
             attr = attr->next)
            cost += 1 + strlen(creel__attr_value(attr));
    }
    return cost;
}

static const char *text_of(reader *self, const xmlNode *element)
{
    static const char *const links[] = {"resource", "href", "src"};
    creel__tag tag = creel__element_tag(element);
    const char *text = creel__attr_of(element, "content");
    /* By the standards a link's value is its URL, but listings mark their linked names so. */
    bool is_linked_name =
        tag == TAG_A &&
        creel__ascii_equals(creel__span_of(creel__attr_of(element, self->dialect->property)),
                            "name");

    for (size_t i = 0; !text && !is_linked_name && i < CREEL__COUNT(links); i++) {
        const char *link = creel__attr_of(element, links[i]);

        if (link && !(text = creel__page_address(&self->data->base, link)))
            text = link;
    }
    if (!text && tag == TAG_OBJECT)
        text = creel__page_address(&self->data->base, creel__attr_of(element, "data"));
    if (!text && !(text = creel__attr_of(element, "datetime")) && tag != TAG_LI)
        text = creel__attr_of(element, "value");
    if (text)
        return text;
    self->budget -= cost_of(element);
    return creel_node_spaced_text((const creel_node *)element);
}

static void visit(reader *self, const xmlNode *element, place at);

static void visit_references(reader *self, const char *ids, place at)
{
    for (const xmlNode *node = self->root; node && !self->has_ids;
         node = creel__node_next(node, self->root)) {
        const char *id = creel__is_element(node) ? creel__attr_of(node, "id") : NULL;
        creel__table_entry *entry = id ? creel__table_put(&self->ids, id, strlen(id)) : NULL;

        if (entry && !entry->value)
            entry->value = (void *)node;
    }
    self->has_ids = at.by_reference = true;
    for (creel__span id; (id = next_word(&ids)).len;) {
        const xmlNode *element = creel__table_get(&self->ids, id.data, id.len);

        if (element)
            visit(self, element, at);
    }
}

static creel_value *begin_thing(reader *self, const xmlNode *element)
{
    creel__structured *data = self->data;
    creel_value *thing = creel__container_new(data->arena, CREEL_MAP);
    const char *types = creel__attr_of(element, self->dialect->type);
    const char *id = creel__attr_of(element, self->dialect->id);
    creel__span type;

    for (size_t i = 0; i < MAX_NAMES && (type = creel__term_of(next_word(&types))).len; i++) {
        const char *term = creel__arena_copy(data->arena, type.data, type.len);

        creel__thing_add(thing, creel__span_of("@type"), creel__structured_text(data, term));
    }
    if (id || (self->dialect->syntax == SYNTAX_RDFA && (id = creel__attr_of(element, "about"))))
        creel__thing_add(thing, creel__span_of("@id"), creel__structured_text(data, id));
    self->budget -=
        creel__span_of(id).len + creel__span_of(creel__attr_of(element, self->dialect->type)).len;
    return thing;
}

static void add_property(reader *self, creel_value *thing, const char *names, creel_value *value)
{
    creel__span name;

    for (size_t i = 0; i < MAX_NAMES && (name = creel__term_of(next_word(&names))).len; i++) {
        if (i && value->type != CREEL_TEXT)
            return;
        if (i)
            value = creel__structured_text(self->data, value->bytes.data);
        self->budget -= name.len + (value->type == CREEL_TEXT ? value->bytes.len : 0);
        self->data->size += name.len + sizeof *value;
        creel__thing_add(thing, name, value);
    }
}

/* In RDFa, a property that only names a resource refers to the thing with that name. */
static creel_value *leaf_value(reader *self, const xmlNode *element)
{
    const char *resource = creel__attr_of(element, "resource");

    if (!resource || *resource != '#')
        return creel__structured_text(self->data, text_of(self, element));

    creel_value *reference = creel__container_new(self->data->arena, CREEL_MAP);
    creel__thing_add(reference, creel__span_of("@id"),
                     creel__structured_text(self->data, resource));
    self->budget -= strlen(resource);
    return reference;
}

static void visit(reader *self, const xmlNode *element, place at)
{
    bool is_element = creel__is_element(element);
    const char *names = is_element ? creel__attr_of(element, self->dialect->property) : NULL;

    if (--self->budget < 0 || !creel__structured_may_grow(self->data->arena))
        return;
    if (is_element && creel__attr_of(element, self->dialect->scope)) {
        bool is_property = names && at.thing;

        if (at.depth == MAX_DEPTH || (at.by_reference && !is_property))
            return;

        place inner = {begin_thing(self, element), is_property ? at.depth + 1 : 0, at.by_reference};
        if (is_property)
            add_property(self, at.thing, names, inner.thing);
        else
            creel__structured_add(self->data, inner.thing, self->dialect->syntax);
        /* A reference is not followed from inside another, so none can lead in a circle. */
        if (!at.by_reference && creel__attr_of(element, "itemref"))
            visit_references(self, creel__attr_of(element, "itemref"), inner);
        at = inner;
    } else if (names && at.thing && strncmp(names, "og:", 3) != 0) {
        add_property(self, at.thing, names, leaf_value(self, element));
    }
    for (const xmlNode *child = element->children; child && self->budget-- > 0; child = child->next)
        if (creel__is_element(child))
            visit(self, child, at);
}

void creel__read_marked_items(creel__structured *data, const xmlNode *root)
{
    int64_t budget = BASE_BUDGET + BUDGET_PER_UNIT * cost_of(root);

    for (size_t i = 0; i < CREEL__COUNT(dialects); i++) {
        reader self = {.data = data, .dialect = &dialects[i], .root = root, .budget = budget};

        visit(&self, root, (place){0});
        creel__table_clear(&self.ids, NULL);
        if (self.budget < 0)
            creel_warn("the page's structured data repeats itself too often, and is cut short");
    }
}

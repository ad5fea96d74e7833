#include "extract/references.h"

#include "base/headroom.h"
#include "html/node.h"

#define SPACE " \t\n\f\r"

typedef struct source {
    const char *element, *attribute;
    creel__reference_kind kind;
} source;

static const source sources[] = {
    {"a", "href", CREEL__REFERS_TO_PAGE},         {"area", "href", CREEL__REFERS_TO_PAGE},
    {"link", "href", CREEL__REFERS_TO_PAGE},      {"link", "imagesrcset", CREEL__REFERS_TO_IMAGE},
    {"frame", "src", CREEL__REFERS_TO_FRAME},     {"iframe", "src", CREEL__REFERS_TO_FRAME},
    {"img", "src", CREEL__REFERS_TO_IMAGE},       {"img", "srcset", CREEL__REFERS_TO_IMAGE},
    {"source", "srcset", CREEL__REFERS_TO_IMAGE}, {"input", "src", CREEL__REFERS_TO_IMAGE},
    {"video", "poster", CREEL__REFERS_TO_IMAGE},  {"image", "href", CREEL__REFERS_TO_IMAGE},
    {"script", "src", CREEL__REFERS_TO_SCRIPT},   {"video", "src", CREEL__REFERS_TO_MEDIA},
    {"audio", "src", CREEL__REFERS_TO_MEDIA},     {"source", "src", CREEL__REFERS_TO_MEDIA},
    {"track", "src", CREEL__REFERS_TO_MEDIA},     {"embed", "src", CREEL__REFERS_TO_FILE},
    {"object", "data", CREEL__REFERS_TO_FILE},
};

/* The first that a <link> has decides. Others, such as preconnect, name nothing to fetch. */
static const struct {
    const char *rel;
    creel__reference_kind kind;
} relations[] = {
    {"stylesheet", CREEL__REFERS_TO_STYLESHEET},
    {"icon", CREEL__REFERS_TO_IMAGE},
    {"apple-touch-icon", CREEL__REFERS_TO_IMAGE},
    {"mask-icon", CREEL__REFERS_TO_IMAGE},
    {"modulepreload", CREEL__REFERS_TO_SCRIPT},
    {"preload", CREEL__REFERS_TO_FILE},
    {"manifest", CREEL__REFERS_TO_FILE},
    {"alternate", CREEL__REFERS_TO_PAGE},
    {"author", CREEL__REFERS_TO_PAGE},
    {"canonical", CREEL__REFERS_TO_PAGE},
    {"copyright", CREEL__REFERS_TO_PAGE},
    {"help", CREEL__REFERS_TO_PAGE},
    {"index", CREEL__REFERS_TO_PAGE},
    {"license", CREEL__REFERS_TO_PAGE},
    {"next", CREEL__REFERS_TO_PAGE},
    {"prefetch", CREEL__REFERS_TO_PAGE},
    {"prev", CREEL__REFERS_TO_PAGE},
    {"search", CREEL__REFERS_TO_PAGE},
};

typedef struct gathering {
    creel__arena *arena;
    CREEL__ARRAY(creel__reference) found;
} gathering;

static bool may_add(const gathering *self)
{
    return creel__arena_may_grow(self->arena, "its links");
}

/* A URL runs to white space, so it may hold commas; but those at its end close the candidate. */
static void add_candidates(gathering *self, creel__reference reference)
{
    for (const char *at = reference.link; *(at += strspn(at, SPACE ",")) && may_add(self);) {
        size_t whole = strcspn(at, SPACE), len = whole;

        while (at[len - 1] == ',')
            len--;
        reference.link = creel__arena_copy(self->arena, at, len);
        *CREEL__APPEND(self->arena, self->found) = reference;
        at += whole;
        if (len == whole)
            at += strcspn(at, ",");
    }
}

static bool read_relation(const xmlNode *element, creel__reference_kind *kind)
{
    const char *rel = creel__attr_of(element, "rel");

    for (size_t i = 0; i < CREEL__COUNT(relations); i++) {
        if (creel__has_word(rel, creel__span_of(relations[i].rel), true)) {
            *kind = relations[i].kind;
            return true;
        }
    }
    return false;
}

static void add_from(gathering *self, const xmlNode *element, const source *from)
{
    creel__reference reference = {creel__attr_of(element, from->attribute),
                                  (const creel_node *)element, from->kind};

    /* A browser loads nothing for an empty address, though a click on one reloads the page. */
    if (!reference.link || (!*reference.link && from->kind != CREEL__REFERS_TO_PAGE))
        return;
    if (strstr(from->attribute, "srcset"))
        add_candidates(self, reference);
    else if (!creel__is_named(element, "link") || read_relation(element, &reference.kind))
        *CREEL__APPEND(self->arena, self->found) = reference;
}

/* The content of a <template> is no part of the page until a script fills it in. */
static const xmlNode *next_shown(const xmlNode *node, const xmlNode *root)
{
    return creel__is_named(node, "template") ? creel__node_after(node, root)
                                             : creel__node_next(node, root);
}

creel__references creel__references_of(const creel_node *page)
{
    gathering self = {.arena = creel__scope_arena()};
    const xmlNode *root = creel__xml_node(page);

    for (const xmlNode *node = root; node && may_add(&self); node = next_shown(node, root)) {
        if (!creel__is_element(node) || !node->properties)
            continue;
        for (const source *from = sources; from < sources + CREEL__COUNT(sources); from++)
            if (from->element[0] == (char)node->name[0] && creel__is_named(node, from->element))
                add_from(&self, node, from);
    }
    return (creel__references){self.found.list, self.found.count};
}

const char **creel__anchors_of(const creel_node *page)
{
    creel__arena *arena = creel__scope_arena();
    const xmlNode *root = creel__xml_node(page);
    CREEL__ARRAY(const char *) names = {0};

    for (const xmlNode *node = root; node; node = next_shown(node, root)) {
        const char *id = creel__is_element(node) ? creel__attr_of(node, "id") : NULL;
        const char *name = creel__is_named(node, "a") ? creel__attr_of(node, "name") : NULL;

        if (id)
            *CREEL__APPEND(arena, names) = id;
        if (name)
            *CREEL__APPEND(arena, names) = name;
    }
    *CREEL__APPEND(arena, names) = NULL;
    return names.list;
}

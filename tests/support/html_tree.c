#include "support/html_tree.h"

#include <stdlib.h>

static const char *name_of(const void *node)
{
    return (const char *)((const xmlNode *)node)->name;
}

static const char *value_of(const xmlAttr *attribute)
{
    return (const char *)attribute->children->content;
}

const xmlNode *next_in_tree(const xmlNode *root, const xmlNode *node)
{
    if (node->children)
        return node->children;
    while (node != root && !node->next)
        node = node->parent;
    return node == root ? NULL : node->next;
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int compare_attribute_lines(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    size_t a_len = strcspn(a + 1, "=") + 1, b_len = strcspn(b + 1, "=") + 1;
    int order = memcmp(a, b, a_len < b_len ? a_len : b_len);

    return order ? order : (a_len > b_len) - (a_len < b_len);
}

static void write_attribute_lines(creel__buffer *out, const xmlNode *element, int indent)
{
    static const char *const namespaced[] = {
        "xlink:actuate", "xlink:arcrole", "xlink:href", "xlink:role", "xlink:show",
        "xlink:title",   "xlink:type",    "xml:lang",   "xml:space",  "xmlns:xlink"};
    char *lines[CREEL__HTML_MAX_ATTRIBUTES + 1];
    size_t count = 0;

    for (const xmlAttr *each = element->properties; each; each = each->next) {
        const char *name = name_of(each);

        lines[count] = creel__asprintf("%s=\"%s\"", name, value_of(each));
        if (element->extra != CREEL__HTML && bsearch(&name, namespaced, CREEL__COUNT(namespaced),
                                                     sizeof *namespaced, compare_strings))
            lines[count][strcspn(name, ":")] = ' ';
        count++;
    }
    qsort(lines, count, sizeof *lines, compare_attribute_lines);
    for (size_t i = 0; i < count; i++) {
        creel__buffer_printf(out, "| %*s%s\n", indent, "", lines[i]);
        free(lines[i]);
    }
}

static void write_doctype_line(creel__buffer *out, const xmlDtd *doctype)
{
    const char *public_id = doctype->ExternalID ? (const char *)doctype->ExternalID : "";
    const char *system_id = doctype->SystemID ? (const char *)doctype->SystemID : "";

    creel__buffer_printf(out, "<!DOCTYPE %s", name_of(doctype));
    if (*public_id || *system_id)
        creel__buffer_printf(out, " \"%s\" \"%s\"", public_id, system_id);
    creel__buffer_add_text(out, ">\n");
}

static void write_lines(creel__buffer *out, const xmlNode *parent, int indent)
{
    static const char *const prefixes[] = {"", "svg ", "math "};

    for (const xmlNode *node = parent->children; node; node = node->next) {
        creel__buffer_printf(out, "| %*s", indent, "");
        if (node->type == XML_DTD_NODE) {
            write_doctype_line(out, (const xmlDtd *)node);
        } else if (node->type != XML_ELEMENT_NODE) {
            creel__buffer_printf(out, node->type == XML_TEXT_NODE ? "\"%s\"\n" : "<!-- %s -->\n",
                                 node->content);
        } else {
            bool is_template = tag_of(node) == TAG_TEMPLATE;

            creel__buffer_printf(out, "<%s%s>\n", prefixes[node->extra], name_of(node));
            write_attribute_lines(out, node, indent + 2);
            if (is_template)
                creel__buffer_printf(out, "| %*scontent\n", indent + 2, "");
            write_lines(out, node, indent + (is_template ? 4 : 2));
        }
    }
}

void write_tree_lines(creel__buffer *out, const xmlNode *root)
{
    write_lines(out, root, 0);
}

void write_tree_briefly(creel__buffer *out, const xmlNode *root)
{
    static const char *const prefixes[] = {"", "svg:", "math:"};

    for (const xmlNode *node = root->children; node; node = node->next) {
        if (node->prev)
            creel__buffer_add_char(out, ' ');
        if (node->type == XML_DTD_NODE) {
            creel__buffer_printf(out, "!%s", name_of(node));
        } else if (node->type != XML_ELEMENT_NODE) {
            creel__buffer_printf(out, node->type == XML_TEXT_NODE ? "'%s'" : "#%s", node->content);
        } else {
            creel__buffer_printf(out, "%s%s", prefixes[node->extra], name_of(node));
            for (const xmlAttr *each = node->properties; each; each = each->next)
                creel__buffer_printf(out, "[%s=%s]", name_of(each), value_of(each));
            creel__buffer_add_char(out, '(');
            write_tree_briefly(out, node);
            creel__buffer_add_char(out, ')');
        }
    }
}

static const char *text_fault(const xmlNode *node)
{
    return strlen((const char *)node->content) == (uintptr_t)node->psvi
               ? NULL
               : "a NUL in the wrong place";
}

static const char *element_fault(const xmlNode *element)
{
    const xmlAttr *previous = NULL;

    if (!*name_of(element) || strpbrk(name_of(element), " \t\n\f\r/>") || element->ns)
        return "a bad element name";
    for (const xmlAttr *each = element->properties; each; previous = each, each = each->next) {
        if (!*name_of(each) || strpbrk(name_of(each), " \t\n\f\r/>"))
            return "a bad attribute name";
        if (each->parent != element || each->prev != previous || each->children != each->last ||
            each->children->parent != (const xmlNode *)each)
            return "a badly linked attribute";
        if (text_fault(each->children))
            return text_fault(each->children);
    }
    return NULL;
}

const char *tree_fault(const xmlNode *root)
{
    const char *fault = NULL;

    for (const xmlNode *node = root; !fault && (node = next_in_tree(root, node));) {
        if (node->doc != root->doc ||
            (node->prev ? node->prev->next : node->parent->children) != node ||
            (node->next ? node->next->prev : node->parent->last) != node ||
            (node->next && node->next->parent != node->parent) ||
            (node->children ? node->children->parent != node : node->last != NULL))
            return "a badly linked node";
        if (node->type == XML_TEXT_NODE &&
            (!*node->content || (node->next && node->next->type == XML_TEXT_NODE)))
            return "empty or split text";
        if (node->type != XML_DTD_NODE)
            fault = node->type == XML_ELEMENT_NODE ? element_fault(node) : text_fault(node);
    }
    return fault;
}

void write_decoded(creel__buffer *out, creel__arena *arena, creel__span raw, unsigned decoding)
{
    creel__span text = creel__html_decode(arena, raw, decoding);

    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i])
            creel__buffer_add_char(out, text.data[i]);
        else
            creel__buffer_add_text(out, "\\0");
    }
}

static void write_token(creel__buffer *out, creel__arena *arena, const creel__token *token)
{
    if (token->kind == TOKEN_DOCTYPE) {
        creel__buffer_printf(out, "<!%s|%s|%s%s>", token->doctype.name ? token->doctype.name : "-",
                             token->doctype.public_id ? token->doctype.public_id : "-",
                             token->doctype.system_id ? token->doctype.system_id : "-",
                             token->doctype.force_quirks ? " quirks" : "");
    } else if (token->kind == TOKEN_TEXT || token->kind == TOKEN_COMMENT) {
        creel__buffer_add_text(out, token->kind == TOKEN_TEXT ? "'" : "#'");
        write_decoded(out, arena, token->text, token->decoding);
        creel__buffer_add_char(out, '\'');
    } else {
        creel__buffer_add_text(out, token->kind == TOKEN_START ? "<" : "</");
        creel__buffer_add(out, token->text.data, token->text.len);
        for (size_t i = 0; i < token->attribute_count; i++) {
            const creel__attribute *attribute = &token->attributes[i];

            creel__buffer_add_char(out, ' ');
            creel__buffer_add(out, attribute->name.data, attribute->name.len);
            creel__buffer_add_text(out, "=[");
            write_decoded(out, arena, attribute->value, attribute->decoding);
            creel__buffer_add_char(out, ']');
        }
        creel__buffer_add_text(out, token->self_closing ? "/>" : ">");
    }
}

void write_tokens(creel__buffer *out, creel__span page)
{
    creel__tokenize_fn *tokenize = creel__html_tokenize_fn();
    creel__arena arena = {0};
    creel__tokenizer tokenizer = {.at = page.data, .end = page.data + page.len, .arena = &arena};
    creel__token token;

    for (tokenize(&tokenizer, &token); token.kind != TOKEN_EOF; tokenize(&tokenizer, &token)) {
        write_token(out, &arena, &token);
        if (token.kind == TOKEN_START)
            creel__html_enter(&tokenizer, token.tag);
    }
    creel__arena_clear(&arena);
}

void write_scan(creel__buffer *out, creel__span page, bool with_anchor_text)
{
    creel__arena arena = {0};
    creel__link_scan scan;

    creel__html_scan(&arena, page, with_anchor_text, &scan);
    if (scan.title)
        creel__buffer_printf(out, "title=%s;", scan.title);
    if (scan.base_href)
        creel__buffer_printf(out, "base=%s;", scan.base_href);
    for (size_t i = 0; i < scan.count; i++) {
        creel__buffer_add(out, scan.links[i].href.data, scan.links[i].href.len);
        if (scan.links[i].text)
            creel__buffer_printf(out, " '%s'", scan.links[i].text);
        creel__buffer_add_text(out, scan.links[i].nofollow ? " nofollow;" : ";");
    }
    creel__arena_clear(&arena);
}

const char *vector_fault(creel__span page)
{
    const creel__vectors widest = creel__html_vectors;
    creel__buffer scalar[3] = {{0}};
    const char *fault = NULL;

    for (creel__html_vectors = CREEL__SCALAR; creel__html_vectors <= widest;
         creel__html_vectors++) {
        static const char *const names[] = {"tokens", "links", "links with text"};
        creel__buffer vector[3] = {{0}};
        creel__buffer *results = creel__html_vectors == CREEL__SCALAR ? scalar : vector;

        write_tokens(&results[0], page);
        write_scan(&results[1], page, false);
        write_scan(&results[2], page, true);
        for (size_t i = 0; i < CREEL__COUNT(vector); i++) {
            if (strcmp(creel__buffer_text(&results[i]), creel__buffer_text(&scalar[i])) != 0)
                fault = names[i];
            creel__buffer_free(&vector[i]);
        }
    }
    creel__html_vectors = widest;
    for (size_t i = 0; i < CREEL__COUNT(scalar); i++)
        creel__buffer_free(&scalar[i]);
    return fault;
}

static void write_distinct(creel__buffer *out, const char **links, size_t count)
{
    if (count)
        qsort(links, count, sizeof *links, compare_strings);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(links[i], links[i - 1]) != 0)
            creel__buffer_printf(out, "%s\n", links[i]);
    }
}

void write_tree_links(creel__buffer *out, const xmlNode *root)
{
    creel__arena arena = {0};
    const char **links = NULL;
    size_t count = 0;

    for (const xmlNode *node = root; (node = next_in_tree(root, node));) {
        if (node->type != XML_ELEMENT_NODE || !creel__node_attribute(node, "href") ||
            (strcmp(name_of(node), "a") != 0 && strcmp(name_of(node), "area") != 0))
            continue;
        links = creel__arena_extend(&arena, links, count, sizeof *links);
        links[count++] = creel__node_attribute(node, "href");
    }
    write_distinct(out, links, count);
    creel__arena_clear(&arena);
}

void write_scanned_links(creel__buffer *out, const creel__link_scan *scan)
{
    creel__arena arena = {0};
    const char **links = creel__arena_alloc(&arena, scan->count * sizeof *links);

    for (size_t i = 0; i < scan->count; i++)
        links[i] = creel__arena_copy(&arena, scan->links[i].href.data, scan->links[i].href.len);
    write_distinct(out, links, scan->count);
    creel__arena_clear(&arena);
}

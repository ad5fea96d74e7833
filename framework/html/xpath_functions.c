/* xpath_functions.c: the functions that XPath can call.
 *
 * Ours are has-class() and re:test(), and those for which libxml2 would need ID tables or namespace
 * nodes, which our trees lack. Argument counts were checked before the expression was compiled. */
#include "html/xpath.h"
#include "text/regex.h"

#include <libxml/xpathInternals.h>
#include <limits.h>

static creel__xpath_run *run_of(const xmlXPathParserContext *parser)
{
    return parser->context->userData;
}

static const char *text_or_empty(const xmlChar *text)
{
    return text ? (const char *)text : "";
}

static void has_class(xmlXPathParserContext *parser, int count)
{
    const xmlNode *node = parser->context->node;
    const char *classes = creel__is_element(node) ? creel__attr_of(node, "class") : NULL;
    bool has_all = true;

    while (count-- > 0) {
        xmlChar *name = xmlXPathPopString(parser);

        has_all = has_all && creel__has_word(classes, creel__span_of((char *)name), false);
        xmlFree(name);
    }
    valuePush(parser, xmlXPathNewBoolean(has_all));
}

static void regex_test(xmlXPathParserContext *parser, int count)
{
    creel__xpath_run *run = run_of(parser);
    xmlChar *flags = count == 3 ? xmlXPathPopString(parser) : NULL;
    xmlChar *pattern = xmlXPathPopString(parser), *text = xmlXPathPopString(parser);
    creel__buffer flagged = {0};
    const char *error;

    for (const char *flag = text_or_empty(flags); *flag; flag++)
        if (strchr("imsx", *flag))
            creel__buffer_printf(&flagged, "(?%c)", *flag);
    creel__buffer_add_text(&flagged, text_or_empty(pattern));

    bool found = creel__regex_search(run->document->arena, creel__buffer_text(&flagged),
                                     creel__span_of((char *)text), NULL, &error);
    valuePush(parser, xmlXPathNewBoolean(found));
    if (error && !run->reason) {
        run->reason = error;
        parser->error = XPATH_EXPR_ERROR;
    }
    creel__buffer_free(&flagged);
    xmlFree(flags);
    xmlFree(pattern);
    xmlFree(text);
}

static const creel__table *ids_of(creel__document *document, const xmlNode *root)
{
    creel__query_notes *notes = creel__notes_of(document);

    for (const xmlNode *node = root; node && !notes->has_ids; node = creel__node_next(node, root)) {
        const char *id = creel__is_element(node) ? creel__attr_of(node, "id") : NULL;
        creel__table_entry *entry = id ? creel__table_put(&notes->ids, id, strlen(id)) : NULL;

        if (entry && !entry->value)
            entry->value = (void *)node;
    }
    notes->has_ids = true;
    return &notes->ids;
}

/* Adds the element for each word of `words`, which it frees. */
static void add_by_id(xmlNodeSet *found, const creel__table *ids, xmlChar *words)
{
    static const char blanks[] = " \t\r\n";

    for (const char *at = text_or_empty(words); *(at += strspn(at, blanks));) {
        size_t len = strcspn(at, blanks);
        xmlNode *element = creel__table_get(ids, at, len);

        if (element)
            xmlXPathNodeSetAdd(found, element);
        at += len;
    }
    xmlFree(words);
}

static void by_id(xmlXPathParserContext *parser, int count)
{
    const creel__table *ids = ids_of(run_of(parser)->document, (xmlNode *)parser->context->doc);
    xmlXPathObject *argument = valuePop(parser);
    xmlNodeSet *found = xmlXPathNodeSetCreate(NULL);

    if (argument && argument->type == XPATH_NODESET)
        for (int i = 0; i < xmlXPathNodeSetGetLength(argument->nodesetval); i++)
            add_by_id(found, ids, xmlXPathCastNodeToString(argument->nodesetval->nodeTab[i]));
    else
        add_by_id(found, ids, xmlXPathCastToString(argument));
    xmlXPathFreeObject(argument);
    xmlXPathNodeSetSort(found);
    valuePush(parser, xmlXPathWrapNodeSet(found));
}

static void in_language(xmlXPathParserContext *parser, int count)
{
    const xmlNode *node = parser->context->node;
    xmlChar *language = xmlXPathPopString(parser);

    valuePush(parser, xmlXPathNewBoolean(node->type != XML_NAMESPACE_DECL &&
                                         creel__in_language(node, text_or_empty(language))));
    xmlFree(language);
}

/* The element or attribute that a function of an optional node set is about, or NULL. */
static const xmlNode *pop_named_node(xmlXPathParserContext *parser, int count)
{
    xmlNodeSet *nodes = count ? xmlXPathPopNodeSet(parser) : NULL;
    const xmlNode *node = count ? xmlXPathNodeSetItem(nodes, 0) : parser->context->node;

    if (node && !creel__is_element(node) && node->type != XML_ATTRIBUTE_NODE)
        node = NULL;
    xmlXPathFreeNodeSet(nodes);
    return node;
}

static void local_name(xmlXPathParserContext *parser, int count)
{
    const xmlNode *node = pop_named_node(parser, count);

    valuePush(parser, xmlXPathNewCString(node ? creel__local_name(creel__name_of(node)) : ""));
}

static const char *declared_namespace(const xmlNode *node)
{
    const char *name = creel__name_of(node), *colon = strchr(name, ':'), *uri = NULL;
    creel__buffer declaration = {0};

    if (!colon && !creel__is_element(node))
        return "";
    creel__buffer_printf(&declaration, "xmlns%s%.*s", colon ? ":" : "",
                         colon ? (int)(colon - name) : 0, name);
    for (; node && !uri; node = node->parent)
        if (creel__is_element(node))
            uri = creel__attr_of(node, creel__buffer_text(&declaration));
    creel__buffer_free(&declaration);
    return uri ? uri : "";
}

static void namespace_uri(xmlXPathParserContext *parser, int count)
{
    static const char *const in_html[] = {[CREEL__HTML] = "http://www.w3.org/1999/xhtml",
                                          [CREEL__SVG] = "http://www.w3.org/2000/svg",
                                          [CREEL__MATHML] = "http://www.w3.org/1998/Math/MathML"};
    const xmlNode *node = pop_named_node(parser, count);
    const char *uri = "";

    if (node && run_of(parser)->document->is_html && creel__is_element(node))
        uri = in_html[node->extra];
    else if (node)
        uri = declared_namespace(node);
    valuePush(parser, xmlXPathNewCString(uri));
}

#define TAKES(least, most) .least_arguments = (least), .most_arguments = (most)

const creel__xpath_function creel__xpath_functions[] = {
    {"has-class", TAKES(1, UINT_MAX), "creel-has-class", has_class},
    {"re:test", TAKES(2, 3), "creel-regex-test", regex_test},
    {"id", TAKES(1, 1), "creel-id", by_id},
    {"lang", TAKES(1, 1), "creel-lang", in_language},
    {"local-name", TAKES(0, 1), "creel-local-name", local_name},
    {"namespace-uri", TAKES(0, 1), "creel-namespace-uri", namespace_uri},
    {"last", TAKES(0, 0)},
    {"position", TAKES(0, 0)},
    {"count", TAKES(1, 1)},
    {"name", TAKES(0, 1)},
    {"string", TAKES(0, 1)},
    {"concat", TAKES(2, UINT_MAX)},
    {"starts-with", TAKES(2, 2)},
    {"contains", TAKES(2, 2)},
    {"substring-before", TAKES(2, 2)},
    {"substring-after", TAKES(2, 2)},
    {"substring", TAKES(2, 3)},
    {"string-length", TAKES(0, 1)},
    {"normalize-space", TAKES(0, 1)},
    {"translate", TAKES(3, 3)},
    {"boolean", TAKES(1, 1)},
    {"not", TAKES(1, 1)},
    {"true", TAKES(0, 0)},
    {"false", TAKES(0, 0)},
    {"number", TAKES(0, 1)},
    {"sum", TAKES(1, 1)},
    {"floor", TAKES(1, 1)},
    {"ceiling", TAKES(1, 1)},
    {"round", TAKES(1, 1)},
    {0},
};

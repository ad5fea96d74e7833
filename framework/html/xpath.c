/* xpath.c: XPath queries. Evaluation writes to both the compiled expression and the context, so
 * each thread has its own. */
#include "html/xpath.h"

#include "base/scope.h"
#include "base/value.h"

#include <creel/select.h>

#include <libxml/parser.h>
#include <libxml/xpathInternals.h>
#include <math.h>
#include <pthread.h>

enum {
    /* Room for any query that is linear in the page, and for quadratic ones on short lists. */
    BASE_STEPS = 2000000,
    STEPS_PER_ELEMENT = 200
};

typedef struct program {
    xmlXPathCompExpr *compiled;
    creel__xpath_source source;
} program;

static _Thread_local xmlXPathContext *thread_context;
static pthread_key_t context_key;

static const char *reason_for(int code)
{
    switch (code) {
    case XPATH_UNFINISHED_LITERAL_ERROR:
        return "expected a closing quote";
    case XPATH_INVALID_PREDICATE_ERROR:
        return "expected \"]\"";
    case XPATH_VARIABLE_REF_ERROR:
        return "expected a variable's name";
    case XPATH_INVALID_TYPE:
    case XPATH_INVALID_OPERAND:
        return "a value stands where nodes are needed";
    case XPATH_OP_LIMIT_EXCEEDED:
        return "it takes too many steps on this page; a CSS selector would not";
    case XPATH_RECURSION_LIMIT_EXCEEDED:
        return "it is nested too deeply";
    case XPATH_MEMORY_ERROR:
        return "it gathers too many nodes";
    default:
        return "not a valid expression";
    }
}

#if LIBXML_VERSION >= 21200
static void note_error(void *data, const xmlError *error)
#else
static void note_error(void *data, xmlError *error)
#endif
{
    creel__xpath_run *run = data;

    if (!run->reason) {
        run->reason = reason_for(error->code - XML_XPATH_EXPRESSION_OK);
        run->offset = error->int1 > 0 ? (size_t)error->int1 : 0;
    }
}

static void free_context(void *context)
{
    xmlXPathFreeContext(context);
    thread_context = NULL;
}

static void set_up(void)
{
    xmlInitParser();
    pthread_key_create(&context_key, free_context);
}

static xmlXPathContext *context_for(creel__xpath_run *run)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!thread_context) {
        pthread_once(&once, set_up);
        thread_context = xmlXPathNewContext(NULL);
        thread_context->error = note_error;
        for (const creel__xpath_function *row = creel__xpath_functions; row->name; row++)
            if (row->call)
                xmlXPathRegisterFunc(thread_context, (const xmlChar *)row->alias, row->call);
        creel__xpath_register_axes(thread_context);
        pthread_setspecific(context_key, thread_context);
    }
    thread_context->userData = run;
    thread_context->depth = 0;
    thread_context->opCount = 0;
    return thread_context;
}

static void free_compiled(void *compiled)
{
    xmlXPathFreeCompExpr(compiled);
}

static xmlXPathCompExpr *compile_text(creel__arena *arena, const char *text,
                                      creel__query_fault *fault)
{
    creel__xpath_run run = {0};
    xmlXPathCompExpr *compiled = xmlXPathCtxtCompile(context_for(&run), (const xmlChar *)text);

    if (compiled)
        creel__arena_defer(arena, free_compiled, compiled);
    if (compiled && !run.reason)
        return compiled;
    *fault = (creel__query_fault){run.reason ? run.reason : reason_for(0), run.offset};
    return NULL;
}

static const void *compile(creel__arena *arena, const char *text, creel__query_fault *fault)
{
    program *made = creel__arena_alloc(arena, sizeof *made);

    /* The text is compiled as written first, so that a position refers to what the user wrote. */
    made->compiled = compile_text(arena, text, fault);
    if (!made->compiled || !creel__xpath_prepare(arena, text, &made->source, fault))
        return NULL;
    if (strcmp(made->source.text, text) != 0)
        made->compiled = compile_text(arena, made->source.text, fault);
    return made->compiled ? made : NULL;
}

static const creel__query_language language = {"XPath", compile};

static xmlXPathObject *variable_value(void *variables, const xmlChar *name, const xmlChar *uri)
{
    const creel_value *value = creel_value_get(variables, (const char *)name);

    switch (creel_value_type(value)) {
    case CREEL_BOOL:
        return xmlXPathNewBoolean(creel_value_bool(value, false));
    case CREEL_INT:
    case CREEL_REAL:
        return xmlXPathNewFloat(creel_value_real(value, 0));
    case CREEL_TEXT:
        return xmlXPathNewCString(creel_value_text(value));
    default:
        return xmlXPathNewNodeSet(NULL); /* equal to nothing, like SQL's NULL */
    }
}

static const char *unbound_variable(const program *query, const creel_value *variables)
{
    for (size_t i = 0; i < query->source.variable_count; i++)
        if (!creel_value_get(variables, query->source.variables[i]))
            return query->source.variables[i];
    return NULL;
}

static xmlXPathObject *evaluate(const program *query, xmlNode *node, const creel_value *variables,
                                creel__xpath_run *run)
{
    xmlXPathContext *context = context_for(run);
    creel__query_notes *notes = creel__notes_of(run->document);

    if (!run->document->has_order_index) {
        notes->element_count = (size_t)xmlXPathOrderDocElems(node->doc);
        run->document->has_order_index = true;
    }
    context->doc = node->doc;
    context->node = node;
    context->contextSize = context->proximityPosition = 1;
    context->opLimit = BASE_STEPS + STEPS_PER_ELEMENT * notes->element_count;
    xmlXPathRegisterVariableLookup(context, variable_value, (void *)variables);
    return xmlXPathCompiledEval(query->compiled, context);
}

static const char *scalar_text(creel__arena *arena, xmlXPathObject *result)
{
    if (result->type == XPATH_BOOLEAN)
        return result->boolval ? "true" : "false";
    if (result->type != XPATH_NUMBER)
        return creel__arena_strdup(arena, result->stringval ? (char *)result->stringval : "");

    /* libxml2 would write 10000000000 as 1e+10. */
    double number = result->floatval;
    if (!isfinite(number))
        return isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
    if (number == trunc(number))
        return creel__arena_printf(arena, "%.0f", number + 0.0);

    creel__buffer text = {0};
    creel__add_real(&text, number);
    return creel__buffer_move(&text, arena);
}

static size_t depth_of(const xmlNode *node)
{
    size_t depth = 0;

    while ((node = node->parent))
        depth++;
    return depth;
}

static const xmlNode *common_ancestor(const xmlNode *a, const xmlNode *b)
{
    for (size_t a_depth = depth_of(a), b_depth = depth_of(b); a != b;) {
        if (a_depth >= b_depth) {
            a = a->parent;
            a_depth--;
        } else {
            b = b->parent;
            b_depth--;
        }
    }
    return a;
}

static bool mixes_text_with_others(const xmlNodeSet *set)
{
    int texts = 0;

    for (int i = 0; i < set->nodeNr; i++) {
        const xmlNode *node = set->nodeTab[i];

        if (node->type == XML_NAMESPACE_DECL || (node->type == XML_TEXT_NODE && !node->parent))
            return false;
        texts += node->type == XML_TEXT_NODE || node->type == XML_COMMENT_NODE;
    }
    return texts > 0 && texts < set->nodeNr;
}

/* libxml2 sorts the text after an element before the elements inside it. */
static void restore_document_order(xmlNodeSet *set)
{
    const xmlNode *root = set->nodeTab[0];
    creel__table members = {0};
    int count = 0;

    for (int i = 0; i < set->nodeNr; i++) {
        creel__table_put(&members, &set->nodeTab[i], sizeof root)->value = set;
        root = common_ancestor(root, set->nodeTab[i]);
    }
    for (const xmlNode *node = root; node; node = creel__node_next(node, root)) {
        if (creel__table_get(&members, &node, sizeof node))
            set->nodeTab[count++] = (xmlNode *)node;
        for (xmlAttr *attr = creel__is_element(node) ? node->properties : NULL; attr;
             attr = attr->next)
            if (creel__table_get(&members, &attr, sizeof attr))
                set->nodeTab[count++] = (xmlNode *)attr;
    }
    creel__table_clear(&members, NULL);
}

static creel_node **nodes_of(creel__arena *arena, xmlDoc *doc, xmlXPathObject *result, size_t most)
{
    bool is_set = result->type == XPATH_NODESET;
    size_t len = is_set ? (size_t)xmlXPathNodeSetGetLength(result->nodesetval) : 1, count = 0;
    creel_node **nodes = creel__arena_alloc(arena, ((len < most ? len : most) + 1) * sizeof *nodes);

    if (!is_set) {
        xmlNode *text = creel__arena_alloc(arena, sizeof *text);

        *text = (xmlNode){.type = XML_TEXT_NODE,
                          .name = (const xmlChar *)"text",
                          .doc = doc,
                          .content = (xmlChar *)scalar_text(arena, result)};
        nodes[count++] = (creel_node *)text;
    }
    if (is_set && len > 1 && mixes_text_with_others(result->nodesetval))
        restore_document_order(result->nodesetval);
    /* Namespace nodes die with the result. */
    for (size_t i = 0; is_set && i < len && count < most; i++)
        if (result->nodesetval->nodeTab[i]->type != XML_NAMESPACE_DECL)
            nodes[count++] = (creel_node *)result->nodesetval->nodeTab[i];
    nodes[count] = NULL;
    return nodes;
}

static creel_node **select_nodes(const creel_node *node, const char *expression,
                                 const creel_value *variables, size_t most)
{
    static creel_node *none[1];
    const program *query = creel__query_require(&language, expression);
    const char *unbound = query ? unbound_variable(query, variables) : NULL;

    if (unbound)
        creel__scope_fail(CREEL_MISUSE, "XPath \"%s\" was given no value for $%s", expression,
                          unbound);
    if (!query || unbound || !node)
        return none;

    creel__xpath_run run = {.document = creel__document_of(node)};
    xmlXPathObject *result = evaluate(query, (xmlNode *)node, variables, &run);
    creel_node **nodes = none;

    if (result && !run.reason) {
        nodes = nodes_of(run.document->arena, creel__xml_node(node)->doc, result, most);
        creel__query_report(expression, nodes[0] != NULL);
    } else {
        creel__scope_fail(CREEL_FAILED, "XPath \"%s\" failed: %s", expression,
                          run.reason ? run.reason : reason_for(0));
    }
    xmlXPathFreeObject(result);
    return nodes;
}

creel_node **creel_xpath_with(const creel_node *node, const char *expression,
                              const creel_value *variables)
{
    return select_nodes(node, expression, variables, SIZE_MAX);
}

creel_node **creel_xpath(const creel_node *node, const char *expression)
{
    return select_nodes(node, expression, NULL, SIZE_MAX);
}

creel_node *creel_xpath_first(const creel_node *node, const char *expression)
{
    return select_nodes(node, expression, NULL, 1)[0];
}

const char *creel_xpath_text(const creel_node *node, const char *expression)
{
    return creel_node_text(creel_xpath_first(node, expression));
}

const char **creel_xpath_texts(const creel_node *node, const char *expression)
{
    return creel__node_texts(creel_xpath(node, expression));
}

const char *creel__xpath_check(creel__arena *arena, const char *expression)
{
    const char *error;

    creel__query_compile(&language, expression, arena, &error);
    return error;
}

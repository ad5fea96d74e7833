/* form_page.c: what a browser would submit for a form on a page. */
#include "base/scope.h"
#include "html/node.h"
#include "http/form.h"
#include "http/response.h"
#include "text/charset.h"

#include <creel/select.h>
#include <creel/text.h>

#include <stdlib.h>

typedef struct submission {
    const creel_response *res;
    const xmlNode *root, *form, *button;
    creel__table forms_by_id, strays;
    creel__table chosen_radios; /* by name: of several that are checked, the last */
    creel_request *req;
} submission;

static bool is_among(const char *word, const char *words)
{
    return creel__has_word(words, creel__span_of(word), true);
}

static bool is_element(const xmlNode *node, const char *names)
{
    return creel__is_element(node) && node->extra == CREEL__HTML &&
           is_among(creel__name_of(node), names);
}

static bool is_control(const xmlNode *node)
{
    return is_element(node, "input select textarea button");
}

static bool is_input(const xmlNode *node, const char *types)
{
    return is_element(node, "input") && is_among(creel__attr_of(node, "type"), types);
}

static bool is_submit_button(const xmlNode *node)
{
    return is_input(node, "submit image") ||
           (is_element(node, "button") && !is_among(creel__attr_of(node, "type"), "reset button"));
}

/* The next node that is really on the page. */
static const xmlNode *next_live(const submission *s, const xmlNode *node)
{
    return is_element(node, "template datalist") ? creel__node_after(node, s->root)
                                                 : creel__node_next(node, s->root);
}

static void index_forms(submission *s)
{
    const creel__document *document = creel__document_of((const creel_node *)s->root);

    for (const creel__stray_control *stray = document->strays; stray; stray = stray->next)
        creel__table_put(&s->strays, &stray->control, sizeof stray->control)->value =
            (void *)stray->form;
    for (const xmlNode *node = s->root; node; node = next_live(s, node)) {
        const char *id = is_element(node, "form") ? creel__attr_of(node, "id") : NULL;

        if (id && !creel__table_get(&s->forms_by_id, id, strlen(id)))
            creel__table_put(&s->forms_by_id, id, strlen(id))->value = (void *)node;
    }
}

static const xmlNode *owner_of(const submission *s, const xmlNode *node)
{
    const char *id = is_control(node) ? creel__attr_of(node, "form") : NULL;
    const xmlNode *form = creel__table_get(&s->strays, &node, sizeof node);

    if (id)
        return creel__table_get(&s->forms_by_id, id, strlen(id));
    while (!form && node && !is_element(node, "form"))
        node = node->parent;
    return form ? form : node;
}

/* The form's next control that is not disabled, or NULL. */
static const xmlNode *next_control(const submission *s, const xmlNode *node)
{
    do
        node = next_live(s, node);
    while (node &&
           !(is_control(node) && owner_of(s, node) == s->form && !creel__is_disabled(node)));
    return node;
}

static const char *attr_or(const xmlNode *element, const char *name, const char *fallback)
{
    const char *value = creel__attr_of(element, name);

    return value ? value : fallback;
}

static void add_field(const submission *s, const char *name, const char *value)
{
    creel__form_append(s->req, (creel__form_field){.name = name, .value = creel__span_of(value)});
}

static void add_option(const submission *s, const char *name, const xmlNode *option)
{
    if (option && !creel__is_disabled(option))
        add_field(s, name, attr_or(option, "value", creel_node_text((const creel_node *)option)));
}

static void add_select(const submission *s, const char *name, const xmlNode *select)
{
    const xmlNode *first = NULL, *selected = NULL;
    bool multiple = creel__attr_of(select, "multiple");

    for (const xmlNode *node = select; node; node = creel__node_next(node, select)) {
        if (!is_element(node, "option"))
            continue;
        if (!first && !creel__is_disabled(node))
            first = node;
        if (creel__attr_of(node, "selected") && multiple)
            add_option(s, name, node);
        else if (creel__attr_of(node, "selected"))
            selected = node;
    }
    /* Only a drop-down list always has a choice. */
    if (!multiple && (selected || strtol(attr_or(select, "size", "1"), NULL, 10) <= 1))
        add_option(s, name, selected ? selected : first);
}

static const char *without_line_breaks(creel__arena *arena, const char *text)
{
    char *line = creel__arena_strdup(arena, text), *to = line;

    for (; *text; text++)
        if (*text != '\n' && *text != '\r')
            *to++ = *text;
    *to = '\0';
    return line;
}

static void add_input(const submission *s, const char *name, const xmlNode *input)
{
    const char *value = attr_or(input, "value", ""), *charset = s->req->form->charset;

    if (is_input(input, "checkbox radio")) {
        if (is_input(input, "radio")
                ? creel__table_get(&s->chosen_radios, name, strlen(name)) == input
                : creel__attr_of(input, "checked") != NULL)
            add_field(s, name, attr_or(input, "value", "on"));
    } else if (is_input(input, "file")) {
        creel__form_append(s->req,
                           (creel__form_field){name, {"", 0}, "", "application/octet-stream"});
    } else if (is_input(input, "hidden")) {
        add_field(s, name, !is_among(name, "_charset_") ? value : charset ? charset : "UTF-8");
    } else if (!is_input(input, "submit image reset button")) {
        add_field(s, name, without_line_breaks(s->req->arena, value));
    }
}

static void add_control(const submission *s, const xmlNode *control)
{
    const char *name = attr_or(control, "name", "");

    if (control == s->button && is_input(control, "image")) {
        add_field(s, *name ? creel_format("%s.x", name) : "x", "0");
        add_field(s, *name ? creel_format("%s.y", name) : "y", "0");
    } else if (!*name) {
        return;
    } else if (control == s->button) {
        add_field(s, name, attr_or(control, "value", is_element(control, "input") ? "Submit" : ""));
    } else if (is_element(control, "select")) {
        add_select(s, name, control);
    } else if (is_element(control, "textarea")) {
        add_field(s, name, creel__raw_text(control));
    } else if (is_element(control, "input")) {
        add_input(s, name, control);
    }
}

/* The button's formaction, formmethod or formenctype overrides the form's own. */
static const char *form_attr(const submission *s, const char *button_attr)
{
    const char *own = attr_or(s->form, button_attr + strlen("form"), "");

    return s->button ? attr_or(s->button, button_attr, own) : own;
}

static const char *charset_of(const submission *s)
{
    const char *charset = NULL;

    CREEL_EACH(label, creel_regex_all(creel__attr_of(s->form, "accept-charset"), "[^\\s,]+"))
        if (!charset)
            charset = creel__charset_for_label(creel__span_of(label));
    if (!charset)
        charset = creel__response_charset(s->res);
    return charset && strncmp(charset, "UTF-", 4) != 0 ? charset : NULL;
}

static bool make_request(submission *s)
{
    const char *action = form_attr(s, "formaction"), *enctype = form_attr(s, "formenctype");
    const char *page_url = creel_response_url(s->res);

    /* With no action a form goes to its own page, whatever <base> says. */
    s->req = creel_request_new(s->res, *action ? action : page_url);
    if (!s->req) {
        creel__scope_fail(CREEL_FAILED, "the form on %s goes to \"%s\", which is not an http URL",
                          page_url, action);
        return false;
    }

    creel__form *form = s->req->form = creel__arena_zalloc(s->req->arena, sizeof *form);
    form->charset = charset_of(s);
    form->in_query = !is_among(form_attr(s, "formmethod"), "post");
    form->encoding = is_among(enctype, "multipart/form-data") ? CREEL__FORM_MULTIPART
                     : is_among(enctype, "text/plain")        ? CREEL__FORM_PLAIN
                                                              : CREEL__FORM_URLENCODED;
    /* Checks against forged requests look for it. */
    if (!form->in_query)
        creel_request_set_header(s->req, "Origin", creel_url_part(page_url, CREEL_URL_ORIGIN));
    return true;
}

static void submit(submission *s)
{
    for (const xmlNode *control = s->root; (control = next_control(s, control));) {
        const char *name = attr_or(control, "name", "");

        if (!s->button && is_submit_button(control))
            s->button = control;
        if (is_input(control, "radio") && creel__attr_of(control, "checked"))
            creel__table_put(&s->chosen_radios, name, strlen(name))->value = (void *)control;
    }
    if (!make_request(s))
        return;
    for (const xmlNode *control = s->root; (control = next_control(s, control));)
        add_control(s, control);
    /* Scripts enable a button once the fields are filled in, so one that is asked for is pressed.
     */
    if (s->button && creel__is_disabled(s->button))
        add_control(s, s->button);
    creel__form_encode(s->req);
}

static creel_request *submit_form_of(const creel_response *res, const xmlNode *node,
                                     const char *description)
{
    submission s = {.res = res, .root = (const xmlNode *)node->doc};

    index_forms(&s);
    s.form = owner_of(&s, node);
    s.button = is_submit_button(node) ? node : NULL;
    if (s.form)
        submit(&s);
    else
        creel__scope_fail(CREEL_FAILED, "%s on %s is neither a form nor in one", description,
                          creel_response_url(res));
    creel__table_clear(&s.forms_by_id, NULL);
    creel__table_clear(&s.strays, NULL);
    creel__table_clear(&s.chosen_radios, NULL);
    return s.req;
}

creel_request *creel_form_of(const creel_response *res, const creel_node *node)
{
    return res && node ? submit_form_of(res, creel__xml_node(node), "the node") : NULL;
}

creel_request *creel_form(const creel_response *res, const char *selector)
{
    const char *query = selector ? selector : "form";
    const creel_node *node = creel_css_first(creel_html(res), query);

    if (node)
        return submit_form_of(res, creel__xml_node(node), creel_format("\"%s\"", query));
    if (res)
        creel__scope_fail(CREEL_FAILED, "no form on %s matches \"%s\"", creel_response_url(res),
                          query);
    return NULL;
}

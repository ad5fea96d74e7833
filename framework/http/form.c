/* form.c: a form's fields, and the body or query that they make.
 *
 * Equal fields always give equal bytes, multipart included, or no form could be seen twice. */
#include "http/form.h"

#include "base/scope.h"
#include "text/charset.h"

#include <inttypes.h>
#include <xxhash.h>

typedef struct encoder {
    const creel__form *form;
    creel__buffer out;
    creel__buffer lines; /* scratch */
} encoder;

/* Browsers send every line break as CRLF. The result is lent until the next call. */
static creel__span with_crlf(encoder *e, creel__span text)
{
    e->lines.len = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];

        if (c != '\r' && c != '\n')
            creel__buffer_add_char(&e->lines, c);
        else if (c == '\r' || i == 0 || text.data[i - 1] != '\r')
            creel__buffer_add_text(&e->lines, "\r\n");
    }
    return (creel__span){creel__buffer_text(&e->lines), e->lines.len};
}

static void add_pairs(encoder *e, bool plain)
{
    void (*add)(creel__buffer *, creel__span, const char *) =
        plain ? creel__charset_encode : creel__url_form_encode;

    for (size_t i = 0; i < e->form->count; i++) {
        const creel__form_field *field = &e->form->fields[i];

        if (i && !plain)
            creel__buffer_add_char(&e->out, '&');
        add(&e->out, with_crlf(e, creel__span_of(field->name)), e->form->charset);
        creel__buffer_add_char(&e->out, '=');
        add(&e->out,
            with_crlf(e, field->file_name ? creel__span_of(field->file_name) : field->value),
            e->form->charset);
        if (plain)
            creel__buffer_add_text(&e->out, "\r\n");
    }
}

/* Text for a part's header, where a quote or a line break would end it early. */
static void add_header_text(encoder *e, creel__span text)
{
    creel__buffer bytes = {0};

    creel__charset_encode(&bytes, text, e->form->charset);
    for (size_t i = 0; i < bytes.len; i++)
        if (bytes.data[i] == '"' || bytes.data[i] == '\r' || bytes.data[i] == '\n')
            creel__buffer_printf(&e->out, "%%%02X", bytes.data[i]);
        else
            creel__buffer_add_char(&e->out, bytes.data[i]);
    creel__buffer_free(&bytes);
}

static void add_parts(encoder *e, const char *boundary)
{
    for (size_t i = 0; i < e->form->count; i++) {
        const creel__form_field *field = &e->form->fields[i];

        creel__buffer_printf(&e->out, "--%s\r\nContent-Disposition: form-data; name=\"", boundary);
        add_header_text(e, with_crlf(e, creel__span_of(field->name)));
        if (field->file_name) {
            creel__buffer_add_text(&e->out, "\"; filename=\"");
            add_header_text(e, creel__span_of(field->file_name));
            creel__buffer_printf(&e->out, "\"\r\nContent-Type: %.*s\r\n\r\n",
                                 (int)strcspn(field->file_type, "\r\n"), field->file_type);
            creel__buffer_add(&e->out, field->value.data, field->value.len);
        } else {
            creel__buffer_add_text(&e->out, "\"\r\n\r\n");
            creel__charset_encode(&e->out, with_crlf(e, field->value), e->form->charset);
        }
        creel__buffer_add_text(&e->out, "\r\n");
    }
    creel__buffer_printf(&e->out, "--%s--\r\n", boundary);
}

/* The boundary comes from a hash of the parts, and is checked not to occur in them. */
static const char *add_multipart(encoder *e, creel__arena *arena)
{
    const char *boundary;
    uint64_t seed = 0;

    add_parts(e, "");
    do
        boundary =
            creel__arena_printf(arena, "----CreelFormBoundary%016" PRIx64,
                                (uint64_t)XXH3_64bits_withSeed(e->out.data, e->out.len, seed++));
    while (memmem(e->out.data, e->out.len, boundary, strlen(boundary)));
    e->out.len = 0;
    add_parts(e, boundary);
    return creel__arena_printf(arena, "multipart/form-data; boundary=%s", boundary);
}

void creel__form_encode(creel_request *req)
{
    encoder e = {.form = req->form};
    const char *type = "application/x-www-form-urlencoded";

    if (e.form->in_query && strcmp(req->method, "GET") == 0) {
        creel__buffer_add_char(&e.out, '?');
        add_pairs(&e, false);
        creel_request_set_url(req, creel__buffer_text(&e.out));
    } else {
        if (e.form->encoding == CREEL__FORM_MULTIPART)
            type = add_multipart(&e, req->arena);
        else
            add_pairs(&e, e.form->encoding == CREEL__FORM_PLAIN);
        creel_request_set_body(req, e.form->encoding == CREEL__FORM_PLAIN ? "text/plain" : type,
                               creel__buffer_text(&e.out), e.out.len);
    }
    creel__buffer_free(&e.out);
    creel__buffer_free(&e.lines);
}

static creel__form_field copy_field(creel__arena *arena, creel__form_field field)
{
    return (creel__form_field){
        creel__arena_strdup(arena, field.name),
        {creel__arena_copy(arena, field.value.data, field.value.len), field.value.len},
        creel__arena_strdup(arena, field.file_name),
        creel__arena_strdup(arena, field.file_type)};
}

void creel__form_append(creel_request *req, creel__form_field field)
{
    creel__form *form = req->form;

    form->fields = creel__arena_extend(req->arena, form->fields, form->count, sizeof field);
    form->fields[form->count++] = copy_field(req->arena, field);
}

/* NULL if the field cannot be set. */
static creel__form *form_for(creel_request *req, const char *name)
{
    if (!req || !name)
        return NULL;
    if (!req->form && req->body.len)
        creel__scope_fail(CREEL_MISUSE, "form field \"%s\": the request to %s has a body already",
                          name, req->url.text);
    else if (!req->form)
        req->form = creel__arena_zalloc(req->arena, sizeof *req->form);
    return req->form;
}

void creel_form_set(creel_request *req, const char *name, const char *value)
{
    creel__form *form = form_for(req, name);
    creel__form_field field = {.name = name, .value = creel__span_of(value)};
    size_t kept = 0;

    if (!form)
        return;
    /* The new value takes the place of the first old one, since some sites mind the order. */
    for (size_t i = 0; i < form->count; i++) {
        if (strcmp(form->fields[i].name, name) != 0) {
            form->fields[kept++] = form->fields[i];
        } else if (value) {
            form->fields[kept++] = copy_field(req->arena, field);
            value = NULL;
        }
    }
    form->count = kept;
    if (value)
        creel__form_append(req, field);
    creel__form_encode(req);
}

void creel_form_add(creel_request *req, const char *name, const char *value)
{
    if (!value || !form_for(req, name))
        return;
    creel__form_append(req, (creel__form_field){.name = name, .value = creel__span_of(value)});
    creel__form_encode(req);
}

void creel_form_add_file(creel_request *req, const char *name, const char *file_name,
                         const char *content_type, const void *bytes, size_t len)
{
    creel__form *form = bytes ? form_for(req, name) : NULL;
    creel__form_field file = {name,
                              {bytes, len},
                              file_name && *file_name ? file_name : "blob",
                              content_type ? content_type : "application/octet-stream"};
    size_t at = 0;

    if (!form)
        return;
    if (form->in_query && strcmp(req->method, "GET") == 0) {
        creel__scope_fail(CREEL_MISUSE, "form field \"%s\": a GET form cannot carry a file", name);
        return;
    }
    /* The page's own file input stands in the form as a file with no name. */
    while (at < form->count && !(form->fields[at].file_name && !*form->fields[at].file_name &&
                                 strcmp(form->fields[at].name, name) == 0))
        at++;
    if (at < form->count)
        form->fields[at] = copy_field(req->arena, file);
    else
        creel__form_append(req, file);
    form->encoding = CREEL__FORM_MULTIPART;
    creel__form_encode(req);
}

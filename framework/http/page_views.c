/* page_views.c: a response as text, a tree, a value or a list of links, each made at most once. */
#include "http/response.h"

#include "base/meter.h"
#include "text/charset.h"

static creel__derived *derived_of(const creel_response *res)
{
    return (creel__derived *)&res->derived;
}

/* Notes the use, and says whether the form has yet to be made. */
static bool first_use(const creel_response *res, unsigned form)
{
    creel__derived *derived = derived_of(res);
    bool first = !(derived->made & form);

    derived->used |= form;
    derived->made |= form;
    return first;
}

static const char *charset_setting(const creel_response *res, const char *name)
{
    const char *label = creel_value_text(creel_request_setting(res->request, name));

    return label ? creel__charset_for_label(creel__span_of(label)) : NULL;
}

static const char *charset_of(const creel_response *res, creel__span bytes,
                              const char *content_type)
{
    const char *forced = charset_setting(res, "force_encoding");

    /* The browser has read a rendered page in that charset already, and written it as UTF-8. */
    if (forced && creel_response_header(res, "Creel-Rendered"))
        forced = NULL;
    return creel__page_charset(bytes, content_type, forced, charset_setting(res, "encoding"));
}

creel__span creel__response_decode(const creel_response *res, creel__span bytes)
{
    return creel__charset_decode(creel__response_arena(res), bytes, charset_of(res, bytes, NULL),
                                 NULL);
}

static creel__span body_of(const creel_response *res)
{
    creel__span bytes;

    bytes.data = creel_response_body(res, &bytes.len);
    return bytes;
}

/* The one Content-Type that the headers and the body amount to. */
static const char *content_type_of(const creel_response *res)
{
    const char *type = creel_response_is_html(res) ? "text/html" : creel_response_type(res);
    const char *charset = res->derived.charset;

    return charset ? creel__arena_printf(creel__response_arena(res), "%s;charset=%s", type, charset)
                   : type;
}

const char *creel__response_charset(const creel_response *res)
{
    CREEL__METER(&creel__meters.parsing);
    if (!res->derived.text.charset)
        derived_of(res)->text.charset = charset_of(res, body_of(res), content_type_of(res));
    return res->derived.text.charset;
}

/* The text, for a form that is made from it. That does not count as a use of the text itself. */
static creel__span text_of(const creel_response *res)
{
    CREEL__METER(&creel__meters.parsing);
    creel__derived *derived = derived_of(res);

    if (!(derived->made & CREEL__USES_TEXT)) {
        derived->made |= CREEL__USES_TEXT;
        derived->text.text =
            creel__charset_decode(creel__response_arena(res), body_of(res),
                                  creel__response_charset(res), &derived->text.damaged);
    }
    return derived->text.text;
}

creel__span creel__response_text(const creel_response *res)
{
    derived_of(res)->used |= CREEL__USES_TEXT;
    return text_of(res);
}

const char *creel_response_text(const creel_response *res)
{
    /* Lent or converted, the text ends where a NUL follows. */
    return res ? creel__response_text(res).data : NULL;
}

static creel__span html_source(const creel_response *res)
{
    creel__span text = text_of(res);

    if (creel__response_markup(res) != CREEL__XHTML_MARKUP)
        return text;
    if (!res->derived.html_source.data)
        derived_of(res)->html_source = creel__xhtml_as_html(creel__response_arena(res), text);
    return res->derived.html_source;
}

creel_node *creel_html(const creel_response *res)
{
    CREEL__METER(&creel__meters.parsing);
    if (res && first_use(res, CREEL__USES_HTML))
        derived_of(res)->html = creel__html_parse(creel__response_arena(res), html_source(res));
    return res ? res->derived.html : NULL;
}

static creel_node *xml_of(const creel_response *res)
{
    CREEL__METER(&creel__meters.parsing);
    if (first_use(res, CREEL__USES_XML))
        derived_of(res)->xml = creel__xml_parse(creel__response_arena(res), text_of(res));
    return res->derived.xml;
}

creel_node *creel_xml(const creel_response *res)
{
    if (res && !xml_of(res))
        creel_warn("%s is not XML", creel_response_url(res));
    return res ? res->derived.xml : NULL;
}

static const creel_value *json_of(const creel_response *res)
{
    CREEL__METER(&creel__meters.parsing);
    creel__derived *derived = derived_of(res);

    if (first_use(res, CREEL__USES_JSON))
        derived->json =
            creel__json_parse(creel__response_arena(res), text_of(res), NULL, &derived->json_error);
    return derived->json;
}

const creel_value *creel_json(const creel_response *res)
{
    if (res && !json_of(res))
        creel_warn("%s is not JSON: %s", creel_response_url(res), res->derived.json_error);
    return res ? res->derived.json : NULL;
}

static void scan_in(const creel_response *res, creel__span page, const char *charset,
                    bool with_anchor_text)
{
    creel__html_scan_for(creel__response_arena(res), page, charset,
                         CREEL__ANCHOR_LINK | CREEL__FRAME_LINK, with_anchor_text,
                         &derived_of(res)->scan);
}

/* Scans the bytes as they came, and says whether that gave what the text would.
 *
 * Converting a whole page takes several times as long as scanning it, so the scan converts only
 * what it finds. UTF-8 needs only a check, which is quicker once the scan has warmed the cache. */
static bool scan_body(const creel_response *res)
{
    const char *charset = creel__response_charset(res);
    bool is_utf8 = strcmp(charset, "UTF-8") == 0;

    if (res->derived.made & CREEL__USES_TEXT || !creel__charset_keeps_ascii(charset) ||
        creel__response_markup(res) != CREEL__HTML_MARKUP)
        return false;
    scan_in(res, body_of(res), is_utf8 ? NULL : charset, false);
    if (is_utf8)
        text_of(res);
    return !res->derived.text.damaged && !res->derived.scan.needs_text;
}

static const creel__link_scan *scan_of(const creel_response *res, bool with_anchor_text)
{
    CREEL__METER(&creel__meters.parsing);
    creel__derived *derived = derived_of(res);

    if (!derived->scanned || (with_anchor_text && !derived->scanned_anchor_text)) {
        /* Anchors' text has too many pieces to be converted one at a time. */
        if (creel_response_is_html(res) && (with_anchor_text || !scan_body(res)))
            scan_in(res, html_source(res), NULL, with_anchor_text);
        derived->scanned = true;
        derived->scanned_anchor_text = with_anchor_text;
        derived->made &= ~(unsigned)CREEL__USES_LINKS;
    }
    return &derived->scan;
}

const char *creel_response_title(const creel_response *res)
{
    if (!res)
        return NULL;
    derived_of(res)->used |= CREEL__USES_LINKS;
    return scan_of(res, false)->title;
}

/* NULL stands for UTF-8, which is also what links use on a page that is not HTML. */
static const char *query_charset(const creel_response *res)
{
    const char *charset = creel_response_is_html(res) ? creel__response_charset(res) : NULL;

    return charset && strncmp(charset, "UTF-", 4) != 0 ? charset : NULL;
}

const creel__url *creel__response_base(const creel_response *res)
{
    creel__derived *derived = derived_of(res);

    if (!derived->base.text) {
        const char *href = derived->html ? creel__document_of(derived->html)->base_href
                                         : scan_of(res, false)->base_href;

        if (!href || !creel__url_resolve(creel__response_arena(res), &res->request->url,
                                         creel__span_of(href), query_charset(res), &derived->base))
            derived->base = res->request->url;
    }
    return &derived->base;
}

creel__link_resolver *creel__response_resolver(const creel_response *res)
{
    creel__link_resolver *resolver = &derived_of(res)->resolver;

    resolver->page_url = &res->request->url;
    resolver->base = creel__response_base(res);
    resolver->charset = query_charset(res);
    return resolver;
}

void creel__response_report_cut(const creel_response *res)
{
    if (res->derived.resolver.cut_reason && !res->derived.cut_reported) {
        derived_of(res)->cut_reported = true;
        creel_warn("%s; the rest are left out", res->derived.resolver.cut_reason);
    }
}

bool creel__response_resolve(const creel_response *res, creel__arena *arena, creel__span link,
                             creel__url *url)
{
    if (creel__resolve_link(creel__response_resolver(res), arena, link, url))
        return true;
    creel__response_report_cut(res);
    return false;
}

const char *creel_response_resolve(const creel_response *res, const char *link)
{
    creel__url url;

    return res && link &&
                   creel__response_resolve(res, creel__response_arena(res), creel__span_of(link),
                                           &url)
               ? url.text
               : NULL;
}

creel__page_links creel__response_links(const creel_response *res, bool with_anchor_text)
{
    CREEL__METER(&creel__meters.parsing);
    const creel__link_scan *scan = scan_of(res, with_anchor_text);

    if (first_use(res, CREEL__USES_LINKS))
        derived_of(res)->links =
            creel__resolve_scan(creel__response_resolver(res), creel__response_arena(res), scan);
    return res->derived.links;
}

void creel__response_prepare(creel_response *res, unsigned uses)
{
    if (uses & CREEL__USES_TEXT)
        text_of(res);
    if (uses & CREEL__USES_HTML)
        creel_html(res);
    if (uses & CREEL__USES_XML)
        xml_of(res);
    if (uses & CREEL__USES_JSON)
        json_of(res);
    if (uses & CREEL__USES_LINKS)
        creel__response_links(res, false);
    res->derived.used = 0;
}

/* xml.c: <items>, an <item> for each row, and an element for each field that is not null.
 *
 * It is well-formed whatever the rows hold. A name that XML would refuse goes in an attribute, and
 * a value that XML cannot carry is written in base64. */
#include "storage/export/format.h"

#include "text/ascii.h"

#include <libxml/chvalid.h>
#include <unicode/utf8.h>

static UChar32 next_char(creel__span text, size_t *at)
{
    UChar32 c;

    U8_NEXT((const uint8_t *)text.data, *at, text.len, c);
    return c;
}

static bool is_xml_char(UChar32 c)
{
    return c >= 0 && xmlIsCharQ(c);
}

static bool can_carry(creel__span text)
{
    for (size_t at = 0; at < text.len;)
        if (!is_xml_char(next_char(text, &at)))
            return false;
    return true;
}

/* By XML 1.0's fourth edition, which is narrower than the fifth and is what expat reads. */
static bool is_element_name(creel__span name)
{
    for (size_t at = 0; at < name.len;) {
        bool first = at == 0;
        UChar32 c = next_char(name, &at);
        unsigned code = (unsigned)c;

        if (c < 0 || !(c == '_' || xmlIsBaseCharQ(code) || xmlIsIdeographicQ(code) ||
                       (!first && (xmlIsDigit_ch(code) || c == '-' || c == '.'))))
            return false;
    }
    return name.len && !creel__ascii_begins(name, "xml");
}

/* References keep a parser from changing white space, and control codes from a terminal. */
static void add_escaped(creel__buffer *out, creel__span text, bool in_attribute)
{
    for (size_t at = 0; at < text.len;) {
        size_t start = at;
        UChar32 c = next_char(text, &at);

        if (!is_xml_char(c))
            creel__buffer_add_text(out, "\xef\xbf\xbd");
        else if (c == '<' || c == '>' || c == '&')
            creel__buffer_add_text(out, c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;");
        else if (c == '\r' || (c >= 0x7f && c <= 0x9f) || (in_attribute && (c < ' ' || c == '"')))
            creel__buffer_printf(out, "&#%d;", (int)c);
        else
            creel__buffer_add(out, text.data + start, at - start);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the JSON parser allows. */
static void add_element(creel__sheet *sheet, const char *name, const creel_value *value)
{
    creel__buffer *out = &sheet->out;
    const char *tag = is_element_name(creel__span_of(name)) ? name : "field";

    creel__buffer_add_char(out, '<');
    creel__buffer_add_text(out, tag);
    if (tag != name) {
        creel__buffer_add_text(out, " name=\"");
        add_escaped(out, creel__span_of(name), true);
        creel__buffer_add_char(out, '"');
    }
    if (value->type == CREEL_BLOB || (value->type == CREEL_TEXT && !can_carry(value->bytes))) {
        creel__buffer_add_text(out, " encoding=\"base64\">");
        creel__add_base64(out, value->bytes);
    } else if (value->type == CREEL_LIST || value->type == CREEL_MAP) {
        creel__buffer_add_char(out, '>');
        CREEL_EACH(member, creel_value_members(value)) {
            if (value->type == CREEL_LIST || member->type != CREEL_NULL)
                add_element(sheet, value->type == CREEL_LIST ? "value" : member->key, member);
        }
    } else {
        creel__buffer_add_char(out, '>');
        add_escaped(out, creel__cell_text(sheet, value), false);
    }
    creel__buffer_add_text(out, "</");
    creel__buffer_add_text(out, tag);
    creel__buffer_add_char(out, '>');
}

static void begin(creel__sheet *sheet)
{
    creel__buffer_add_text(&sheet->out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<items>\n");
}

static void add_item(creel__sheet *sheet, const creel_value *const *cells)
{
    creel__buffer_add_text(&sheet->out, "<item>");
    for (size_t i = 0; i < sheet->width; i++)
        if (cells[i] && cells[i]->type != CREEL_NULL)
            add_element(sheet, sheet->names[i], cells[i]);
    creel__buffer_add_text(&sheet->out, "</item>\n");
}

static void end(creel__sheet *sheet)
{
    creel__buffer_add_text(&sheet->out, "</items>\n");
}

const creel__format creel__xml_format = {
    .name = "xml", .begin = begin, .row = add_item, .end = end};

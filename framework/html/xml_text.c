/* xml_text.c: character and entity references in XML.
 *
 * An entity's value is text, expanded once when it is declared, and every use is paid for from one
 * budget. Past that, a reference stays as it was written. */
#include "html/xml.h"

#include "html/parser/entities.h"

#include <unicode/utf8.h>

enum {
    MAX_REFERENCE_BYTES = 64
};

static bool add_numbered(creel__buffer *out, creel__span digits)
{
    bool hex = digits.len && (digits.data[0] | 0x20) == 'x';
    uint32_t code = 0;

    for (size_t i = hex; i < digits.len; i++) {
        int digit = creel__ascii_hex(digits.data[i]);

        if (digit < 0 || (!hex && digit > 9) || code > 0x10FFFF)
            return false;
        code = code * (hex ? 16 : 10) + (uint32_t)digit;
    }
    if (code == 0 || code > 0x10FFFF || U_IS_SURROGATE(code))
        return false;

    char *end = creel__buffer_reserve(out, U8_MAX_LENGTH);
    size_t len = 0;

    U8_APPEND_UNSAFE(end, len, code);
    out->len += len;
    return true;
}

/* XML's own five are among HTML's, and feeds use the others without declaring them. */
static bool add_html_entity(creel__buffer *out, creel__span name)
{
    if (!creel__ascii_letter(name.data[0]) || name.len >= CREEL__LONGEST_ENTITY)
        return false;

    const uint16_t *range = &creel__html_entity_starts[name.data[0] - 'A'];
    for (size_t low = range[0], high = range[1]; low < high;) {
        size_t middle = (low + high) / 2;
        int order = memcmp(name.data, creel__html_entities[middle].name, name.len + 1);

        if (order == 0) {
            creel__buffer_add_text(out, creel__html_entities[middle].text);
            return true;
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

/* A semicolon follows the name. */
static bool add_referent(creel__buffer *out, creel__span name, creel__xml_entities *entities)
{
    if (name.data[0] == '#')
        return add_numbered(out, (creel__span){name.data + 1, name.len - 1});

    const creel__span *value = creel__table_get(&entities->declared, name.data, name.len);
    if (!value)
        return add_html_entity(out, name);
    if (value->len > entities->budget)
        return false;
    entities->budget -= value->len;
    creel__buffer_add(out, value->data, value->len);
    return true;
}

/* `at` is just past an ampersand. Returns where the text goes on. */
static const char *add_reference(creel__buffer *out, const char *at, const char *end,
                                 creel__xml_entities *entities)
{
    size_t left = (size_t)(end - at);
    const char *semicolon =
        memchr(at, ';', left < MAX_REFERENCE_BYTES ? left : MAX_REFERENCE_BYTES);

    if (semicolon && add_referent(out, (creel__span){at, (size_t)(semicolon - at)}, entities))
        return semicolon + 1;
    creel__buffer_add_char(out, '&');
    return at;
}

void creel__xml_add_text(creel__buffer *out, creel__span raw, creel__xml_place place,
                         creel__xml_entities *entities)
{
    const char *at = raw.data, *end = raw.data + raw.len;

    while (at < end) {
        const char *plain = at;

        while (at < end && *at != '&' && (unsigned char)*at >= ' ')
            at++;
        creel__buffer_add(out, plain, (size_t)(at - plain));
        if (at == end)
            break;

        char c = *at++;
        if (c == '&' && place != CREEL__XML_CDATA)
            at = add_reference(out, at, end, entities);
        else if (c == '\0' || (c == '\r' && at < end && *at == '\n'))
            continue;
        else if (place == CREEL__XML_ATTRIBUTE && creel__ascii_space(c))
            creel__buffer_add_char(out, ' ');
        else
            creel__buffer_add_char(out, c == '\r' ? '\n' : c);
    }
}

void creel__xml_declare_entity(creel__xml_entities *entities, creel__span declaration)
{
    const char *at = declaration.data, *end = at + declaration.len;

    while (at < end && creel__ascii_space(*at))
        at++;

    const char *name = at;
    while (at < end && !creel__ascii_space(*at))
        at++;

    size_t name_len = (size_t)(at - name);
    while (at < end && creel__ascii_space(*at))
        at++;

    /* Parameter entities and external ones have a word here. */
    const char *close = at < end && (*at == '"' || *at == '\'')
                            ? memchr(at + 1, *at, (size_t)(end - at - 1))
                            : NULL;
    if (!close || creel__table_get(&entities->declared, name, name_len))
        return;

    creel__span *value = creel__arena_alloc(entities->arena, sizeof *value);
    creel__buffer text = {0};

    creel__xml_add_text(&text, (creel__span){at + 1, (size_t)(close - at - 1)}, CREEL__XML_CONTENT,
                        entities);
    value->len = text.len;
    value->data = creel__buffer_move(&text, entities->arena);
    creel__table_put(&entities->declared, name, name_len)->value = value;
}

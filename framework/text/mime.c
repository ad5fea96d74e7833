#include "text/mime.h"

#include "text/ascii.h"
#include "text/charset.h"

#include <strings.h>

enum {
    SNIFFED_BYTES = 1445
};

static size_t token_length(const char *text)
{
    size_t len = 0;

    while (creel__ascii_letter(text[len]) || creel__ascii_digit(text[len]) ||
           (text[len] && strchr("!#$%&'*+-.^_`|~", text[len])))
        len++;
    return len;
}

/* The next comma that is not inside quotes, or the end. */
static const char *value_end(const char *at)
{
    for (bool quoted = false; *at && (quoted || *at != ','); at++) {
        if (*at == '"')
            quoted = !quoted;
        else if (quoted && *at == '\\' && at[1])
            at++;
    }
    return at;
}

static void add_value(creel__mime *mime, creel__span value)
{
    const char *charset = creel__charset_of_content_type(value);
    size_t type_len = token_length(value.data);
    size_t subtype_len = value.data[type_len] == '/' ? token_length(value.data + type_len + 1) : 0;
    creel__span essence = {value.data, type_len + 1 + subtype_len};

    if (!type_len || !subtype_len || creel__ascii_equals(essence, "*/*")) {
        if (!mime->charset)
            mime->charset = charset; /* as in "text/html, charset=utf-8" */
        return;
    }
    if (charset || essence.len != mime->essence.len ||
        strncasecmp(essence.data, mime->essence.data, essence.len) != 0)
        mime->charset = charset;
    mime->essence = essence;
}

void creel__mime_add(creel__mime *mime, const char *header)
{
    for (const char *end;; header = end + 1) {
        header += strspn(header, " \t");
        end = value_end(header);
        add_value(mime, (creel__span){header, (size_t)(end - header)});
        if (!*end)
            return;
    }
}

bool creel__mime_is_unknown(const char *type)
{
    return !*type || strcmp(type, "unknown/unknown") == 0 ||
           strcmp(type, "application/unknown") == 0;
}

static creel__span from(creel__span text, const char *at)
{
    return (creel__span){at, text.len - (size_t)(at - text.data)};
}

/* The first start tag, without its brackets. */
static creel__span root_tag(creel__span text)
{
    for (const char *open; text.len && (open = memchr(text.data, '<', text.len));) {
        text = from(text, open + 1);

        const char *closer = creel__ascii_begins(text, "!--") ? "-->" : ">";
        const char *close = memmem(text.data, text.len, closer, strlen(closer));

        if (!close)
            break;
        if (creel__ascii_letter(*text.data))
            return (creel__span){text.data, (size_t)(close - text.data)};
        text = from(text, close);
    }
    return creel__span_of("");
}

/* A browser shows XML as a page when its elements are HTML's. */
static creel__markup xml_or_xhtml(creel__span start)
{
    static const char space[] = "http://www.w3.org/1999/xhtml";
    creel__span root = root_tag(start);

    return creel__ascii_begins(root, "html") && memmem(root.data, root.len, space, strlen(space))
               ? CREEL__XHTML_MARKUP
               : CREEL__XML_MARKUP;
}

/* The standard lists seventeen tags that a page may begin with. Any tag will do here, and so will a
 * byte order mark, since to take a page for plain text would lose its links. */
static creel__markup sniff(creel__span start)
{
    const char *marked = creel__charset_of_bom(start);

    if (marked && strcmp(marked, "UTF-8") != 0)
        return memchr(start.data, '<', start.len) ? CREEL__HTML_MARKUP : CREEL__NOT_MARKUP;
    start = creel__ascii_trim(marked ? from(start, start.data + 3) : start);
    if (creel__ascii_begins(start, "<?xml"))
        return creel__ascii_begins(root_tag(start), "html") ? CREEL__XHTML_MARKUP
                                                            : CREEL__XML_MARKUP;
    return !start.len || *start.data == '<' ? CREEL__HTML_MARKUP : CREEL__NOT_MARKUP;
}

creel__markup creel__mime_markup(const char *type, creel__span body, bool may_sniff)
{
    creel__span start = {body.data, body.len < SNIFFED_BYTES ? body.len : SNIFFED_BYTES};
    size_t len = strlen(type);

    if (strcmp(type, "text/html") == 0)
        return CREEL__HTML_MARKUP;
    if (strcmp(type, "application/xhtml+xml") == 0)
        return CREEL__XHTML_MARKUP;
    if (len > 4 && (strcmp(type + len - 4, "/xml") == 0 || strcmp(type + len - 4, "+xml") == 0))
        return xml_or_xhtml(start);
    return may_sniff && creel__mime_is_unknown(type) ? sniff(start) : CREEL__NOT_MARKUP;
}

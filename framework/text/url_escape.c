/* url_escape.c: percent-encoding, by the URL Standard's sets. */
#include "text/charset.h"
#include "text/url_parts.h"

enum {
    F = CREEL__IN_FRAGMENT,
    Q = CREEL__IN_QUERY,
    P = CREEL__IN_PATH,
    U = CREEL__IN_USERINFO,
    H = CREEL__IN_HOST,
    ANYWHERE = F | Q | P | U | H,
    UPPER = ANYWHERE | CREEL__IN_FORM | CREEL__UNRESERVED,
    PLAIN = UPPER | CREEL__IN_PLAIN_HOST
};

/* clang-format off */
const uint8_t creel__url_places[256] = {
    ['a' ... 'z'] = PLAIN, ['0' ... '9'] = PLAIN, ['-'] = PLAIN, ['.'] = PLAIN, ['_'] = PLAIN,
    ['A' ... 'Z'] = UPPER,
    ['~'] = ANYWHERE | CREEL__UNRESERVED,
    ['*'] = ANYWHERE | CREEL__IN_FORM,
    ['!'] = ANYWHERE, ['$'] = ANYWHERE, ['&'] = ANYWHERE, ['('] = ANYWHERE, [')'] = ANYWHERE,
    ['+'] = ANYWHERE, [','] = ANYWHERE,
    ['\''] = F | P | U | H,
    ['%'] = F | Q | P | U,
    [';'] = F | Q | P | H, ['='] = F | Q | P | H,
    ['/'] = F | Q | P, [':'] = F | Q | P, ['@'] = F | Q | P,
    ['['] = F | Q | P, [']'] = F | Q | P, ['|'] = F | Q | P,
    ['{'] = F | Q | H, ['}'] = F | Q | H,
    ['?'] = F | Q, ['\\'] = F | Q, ['^'] = F | Q,
    ['`'] = Q | H,
    ['"'] = H,
    ['#'] = F,
};
/* clang-format on */

void creel__url_escape(creel__buffer *out, creel__span text, creel__url_place place)
{
    char *to = creel__buffer_reserve(out, 3 * text.len);

    for (size_t i = 0; i < text.len; i++) {
        if (creel__url_allows(text.data[i], place))
            *to++ = text.data[i];
        else if (text.data[i] == ' ' && place == CREEL__IN_FORM)
            *to++ = '+';
        else
            to = creel__url_put_escape(to, (uint8_t)text.data[i]);
    }
    out->len = (size_t)(to - out->data);
}

void creel__url_unescape(creel__buffer *out, creel__span text, bool plus_is_space)
{
    char *to = creel__buffer_reserve(out, text.len);

    for (size_t i = 0; i < text.len; i++) {
        int escaped = creel__url_escape_at(text.data + i, text.data + text.len);

        if (escaped >= 0) {
            *to++ = (char)escaped;
            i += 2;
        } else {
            *to++ = text.data[i] == '+' && plus_is_space ? ' ' : text.data[i];
        }
    }
    out->len = (size_t)(to - out->data);
}

const char *creel__url_unescaped(creel__arena *arena, creel__span text)
{
    creel__buffer plain = {0};

    creel__url_unescape(&plain, text, false);
    return creel__buffer_move(&plain, arena);
}

void creel__url_form_encode(creel__buffer *out, creel__span text, const char *charset)
{
    creel__buffer bytes = {0};

    if (charset && !creel__is_ascii(text)) {
        creel__charset_encode(&bytes, text, charset);
        text = (creel__span){bytes.data, bytes.len};
    }
    creel__url_escape(out, text, CREEL__IN_FORM);
    creel__buffer_free(&bytes);
}

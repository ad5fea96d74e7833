#include "extract/style_links.h"

#include <stdlib.h>
#include <strings.h>
#include <unicode/utf8.h>

#define SPACE " \t\r\n\f"

enum {
    MOST_ESCAPE_DIGITS = 6
};

/* `at` is just past the backslash. Returns what follows the escape. */
static const char *add_escaped(creel__buffer *out, const char *at)
{
    char digits[MOST_ESCAPE_DIGITS + 1] = {0};
    size_t len = 0;

    for (; len < MOST_ESCAPE_DIGITS && at[len] && strchr("0123456789abcdefABCDEF", at[len]); len++)
        digits[len] = at[len];
    if (!len) {
        if (*at && *at != '\n')
            creel__buffer_add_char(out, *at);
        return at + (*at != '\0');
    }

    uint32_t code = (uint32_t)strtoul(digits, NULL, 16);
    uint8_t bytes[U8_MAX_LENGTH];
    size_t count = 0;

    if (!code || code > 0x10ffff || U_IS_SURROGATE(code))
        code = 0xfffd;
    U8_APPEND_UNSAFE(bytes, count, code);
    creel__buffer_add(out, bytes, count);
    return at + len + (at[len] && strchr(SPACE, at[len]));
}

/* Reads a string, or else the bare inside of a url(), up to its parenthesis. */
static void read_text(creel__style_scan *scan, creel__buffer *out)
{
    const char *at = scan->at;
    bool quoted = *at == '"' || *at == '\'';
    const char *stops = !quoted ? "\\)" : *at == '"' ? "\\\"\n" : "\\'\n";

    for (at += quoted;; at = add_escaped(out, at + 1)) {
        size_t len = strcspn(at, stops);

        creel__buffer_add(out, at, len);
        if (*(at += len) != '\\')
            break;
    }
    scan->at = at + (quoted && *at);
}

static bool take_word(creel__style_scan *scan, const char *word)
{
    if ((*scan->at | 0x20) != (*word | 0x20) || strncasecmp(scan->at, word, strlen(word)) != 0)
        return false;
    scan->at += strlen(word);
    return true;
}

const char *creel__style_next_link(creel__style_scan *scan, creel__arena *arena)
{
    creel__buffer text = {0};
    bool after_import = false;

    while (*(scan->at += strspn(scan->at, SPACE))) {
        bool is_link = false;

        text.len = 0;
        if (take_word(scan, "/*")) {
            const char *end = strstr(scan->at, "*/");

            scan->at = end ? end + 2 : strchr(scan->at, '\0');
            continue;
        }
        if (take_word(scan, "@import")) {
            after_import = true;
            continue;
        }
        if (take_word(scan, "@namespace")) { /* its url() is only a name */
            scan->at += strcspn(scan->at, ";");
        } else if (take_word(scan, "url(")) {
            scan->depth++;
            scan->at += strspn(scan->at, SPACE);
            read_text(scan, &text);
            is_link = true;
        } else if (take_word(scan, "image-set(")) {
            scan->set_depth = ++scan->depth;
        } else if (*scan->at == '"' || *scan->at == '\'') {
            read_text(scan, &text);
            is_link = after_import || (scan->set_depth && scan->depth == scan->set_depth);
        } else {
            char c = *scan->at++;

            scan->at += c == '\\' && *scan->at;
            scan->depth += c == '(';
            if (c == ')' && scan->depth && scan->depth-- == scan->set_depth)
                scan->set_depth = 0;
        }
        after_import = false;
        if (is_link && text.len && *text.data != '#')
            return creel__buffer_move(&text, arena);
    }
    creel__buffer_free(&text);
    return NULL;
}

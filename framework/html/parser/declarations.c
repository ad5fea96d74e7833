/* declarations.c: comments, doctypes and CDATA sections. */
#include "html/parser/tokenizer.h"

static const char *find_or_end(const char *at, const char *end, char byte)
{
    const char *found = memchr(at, byte, end - at);

    return found ? found : end;
}

static bool ends_with(const char *start, const char *end, const char *suffix)
{
    size_t len = strlen(suffix);

    return (size_t)(end - start) >= len && memcmp(end - len, suffix, len) == 0;
}

/* `start` is after the "<!--". Returns where the next token begins. */
static const char *read_comment(const char *start, const char *end, creel__span *text)
{
    *text = (creel__span){start, 0};
    if (begins_with(start, end, ">"))
        return start + 1;
    if (begins_with(start, end, "->"))
        return start + 2;
    for (const char *at = start; (at = memchr(at, '>', end - at)); at++) {
        size_t closer = ends_with(start, at, "--") ? 2 : ends_with(start, at, "--!") ? 3 : 0;

        if (closer) {
            *text = span_between(start, at - closer);
            return at + 1;
        }
    }

    /* The page may end in the middle of the closer. */
    *text = span_between(start, end);
    text->len -= ends_with(start, end, "--!")  ? 3
                 : ends_with(start, end, "--") ? 2
                                               : ends_with(start, end, "-");
    return end;
}

static const char *read_cdata(const char *start, const char *end, creel__span *text)
{
    const char *closer = memmem(start, end - start, "]]>", 3);

    *text = span_between(start, closer ? closer : end);
    return closer ? closer + 3 : end;
}

/* Reads a quoted identifier and the space after it. NULL if it is missing or left open. */
static const char *read_identifier(creel__arena *arena, const char *at, const char *end,
                                   const char **identifier)
{
    at = skip_spaces(at, end);
    if (at == end || (*at != '"' && *at != '\''))
        return NULL;

    const char *quote = find_or_end(at + 1, end, *at);
    creel__span text = creel__html_decode(arena, span_between(at + 1, quote), DECODE_CONTROLS);
    *identifier = creel__arena_copy(arena, text.data, text.len);
    return quote == end ? NULL : skip_spaces(quote + 1, end);
}

/* Reads from after "<!DOCTYPE" to `end`, which is the first '>' unless the page was `cut` short.
 * Returns whether the doctype is sound. */
static bool read_doctype(creel__arena *arena, const char *at, const char *end, bool cut,
                         creel__token *token)
{
    const char *name = at = skip_spaces(at, end);

    token->doctype.name = token->doctype.public_id = token->doctype.system_id = NULL;
    if (at == end)
        return false;
    while (at < end && !is_html_space(*at))
        at++;
    token->doctype.name = creel__html_decode_name(arena, span_between(name, at)).data;
    at = skip_spaces(at, end);
    if (at == end)
        return !cut;

    if (begins_with(at, end, "public")) {
        at = read_identifier(arena, at + strlen("public"), end, &token->doctype.public_id);
        if (!at || at == end)
            return at && !cut;
    } else if (begins_with(at, end, "system")) {
        at += strlen("system");
    } else {
        return false;
    }
    at = read_identifier(arena, at, end, &token->doctype.system_id);
    return at && (at < end || !cut);
}

void creel__html_read_declaration(creel__tokenizer *tokenizer, creel__token *token)
{
    const char *at = tokenizer->at, *end = tokenizer->end;

    token->kind = TOKEN_COMMENT;
    token->tag = TAG_OTHER;
    token->decoding = DECODE_CONTROLS;
    if (begins_with(at, end, "<!--")) {
        tokenizer->at = read_comment(at + 4, end, &token->text);
        return;
    }
    if (tokenizer->allow_cdata && end - at >= 9 && memcmp(at, "<![CDATA[", 9) == 0) {
        token->kind = TOKEN_TEXT;
        token->decoding = DECODE_KEEP_NUL;
        tokenizer->at = read_cdata(at + 9, end, &token->text);
        return;
    }

    const char *closer = find_or_end(at, end, '>');
    tokenizer->at = closer == end ? end : closer + 1;
    if (begins_with(at, closer, "<!doctype")) {
        token->kind = TOKEN_DOCTYPE;
        token->doctype.force_quirks =
            !read_doctype(tokenizer->arena, at + 9, closer, closer == end, token);
    } else {
        token->text = span_between(at + (at[1] == '?' ? 1 : 2), closer);
    }
}

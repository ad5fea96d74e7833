/* xhtml.c: rewrites what XML reads differently from HTML, so that one parser serves both.
 *
 * In XHTML any element may close itself, and CDATA sections are text. Read as HTML, <script/> or
 * <title/> would swallow the rest of the page. */
#include "html/document.h"
#include "html/parser/tokenizer.h"

static void add_escaped(creel__buffer *out, creel__span text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '<' || text.data[i] == '&')
            creel__buffer_add_text(out, text.data[i] == '<' ? "&lt;" : "&amp;");
        else
            creel__buffer_add_char(out, text.data[i]);
    }
}

creel__span creel__xhtml_as_html(creel__arena *arena, creel__span text)
{
    creel__tokenize_fn *tokenize = creel__html_tokenize_fn();
    creel__tokenizer tokenizer = {
        .at = text.data, .end = text.data + text.len, .arena = arena, .allow_cdata = true};
    const char *copied = text.data;
    creel__buffer out = {0};
    creel__token token;

    if (!creel__may_take(2 * text.len, "its text"))
        return creel__span_of("");
    while (tokenizer.at < tokenizer.end) {
        const char *start = tokenizer.at;
        bool in_markup = tokenizer.content == CONTENT_MARKUP;

        tokenize(&tokenizer, &token);
        if (token.kind == TOKEN_EOF)
            break;
        if (token.kind == TOKEN_TEXT && in_markup &&
            begins_with(start, tokenizer.end, "<![cdata[")) {
            creel__buffer_add(&out, copied, (size_t)(start - copied));
            add_escaped(&out, token.text);
            copied = tokenizer.at;
        } else if (token.kind == TOKEN_START && token.self_closing && !tag_is(token.tag, IS_VOID)) {
            creel__buffer_add(&out, copied, (size_t)(tokenizer.at - strlen("/>") - copied));
            creel__buffer_printf(&out, "></%.*s>", (int)token.text.len, token.text.data);
            copied = tokenizer.at;
        } else if (token.kind == TOKEN_START &&
                   (token.tag == TAG_SCRIPT || token.tag == TAG_STYLE)) {
            creel__html_enter(&tokenizer, token.tag);
        }
    }
    if (copied == text.data)
        return text;
    creel__buffer_add(&out, copied, (size_t)(tokenizer.end - copied));

    size_t len = out.len;
    return (creel__span){creel__buffer_move(&out, arena), len};
}

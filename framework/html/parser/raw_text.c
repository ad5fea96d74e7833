/* raw_text.c: the content of scripts, styles and the other elements that hold no markup. */
#include "html/parser/tokenizer.h"

void creel__html_enter(creel__tokenizer *tokenizer, creel__tag tag)
{
    switch (tag) {
    case TAG_TITLE:
    case TAG_TEXTAREA:
        tokenizer->content = CONTENT_RCDATA;
        break;
    case TAG_STYLE:
    case TAG_XMP:
    case TAG_IFRAME:
    case TAG_NOEMBED:
    case TAG_NOFRAMES:
        tokenizer->content = CONTENT_RAWTEXT;
        break;
    case TAG_SCRIPT:
        tokenizer->content = CONTENT_SCRIPT;
        break;
    case TAG_PLAINTEXT:
        tokenizer->content = CONTENT_PLAINTEXT;
        break;
    default:
        return;
    }
    tokenizer->closing_name = creel__tag_names[tag];
}

static bool is_whole_name(const char *at, const char *end, const char *name)
{
    if (!name || !begins_with(at, end, name))
        return false;
    at += strlen(name);
    return at < end && (*at == '>' || *at == '/' || is_html_space(*at));
}

/* `at` is at a '<'. */
static bool is_end_tag(const char *at, const char *end, const char *name)
{
    return end - at > 2 && at[1] == '/' && is_whole_name(at + 2, end, name);
}

static const char *find_end_tag(const char *at, const char *end, const char *name)
{
    for (; (at = memchr(at, '<', end - at)); at++) {
        if (is_end_tag(at, end, name))
            return at;
    }
    return end;
}

/* After "<!--", a "<script>" hides the next "</script>". Returns where the "-->" ends, or where
 * the element does. */
static const char *skip_script_comment(const char *at, const char *end, const char *name)
{
    bool nested = false;

    for (; at < end; at++) {
        if (*at == '>' && at[-1] == '-' && at[-2] == '-')
            return at + 1;
        if (*at != '<')
            continue;
        if (nested)
            nested = !is_end_tag(at, end, "script");
        else if (is_end_tag(at, end, name))
            return at;
        else
            nested = is_whole_name(at + 1, end, "script");
    }
    return end;
}

static const char *find_script_end(const char *at, const char *end, const char *name)
{
    while ((at = memchr(at, '<', end - at))) {
        if (is_end_tag(at, end, name))
            return at;
        if (end - at >= 4 && memcmp(at, "<!--", 4) == 0)
            at = skip_script_comment(at + 4, end, name);
        else
            at++;
    }
    return end;
}

bool creel__html_read_raw_text(creel__tokenizer *tokenizer, creel__token *token)
{
    const char *start = tokenizer->at, *end = tokenizer->end;

    if (tokenizer->content == CONTENT_SCRIPT)
        end = find_script_end(start, end, tokenizer->closing_name);
    else if (tokenizer->content != CONTENT_PLAINTEXT)
        end = find_end_tag(start, end, tokenizer->closing_name);
    token->kind = TOKEN_TEXT;
    token->tag = TAG_OTHER;
    token->text = span_between(start, end);
    token->decoding = tokenizer->content == CONTENT_RCDATA ? DECODE_REFERENCES : DECODE_CONTROLS;
    tokenizer->content = CONTENT_MARKUP;
    tokenizer->at = end;
    return end > start;
}

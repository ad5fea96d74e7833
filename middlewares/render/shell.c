#include "shell.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Bytes of text, not counting white space. A page with an empty element for an app to fill may have
 * a menu and a footer around that. */
enum {
    LITTLE_TEXT = 60,
    TEXT_AROUND_APP = 1000
};

typedef struct scan {
    const char *at, *end;
    size_t text;
    uint32_t scripts;
    bool hashes_scripts, has_link, has_empty_app;
} scan;

static bool begins(const char *at, const char *end, const char *word)
{
    return (size_t)(end - at) >= strlen(word) && strncasecmp(at, word, strlen(word)) == 0;
}

/* `end` if it is not there. The word begins with a sign. */
static const char *find(const char *at, const char *end, const char *word)
{
    while ((at = memchr(at, *word, (size_t)(end - at))) && !begins(at, end, word))
        at++;
    return at ? at : end;
}

static bool is_tag(const char *tag, const char *end, const char *name)
{
    return tag < end && (*tag | 0x20) == *name && begins(tag, end, name) &&
           (tag + strlen(name) == end || isspace(tag[strlen(name)] & 0xff));
}

static bool has_attribute_value(const char *tag, const char *end, const char *name,
                                const char *const *values)
{
    const char *at = find(tag, end, name);

    if (at == end)
        return false;
    at += strlen(name);
    at += at < end && (*at == '"' || *at == '\'');
    for (; *values; values++) {
        if (begins(at, end, *values))
            return true;
    }
    return false;
}

static bool is_app(const char *tag, const char *end)
{
    static const char *const ids[] = {"root",      "app",    "__next", "__nuxt",
                                      "___gatsby", "svelte", NULL};

    return is_tag(tag, end, "app-root") || has_attribute_value(tag, end, " id=", ids);
}

static bool is_code(const char *tag, const char *end)
{
    static const char *const types[] = {"module", "text/javascript", "application/javascript",
                                        NULL};

    return find(tag, end, " type=") == end || has_attribute_value(tag, end, " type=", types);
}

static void hash_letters(scan *page, const char *at, const char *end, bool skips_strings)
{
    for (; at < end; at++) {
        const char *close = skips_strings && (*at == '"' || *at == '\'')
                                ? memchr(at + 1, *at, (size_t)(end - at - 1))
                                : NULL;

        if (close)
            at = close;
        else if (isalpha(*at & 0xff))
            page->scripts = (page->scripts ^ (uint8_t)*at) * 16777619U;
    }
}

/* Only the file's name counts, since pages at other depths reach it by other paths. */
static void note_script(scan *page, const char *tag, const char *tag_end, const char *code_end)
{
    const char *source = find(tag, tag_end, " src="), *name = source, *at = source;

    for (at += at < tag_end; at < tag_end && *at != '?' && !isspace(*at & 0xff); at++)
        name = *at == '/' || *at == '=' ? at : name;
    if (page->hashes_scripts) {
        hash_letters(page, name, at, false);
        hash_letters(page, tag_end, code_end, true);
    }
    page->scripts |= 1;
}

static void read_tag(scan *page)
{
    static const char *const unseen[] = {"</script",   "</style",    "</title",
                                         "</noscript", "</template", "</svg"};
    const char *tag = page->at + 1;
    const char *end = find(tag, page->end, begins(tag, page->end, "!--") ? "-->" : ">");

    page->at = end + (end < page->end) * (end < page->end && *end == '-' ? 3 : 1);
    page->has_link |= is_tag(tag, end, "a");
    for (size_t i = 0; i < sizeof unseen / sizeof *unseen; i++) {
        if (is_tag(tag, end, unseen[i] + strlen("</"))) {
            page->at = find(page->at, page->end, unseen[i]);
            if (i == 0 && is_code(tag, end))
                note_script(page, tag, end, page->at);
            return;
        }
    }
    while (page->at < page->end && isspace(*page->at & 0xff))
        page->at++;
    page->has_empty_app |= begins(page->at, page->end, "</") && is_app(tag, end);
}

creel__outline creel__page_outline(const char *html, size_t len, bool whole)
{
    scan page = {.at = html, .end = html + len, .hashes_scripts = whole};

    while (page.at < page.end && (whole || page.text < TEXT_AROUND_APP)) {
        if (*page.at == '<')
            read_tag(&page);
        else
            page.text += !isspace(*page.at++ & 0xff);
    }

    bool is_empty = page.has_empty_app ? page.text < TEXT_AROUND_APP
                                       : page.text < LITTLE_TEXT && !page.has_link;
    return (creel__outline){page.scripts && is_empty, page.scripts};
}

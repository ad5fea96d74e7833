/* about.c: a page's title, language and picture. */
#include "extract/auto/product.h"

#include "extract/values.h"

#include <creel/text.h>

#include <stdlib.h>

enum {
    MAX_TITLE_BYTES = 1000,
    MAX_PARTS = 12,
    SMALLEST_PICTURE = 100
};

const creel_value *creel__main_work(creel__reading *self)
{
    static const char *const types[] = {"Article", "Recipe",       "Question",
                                        "Review",  "Report",       "HowTo",
                                        "WebPage", "CreativeWork", "VideoObject"};
    const creel__structured *data = creel__reading_structured(self);
    const char *headline = creel__reading_headline(self);

    for (size_t i = 0; i < CREEL__COUNT(types); i++) {
        const creel_value *best = NULL;
        float best_likeness = -1;
        size_t count = 0;

        for (size_t at = 0; at < data->things.count && data->things.list[at].depth < 2; at++) {
            const creel_value *thing = data->things.list[at].map;

            if (!creel__thing_is(thing, creel__span_of(types[i])) ||
                (data->things.list[at].depth && i > 2))
                continue;

            const char *name = creel__thing_text(data, thing, "headline");
            float likeness =
                creel__likeness(name ? name : creel__thing_text(data, thing, "name"), headline);
            count++;
            if (likeness > best_likeness + 0.1f) {
                best = thing;
                best_likeness = likeness;
            }
        }
        /* Many works, and none with the page's heading, are a listing. */
        if (best && (count < 3 || best_likeness > 0.4f))
            return best;
    }
    return NULL;
}

/* The bytes of the separator at `at`, as in "Page | Site"; or 0. */
static size_t separator_at(const char *at)
{
    static const char *const separators[] = {" | ", " - ", " – ",  " — ", " · ", " • ",
                                             " » ", " « ", " :: ", " / ", " > ", " : ",
                                             "｜",  "|",   " ‹ ",  " › "};

    for (size_t i = 0; i < CREEL__COUNT(separators); i++)
        if (strncmp(at, separators[i], strlen(separators[i])) == 0)
            return strlen(separators[i]);
    return 0;
}

static const char *letters_of(const char *text, size_t len)
{
    char *letters = creel__arena_alloc(creel__scope_arena(), len + 1), *to = letters;

    for (size_t i = 0; i < len; i++)
        if (text[i] & 0x80 || creel__ascii_letter(text[i]) || creel__ascii_digit(text[i]))
            *to++ = creel__ascii_lower(text[i]);
    *to = '\0';
    return letters;
}

static bool names_the_site(creel__reading *self, creel__span part)
{
    const char *site =
        creel__declared(creel__reading_outline(self), "og:site_name application-name");
    const char *letters = letters_of(part.data, part.len);
    const creel__url *url = &self->base.url;

    if (creel__likeness(letters, site ? letters_of(site, strlen(site)) : NULL) > 0.7f)
        return true;
    letters += strncmp(letters, "the", 3) == 0 ? 3 : 0;
    return url->text && strlen(letters) >= 3 &&
           strstr(letters_of(url->text + url->host_start, url->host_end - url->host_start),
                  letters);
}

const char *creel__without_site_name(creel__reading *self, const char *title, bool surely_has_it)
{
    creel__span parts[MAX_PARTS];
    size_t count = 0;
    const char *start = title;

    if (!title || strlen(title) > MAX_TITLE_BYTES)
        return title;

    /* Chinese sites join the parts with no spaces. */
    bool is_tight = (uint8_t)*title >= 0xe3 && !strchr(title, '|') && !strstr(title, " - ");
    for (const char *at = title;; at++) {
        size_t len = count + 1 == MAX_PARTS                                     ? 0
                     : is_tight && (*at == '_' || (*at == '-' && at[1] & 0x80)) ? 1
                                                                                : separator_at(at);

        if (*at && !len)
            continue;
        parts[count++] = creel__ascii_trim((creel__span){start, (size_t)(at - start)});
        if (!*at)
            break;
        start = at + len;
        at = start - 1;
    }

    size_t first = 0, end = count;
    while (end > 1 && (!parts[end - 1].len || names_the_site(self, parts[end - 1])))
        end--;
    if (end > 1 && end == count && names_the_site(self, parts[0]))
        first++;
    /* A site's name mostly comes last, and is seldom long. */
    if (end == count && end > 1 && !first && surely_has_it) {
        if (parts[end - 1].len <= 30 || parts[end - 1].len < parts[0].len)
            end--;
        else
            first++;
    }
    return creel__plain_line(
        creel__arena_copy(creel__scope_arena(), parts[first].data,
                          (size_t)(parts[end - 1].data + parts[end - 1].len - parts[first].data)));
}

const char *creel__auto_title(creel__reading *self)
{
    const creel__outline *outline = creel__reading_outline(self);
    const char *headline = creel__reading_headline(self);
    const char *title = creel__plain_line(creel__declared_title(outline));
    const char *shared = creel__plain_line(creel__declared(outline, "og:title twitter:title"));
    bool is_site = headline && names_the_site(self, creel__span_of(headline));

    if (shared && title && names_the_site(self, creel__span_of(shared)))
        shared = NULL;

    const char *declared =
        shared ? creel__without_site_name(self, shared, title && strcmp(shared, title) == 0)
               : creel__without_site_name(self, title, true);
    if (!headline || (is_site && declared))
        return declared;
    if (!declared || creel__likeness(headline, declared) > 0.5f ||
        (title && strncmp(title, headline, strlen(headline)) == 0))
        return creel__without_site_name(self, headline, false);
    /* A heading that is only the end of the title is the site's name. */
    if (title && strstr(title, headline))
        return declared;
    return outline->boxes[outline->blocks[outline->headline].container].tag == TAG_H1 &&
                   !outline->blocks[outline->headline].linked_length
               ? headline
               : declared;
}

const char *creel__auto_language(creel__reading *self)
{
    const char *sources[] = {
        creel__node_language(self->root),
        creel__declared(creel__reading_outline(self), "content-language dc.language language"),
        creel__page_header(self->page, "Content-Language")};

    for (size_t i = 0; i < CREEL__COUNT(sources); i++) {
        const char *found =
            creel_regex(sources[i], "^\\s*([A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*)\\s*(?:$|[,;.])");
        char *tag = creel__arena_strdup(creel__scope_arena(), found);

        if (!tag)
            continue;
        for (char *at = tag; *at; at++)
            *at = *at == '_' ? '-' : at < tag + strcspn(tag, "-_") ? creel__ascii_lower(*at) : *at;
        return tag;
    }
    return NULL;
}

static const char *image_of(creel__reading *self, const creel_value *thing)
{
    const creel__structured *data = creel__reading_structured(self);
    const creel_value *image = creel__thing_value(data, thing, "image", 0);
    const char *link = creel_value_type(image) == CREEL_TEXT
                           ? creel__thing_text(data, thing, "image")
                           : creel__thing_text(data, image, "url");

    return link ? link : creel__thing_text(data, image, "contentUrl");
}

static const char *first_picture(creel__reading *self)
{
    const xmlNode *content = creel__xml_node(
        creel__copy_content(creel__reading_outline(self), creel__reading_content(self), true));

    for (const xmlNode *node = content; node; node = creel__node_next(node, content)) {
        if (creel__element_tag(node) != TAG_IMG)
            continue;

        const char *width = creel__attr_of(node, "width");
        const char *link = creel__image_link(self->arena, node);
        if (link && !(width && !strchr(width, '%') && strtol(width, NULL, 10) < SMALLEST_PICTURE))
            return link;
    }
    return NULL;
}

const char *creel__auto_image(creel__reading *self)
{
    const char *shared = creel__declared(creel__reading_outline(self),
                                         "og:image og:image:url twitter:image twitter:image:src");
    const char *url = creel__page_address(&self->base, shared);

    if (!url)
        url = creel__page_address(&self->base, image_of(self, creel__product_thing(self)));
    if (!url)
        url = creel__page_address(&self->base, image_of(self, creel__main_work(self)));
    return url ? url : creel__page_address(&self->base, first_picture(self));
}

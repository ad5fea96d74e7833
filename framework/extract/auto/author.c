/* author.c: who wrote a page, from its data or from its byline. */
#include "extract/auto/reading.h"

#include <creel/select.h>
#include <creel/text.h>

enum {
    MAX_AUTHORS = 10,
    MAX_NAME_BYTES = 100,
    MAX_BYLINE_BOXES = 24,
    BYLINE_REACH = 10 /* blocks from the headline */
};

#define BY "(?i:written by|posted by|story by|words by|by|von|par|por|door|di|author|autor|auteur)"
#define AUTHOR "(?:作者|著者|投稿者|執筆者?|작성자)"
#define NAME "\\p{Lu}[\\p{L}.'’-]*(?: (?:(?:de|van|von|der|and|und|&) )?\\p{Lu}[\\p{L}.'’-]*){1,5}"

/* The name in a byline, or NULL if the text is something else. */
static const char *name_in(const char *byline)
{
    const char *name =
        creel_regex(creel__plain_line(byline),
                    "^(?:" BY "[: ]+|(?:" AUTHOR "|文)[:：/] ?)?(.+?)"
                    "(?:,? (?:on|am|[|·•–—/-]|(?i:published|updated)) .*| ?[,|·•])?$");

    if (!name || strlen(name) > MAX_NAME_BYTES ||
        creel_regex_test(name, "(?i)://|^www\\.|^[@\\d\\W]+$|\\d{4}$|\\d:\\d|^(?:by|author|autor|"
                               "about\\b.*|(?:view |more |all )+(?:posts|articles).*)\\W*$"))
        return NULL;
    return name;
}

static const char *from_data(creel__reading *self)
{
    const creel__structured *data = creel__reading_structured(self);
    const creel_value *work = creel__main_work(self), *author;
    const char *all = NULL;

    for (size_t i = 0; i < MAX_AUTHORS && (author = creel__thing_value(data, work, "author", i));
         i++) {
        const char *name =
            name_in(author->type == CREEL_MAP ? creel__thing_text(data, author, "name")
                                              : creel_value_text(author));

        if (name && !(all && strstr(all, name)))
            all = all ? creel_format("%s, %s", all, name) : name;
    }
    return all;
}

static bool is_marked_as_author(const creel__box *box)
{
    return box->hints & HINT(BYLINE) ||
           (box->tag == TAG_A &&
            creel__has_word(creel__attr_of(box->node, "rel"), creel__span_of("author"), true));
}

static const char *from_marked_element(creel__reading *self)
{
    const uint64_t elsewhere = HINT(COMMENTS) | HINT(RELATED) | HINT(SIDEBAR) | HINT(NAVIGATION) |
                               HINT(REVIEW) | HINT(OVERLAY) | HINT(SLIDER);
    const creel__outline *outline = creel__reading_outline(self);
    const creel__bearing *bearings = creel__reading_bearings(self);
    bool is_article = creel__thing_is(creel__main_work(self), creel__span_of("Article"));
    const char *found = NULL;

    /* The innermost mark of the first byline is the closest to the name alone. */
    for (uint32_t i = 0, end = outline->box_count, tries = 0; i < end && tries < 50; i++) {
        const creel__box *box = &outline->boxes[i];

        bool is_far = box->first_block > (uint64_t)outline->headline + BYLINE_REACH;

        /* Far down a page that is no article, a byline is that of something which it lists. */
        if (!is_marked_as_author(box) || (is_far && !is_article) || bearings[i].hints & elsewhere ||
            box->end - i > MAX_BYLINE_BOXES || box->hints & (HINT(DATE) | HINT(CAPTION)))
            continue;
        tries++;

        const char *name = name_in(creel_node_spaced_text((const creel_node *)box->node));
        if (name && !creel_regex_test(name, "^(?:\\S+ ){9}|\\d \\D")) {
            found = name;
            end = box->end;
        }
    }
    return found;
}

static const char *from_line_near_headline(creel__reading *self)
{
    const creel__outline *outline = creel__reading_outline(self);

    for (uint32_t i = outline->headline + 1;
         i && i < outline->block_count && i <= outline->headline + BYLINE_REACH; i++) {
        creel__span text = creel__block_text(outline, i);
        const char *name = text.len > MAX_NAME_BYTES
                               ? NULL
                               : creel_regex(text.data, "(?|(?:^|[\\d,|·•] )" BY ":? (" NAME
                                                        ")|" AUTHOR "[:：] ?([^\\s|]+))");

        if (name)
            return name;
    }
    return NULL;
}

const char *creel__auto_author(creel__reading *self)
{
    const char *name = from_data(self);

    if (!name)
        name = name_in(creel__declared(creel__reading_outline(self),
                                       "citation_author dc.creator parsely-author byl author"));
    if (!name)
        name = from_marked_element(self);
    return name ? name : from_line_near_headline(self);
}

/* genre.c: what kind of page a page says that it is.
 *
 * Replies are the content of a thread, and teasers of a listing, but neither is an article's. Any
 * one declaration is often wrong, so each place where a page can say it has one vote. */
#include "extract/content/outline.h"

enum {
    MAX_NAME_BYTES = 400,
    MAX_TYPE_BYTES = 60,
    FEWEST_LISTED_POSTS = 3
};

static uint64_t genres_in(const char *names)
{
    return names ? creel__genres_in((creel__span){names, strnlen(names, MAX_NAME_BYTES)}) : 0;
}

static uint64_t by_linked_data(const creel__outline *outline)
{
    static const char key[] = "\"@type\"";
    uint64_t found = 0;

    for (size_t i = 0; i < outline->linked_data.count; i++)
        for (const char *at = outline->linked_data.list[i]; (at = strstr(at, key));) {
            at += strlen(key);
            at += strspn(at, ":[\" \n\t");

            size_t len = 0;
            while (len < MAX_TYPE_BYTES && at[len] && at[len] != '"')
                len++;
            found |= creel__genres_of_type((creel__span){at, len});
        }
    return found;
}

static const char *own_address(const creel__outline *outline)
{
    for (size_t i = 0; i < outline->declarations.count; i++) {
        const xmlNode *link = outline->declarations.list[i];

        if (creel__element_tag(link) == TAG_LINK &&
            creel__ascii_equals(creel__span_of(creel__attr_of(link, "rel")), "canonical"))
            return creel__attr_of(link, "href");
    }
    return creel__declared(outline, "og:url");
}

/* The last part of a path is a title, and may hold any word. */
static uint64_t by_address(const char *url)
{
    size_t len = url ? strnlen(url, MAX_NAME_BYTES) : 0;

    for (len -= len > 0; len && url[len - 1] != '/';)
        len--;
    return creel__genres_in((creel__span){url, len});
}

static uint64_t by_outer_classes(const creel__outline *outline)
{
    uint64_t found = 0;

    for (uint32_t i = 0; i < outline->box_count; i++) {
        const creel__box *box = &outline->boxes[i];

        if (box->tag == TAG_HTML || box->tag == TAG_BODY)
            found |= genres_in(creel__attr_of(box->node, "class")) |
                     genres_in(creel__attr_of(box->node, "id"));
        if (box->tag == TAG_BODY)
            break;
    }
    return found;
}

/* The hAtom microformat gives this class to the text of each of a blog's posts. */
static uint64_t by_microformat(const creel__outline *outline)
{
    unsigned posts = 0;

    for (uint32_t i = 0; i < outline->box_count; i++) {
        const creel__box *box = &outline->boxes[i];

        if (box->hints & HINT(BODY) && box->hints & HINT(ARTICLE) &&
            creel__has_word(creel__attr_of(box->node, "class"), creel__span_of("entry-content"),
                            false)) {
            posts++;
            i = box->end - 1;
        }
    }
    return posts >= FEWEST_LISTED_POSTS ? 1 << GENRE_LISTING : posts ? 1 << GENRE_ARTICLE : 0;
}

static uint64_t by_headline(const creel__outline *outline)
{
    enum {
        LEVELS = 6
    };

    if (outline->headline == CREEL__NO_BLOCK)
        return 0;

    uint32_t box = outline->blocks[outline->headline].box;
    uint64_t hints = creel__hints_near(outline, box, LEVELS);

    for (unsigned up = 0; up < LEVELS; up++, box = outline->boxes[box].parent)
        hints |= outline->boxes[box].tag == TAG_ARTICLE ? HINT(ARTICLE) : 0;
    return (hints & HINT(ARTICLE) ? 1 << GENRE_ARTICLE : 0) |
           (hints & HINT(PRODUCT) ? 1 << GENRE_PRODUCT : 0) |
           (hints & HINT(THREAD) ? 1 << GENRE_THREAD : 0);
}

void creel__count_genre_votes(const creel__outline *outline, uint8_t votes[GENRE_COUNT])
{
    const uint64_t ballots[] = {
        by_linked_data(outline) | outline->marked_genres | by_microformat(outline),
        genres_in(creel__declared(outline, "og:type")),
        creel__declared(outline, "article:published_time") ? 1 << GENRE_ARTICLE : 0,
        genres_in(creel__declared(outline, "generator")),
        by_address(own_address(outline)),
        by_outer_classes(outline),
        by_headline(outline)};

    for (size_t genre = 0; genre < GENRE_COUNT; genre++) {
        votes[genre] = 0;
        for (size_t i = 0; i < CREEL__COUNT(ballots); i++)
            votes[genre] += ballots[i] >> genre & 1;
    }
}

creel__genre creel__clear_genre(const creel__outline *outline)
{
    const uint8_t *votes = outline->genre_votes;
    unsigned article = votes[GENRE_ARTICLE];

    /* Shops and forums that run on a blog's software call every page an article. */
    if (votes[GENRE_THREAD] >= 2 && 2u * votes[GENRE_THREAD] >= article)
        return GENRE_THREAD;
    if (votes[GENRE_PRODUCT] >= 2 && votes[GENRE_PRODUCT] >= article)
        return votes[GENRE_LISTING] < 2 ? GENRE_PRODUCT : GENRE_LISTING;
    if (article >= 2 && article > 2u * votes[GENRE_THREAD] &&
        article > votes[GENRE_PRODUCT] + votes[GENRE_LISTING])
        return GENRE_ARTICLE;
    return votes[GENRE_LISTING] >= 2 ? GENRE_LISTING : GENRE_COUNT;
}

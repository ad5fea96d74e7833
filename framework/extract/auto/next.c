/* next.c: the link to a listing's next page.
 *
 * No one sign is enough: a slideshow has "next" buttons, and a blog marks the next post with
 * rel="next". So each link is weighed by its words, its markup, its neighbours and its URL. */
#include "extract/auto/pager.h"
#include "extract/auto/reading.h"

#include <creel/select.h>
#include <creel/text.h>

enum {
    MAX_LINK_BOXES = 12,
    MAX_LABEL_BYTES = 60,
    MAX_URL_BYTES = 2048,
    MAX_WEIGHED = 800,
    NEIGHBOUR_BOXES = 14,
    MOST_PAGES_OF_ONE_ITEM = 30
};

static const float enough = 4;

typedef struct finder {
    creel__reading *page;
    const creel__outline *outline;
    const char *url;           /* of the page, without its fragment; may be NULL */
    long number;               /* that the URL gives the page, or 1 */
    const char *declared;      /* by <link rel="next"> */
    bool links_back, links_on; /* some link in the text does */
    bool is_one_item;          /* the page is an article or a product */
    const char *successor;     /* the link with the number after that of the page */
    const char *onward;        /* a "Previous" link that leads further from the first page */
    const char *best;
    float best_score;
} finder;

static creel__span text_of(const creel__box *box)
{
    bool is_text = box->node->type == XML_TEXT_NODE;

    return creel__ascii_trim(creel__span_of(is_text ? (const char *)box->node->content : NULL));
}

static const char *without_fragment(const char *url)
{
    return url ? creel__arena_copy(creel__scope_arena(), url, strcspn(url, "#")) : NULL;
}

static creel__step step_to(const finder *self, const char *url)
{
    creel__step step = creel__step_between(self->url, url);
    bool is_own_number = self->number > MOST_PAGES_OF_ONE_ITEM && !creel__spells_out_page(url);

    /* The number of an item is its own, as in the ?p=123 of a blog's post. */
    return self->is_one_item && (step == STEP_HIGHER_NUMBER || is_own_number) ? STEP_ELSEWHERE
                                                                              : step;
}

static float score_of_step(creel__step step)
{
    static const float scores[] = {[STEP_BACK] = -2,
                                   [STEP_HIGHER_NUMBER] = 1.5f,
                                   [STEP_WITHIN] = 1.5f,
                                   [STEP_NEXT_PAGE] = 2.5f};

    return scores[step];
}

static bool is_this_page(const finder *self, const char *url)
{
    return self->url && strstr(url, "://") && strstr(self->url, "://") &&
           strcmp(strstr(url, "://"), strstr(self->url, "://")) == 0;
}

/* Whether the number before a link is `number`, and is the one of the page that is shown. */
static bool follows_current(const finder *self, uint32_t link, long number)
{
    const creel__box *boxes = self->outline->boxes;

    for (uint32_t i = link; i-- > 0 && link - i < NEIGHBOUR_BOXES;) {
        long found = creel__range_shown(text_of(&boxes[i])).last;
        const char *href = NULL;

        if (!found)
            continue;
        for (uint32_t up = boxes[i].parent; up && boxes[up].end <= link && i - up < 8;
             up = boxes[up].parent) {
            if (boxes[up].hints & (HINT(CURRENT) | HINT(DISABLED)) ||
                creel__attr_of(boxes[up].node, "aria-current"))
                return found == number;
            href = boxes[up].tag == TAG_A ? creel__attr_of(boxes[up].node, "href") : href;
        }

        const char *url = without_fragment(creel__page_address(&self->page->base, href));
        return found == number && (!url || is_this_page(self, url));
    }
    return false;
}

static bool is_beside_numbers(const finder *self, uint32_t link)
{
    const creel__outline *outline = self->outline;
    uint32_t first = link > 2 * NEIGHBOUR_BOXES ? link - 2 * NEIGHBOUR_BOXES : 0;
    unsigned numbers = 0;

    for (uint32_t i = first; i < link; i++)
        numbers += creel__range_shown(text_of(&outline->boxes[i])).last > 0;
    return numbers >= 2;
}

/* What a link says to those who cannot see it, and the hints of what is inside it. */
static const char *label_of(const finder *self, uint32_t link, uint64_t *hints)
{
    static const char *const names[] = {"aria-label", "title", "alt"};
    const char *label = NULL;

    for (uint32_t i = link; i < self->outline->boxes[link].end; i++) {
        const creel__box *box = &self->outline->boxes[i];

        *hints |= box->hints;
        for (size_t name = 0; creel__is_element(box->node) && name < CREEL__COUNT(names); name++)
            if (!label || !*label)
                label = creel__attr_of(box->node, names[name]);
    }
    return label && strnlen(label, MAX_LABEL_BYTES) < MAX_LABEL_BYTES ? label : "";
}

static float stronger(float a, float b)
{
    return a < 0 || b < 0 ? -CREEL__SAYS_NEXT_PAGE : a > b ? a : b;
}

/* A link may say it twice, once for the eye and once for a screen reader. */
static float score_of_text(const finder *self, uint32_t link, const char *text)
{
    const creel__box *boxes = self->outline->boxes;
    float whole = creel__score_pager_words(text), score = 0;

    if (whole != 0 || boxes[link].end - link <= 2)
        return whole;
    for (uint32_t i = link; i < boxes[link].end; i++) {
        creel__span part = text_of(&boxes[i]);

        if (!part.len)
            continue;

        float own =
            creel__score_pager_words(creel__arena_copy(creel__scope_arena(), part.data, part.len));
        if (own == 0 && part.len > 3)
            return 0;
        score = stronger(score, own);
    }
    return score;
}

static bool has_rel_next(const xmlNode *element)
{
    return creel__has_word(creel__attr_of(element, "rel"), creel__span_of("next"), true);
}

/* NULL unless it leads to another page of the same site. */
static const char *target_of(const finder *self, const xmlNode *element)
{
    const char *href = creel__attr_of(element, "href");

    if (!href || !*href || *href == '#' || strnlen(href, MAX_URL_BYTES) == MAX_URL_BYTES)
        return NULL;

    const char *url = without_fragment(creel__page_address(&self->page->base, href));
    const char *hosts[] = {creel_url_part(url, CREEL_URL_HOST),
                           creel_url_part(self->page->base.url.text, CREEL_URL_HOST)};

    for (size_t i = 0; i < CREEL__COUNT(hosts); i++)
        if (hosts[i] && strncmp(hosts[i], "www.", 4) == 0)
            hosts[i] += 4;
    return !url || is_this_page(self, url) ||
                   (hosts[0] && hosts[1] && strcmp(hosts[0], hosts[1]) != 0)
               ? NULL
               : url;
}

static void offer(finder *self, const char *url, float score)
{
    if (score > self->best_score) {
        self->best = url;
        self->best_score = score;
    }
}

static bool is_disabled(const xmlNode *link, uint64_t hints)
{
    return hints & HINT(DISABLED) ||
           creel__ascii_equals(creel__span_of(creel__attr_of(link, "aria-disabled")), "true");
}

/* What a link and its markup say, before its URL is looked at. */
typedef struct signs {
    uint64_t own;  /* the hints of the link, of what is inside it and of a small parent */
    long number;   /* that it shows, or 0 */
    float by_text; /* of what it shows */
    bool says_earlier, says_previous, says_older;
    bool follows_current;
    float score;
} signs;

static signs signs_of(const finder *self, uint32_t link)
{
    const creel__box *box = &self->outline->boxes[link],
                     *parent = &self->outline->boxes[box->parent];
    signs found = {.own = parent->end - box->parent <= MAX_LINK_BOXES ? parent->hints : 0};
    const char *label = label_of(self, link, &found.own);
    const char *text = creel_node_text((const creel_node *)box->node);
    size_t len = strnlen(text, MAX_LABEL_BYTES);

    if (len < MAX_LABEL_BYTES) {
        found.number = creel__range_labelled(text).first;
        found.by_text = found.number ? 0 : score_of_text(self, link, text);
        found.says_previous =
            found.by_text <= 0 && !found.number && creel__says_previous(*text ? text : label);
        found.says_earlier = found.says_previous && creel__says_earlier_posts(text);
        found.says_older = found.by_text > 0 && creel__says_older(text);
    }
    found.score = stronger(found.by_text, creel__score_pager_words(label));
    if (found.score == 0 && len <= 3 && !found.number)
        found.score = creel__score_pager_icon(box->node);
    found.follows_current = found.number > 1 && follows_current(self, link, found.number - 1);
    if (found.follows_current)
        found.score += 3;
    else if (found.number > 1 && found.number == self->number + 1)
        found.score += 1;
    else if (!found.number && found.by_text == 0 && len > 12)
        found.score -= 3; /* it has a title of its own */
    found.score += (found.own & HINT(NEXT) && !(found.own & HINT(LAST)) ? 1.5f : 0) +
                   (has_rel_next(box->node) ? 2.5f : 0);
    return found;
}

static bool may_turn_page(signs found)
{
    return found.own & (HINT(PREVIOUS) | HINT(NEXT)) || found.by_text < 0 || found.says_previous;
}

static void weigh_target(finder *self, uint32_t link, signs found, const char *url)
{
    uint64_t round = creel__hints_near(self->outline, link, 4);
    creel__step step = step_to(self, url);
    bool among_numbers = found.number ? found.follows_current : is_beside_numbers(self, link);

    /* Articles, products and the pages of a manual have a "Next" too, but it is not numbered. */
    if (step == STEP_ELSEWHERE &&
        !(among_numbers && (found.number || !self->is_one_item || round & HINT(PAGER))) &&
        (self->is_one_item || found.by_text < CREEL__SAYS_NEXT_PAGE))
        return;
    if (found.follows_current && step == STEP_NEXT_PAGE)
        self->successor = url;
    offer(self, url,
          found.score + score_of_step(step) + (round & HINT(PAGER) ? 1.5f : 0) +
              (among_numbers && !found.number ? 1 : 0) +
              (self->declared && strcmp(url, self->declared) == 0 ? 1.5f : 0) -
              (round & HINT(SLIDER) ? 2 : 0) -
              (round & HINT(CALENDAR) && step < STEP_WITHIN ? 4 : 0) -
              (found.own & HINT(LAST) ? 3 : 0));
}

/* Blogs disagree on whether older posts are "previous" or "next", so their URLs decide. A few count
 * down from the newest page, and show it by saying "older", by their numbers or in their head. */
static void weigh_turn(finder *self, uint32_t link, signs found, const char *url)
{
    creel__turn turn = creel__turn_between(self->url, url);
    bool is_declared = self->declared && strcmp(url, self->declared) == 0;
    long blog_ahead = creel__blog_pages_ahead(self->url, url);

    if (found.says_previous && turn == TURN_ON && !self->onward &&
        (is_declared || !self->declared) && !is_beside_numbers(self, link) &&
        !(creel__hints_near(self->outline, link, 4) & (HINT(SLIDER) | HINT(CALENDAR))) &&
        (found.says_earlier || !self->is_one_item || step_to(self, url) != STEP_ELSEWHERE))
        self->onward = url;
    if ((may_turn_page(found) && blog_ahead == 1) ||
        (found.says_older && turn == TURN_BACK && blog_ahead == 0))
        offer(self, url, enough);
    if (found.score > 0 && blog_ahead >= 0 &&
        (turn != TURN_BACK || found.says_older || is_declared || is_beside_numbers(self, link)))
        weigh_target(self, link, found, url);
}

/* False if the link shows no sign at all of being the one. */
static bool weigh_link(finder *self, uint32_t link)
{
    const xmlNode *node = self->outline->boxes[link].node;
    signs found = signs_of(self, link);

    if (self->declared && (found.own & HINT(PREVIOUS) || found.by_text < 0 || found.number)) {
        long target = creel__page_number_in(creel__attr_of(node, "href"), 0);

        self->links_back |= target && target < self->number;
        self->links_on |= target > self->number;
    }

    if ((found.score <= 0 && !may_turn_page(found)) || is_disabled(node, found.own))
        return false;

    const char *url = target_of(self, node);
    if (url)
        weigh_turn(self, link, found, url);
    return url != NULL;
}

static bool is_one_item(const creel__outline *outline)
{
    creel__genre genre = creel__clear_genre(outline);

    return (genre == GENRE_ARTICLE || genre == GENRE_PRODUCT) &&
           !outline->genre_votes[GENRE_LISTING];
}

const char *creel__auto_next(creel__reading *page)
{
    const creel__outline *outline = creel__reading_outline(page);
    const char *url =
        page->page->url && strlen(page->page->url) < MAX_URL_BYTES ? page->page->url : NULL;
    finder self = {.page = page,
                   .outline = outline,
                   .url = without_fragment(url),
                   .number = creel__page_number_in(without_fragment(url), 1),
                   .is_one_item = is_one_item(outline),
                   .best_score = enough - 0.01f};

    for (size_t i = 0; i < outline->declarations.count && !self.declared; i++)
        if (has_rel_next(outline->declarations.list[i]))
            self.declared = target_of(&self, outline->declarations.list[i]);
    /* Half of the work is kept for pagers, which come after all of a listing's own links. */
    for (uint32_t i = 0, weighed = 0; i < outline->box_count && weighed < MAX_WEIGHED; i++)
        if (outline->boxes[i].tag == TAG_A && outline->boxes[i].end - i <= MAX_LINK_BOXES &&
            (weighed < MAX_WEIGHED / 2 || creel__hints_near(outline, i, 4) & HINT(PAGER)))
            weighed += weigh_link(&self, i);
    /* Sites declare a next page after the last one too, but then show only a link back. */
    if (self.declared && !(self.links_back && !self.links_on))
        offer(&self, self.declared, 3 + score_of_step(step_to(&self, self.declared)));
    if (!self.best)
        return self.onward;
    /* Some pagers' "Next" leads to the next ten pages. */
    return self.successor && creel__page_number_in(self.best, 0) > self.number + 1 ? self.successor
                                                                                   : self.best;
}

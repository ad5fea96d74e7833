/* next.c: the link to a listing's next page.
 *
 * No one sign is enough: a slideshow has "next" buttons, and a blog marks the next post with
 * rel="next". So each link is weighed by its words, its markup, its neighbours and its URL. */
#include "extract/auto/reading.h"

#include <creel/select.h>
#include <creel/text.h>

#include <stdlib.h>

enum {
    MAX_LINK_BOXES = 12,
    MAX_LABEL_BYTES = 60,
    MAX_URL_BYTES = 2048,
    MAX_WEIGHED = 800,
    NEIGHBOUR_BOXES = 14
};

static const float enough = 4;

#define NEXT                                                                                                                      \
    "(?:next|nächste[rs]?|weiter|vor(?:wärts)?|suivante?s?|siguientes?|próxim[ao]s?|seguinte|"                                 \
    "successiv[ao]|avanti|volgende|nästa|neste|næste|seuraava|następna|dalej|další|ďalšia|"                                \
    "következő|următoarea|sonraki|ileri|[Сс]лед(?:ующая|\\.)?|[Дд]алее|[Дд]альше|[Вв]пер[её]д|" \
    "επόμενη|التالي|הבא|بعدی|tiếp|berikutnya|selanjutnya|ถัดไป|次へ?|다음)"
#define PAGE \
    "(?:page|seite|p[aá]gina|sida|side|strona|strana|страница|sayfa|results|\\d+(?: \\w+)?)"

#define ONE_POST "(?:post|article|story|entry)\\b"

static const char says_next_page[] =
    "(?i)^\\W*(?:(?:go to )?(?:the )?" NEXT " " PAGE "|" PAGE " " NEXT
    "|(?:older|ältere) (?!" ONE_POST ")\\w+|"
    "(?:entradas|articles plus|posts mais) "
    "(?:antig|anc)\\w+|下一?[页頁]|后一?页|次のページへ?|次の\\d+件.?)\\W*$";
static const char says_next[] = "(?i)^\\W*(?:" NEXT "|older|mehr laden)\\W*$";
static const char says_more[] =
    "(?i)^\\W*(?:(?:load|show|view) more(?: \\w+)?|more(?: results| posts)?|mehr anzeigen|"
    "voir plus|(?:ver|cargar) m[aá]i?s|показать ещ[её]|もっと見る|加载更多)\\W*$";
static const char is_arrow[] = "^(?:>|›|→|»|>>|❯|▶|►|〉|＞|⟩|->)$";
static const char says_otherwise[] =
    "(?i)\\b(?:last|letzte|derni[eè]re|[uú]ltim[ao]|prev\\w*|first|newer)\\b|末页|尾页|最後|"
    "older " ONE_POST "|"
    "next (?:post|article|story|thread|topic|product|image|photo|slide|month|week|day|year)\\b";
static const char page_number[] = "(?i)(?:[?&;](?:\\w*pag\\w*|p|pg|pn|seite|sida|strona)=|[/"
                                  "_.,-](?:pag(?:e|ina)|seite|p|index)[/_=-]?)"
                                  "(\\d{1,5})(?:$|[/&;.])";
/* Blogs count their pages in this way, and always from the newest posts. */
static const char blog_page_number[] = "(?:/page/|[?&]paged=)(\\d{1,5})(?:$|[/?&])";

typedef struct finder {
    creel__reading *page;
    const creel__outline *outline;
    const char *url;           /* of the page, without its fragment; may be NULL */
    long number;               /* that the URL gives the page, or 1 */
    const char *declared;      /* by <link rel="next"> */
    bool links_back, links_on; /* some link in the text does */
    const char *best;
    float best_score;
} finder;

static long number_in(creel__span text)
{
    long number = 0;
    size_t digits = 0;

    for (size_t i = 0; i < text.len; i++) {
        if (creel__ascii_digit(text.data[i]) && ++digits < 7)
            number = number * 10 + text.data[i] - '0';
        else if (!strchr("[](),.|- \n\t\r\u00a0", text.data[i]))
            return 0;
    }
    return number;
}

static creel__span text_of(const creel__box *box)
{
    bool is_text = box->node->type == XML_TEXT_NODE;

    return creel__ascii_trim(creel__span_of(is_text ? (const char *)box->node->content : NULL));
}

static const char *without_fragment(const char *url)
{
    return url ? creel__arena_copy(creel__scope_arena(), url, strcspn(url, "#")) : NULL;
}

/* Whether the two differ only in one number, which is one higher in `next`. */
static bool counts_on(const char *url, const char *next)
{
    size_t same = 0;
    char *rest, *next_rest;

    url = strstr(url, "://");
    next = strstr(next, "://");
    if (!url || !next)
        return false;
    while (url[same] && url[same] == next[same])
        same++;
    while (creel__ascii_digit(url[same - 1]))
        same--;
    return creel__ascii_digit(url[same]) && creel__ascii_digit(next[same]) &&
           strtoul(url + same, &rest, 10) + 1 == strtoul(next + same, &next_rest, 10) &&
           strcmp(rest, next_rest) == 0;
}

/* The host and path, without a blog's page number or a slash at the end. */
static const char *listing_of(const char *url)
{
    return creel_regex(url, "^[^/]*//(.*?)(?:/page/\\d+)?/?(?:\\?|$)");
}

static bool is_same_listing(const finder *self, const char *url)
{
    const char *own = listing_of(self->url), *other = listing_of(url);

    return own && other && strcmp(own, other) == 0;
}

/* How many pages further into this blog the URL lies. It is 0 for any other URL. */
static long pages_ahead(const finder *self, const char *url)
{
    const char *own = creel_regex(self->url, blog_page_number);
    const char *other = creel_regex(url, blog_page_number);

    if (!is_same_listing(self, url) || (!other && creel_regex_test(url, page_number)))
        return 0;
    return (other ? strtol(other, NULL, 10) : 1) - (own ? strtol(own, NULL, 10) : 1);
}

/* Whether the URL is this page's with another query, or with a 2 added. */
static bool varies_this_page(const finder *self, const char *url)
{
    const char *own = listing_of(self->url), *other = listing_of(url);

    if (!own || !other || strncmp(own, other, strlen(own)) != 0)
        return false;
    other += strlen(own);
    return *other ? strcmp(other, "/2") == 0 : strchr(url, '?') != NULL;
}

static float score_of_url(const finder *self, const char *url)
{
    const char *number = creel_regex(url, page_number);

    if (number && strtol(number, NULL, 10) == self->number + 1)
        return 2.5f;
    if (self->url && counts_on(self->url, url))
        return 1.5f;
    if (number && strtol(number, NULL, 10) < self->number)
        return -2;
    return number || varies_this_page(self, url) ||
                   creel_regex_test(url, "(?i)[?&;][\\w-]*(?:offset|start|skip|from|after|cursor|"
                                         "before|page|-max)\\w*=")
               ? 1.5f
               : 0;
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
        long found = number_in(text_of(&boxes[i]));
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
        numbers += number_in(text_of(&outline->boxes[i])) > 0;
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

static float score_of_words(const char *text)
{
    if (!*text)
        return 0;
    return creel_regex_test(text, says_next_page)   ? 4
           : creel_regex_test(text, says_otherwise) ? -4
           : creel_regex_test(text, says_next)      ? 2.5f
           : creel_regex_test(text, says_more)      ? 1.5f
           : creel_regex_test(text, is_arrow) ? (strstr(text, "»") || strstr(text, ">>") ? 1 : 1.5f)
                                              : 0;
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

/* False if the link shows no sign at all of being the one. */
static bool weigh_link(finder *self, uint32_t link)
{
    const creel__box *box = &self->outline->boxes[link],
                     *parent = &self->outline->boxes[box->parent];
    uint64_t own = parent->end - box->parent <= MAX_LINK_BOXES ? parent->hints : 0;
    uint64_t round = creel__hints_near(self->outline, link, 4);
    const char *label = label_of(self, link, &own);
    const char *text = creel_node_text((const creel_node *)box->node);
    bool is_short = strnlen(text, MAX_LABEL_BYTES) < MAX_LABEL_BYTES;
    long number = number_in(creel__span_of(text));
    float by_text = is_short ? score_of_words(text) : 0, by_label = score_of_words(label);
    float score = by_text < 0 || by_label < 0 ? -4 : by_text > by_label ? by_text : by_label;
    bool is_marked = own & HINT(NEXT) && !(own & HINT(LAST));

    if (self->declared && (own & HINT(PREVIOUS) || by_text < 0 || number)) {
        const char *found = creel_regex(creel__attr_of(box->node, "href"), page_number);
        long target = found ? strtol(found, NULL, 10) : 0;

        self->links_back |= target && target < self->number;
        self->links_on |= target > self->number;
    }
    if (number > 1 && follows_current(self, link, number - 1))
        score += 3;
    else if (number > 1 && number == self->number + 1)
        score += 1;
    else if (!number && by_text == 0 && strlen(text) > 12)
        score -= 3; /* it has a title of its own */
    score += (is_marked ? 1.5f : 0) + (has_rel_next(box->node) ? 2.5f : 0);

    /* Blogs disagree on whether older posts are "previous" or "next", so their URLs decide. */
    bool may_turn_page = own & (HINT(PREVIOUS) | HINT(NEXT));
    if ((score <= 0 && !may_turn_page) || is_disabled(box->node, own))
        return false;

    const char *url = target_of(self, box->node);
    long ahead = url ? pages_ahead(self, url) : 0;
    if (may_turn_page && ahead == 1)
        offer(self, url, enough);
    if (url && score > 0 && ahead >= 0)
        offer(self, url,
              score + score_of_url(self, url) + (round & HINT(PAGER) ? 1.5f : 0) +
                  (!number && is_beside_numbers(self, link) ? 1 : 0) +
                  (self->declared && strcmp(url, self->declared) == 0 ? 1.5f : 0) -
                  (round & HINT(SLIDER) ? 2 : 0) - (own & HINT(LAST) ? 3 : 0));
    return url != NULL;
}

const char *creel__auto_next(creel__reading *page)
{
    const creel__outline *outline = creel__reading_outline(page);
    const char *url =
        page->page->url && strlen(page->page->url) < MAX_URL_BYTES ? page->page->url : NULL;
    const char *number = creel_regex(without_fragment(url), page_number);
    finder self = {.page = page,
                   .outline = outline,
                   .url = without_fragment(url),
                   .number = number ? strtol(number, NULL, 10) : 1,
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
        offer(&self, self.declared, 3 + score_of_url(&self, self.declared));
    return self.best;
}

/* date.c: the day on which a page was published.
 *
 * What the page declares for programs comes first. After that, each date in its text is weighed by
 * how it is marked, and by how near it is to the headline or the content. */
#include "extract/auto/reading.h"

#include "extract/values.h"

#include <creel/select.h>
#include <creel/text.h>

#include <math.h>

enum {
    MAX_LINE_BYTES = 240,
    DATELINE_BYTES = 48,
    MAX_TRIES = 60,
    ENOUGH = 3
};

/* The web is no older, so an earlier date is a placeholder or the page's subject. */
static const char earliest[] = "1991", latest[] = "2100";

typedef struct finder {
    creel__reading *page;
    const creel__outline *outline;
    creel__conventions how;
    uint32_t first_content, last_content;
    const char *best;
    float best_score;
    unsigned tries;
} finder;

static const char *day_in(finder *self, const char *text)
{
    creel__date date;

    /* The day is sound in many a timestamp whose clock or zone is not. */
    if (creel_regex_test(text, "^\\d{4}-\\d\\d-\\d\\d[T ]"))
        text = creel_format("%.10s", text);
    if (!text || strlen(text) > MAX_LINE_BYTES || strncmp(text, "000", 3) == 0 ||
        creel__date_parse(creel__span_of(text), &self->how, &date) ||
        strcmp(date.day, earliest) < 0 || strcmp(date.day, latest) > 0)
        return NULL;
    return creel_format("%s", date.day);
}

static const char *from_metas(finder *self, const char *names)
{
    const char *day = NULL;

    for (; *names && !day; names += strcspn(names, " "), names += *names == ' ') {
        const char *name = creel_format("%.*s", (int)strcspn(names, " "), names);

        day = day_in(self, creel__declared(self->outline, name));
    }
    return day;
}

static const char *from_data(finder *self, const char *property)
{
    const creel__structured *data = creel__reading_structured(self->page);

    return day_in(self, creel__thing_text(data, creel__main_work(self->page), property));
}

static const char *from_url(finder *self, const char *url)
{
    const char *found =
        creel_regex(url, "[/_-]((?:19|20)\\d\\d([/_-]?)[01]\\d\\2[0-3]\\d)(?:[/_.-]|$)");

    if (!found)
        return day_in(self, creel_regex(url, "/((?:19|20)\\d\\d/\\d\\d?/\\d\\d?)/"));

    size_t gap = strlen(found) > 8;
    return day_in(self,
                  creel_format("%.4s-%.2s-%.2s", found, found + 4 + gap, found + 6 + 2 * gap));
}

/* Dates such as "2 days ago" are left alone, since they would be wrong on a stored page. */
static bool may_hold_date(const creel__block *block, creel__span text)
{
    static const char *const years[] = {"２０", "１９", "٢٠", "١٩", "۲۰", "令和", "平成"};

    for (size_t i = 0; i < CREEL__COUNT(years); i++)
        if (memmem(text.data, text.len, years[i], strlen(years[i])))
            return true;
    if (block->digits < 4)
        return false;
    for (const char *at = text.data; at + 3 < text.data + text.len; at++) {
        if (!creel__ascii_digit(at[2]) || !creel__ascii_digit(at[3]))
            continue;
        if ((at[0] == '2' && at[1] == '0') || (at[0] == '1' && at[1] == '9') ||
            (creel__ascii_digit(at[0]) && (at[1] == '.' || at[1] == '/') && block->digits >= 5))
            return true;
    }
    return false;
}

static float nearness(uint32_t block, uint32_t landmark)
{
    float distance = block >= landmark ? block - landmark : 1.5f * (landmark - block);

    return landmark == CREEL__NO_BLOCK ? 0 : 1 / (1 + distance / 6);
}

static float score_of_place(const finder *self, uint32_t box, uint32_t block)
{
    uint64_t near = creel__hints_near(self->outline, box, 2);
    creel__bearing bearing = creel__reading_bearings(self->page)[box];
    float by_headline = 5 * nearness(block, self->outline->headline);
    float by_content =
        3 * fmaxf(nearness(self->first_content, block), 0.8f * nearness(block, self->last_content));

    return fmaxf(by_headline, by_content) + (near & HINT(DATE) ? 2 : 0) +
           (near & HINT(PUBLISHED)  ? 1.5f
            : near & HINT(MODIFIED) ? -1.5f
                                    : 0) +
           (near & (HINT(META) | HINT(BYLINE)) ? 1 : 0) - (bearing.hints & HINT(COMMENTS) ? 4 : 0) -
           (bearing.hints &
                    (HINT(RELATED) | HINT(SIDEBAR) | HINT(NAVIGATION) | HINT(SLIDER) | HINT(REVIEW))
                ? 2.5f
                : 0) -
           (near & HINT(CAPTION) ? 1.5f : 0) - (bearing.linked ? 0.5f : 0);
}

static bool is_worth_trying(finder *self, float score)
{
    return score > self->best_score && self->tries++ < MAX_TRIES;
}

static void offer(finder *self, const char *day, float score)
{
    if (day && score > self->best_score) {
        self->best = day;
        self->best_score = score;
    }
}

static void weigh_attributes(finder *self, uint32_t index)
{
    static const char *const names[] = {"datetime", "content", "title", "data-date"};
    const creel__box *box = &self->outline->boxes[index];

    if (!(box->hints & HINT(DATE)) || !creel__is_element(box->node))
        return;

    float score = score_of_place(self, index, box->first_block) + 1.5f;
    for (size_t i = 0; i < CREEL__COUNT(names); i++)
        if (creel__attr_of(box->node, names[i]) && is_worth_trying(self, score))
            offer(self, day_in(self, creel__attr_of(box->node, names[i])), score);
}

/* Tries each run of text round a year, since a line may hold other numbers or a second date. */
static const char *day_in_line(finder *self, const char *line)
{
    static const char pattern[] =
        "(?<!\\d)(?:\\d{4}[-./]\\d\\d?[-./]\\d\\d?|\\d\\d?[-./] ?\\d\\d?[-./] ?(?:\\d{4}|\\d\\d)|"
        "(?:\\d{4}|(?:令和|平成) ?(?:\\d\\d?|元)) ?[年년] ?\\d\\d? ?[月월] ?\\d\\d? ?[日일]|"
        "\\d\\d?(?:st|nd|rd|th|er|\\.)?[ -]?(?:of |de )?\\p{L}{3,}\\.?,?[ -](?:de )?\\d{4}|"
        "\\p{L}{3,}\\.? \\d\\d?(?:st|nd|rd|th)?,? \\d{4})(?!\\d)";
    const char *day = NULL;

    CREEL_EACH(text, creel_regex_all(line, pattern))
        if (!day)
            day = day_in(self, text);
    return day;
}

static void weigh_block(finder *self, uint32_t index)
{
    const creel__block *block = &self->outline->blocks[index];
    creel__span text = creel__block_text(self->outline, index);

    /* A dateline may open a long paragraph. */
    if (text.len > MAX_LINE_BYTES)
        text.len = DATELINE_BYTES;
    if (!may_hold_date(block, text))
        return;
    text.data = creel__arena_copy(creel__scope_arena(), text.data, text.len);

    uint32_t box = block->box;
    for (uint32_t i = block->first_box; i < self->outline->box_count && i < block->first_box + 40 &&
                                        self->outline->boxes[i].first_block <= index + 1;
         i++)
        if (self->outline->boxes[i].block == index &&
            creel__hints_near(self->outline, i, 1) & HINT(DATE))
            box = i;

    float score = score_of_place(self, box, index) + (block->length <= 40 ? 1.5f : 0) -
                  (block->length > 100 ? 1.5f : 0) - (index == self->outline->headline ? 2 : 0);
    if (score + 2 <= self->best_score)
        return;
    if (creel_regex_test(text.data,
                         "(?i)publi|posted|veröffentlich|erstellt|geschrieben|datum|"
                         "\\bdate\\b|\\bstand\\b|\\b(?:by|von|vom)\\b|发布|發布|公開|投稿|掲載"))
        score += 2;
    else if (creel_regex_test(text.data,
                              "(?i)updated|modified|aktualisiert|geändert|mis à jour|更新"))
        score += 1;
    if (is_worth_trying(self, score))
        offer(self, day_in_line(self, text.data), score);
}

static const char *from_text(finder *self)
{
    const creel__outline *outline = self->outline;
    const bool *content = creel__reading_content(self->page);

    self->first_content = self->last_content = CREEL__NO_BLOCK;
    for (uint32_t i = 0; i < outline->block_count; i++) {
        if (content[i] && self->first_content == CREEL__NO_BLOCK)
            self->first_content = i;
        self->last_content = content[i] ? i : self->last_content;
    }
    self->best_score = ENOUGH;
    for (uint32_t i = 0; i < outline->box_count; i++)
        weigh_attributes(self, i);
    self->tries = 0;
    for (uint32_t i = 0; i < outline->block_count; i++)
        weigh_block(self, i);
    return self->best;
}

/* From data of a kind that is not read, or that is too broken to be. */
static const char *from_scripts(finder *self)
{
    return day_in(self, creel__sole_value_in_scripts(self->page, "\"datePublished\""));
}

const char *creel__auto_date(creel__reading *page)
{
    finder self = {.page = page,
                   .outline = creel__reading_outline(page),
                   .how = creel__page_conventions(page->page)};
    bool is_whole_page = !creel__is_element(creel__xml_node(page->root));
    const char *day = from_data(&self, "datePublished");

    if (!day)
        day =
            from_metas(&self, "article:published_time og:published_time og:article:published_time "
                              "datepublished citation_publication_date citation_date "
                              "dc.date.issued dcterms.issued parsely-pub-date sailthru.date "
                              "pubdate publishdate publish-date publish_date publication_date "
                              "article:published published_time published-date");
    if (!day && is_whole_page)
        day = from_url(&self, page->page->url);
    if (!day)
        day = from_data(&self, "dateCreated");
    if (!day)
        day = from_scripts(&self);
    if (!day)
        day = from_text(&self);
    if (!day)
        day =
            from_metas(&self, "date dc.date dcterms.date dcterms.created dc.date.created created");
    return day ? day : from_data(&self, "uploadDate");
}

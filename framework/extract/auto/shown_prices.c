/* shown_prices.c: the prices in a page's text, weighed by their markup and their place. */
#include "extract/auto/product.h"

#include "extract/values.h"

#include <creel/select.h>
#include <creel/text.h>

#include <math.h>
#include <stdlib.h>

enum {
    MAX_BLOCK_LENGTH = 160,
    MAX_PRICE_BYTES = 40,
    MAX_PRICE_BOXES = 16,
    MAX_READ = 80, /* of the best places */
    LABEL_BYTES = 32,
    LISTING_SIZE = 3
};

#define AMOUNT "\\d(?:[\\d.,'’]|[ \u00a0\u202f](?=\\d{3}))*"

static bool has_digit(const creel__box *box)
{
    return box->node->type == XML_TEXT_NODE && box->block != CREEL__NO_BLOCK &&
           strpbrk((const char *)box->node->content, "0123456789");
}

static float score_of_place(creel__reading *page, uint32_t index)
{
    const creel__outline *outline = creel__reading_outline(page);
    const creel__box *box = &outline->boxes[index];
    creel__bearing bearing = creel__reading_bearings(page)[index];
    const creel__box *shared = &outline->boxes[bearing.shared];
    uint64_t near = creel__hints_near(outline, index, 3) & bearing.hints;
    float score = near & HINT(PRICE) ? 3 : bearing.hints & HINT(PRICE) ? 2 : 0;

    if (outline->headline != CREEL__NO_BLOCK) {
        float after = (float)box->block - outline->headline;

        score += 4 / (1 + (after >= 0 ? after : -3 * after) / 15);
        score += 1 - (float)(shared->end_block - shared->first_block) / outline->block_count;
    } else {
        score += 2 - (float)box->block / outline->block_count;
    }
    return score - 3 + (near & HINT(CURRENT) ? 1 : 0) + (near & HINT(PRODUCT) ? 0.5f : 0) -
           (near & HINT(SURCHARGE) ? 2.5f : 0) - (near & HINT(BASKET) ? 1 : 0) -
           (bearing.hints & (HINT(RELATED) | HINT(SLIDER) | HINT(NAVIGATION) | HINT(FOOTER)) ? 3
                                                                                             : 0) -
           (bearing.hints & (HINT(HIDDEN) | HINT(OVERLAY)) ? 1.5f : 0) - (bearing.linked ? 2 : 0) -
           (outline->blocks[box->block].length > 60 ? 1.5f : 0);
}

/* "Regular" and the like name the price when there is no other, so they only lower the score. */
static float score_of_words(const char *before, const char *own)
{
    const char *text = creel_format("%s %s", before, own);

    if (creel_regex_test(text, "(?i)sav(?:e|ing)|\\boff\\b|spar(?:en|st)|économ|ahorr|risparm|"
                               "(?:shipping|delivery|versand|livraison|envío|spedizione)\\D*\\d|"
                               "\\b(?:over|above|orders)\\b|\\d ?x |/ ?(?:mo|kg|l\\b|100)|"
                               "per (?:month|kg|unit)|monat|(?:^| )[-−+] ?\\D?\\d|送料|运费"))
        return -3.5f;
    if (creel_regex_test(text, "(?i)(?:regular|ex(?:cl)?\\.? (?:vat|tax)|netto|\\bht\\b)"))
        return -1;
    return creel_regex_test(text,
                            "(?i)price|preis|prix|precio|prezzo|preço|prijs|cena|цена|\\bnow\\b|"
                            "価格|价格|售價|特價|가격")
               ? 1.5f
               : 0;
}

static bool is_called_former(const char *before, const char *own)
{
    return creel_regex_test(
        creel_format("%s %s", before, own),
        "(?i)(?:\\b(?:was|rrp|msrp|uvp|statt|list price|original price|compare "
        "at|antes|avant|previously)\\b|原价|原價|定価|市價)\\D{0,12}\\d\\D*[\\d\\W]*$");
}

/* The end of the text before a box, if no other number is in it. */
static const char *label_before(const creel__outline *outline, uint32_t index)
{
    for (uint32_t i = index; i-- > 0 && index - i < 8;) {
        const xmlNode *node = outline->boxes[i].node;
        creel__span text = creel__ascii_trim(
            creel__span_of(node->type == XML_TEXT_NODE ? (const char *)node->content : NULL));

        if (text.len > 3 || (text.len && creel__ascii_letter(*text.data)))
            return text.len > LABEL_BYTES || has_digit(&outline->boxes[i])
                       ? ""
                       : creel__arena_copy(creel__scope_arena(), text.data, text.len);
    }
    return "";
}

/* The amount beside a currency, in a sentence that has other numbers too. */
static const char *price_in_sentence(const char *text)
{
    return creel_regex(text, "(?:[A-Z]{0,2}\\p{Sc}|\\b[A-Z]{3}) ?" AMOUNT "|" AMOUNT
                             "[-–]? ?(?:\\p{Sc}|[A-Z]{3}\\b|zł|Kč|kr|руб|円|元|원)");
}

/* Climbs from the text to the smallest element that names a currency too, since the sign and the
 * cents often have elements of their own. Gives that box, or 0. */
static uint32_t read_price(creel__reading *page, creel__shown_price *price, const char **text)
{
    const creel__outline *outline = creel__reading_outline(page);
    creel__conventions how = creel__page_conventions(page->page);
    uint32_t unsigned_box = 0;
    char code[4];

    for (uint32_t index = price->box, up = 0; up < 3 && index; up++) {
        const creel__box *box = &outline->boxes[index = outline->boxes[index].parent];
        const creel_node *node = (const creel_node *)box->node;
        const char *own =
            box->end - index > MAX_PRICE_BOXES || box->end_block - box->first_block > 3
                ? NULL
                : creel_node_spaced_text(node);
        creel_value amount;

        if (!own || strlen(own) > MAX_PRICE_BYTES || strchr(own, '%') ||
            creel__node_number(node, &how, &amount))
            break;
        if (creel__currency_candidates(creel__span_of(own), code)) {
            if (creel__node_currency(node, &how, price->currency))
                *price->currency = '\0';
            price->amount = amount;
            *text = own;
            return index;
        }
        if (box->hints & HINT(PRICE) && creel_regex_test(own, "^[\\d\\W]+$")) {
            price->amount = amount;
            *text = own;
            unsigned_box = index;
        }
    }

    *text = unsigned_box
                ? *text
                : creel__plain_line((const char *)outline->boxes[price->box].node->content);

    creel__span part = creel__span_of(unsigned_box ? NULL : price_in_sentence(*text));
    if (!part.len && !unsigned_box) {
        /* The currency may be in a neighbour, with other numbers further along the line. */
        const char *line = creel__block_text(outline, outline->boxes[price->box].block).data;
        const char *found = price_in_sentence(line);

        if (found && strstr(found, *text) && strlen(*text) > 1)
            part = creel__span_of(found);
    }
    if (!part.len || !creel__currency_candidates(part, code) ||
        creel__number_parse(part, &how, &price->amount)) {
        price->score -= 1;
        return unsigned_box;
    }
    if (creel__currency_parse(part, &how, price->currency))
        *price->currency = '\0';
    return price->box;
}

static int by_score(const void *a, const void *b)
{
    const creel__shown_price *x = a, *y = b;

    return x->score != y->score ? (x->score < y->score ? 1 : -1)
                                : (x->box > y->box) - (x->box < y->box);
}

static bool is_struck(const creel__outline *outline, uint32_t index)
{
    for (int up = 0; up < 4; up++, index = outline->boxes[index].parent) {
        const creel__box *box = &outline->boxes[index];

        if (box->hints & HINT(FORMER) && box->end_block - box->first_block <= 2)
            return true;
        if (box->hints & HINT(CURRENT))
            break;
    }
    return false;
}

static void mark_listings(const creel__outline *outline, creel__shown_price *prices, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const creel__box *own = &outline->boxes[prices[i].box];
        size_t alike = 0;

        for (size_t other = 0; other < count; other++) {
            const creel__box *box = &outline->boxes[prices[other].box];

            alike += outline->boxes[box->parent].path == outline->boxes[own->parent].path &&
                     box->block != own->block;
        }
        prices[i].is_listed = alike + 1 >= LISTING_SIZE;
        prices[i].score -= prices[i].is_listed ? 2 : 0;
    }
}

/* A lower price beside a struck-out one is surely a price. */
static void mark_reductions(const creel__outline *outline, creel__shown_price *prices, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool is_reduced = false;

        for (size_t old = 0; old < count && !prices[i].is_former; old++) {
            double ratio =
                creel_value_real(&prices[i].amount, 0) / creel_value_real(&prices[old].amount, 1);
            int64_t gap = (int64_t)outline->boxes[prices[i].box].block -
                          outline->boxes[prices[old].box].block;

            is_reduced |=
                prices[old].is_former && ratio < 1 && ratio > 0.2 && gap >= -1 && gap <= 1;
        }
        prices[i].score += is_reduced ? 1.5f : 0;
    }
}

size_t creel__shown_prices(creel__reading *page, const creel__shown_price **found)
{
    const creel__outline *outline = creel__reading_outline(page);
    CREEL__ARRAY(creel__shown_price) prices = {0};
    uint32_t read_boxes[MAX_READ];
    size_t kept = 0;

    for (uint32_t i = 0; i < outline->box_count; i++)
        if (has_digit(&outline->boxes[i]) &&
            outline->blocks[outline->boxes[i].block].length <= MAX_BLOCK_LENGTH)
            *CREEL__APPEND(creel__scope_arena(), prices) =
                (creel__shown_price){.box = i, .score = score_of_place(page, i)};
    if (!prices.count)
        return 0;
    qsort(prices.list, prices.count, sizeof *prices.list, by_score);
    for (size_t i = 0; i < prices.count && i < MAX_READ; i++) {
        creel__shown_price price = prices.list[i];
        const char *text = NULL;
        uint32_t box = 0;
        bool is_part = false;

        for (size_t other = 0; other < kept; other++)
            is_part |= creel__box_holds(outline, read_boxes[other], price.box);
        price.is_former = is_struck(outline, price.box);
        if ((is_part && !price.is_former) || !(box = read_price(page, &price, &text)) ||
            creel_value_real(&price.amount, 0) <= 0)
            continue;

        const char *label = label_before(outline, box);
        price.score += score_of_words(label, text);
        price.is_former |= is_called_former(label, text);
        read_boxes[kept] = price.is_former ? price.box : box;
        prices.list[kept++] = price;
    }
    mark_listings(outline, prices.list, kept);
    mark_reductions(outline, prices.list, kept);
    qsort(prices.list, kept, sizeof *prices.list, by_score);
    *found = prices.list;
    return kept;
}

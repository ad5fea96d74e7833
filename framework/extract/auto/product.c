/* product.c: finds the page's own product, and settles its price between the data and the text. */
#include "extract/auto/product.h"

#include "extract/values.h"

#include <creel/text.h>

#include <math.h>

enum {
    MAX_CHOICES = 500, /* offers or variants */
    MAX_MATCHED_BYTES = 2048
};

static const float surely_shown = 2.5f;

static bool is_for_sale(const creel__thing *thing)
{
    return creel__thing_is(thing->map, creel__span_of("Product")) ||
           (creel_value_get(thing->map, "offers") &&
            !creel__thing_is(thing->map, creel__span_of("Offer")) &&
            !creel__thing_is(thing->map, creel__span_of("WebPage")) &&
            !creel__thing_is(thing->map, creel__span_of("Organization")));
}

static float likeness_to_page(creel__reading *page, const char *name, const char *headline)
{
    const char *titles[] = {headline, creel__declared_title(creel__reading_outline(page))};
    float best = 0;

    for (size_t i = 0; i < CREEL__COUNT(titles); i++) {
        bool is_within = titles[i] && strnlen(titles[i], MAX_MATCHED_BYTES) < MAX_MATCHED_BYTES &&
                         strcasestr(titles[i], name);

        best = fmaxf(best, fmaxf(creel__likeness(name, titles[i]), is_within ? 0.6f : 0));
    }
    return best;
}

const creel_value *creel__product_thing(creel__reading *page)
{
    const creel__structured *data = creel__reading_structured(page);
    const char *headline = creel__reading_headline(page);
    bool has_title = headline || creel__declared_title(creel__reading_outline(page));
    const creel_value *best = NULL;
    float best_score = 0;
    size_t count = 0;

    for (size_t i = 0; i < data->things.count; i++)
        count += is_for_sale(&data->things.list[i]);
    for (size_t i = 0, tried = 0; i < data->things.count && tried < MAX_CHOICES; i++) {
        const creel__thing *thing = &data->things.list[i];

        if (!is_for_sale(thing))
            continue;
        tried++;

        const char *name = creel__plain_line(creel__thing_text(data, thing->map, "name"));
        float likeness = name && has_title ? likeness_to_page(page, name, headline) : 0.3f;
        bool is_alone = count == 1 && !thing->depth;
        /* In a listing, each product's name has a little in common with the heading. */
        float needed = is_alone ? 0 : count < 4 || !thing->depth ? 0.29f : 0.7f;
        float score = 1 + likeness + (thing->depth ? 0 : 0.2f) +
                      (creel_value_get(thing->map, "offers") ? 0.2f : 0) -
                      (thing->syntax == SYNTAX_OPEN_GRAPH ? 0.3f : 0);

        if (count >= 4 && !thing->depth && !creel_value_get(thing->map, "hasVariant") && i > 0)
            needed = 0.5f;
        if (likeness >= needed && score > best_score + 0.05f) {
            best = thing->map;
            best_score = score;
        }
    }
    return best;
}

static bool is_in_page_url(creel__reading *page, const creel_value *choice)
{
    const creel__structured *data = creel__reading_structured(page);
    const char *query = page->page->url ? strchr(page->page->url, '?') : NULL;
    const char *sku = creel__thing_text(data, choice, "sku");
    const char *url = creel__thing_text(data, choice, "url");

    if (!url)
        url = creel__thing_text(data, creel__thing_value(data, choice, "offers", 0), "url");
    url = url ? strchr(url, '?') : NULL;
    return query && strnlen(query, MAX_MATCHED_BYTES) < MAX_MATCHED_BYTES &&
           ((url && url[1] && strstr(query, url + 1)) ||
            (sku && strlen(sku) > 3 && strstr(query, sku)));
}

static bool read_amount(creel__reading *page, const creel_value *given, creel_value *amount)
{
    creel__conventions how = creel__page_conventions(page->page);
    const char *text = creel_value_text(given);

    /* schema.org's decimal mark is a point, though pages also copy what they show. */
    how.decimal_mark =
        creel_regex_test(text, "^\\s*\\d+\\.(?:\\d{1,2}|\\d{4,}|\\d\\d0)\\s*$") ? '.' : '\0';
    if (creel_value_type(given) == CREEL_INT || creel_value_type(given) == CREEL_REAL)
        *amount = (creel_value){.type = given->type, .integer = given->integer};
    else if (creel_value_type(given) != CREEL_TEXT ||
             creel__number_parse(given->bytes, &how, amount))
        *amount = (creel_value){0};
    if (creel_value_real(amount, 0) <= 0)
        *amount = (creel_value){0};
    return amount->type != CREEL_NULL;
}

/* Gives the map that holds the price, or NULL. */
static const creel_value *read_offer(creel__reading *page, const creel_value *offer,
                                     creel_value *amount)
{
    const creel__structured *data = creel__reading_structured(page);
    const creel_value *part;

    if (read_amount(page, creel__thing_value(data, offer, "price", 0), amount))
        return offer;
    for (size_t i = 0; i < 8 && (part = creel__thing_value(data, offer, "priceSpecification", i));
         i++)
        if (!creel_regex_test(creel__thing_text(data, part, "priceType"), "List|Strike|SRP") &&
            read_amount(page, creel__thing_value(data, part, "price", 0), amount))
            return part;
    if (read_amount(page, creel__thing_value(data, offer, "lowPrice", 0), amount))
        return offer;
    part = creel__thing_value(data, offer, "offers", 0);
    return read_amount(page, creel__thing_value(data, part, "price", 0), amount) ? part : NULL;
}

static bool same_amount(const creel_value *a, const creel_value *b, double scale)
{
    return fabs(creel_value_real(a, 0) - creel_value_real(b, -1) * scale) < 0.005;
}

/* Of several offers or variants: the one that the URL names, or that the page shows, or the first.
 */
static const creel_value *choose(creel__reading *page, const creel_value *thing,
                                 const char *property, const creel__shown_price *shown)
{
    const creel__structured *data = creel__reading_structured(page);
    const creel_value *best = NULL, *choice;
    int best_rank = -1;

    for (size_t i = 0; i < MAX_CHOICES && (choice = creel__thing_value(data, thing, property, i));
         i++) {
        creel_value amount;
        bool is_priced = read_offer(page, choice, &amount);
        int rank = 4 * is_in_page_url(page, choice) + is_priced +
                   2 * (is_priced && shown && same_amount(&amount, &shown->amount, 1));

        if (rank > best_rank) {
            best = choice;
            best_rank = rank;
        }
    }
    return best;
}

static void read_currency(creel__reading *page, const char *text, creel__product *product)
{
    creel__conventions how = creel__page_conventions(page->page);
    char code[4];

    if (creel_regex_test(text, "^[a-z]{3}$"))
        text = creel_format("%c%c%c", text[0] & ~0x20, text[1] & ~0x20, text[2] & ~0x20);
    if (!*product->currency && text && !creel__currency_parse(creel__span_of(text), &how, code))
        memcpy(product->currency, code, sizeof code);
}

static void read_data(creel__reading *page, const creel__shown_price *shown,
                      creel__product *product)
{
    const creel__structured *data = creel__reading_structured(page);
    const creel__outline *outline = creel__reading_outline(page);
    const creel_value *variant = choose(page, product->thing, "hasVariant", shown);

    product->variant = variant ? variant : product->thing;
    product->offer = choose(page, product->variant, "offers", shown);
    if (!product->offer)
        product->offer = choose(page, product->thing, "offers", shown);
    /* Broken markup often leaves the offer outside its product, or its price in the product. */
    for (size_t i = 0; !product->offer && i < data->things.count && !data->things.list[i].depth;
         i++)
        if (creel__thing_is(data->things.list[i].map, creel__span_of("Offer")) &&
            (product->thing || (shown && !shown->is_listed)))
            product->offer = data->things.list[i].map;
    if (!product->offer)
        product->offer = product->variant;

    const creel_value *priced = read_offer(page, product->offer, &product->price);
    const char *sale = creel__declared(outline, "product:sale_price:amount");
    creel_value reduced;

    if (read_amount(page, creel__text_value(sale), &reduced) &&
        (!priced || creel_value_real(&reduced, 0) < creel_value_real(&product->price, 0)))
        product->price = reduced;
    read_currency(page, creel__thing_text(data, priced, "priceCurrency"), product);
    read_currency(page, creel__thing_text(data, product->offer, "priceCurrency"), product);
    read_currency(page, creel__declared(outline, "product:price:currency og:price:currency"),
                  product);
}

/* The data's price is unsound if the page shows it only struck out, or in cents. */
static const creel__shown_price *settle(const creel_value *declared,
                                        const creel__shown_price *prices, size_t count,
                                        const creel__shown_price *best)
{
    bool is_struck = false;

    for (size_t i = 0; i < count; i++) {
        if (same_amount(declared, &prices[i].amount, 1) && !prices[i].is_former)
            return &prices[i];
        is_struck |= same_amount(declared, &prices[i].amount, 1);
    }
    if (!best || declared->type == CREEL_NULL)
        return best;
    if (is_struck && creel_value_real(&best->amount, 0) < creel_value_real(declared, 0))
        return best;
    return same_amount(declared, &best->amount, 100) || same_amount(&best->amount, declared, 1000)
               ? best
               : NULL;
}

static bool has_many_rivals(const creel__shown_price *best, const creel__shown_price *prices,
                            size_t count)
{
    size_t rivals = 0;

    for (size_t i = 0; i < count; i++)
        rivals += !prices[i].is_former && prices[i].score > best->score - 1.3f &&
                  !same_amount(&prices[i].amount, &best->amount, 1);
    return rivals >= 3;
}

static bool has_buy_button(creel__reading *page)
{
    const creel__outline *outline = creel__reading_outline(page);
    const creel__bearing *bearings = creel__reading_bearings(page);

    for (uint32_t i = 0; i < outline->box_count; i++)
        if ((outline->boxes[i].tag == TAG_BUTTON || outline->boxes[i].tag == TAG_INPUT) &&
            bearings[i].shared && bearings[i].hints & HINT(BASKET))
            return true;
    for (uint32_t i = 0; i < outline->block_count; i++)
        if (outline->blocks[i].length < 24 && bearings[outline->blocks[i].box].shared &&
            creel_regex_test(creel__block_text(outline, i).data, CREEL__BUY_WORDS))
            return true;
    return false;
}

const creel__product *creel__product_of(creel__reading *page)
{
    if (page->product)
        return page->product;

    creel__product *product = creel__arena_zalloc(page->arena, sizeof *product);
    const creel__shown_price *prices = NULL, *best = NULL;
    size_t count = creel__shown_prices(page, &prices);

    for (size_t i = count; i-- > 0;)
        best = prices[i].is_former ? best : &prices[i];
    product->thing = creel__product_thing(page);
    read_data(page, best, product);

    /* With no data to say that this is a product, the text must be convincing. */
    bool is_article = creel__thing_is(creel__main_work(page), creel__span_of("Article"));
    float needed = product->thing         ? -1
                   : has_buy_button(page) ? 0.5f
                   : is_article           ? surely_shown + 1
                                          : surely_shown - 1;
    if (best && (best->score < needed || (best->is_listed && !product->thing) ||
                 (product->price.type == CREEL_NULL && has_many_rivals(best, prices, count))))
        best = NULL;

    const creel__shown_price *shown = settle(&product->price, prices, count, best);
    if (shown && !same_amount(&product->price, &shown->amount, 1))
        product->price = shown->amount;
    if (shown && !*product->currency)
        memcpy(product->currency, shown->currency, sizeof product->currency);
    product->price_block =
        shown ? creel__reading_outline(page)->boxes[shown->box].block : CREEL__NO_BLOCK;
    /* Shops give their listings the OpenGraph type of a product too. */
    product->exists = (product->thing && !(count > 3 && prices[1].is_listed)) ||
                      product->price.type != CREEL_NULL;
    return page->product = product;
}

const char *creel__auto_currency(creel__reading *page)
{
    const creel__product *product = creel__product_of(page);

    return product->exists && *product->currency ? product->currency : NULL;
}

const char *creel__auto_name(creel__reading *page)
{
    const creel__product *product = creel__product_of(page);
    const char *name = creel__plain_line(
        creel__thing_text(creel__reading_structured(page), product->thing, "name"));
    const char *shared =
        creel__plain_line(creel__declared(creel__reading_outline(page), "og:title"));

    if (!product->exists)
        return NULL;
    /* OpenGraph's name is a title, with words for search engines in it. */
    return name && !(shared && strcmp(name, shared) == 0) ? name : creel__auto_title(page);
}
